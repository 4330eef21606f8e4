// Package packing stores the columns of a very wide row as one binary value while the row is sorted or shuffled.
//
// Each column has a fixed cost for every batch: its buffers, its function calls and its header in a frame. With 1,000
// columns and 200 partitions, a shuffle frame has only two or three rows, and a merge holds 1,000 buffers for each
// sorted run. A packed row, like Spark's UnsafeRow, costs the same however the rows are divided into batches. Its
// layout is:
//
//	row      a bit for each column, set if it is null | the values that are not null | vector.InlineLen zeros
//	value    a string's length and bytes, or the bytes of any other type's layout
//	length   one byte if below 255, or else 255 and four bytes
package packing

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"accel/memory"
	"accel/vector"
)

const (
	// minColumns is the number of columns from which rows are packed. Narrower rows are faster and smaller as columns.
	minColumns = 100
	longLength = 255
	// cacheLine is the alignment in bytes of the columns that Unpack makes.
	cacheLine = 64
)

// Packer packs and unpacks the rows of one schema. If the schema has fewer than minColumns packable columns, both
// directions return the columns unchanged.
type Packer struct {
	mem   *memory.Consumer
	types []vector.Type
	// packed lists the indexes of the columns that are packed, and kept lists those that stay ordinary columns.
	packed, kept []int
	// rowBytes is the number of bytes that the packed columns of one row take when they are unpacked into vectors.
	rowBytes int

	// flat has a scratch builder for each vector.Layout, to flatten input columns. The slice p.at has the current read
	// or write offset of each packed row.
	flat map[vector.Layout]*vector.Builder
	at   []int
	// data and views hold the result of Pack. values holds the result of Unpack.
	data, values []byte
	views        []vector.View
	vectors      []vector.Vector
	out          []*vector.Vector
}

// New returns a packer for a schema. Nested columns and the columns listed in keep are not packed.
func New(mem *memory.Consumer, types []vector.Type, keep ...int) *Packer {
	p := &Packer{mem: mem, types: types, flat: map[vector.Layout]*vector.Builder{}}
	for i, t := range types {
		if t.Nested() || t.Kind == vector.Null || slices.Contains(keep, i) {
			p.kept = append(p.kept, i)
		} else {
			p.packed, p.rowBytes = append(p.packed, i), p.rowBytes+t.Layout().Width()+1
		}
	}
	if len(p.packed) < minColumns {
		return &Packer{mem: mem, types: types}
	}
	return p
}

// Types returns the schema of Pack's result: the columns that are not packed, and then one binary column of packed
// rows.
func (p *Packer) Types() []vector.Type {
	if p.packed == nil {
		return p.types
	}
	var types []vector.Type
	for _, i := range p.kept {
		types = append(types, p.types[i])
	}
	return append(types, vector.Binary.Type())
}

// Column returns the index in Types of the original column i, which must not be a packed column.
func (p *Packer) Column(i int) int {
	if p.packed == nil {
		return i
	}
	return slices.Index(p.kept, i)
}

// MaxRows returns the largest number of rows to unpack at once. Small packed rows can unpack into large vectors,
// because a null takes one bit in a packed row but a full-width value in a vector.
func (p *Packer) MaxRows() int {
	return max(min(2*vector.TargetBytes/(p.rowBytes+1), vector.MaxRows), 1)
}

// Free frees the packer's buffers. The packer can still be used afterwards.
func (p *Packer) Free() {
	for _, builder := range p.flat {
		builder.Free()
	}
	memory.Free(p.mem, p.at)
	memory.Free(p.mem, p.data)
	memory.Free(p.mem, p.values)
	memory.Free(p.mem, p.views)
	p.at, p.data, p.values, p.views = nil, nil, nil, nil
}

func (p *Packer) bitmapBytes() int { return (len(p.packed) + 7) / 8 }

