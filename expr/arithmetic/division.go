package arithmetic

import (
	"math"

	"accel/expr"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

const (
	divideByZero    expr.Outcome = "DIVIDE_BY_ZERO"
	remainderByZero expr.Outcome = "REMAINDER_BY_ZERO"
)

func init() {
	const decimals = "decimal, decimal -> decimal"
	expr.Register(
		division("divide", "T:double, T -> T", divideByZero, numbers(func(x, y float64) float64 { return x / y })),
		division("divide", decimals, divideByZero, divideDecimals),

		division("div", "T:bigint, T -> T", divideByZero, divIntegers),
		// Spark's IntegralDivide checks for overflow only when it divides bigints, so div of either kind of interval
		// wraps around.
		division("div", "interval_year_to_month, interval_year_to_month -> bigint", divideByZero,
			numbers(func(x, y int64) int64 { return int64(int32(x / y)) })),
		division("div", "interval_day_to_second, interval_day_to_second -> bigint", divideByZero,
			numbers(func(x, y int64) int64 { return x / y })),
		wholeDivision("div", "decimal, decimal -> bigint", divideByZero, divDecimals),

		division("remainder", "T:integral, T -> T", remainderByZero, numbers(func(x, y int64) int64 { return x % y })),
		division("remainder", "T:float, T -> T", remainderByZero, numbers(mod[float32])),
		division("remainder", "T:double, T -> T", remainderByZero, numbers(mod[float64])),
		wholeDivision("remainder", decimals, remainderByZero, decimal.Remainder),

		// Spark's Pmod computes tinyint and smallint as Java ints, so their intermediate sum does not wrap around.
		division("pmod", "T:tinyint|smallint|int, T -> T", remainderByZero, numbers(pmodIntegers[int32])),
		division("pmod", "T:bigint, T -> T", remainderByZero, numbers(pmodIntegers[int64])),
		division("pmod", "T:float, T -> T", remainderByZero, numbers(pmodFloats[float32])),
		division("pmod", "T:double, T -> T", remainderByZero, numbers(pmodFloats[float64])),
		wholeDivision("pmod", decimals, remainderByZero, decimal.Pmod),

		expr.Function{
			Name: "nullifzero", Signature: "T:numeric|interval_year_to_month|interval_day_to_second -> T",
			Bind: bindNullIfZero,
		},
	)
	expr.DeclareOptions("mode", "div", "remainder", "pmod")
	expr.DeclareOptions("mode rounding", "divide")
}

// divider makes the kernel of a division. onZero is the outcome of a row whose divisor is zero.
type divider func(call *substrait.Call, onZero expr.Outcome) expr.Kernel

// division declares an operator that evaluates its arguments as Spark's DivModLike does: the divisor first, and the
// dividend only if the divisor has not already made the result null. Outside ANSI mode, a zero divisor makes the result
// null too.
func division(name, signature string, condition expr.Outcome, kernel divider) expr.Function {
	return expr.Function{
		Name: name, Signature: signature, Nulls: expr.LastFirst, Fails: expr.InANSI,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			if divisor := b.Args[1]; b.Mode != substrait.ANSI && b.CanFail(b.Args[0]) {
				b.Inputs[1] = &substrait.Call{Name: "nullifzero", Args: []substrait.Expr{divisor}, Typ: divisor.Type()}
			}
			return kernel(b.Call, condition.InMode(b.Mode)), nil
		},
	}
}

