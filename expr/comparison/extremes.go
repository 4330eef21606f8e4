package comparison

import (
	"slices"

	"accel/expr"
	"accel/vector"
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
				if !slices.ContainsFunc(inv.Args, func(v *vector.Vector) bool { return v.Nulls != nil }) {
					switch b.Typ.Layout() {
					case vector.LayoutInt32:
						return extremeInteger[int32](inv, beats)
					case vector.LayoutInt64:
						return extremeInteger[int64](inv, beats)
					}
				}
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

// extremeInteger is the fast path for integers without nulls. Inverting their bits reverses their order.
func extremeInteger[T int32 | int64](inv *expr.Invocation, beats int) error {
	out, best, invert := expr.Result[T](inv), expr.Arg[T](inv, 0), T(beats>>1)
	for i := 1; i < len(inv.Args); i++ {
		arg := expr.Arg[T](inv, i)
		for _, row := range inv.Rows.Positions() {
			out[row] = max(best.At(row)^invert, arg.At(row)^invert) ^ invert
		}
		best = expr.Column(out)
	}
	return nil
}
