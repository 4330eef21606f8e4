// Package arithmetic implements Spark's arithmetic operators (arithmetic.scala).
//
// Integer and decimal sums, differences and products first run as a SIMD loop that records only whether any row
// overflowed. If one did, the batch is computed again row by row, to find the row and give it the right outcome.
package arithmetic

import (
	"math/bits"

	"accel/expr"
	"accel/vector"
	"accel/vector/simd"
)

type operator uint8

const (
	add operator = iota
	subtract
	multiply
)

func init() {
	for op, name := range [...]string{add: "add", subtract: "subtract", multiply: "multiply"} {
		op := operator(op)
		expr.Register(
			expr.Function{Name: name, Signature: "T:integral, T -> T", Fails: expr.InANSI, Bind: op.bindIntegers},
			expr.Function{Name: name, Signature: "T:float, T -> T", Bind: expr.Stateless(floats[float32](op))},
			expr.Function{Name: name, Signature: "T:double, T -> T", Bind: expr.Stateless(floats[float64](op))},
			expr.Function{
				Name: name, Signature: "decimal, decimal -> decimal", Fails: op.decimalsFail, Bind: op.bindDecimals,
			},
		)
	}
	expr.DeclareOptions("mode", "add", "subtract")
	expr.DeclareOptions("mode rounding", "multiply")
}

func floats[T expr.Float](op operator) expr.Kernel {
	return func(inv *expr.Invocation) error {
		a, b, out, rows := expr.Arg[T](inv, 0), expr.Arg[T](inv, 1), expr.Result[T](inv), inv.Rows.Positions()
		switch op {
		case add:
			for _, row := range rows {
				out[row] = a.At(row) + b.At(row)
			}
		case subtract:
			for _, row := range rows {
				out[row] = a.At(row) - b.At(row)
			}
		case multiply:
			for _, row := range rows {
				out[row] = a.At(row) * b.At(row)
			}
		}
		return nil
	}
}

// wrapping returns the 64-bit result, which wraps around on overflow, and whether it overflowed.
func (op operator) wrapping(x, y int64) (result int64, overflow bool) {
	switch op {
	case add:
		return x + y, (x^(x+y))&(y^(x+y)) < 0
	case subtract:
		return x - y, (x^y)&(x^(x-y)) < 0
	}
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return int64(lo), int64(hi)-x>>63&y-y>>63&x != int64(lo)>>63
}

// applyWrapping writes results that wrap around on overflow to the given rows of out, and reports whether any of those
// rows overflowed. At most one operand may be a scalar.
func applyWrapping[T simd.Integer](op operator, out []T, a, b expr.Operand[T], rows vector.Rows) (overflow bool) {
	if expr.Dense(rows) {
		// The SIMD loop also computes inactive rows, whose values are arbitrary. If it reports an overflow, the scalar
		// loop below checks whether an active row caused it.
		if overflow = applySIMD(op, out, a, b); !overflow || rows.Sel == nil {
			return overflow
		}
	}
	overflows := 0
	for _, row := range rows.Sel {
		result, wrapped := op.wrapping(int64(a.At(row)), int64(b.At(row)))
		out[row] = T(result)
		overflows |= vector.Bit(wrapped) | vector.Bit(int64(T(result)) != result)
	}
	return overflows != 0
}

// applySIMD is applyWrapping for all physical rows, active or not.
func applySIMD[T simd.Integer](op operator, out []T, a, b expr.Operand[T]) (overflow bool) {
	if a.IsScalar() {
		if op == subtract {
			return simd.ConstSub(out, a.Values[0], b.Values)
		}
		a, b = b, a
	}
	switch scalar := b.IsScalar(); {
	case op == add && scalar:
		return simd.AddConst(out, a.Values, b.Values[0])
	case op == add:
		return simd.Add(out, a.Values, b.Values)
	case op == subtract && scalar:
		return simd.SubConst(out, a.Values, b.Values[0])
	case op == subtract:
		return simd.Sub(out, a.Values, b.Values)
	case scalar:
		return simd.MulConst(out, a.Values, b.Values[0])
	}
	return simd.Mul(out, a.Values, b.Values)
}
