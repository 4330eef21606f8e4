package builtin

import (
	"math"

	"accel/expr/aggregates"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "sum", Arguments: "number or interval",
		Options:          "mode",
		Bind:             bindSum,
		Summary:          "The sum of the values, or null if there are none. In TRY mode it is try_sum.",
		SkipsNulls:       true,
		OrderIndependent: sumIsExact, Running: runningSum,
	})
}

// bindSum follows Spark's Sum. Usually the buffer is just the sum, which is null for a group without values. For
// decimals and for try_sum, a null sum means overflow instead. There an empty group's sum is zero, and a second
// column, isEmpty, tells it from a real zero.
func bindSum(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.Args) == 0 {
		return b.Unsupported()
	}
	x := b.Argument(0)
	var sum, result aggregates.Output
	tracksEmpty := false
	switch {
	case x.Type.Kind == vector.Decimal:
		acc := newDecimalSum(b, x)
		sum, result, tracksEmpty = acc.output(nil), acc.output(sumOverflow(b.Mode, acc)), true
	case isIntegral(x.Type) || isInterval(x.Type):
		sum = newIntegerSum(b, x, overflowPolicyOf(b.Mode, x.Type)).output()
		result, tracksEmpty = sum, b.Mode == substrait.Try
	case isFloating(x.Type):
		sum = newFloatSum(b, x).output()
		result = sum
	default:
		return b.Unsupported()
	}
	if !b.HasArgumentCount(1, 1+vector.Bit(tracksEmpty)) {
		return b.Unsupported()
	}
	values := b.NonNull(x)
	if b.Merging && tracksEmpty {
		values = b.Where(b.Argument(1), false)
	}
	present := b.Presence(values)
	if !tracksEmpty {
		return aggregates.BufferIsResult(present.NullIfAbsent(sum)), nil
	}
	isEmpty := b.PresenceFlag(present, false)
	return aggregates.Outputs{Buffer: []aggregates.Output{sum, isEmpty}, Result: present.NullIfAbsent(result)}, nil
}

// sumOverflow follows Spark's CheckOverflowInSum. It returns nil outside ANSI mode, where an overflow gives null.
func sumOverflow(mode substrait.Mode, acc *decimalSum) func(group int32) error {
	if mode != substrait.ANSI {
		return nil
	}
	return func(group int32) error {
		if acc.isNull(group) {
			return arithmeticOverflow("Overflow in sum of decimals", "try_sum")
		}
		return outOfRange(acc.exact(group), acc.typ.Scale, acc.typ)
	}
}

// safePrecision is the highest precision of a decimal for which Spark can give the sum ten more digits without passing
// the limit of 38.
const safePrecision = vector.MaxPrecision - 10

// addsExactly reports whether sums of a type come out the same in any order. Floats round differently in another
// order, and a sum of bigints or of the widest decimals may overflow part of the way in one order only.
func addsExactly(t vector.Type) bool {
	return isIntegral(t) && t.Kind != vector.Int64 || t.Kind == vector.Decimal && t.Precision <= safePrecision
}

// sumIsExact reports whether a call of sum gives the same result in any order. That includes a sum of
// unscaled_value(decimal), though it is a bigint: Spark's rule DecimalAggregates writes it only where a bigint has ten
// more digits than the decimal.
func sumIsExact(call *substrait.Call) bool {
	inner, _ := call.Args[0].(*substrait.Call)
	return addsExactly(call.Args[0].Type()) || inner != nil && inner.Name == "unscaled_value"
}

func runningSum(call *substrait.Call) *aggregates.RunningForm {
	t := call.Args[0].Type()
	integral := isIntegral(t)
	switch {
	case t.Kind == vector.Float64:
		return &aggregates.RunningForm{Step: func(sum, value int64, _ bool) (int64, bool) {
			next := math.Float64frombits(uint64(sum)) + math.Float64frombits(uint64(value))
			return int64(math.Float64bits(next)), true
		}}
	case integral || isShortDecimal(t):
		return &aggregates.RunningForm{Step: func(sum, value int64, _ bool) (int64, bool) {
			next := sum + value
			return next, (next^sum)&(next^value) >= 0 && (integral || vector.Int128Of(next).Fits(call.Typ.Precision))
		}}
	}
	return nil
}
