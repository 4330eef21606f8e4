package window_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/sort"
	"accel/operators/window"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestRankFilterKeepsWhatTheGroupLimitKeeps(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	keyTypes := []vector.Type{vector.Int32.Type(), long, vector.Float64.Type(), text, vector.DecimalOf(20, 0)}
	for round := range 30 {
		types := []vector.Type{long, keyTypes[round%len(keyTypes)], long}
		fields, rows := substrait.Fields(types), make([][]any, 200)
		for i := range rows {
			rows[i] = []any{r.Int64N(4), vectortest.Random(r, types[1]), int64(i)}
		}
		key := substrait.SortKey{Expr: fields[1], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
		rel := &substrait.GroupLimit{
			Ordering: substrait.Ordering{Partition: fields[:1], Order: []substrait.SortKey{key}},
			Function: []string{"row_number", "rank", "dense_rank"}[round%3], Limit: 1 + r.Int64N(3),
		}
		filtered := func(run *optest.Run) op.Operator {
			return window.NewRankFilter(run.Env, rel, run.Source(types, rows))
		}
		limited := func(run *optest.Run, input op.Operator) op.Operator {
			keys := []substrait.SortKey{{Expr: fields[0]}, key}
			byKeys := &substrait.Sort{Node: substrait.Node{Schema: types}, Keys: keys, Limit: substrait.NoLimit}
			sorted, err := sort.New(run.Env, byKeys, input)
			require.NoError(t, err)
			operator, err := window.NewGroupLimit(run.Env, rel, sorted)
			require.NoError(t, err)
			return operator
		}
		ids := func(rows [][]any) (ids []any) {
			for _, row := range rows {
				ids = append(ids, row[2])
			}
			return ids
		}
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			var want []any
			optest.Check(t, func(run *optest.Run) op.Operator { return limited(run, run.Source(types, rows)) },
				func(_ testing.TB, got [][]any) { want = ids(got) })
			optest.Check(t, func(run *optest.Run) op.Operator { return limited(run, filtered(run)) },
				func(t testing.TB, got [][]any) { require.Equal(t, want, ids(got)) })
			fewest := len(rows)
			optest.Check(t, filtered, func(_ testing.TB, got [][]any) { fewest = min(fewest, len(got)) })
			require.Less(t, fewest, len(rows)*3/4)
		})
	}
}
