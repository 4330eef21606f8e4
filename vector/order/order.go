// Package order defines how Spark orders values, and so which values are equal. Comparisons, sorts, min and max,
// and the keys of joins and groupings all take their rules from here.
//
//	null              Less than every value, and equal to another null. ORDER BY can move the nulls of a column
//	                  to the end, but never those inside an array or a struct.
//	boolean           false is less than true.
//	float, double     -0.0 equals 0.0. NaN equals NaN, whatever its bits, and is greater than infinity
//	                  (SQLOrderingUtil.compareDoubles).
//	string, binary    By unsigned bytes, a prefix first (UTF8String.binaryCompare, ByteArray.compareBinary).
//	                  This is the default collation, UTF8_BINARY.
//	array             Element by element, a prefix first (PhysicalArrayType.ordering).
//	struct            Field by field (InterpretedOrdering).
//	map               No order (OrderUtils.isOrderable).
//	any other type    As the signed integer that stores it.
//
// The order comes in two forms, which always agree. [Compare] compares two values where they lie. [AppendKey]
// encodes a value as bytes that compare in the same way, for callers that keep a value or compare it many times.
package order

import (
	"bytes"
	"cmp"
	"slices"

	"accel/memory"
	"accel/vector"
)

// Orderable reports whether values of a type can be compared, which they can unless the type holds a map.
func Orderable(t vector.Type) bool {
	holdsMap := func(child vector.Type) bool { return !Orderable(child) }
	return t.Kind != vector.Map && !slices.ContainsFunc(t.Children, holdsMap)
}

// Compare returns -1, 0 or 1 as row i of v is less than, equal to or greater than row j of w. The vectors have the same
// Orderable type, and may each be in any encoding (vector.Form).
func Compare(v *vector.Vector, i int, w *vector.Vector, j int) int {
	if vNull, wNull := v.IsNull(i), w.IsNull(j); vNull || wNull {
		return vector.Bit(wNull) - vector.Bit(vNull)
	}
	v, i = v.Resolve(i)
	w, j = w.Resolve(j)
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return cmp.Compare(vector.Values[int8](v)[i], vector.Values[int8](w)[j])
	case vector.LayoutInt16:
		return cmp.Compare(vector.Values[int16](v)[i], vector.Values[int16](w)[j])
	case vector.LayoutInt32:
		return cmp.Compare(vector.Values[int32](v)[i], vector.Values[int32](w)[j])
	case vector.LayoutInt64:
		return cmp.Compare(vector.Values[int64](v)[i], vector.Values[int64](w)[j])
	case vector.LayoutInt128:
		return v.Int128At(i).Compare(w.Int128At(j))
	case vector.LayoutFloat32:
		return CompareFloats(vector.Values[float32](v)[i], vector.Values[float32](w)[j])
	case vector.LayoutFloat64:
		return CompareFloats(vector.Values[float64](v)[i], vector.Values[float64](w)[j])
	case vector.LayoutView:
		return vector.Values[vector.View](v)[i].Compare(&vector.Values[vector.View](w)[j])
	case vector.LayoutSpan:
		a, b := vector.Values[vector.Span](v)[i], vector.Values[vector.Span](w)[j]
		return compareLists(v.Children[0], a, w.Children[0], b)
	}
	for k, field := range v.Children {
		if result := Compare(field, i, w.Children[k], j); result != 0 {
			return result
		}
	}
	return 0
}

// compareLists compares the elements of v in span a with the elements of w in span b. Long lists often start alike,
// so it skips whole blocks of elements whose bytes are the same.
func compareLists(v *vector.Vector, a vector.Span, w *vector.Vector, b vector.Span) int {
	const minBlock, maxBlock = 4, 64
	i, j, n := int(a.Offset), int(b.Offset), int(min(a.Len, b.Len))
	for done := 0; done < n; done += maxBlock {
		count := min(maxBlock, n-done)
		if count >= minBlock && sameBytes(v, i+done, w, j+done, count) {
			continue
		}
		for k := done; k < done+count; k++ {
			if result := Compare(v, i+k, w, j+k); result != 0 {
				return result
			}
		}
	}
	return cmp.Compare(a.Len, b.Len)
}

// sameBytes reports whether n rows of v from row i on are stored as the same bytes as n rows of w from row j on. If
// so the rows are equal. If not they may still be equal, as 0.0 and -0.0 are.
func sameBytes(v *vector.Vector, i int, w *vector.Vector, j, n int) bool {
	if v.Form != vector.Flat || w.Form != vector.Flat || v.Type.Nested() || anyNull(v, i, n) || anyNull(w, j, n) {
		return false
	}
	width := v.Type.Layout().Width()
	return bytes.Equal(v.Data[i*width:][:n*width], w.Data[j*width:][:n*width])
}

func anyNull(v *vector.Vector, first, n int) bool {
	return v.Nulls != nil && bytes.IndexByte(memory.Cast[byte](v.Nulls[first:][:n]), 1) >= 0
}
