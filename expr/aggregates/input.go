package aggregates

import (
	"fmt"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

// filteredInput evaluates the arguments of all the calls that have the same FILTER clause, or that have none.
// Arguments are evaluated only for the rows that pass the filter.
type filteredInput struct {
	set       *Set
	name      string
	filter    substrait.Expr
	predicate *expr.Predicate
	args      []*Argument
	list      *expr.List
	// batch is the current batch, narrowed to the rows that pass the filter. The field all lists those rows.
	batch vector.Batch
	all   *Selection
}

func (s *Set) inputFor(filter substrait.Expr) *filteredInput {
	name := fmt.Sprint(filter)
	for _, l := range s.inputs {
		if l.name == name {
			return l
		}
	}
	l := &filteredInput{set: s, name: name, filter: filter}
	l.all = s.newSelection("all", func([]int32) []int32 { return l.batch.Positions() })
	s.inputs = append(s.inputs, l)
	return l
}

func (l *filteredInput) compile(compiler *expr.Compiler) (err error) {
	if l.filter != nil {
		if l.predicate, err = compiler.Predicate(l.filter); err != nil {
			return err
		}
	}
	exprs := make([]substrait.Expr, len(l.args))
	for i, x := range l.args {
		exprs[i] = x.expr
	}
	l.list, err = compiler.Compile(exprs...)
	return err
}

func (l *filteredInput) evaluate(batch *vector.Batch) (err error) {
	l.batch = *batch
	if l.predicate != nil {
		if l.batch.Rows, err = l.predicate.Select(batch); err != nil {
			return err
		}
	}
	if l.batch.Count() == 0 {
		for _, x := range l.args {
			x.set(x.builder.Reset(batch.N))
		}
		return nil
	}
	values, err := l.list.Eval(&l.batch)
	if err != nil {
		return err
	}
	for i, x := range l.args {
		x.set(values[i])
	}
	return nil
}
