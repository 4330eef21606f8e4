package sort_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/sort"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func plan(r *rand.Rand, types []vector.Type, keyColumns []int, limit int64) *substrait.Sort {
	rel := &substrait.Sort{Node: substrait.Node{Schema: types}, Limit: limit}
	for _, column := range keyColumns {
		rel.Keys = append(rel.Keys, substrait.SortKey{
			Expr: substrait.Fields(types)[column], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0,
		})
	}
	return rel
}

func reference(rel *substrait.Sort, rows [][]any) []string {
	rows = slices.Clone(rows)
	slices.SortStableFunc(rows, func(x, y []any) int {
		for _, key := range rel.Keys {
			a, b := x[key.Expr.(*substrait.Field).Index], y[key.Expr.(*substrait.Field).Index]
			order, reverse := vectortest.Compare(a, b), key.Descending
			if a == nil || b == nil {
				reverse = !key.NullsFirst
			}
			if order != 0 {
				return order * (1 - 2*vector.Bit(reverse))
			}
		}
		return 0
	})
	if rel.Limit != substrait.NoLimit {
		rows = rows[:min(int(rel.Limit), len(rows))]
	}
	return vectortest.Print(rows)
}

func newSort(r *optest.Run, rel *substrait.Sort, input op.Operator) op.Operator {
	operator, err := sort.New(r.Env, rel, input)
	require.NoError(r.T, err)
	return operator
}

func TestEveryTypeSortsStably(t *testing.T) {
	for seed := range uint64(150) {
		run := optest.NewRun(t, seed, optest.Unlimited)
		run.BatchRows = 64
		var types []vector.Type
		for len(types) < 3 {
			candidate := vectortest.Types[run.Rand.IntN(len(vectortest.Types))]
			if candidate.Kind != vector.Map || len(types) == 2 {
				types = append(types, candidate)
			}
		}
		rows := vectortest.RandomRows(run.Rand, types, run.Rand.IntN(400))
		rel := plan(run.Rand, types, []int{0, 1}[:1+seed%2], []int64{substrait.NoLimit, 0, 1, 30, 1000}[seed%5])
		got, err := run.Drain(newSort(run, rel, &filtering{Operator: run.Source(types, rows)}))
		require.NoError(t, err)
		require.Equal(t, reference(rel, rows), vectortest.Print(got), "seed %d", seed)
	}
}

// filtering is an input that applies the runtime filter that it is offered.
type filtering struct {
	op.Operator
	column int
	filter op.KeyFilter
}

func (f *filtering) PushFilter(column int, filter op.KeyFilter) { f.column, f.filter = column, filter }

func (f *filtering) Next() (*vector.Batch, error) {
	batch, err := f.Operator.Next()
	if batch != nil && f.filter != nil {
		batch.Rows = batch.With(f.filter.Keep(batch.Columns[f.column], batch.Rows, make([]int32, batch.N)))
		if batch.Count() == 0 {
			return f.Next()
		}
	}
	return batch, err
}

func TestSpillsAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	types := []vector.Type{vector.Int8.Type(), vector.String.Type(), vector.ListOf(vector.String.Type())}
	rows := vectortest.RandomRows(r, types, 150)
	for _, limit := range []int64{substrait.NoLimit, 20} {
		rel := plan(r, types, []int{0}, limit)
		t.Run(fmt.Sprint("limit ", limit), func(t *testing.T) {
			optest.Check(t, func(run *optest.Run) op.Operator { return newSort(run, rel, run.Source(types, rows)) },
				func(t testing.TB, got [][]any) { require.Equal(t, reference(rel, rows), vectortest.Print(got)) })
		})
	}
}

func TestMergesInSeveralPassesWhenMemoryIsShort(t *testing.T) {
	run := optest.NewRun(t, 4, 1<<20)
	run.BatchRows = 512
	types := []vector.Type{vector.Int64.Type(), vector.Int32.Type(), vector.String.Type()}
	rows := make([][]any, 60_000)
	for i := range rows {
		rows[i] = []any{run.Rand.Int64N(5000), int32(i), fmt.Sprintf("%0100d", i)}
	}
	keys := []substrait.SortKey{{Expr: substrait.Fields(types)[0]}}
	rel := &substrait.Sort{Node: substrait.Node{Schema: types}, Keys: keys, Limit: substrait.NoLimit}
	got, err := run.Drain(newSort(run, rel, run.Source(types, rows)))
	require.NoError(t, err)
	require.Greater(t, run.Metrics["spill_count"], int64(8))
	slices.SortStableFunc(rows, func(x, y []any) int { return cmp.Compare(x[0].(int64), y[0].(int64)) })
	require.Equal(t, rows, got)
}
