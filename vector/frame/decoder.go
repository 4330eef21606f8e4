package frame

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// Decoder builds one batch from one or more frames. It uses about the memory of that batch, and makes no reservation
// for it.
type Decoder struct {
	scratch  memory.Arena
	builders []*vector.Builder
	// narrow has an int64 builder for each wide decimal column. It is used for as long as all the column's values fit.
	narrow  []*vector.Builder
	vectors []vector.Vector
	batch   vector.Batch
	size    int

	// The field in is the unread part of the current frame. After an error it is empty, and decoding goes on with
	// arbitrary values until Append returns err.
	in  []byte
	err error
}

// NewDecoder returns a decoder with an empty batch, which has allocated nothing yet.
func NewDecoder(mem *memory.Consumer, types []vector.Type) *Decoder {
	d := &Decoder{
		scratch: memory.NewArena(mem), builders: vector.NewBuilders(mem, types),
		narrow: make([]*vector.Builder, len(types)), vectors: make([]vector.Vector, len(types)),
	}
	for i, t := range types {
		d.batch.Columns = append(d.batch.Columns, &d.vectors[i])
		if t.Layout() == vector.LayoutInt128 {
			d.narrow[i] = vector.NewBuilder(mem, vector.Int64.Type())
		}
	}
	return d
}

// Batch returns the rows appended since Reset, all active. Each column is Flat, or Narrow if its values allow. The
// batch does not refer to the frames' memory.
func (d *Decoder) Batch() *vector.Batch { return &d.batch }

// Reset empties the batch.
func (d *Decoder) Reset() { d.batch.Rows, d.size = vector.All(0), 0 }

// Size is about the number of bytes in the batch.
func (d *Decoder) Size() int { return d.size }

// Free gives the decoder's memory back and leaves it empty and usable.
func (d *Decoder) Free() {
	d.Reset()
	d.scratch.Free()
	for i, b := range d.builders {
		b.Free()
		if d.narrow[i] != nil {
			d.narrow[i].Free()
		}
	}
}

// Append adds the rows of exactly one frame to the batch. After an error the batch must not be read.
func (d *Decoder) Append(frame []byte) error {
	size, err := Size(frame)
	if err != nil {
		return err
	}
	if len(frame) != size || crc32.Checksum(frame[HeaderSize:], castagnoli) != le.Uint32(frame[8:]) {
		return corrupt("its body fails its checksum")
	}
	rows := Rows(frame)
	d.in, d.err = frame[HeaderSize:], nil
	for i, b := range d.builders {
		d.scratch.Reset()
		if d.batch.N == 0 {
			b.Reset(0)
		}
		if d.narrow[i] != nil && b.Len == 0 && d.appendNarrow(i, rows) {
			continue
		}
		d.getColumn(b, b.Extend(rows), rows)
		d.vectors[i] = b.Vector
	}
	if len(d.in) > 0 {
		d.fail("bytes after its last column")
	}
	d.batch.N += rows
	return d.err
}

// appendNarrow decodes n rows of a wide decimal column that has been Narrow so far. If the new rows need 128 bits, it
// consumes no input, converts the earlier rows to Flat, and returns false.
func (d *Decoder) appendNarrow(column, n int) bool {
	b, v := d.narrow[column], &d.vectors[column]
	start := d.in
	nulls, present := d.getNulls(n)
	if present > 0 && d.getByte() != 0 {
		d.in = start
		d.builders[column].Append(v, vector.Iota(d.batch.N))
		return false
	}
	if d.batch.N == 0 {
		b.Reset(0)
	}
	first := b.Extend(n)
	d.size += 8 * n
	getIntegers(d, vector.Values[int64](&b.Vector)[first+n-present:first+n])
	setNulls(b, first, nulls, present)
	*v = b.Vector
	v.Type, v.Form = d.builders[column].Type, vector.Narrow
	return true
}

// getColumn decodes a column into the n rows of b that start at first.
func (d *Decoder) getColumn(b *vector.Builder, first, n int) {
	if n == 0 || b.Type.Kind == vector.Null || d.err != nil {
		return
	}
	d.size += n * b.Type.Layout().Width()
	nulls, present := d.getNulls(n)
	if b.Type.HasFields() {
		for i := range b.Children {
			d.getColumn(b.Child(i), first, n)
		}
	} else if present > 0 {
		d.getValues(b, first+n-present, first+n)
	}
	setNulls(b, first, nulls, present)
}

