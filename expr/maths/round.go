// Package maths implements the mathematical, bitwise and random functions (Spark's mathExpressions.scala,
// bitwiseExpressions.scala and randomExpressions.scala).
//
// Results match Spark's bit for bit. That is why sin, cos and tan are missing: the JVM computes them with different
// code on each kind of processor, so they run as host expressions.
package maths

import (
	"cmp"
	"errors"
	"math"
	"strconv"

	"accel/expr"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

const roundedOutOfRange expr.Outcome = "NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION"

// rounding is a rounding mode, named as in java.math.RoundingMode.
type rounding uint8

const (
	halfUp rounding = iota
	halfEven
	ceiling
	floor
)

func init() {
	for name, mode := range map[string]rounding{"round": halfUp, "bround": halfEven} {
		expr.Register(
			withScale(name, "T:integral, int -> T", mode.integers, func(call *substrait.Call) bool {
				return expr.InANSI(call) && toTens(call)
			}),
			withScale(name, "T:float, int -> T", roundFloats[float32](mode), nil),
			withScale(name, "T:double, int -> T", roundFloats[float64](mode), nil),
			withScale(name, "decimal, int -> decimal", mode.decimals, toTens),
		)
	}
	ceiling.register("ceil", math.Ceil)
	floor.register("floor", math.Floor)
	expr.DeclareOptions("mode", "round", "bround", "ceil", "floor")
}

func (mode rounding) register(name string, ofDouble func(float64) float64) {
	expr.Register(
		expr.Function{
			Name: name, Signature: "double -> bigint", Fails: expr.InANSI,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				if !expr.InANSI(b.Call) { // Only Spark 4.3 and later give these functions a mode.
					return expr.Unary(func(x float64) int64 { return toLong(ofDouble(x)) }), nil
				}
				return expr.CheckedUnary(func(x float64) (int64, expr.Outcome) {
					whole := ofDouble(x)
					fits := -1<<63 <= whole && whole < 1<<63 || math.IsNaN(x)
					return toLong(whole), expr.ArithmeticOverflow.Unless(fits)
				}), nil
			},
		},
		expr.Function{Name: name, Signature: "bigint -> bigint", Bind: firstArgument},
		expr.Function{
			Name: name, Signature: "decimal -> decimal",
			Bind: func(b *expr.Binding) (expr.Body, error) { return mode.decimals(b.Call, 0), nil },
		},
		withScale(name, "decimal, int -> decimal", mode.decimals, toTens),
	)
}

func firstArgument(b *expr.Binding) (expr.Body, error) { return b.Alias(b.Args[0]) }

// toLong converts as Java's cast from double to long does: it saturates, and turns NaN into zero.
func toLong(x float64) int64 {
	switch {
	case x >= 1<<63:
		return math.MaxInt64
	case x <= -1<<63:
		return math.MinInt64
	case math.IsNaN(x):
		return 0
	}
	return int64(x)
}

// toTens reports whether a call has a negative scale, and so rounds to tens, hundreds or more, which can overflow.
func toTens(call *substrait.Call) bool {
	scale, _ := expr.LiteralOf[int32](call.Args[1])
	return scale < 0
}

func withScale(
	name, signature string, kernel func(call *substrait.Call, scale int) expr.Kernel, fails func(*substrait.Call) bool,
) expr.Function {
	return expr.Function{
		Name: name, Signature: signature, Fails: fails,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			scale, ok := expr.LiteralOf[int32](b.Args[1])
			if !ok || int(scale) < max(b.Args[0].Type().Scale, 1)-vector.MaxPrecision || scale > 400 {
				return nil, errors.New("its scale is not a constant, is above 400, or rounds off over 37 digits")
			}
			return kernel(b.Call, int(scale)), nil
		},
	}
}

// away reports whether a value that loses nonzero digits is rounded away from zero. odd says whether the last kept
// digit is odd. half is -1, 0 or 1 as the lost part is below, at or above one half.
func (mode rounding) away(negative, odd bool, half int) bool {
	switch mode {
	case halfUp:
		return half >= 0
	case halfEven:
		return half > 0 || half == 0 && odd
	}
	return negative == (mode == floor)
}

// divide returns x / unit, rounded, for a unit of at most 10^18.
func (mode rounding) divide(x, unit int64) int64 {
	quotient, rest := x/unit, x%unit
	up := rest != 0 && mode.away(x < 0, quotient&1 != 0, cmp.Compare(2*max(rest, -rest), unit))
	return quotient + int64(vector.Bit(up))*(x>>63|1)
}

// dropDigits returns x / 10^digits, rounded.
func (mode rounding) dropDigits(x vector.Int128, digits int) vector.Int128 {
	unit := vector.Pow10[digits]
	if x.IsInt64() && digits <= vector.MaxPrecision64 {
		return vector.Int128Of(mode.divide(int64(x.Lo), int64(unit.Lo)))
	}
	quotient := decimal.Truncate(decimal.Of(x, digits))
	rest := x.Sub(quotient.Mul(unit)).Abs()
	if rest != (vector.Int128{}) && mode.away(x.Hi < 0, quotient.Lo&1 != 0, rest.Compare(unit.Sub(rest))) {
		return quotient.Add(vector.Int128Of(x.Hi>>63 | 1))
	}
	return quotient
}

