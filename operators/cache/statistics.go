package cache

import (
	"accel/vector"
	"accel/vector/order"
	"accel/vector/simd"
)

// bounds returns the least and the greatest of the listed values of a flat vector, boxed. None of them may be null. It
// returns nulls if there are none, or if Spark never skips by values of their type.
func bounds(v *vector.Vector, rows []int32) (least, greatest any) {
	if len(rows) == 0 || v.Type.Nested() || v.Type.Kind == vector.Binary {
		return nil, nil
	}
	var lo, hi int32
	switch v.Type.Layout() {
	case vector.LayoutInt32:
		return integerBounds[int32](v, rows)
	case vector.LayoutInt64:
		return integerBounds[int64](v, rows)
	case vector.LayoutFloat32:
		lo, hi = floatExtremes(vector.Values[float32](v), rows)
	case vector.LayoutFloat64:
		lo, hi = floatExtremes(vector.Values[float64](v), rows)
	case vector.LayoutView:
		lo, hi = stringExtremes(vector.Values[vector.View](v), rows)
	default:
		lo, hi = extremes(v, rows)
	}
	return v.Value(int(lo)), v.Value(int(hi))
}

func integerBounds[T int32 | int64](v *vector.Vector, rows []int32) (least, greatest any) {
	if len(rows) == v.Len {
		rows = nil
	}
	return simd.Bounds(vector.Values[T](v)[:v.Len], rows)
}

// extremes returns the rows of the least and the greatest value.
func extremes(v *vector.Vector, rows []int32) (lo, hi int32) {
	lo, hi = rows[0], rows[0]
	for _, row := range rows {
		if order.Compare(v, int(row), v, int(lo)) < 0 {
			lo = row
		} else if order.Compare(v, int(row), v, int(hi)) > 0 {
			hi = row
		}
	}
	return lo, hi
}

// floatExtremes is a faster extremes for floats. Most values lie within the bounds so far, which NaN never does.
func floatExtremes[T order.Float](values []T, rows []int32) (lo, hi int32) {
	lo, hi = rows[0], rows[0]
	for _, row := range rows {
		switch x := values[row]; {
		case values[lo] <= x && x <= values[hi]:
		case order.CompareFloats(x, values[lo]) < 0:
			lo = row
		case order.CompareFloats(x, values[hi]) > 0:
			hi = row
		}
	}
	return lo, hi
}

// stringExtremes is a faster extremes for strings, most of which differ from both bounds in their first four bytes or
// are one of them.
func stringExtremes(views []vector.View, rows []int32) (lo, hi int32) {
	lo, hi = rows[0], rows[0]
	for _, row := range rows {
		view := &views[row]
		if view.Prefix() <= views[lo].Prefix() && *view != views[lo] && view.Compare(&views[lo]) < 0 {
			lo = row
		} else if view.Prefix() >= views[hi].Prefix() && *view != views[hi] && view.Compare(&views[hi]) > 0 {
			hi = row
		}
	}
	return lo, hi
}

// sizeInSpark returns the size that Spark's ColumnStats reports for a flat column, of which the listed rows are not
// null. Spark chooses what to broadcast by this size, so it must not depend on compression. For nested values it is
// approximate.
func sizeInSpark(v *vector.Vector, present []int32, rows int) int {
	const lengthBytes, nullBytes = 4, 4
	size := nullBytes * (rows - len(present))
	switch {
	case v.Type.Nested():
		return size + lengthBytes*len(present) + v.DeepSize(present)
	case v.Type.Layout() == vector.LayoutView:
		return size + lengthBytes*len(present) + v.SumOfLengths(present, 0, 1)
	}
	return size + min(v.Type.Layout().Width(), 8)*len(present)
}
