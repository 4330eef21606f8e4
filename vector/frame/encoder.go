package frame

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// Encoder makes frames. It uses at most a few times the memory of one batch, and makes no reservation for it.
type Encoder struct {
	mem      *memory.Consumer
	scratch  memory.Arena
	out      []byte
	tooLarge bool
	// rangeRows is the list of consecutive rows that EncodeRange last made. The function pick recognizes this list by
	// its address, and then takes a subslice of the values instead of gathering them.
	rangeRows []int32
	// texts counts the calls of putText in this frame. For each of those, uncompressedFrames says how many more frames
	// leave it uncompressed.
	texts              int
	uncompressedFrames []uint8
}

// NewEncoder returns an encoder that has allocated nothing yet.
func NewEncoder(mem *memory.Consumer) *Encoder {
	return &Encoder{mem: mem, scratch: memory.NewArena(mem)}
}

// Encode returns a frame of the listed rows, in the order listed. There must be from 1 to vector.MaxRows of them. The
// columns may be in any encoding (vector.Form). The frame is valid until the next call.
func (e *Encoder) Encode(columns []*vector.Vector, rows []int32) ([]byte, error) {
	e.out, e.tooLarge, e.texts = memory.Resize(e.mem, e.out, HeaderSize), false, 0
	for _, column := range columns {
		e.scratch.Reset()
		e.putColumn(column, rows)
	}
	if e.tooLarge || len(e.out) > maxSize {
		return nil, ErrTooLarge
	}
	writeHeader(e.out, len(rows))
	return e.out, nil
}

// EncodeRange is Encode for the n consecutive rows that start at first. It is faster, since it need not gather them.
func (e *Encoder) EncodeRange(columns []*vector.Vector, first int32, n int) ([]byte, error) {
	e.rangeRows = memory.Resize(e.mem, e.rangeRows, n)
	simd.AddConst(e.rangeRows, vector.Iota(n), first)
	return e.Encode(columns, e.rangeRows)
}

// Free gives the encoder's memory back and leaves it usable.
func (e *Encoder) Free() {
	e.scratch.Free()
	memory.Free(e.mem, e.out)
	memory.Free(e.mem, e.rangeRows)
	e.out, e.rangeRows = nil, nil
}

func (e *Encoder) putColumn(v *vector.Vector, rows []int32) {
	if len(rows) == 0 || v.Type.Kind == vector.Null {
		return
	}
	if v.Form == vector.Constant {
		rows = temporary[int32](&e.scratch, len(rows))
		clear(rows)
	}
	present := e.putNulls(v.Nulls, rows)
	if v.Type.HasFields() {
		for _, field := range v.Children {
			e.putColumn(field, rows)
		}
		return
	}
	if len(present) == 0 {
		return
	}
	if v.Form == vector.Dictionary {
		v, present = v.Dict, gather[int32](e, v, present)
	}
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		putSmall[int8](e, v, present)
	case vector.LayoutInt16:
		putSmall[int16](e, v, present)
	case vector.LayoutInt32, vector.LayoutFloat32:
		putIntegers(e, gather[int32](e, v, present))
	case vector.LayoutInt64, vector.LayoutFloat64:
		putIntegers(e, gather[int64](e, v, present))
	case vector.LayoutInt128:
		e.putWide(v, present)
	case vector.LayoutView:
		e.putStrings(gather[vector.View](e, v, present))
	case vector.LayoutSpan:
		e.putSpans(v, gather[vector.Span](e, v, present))
	}
}

// putNulls writes which of the rows are null, and returns the others.
func (e *Encoder) putNulls(nulls []bool, rows []int32) []int32 {
	if nulls != nil {
		nulls = pick(e, nulls, rows)
	}
	switch bytes.Count(memory.Cast[byte](nulls), []byte{1}) {
	case 0:
		e.putByte(noNulls)
		return rows
	case len(rows):
		e.putByte(onlyNulls)
		return nil
	}
	e.putByte(someNulls)
	simd.PackBools(e.extend((len(rows)+7)/8), nulls)
	return pick(e, rows, simd.SelectBools(nulls, false, nil, temporary[int32](&e.scratch, len(rows))))
}

// gather returns the values of v in the listed rows. The result is read-only.
func gather[T any](e *Encoder, v *vector.Vector, rows []int32) []T {
	return pick(e, vector.Values[T](v), rows)
}

// pick returns the listed elements of values. If rows is known to be consecutive, it returns a subslice and no copy.
func pick[T any](e *Encoder, values []T, rows []int32) []T {
	if &rows[0] == &vector.Iota(1)[0] || &rows[0] == unsafe.SliceData(e.rangeRows) {
		return values[rows[0]:][:len(rows)]
	}
	out := temporary[T](&e.scratch, len(rows))
	if !simd.Gather(out, values, rows) {
		panic("frame: a row is out of range")
	}
	return out
}

func putSmall[T int8 | int16](e *Encoder, v *vector.Vector, rows []int32) {
	values, widened := vector.Values[T](v), temporary[int32](&e.scratch, len(rows))
	for i, row := range rows {
		widened[i] = int32(values[row])
	}
	putIntegers(e, widened)
}

func (e *Encoder) putWide(v *vector.Vector, rows []int32) {
	if v.Form == vector.Narrow {
		e.putByte(0)
		putIntegers(e, gather[int64](e, v, rows))
		return
	}
	values := vector.Values[vector.Int128](v)
	low, high := temporary[int64](&e.scratch, len(rows)), temporary[int64](&e.scratch, len(rows))
	var excess int64
	for i, row := range rows {
		x := values[row]
		low[i], high[i] = int64(x.Lo), x.Hi
		excess |= x.Hi ^ int64(x.Lo)>>63
	}
	e.putByte(byte(vector.Bit(excess != 0)))
	putIntegers(e, low)
	if excess != 0 {
		putIntegers(e, high)
	}
}

func (e *Encoder) putSpans(v *vector.Vector, spans []vector.Span) {
	lengths := temporary[int32](&e.scratch, len(spans))
	for i, span := range spans {
		lengths[i] = span.Len
	}
	total, ok := e.putLengths(lengths)
	if !ok {
		return
	}
	elements := temporary[int32](&e.scratch, total)[:0]
	for _, span := range spans {
		for i := range span.Len {
			elements = append(elements, span.Offset+i)
		}
	}
	for _, child := range v.Children {
		e.putColumn(child, elements)
	}
}

// putLengths writes the lengths of a column's strings, lists or maps, preceded by their total. If the total is too
// large for a frame, it writes nothing and returns false.
func (e *Encoder) putLengths(lengths []int32) (total int, ok bool) {
	total = int(simd.Sum(lengths, nil).Lo)
	if total > maxSize {
		e.tooLarge = true
		return 0, false
	}
	e.putVarint(int64(total))
	putIntegers(e, lengths)
	return total, true
}

// extend adds n uninitialized bytes to the frame and returns them.
func (e *Encoder) extend(n int) []byte {
	at := len(e.out)
	e.out = memory.Grow(e.mem, e.out, at+n)
	return e.out[at:]
}

func (e *Encoder) putByte(b byte) { e.extend(1)[0] = b }

func (e *Encoder) putVarint(x int64) {
	unused := binary.MaxVarintLen64 - binary.PutVarint(e.extend(binary.MaxVarintLen64), x)
	e.out = e.out[:len(e.out)-unused]
}
