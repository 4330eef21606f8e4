package aggregate

import (
	"accel/expr"
	"accel/expr/aggregates"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// ungrouped is an aggregate without grouping keys. It never spills, because its one group would have to be read
// back whole. A partial one may flush, and so emit several rows.
type ungrouped struct {
	env           *op.Env
	input         op.Operator
	set           *aggregates.Set
	out           *output
	budget        *expr.Budget
	rows          vector.Cursor
	partial, done bool
}

func newUngrouped(env *op.Env, rel *substrait.Aggregate, input op.Operator) (*ungrouped, error) {
	budget := env.Exprs.NewBudget()
	set, err := newSet(env, rel, env.NewConsumer(nil), budget)
	if err != nil {
		return nil, err
	}
	return &ungrouped{
		env: env, input: input, set: set, budget: budget, partial: rel.Partial,
		out: newOutput(env.Scratch, rel.Schema),
	}, nil
}

// Next implements op.Operator.
func (a *ungrouped) Next() (*vector.Batch, error) {
	if a.done {
		a.out.free()
		return nil, nil
	}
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

// consume adds batches to the state, until the input ends or the state should be flushed.
func (a *ungrouped) consume() error {
	defer a.budget.FreeScratch()
	for !a.partial || !a.set.IsWorthFlushing() {
		batch, err := a.input.Next()
		if a.done = batch == nil; a.done || err != nil {
			return err
		}
		if err := a.add(batch); err != nil {
			return err
		}
	}
	return nil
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
