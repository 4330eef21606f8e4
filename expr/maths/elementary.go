package maths

import (
	"math"

	"accel/expr"
	"accel/expr/maths/strict"
	"accel/vector"
)

func init() {
	for name, fn := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "cbrt": strict.Cbrt, "rint": math.RoundToEven, "sign": sign,
		"exp": strict.Exp, "expm1": math.Expm1,
		"asin": strict.Asin, "acos": strict.Acos, "atan": strict.Atan,
		"sinh": strict.Sinh, "cosh": strict.Cosh, "tanh": strict.Tanh,
		"atanh":   func(x float64) float64 { return 0.5 * (math.Log1p(x) - math.Log1p(-x)) },
		"degrees": func(x float64) float64 { return x * (180 / math.Pi) },
		"radians": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		declare(name, "double -> double", expr.Unary(fn))
	}
	declare("ln", "double -> double", above(0, strict.Log))
	declare("log2", "double -> double", above(0, func(x float64) float64 { return strict.Log(x) / math.Ln2 }))
	declare("log10", "double -> double", above(0, strict.Log10))
	declare("log1p", "double -> double", above(-1, math.Log1p))
	declare("log", "double, double -> double", expr.CheckedBinary(func(base, x float64) (float64, expr.Outcome) {
		if base <= 0 || x <= 0 {
			return 0, expr.Null
		}
		return strict.Log(x) / strict.Log(base), expr.OK
	}))
	declare("pow", "double, double -> double", expr.Binary(strict.Pow))
	declare("hypot", "double, double -> double", expr.Binary(strict.Hypot))
	// Adding zero turns -0.0 into 0.0, as Spark's Atan2 does.
	declare("atan2", "double, double -> double", expr.Binary(func(y, x float64) float64 {
		return strict.Atan2(y+0, x+0)
	}))
	declare("factorial", "int -> bigint", expr.CheckedUnary(factorial))
	declare("width_bucket", "double, double, double, bigint -> bigint", func(inv *expr.Invocation) error {
		x, from, to := expr.Arg[float64](inv, 0), expr.Arg[float64](inv, 1), expr.Arg[float64](inv, 2)
		buckets := expr.Arg[int64](inv, 3)
		return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) {
			return widthBucket(x.At(row), from.At(row), to.At(row), buckets.At(row))
		})
	})
	expr.Register(expr.Function{Name: "positive", Signature: "T:any -> T", Bind: firstArgument})
}

func declare(name, signature string, kernel expr.Kernel) {
	expr.Register(expr.Function{Name: name, Signature: signature, Bind: expr.Stateless(kernel)})
}

// above returns a kernel that gives null for arguments at or below bound, as Spark's UnaryLogExpression does.
func above(bound float64, fn func(float64) float64) expr.Kernel {
	return expr.CheckedUnary(func(x float64) (float64, expr.Outcome) {
		if x <= bound {
			return 0, expr.Null
		}
		return fn(x), expr.OK
	})
}

func sign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return x
	}
	return math.Copysign(1, x)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func factorial(n int32) (int64, expr.Outcome) {
	if n < 0 || n > 20 {
		return 0, expr.Null
	}
	result := int64(1)
	for i := range int64(n) {
		result *= i + 1
	}
	return result, expr.OK
}

// widthBucket follows Spark's WidthBucket, which gives null for invalid arguments even in ANSI mode.
func widthBucket(x, from, to float64, buckets int64) (int64, expr.Outcome) {
	if buckets <= 0 || buckets == math.MaxInt64 || math.IsNaN(x) || from == to || !finite(from) || !finite(to) {
		return 0, expr.Null
	}
	if from > to {
		x, from, to = -x, -from, -to
	}
	if x < from || x >= to {
		return int64(vector.Bit(x >= to)) * (buckets + 1), expr.OK
	}
	return toLong(float64(buckets)*(x-from)/(to-from)) + 1, expr.OK
}
