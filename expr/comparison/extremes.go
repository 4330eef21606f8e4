package comparison

import (
	"accel/expr"
	"accel/vector/order"
)

func init() { expr.Register(extreme("greatest", 1), extreme("least", -1)) }

// extreme declares greatest (beats is 1) or least (beats is -1). Like Spark's Greatest and Least, it skips nulls and
// keeps the earliest of several equal arguments.
func extreme(name string, beats int) expr.Function {
	return expr.Function{
		Name: name, Signature: "T:any, T, T... -> T", Nulls: expr.SeesNulls,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			if !order.Orderable(b.Typ) {
				return nil, expr.ErrTypes
			}
			buffer := b.NewSelectionBuffer()
			return expr.Kernel(func(inv *expr.Invocation) error {
				best := inv.Out.Reset(inv.Rows.N)
				inv.Out.Copy(inv.Rows.Positions(), inv.Args[0], inv.Rows.Positions())
				for _, arg := range inv.Args[1:] {
					better := expr.Where(inv, buffer.Scratch(inv.Rows.N), func(row int32) bool {
						return !arg.IsNull(int(row)) &&
							(best.IsNull(int(row)) || order.Compare(arg, int(row), best, int(row)) == beats)
					})
					inv.Out.Copy(better, arg, better)
				}
				return nil
			}), nil
		},
	}
}