func (mode rounding) integers(call *substrait.Call, scale int) expr.Kernel {
	digits, spareBits := max(-scale, 0), 64-8*call.Typ.Layout().Width()
	return expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
		rounded := mode.dropDigits(vector.Int128Of(x), digits).Mul(vector.Pow10[digits])
		low := int64(rounded.Lo)
		fits := rounded.IsInt64() && low<<spareBits>>spareBits == low
		return low, expr.ArithmeticOverflow.Unless(call.Mode != substrait.ANSI || fits)
	})
}

func (mode rounding) decimals(call *substrait.Call, scale int) expr.Kernel {
	digits, zeros := max(call.Args[0].Type().Scale-scale, 0), vector.Pow10[max(-scale, 0)]
	wide := expr.CheckedUnary(func(x vector.Int128) (vector.Int128, expr.Outcome) {
		rounded := mode.dropDigits(x, digits).Mul(zeros)
		return rounded, roundedOutOfRange.Unless(rounded.Fits(call.Typ.Precision))
	})
	if scale < 0 || digits > vector.MaxPrecision64 {
		return wide
	}
	unit := int64(vector.Pow10[digits].Lo)
	return func(inv *expr.Invocation) error {
		in, ok := expr.NarrowArg(inv, 0)
		if !ok {
			return wide(inv)
		}
		out := expr.Result[int64](inv)
		for _, row := range inv.Rows.Positions() {
			out[row] = mode.divide(in.At(row), unit)
		}
		return nil
	}
}

// roundFloats rounds the decimal digits that Double.toString prints, as Spark's RoundBase does, rather than the exact
// binary value. So 2.675 rounds to 2.68, though the double is slightly below 2.675. A zero result is never -0.0.
func roundFloats[T expr.Float](mode rounding) func(*substrait.Call, int) expr.Kernel {
	// A double whose low 29 bits (the mask lowBits) equal the constant halfFloat lies exactly between two floats.
	// Converting it to a float would round twice, so such a result takes the slow path.
	const lowBits, halfFloat = 1<<29 - 1, 1 << 28
	return func(call *substrait.Call, scale int) expr.Kernel {
		bits, unit := 8*call.Typ.Layout().Width(), math.Pow10(scale)
		exactUnit := 0 <= scale && scale <= 22
		return expr.CheckedUnary(func(value T) (T, expr.Outcome) {
			x := math.Abs(float64(value))
			result, outcome := 0.0, expr.OK
			// The fast path compares x with the double nearest to the point halfway between the two possible results.
			// If that point has at most 15 digits, it is exactly what Double.toString prints for that double, so the
			// comparison agrees with rounding the digits.
			quick := exactUnit && x*unit < 1e14
			if quick {
				whole := int64(x * unit)
				up := mode.away(false, whole&1 != 0, cmp.Compare(x, (float64(whole)+0.5)/unit))
				result = float64(whole+int64(vector.Bit(up))) / unit
			}
			if !quick || bits == 32 && math.Float64bits(result)&lowBits == halfFloat {
				result, outcome = mode.roundDigits(x, scale, bits)
			}
			if value < 0 && T(result) != 0 {
				result = -result
			}
			return T(result), outcome
		})
	}
}

// roundDigits rounds the shortest decimal digits of x, which is not negative, to the scale. It returns the nearest
// float of the given size in bits.
func (mode rounding) roundDigits(x float64, scale, bits int) (float64, expr.Outcome) {
	if math.IsNaN(x) || math.IsInf(x, 0) || x >= 1<<53 && scale >= 0 {
		return x, expr.OK
	}
	var buffer [48]byte
	text := strconv.AppendFloat(buffer[:0], x, 'e', -1, 64)
	var unscaled int64
	places, i := -1, 0
	for ; text[i] != 'e'; i++ {
		if text[i] != '.' {
			unscaled, places = unscaled*10+int64(text[i]-'0'), places+1
		}
	}
	exponent, _ := strconv.Atoi(string(text[i+1:]))
	lost := places - exponent - scale
	// Before Java 19, Double.toString prints extra digits for large values and for small powers of two. Such rows are
	// left to Spark.
	fraction, _ := math.Frexp(x)
	outcome := expr.Unsure.Unless(lost > 17 || x < 1<<53 && (fraction != 0.5 || x > 0x1p-20))
	if lost <= 0 {
		return x, outcome
	}
	rounded := mode.divide(unscaled, int64(vector.Pow10[min(lost, vector.MaxPrecision64)].Lo))
	text = strconv.AppendInt(buffer[:0], rounded, 10)
	result, _ := strconv.ParseFloat(string(strconv.AppendInt(append(text, 'e'), int64(-scale), 10)), bits)
	return result, outcome
}
