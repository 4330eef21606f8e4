package write

import "accel/vector"

// matching returns how many of the listed rows of v, from the start, equal key. v is flat, and key has one row.
func matching(v *vector.Vector, rows []int32, key *vector.Vector) int {
	if v.Nulls != nil || key.IsNull(0) {
		rows = rows[:leading(rows, func(row int32) bool { return v.IsNull(int(row)) == key.IsNull(0) })]
	}
	switch layout := v.Type.Layout(); {
	case key.IsNull(0):
		return len(rows)
	case layout == vector.LayoutView:
		views, want := vector.Values[vector.View](v), &vector.Values[vector.View](key)[0]
		return leading(rows, func(row int32) bool { return views[row].Equal(want) })
	case layout.Width() == 1:
		return matchingBits[uint8](v, rows, key)
	case layout.Width() == 2:
		return matchingBits[uint16](v, rows, key)
	case layout.Width() == 4:
		return matchingBits[uint32](v, rows, key)
	case layout.Width() == 8:
		return matchingBits[uint64](v, rows, key)
	}
	return matchingBits[vector.Int128](v, rows, key)
}

func matchingBits[T comparable](v *vector.Vector, rows []int32, key *vector.Vector) int {
	values, want := vector.Values[T](v), vector.Values[T](key)[0]
	return leading(rows, func(row int32) bool { return values[row] == want })
}

func leading(rows []int32, holds func(row int32) bool) int {
	for i, row := range rows {
		if !holds(row) {
			return i
		}
	}
	return len(rows)
}
