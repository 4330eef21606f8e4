package aggregate

import (
	"accel/expr"
	"accel/expr/aggregates"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// ungrouped is an aggregate without grouping keys. It never spills, because its one group would have to be read
// back whole.
type ungrouped struct {
	env    *op.Env
	input  op.Operator
	set    *aggregates.Set
	out    *output
	budget *expr.Budget
	rows   vector.Cursor
	done   bool
}

func newUngrouped(env *op.Env, rel *substrait.Aggregate, input op.Operator) (*ungrouped, error) {
	budget := env.Exprs.NewBudget()
	set, err := newSet(env, rel, env.NewConsumer(nil), budget)
	if err != nil {
		return nil, err
	}
	return &ungrouped{
		env: env, input: input, set: set, budget: budget,
		out: newOutput(env.Scratch, rel.Schema),
	}, nil
}

// Next implements op.Operator.
func (a *ungrouped) Next() (*vector.Batch, error) {
	if a.done {
		a.out.free()
		return nil, nil
	}
	a.done = true
	defer a.set.Clear()
	a.set.Resize(1)
	if err := a.consume(); err != nil {
		return nil, err
	}
	if err := a.set.Emit(vector.Iota(1), a.out.builders); err != nil {
		return nil, err
	}
	a.env.Metrics["groups"]++
	a.out.batch.Rows = vector.All(1)
	return &a.out.batch, nil
}

func (a *ungrouped) consume() error {
	defer a.budget.FreeScratch()
	for {
		batch, err := a.input.Next()
		if batch == nil || err != nil {
			return err
		}
		if err := a.add(batch); err != nil {
			return err
		}
	}
}

func (a *ungrouped) add(batch *vector.Batch) error {
	for a.rows.Start(batch); !a.rows.Done(); {
		if _, err := a.budget.Next(&a.rows, a.set.Evaluate); err != nil {
			return err
		}
		if err := a.set.UpdateUngrouped(); err != nil {
			return err
		}
	}
	return nil
}

// Close implements op.Operator.
func (a *ungrouped) Close() {}
