package builtin

import (
	"math"

	"accel/expr/aggregates"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

// quantileSource sets out to a group's quantiles at the given percentages. It reports false if the group has no
// values.
type quantileSource func(group int32, percentages, out []float64) bool

// quantiles returns the result column of a percentile function: a single value if arg is one percentage, and an
// array if it is an array of them. It reports false unless arg is a literal whose percentages are all between 0 and
// 1.
func quantiles(arg substrait.Expr, element vector.Type, source quantileSource) (aggregates.Output, bool) {
	literal, ok := arg.(*substrait.Literal)
	if !ok {
		return aggregates.Output{}, false
	}
	typ := vector.ListOf(element)
	boxed, isArray := literal.Value.([]any)
	if !isArray {
		typ, boxed = element, []any{literal.Value}
	}
	percentages, results := make([]float64, len(boxed)), make([]float64, len(boxed))
	for i, value := range boxed {
		if percentages[i], ok = value.(float64); !ok || !(percentages[i] >= 0 && percentages[i] <= 1) {
			return aggregates.Output{}, false
		}
	}
	return aggregates.Output{Type: typ, Emit: func(out *vector.Builder, groups []int32) error {
		out.Reset(len(groups))
		for i, group := range groups {
			switch {
			case len(results) == 0 || !source(group, percentages, results):
				out.SetNull(i)
			case isArray:
				first := out.Child(0).Extend(len(results))
				vector.Values[vector.Span](&out.Vector)[i] = vector.Span{Offset: int32(first), Len: int32(len(results))}
				for j, x := range results {
					setFromDouble(out.Child(0), first+j, x)
				}
			default:
				setFromDouble(out, i, results[0])
			}
		}
		return nil
	}}, true
}

// setFromDouble stores a double in a row of a numeric vector. As in Java, a double that is too large for a bigint
// becomes the largest bigint.
func setFromDouble(out *vector.Builder, row int, x float64) {
	t := out.Type
	value := vector.Int128Of(math.MaxInt64)
	switch {
	case t.Kind == vector.Float64:
		value.Lo = math.Float64bits(x)
	case t.Kind == vector.Float32:
		value.Lo = uint64(math.Float32bits(float32(x)))
	case t.Kind == vector.Decimal:
		var fits bool
		if value, fits = decimal.FromFloat(x, t.Precision, t.Scale); !fits {
			out.SetNull(row)
		}
	case x < 1<<63:
		value.Lo = uint64(int64(x))
	}
	var stored [16]byte
	le.PutUint64(stored[:], value.Lo)
	le.PutUint64(stored[8:], uint64(value.Hi))
	width := t.Layout().Width()
	copy(out.Data[row*width:], stored[:width])
}

// totalOrder maps doubles to integers in the order of Java's Double.compare, in which NaN is above all numbers.
// Unlike SQL's order, it puts -0.0 below 0.0, so the mapping can be reversed.
func totalOrder(x float64) int64 {
	if x != x {
		return 0x7ff8 << 48
	}
	bits := int64(math.Float64bits(x))
	return bits ^ bits>>63&math.MaxInt64
}

func fromTotalOrder(order int64) float64 {
	return math.Float64frombits(uint64(order ^ order>>63&math.MaxInt64))
}
