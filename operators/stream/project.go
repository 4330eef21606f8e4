package stream

import (
	"slices"

	"accel/expr"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type project struct {
	slicedInput
	exprs []substrait.Expr
	list  *expr.List
	out   vector.Batch
}

// NewProject computes exprs over its input.
func NewProject(env *op.Env, exprs []substrait.Expr, input op.Operator) (op.Operator, error) {
	p := &project{slicedInput: newSlicedInput(env, input), exprs: exprs}
	var err error
	p.list, err = p.budget.Compiler().Compile(exprs...)
	return p, err
}

func (p *project) Next() (*vector.Batch, error) {
	batch, err := p.next(func(b *vector.Batch) (err error) {
		p.out.Columns, err = p.list.Eval(b)
		return err
	})
	if batch == nil {
		return nil, err
	}
	p.out.Rows = batch.Rows
	return &p.out, nil
}

// PushFilter forwards a runtime filter on a column that is passed through unchanged, unless one of the expressions can
// fail. Dropping rows early could then hide an error that Spark raises.
func (p *project) PushFilter(column int, keys op.KeyFilter) {
	if field, ok := p.exprs[column].(*substrait.Field); ok && !slices.ContainsFunc(p.exprs, expr.CanFail) {
		op.PushFilter(p.input, field.Index, keys)
	}
}
