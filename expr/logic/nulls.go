package logic

import (
	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(nullTest("isnull", (*expr.SelectionBuffer).Null),
		nullTest("isnotnull", (*expr.SelectionBuffer).NonNull))
}

func nullTest(name string, test func(*expr.SelectionBuffer, vector.Rows, *vector.Vector) vector.Rows) expr.Function {
	return expr.Function{
		Name: name, Signature: "any -> boolean", Nulls: expr.SeesNulls,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			buffer := b.NewSelectionBuffer()
			return expr.Selector(func(inv *expr.Invocation, _ []int32) []int32 {
				return test(buffer, inv.Rows, inv.Args[0]).Positions()
			}), nil
		},
	}
}
