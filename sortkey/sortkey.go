// Package sortkey turns rows into binary keys whose byte order is Spark's order of the rows.
//
// Each column gives a marker, and after it, unless the row is null:
//
//	integers, decimals   big-endian, with the sign bit flipped
//	floats               the same, once NaN and -0.0 are canonical and negatives are inverted
//	strings              the bytes with 00 written as 00 FF, then 00 00
//	lists                each element as an ascending column with nulls first, then 00
//	structs              each field likewise
//
// A descending column inverts all but its marker. No key is a prefix of another.
//
// A sort needs only the start of a long key. A prefix encoder cuts keys to PrefixBytes, so that a large value
// is not copied, and Compare settles the order of rows whose cut keys are equal.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

const (
	listEnd   = 0
	nullFirst = 1
	present   = 2
	nullLast  = 3
)

// PrefixBytes is the longest key that a prefix encoder makes.
const PrefixBytes = 256

// IsCut reports whether a prefix encoder's key may lack its end.
func IsCut(key *vector.View) bool { return key.Len() == PrefixBytes }

// Check refuses keys that have no order.
func Check(keys []substrait.SortKey) error {
	for _, key := range keys {
		if !ordered(key.Expr.Type()) {
			return fmt.Errorf("%s has no order", key.Expr.Type())
		}
	}
	return nil
}

func ordered(t vector.Type) bool {
	return t.Kind != vector.Map && !slices.ContainsFunc(t.Children, func(c vector.Type) bool { return !ordered(c) })
}

