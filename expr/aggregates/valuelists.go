package aggregates

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"accel/expr/aggregates/sparkbuffer"
	"accel/vector"
	"accel/vector/simd"
)

// ValueLists is state that holds a list of values for each group, in order of arrival. A group's bytes are the Data
// of a sparkbuffer.List.
type ValueLists struct {
	*BytesState
	// size is the values' sparkbuffer.FixedSize, and counts has the length of each group's list.
	size   int
	counts *FixedState[int32]
	// index finds the values that AddDistinct has added.
	index distinctIndex
}

// NewValueLists returns state that holds values of the given type. The function incoming bounds the bytes that the
// current batch can add, and is usually IncomingBytes of the arguments.
func NewValueLists(b *Binder, element vector.Type, incoming func() int) *ValueLists {
	g := &ValueLists{
		BytesState: NewBytesState(b, incoming),
		size:       sparkbuffer.FixedSize(element), counts: NewFixedState[int32](b, 1),
	}
	g.index.lists = g
	b.set.states = append(b.set.states, &g.index)
	return g
}

// List returns a group's values. They are valid until the group next changes.
func (g *ValueLists) List(group int32) sparkbuffer.List {
	return sparkbuffer.List{Data: g.Get(group), Len: int(g.counts.Values[group]), ValueSize: g.size}
}

// Buffer returns the buffer of a function that extends Spark's class Collect.
func (g *ValueLists) Buffer(codec sparkbuffer.CollectCodec) []Output {
	return SerializedBuffer(
		func(group int32) int { return codec.Size(g.List(group)) },
		func(buf []byte, group int32) []byte { return codec.Encode(buf, g.List(group)) })
}

// Add appends a copy of a value to a group's list.
func (g *ValueLists) Add(group int32, value []byte) error {
	header := 4 * vector.Bit(g.size == 0)
	entry, err := g.Extend(group, header+len(value))
	if err != nil {
		return err
	}
	if header > 0 {
		binary.LittleEndian.PutUint32(entry, uint32(len(value)))
	}
	g.counts.Values[group]++
	copy(entry[header:], value)
	return nil
}

// stringBlock is how many strings AddStrings handles at once. It is small enough for their pages to stay in the
// TLB.
const stringBlock = 128

// AddStrings is a faster Add for the listed rows of a vector of strings, where ids gives each row's group. It makes
// room for a whole block of strings before it copies any, so that their cache misses overlap.
func (g *ValueLists) AddStrings(ids []int32, strs *vector.Vector, rows []int32) error {
	var (
		views   [stringBlock]vector.View
		offsets [stringBlock]int32
		lines   [2 * stringBlock]uintptr
	)
	groups, counts := g.groups.Values, g.counts.Values
	for block := range slices.Chunk(rows, stringBlock) {
		gatherViews(views[:len(block)], strs, block)
		for i, row := range block {
			group, n := ids[row], views[i].Len()
			b := &groups[group]
			if buf := int(b.len) + 4 + max(n, vector.InlineLen); buf > int(b.cap) {
				if err := g.grow(group, buf); err != nil {
					return err
				}
			}
			end := b.address + uintptr(b.len)
			offsets[i], lines[2*i], lines[2*i+1] = b.len, end, end+16
			b.len += int32(4 + n)
			counts[group]++
		}
		simd.PrefetchAddresses(lines[:2*len(block)])
		for i, row := range block {
			entry := unsafe.Add(groups[ids[row]].data(), offsets[i])
			*(*uint32)(entry) = uint32(views[i].Len())
			views[i].CopyTo(unsafe.Add(entry, 4))
		}
	}
	return nil
}

// gatherViews sets out to the strings in the listed rows, which must not be null. The vector may be in any encoding
// (vector.Form).
func gatherViews(out []vector.View, strs *vector.Vector, rows []int32) {
	if strs.Form == vector.Flat {
		views := vector.Values[vector.View](strs)
		for i, row := range rows {
			out[i] = views[row]
		}
		return
	}
	for i, row := range rows {
		v, at := strs.Resolve(int(row))
		out[i] = vector.Values[vector.View](v)[at]
	}
}

// AddDistinct is Add, unless an earlier AddDistinct has added the same bytes to the group.
func (g *ValueLists) AddDistinct(group int32, value []byte) error {
	if slot := g.find(group, value); slot.after == 0 {
		return g.addAtSlot(slot, value)
	}
	return nil
}

// addAtSlot appends a new value to its group's list, and records it in the empty hash table slot that g.index.find has
// just returned for it.
func (g *ValueLists) addAtSlot(slot *distinctSlot, value []byte) error {
	slot.after = int32(len(g.Get(slot.group))) + 1
	g.index.used++
	return g.Add(slot.group, value)
}

// Contains reports whether AddDistinct has added a value to a group.
func (g *ValueLists) Contains(group int32, value []byte) bool { return g.find(group, value).after > 0 }
