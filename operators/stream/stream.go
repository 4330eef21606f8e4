// Package stream has the streaming operators: filter, project, limit, union, expand, generate and range. None of them
// keeps more than one batch, so none of them spills.
package stream

import (
	"accel/expr"
	"accel/operators/op"
	"accel/vector"
)

// slicedInput reads an operator's input in slices of a batch, each small enough for the operator's expressions to stay
// within their memory budget. If an expression fails on a row, the rows before that row are returned first, and the
// error after them; see expr.Budget.Next.
type slicedInput struct {
	input  op.Operator
	budget *expr.Budget
	rows   vector.Cursor
}

func newSlicedInput(env *op.Env, input op.Operator) slicedInput {
	return slicedInput{input: input, budget: env.Exprs.NewBudget()}
}

// next returns the next slice of an input batch, after calling eval to compute the operator's expressions on it. It may
// call eval on several sizes of slice to find one that fits in memory. The last call is on the returned slice.
func (p *slicedInput) next(eval func(*vector.Batch) error) (*vector.Batch, error) {
	if p.rows.Done() {
		batch, err := p.input.Next()
		if batch == nil || err != nil {
			p.budget.FreeScratch()
			return nil, err
		}
		p.rows.Start(batch)
	}
	return p.budget.Next(&p.rows, eval)
}

// Close implements op.Operator.
func (p *slicedInput) Close() {}

// SizeHint implements op.Sized, with the input's size.
func (p *slicedInput) SizeHint() int64 { return op.SizeHint(p.input) }
