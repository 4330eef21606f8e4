package logic

import (
	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{Name: substrait.Case, Signature: "any, any... -> any", Nulls: expr.Conditional, Bind: bindCase},
		expr.Function{Name: "coalesce", Signature: "T:any, T... -> T", Nulls: expr.Conditional, Bind: bindCoalesce},
		expr.Function{
			Name: substrait.GetField, Signature: "struct, int -> any", Nulls: expr.SeesNulls, Bind: bindGetField,
		},
	)
}

// alternative evaluates alternative i of a CASE or a coalesce, for the rows that are still undecided (open). It returns
// its values, and the rows that take those values as their result.
type alternative func(
	i int, batch *vector.Batch, open vector.Rows,
) (values *vector.Vector, taken vector.Rows, err error)

// choose returns a body that tries alternatives in order until every row has a result.
func choose(b *expr.Binding, next alternative) expr.Lazy {
	out, remaining := vector.NewBuilder(b.Memory, b.Typ), b.NewSelectionBuffer()
	return expr.Lazy{Eval: func(batch *vector.Batch, rows vector.Rows) (*vector.Vector, error) {
		out.Reset(rows.N)
		for i, open := 0, rows; open.Count() > 0; i++ {
			values, taken, err := next(i, batch, open)
			if err != nil || taken.Count() == rows.Count() {
				return values, err
			}
			out.Copy(taken.Sel, values, taken.Sel)
			open = remaining.Without(open, taken)
		}
		return &out.Vector, nil
	}}
}

// bindCase binds CASE. Its arguments are pairs of a condition and a value, followed by the ELSE value.
func bindCase(b *expr.Binding) (expr.Body, error) {
	isCondition := func(i int) bool { return i%2 == 0 && i < len(b.Args)-1 }
	for i, arg := range b.Args {
		if len(b.Args)%2 == 0 || isCondition(i) && notBoolean(arg) || !isCondition(i) && !arg.Type().Equal(b.Typ) {
			return nil, expr.ErrTypes
		}
	}
	nodes, later := make([]*expr.Node, len(b.Args)), b.Branch()
	for i, arg := range b.Args {
		scope := later
		switch {
		case i == 0:
			scope = b.Scope
		case !isCondition(i):
			scope = later.Branch()
		}
		var err error
		if nodes[i], err = scope.Compile(arg); err != nil {
			return nil, err
		}
	}
	next := func(i int, batch *vector.Batch, rows vector.Rows) (values *vector.Vector, _ vector.Rows, err error) {
		if i *= 2; isCondition(i) {
			if rows, err = nodes[i].Select(batch, rows); err != nil {
				return nil, rows, err
			}
			i++
		}
		values, err = nodes[i].Eval(batch, rows)
		return values, rows, err
	}
	return choose(b, next), nil
}

func bindCoalesce(b *expr.Binding) (expr.Body, error) {
	nodes, err := b.CompileChain(b.Args)
	if err != nil {
		return nil, err
	}
	present := b.NewSelectionBuffer()
	return choose(b, func(i int, batch *vector.Batch, rows vector.Rows) (*vector.Vector, vector.Rows, error) {
		values, err := nodes[i].Eval(batch, rows)
		if err == nil && i < len(nodes)-1 {
			rows = present.NonNull(rows, values)
		}
		return values, rows, err
	}), nil
}

func bindGetField(b *expr.Binding) (expr.Body, error) {
	fields := b.Args[0].Type().Children
	index, ok := expr.LiteralOf[int32](b.Args[1])
	if !ok || index < 0 || int(index) >= len(fields) || !fields[index].Equal(b.Typ) {
		return nil, expr.ErrTypes
	}
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.Result = inv.Args[0].Children[index] // The fields of a null struct are null already.
		return nil
	}), nil
}
