package sparkbuffer

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"accel/vector"
	"accel/vector/order"
	"accel/vector/variant"
)

// Spark's UnsafeRow, UnsafeArrayData and UnsafeMapData are little-endian, and laid out as follows:
//
//	row, struct   null bits | a slot of 8 bytes for each field | variable-length data
//	array         length (8 bytes) | null bits | a slot for each element | variable-length data
//	map           size of the keys (8 bytes) | array of keys | array of values
//	variant       size of the value (4 bytes) | value | metadata
//
// Each part is padded to 8 bytes. A value of a fixed size lies in its slot, and an array's slots are then only as
// wide as the value. Any other value lies in the variable-length data, and its slot holds offset<<32 | size. A
// decimal of more than 18 digits (a wide decimal) is a big-endian integer of as few bytes as possible.

var le = binary.LittleEndian

// wideDecimalSize is the space that a row gives a decimal of more than 18 digits, however short its value is.
const wideDecimalSize = 16

// FixedSize is the size in bytes of a type's values, if an UnsafeRow stores them in its fixed-length part. It is zero
// for a type whose values lie in the variable-length data.
func FixedSize(t vector.Type) int {
	switch t.Layout() {
	case vector.LayoutInt128, vector.LayoutView, vector.LayoutSpan:
		return 0
	}
	return t.Layout().Width()
}

func pad8(n int) int { return (n + 7) &^ 7 }

func appendZeros(buf []byte, n int) []byte {
	buf = slices.Grow(buf, n)[:len(buf)+n]
	clear(buf[len(buf)-n:])
	return buf
}

// layout gives the offsets of the parts of a row or an array, counted from its start.
type layout struct{ nulls, slots, slotSize, data int }

func rowOf(fields int) layout {
	slots := (fields + 63) / 64 * 8
	return layout{0, slots, 8, slots + 8*fields}
}

// arrayOf returns the layout of an array of n elements whose FixedSize is size.
func arrayOf(size, n int) layout {
	c := layout{nulls: 8, slots: 8 + (n+63)/64*8, slotSize: size}
	if c.slotSize == 0 {
		c.slotSize = 8
	}
	c.data = c.slots + pad8(n*c.slotSize)
	return c
}

func (c layout) slot(whole []byte, i int) []byte { return whole[c.slots+i*c.slotSize:][:c.slotSize] }

// point writes the offset and size of a variable-length value to the fixed-length slot of field or element i.
func (c layout) point(whole []byte, i, offset, size int) {
	le.PutUint64(c.slot(whole, i), uint64(offset)<<32|uint64(size))
}

func (c layout) isNull(whole []byte, i int) bool { return whole[c.nulls+i/8]>>(i%8)&1 != 0 }

// value returns item i of a row or an array. The item must not be null, and size is its FixedSize.
func (c layout) value(whole []byte, i, size int) []byte {
	slot := c.slot(whole, i)
	if size > 0 {
		return slot[:size]
	}
	return whole[le.Uint32(slot[4:]):][:le.Uint32(slot)]
}

// put sets item i of a row or an array to a vector's value. The row or array must start at buf[start] and reach to
// the end of buf, which grows by any variable-length data.
func (c layout) put(buf []byte, start, i int, v *vector.Vector, row int) []byte {
	end := len(buf)
	if v.IsNull(row) {
		buf[start+c.nulls+i/8] |= 1 << (i % 8)
	} else {
		buf = AppendValue(buf, v, row)
	}
	size := len(buf) - end
	switch {
	case FixedSize(v.Type) > 0:
		copy(c.slot(buf[start:], i), buf[end:])
		return buf[:end]
	case c.nulls == 0 && v.Type.Layout() == vector.LayoutInt128:
		// In a row, but not in an array, UnsafeRowWriter leaves room to update a wide decimal in place, even a null
		// one.
		buf = appendZeros(buf, wideDecimalSize-size)
	case v.IsNull(row):
		return buf
	default:
		buf = appendZeros(buf, pad8(size)-size)
	}
	c.point(buf[start:], i, end-start, size)
	return buf
}

