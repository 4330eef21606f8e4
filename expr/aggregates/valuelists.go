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
}

// NewValueLists returns state that holds values of the given type. The function incoming bounds the bytes that the
// current batch can add, and is usually IncomingBytes of the arguments.
func NewValueLists(b *Binder, element vector.Type, incoming func() int) *ValueLists {
	return &ValueLists{
		BytesState: NewBytesState(b, incoming),
		size:       sparkbuffer.FixedSize(element), counts: NewFixedState[int32](b, 1),
	}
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
	_, err := g.addWithTrailer(group, value, 0)
	return err
}

// addWithTrailer is Add that leaves n more bytes after the value, and returns them for the caller to fill.
func (g *ValueLists) addWithTrailer(group int32, value []byte, n int) ([]byte, error) {
	entry, err := g.Extend(group, g.entrySize(value)+n)
	if err != nil {
		return nil, err
	}
	if g.size == 0 {
		binary.LittleEndian.PutUint32(entry, uint32(len(value)))
		entry = entry[4:]
	}
	g.counts.Values[group]++
	copyShort(entry, value)
	return entry[len(value):], nil
}

func (g *ValueLists) entrySize(value []byte) int {
	return sparkbuffer.List{ValueSize: g.size}.EntrySize(value)
}

// copyShort is copy, without a call for the sizes that most numbers have.
func copyShort(to, from []byte) {
	switch len(from) {
	case 4:
		*(*[4]byte)(to) = [4]byte(from)
	case 8:
		*(*[8]byte)(to) = [8]byte(from)
	default:
		copy(to, from)
	}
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
