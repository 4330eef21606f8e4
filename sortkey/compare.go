package sortkey

import (
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

// Compare orders row i of x and row j of y as their whole, uncut keys would, but reads the values themselves. x and y
// have one column, in any encoding (vector.Form), for each of the keys.
func Compare(keys []substrait.SortKey, x []*vector.Vector, i int, y []*vector.Vector, j int) int {
	for k, key := range keys {
		result, reverse := order.Compare(x[k], i, y[k], j), key.Descending
		if result == 0 {
			continue
		}
		if x[k].IsNull(i) || y[k].IsNull(j) {
			reverse = !key.NullsFirst
		}
		return result * (1 - 2*vector.Bit(reverse))
	}
	return 0
}
