package stream

import (
	"math/bits"

	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type sequence struct {
	env              *op.Env
	next, step, left int64
	out              *vector.Builder
}

// NewSequence returns the operator for range(). It outputs this task's slice of the numbers, with the same boundaries
// between slices as Spark's RangeExec.
func NewSequence(env *op.Env, rel *substrait.Sequence) op.Operator {
	first := func(slice int32) int64 {
		hi, lo := bits.Mul64(uint64(min(slice, rel.Slices)), uint64(rel.Count))
		index, _ := bits.Div64(hi, lo, uint64(rel.Slices))
		return int64(index)
	}
	from, to := first(env.Spec.GetPartition()), first(env.Spec.GetPartition()+1)
	return &sequence{
		env: env, next: rel.Start + from*rel.Step, step: rel.Step, left: to - from,
		out: vector.NewBuilder(env.Scratch, rel.Schema[0]),
	}
}

func (s *sequence) Next() (*vector.Batch, error) {
	n := int(min(s.left, int64(s.env.BatchRows)))
	if n == 0 {
		return nil, nil
	}
	column := s.out.Reset(n)
	for i, values := 0, vector.Values[int64](column); i < len(values); i++ {
		values[i] = s.next + int64(i)*s.step
	}
	s.next, s.left = s.next+int64(n)*s.step, s.left-int64(n)
	return &vector.Batch{Columns: []*vector.Vector{column}, Rows: vector.All(n)}, nil
}

func (s *sequence) Close() {}
