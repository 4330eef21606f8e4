package collection

import (
	"cmp"
	"math"
	"slices"

	"accel/vector"
	"accel/vector/order"
)

// column reads the values of a flat, constant or dictionary vector. It cannot read a narrow decimal vector.
type column[T any] struct {
	values  []T
	indices []int32
	mask    int32
}

func columnOf[T any](v *vector.Vector) *column[T] {
	switch v.Form {
	case vector.Constant:
		return &column[T]{values: vector.Values[T](v)}
	case vector.Dictionary:
		return &column[T]{vector.Values[T](v.Dict), vector.Values[int32](v), -1}
	}
	return &column[T]{values: vector.Values[T](v), mask: -1}
}

func (c *column[T]) at(row int32) *T {
	if c.indices != nil {
		row = c.indices[row]
	}
	return &c.values[row&c.mask]
}

// comparator returns order.Compare for a row of v and a row of w, neither of which is null. For integers and strings
// it returns a faster equivalent that does not inspect the type on each call.
func comparator(v, w *vector.Vector) func(i, j int32) int {
	switch v.Type.Layout() {
	case vector.LayoutInt32:
		return integerComparator[int32](v, w)
	case vector.LayoutInt64:
		return integerComparator[int64](v, w)
	case vector.LayoutView:
		x, y := columnOf[vector.View](v), columnOf[vector.View](w)
		return func(i, j int32) int { return x.at(i).Compare(y.at(j)) }
	}
	return func(i, j int32) int { return order.Compare(v, int(i), w, int(j)) }
}

func integerComparator[T int32 | int64](v, w *vector.Vector) func(i, j int32) int {
	x, y := columnOf[T](v), columnOf[T](w)
	return func(i, j int32) int { return cmp.Compare(*x.at(i), *y.at(j)) }
}

// withNulls extends a comparison of v's values to its nulls. Nulls sort first if nulls is -1, and last if it is 1.
func withNulls(v *vector.Vector, nulls int, compare func(i, j int32) int) func(i, j int32) int {
	if v.Nulls == nil {
		return compare
	}
	return func(i, j int32) int {
		if x, y := v.IsNull(int(i)), v.IsNull(int(j)); x || y {
			return nulls * (vector.Bit(x) - vector.Bit(y))
		}
		return compare(i, j)
	}
}

// searcher returns a function that searches one array (a span of the vector elements) for the value in a row of the
// vector needles, which must not be null. The function returns the position of the first match, or -1.
func searcher(elements, needles *vector.Vector) func(span vector.Span, row int32) int32 {
	if elements.Type.Layout() == vector.LayoutView {
		x, y := columnOf[vector.View](elements), columnOf[vector.View](needles)
		return func(span vector.Span, row int32) int32 {
			needle := y.at(row)
			for i := span.Offset; i < span.Offset+span.Len; i++ {
				if view := x.at(i); view.Head == needle.Head && !elements.IsNull(int(i)) && view.Equal(needle) {
					return i
				}
			}
			return -1
		}
	}
	compare := comparator(elements, needles)
	return func(span vector.Span, row int32) int32 {
		for i := span.Offset; i < span.Offset+span.Len; i++ {
			if !elements.IsNull(int(i)) && compare(i, row) == 0 {
				return i
			}
		}
		return -1
	}
}

func hasNull(v *vector.Vector, span vector.Span) bool {
	if v.Form == vector.Constant {
		return span.Len > 0 && v.IsNull(0)
	}
	return v.Nulls != nil && slices.Contains(v.Nulls[span.Offset:][:span.Len], true)
}

// negativeZeros returns a function that reports whether a range of v's rows, such as one array's elements, contains
// -0.0. Whether Spark treats -0.0 and 0.0 as equal in a set operation, a map or a sort depends on details of its plan
// (compare SQLOpenHashSet with SQLOrderingUtil). Callers therefore leave such rows to Spark.
func negativeZeros(v *vector.Vector) func(vector.Span) bool {
	switch v.Type.Kind {
	case vector.Float32:
		return holdsBits[uint32](v, math.MaxInt32+1)
	case vector.Float64:
		return holdsBits[uint64](v, math.MaxInt64+1)
	}
	return func(vector.Span) bool { return false }
}

// nestedNegativeZeros is negativeZeros, but also looks inside arrays and structs. Newer releases of Spark turn such a
// zero into 0.0 in the result of a set operation.
func nestedNegativeZeros(v *vector.Vector) func(vector.Span) bool {
	if !v.Type.Nested() {
		return negativeZeros(v)
	}
	if !mayHoldNegativeZero(v) {
		return func(vector.Span) bool { return false }
	}
	return func(span vector.Span) bool {
		for i := span.Offset; i < span.Offset+span.Len; i++ {
			if hasNegativeZero(v.Value(int(i))) {
				return true
			}
		}
		return false
	}
}

// mayHoldNegativeZero reports whether -0.0 is stored anywhere in v, even where no row uses it.
func mayHoldNegativeZero(v *vector.Vector) bool {
	switch {
	case v.Form == vector.Dictionary:
		return mayHoldNegativeZero(v.Dict)
	case v.Type.Kind == vector.Float32:
		return slices.Contains(vector.Values[uint32](v), math.MaxInt32+1)
	case v.Type.Kind == vector.Float64:
		return slices.Contains(vector.Values[uint64](v), math.MaxInt64+1)
	}
	return slices.ContainsFunc(v.Children, mayHoldNegativeZero)
}

func hasNegativeZero(boxed any) bool {
	switch value := boxed.(type) {
	case float32:
		return hasNegativeZero(float64(value))
	case float64:
		return value == 0 && math.Signbit(value)
	case []any:
		return slices.ContainsFunc(value, hasNegativeZero)
	}
	return false
}

func holdsBits[T uint32 | uint64](v *vector.Vector, bits T) func(vector.Span) bool {
	values := columnOf[T](v)
	return func(span vector.Span) bool {
		for i := span.Offset; i < span.Offset+span.Len; i++ {
			if *values.at(i) == bits && !v.IsNull(int(i)) {
				return true
			}
		}
		return false
	}
}

// sortStably sorts positions by the values at them. Ties are broken by position, so the sort is stable if the positions
// start in ascending order.
func sortStably(positions []int32, compare func(i, j int32) int) {
	slices.SortFunc(positions, func(i, j int32) int {
		if o := compare(i, j); o != 0 {
			return o
		}
		return int(i - j)
	})
}
