// Package comparison holds the functions that compare values in Spark's order (SQLOrderingUtil): NaN
// equals itself and exceeds everything else, -0.0 equals 0.0, and strings compare as unsigned bytes.
// Inside arrays and structs null comes first. Maps have no order.
package comparison

import (
	"accel/expr"
	"accel/vector"
	"accel/vector/simd"
)

func init() {
	for name, op := range map[string]simd.Op{
		"equal": simd.Equal, "less": simd.Less, "less_or_equal": simd.LessEqual,
		"greater": simd.Greater, "greater_or_equal": simd.GreaterEqual,
	} {
		expr.Register(expr.Function{Name: name, Signature: "T:any, T -> boolean", Bind: func(b *expr.Binding) (expr.Body, error) {
			return selector(op, b.Args[0].Type())
		}})
	}
	expr.Register(expr.Function{Name: "equal_null_safe", Signature: "T:any, T -> boolean", Nulls: expr.SeesNulls, Bind: bindNullSafe})
}

// verdicts has, for each comparison, bit order+1 set if it holds for that order.
var verdicts = [...]int{
	simd.Equal: 0b010, simd.Less: 0b001, simd.LessEqual: 0b011, simd.Greater: 0b100, simd.GreaterEqual: 0b110,
}

func selector(op simd.Op, t vector.Type) (expr.Selector, error) {
	if !Ordered(t) {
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
	return func(f *expr.Frame, out []int32) []int32 {
		return expr.Where(f, out, func(row int32) bool {
			return verdicts[op]>>(Order(f.Args[0], row, f.Args[1], row)+1)&1 != 0
		})
	}, nil
}

func integers[T simd.Integer](op simd.Op) expr.Selector {
	return func(f *expr.Frame, out []int32) []int32 {
		return selectLanes(op, expr.Arg[T](f, 0), expr.Arg[T](f, 1), f.Rows.Sel, out)
	}
}

func selectLanes[T simd.Integer](op simd.Op, a, b expr.Operand[T], sel, out []int32) []int32 {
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
	return func(f *expr.Frame, out []int32) []int32 {
		if a, ok := expr.NarrowArg(f, 0); ok {
			if b, ok := expr.NarrowArg(f, 1); ok {
				return selectLanes(op, a, b, f.Rows.Sel, out)
			}
		}
		return wide(f, out)
	}
}

func floats[T expr.Float](op simd.Op) expr.Selector {
	return func(f *expr.Frame, out []int32) []int32 {
		a, b, verdict, n := expr.Arg[T](f, 0), expr.Arg[T](f, 1), verdicts[op], 0
		for _, row := range f.Rows.Positions() {
			out[n] = row
			n += verdict >> ((orderFloats(a.At(row), b.At(row)) + 1) & 3) & 1
		}
		return out[:n]
	}
}

func equalStrings(f *expr.Frame, out []int32) []int32 {
	a, b, n := expr.Arg[vector.View](f, 0), expr.Arg[vector.View](f, 1), 0
	for _, row := range f.Rows.Positions() {
		// The views settle short strings with no branch on the outcome, and most long ones with no call.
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
	return func(f *expr.Frame, out []int32) []int32 { return selectStrings(f, verdicts[op], out) }
}

func selectStrings(f *expr.Frame, verdict int, out []int32) []int32 {
	a, b, n := expr.Arg[vector.View](f, 0), expr.Arg[vector.View](f, 1), 0
	for _, row := range f.Rows.Positions() {
		// The first four bytes settle most rows without a call or a branch on the outcome.
		x, y := a.Ref(row), b.Ref(row)
		p, q := x.Prefix(), y.Prefix()
		order := vector.Bit(p > q) - vector.Bit(p < q)
		if p == q {
			order = x.Compare(y)
		}
		out[n] = row
		n += verdict >> ((order + 1) & 3) & 1
	}
	return out[:n]
}

func byOrder[T any](op simd.Op, order func(x, y *T) int) expr.Selector {
	return func(f *expr.Frame, out []int32) []int32 {
		a, b := expr.Arg[T](f, 0), expr.Arg[T](f, 1)
		return expr.Where(f, out, func(row int32) bool { return verdicts[op]>>(order(a.Ref(row), b.Ref(row))+1)&1 != 0 })
	}
}

func bindNullSafe(b *expr.Binding) (expr.Body, error) {
	equal, err := selector(simd.Equal, b.Args[0].Type())
	if err != nil {
		return nil, err
	}
	present, matched := b.NewRowBuffer(), b.NewRowBuffer()
	return expr.Selector(func(f *expr.Frame, out []int32) []int32 {
		x, y, rows := f.Args[0], f.Args[1], f.Rows
		values := present.NonNull(present.NonNull(rows, x), y)
		if values.Count() == rows.Count() {
			return equal(f, out)
		}
		var matches []int32
		if values.Count() > 0 {
			f.Rows = values
			matches = equal(f, matched.Room(rows.N))
			f.Rows = rows
		}
		return expr.Where(f, out, func(row int32) bool {
			if len(matches) > 0 && matches[0] == row {
				matches = matches[1:]
				return true
			}
			return x.IsNull(int(row)) && y.IsNull(int(row))
		})
	}), nil
}
