package maths

import (
	"math"

	"accel/expr"
	"accel/expr/maths/strict"
)

// Spark's Asinh and Acosh use the textbook formulas up to 4.1, and from 4.2 on those of the library fdlibm, which the
// option "formula" selects. Either may differ in the last bit from Go's functions.
func init() {
	declareFormulas("asinh", textbookAsinh, fdlibmAsinh)
	declareFormulas("acosh", textbookAcosh, fdlibmAcosh)
	expr.DeclareOptions("formula", "asinh", "acosh")
}

func declareFormulas(name string, textbook func(float64) (float64, expr.Outcome), fdlibm func(float64) float64) {
	expr.Register(expr.Function{
		Name: name, Signature: "double -> double",
		Bind: func(b *expr.Binding) (expr.Body, error) {
			if b.Options["formula"] == "fdlibm" {
				return expr.Unary(fdlibm), nil
			}
			return expr.CheckedUnary(textbook), nil
		},
	})
}

// largestRoot is about the largest number whose square is finite. Beyond it the textbook formulas overflow, which only
// some releases of Spark avoid, so those rows are left to Spark.
const largestRoot = 1e154

func textbookAsinh(x float64) (float64, expr.Outcome) {
	if math.Abs(x) >= largestRoot {
		return 0, expr.Unsure
	}
	return strict.Log(x + math.Sqrt(float64(x*x)+1)), expr.OK
}

// textbookAcosh also leaves a large negative number to Spark, for which older releases give -Infinity and not NaN.
func textbookAcosh(x float64) (float64, expr.Outcome) {
	switch {
	case x >= largestRoot || x < -1e7:
		return 0, expr.Unsure
	case x < 1:
		return math.NaN(), expr.OK
	}
	return strict.Log(x + math.Sqrt(float64(x*x)-1)), expr.OK
}

func fdlibmAsinh(x float64) float64 {
	size, square := math.Abs(x), float64(x*x)
	switch {
	case math.IsInf(x, 0) || math.IsNaN(x) || size < 0x1p-28:
		return x
	case size > 0x1p28:
		return math.Copysign(strict.Log(size)+math.Ln2, x)
	case size > 2:
		return math.Copysign(strict.Log(float64(2*size)+1/(math.Sqrt(square+1)+size)), x)
	}
	return math.Copysign(math.Log1p(size+square/(1+math.Sqrt(1+square))), x)
}

func fdlibmAcosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case x >= 0x1p28:
		return strict.Log(x) + math.Ln2
	case x > 2:
		return strict.Log(float64(2*x) - 1/(x+math.Sqrt(float64(x*x)-1)))
	}
	excess := x - 1
	return math.Log1p(excess + math.Sqrt(float64(2*excess)+float64(excess*excess)))
}
