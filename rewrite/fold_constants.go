package rewrite

import (
	"errors"

	"accel/expr"
	"accel/memory"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
)

// foldMemory is the memory limit for evaluating the constants of one plan.
const foldMemory = 64 << 20

// foldConstants evaluates the calls in a filter whose arguments are all literals, because a scan can compare a
// column's statistics only with a literal. A call that raises an error is left as it is, so that the query fails only
// if a row reaches that call.
//
//	Filter #0 < cast('1998-09-02' as date)    =>    Filter #0 < date '1998-09-02'
func foldConstants(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	account := memory.NewAccount(memory.NewLimit(foldMemory))
	defer account.Close()
	compiler := &expr.Compiler{Memory: account.NewConsumer("constants", nil), Host: refusingHost{}}
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		filter, ok := rel.(*substrait.Filter)
		if !ok {
			return rel
		}
		filter = clone(filter)
		filter.Condition = fold(compiler, filter.Condition)
		return filter
	})
}

func fold(compiler *expr.Compiler, e substrait.Expr) substrait.Expr {
	original, ok := e.(*substrait.Call)
	if !ok || original.Name == substrait.Lambda {
		return e
	}
	call, constant := *original, isCheap(original)
	call.Args = make([]substrait.Expr, len(original.Args))
	for i, arg := range original.Args {
		call.Args[i] = fold(compiler, arg)
		_, literal := call.Args[i].(*substrait.Literal)
		constant = constant && literal
	}
	if !constant {
		return &call
	}
	defer compiler.Memory.FreeAll()
	if list, err := compiler.Compile(&call); err == nil {
		if values, err := list.Eval(&vector.Batch{Rows: vector.All(1)}); err == nil {
			return &substrait.Literal{Value: values[0].Value(0), Typ: call.Typ}
		}
	}
	return &call
}

// isCheap reports whether a call may be evaluated during planning, which cannot be cancelled. A string or a nested
// result can be huge, as in repeat('a', 1000000000), and matching a pattern can take very long.
func isCheap(call *substrait.Call) bool {
	return !call.Typ.Nested() && call.Typ.Layout() != vector.LayoutView && call.Name != "like" && call.Name != "rlike"
}

// refusingHost fails the calls that a kernel would hand to Spark, so that those calls are not folded.
type refusingHost struct{ transition.Host }

func (refusingHost) Call(int32, *vector.Batch, *vector.Builder) error { return errors.ErrUnsupported }
