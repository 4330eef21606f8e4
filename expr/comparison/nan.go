package comparison

import (
	"math"

	"accel/expr"
	"accel/vector/order"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "isnan", Signature: "float -> boolean", Nulls: expr.SeesNulls,
			Bind: expr.Stateless(expr.Selector(isNaN[float32])),
		},
		expr.Function{
			Name: "isnan", Signature: "double -> boolean", Nulls: expr.SeesNulls,
			Bind: expr.Stateless(expr.Selector(isNaN[float64])),
		},
		expr.Function{Name: "normalize_nan_and_zero", Signature: "float -> float",
			Bind: expr.Stateless(expr.Unary(order.NormalizeFloat[float32]))},
		expr.Function{Name: "normalize_nan_and_zero", Signature: "double -> double",
			Bind: expr.Stateless(expr.Unary(order.NormalizeFloat[float64]))},
	)
}

func isNaN[T expr.Float](inv *expr.Invocation, out []int32) []int32 {
	values := expr.Arg[T](inv, 0)
	return expr.Where(inv, out, func(row int32) bool {
		return math.IsNaN(float64(values.At(row))) && !inv.Args[0].IsNull(int(row))
	})
}
