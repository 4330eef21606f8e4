package aggregate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/aggregate"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestACascadeGivesEverySetOfACube(t *testing.T) {
	q := query{types: []vector.Type{text, integer, long, integer}, keys: 3}
	q.measures = []measure{sumOf(q.field(3)), extremeOf("max", 1, q.field(3))}
	noText, noInteger := literal(nil, text), literal(nil, integer)
	coarser := []substrait.GroupingSet{
		{From: 0, Keys: []substrait.Expr{q.field(0), noInteger, literal(int64(1), long)}},
		{From: 0, Keys: []substrait.Expr{noText, q.field(1), literal(int64(2), long)}},
		{From: 2, Keys: []substrait.Expr{noText, noInteger, literal(int64(3), long)}},
	}
	for _, n := range []int{0, 1, 600} {
		r := rand.New(rand.NewPCG(uint64(n), 0))
		var rows, expanded [][]any
		for range n {
			row := []any{vectortest.Random(r, text), r.Int32N(40), int64(0), vectortest.Random(r, integer)}
			rows, expanded = append(rows, row), append(expanded, row)
			for _, set := range coarser {
				copied := slices.Clone(row)
				for i, key := range set.Keys {
					copied[i] = valueOf(key, row)
				}
				expanded = append(expanded, copied)
			}
		}
		optest.Check(t, func(run *optest.Run) op.Operator {
			finest := q.build(run, run.Source(q.types, rows), stage{toBuffer: true, partial: true})
			rel := q.rel(stage{fromBuffer: true, toBuffer: true, partial: true})
			rel.Coarser = coarser
			cascade, err := aggregate.New(run.Env, rel, finest)
			require.NoError(t, err)
			return q.build(run, chain{cascade, finest}, stage{fromBuffer: true})
		}, func(t testing.TB, got [][]any) { q.requireSame(t, q.expected(expanded), got) })
	}
}
