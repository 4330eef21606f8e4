package order

import (
	"bytes"
	"encoding/binary"
	"math"

	"accel/vector"
)

// The marker bytes of a key. The end of a list is the lowest, so that a list sorts before any longer list that it is
// a prefix of.
const (
	listEnd = 0
	// NullMarker is the whole key of a null.
	NullMarker = 1
	// ValueMarker starts the key of any other value.
	ValueMarker = 2
)

// AppendKey appends the binary key of one row of a vector in any encoding (vector.Form). bytes.Compare orders the keys
// of one type as Compare orders the values. No key is a prefix of another, so the keys of several columns can be
// concatenated.
//
// A key is a marker byte and then, unless the value is null, a body:
//
//	integer, decimal   big-endian, with the sign bit flipped
//	float, double      likewise, after the mapping to an integer that FloatKey describes
//	string, binary     the bytes, with each 00 written as 00 FF, and then 00 00
//	array              the key of each element, and then 00
//	struct             the key of each field
//
// For example, the array<smallint> [5, null] has the key 02  02 80 05  01  00.
func AppendKey(key []byte, v *vector.Vector, row int) []byte {
	return appendKey(key, v, row, math.MaxInt)
}

func appendKey(key []byte, v *vector.Vector, row, limit int) []byte {
	if v.IsNull(row) {
		return append(key, NullMarker)
	}
	return AppendKeyBody(append(key, ValueMarker), v, row, limit)
}

// AppendKeyBody appends the key of a row that is not null, without the marker. To avoid copying a large value, it
// may stop early once key is limit bytes long: only the first limit bytes of the result are sure to be right.
func AppendKeyBody(key []byte, v *vector.Vector, row, limit int) []byte {
	v, row = v.Resolve(row)
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return append(key, v.Data[row]^1<<7)
	case vector.LayoutInt16:
		return binary.BigEndian.AppendUint16(key, vector.Values[uint16](v)[row]^1<<15)
	case vector.LayoutInt32:
		return appendInt32(key, vector.Values[int32](v)[row])
	case vector.LayoutInt64:
		return appendInt64(key, vector.Values[int64](v)[row])
	case vector.LayoutInt128:
		x := v.Int128At(row)
		return binary.BigEndian.AppendUint64(appendInt64(key, x.Hi), x.Lo)
	case vector.LayoutFloat32:
		return appendInt32(key, float32Key(vector.Values[float32](v)[row]))
	case vector.LayoutFloat64:
		return appendInt64(key, FloatKey(vector.Values[float64](v)[row]))
	case vector.LayoutView:
		s := vector.Values[vector.View](v)[row].Bytes()
		return appendString(key, s[:min(len(s), limit)])
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := int32(0); i < span.Len && len(key) < limit; i++ {
			key = appendKey(key, v.Children[0], int(span.Offset+i), limit)
		}
		return append(key, listEnd)
	}
	for _, field := range v.Children {
		key = appendKey(key, field, row, limit)
	}
	return key
}

func appendInt32(key []byte, x int32) []byte {
	return binary.BigEndian.AppendUint32(key, uint32(x)^1<<31)
}

func appendInt64(key []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(x)^1<<63)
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

// KeyBodyLength returns the number of bytes that AppendKeyBody appends to an empty key.
func KeyBodyLength(v *vector.Vector, row, limit int) int { return lengthAfterBody(0, v, row, limit) }

// StringBodyLength is KeyBodyLength for a string or a binary value.
func StringBodyLength(s []byte, limit int) int {
	s = s[:min(len(s), limit)]
	return len(s) + bytes.Count(s, []byte{0}) + 2
}

// lengthAfterBody returns the length that a key of n bytes has after AppendKeyBody.
func lengthAfterBody(n int, v *vector.Vector, row, limit int) int {
	addChild := func(child *vector.Vector, row int) {
		if n++; !child.IsNull(row) {
			n = lengthAfterBody(n, child, row, limit)
		}
	}
	v, row = v.Resolve(row)
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutView:
		return n + StringBodyLength(vector.Values[vector.View](v)[row].Bytes(), limit)
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := int32(0); i < span.Len && n < limit; i++ {
			addChild(v.Children[0], int(span.Offset+i))
		}
		return n + 1
	default:
		for _, field := range v.Children {
			addChild(field, row)
		}
		return n + layout.Width()
	}
}
