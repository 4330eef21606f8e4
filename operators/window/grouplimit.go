package window

import (
	"fmt"

	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type groupLimit struct {
	env      *op.Env
	input    op.Operator
	detector *boundaryDetector
	ranks    ranks
	rank     *int64
	limit    int64
	kept     []int32
}

// NewGroupLimit keeps the best-ranked rows of each partition of its sorted input.
func NewGroupLimit(env *op.Env, rel *substrait.GroupLimit, input op.Operator) (op.Operator, error) {
	detector, err := newBoundaryDetector(env, rel.Ordering)
	g := &groupLimit{env: env, input: input, detector: detector, limit: rel.Limit}
	if g.rank = g.ranks.of(rel.Function); g.rank == nil {
		return nil, fmt.Errorf("keeping the top rows of each window partition by %s is not supported", rel.Function)
	}
	return g, err
}

func (g *groupLimit) Next() (*vector.Batch, error) {
	for {
		batch, err := g.input.Next()
		if batch == nil {
			return nil, err
		}
		boundaries, err := g.detector.detect(batch)
		if err != nil {
			return nil, err
		}
		g.kept = memory.Resize(g.env.Scratch, g.kept, batch.Count())[:0]
		positions := batch.Positions()
		for i, boundary := range vector.Values[int8](boundaries) {
			if g.ranks.advance(boundary); *g.rank <= g.limit {
				g.kept = append(g.kept, positions[i])
			}
		}
		if len(g.kept) > 0 {
			return &vector.Batch{Columns: batch.Columns, Rows: batch.With(g.kept)}, nil
		}
	}
}

func (g *groupLimit) Close() {}
