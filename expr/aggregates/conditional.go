package aggregates

import (
	"slices"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

// ArgumentAt is Argument for a value that Spark evaluates only on the rows of a selection. For example,
// first(1 / x) evaluates the division only on each group's first row, so a zero in a later row raises no error. An
// argument that can fail is therefore evaluated in an update step, after the selection has chosen its rows.
func (b *Binder) ArgumentAt(i int, f *Selection) *Argument {
	unconditional := b.nameOf("argument", b.Args[i])
	if b.Merging || !expr.CanFail(b.Args[i]) || b.set.shared[unconditional] != nil {
		return b.Argument(i)
	}
	return Share(b, func() *Argument {
		s := b.set
		l := &filteredInput{set: s, all: &Selection{set: s}}
		x := l.newArgument(b.Args[i])
		s.conditionalInputs = append(s.conditionalInputs, l)
		b.OnUpdate(func() error {
			batch := vector.Batch{Columns: s.batch.Columns, Rows: s.batch.With(f.Rows)}
			// If a call that was bound later evaluates the same expression for all rows, those values are reused.
			if known, ok := s.shared[unconditional].(*Argument); ok {
				l.batch = batch
				x.set(known.Vector)
				return nil
			}
			return l.evaluate(&batch)
		})
		return x
	}, "argument", b.Args[i], "at", f)
}

// SkipArgumentsAfterNull makes each argument that can fail null, without evaluating it, on the rows in which an
// earlier argument is null. Spark's Count and Covariance, for example, test their arguments for null with a
// short-circuiting OR, so count(a, 1 / b) does not divide where a is null.
func (b *Binder) SkipArgumentsAfterNull() {
	call := *b.Call
	call.Args = slices.Clone(call.Args)
	for i, arg := range b.Args {
		if i == 0 || b.Merging || !expr.CanFail(arg) {
			continue
		}
		guarded := &substrait.Call{Name: substrait.Case, Typ: arg.Type()}
		for _, earlier := range call.Args[:i] {
			isNull := &substrait.Call{Name: "isnull", Args: []substrait.Expr{earlier}, Typ: vector.Bool.Type()}
			guarded.Args = append(guarded.Args, isNull, &substrait.Literal{Typ: guarded.Typ})
		}
		guarded.Args = append(guarded.Args, arg)
		call.Args[i] = guarded
	}
	b.Call = &call
}