// Exprs returns the expressions whose values Encode takes.
func Exprs(keys []substrait.SortKey) []substrait.Expr {
	exprs := make([]substrait.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// Encoder makes the keys of one ordering.
type Encoder struct {
	mem   *memory.Consumer
	keys  []substrait.SortKey
	dense []*vector.Builder
	// limit is the length to which keys are cut.
	limit int
	// ends holds each row's length, and then its write position in data.
	ends  []int
	data  []byte
	views []vector.View
}

// NewEncoder returns an encoder whose keys live in mem.
func NewEncoder(mem *memory.Consumer, keys []substrait.SortKey) *Encoder {
	dense := vector.NewBuilders(mem, substrait.TypesOf(Exprs(keys)))
	return &Encoder{mem: mem, keys: keys, dense: dense, limit: math.MaxInt}
}

// NewPrefixEncoder returns an encoder that cuts keys to PrefixBytes.
func NewPrefixEncoder(mem *memory.Consumer, keys []substrait.SortKey) *Encoder {
	e := NewEncoder(mem, keys)
	e.limit = PrefixBytes
	return e
}

// Free gives the encoder's memory back and leaves it usable.
func (e *Encoder) Free() {
	for _, dense := range e.dense {
		dense.Free()
	}
	memory.Free(e.mem, e.ends)
	memory.Free(e.mem, e.data)
	memory.Free(e.mem, e.views)
	e.ends, e.data, e.views = nil, nil, nil
}

// Encode returns a key for each active row, in order, valid until the next call.
func (e *Encoder) Encode(columns []*vector.Vector, rows vector.Rows) []vector.View {
	n := rows.Count()
	e.ends = memory.Resize(e.mem, e.ends, n)
	clear(e.ends)
	for i, column := range columns {
		e.addLengths(e.dense[i].Compact(column, rows.Positions()))
	}
	total := 0
	for i, length := range e.ends {
		e.ends[i] = total
		total += length
	}
	if cap(e.data) > vector.MaxBytes && total < cap(e.data)/4 {
		memory.Free(e.mem, e.data)
		e.data = nil
	}
	e.data = memory.Resize(e.mem, e.data, total)
	for i, key := range e.keys {
		if e.writeColumn(&e.dense[i].Vector, key); e.dense[i].Size() > vector.MaxBytes {
			e.dense[i].Free()
		}
	}
	e.views = memory.Resize(e.mem, e.views, n)
	start := 0
	for i, end := range e.ends {
		e.views[i] = vector.ViewAt(unsafe.Add(unsafe.Pointer(unsafe.SliceData(e.data)), start), min(end-start, e.limit))
		start = end
	}
	return e.views
}

func (e *Encoder) addLengths(v *vector.Vector) {
	layout, views := v.Type.Layout(), vector.Values[vector.View](v)
	for i := range e.ends {
		switch {
		case v.Nulls != nil && v.Nulls[i]:
			e.ends[i]++
		case layout == vector.LayoutView:
			e.ends[i] += 1 + stringLength(views[i].Bytes(), e.limit)
		case v.Type.Nested():
			e.ends[i] += 1 + lengthWith(0, v, i, e.limit)
		default:
			e.ends[i] += 1 + layout.Width()
		}
	}
}

// lengthWith is the length that appendValue gives a key of n bytes.
func lengthWith(n int, v *vector.Vector, row, limit int) int {
	child := func(v *vector.Vector, row int) {
		if n++; !v.IsNull(row) {
			n = lengthWith(n, v, row, limit)
		}
	}
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutView:
		return n + stringLength(vector.Values[vector.View](v)[row].Bytes(), limit)
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := int32(0); i < span.Len && n < limit; i++ {
			child(v.Children[0], int(span.Offset+i))
		}
		return n + 1
	default:
		for _, field := range v.Children {
			child(field, row)
		}
		return n + layout.Width()
	}
}

func stringLength(s []byte, limit int) int {
	s = s[:min(len(s), limit)]
	return len(s) + bytes.Count(s, []byte{0}) + 2
}

func (e *Encoder) writeColumn(v *vector.Vector, key substrait.SortKey) {
	null := byte(nullLast)
	if key.NullsFirst {
		null = nullFirst
	}
	layout, int32s, int64s := v.Type.Layout(), vector.Values[uint32](v), vector.Values[uint64](v)
	for i, at := range e.ends {
		if v.Nulls != nil && v.Nulls[i] {
			e.data[at], e.ends[i] = null, at+1
			continue
		}
		e.data[at] = present
		value := e.data[at+1 : at+1]
		switch layout {
		case vector.LayoutInt32:
			value = binary.BigEndian.AppendUint32(value, int32s[i]^1<<31)
		case vector.LayoutInt64:
			value = binary.BigEndian.AppendUint64(value, int64s[i]^1<<63)
		default:
			value = appendValue(value, v, i, e.limit)
		}
		if key.Descending {
			for j := range value {
				value[j] = ^value[j]
			}
		}
		e.ends[i] = at + 1 + len(value)
	}
}

// appendValue encodes a row that is not null, of a vector that is flat all the way down. What lies past
// limit bytes of the key may be left out.
func appendValue(key []byte, v *vector.Vector, row, limit int) []byte {
	switch v.Type.Layout() {
	case vector.LayoutView:
		s := vector.Values[vector.View](v)[row].Bytes()
		return appendString(key, s[:min(len(s), limit)])
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := int32(0); i < span.Len && len(key) < limit; i++ {
			key = appendChild(key, v.Children[0], int(span.Offset+i), limit)
		}
		return append(key, listEnd)
	case vector.LayoutNone:
		for _, field := range v.Children {
			key = appendChild(key, field, row, limit)
		}
		return key
	}
	return appendNumber(key, v, row)
}

func appendNumber(key []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return append(key, v.Data[row]^1<<7)
	case vector.LayoutInt16:
		return binary.BigEndian.AppendUint16(key, vector.Values[uint16](v)[row]^1<<15)
	case vector.LayoutInt32:
		return binary.BigEndian.AppendUint32(key, vector.Values[uint32](v)[row]^1<<31)
	case vector.LayoutInt64:
		return binary.BigEndian.AppendUint64(key, vector.Values[uint64](v)[row]^1<<63)
	case vector.LayoutInt128:
		x := vector.Values[vector.Int128](v)[row]
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, uint64(x.Hi)^1<<63), x.Lo)
	case vector.LayoutFloat32:
		x := vector.Values[float32](v)[row]
		return binary.BigEndian.AppendUint32(key, orderedBits(x, math.Float32bits(x), 1<<31))
	}
	x := vector.Values[float64](v)[row]
	return binary.BigEndian.AppendUint64(key, orderedBits(x, math.Float64bits(x), 1<<63))
}

func appendChild(key []byte, v *vector.Vector, row, limit int) []byte {
	if v.IsNull(row) {
		return append(key, nullFirst)
	}
	return appendValue(append(key, present), v, row, limit)
}

func appendString(key, s []byte) []byte {
	for {
		zero := bytes.IndexByte(s, 0)
		if zero < 0 {
			return append(append(key, s...), 0, 0)
		}
		key, s = append(append(key, s[:zero+1]...), 0xff), s[zero+1:]
	}
}

func orderedBits[F float32 | float64, U uint32 | uint64](x F, bits, sign U) U {
	switch {
	case x < 0:
		return ^bits
	case x >= 0:
		return bits | sign
	}
	return ^U(0) // NaN
}
