package arithmetic

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"accel/expr/exprtest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func quotient(x, y *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(exprtest.Truncate(new(big.Rat).Quo(x, y)))
}

func remainder(x, y *big.Rat) *big.Rat {
	return new(big.Rat).Sub(x, new(big.Rat).Mul(y, quotient(x, y)))
}

var exactly = map[string]func(x, y *big.Rat) *big.Rat{
	"add": new(big.Rat).Add, "subtract": new(big.Rat).Sub, "multiply": new(big.Rat).Mul, "divide": new(big.Rat).Quo,
	"div": quotient, "remainder": remainder,
	"pmod": func(x, y *big.Rat) *big.Rat {
		if x = remainder(x, y); x.Sign() < 0 {
			return remainder(x.Add(x, y), y)
		}
		return x
	},
}

var onZero = map[string]string{
	"divide": "DIVIDE_BY_ZERO", "div": "DIVIDE_BY_ZERO", "remainder": "REMAINDER_BY_ZERO", "pmod": "REMAINDER_BY_ZERO",
}

func integer(x *big.Rat, t vector.Type, mode substrait.Mode, condition string) any {
	boxed, fits := exprtest.Integer(x.Num(), t)
	if fits || mode == substrait.Legacy {
		return boxed
	}
	return exprtest.Fail(mode, condition)
}

func TestIntegers(t *testing.T) {
	for kind := vector.Int8; kind <= vector.Int64; kind++ {
		typ, condition := kind.Type(), "ARITHMETIC_OVERFLOW"
		if kind < vector.Int32 {
			condition = "BINARY_ARITHMETIC_OVERFLOW"
		}
		for _, mode := range exprtest.Modes {
			for name, exact := range exactly {
				if name == "divide" || name == "div" && kind != vector.Int64 {
					continue
				}
				exprtest.Case{
					Name: name, Args: []vector.Type{typ, typ}, Result: typ, Mode: mode,
					Want: exprtest.Strict(func(row []any) any {
						x, y := exprtest.Exact(row[0], typ), exprtest.Exact(row[1], typ)
						if y.Sign() == 0 && onZero[name] != "" {
							return exprtest.Fail(mode, onZero[name])
						}
						if name == "pmod" && kind >= vector.Int32 && remainder(x, y).Sign() < 0 {
							// Spark's Pmod adds the divisor to a negative remainder, and that sum wraps around on
							// overflow.
							sum := integer(new(big.Rat).Add(remainder(x, y), y), typ, substrait.Legacy, "")
							return integer(remainder(exprtest.Exact(sum, typ), y), typ, mode, "")
						}
						return integer(exact(x, y), typ, mode, condition)
					}),
				}.Check(t)
			}
			for name, exact := range map[string]func(*big.Rat) *big.Rat{
				"negative": new(big.Rat).Neg, "abs": new(big.Rat).Abs,
			} {
				exprtest.Case{
					Name: name, Args: []vector.Type{typ}, Result: typ, Mode: mode,
					Want: exprtest.Strict(func(row []any) any {
						return integer(exact(exprtest.Exact(row[0], typ)), typ, mode, "ARITHMETIC_OVERFLOW")
					}),
				}.Check(t)
			}
		}
	}
}

// resultType is Spark's resultDecimalType, with or without allowPrecisionLoss.
func resultType(name string, a, b vector.Type, lossy bool) vector.Type {
	i1, i2 := a.Precision-a.Scale, b.Precision-b.Scale
	whole, scale := min(i1, i2), max(a.Scale, b.Scale)
	switch name {
	case "add", "subtract":
		whole = max(i1, i2) + 1
	case "multiply":
		whole, scale = i1+i2+1, a.Scale+b.Scale
	case "divide":
		whole, scale = i1+b.Scale, max(6, a.Scale+b.Precision+1)
	case "div":
		return vector.Int64.Type()
	}
	if lossy && whole+scale > 38 {
		scale = max(38-whole, min(scale, 6))
	}
	return vector.DecimalOf(min(whole+scale, 38), min(scale, 38))
}

func TestDecimals(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	random := func() vector.Type {
		precision := []int{1 + r.IntN(38), 1 + r.IntN(18), 18, 19, 38}[r.IntN(5)]
		return vector.DecimalOf(precision, min([]int{0, 2, r.IntN(39)}[r.IntN(3)], precision))
	}
	for round := range 36 {
		a, b, mode := random(), random(), exprtest.Modes[round%3]
		for name, exact := range exactly {
			result := resultType(name, a, b, round%4 > 0)
			exprtest.Case{
				Name: name, Args: []vector.Type{a, b}, Result: result, Mode: mode, Rows: decimalRows(r, a, b),
				Want: exprtest.Strict(func(row []any) any {
					x, y := exprtest.Exact(row[0], a), exprtest.Exact(row[1], b)
					if y.Sign() == 0 && onZero[name] != "" {
						return exprtest.Fail(mode, onZero[name])
					}
					boxed, fits := exprtest.Decimal(exact(x, y), result)
					if name == "div" {
						_, fits = exprtest.Decimal(exact(x, y), vector.DecimalOf(38, 0))
						boxed, _ = exprtest.Integer(exact(x, y).Num(), result)
					}
					if !fits {
						return exprtest.Fail(mode, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION")
					}
					return boxed
				}),
			}.Check(t)
		}
		exprtest.Case{Name: "negative", Args: []vector.Type{a}, Result: a, Want: exprtest.Strict(func(row []any) any {
			boxed, _ := exprtest.Decimal(new(big.Rat).Neg(exprtest.Exact(row[0], a)), a)
			return boxed
		})}.Check(t)
	}
}

// decimalRows returns random rows. It often limits the digits of all values, so that whole batches take the 64-bit
// loops.
func decimalRows(r *rand.Rand, types ...vector.Type) [][]any {
	rows, digits := vectortest.RandomRows(r, types, 40), []int{5, 9, 18, 38}[r.IntN(4)]
	for _, row := range rows {
		for i, t := range types {
			if row[i] != nil {
				small := vector.DecimalOf(min(digits, t.Precision), t.Scale)
				row[i], _ = exprtest.Decimal(exprtest.Exact(vectortest.Random(r, small), small), t)
			}
		}
	}
	return rows
}

func TestDoubles(t *testing.T) {
	double := vector.Float64.Type()
	for name, want := range map[string]func(x, y float64) float64{
		"add":       func(x, y float64) float64 { return x + y },
		"subtract":  func(x, y float64) float64 { return x - y },
		"multiply":  func(x, y float64) float64 { return x * y },
		"divide":    func(x, y float64) float64 { return x / y },
		"remainder": math.Mod,
	} {
		for _, mode := range exprtest.Modes {
			exprtest.Case{
				Name: name, Args: []vector.Type{double, double}, Result: double, Mode: mode,
				Want: exprtest.Strict(func(row []any) any {
					if row[1] == 0.0 && onZero[name] != "" {
						return exprtest.Fail(mode, onZero[name])
					}
					return want(row[0].(float64), row[1].(float64))
				}),
			}.Check(t)
		}
	}
}
