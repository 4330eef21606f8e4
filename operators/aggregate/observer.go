package aggregate

import (
	"accel/operators/op"
	"accel/operators/stream"
	"accel/substrait"
	"accel/vector"
)

// Observer passes its input on, and aggregates it on the way. It takes no runtime filter, since it must see every row.
type Observer struct {
	input op.Operator
	// totals has no input of its own: the observer adds each batch to it.
	totals *ungrouped
	// report is a projection of totals.
	report op.Operator
	ended  bool
}

// NewObserver returns the operator for an Observe.
func NewObserver(env *op.Env, rel *substrait.Observe, input op.Operator) (*Observer, error) {
	totals, err := newUngrouped(env, rel.Totals, stream.NewUnion(nil))
	if err != nil {
		return nil, err
	}
	report, err := stream.NewProject(env, []substrait.Expr{rel.Report}, totals)
	return &Observer{input: input, totals: totals, report: report}, err
}

// Next implements op.Operator.
func (o *Observer) Next() (*vector.Batch, error) {
	batch, err := o.input.Next()
	if err != nil {
		return nil, err
	}
	if o.ended = batch == nil; o.ended {
		_, err := o.report.Next()
		return nil, err
	}
	o.totals.set.Resize(1)
	if err := o.totals.add(batch); err != nil {
		return nil, err
	}
	return batch, nil
}

// Ended reports whether the observer has read all of its input, and has made its report.
func (o *Observer) Ended() bool { return o.ended }

// SizeHint implements op.Sized.
func (o *Observer) SizeHint() int64 { return op.SizeHint(o.input) }

// Close implements op.Operator.
func (o *Observer) Close() {}