// AppendValue appends the value in a row of a vector, without padding. The value must not be null.
func AppendValue(buf []byte, v *vector.Vector, row int) []byte {
	v, row = v.Resolve(row)
	start := len(buf)
	switch v.Type.Layout() {
	case vector.LayoutView:
		return append(buf, vector.Values[vector.View](v)[row].Bytes()...)
	case vector.LayoutInt128:
		return AppendWideDecimal(buf, v.Int128At(row))
	case vector.LayoutNone:
		if v.Type.Kind == vector.Variant {
			value := variant.BytesAt(v.Children[0], row)
			return AppendValue(append(le.AppendUint32(buf, uint32(len(value))), value...), v.Children[1], row)
		}
		c := rowOf(len(v.Children))
		buf = appendZeros(buf, c.data)
		for i, field := range v.Children {
			buf = c.put(buf, start, i, field, row)
		}
		return buf
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		if v.Type.Kind == vector.Map {
			buf = appendArray(appendZeros(buf, 8), v.Children[0], span)
			le.PutUint64(buf[start:], uint64(len(buf)-start-8))
		}
		return appendArray(buf, v.Children[len(v.Children)-1], span)
	}
	size := FixedSize(v.Type)
	return append(buf, v.Data[row*size:][:size]...)
}

func appendArray(buf []byte, elements *vector.Vector, span vector.Span) []byte {
	start, c := len(buf), arrayOf(FixedSize(elements.Type), int(span.Len))
	buf = appendZeros(buf, c.data)
	le.PutUint64(buf[start:], uint64(span.Len))
	for i := range int(span.Len) {
		buf = c.put(buf, start, i, elements, int(span.Offset)+i)
	}
	return buf
}

// AppendWideDecimal appends an unscaled wide decimal, in the form of Java's BigInteger.toByteArray.
func AppendWideDecimal(buf []byte, x vector.Int128) []byte {
	sign := uint64(x.Hi >> 63)
	length := bits.Len64(x.Lo ^ sign)
	if hi := uint64(x.Hi) ^ sign; hi != 0 {
		length = 64 + bits.Len64(hi)
	}
	var all [16]byte
	binary.BigEndian.PutUint64(all[:], uint64(x.Hi))
	binary.BigEndian.PutUint64(all[8:], x.Lo)
	return append(buf, all[15-length/8:]...)
}

// WideDecimal reads the unscaled value of a wide decimal.
func WideDecimal(data []byte) vector.Int128 {
	x := vector.Int128Of(int64(int8(data[0])))
	for _, c := range data[1:] {
		x = vector.Int128{Lo: x.Lo<<8 | uint64(c), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x
}

// SetValue copies a value into a row of a flat vector. It is the inverse of AppendValue.
func SetValue(out *vector.Builder, row int, data []byte) {
	switch out.Type.Layout() {
	case vector.LayoutView:
		vector.Values[vector.View](&out.Vector)[row] = out.NewView(data)
	case vector.LayoutInt128:
		vector.Values[vector.Int128](&out.Vector)[row] = WideDecimal(data)
	case vector.LayoutNone:
		if out.Type.Kind == vector.Variant {
			SetValue(out.Child(0), row, data[4:][:le.Uint32(data)])
			SetValue(out.Child(1), row, data[4+le.Uint32(data):])
			return
		}
		c := rowOf(len(out.Children))
		for i := range out.Children {
			c.get(out.Child(i), row, data, i)
		}
	case vector.LayoutSpan:
		if out.Type.Kind == vector.Map {
			extendByArray(out.Child(1), data[8+le.Uint64(data):])
			data = data[8:]
		}
		vector.Values[vector.Span](&out.Vector)[row] = extendByArray(out.Child(0), data)
	default:
		copy(out.Data[row*len(data):], data)
	}
}

func (c layout) get(out *vector.Builder, row int, whole []byte, i int) {
	if c.isNull(whole, i) {
		out.SetNull(row)
	} else {
		SetValue(out, row, c.value(whole, i, FixedSize(out.Type)))
	}
}

func extendByArray(elements *vector.Builder, data []byte) vector.Span {
	n := int(le.Uint64(data))
	first, c := elements.Extend(n), arrayOf(FixedSize(elements.Type), n)
	for i := range n {
		c.get(elements, first+i, data, i)
	}
	return vector.Span{Offset: int32(first), Len: int32(n)}
}

// Float reads a value of type float or double.
func Float(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(le.Uint32(value)))
	}
	return math.Float64frombits(le.Uint64(value))
}

// Integer reads a value of 1, 2, 4 or 8 bytes as a signed integer.
func Integer(value []byte) int64 {
	var word [8]byte
	copy(word[8-len(value):], value)
	return int64(le.Uint64(word[:])) >> (64 - 8*len(value))
}

// AppendNormalizedFloat appends a value of type float or double, with -0.0 turned into 0.0 and any NaN into Java's.
func AppendNormalizedFloat(buf, value []byte) []byte {
	if len(value) == 4 {
		return le.AppendUint32(buf, math.Float32bits(order.NormalizeFloat(float32(Float(value)))))
	}
	return le.AppendUint64(buf, math.Float64bits(order.NormalizeFloat(Float(value))))
}
