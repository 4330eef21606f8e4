package cast

import (
	"math"

	"accel/expr"
	"accel/expr/decimal"
	"accel/substrait"
	"accel/vector"
)

var decimalCasts = []expr.Function{
	checked("boolean|integral|decimal -> decimal", mayOutgrow, func(call *substrait.Call) expr.Kernel {
		return rescale(call, call.Args[0].Type().Scale)
	}),
	checked("float -> decimal", expr.InANSI, floatToDecimal[float32]),
	checked("double -> decimal", expr.InANSI, floatToDecimal[float64]),
	checked("decimal -> float", nil, decimalToFloat[float32]),
	checked("decimal -> double", nil, decimalToFloat[float64]),
	checked("decimal -> integral", expr.InANSI, decimalToInteger),

	{
		Name: "check_overflow", Signature: "decimal -> decimal", Fails: mayOutgrow,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			return rescale(b.Call, b.Args[0].Type().Scale), nil
		},
	},
	{
		Name: "make_decimal", Signature: "bigint -> decimal", Fails: expr.InANSI,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			return rescale(b.Call, b.Typ.Scale), nil
		},
	},
	{Name: "unscaled_value", Signature: "decimal -> bigint", Bind: func(b *expr.Binding) (expr.Body, error) {
		if b.Args[0].Type().Precision > vector.MaxPrecision64 {
			return nil, expr.ErrTypes
		}
		return expr.Kernel(convert[int64, int64]), nil
	}},
}

var integerDigits = map[vector.Kind]int{
	vector.Bool: 1, vector.Int8: 3, vector.Int16: 5, vector.Int32: 10, vector.Int64: 19,
}

// mayOutgrow reports whether a cast to a decimal can raise an overflow error. Rounding to fewer fractional digits can
// add an integer digit, as when 9.99 becomes 10.0.
func mayOutgrow(call *substrait.Call) bool {
	from, to := call.Args[0].Type(), call.Typ
	carry := vector.Bit(to.Scale < from.Scale)
	return expr.InANSI(call) && integerDigits[from.Kind]+from.Precision-from.Scale+carry > to.Precision-to.Scale
}

// rescale returns a kernel that treats its argument as an unscaled value of the scale from, and converts it to the
// call's decimal type.
func rescale(call *substrait.Call, from int) expr.Kernel {
	precision, scale, onOverflow := call.Typ.Precision, call.Typ.Scale, expr.DecimalOutOfRange.InMode(call.Mode)
	wide := expr.CheckedUnary(func(x vector.Int128) (vector.Int128, expr.Outcome) {
		result, fits := decimal.Rescale(decimal.Of(x, from), precision, scale)
		return result, onOverflow.Unless(fits)
	})
	if scale < from || scale-from > vector.MaxPrecision64 {
		return wide
	}
	factor, largest := int64(vector.Pow10[scale-from].Lo), int64(math.MaxInt64)
	if precision <= vector.MaxPrecision64 {
		largest = int64(vector.Pow10[precision].Lo) - 1
	}
	largest /= factor
	return func(inv *expr.Invocation) error {
		in, ok := expr.NarrowArg(inv, 0)
		if !ok {
			return wide(inv)
		}
		out := expr.Result[int64](inv)
		for _, row := range inv.Rows.Positions() {
			x := in.Values[row]
			if x > largest || x < -largest {
				return wide(inv)
			}
			out[row] = x * factor
		}
		return nil
	}
}

// floatToDecimal converts the digits that Double.toString prints, as Spark's Decimal.apply does for a double. Before
// Java 19, those are not always the shortest digits for values from 2^53 up and for small powers of two, so such rows
// are left to Spark.
func floatToDecimal[T expr.Float](call *substrait.Call) expr.Kernel {
	precision, scale, onOverflow := call.Typ.Precision, call.Typ.Scale, expr.DecimalOutOfRange.InMode(call.Mode)
	return expr.CheckedUnary(func(value T) (vector.Int128, expr.Outcome) {
		x := float64(value)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return vector.Int128{}, expr.Null
		}
		result, fits := decimal.FromFloat(x, precision, scale)
		if fraction, exponent := math.Frexp(math.Abs(x)); fits && (exponent > 53 || fraction == 0.5 && exponent < -20) {
			return result, expr.Unsure
		}
		return result, onOverflow.Unless(fits)
	})
}

func decimalToFloat[T expr.Float](call *substrait.Call) expr.Kernel {
	scale, bits := call.Args[0].Type().Scale, 8*call.Typ.Layout().Width()
	return expr.Unary(func(x vector.Int128) T { return T(decimal.Float(decimal.Of(x, scale), bits)) })
}

func decimalToInteger(call *substrait.Call) expr.Kernel {
	from, largest := call.Args[0].Type(), largestOf(call.Typ)
	if call.Mode != substrait.Legacy && from.Precision > vector.MaxPrecision64 && call.Typ.Kind != vector.Int64 {
		// Spark's Decimal.roundToNumeric converts a value of more than 18 digits to a double first, which may round it
		// up.
		fit := fitFloat(call)
		return expr.CheckedUnary(func(x vector.Int128) (int64, expr.Outcome) {
			return fit(decimal.Float(decimal.Of(x, from.Scale), 64))
		})
	}
	onOverflow := overflow.InMode(call.Mode).Unless(call.Mode == substrait.Legacy)
	return expr.CheckedUnary(func(x vector.Int128) (int64, expr.Outcome) {
		whole := decimal.Truncate(decimal.Of(x, from.Scale))
		low := int64(whole.Lo)
		return low, onOverflow.Unless(whole.IsInt64() && ^largest <= low && low <= largest)
	})
}