func numbers[T expr.Integer | expr.Float](fn func(x, y T) T) divider {
	return func(_ *substrait.Call, onZero expr.Outcome) expr.Kernel {
		return func(inv *expr.Invocation) error {
			a, b, out := expr.Arg[T](inv, 0), expr.Arg[T](inv, 1), expr.Result[T](inv)
			for _, row := range inv.Rows.Positions() {
				if y := b.At(row); y != 0 {
					out[row] = fn(a.At(row), y)
				} else if err := inv.Report(row, onZero); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

func divideDecimals(call *substrait.Call, onZero expr.Outcome) expr.Kernel {
	// Rounding to 38 places first changes only a quotient that is very near a tie, and that takes a long divisor.
	dividend, divisor := call.Args[0].Type(), call.Args[1].Type()
	digits := vector.MaxPrecision - call.Typ.Scale + min(0, call.Typ.Scale-dividend.Scale+divisor.Scale)
	return roundingOnce(call, eachDecimal(call, decimal.Divide, onZero), func(_, y vector.Int128) bool {
		return y == vector.Int128{} || call.Typ.Scale == vector.MaxPrecision || digits > 0 && y.Fits(digits)
	})
}

// wholeDivision declares div, % or pmod of decimals, which all start from the integer part of the quotient. Java's
// BigDecimal throws if that part has more than 39 digits (38 in Spark 3.5.0), so in Spark's Decimal.quot and
// Decimal.remainder these operators can fail even outside ANSI mode.
func wholeDivision(name, signature string, condition expr.Outcome, fn decimalFunc) expr.Function {
	function := division(name, signature, condition, wholeDecimalsBy(fn))
	function.Fails = func(call *substrait.Call) bool { return expr.InANSI(call) || mayHaveLongQuotient(call) }
	return function
}

func mayHaveLongQuotient(call *substrait.Call) bool {
	dividend, divisor := call.Args[0].Type(), call.Args[1].Type()
	return dividend.Precision+divisor.Scale-dividend.Scale > vector.MaxPrecision
}

// wholeDecimalsBy builds the kernel of a decimal division from fn, but leaves to Spark the rows
// whose integer quotient has more than 38 digits.
func wholeDecimalsBy(fn decimalFunc) divider {
	return func(call *substrait.Call, onZero expr.Outcome) expr.Kernel {
		kernel, dividend, divisor := eachDecimal(call, fn, onZero), call.Args[0].Type(), call.Args[1].Type()
		if !mayHaveLongQuotient(call) {
			return kernel
		}
		return onlyWhere(kernel, func(x, y vector.Int128) bool {
			if y == (vector.Int128{}) {
				return true
			}
			a, b := decimal.Of(x, dividend.Scale), decimal.Of(y, divisor.Scale)
			_, fits := decimal.Quotient(a, b, vector.MaxPrecision)
			return fits
		})
	}
}

func divIntegers(call *substrait.Call, onZero expr.Outcome) expr.Kernel {
	onOverflow := wrapOr(expr.ArithmeticOverflow, call.Mode)
	return expr.CheckedBinary(func(x, y int64) (int64, expr.Outcome) {
		if y == 0 {
			return 0, onZero
		}
		return x / y, onOverflow.Unless(x != math.MinInt64 || y != -1)
	})
}

// divDecimals returns the integer quotient, if it has at most 38 digits. The bigint result keeps only its low 64 bits,
// even in ANSI mode, because Spark's IntegralDivide converts with Decimal.toLong.
func divDecimals(x, y decimal.Value, _, _ int) (vector.Int128, bool) {
	return decimal.Quotient(x, y, vector.MaxPrecision)
}

func mod[T expr.Float](x, y T) T { return T(math.Mod(float64(x), float64(y))) }

func pmodIntegers[T expr.Integer](x, y T) T {
	if x %= y; x < 0 {
		return (x + y) % y
	}
	return x
}

func pmodFloats[T expr.Float](x, y T) T {
	if x = mod(x, y); x < 0 {
		return mod(x+y, y)
	}
	return x
}

func bindNullIfZero(b *expr.Binding) (expr.Body, error) {
	switch b.Typ.Kind {
	case vector.Float32:
		return expr.CheckedUnary(nullIfZero[float32]), nil
	case vector.Float64:
		return expr.CheckedUnary(nullIfZero[float64]), nil
	}
	return expr.CheckedUnary(nullIfZero[vector.Int128]), nil
}

func nullIfZero[T expr.Float | vector.Int128](x T) (T, expr.Outcome) {
	var zero T
	return x, expr.Null.Unless(x != zero)
}
