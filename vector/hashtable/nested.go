package hashtable

import (
	"encoding/binary"
	"math"

	"accel/vector"
	"accel/vector/order"
)

// serialize appends a value as bytes that are the same exactly for equal values: 0 for null, or else 1 and then the
// value. Strings, lists and maps start with their length. Unlike order.AppendKey, this encoding does not keep the order
// of values, but it takes maps and can be decoded.
func serialize(out []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(out, 0)
	}
	out = append(out, 1)
	le := binary.LittleEndian
	v, row = v.Resolve(row)
	span := vector.Span{Offset: int32(row), Len: 1}
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutInt128:
		x := v.Int128At(row)
		return le.AppendUint64(le.AppendUint64(out, x.Lo), uint64(x.Hi))
	case vector.LayoutFloat32:
		return le.AppendUint32(out, math.Float32bits(order.NormalizeFloat(vector.Values[float32](v)[row])))
	case vector.LayoutFloat64:
		return le.AppendUint64(out, math.Float64bits(order.NormalizeFloat(vector.Values[float64](v)[row])))
	case vector.LayoutView:
		text := vector.Values[vector.View](v)[row].Bytes()
		return append(binary.AppendUvarint(out, uint64(len(text))), text...)
	case vector.LayoutSpan:
		span = vector.Values[vector.Span](v)[row]
		out = binary.AppendUvarint(out, uint64(span.Len))
	default:
		out = append(out, v.Data[row*layout.Width():][:layout.Width()]...)
	}
	for _, child := range v.Children {
		for i := range span.Len {
			out = serialize(out, child, int(span.Offset+i))
		}
	}
	return out
}

// deserialize decodes the serialized value at the start of in, into one row of out. It returns the rest of in.
func deserialize(out *vector.Builder, row int, in []byte) []byte {
	null, in := in[0] == 0, in[1:]
	if null {
		out.SetNull(row)
		return in
	}
	span := vector.Span{Offset: int32(row), Len: 1}
	switch layout := out.Type.Layout(); layout {
	case vector.LayoutView:
		n, used := binary.Uvarint(in)
		vector.Values[vector.View](&out.Vector)[row] = out.NewView(in[used:][:n])
		return in[used:][n:]
	case vector.LayoutSpan:
		n, used := binary.Uvarint(in)
		for c := range out.Children {
			span = vector.Span{Offset: int32(out.Child(c).Extend(int(n))), Len: int32(n)}
		}
		vector.Values[vector.Span](&out.Vector)[row], in = span, in[used:]
	default:
		in = in[copy(out.Data[row*layout.Width():][:layout.Width()], in):]
	}
	for c := range out.Children {
		for i := range span.Len {
			in = deserialize(out.Child(c), int(span.Offset+i), in)
		}
	}
	return in
}
