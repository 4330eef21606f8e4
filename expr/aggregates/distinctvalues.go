package aggregates

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// countSize is the size of the count that follows each value, if values are counted.
const countSize = 8

// DistinctValues is state that holds each group's distinct values, in order of first appearance. Values are in the form
// of sparkbuffer.AppendValue, and are equal when their bytes are.
//
// A row only appends its value to its group's list, since a lookup in a hash table of all the groups' values would miss
// the cache. A list is compacted, which removes its duplicates, when it is full and when it is read. It grows only if
// it is then still half full.
type DistinctValues struct {
	// Identity, if set, replaces the equality of values of a fixed size. Two values are equal if it gives their bits
	// the same id. A value that it calls unique equals no other.
	Identity func(bits uint64) (id uint64, unique bool)

	set   *Set
	lists *ValueLists
	// trailer is the number of bytes that follow each value: countSize or 0.
	trailer int
	// slots is the hash table of a compaction, which is probed linearly. A slot holds the offset of a value in its list
	// plus one, or 0 if it is empty.
	slots []int32
}

// NewDistinctValues returns state that holds values of the given type. The function incoming bounds the bytes that the
// current batch can add, as for NewValueLists.
func NewDistinctValues(b *Binder, element vector.Type, incoming func() int) *DistinctValues {
	return &DistinctValues{set: b.set, lists: NewValueLists(b, element, incoming)}
}

// Add adds a value to a group, unless the group has an equal one.
func (d *DistinctValues) Add(group int32, value []byte) error {
	_, err := d.append(group, value)
	return err
}

// List returns a group's values. They are valid until the group next changes.
func (d *DistinctValues) List(group int32) sparkbuffer.List {
	d.compact(group)
	return d.lists.List(group)
}

// Prefetch starts loading a group's values into the CPU cache.
func (d *DistinctValues) Prefetch(group int32) { d.lists.Prefetch(group) }

// Buffer returns the buffer of a function that extends Spark's class Collect.
func (d *DistinctValues) Buffer(codec sparkbuffer.CollectCodec) []Output {
	return SerializedBuffer(
		func(group int32) int { return codec.Size(d.List(group)) },
		func(buf []byte, group int32) []byte { return codec.Encode(buf, d.lists.List(group)) })
}

// append adds a value to the end of a group's list, and returns the trailer after it for the caller to fill.
func (d *DistinctValues) append(group int32, value []byte) ([]byte, error) {
	list := &d.lists.groups.Values[group]
	if size := d.lists.entrySize(value) + d.trailer; int(list.len)+size > int(list.cap) {
		d.compact(group)
		if room := min(2*int(list.len)+size, MaxGroupBytes); room > int(list.cap) {
			if err := d.lists.grow(group, room); err != nil {
				return nil, err
			}
		}
	}
	return d.lists.addWithTrailer(group, value, d.trailer)
}

// compact leaves only the first of the equal values of a group, with the sum of their counts.
func (d *DistinctValues) compact(group int32) {
	list := d.lists.List(group)
	if list.Len < 2 {
		return
	}
	d.slots = memory.Resize(d.set.scratch(), d.slots, 2<<bits.Len(uint(list.Len)))
	clear(d.slots)
	compact := d.compactWords
	if list.ValueSize == 0 {
		compact = d.compactBytes
	}
	size, n := compact(list)
	d.set.duplicates += list.Len - n
	d.lists.Truncate(group, size)
	d.lists.counts.Values[group] = int32(n)
}

// compactWords compacts a list of values of a fixed size, and returns the size and the number of those that are left.
func (d *DistinctValues) compactWords(list sparkbuffer.List) (size, n int) {
	data, slots, mask := list.Data, d.slots, uint64(len(d.slots)-1)
	entrySize, spare := list.ValueSize+d.trailer, uint(64-8*list.ValueSize)&63
	// Reading 8 bytes is safe for any value, because buffers end with memory.Slack spare bytes.
	idAt := func(offset int) (uint64, bool) {
		word := *(*uint64)(unsafe.Pointer(&data[offset])) << spare >> spare
		if d.Identity != nil {
			return d.Identity(word)
		}
		return word, false
	}
	for offset := 0; offset < len(data); offset += entrySize {
		id, unique := idAt(offset)
		at := simd.HashWord(id, 0) & mask
		for ; !unique && slots[at] != 0; at = (at + 1) & mask {
			if other, _ := idAt(int(slots[at] - 1)); other == id {
				break
			}
		}
		if !unique && slots[at] != 0 {
			d.addCount(data[int(slots[at]-1)+list.ValueSize:], data[offset+list.ValueSize:])
			continue
		}
		if !unique {
			slots[at] = int32(size + 1)
		}
		if size != offset {
			copyShort(data[size:], data[offset:][:entrySize])
		}
		size, n = size+entrySize, n+1
	}
	return size, n
}

// compactBytes is compactWords for values of variable size.
func (d *DistinctValues) compactBytes(list sparkbuffer.List) (size, n int) {
	data, slots, mask := list.Data, d.slots, uint64(len(d.slots)-1)
	for offset := 0; offset < len(data); {
		value := list.At(offset)
		valueEnd := list.EntrySize(value)
		entry := data[offset:][:valueEnd+d.trailer]
		at := xxhash.Sum64(value) & mask
		for slots[at] != 0 && !bytes.Equal(list.At(int(slots[at]-1)), value) {
			at = (at + 1) & mask
		}
		if slots[at] != 0 {
			d.addCount(data[int(slots[at]-1)+valueEnd:], entry[valueEnd:])
		} else {
			if slots[at] = int32(size + 1); size != offset {
				copy(data[size:], entry)
			}
			size, n = size+len(entry), n+1
		}
		offset += len(entry)
	}
	return size, n
}

func (d *DistinctValues) addCount(to, from []byte) {
	if d.trailer > 0 {
		binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(to)+binary.LittleEndian.Uint64(from))
	}
}
