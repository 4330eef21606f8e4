package stream

import (
	"math"

	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type fetch struct {
	input      op.Operator
	skip, keep int64
	out        vector.Batch
}

// NewFetch returns the operator for OFFSET and LIMIT. It stops reading its input once it has enough rows.
func NewFetch(rel *substrait.Fetch, input op.Operator) op.Operator {
	if rel.Count == substrait.NoLimit {
		return &fetch{input: input, skip: rel.Offset, keep: math.MaxInt64}
	}
	return &fetch{input: input, skip: rel.Offset, keep: rel.Count}
}

func (f *fetch) Next() (*vector.Batch, error) {
	for f.keep > 0 {
		batch, err := f.input.Next()
		if batch == nil {
			return nil, err
		}
		skipped := min(f.skip, int64(batch.Count()))
		kept := min(f.keep, int64(batch.Count())-skipped)
		f.skip, f.keep = f.skip-skipped, f.keep-kept
		if kept > 0 {
			f.out = vector.Batch{Columns: batch.Columns, Rows: batch.With(batch.Positions()[skipped:][:kept])}
			return &f.out, nil
		}
	}
	return nil, nil
}

func (f *fetch) Close() {}
