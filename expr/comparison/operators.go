// Package comparison implements the comparison operators, IN, greatest, least and the tests for NaN. They use Spark's
// ordering of values, which package vector/order defines. For speed, the operators have loops of their own for
// integers, floats and strings.
package comparison

import (
	"accel/expr"
	"accel/vector"
	"accel/vector/order"
	"accel/vector/simd"
)

func init() {
	for name, op := range map[string]simd.Op{
		"equal": simd.Equal, "less": simd.Less, "less_or_equal": simd.LessEqual,
		"greater": simd.Greater, "greater_or_equal": simd.GreaterEqual,
	} {
		expr.Register(expr.Function{
			Name: name, Signature: "T:any, T -> boolean",
			Bind: func(b *expr.Binding) (expr.Body, error) {
				return selector(op, b.Args[0].Type())
			},
		})
	}
	expr.Register(expr.Function{
		Name: "equal_null_safe", Signature: "T:any, T -> boolean", Nulls: expr.SeesNulls, Bind: bindNullSafe,
	})
}

// truthTables says for each operator which results of a three-way comparison make it true: bit 0 stands for less, bit 1
// for equal, and bit 2 for greater.
var truthTables = [...]int{
	simd.Equal: 0b010, simd.Less: 0b001, simd.LessEqual: 0b011, simd.Greater: 0b100, simd.GreaterEqual: 0b110,
}

func selector(op simd.Op, t vector.Type) (expr.Selector, error) {
	if !order.Orderable(t) {
		return nil, expr.ErrTypes
	}
	switch t.Layout() {
	case vector.LayoutBool, vector.LayoutInt8, vector.LayoutInt16, vector.LayoutInt32:
		return integers[int32](op), nil
	case vector.LayoutInt64:
		return integers[int64](op), nil
	case vector.LayoutInt128:
		return wideDecimals(op), nil
	case vector.LayoutFloat32:
		return floats[float32](op), nil
	case vector.LayoutFloat64:
		return floats[float64](op), nil
	case vector.LayoutView:
		if op == simd.Equal {
			return equalStrings, nil
		}
		return orderedStrings(op), nil
	}
	return func(inv *expr.Invocation, out []int32) []int32 {
		return expr.Where(inv, out, func(row int32) bool {
			return truthTables[op]>>(order.Compare(inv.Args[0], int(row), inv.Args[1], int(row))+1)&1 != 0
		})
	}, nil
}

func integers[T simd.Integer](op simd.Op) expr.Selector {
	return func(inv *expr.Invocation, out []int32) []int32 {
		return selectSIMD(op, expr.Arg[T](inv, 0), expr.Arg[T](inv, 1), inv.Rows.Sel, out)
	}
}

func selectSIMD[T simd.Integer](op simd.Op, a, b expr.Operand[T], sel, out []int32) []int32 {
	switch {
	case a.IsScalar():
		return simd.SelectConst(op.Swapped(), b.Values, a.Values[0], sel, out)
	case b.IsScalar():
		return simd.SelectConst(op, a.Values, b.Values[0], sel, out)
	}
	return simd.SelectColumns(op, a.Values, b.Values, sel, out)
}

func wideDecimals(op simd.Op) expr.Selector {
	wide := byOrder(op, func(x, y *vector.Int128) int { return x.Compare(*y) })
	return func(inv *expr.Invocation, out []int32) []int32 {
		if a, ok := expr.NarrowArg(inv, 0); ok {
			if b, ok := expr.NarrowArg(inv, 1); ok {
				return selectSIMD(op, a, b, inv.Rows.Sel, out)
			}
		}
		return wide(inv, out)
	}
}

func floats[T expr.Float](op simd.Op) expr.Selector {
	return func(inv *expr.Invocation, out []int32) []int32 {
		a, b, truthTable, n := expr.Arg[T](inv, 0), expr.Arg[T](inv, 1), truthTables[op], 0
		for _, row := range inv.Rows.Positions() {
			out[n] = row
			n += truthTable >> ((order.CompareFloats(a.At(row), b.At(row)) + 1) & 3) & 1
		}
		return out[:n]
	}
}

func equalStrings(inv *expr.Invocation, out []int32) []int32 {
	a, b, n := expr.Arg[vector.View](inv, 0), expr.Arg[vector.View](inv, 1), 0
	for _, row := range inv.Rows.Positions() {
		// A short string lies wholly inside its vector.View, the fixed-size header of a string, and is compared without
		// a branch on the result. A long string's header has its length and first bytes, which tell most unequal
		// strings apart without a call of Equal.
		x, y := a.Ref(row), b.Ref(row)
		out[n] = row
		if y.Inline() {
			n += vector.Bit((x.Head^y.Head)|(x.Tail^y.Tail) == 0)
		} else if x.Head == y.Head && x.Equal(y) {
			n++
		}
	}
	return out[:n]
}

func orderedStrings(op simd.Op) expr.Selector {
	return func(inv *expr.Invocation, out []int32) []int32 { return selectStrings(inv, truthTables[op], out) }
}

func selectStrings(inv *expr.Invocation, truthTable int, out []int32) []int32 {
	a, b, n := expr.Arg[vector.View](inv, 0), expr.Arg[vector.View](inv, 1), 0
	for _, row := range inv.Rows.Positions() {
		// The first four bytes decide most rows, without a call and without a branch on the result.
		x, y := a.Ref(row), b.Ref(row)
		p, q := x.Prefix(), y.Prefix()
		sign := vector.Bit(p > q) - vector.Bit(p < q)
		if p == q {
			sign = x.Compare(y)
		}
		out[n] = row
		n += truthTable >> ((sign + 1) & 3) & 1
	}
	return out[:n]
}

func byOrder[T any](op simd.Op, compare func(x, y *T) int) expr.Selector {
	return func(inv *expr.Invocation, out []int32) []int32 {
		a, b := expr.Arg[T](inv, 0), expr.Arg[T](inv, 1)
		return expr.Where(inv, out, func(row int32) bool {
			return truthTables[op]>>(compare(a.Ref(row), b.Ref(row))+1)&1 != 0
		})
	}
}

func bindNullSafe(b *expr.Binding) (expr.Body, error) {
	equal, err := selector(simd.Equal, b.Args[0].Type())
	if err != nil {
		return nil, err
	}
	present, matched := b.NewSelectionBuffer(), b.NewSelectionBuffer()
	return expr.Selector(func(inv *expr.Invocation, out []int32) []int32 {
		x, y, rows := inv.Args[0], inv.Args[1], inv.Rows
		values := present.NonNull(present.NonNull(rows, x), y)
		if values.Count() == rows.Count() {
			return equal(inv, out)
		}
		var matches []int32
		if values.Count() > 0 {
			inv.Rows = values
			matches = equal(inv, matched.Scratch(rows.N))
			inv.Rows = rows
		}
		return expr.Where(inv, out, func(row int32) bool {
			if len(matches) > 0 && matches[0] == row {
				matches = matches[1:]
				return true
			}
			return x.IsNull(int(row)) && y.IsNull(int(row))
		})
	}), nil
}
