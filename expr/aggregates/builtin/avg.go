package builtin

import (
	"math/big"
	"math/bits"

	"accel/expr/aggregates"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "avg", Arguments: "number or interval",
		Options: "mode",
		Bind:    bindAvg,
		Summary: "The mean of the values, or null if there are none. In TRY mode it is try_avg.",
		// Spark's optimizer may replace a decimal argument with its unscaled bigint. sum is then still independent of
		// the row order, but avg is not: it adds bigints in a double, whose rounding above 2^53 would show in the
		// result.
		SkipsNulls:       true,
		OrderIndependent: func(call *substrait.Call) bool { return addsExactly(call.Args[0].Type()) },
	})
}

// bindAvg follows Spark's Average. The buffer is a sum and a count, both zero for no rows.
func bindAvg(b *aggregates.Binder) (aggregates.Outputs, error) {
	if !b.HasArgumentCount(1, 2) {
		return b.Unsupported()
	}
	x := b.Argument(0)
	counts, count := countValues(b, b.Argument(len(b.Args)-1))
	var sum, mean aggregates.Output
	switch {
	case x.Type.Kind == vector.Decimal:
		acc := newDecimalSum(b, x)
		sum, mean = acc.output(nil), decimalMean(acc, counts, b.Mode == substrait.ANSI)
	case isInterval(x.Type):
		acc := newIntegerSum(b, x, overflowPolicyOf(b.Mode, x.Type))
		sum, mean = acc.output(), intervalMean(acc, counts)
	case isIntegral(x.Type) || isFloating(x.Type):
		acc := newFloatSum(b, x)
		sum = acc.output()
		mean = aggregates.Float64Output(func(group int32) (float64, bool, error) {
			n := counts()[group]
			return acc.sums.Values[group] / float64(n), n != 0, nil
		})
	default:
		return b.Unsupported()
	}
	// When buffers are merged, the input's precision is known only from the type of the sum, which has ten more digits
	// but at most 38. A sum of 38 digits does not reveal it, so the result's precision is taken from the plan.
	if mean.Type.Kind == vector.Decimal && b.Typ.Kind == vector.Decimal {
		mean.Type.Precision = b.Typ.Precision
	}
	return aggregates.Outputs{Buffer: []aggregates.Output{sum, count}, Result: mean}, nil
}

func intervalMean(acc *integerSum, counts func() []int64) aggregates.Output {
	whole := vector.DecimalOf(vector.MaxPrecision, 0)
	return aggregates.Output{Type: acc.x.Type, Emit: func(out *vector.Builder, groups []int32) error {
		aggregates.SetIntegers(out, groups, func(group int32) int64 {
			mean, _ := divide(vector.Int128Of(acc.sums.Values[group]), 0, max(counts()[group], 1), &whole)
			return int64(mean.Lo)
		})
		for i, group := range groups {
			if counts()[group] == 0 || acc.overflowed.At(group) {
				out.SetNull(i)
			}
		}
		return nil
	}}
}

// decimalMean follows Spark's DecimalDivideWithOverflowCheck.
func decimalMean(acc *decimalSum, counts func() []int64, ansi bool) aggregates.Output {
	typ := vector.DecimalOf(vector.MaxPrecision, min(acc.typ.Scale+4, vector.MaxPrecision))
	return aggregates.Output{Type: typ, Emit: func(out *vector.Builder, groups []int32) error {
		counts := counts()
		return setDecimals(out, groups, func(group int32) (mean vector.Int128, valid bool, err error) {
			n := counts[group]
			switch {
			case n == 0:
				return mean, false, nil
			case acc.fits(group):
				if mean, valid = divide(acc.sum(group), acc.typ.Scale, n, &out.Type); valid {
					return mean, true, nil
				}
			case acc.isNull(group):
				if ansi {
					err = arithmeticOverflow("Overflow in sum of decimals", "try_avg")
				}
				return mean, false, err
			}
			if mean, err = exactMean(acc.exact(group), acc.typ.Scale, n, out.Type); err != nil && !ansi {
				return mean, false, nil
			}
			return mean, true, err
		})
	}}
}

// divide returns sum / n as a decimal of type t, rounded half up, and whether it fits. Nearly every sum takes the
// fast path, which is one machine division.
func divide(sum vector.Int128, scale int, n int64, t *vector.Type) (vector.Int128, bool) {
	size := sum.Abs()
	if hi, lo := bits.Mul64(size.Lo, vector.Pow10[t.Scale-scale].Lo); size.Hi == 0 && hi == 0 {
		whole, rest := lo/uint64(n), lo%uint64(n)
		mean := vector.Int128{Lo: whole + uint64(vector.Bit(2*rest >= uint64(n)))}
		fits := mean.Less(vector.Pow10[t.Precision])
		if sum.Hi < 0 {
			mean = mean.Neg()
		}
		return mean, fits
	}
	return decimal.Divide(decimal.Of(sum, scale), decimal.Of(vector.Int128Of(n), 0), t.Precision, t.Scale)
}

// exactMean divides a sum of any size as Spark's Decimal does: it truncates the quotient at a scale of 39, and then
// rounds that to type t. The truncated quotient matters because an out-of-range error prints it.
func exactMean(sum *big.Int, scale int, n int64, t vector.Type) (vector.Int128, error) {
	const fine = vector.MaxPrecision + 1
	quotient := new(big.Int).Mul(sum, bigPow10(fine-scale))
	quotient.Quo(quotient, big.NewInt(n))
	rounded := new(big.Int).Quo(quotient, bigPow10(fine-t.Scale-1))
	rounded.Quo(rounded.Add(rounded, big.NewInt(5*int64(sum.Sign()))), big.NewInt(10))
	if mean, ok := vector.Int128FromBig(rounded); ok && mean.Fits(t.Precision) {
		return mean, nil
	}
	return vector.Int128{}, outOfRange(quotient, fine, t)
}
