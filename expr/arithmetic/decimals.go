package arithmetic

import (
	"accel/expr"
	"accel/expr/decimal"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// decimalFunc is an operation of package decimal.
type decimalFunc func(x, y decimal.Value, precision, scale int) (vector.Int128, bool)

var decimalFuncs = [...]decimalFunc{add: decimal.Add, subtract: decimal.Subtract, multiply: decimal.Multiply}

// exactType returns a decimal type that holds every result of the call exactly. Its precision may exceed 38. It is the
// type that Spark's Add.resultDecimalType and Multiply.resultDecimalType compute before they limit the precision.
func (op operator) exactType(call *substrait.Call) vector.Type {
	a, b := call.Args[0].Type(), call.Args[1].Type()
	if op == multiply {
		return vector.DecimalOf(a.Precision+b.Precision+1, a.Scale+b.Scale)
	}
	scale := max(a.Scale, b.Scale)
	return vector.DecimalOf(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale+1, scale)
}

func (op operator) decimalsFail(call *substrait.Call) bool {
	exact := op.exactType(call)
	return expr.InANSI(call) && call.Typ.Precision-call.Typ.Scale < exact.Precision-exact.Scale
}

func (op operator) bindDecimals(b *expr.Binding) (expr.Body, error) {
	wide, exact := eachDecimal(b.Call, decimalFuncs[op], expr.OK), op.exactType(b.Call)
	wide = roundingOnce(b.Call, wide, func(x, y vector.Int128) bool {
		_, fits := decimal.Multiply(decimal.Of(x, 0), decimal.Of(y, 0), vector.MaxPrecision, 0)
		return fits
	})
	// The 64-bit loop neither rounds nor checks the precision. It is therefore usable only if the result keeps the
	// exact scale, and has either the exact precision or at least the 19 digits that any int64 fits in.
	if b.Typ.Scale != exact.Scale || b.Typ.Precision < min(exact.Precision, vector.MaxPrecision64+1) {
		return wide, nil
	}
	var operands [2]narrowOperand
	for i := range operands {
		digits := (exact.Scale - b.Args[i].Type().Scale) * vector.Bit(op != multiply)
		if digits > vector.MaxPrecision64 {
			return wide, nil
		}
		operands[i] = narrowOperand{mem: b.Memory, arg: i, factor: []int64{int64(vector.Pow10[digits].Lo)}}
	}
	return expr.Kernel(func(inv *expr.Invocation) error {
		if x, ok := operands[0].read(inv); ok {
			if y, ok := operands[1].read(inv); ok && !applyWrapping(op, expr.Result[int64](inv), x, y, inv.Rows) {
				return nil
			}
		}
		return wide(inv)
	}), nil
}

// narrowOperand reads a decimal argument as int64 values at the scale that the operator needs.
type narrowOperand struct {
	mem    *memory.Consumer
	arg    int
	factor []int64
	scaled []int64
}

func (n *narrowOperand) read(inv *expr.Invocation) (values expr.Operand[int64], fit bool) {
	if values, fit = expr.NarrowArg(inv, n.arg); !fit || n.factor[0] == 1 {
		return values, fit
	}
	n.scaled = memory.Resize(n.mem, n.scaled, len(values.Values))
	if values.IsScalar() {
		return expr.Scalar(n.scaled), !applySIMD(multiply, n.scaled, expr.Column(values.Values), expr.Scalar(n.factor))
	}
	return expr.Column(n.scaled), !applyWrapping(multiply, n.scaled, values, expr.Scalar(n.factor), inv.Rows)
}

// eachDecimal returns a kernel that applies fn row by row. For a division, onZero is the outcome of a zero divisor.
// Other operators pass expr.OK, which makes zero an ordinary operand.
func eachDecimal(call *substrait.Call, fn decimalFunc, onZero expr.Outcome) expr.Kernel {
	left, right := call.Args[0].Type().Scale, call.Args[1].Type().Scale
	precision, scale, onOverflow := call.Typ.Precision, call.Typ.Scale, expr.DecimalOutOfRange.InMode(call.Mode)
	return expr.CheckedBinary(func(x, y vector.Int128) (vector.Int128, expr.Outcome) {
		if onZero != expr.OK && y == (vector.Int128{}) {
			return y, onZero
		}
		result, fits := fn(decimal.Of(x, left), decimal.Of(y, right), precision, scale)
		return result, onOverflow.Unless(fits)
	})
}

// roundingOnce adapts the kernel of a product or a quotient to the option rounding=twice. Spark 3.5.0 rounds the result
// to 38 digits before it rounds to the result's type, so it computes the rows for which that may matter.
func roundingOnce(call *substrait.Call, kernel expr.Kernel, isSame func(x, y vector.Int128) bool) expr.Kernel {
	if call.Options["rounding"] != "twice" {
		return kernel
	}
	return onlyWhere(kernel, isSame)
}

// onlyWhere runs a kernel of two decimals, and then leaves to Spark the rows that fail a test.
func onlyWhere(kernel expr.Kernel, test func(x, y vector.Int128) bool) expr.Kernel {
	return func(inv *expr.Invocation) error {
		err := kernel(inv)
		xs, ys := expr.Arg[vector.Int128](inv, 0), expr.Arg[vector.Int128](inv, 1)
		for _, row := range inv.Rows.Positions() {
			if err == nil {
				err = inv.Report(row, expr.Unsure.Unless(test(xs.At(row), ys.At(row))))
			}
		}
		return err
	}
}
