package arithmetic

import (
	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/simd"
)

// smallOverflow is the error that Spark's BinaryArithmetic raises when a tinyint or a smallint overflows.
const smallOverflow expr.Outcome = "BINARY_ARITHMETIC_OVERFLOW"

func (op operator) bindIntegers(b *expr.Binding) (expr.Body, error) {
	switch b.Typ.Kind {
	case vector.Int32:
		return integers[int32](op, b.Call), nil
	case vector.Int64:
		return integers[int64](op, b.Call), nil
	}
	return op.eachInteger(b.Call, smallOverflow), nil
}

func integers[T simd.Integer](op operator, call *substrait.Call) expr.Kernel {
	each := op.eachInteger(call, expr.ArithmeticOverflow)
	return func(inv *expr.Invocation) error {
		if applyWrapping(op, expr.Result[T](inv), expr.Arg[T](inv, 0), expr.Arg[T](inv, 1), inv.Rows) &&
			call.Mode != substrait.Legacy {
			return each(inv)
		}
		return nil
	}
}

func (op operator) eachInteger(call *substrait.Call, condition expr.Outcome) expr.Kernel {
	onOverflow, smallest := wrapOr(condition, call.Mode), smallestOf(call.Typ)
	return expr.CheckedBinary(func(x, y int64) (int64, expr.Outcome) {
		result, overflow := op.wrapping(x, y)
		return result, onOverflow.Unless(!overflow && smallest <= result && result <= ^smallest)
	})
}

// wrapOr returns the outcome of an integer overflow: the error condition in ANSI mode, Null in TRY mode, and OK in
// legacy mode, where the result wraps around.
func wrapOr(condition expr.Outcome, mode substrait.Mode) expr.Outcome {
	return condition.InMode(mode).Unless(mode == substrait.Legacy)
}

func smallestOf(integral vector.Type) int64 { return -1 << (8*integral.Layout().Width() - 1) }
