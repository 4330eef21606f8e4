package cast

import (
	"math"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

var numberCasts = []expr.Function{
	plain("boolean|integral -> float", convert[int64, float32]),
	plain("boolean|integral -> double", convert[int64, float64]),
	plain("float -> double", convert[float32, float64]),
	plain("double -> float", convert[float64, float32]),

	plain("integral|decimal -> boolean", expr.Unary(func(x vector.Int128) bool { return x != vector.Int128{} })),
	plain("float -> boolean", expr.Unary(func(x float32) bool { return x != 0 })),
	plain("double -> boolean", expr.Unary(func(x float64) bool { return x != 0 })),

	checked("boolean|integral -> integral", mayNarrow, integerToInteger),
	checked("float -> integral", expr.InANSI, floatToInteger[float32]),
	checked("double -> integral", expr.InANSI, floatToInteger[float64]),
}

func convert[From, To expr.Integer | expr.Float](inv *expr.Invocation) error {
	in, out := expr.Arg[From](inv, 0).Values, expr.Result[To](inv)
	for _, row := range inv.Rows.Positions() {
		out[row] = To(in[row])
	}
	return nil
}

func narrows(call *substrait.Call) bool {
	return call.Typ.Layout().Width() < call.Args[0].Type().Layout().Width()
}

func largestOf(integral vector.Type) int64 {
	return math.MaxInt64 >> (64 - 8*integral.Layout().Width())
}

func integerToInteger(call *substrait.Call) expr.Kernel {
	if !narrows(call) || call.Mode == substrait.Legacy {
		return convert[int64, int64]
	}
	largest, onOverflow := largestOf(call.Typ), overflow.InMode(call.Mode)
	return expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
		return x, onOverflow.Unless(^largest <= x && x <= largest)
	})
}

func floatToInteger[T expr.Float](call *substrait.Call) expr.Kernel {
	fit := fitFloat(call)
	return expr.CheckedUnary(func(x T) (int64, expr.Outcome) { return fit(float64(x)) })
}

// fitFloat returns a conversion from a double to the call's integer type. In legacy mode Spark's Cast uses Java's
// conversion, which truncates towards zero, turns NaN into zero, and saturates at the bounds of a long or an int. A
// tinyint or a smallint keeps the low bits of that int.
func fitFloat(call *substrait.Call) func(float64) (int64, expr.Outcome) {
	largest, onOverflow := largestOf(call.Typ), overflow.InMode(call.Mode).Unless(call.Mode == substrait.Legacy)
	bound := max(largest, math.MaxInt32)
	return func(x float64) (int64, expr.Outcome) {
		outcome := onOverflow.Unless(math.Floor(x) <= float64(largest) && math.Ceil(x) >= float64(^largest))
		switch {
		case math.IsNaN(x):
			return 0, outcome
		case x >= float64(bound):
			return bound, outcome
		case x <= float64(^bound):
			return ^bound, outcome
		}
		return int64(x), outcome
	}
}
