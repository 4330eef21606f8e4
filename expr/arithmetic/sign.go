package arithmetic

import (
	"math"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

func init() {
	signed("negative", func(x int64) int64 { return -x }, func(x float64) float64 { return -x }, vector.Int128.Neg)
	signed("abs", func(x int64) int64 { return max(x, -x) }, math.Abs, vector.Int128.Abs)
	expr.DeclareOptions("mode", "abs", "negative")
}

// signed registers negation or abs for every numeric type. Both overflow for the smallest value of an integer type.
func signed(
	name string, integers func(int64) int64, floats func(float64) float64, decimals func(vector.Int128) vector.Int128,
) {
	expr.Register(
		expr.Function{
			Name: name, Signature: "T:integral -> T", Fails: expr.InANSI,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				onOverflow, smallest := wrapOr(expr.ArithmeticOverflow, b.Mode), smallestOf(b.Typ)
				return expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
					return integers(x), onOverflow.Unless(x != smallest)
				}), nil
			},
		},
		expr.Function{Name: name, Signature: "T:float -> T",
			Bind: expr.Stateless(expr.Unary(func(x float32) float32 { return float32(floats(float64(x))) }))},
		expr.Function{Name: name, Signature: "T:double -> T", Bind: expr.Stateless(expr.Unary(floats))},
		expr.Function{
			Name: name, Signature: "T:decimal -> T",
			Fails: func(call *substrait.Call) bool { return call.Typ.Precision > negatedDigits },
			Bind: expr.Stateless(expr.CheckedUnary(func(x vector.Int128) (vector.Int128, expr.Outcome) {
				result := decimals(x)
				return result, expr.Unsure.Unless(result == x || x.Fits(negatedDigits))
			})),
		},
	)
}

// negatedDigits is the number of digits that survive when Spark's Decimal negates a value, because Scala's BigDecimal
// rounds to MathContext.DECIMAL128. That rounding may even overflow the type, so longer values are left to Spark.
const negatedDigits = 34
