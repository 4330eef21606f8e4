package join_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/vector"
	"accel/vector/vectortest"
)

var wideTypes = []vector.Type{long, long, text, vector.ListOf(long), vector.StructOf(vector.ListOf(text))}

// wideRow returns a row whose string and nested values take about size bytes each, and differ from key to key.
func wideRow(key int64, size int) []any {
	word := strings.Repeat(string(rune('a'+key)), size)
	return []any{key, key, word, slices.Repeat([]any{key}, size/8), []any{[]any{word, nil}}}
}

func TestWideValuesAgainstNestedLoops(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, s scenario, r *rand.Rand) {
		s.keys, s.types = 1, [2][]vector.Type{wideTypes, wideTypes}
		for side := range s.rows {
			for range 9 {
				row := wideRow(r.Int64N(5), 1100)
				row[1], row[2+r.IntN(3)] = r.Int64N(3), nil
				s.rows[side] = append(s.rows[side], row)
			}
		}
		want := sorted(s.expected())
		for _, period := range []int{1000, 13, 17} {
			run, points := optest.NewRun(t, r.Uint64(), optest.Unlimited), 0
			run.BatchRows, run.Memory.ForceSpill = 4, func() bool { points++; return points%period == 0 }
			rows, err := run.Drain(s.operator(run))
			require.NoError(t, err)
			require.Equal(t, want, sorted(rows), "a spill every %d points", period)
		}
	})
}

// If the join copied these large values for each output row, a batch would hold only a few rows.
func TestLargeValuesAreOutputWithoutACopy(t *testing.T) {
	const n, keys = 40_000, 12
	s, run := scenario{build: right, keys: 1}, optest.NewRun(t, 0, optest.Unlimited)
	s.types = [2][]vector.Type{{long}, wideTypes}
	for key := range int64(keys) {
		s.rows[right] = append(s.rows[right], wideRow(key, 100_000))
	}
	operator := s.over(run, generate(t, n, func(i int64) int64 { return i % keys }), s.source(run, right))
	defer operator.Close()
	rows, batches := 0, 0
	for b, err := operator.Next(); b != nil || err != nil; b, err = operator.Next() {
		require.NoError(t, err)
		rows, batches = rows+b.Count(), batches+1
		// The last batch but one must survive a spill.
		run.Memory.ForceSpill = func() bool { return rows > n-vector.MaxRows }
		require.NoError(t, run.Memory.Settle())
		run.Memory.ForceSpill = nil
		last := vectortest.Rows(&vector.Batch{Columns: b.Columns, Rows: b.With(b.Positions()[b.Count()-1:])})[0]
		require.True(t, vectortest.Compare(s.rows[right][last[0].(int64)], last[1:]) == 0)
	}
	require.Equal(t, n, rows)
	require.Less(t, batches, 60)
	require.Positive(t, run.Metrics["spilled_bytes"])
	require.Less(t, run.PeakMemory(), int64(40<<20))
}