// Pack packs the selected rows, and returns columns of Types in which each row keeps its position. The result is valid
// until the next Pack or Unpack.
func (p *Packer) Pack(columns []*vector.Vector, rows vector.Rows) []*vector.Vector {
	if p.packed == nil {
		return columns
	}
	positions := rows.Positions()
	p.at = memory.Resize(p.mem, p.at, len(positions))
	vector.Fill(p.at, p.bitmapBytes()+vector.InlineLen)
	for _, i := range p.packed {
		addSizes(p.at, p.flatten(columns[i], rows), positions)
	}
	p.startRows(rows)
	for bit, i := range p.packed {
		v := p.flatten(columns[i], rows)
		for _, row := range positions[:len(positions)*vector.Bit(v.Nulls != nil)] {
			p.views[row].Bytes()[bit/8] |= byte(vector.Bit(v.Nulls[row])) << (bit % 8)
		}
		p.put(v, positions)
	}
	for _, row := range positions {
		p.views[row] = vector.ViewOf(p.views[row].Bytes()) // Refreshes the view's copy of the row's first bytes.
	}
	p.out = p.out[:0]
	for _, i := range p.kept {
		p.out = append(p.out, columns[i])
	}
	p.out = append(p.out, &vector.Vector{Type: vector.Binary.Type(), Len: rows.N, Data: memory.Cast[byte](p.views)})
	return p.out
}

func (p *Packer) flatten(v *vector.Vector, rows vector.Rows) *vector.Vector {
	if v.Form == vector.Flat {
		return v
	}
	layout := v.Type.Layout()
	if p.flat[layout] == nil {
		p.flat[layout] = vector.NewBuilder(p.mem, v.Type)
	}
	return p.flat[layout].Flatten(v, rows)
}

func addSizes(sizes []int, v *vector.Vector, rows []int32) {
	layout, views := v.Type.Layout(), vector.Values[vector.View](v)
	for i, row := range rows {
		switch {
		case v.Nulls != nil && v.Nulls[row]:
		case layout == vector.LayoutView:
			sizes[i] += 1 + views[row].Len() + 4*vector.Bit(views[row].Len() >= longLength)
		default:
			sizes[i] += layout.Width()
		}
	}
}

// startRows allocates zeroed memory for the packed rows. On entry the slice p.at has each row's size in bytes. On
// return it has the offset in p.data at which each row's first value goes, after the row's null bits.
func (p *Packer) startRows(rows vector.Rows) {
	total := 0
	for _, size := range p.at {
		total += size
	}
	if cap(p.data) > vector.MaxBytes && total < cap(p.data)/4 {
		memory.Free(p.mem, p.data)
		p.data = nil
	}
	p.data, p.views = memory.Resize(p.mem, p.data, total), memory.Resize(p.mem, p.views, rows.N)
	clear(p.data)
	start := 0
	for i, row := range rows.Positions() {
		end := start + p.at[i]
		p.views[row], p.at[i], start = vector.ViewOf(p.data[start:end]), start+p.bitmapBytes(), end
	}
}

func (p *Packer) put(v *vector.Vector, rows []int32) {
	switch layout := v.Type.Layout(); {
	case layout == vector.LayoutView:
		p.putStrings(v, rows)
	case layout.Width() == 1:
		put[uint8](p, v, rows)
	case layout.Width() == 2:
		put[uint16](p, v, rows)
	case layout.Width() == 4:
		put[uint32](p, v, rows)
	case layout.Width() == 8:
		put[uint64](p, v, rows)
	default:
		put[vector.Int128](p, v, rows)
	}
}

func put[T any](p *Packer, v *vector.Vector, rows []int32) {
	values, data, at := vector.Values[T](v), p.data, p.at
	for i, row := range rows {
		if v.Nulls == nil || !v.Nulls[row] {
			*(*T)(unsafe.Pointer(&data[at[i]])) = values[row]
			at[i] += int(unsafe.Sizeof(values[row]))
		}
	}
}

// putStrings appends the values of a string column to the packed rows. It may write zeros beyond the end of a short
// string, for which the padding at the end of each row leaves room.
func (p *Packer) putStrings(v *vector.Vector, rows []int32) {
	views, data := vector.Values[vector.View](v), p.data
	for i, row := range rows {
		if v.Nulls != nil && v.Nulls[row] {
			continue
		}
		n, at := views[row].Len(), p.at[i]+1
		if data[at-1] = byte(min(n, longLength)); n >= longLength {
			binary.LittleEndian.PutUint32(data[at:], uint32(n))
			at += 4
		}
		views[row].CopyTo(unsafe.Pointer(&data[at]))
		p.at[i] = at + n
	}
}
