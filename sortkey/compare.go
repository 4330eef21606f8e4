package sortkey

import (
	"bytes"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// Compare orders row i of x and row j of y as their whole keys would. The columns, one for each of the
// keys, may be in any form.
func Compare(keys []substrait.SortKey, x []*vector.Vector, i int, y []*vector.Vector, j int) int {
	for k, key := range keys {
		order, reverse := compare(x[k], i, y[k], j), key.Descending
		if order == 0 {
			continue
		}
		if x[k].IsNull(i) || y[k].IsNull(j) {
			reverse = !key.NullsFirst
		}
		return order * (1 - 2*vector.Bit(reverse))
	}
	return 0
}

// compare puts nulls first.
func compare(x *vector.Vector, i int, y *vector.Vector, j int) int {
	if xNull, yNull := x.IsNull(i), y.IsNull(j); xNull || yNull {
		return vector.Bit(yNull) - vector.Bit(xNull)
	}
	x, i = resolve(x, i)
	y, j = resolve(y, j)
	switch x.Type.Layout() {
	case vector.LayoutView:
		return vector.Values[vector.View](x)[i].Compare(&vector.Values[vector.View](y)[j])
	case vector.LayoutSpan:
		a, b := vector.Values[vector.Span](x)[i], vector.Values[vector.Span](y)[j]
		return compareLists(x.Children[0], a, y.Children[0], b)
	case vector.LayoutInt128:
		return wide(x, i).Compare(wide(y, j))
	case vector.LayoutNone:
		for k, field := range x.Children {
			if order := compare(field, i, y.Children[k], j); order != 0 {
				return order
			}
		}
		return 0
	}
	var a, b [8]byte
	return bytes.Compare(appendNumber(a[:0], x, i), appendNumber(b[:0], y, j))
}

// resolve returns where the value of a constant or a dictionary lies.
func resolve(v *vector.Vector, row int) (*vector.Vector, int) {
	switch v.Form {
	case vector.Constant:
		return v, 0
	case vector.Dictionary:
		return v.Dict, int(vector.Values[int32](v)[row])
	}
	return v, row
}

func wide(v *vector.Vector, row int) vector.Int128 {
	if v.Form == vector.Narrow {
		return vector.Int128Of(vector.Values[int64](v)[row])
	}
	return vector.Values[vector.Int128](v)[row]
}

func compareLists(x *vector.Vector, a vector.Span, y *vector.Vector, b vector.Span) int {
	const block = 64
	i, j, n := int(a.Offset), int(b.Offset), int(min(a.Len, b.Len))
	for done := 0; done < n; done += block {
		count := min(block, n-done)
		if identical(x, i+done, y, j+done, count) {
			continue
		}
		for k := done; k < done+count; k++ {
			if order := compare(x, i+k, y, j+k); order != 0 {
				return order
			}
		}
	}
	return int(a.Len - b.Len)
}

// identical reports whether n rows of each vector are plainly the same, bit for bit.
func identical(x *vector.Vector, i int, y *vector.Vector, j, n int) bool {
	if x.Form != vector.Flat || y.Form != vector.Flat || x.Type.Nested() || anyNull(x, i, n) || anyNull(y, j, n) {
		return false
	}
	width := x.Type.Layout().Width()
	return bytes.Equal(x.Data[i*width:][:n*width], y.Data[j*width:][:n*width])
}

func anyNull(v *vector.Vector, first, n int) bool {
	return v.Nulls != nil && bytes.IndexByte(memory.Cast[byte](v.Nulls[first:][:n]), 1) >= 0
}
