package stream

import (
	"accel/expr"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type filter struct {
	slicedInput
	predicate *expr.Predicate
	canFail   bool
	out       vector.Batch
}

// NewFilter returns an operator that keeps the rows for which condition is true. It changes only the selection vector,
// and copies no data.
func NewFilter(env *op.Env, condition substrait.Expr, input op.Operator) (op.Operator, error) {
	f := &filter{slicedInput: newSlicedInput(env, input), canFail: expr.CanFail(condition)}
	var err error
	f.predicate, err = f.budget.Compiler().Predicate(condition)
	return f, err
}

func (f *filter) Next() (*vector.Batch, error) {
	for {
		batch, err := f.next(func(b *vector.Batch) (err error) {
			f.out.Rows, err = f.predicate.Select(b)
			return err
		})
		if batch == nil {
			return nil, err
		}
		if f.out.Count() > 0 {
			f.out.Columns = batch.Columns
			return &f.out, nil
		}
	}
}

// PushFilter forwards a runtime filter to the input, unless the condition can fail. Dropping rows early could then hide
// an error that Spark raises.
func (f *filter) PushFilter(column int, keys op.KeyFilter) {
	if !f.canFail {
		op.PushFilter(f.input, column, keys)
	}
}