// getNulls returns a flag for each of n rows, or nil if none is null, and how many are not null.
func (d *Decoder) getNulls(n int) (flags []bool, present int) {
	tag := d.getByte()
	if tag == noNulls {
		return nil, n
	}
	flags = temporary[bool](&d.scratch, n)
	if tag == onlyNulls {
		vector.Fill(flags, true)
		return flags, 0
	}
	bitmap := d.take((n + 7) / 8)
	if tag != someNulls || d.err != nil {
		d.fail("bad null flags")
		return nil, n
	}
	simd.UnpackBools(flags, bitmap)
	return flags, bytes.Count(memory.Cast[byte](flags), []byte{0})
}

func (d *Decoder) getValues(b *vector.Builder, from, to int) {
	v := &b.Vector
	switch b.Type.Layout() {
	case vector.LayoutBool:
		getSmall(d, vector.Values[int8](v)[from:to], 1)
	case vector.LayoutInt8:
		getSmall(d, vector.Values[int8](v)[from:to], -1)
	case vector.LayoutInt16:
		getSmall(d, vector.Values[int16](v)[from:to], -1)
	case vector.LayoutInt32, vector.LayoutFloat32:
		getIntegers(d, vector.Values[int32](v)[from:to])
	case vector.LayoutInt64, vector.LayoutFloat64:
		getIntegers(d, vector.Values[int64](v)[from:to])
	case vector.LayoutInt128:
		d.getWide(vector.Values[vector.Int128](v)[from:to])
	case vector.LayoutView:
		d.getStrings(b, vector.Values[vector.View](v)[from:to])
	case vector.LayoutSpan:
		d.getSpans(b, vector.Values[vector.Span](v)[from:to])
	}
}

func getSmall[T int8 | int16](d *Decoder, out []T, mask T) {
	widened := temporary[int32](&d.scratch, len(out))
	getIntegers(d, widened)
	for i, value := range widened {
		out[i] = T(value) & mask
	}
}

func (d *Decoder) getWide(out []vector.Int128) {
	hasHigh, words := d.getByte() != 0, temporary[int64](&d.scratch, len(out))
	getIntegers(d, words)
	for i, low := range words {
		out[i] = vector.Int128Of(low)
	}
	if hasHigh {
		getIntegers(d, words)
		for i, high := range words {
			out[i].Hi = high
		}
	}
}

func (d *Decoder) getSpans(b *vector.Builder, out []vector.Span) {
	first := b.Child(0).Len
	total := d.getCount(maxSize - first)
	lengths := d.getLengths(len(out), total)
	if d.err != nil {
		return
	}
	offset := int32(first)
	for i, length := range lengths {
		out[i] = vector.Span{Offset: offset, Len: length}
		offset += length
	}
	for i := range b.Children {
		d.getColumn(b.Child(i), b.Child(i).Extend(total), total)
	}
}

// setNulls applies the null flags to the rows that start at first. A frame stores only the values that are not null,
// and they have been decoded into the last rows, so setNulls also moves each value to its own row.
func setNulls(b *vector.Builder, first int, flags []bool, present int) {
	if flags != nil {
		width := b.Type.Layout().Width()
		copy(b.NullMask()[first:], flags)
		simd.Spread(b.Data[first*width:], width, flags, present)
	}
}

func (d *Decoder) fail(what string) {
	if d.err == nil {
		d.err = corrupt("it has " + what)
	}
	d.in = nil
}

// take returns the next n bytes, or none if the frame is too short.
func (d *Decoder) take(n int) []byte {
	if n > len(d.in) {
		d.fail("a column that is cut short")
		return nil
	}
	taken := d.in[:n]
	d.in = d.in[n:]
	return taken
}

func (d *Decoder) getByte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *Decoder) getVarint() int64 {
	x, size := binary.Varint(d.in)
	if size <= 0 {
		d.fail("a bad number")
		return 0
	}
	d.in = d.in[size:]
	return x
}

func (d *Decoder) getCount(limit int) int {
	n := d.getVarint()
	if n < 0 || n > int64(limit) {
		d.fail("a count that is out of range")
		return 0
	}
	return int(n)
}
