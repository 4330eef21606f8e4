package sort_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// The keys share a prefix of about sortkey.PrefixBytes. So rows of every type are sometimes ordered by their binary
// keys, and sometimes by their values because those keys were cut.
func TestKeysWithALongCommonPrefix(t *testing.T) {
	for seed := range uint64(200) {
		run := optest.NewRun(t, seed, optest.Unlimited)
		run.BatchRows = 32
		run.Memory.ForceSpill = func() bool { return seed%3 == 0 && run.Rand.IntN(4) == 0 }
		last := vectortest.Types[int(seed)%len(vectortest.Types)]
		if last.Kind == vector.Map {
			continue
		}
		types := []vector.Type{vector.String.Type(), vector.ListOf(last), last, vector.Int32.Type()}
		text := strings.Repeat([]string{"a", "\x00"}[seed%2], run.Rand.IntN(sortkey.PrefixBytes+20))
		elements := slices.Repeat([]any{vectortest.Random(run.Rand, last)}, run.Rand.IntN(100))
		rows := vectortest.RandomRows(run.Rand, types, 100)
		for _, row := range rows {
			row[0] = text + []string{"", "a", "b"}[run.Rand.IntN(3)]
			if list, ok := row[1].([]any); ok {
				row[1] = append(slices.Clip(elements), list[:min(len(list), 1)]...)
			}
		}
		keys := [][]int{{0, 1, 2}, {1, 2}, {0, 2}}[run.Rand.IntN(3)]
		rel := plan(run.Rand, types, keys, []int64{substrait.NoLimit, 7}[run.Rand.IntN(2)])
		got, err := run.Drain(newSort(run, rel, &filtering{Operator: run.Source(types, rows)}))
		require.NoError(t, err)
		require.Equal(t, reference(rel, rows), vectortest.Print(got), "seed %d", seed)
	}
}

func TestHugeKeysAreNotCopied(t *testing.T) {
	const size = 8<<20 - 100
	run, types := optest.NewRun(t, 1, optest.Unlimited), []vector.Type{vector.String.Type(), vector.Int32.Type()}
	run.BatchRows = 1
	text := strings.Repeat("x", size)
	rows := [][]any{{text, int32(0)}, {text, int32(1)}}
	got, err := run.Drain(newSort(run, plan(run.Rand, types, []int{0}, substrait.NoLimit), run.Source(types, rows)))
	require.NoError(t, err)
	require.True(t, slices.EqualFunc(rows, got, slices.Equal))
	require.Less(t, run.PeakMemory(), int64(3*size+1<<20), "two rows in the buffer, and one on its way out")
	require.Zero(t, run.Memory.Used())
}

func TestLargeRowsThatSortTogetherComeInSmallBatches(t *testing.T) {
	for _, limit := range []int64{optest.Unlimited, 24 << 20} {
		run, types := optest.NewRun(t, 1, limit), []vector.Type{vector.Int32.Type(), vector.String.Type()}
		large, rows := strings.Repeat("x", 500_000), make([][]any, 100_000)
		for i := range rows {
			rows[i] = []any{int32(i % 1000), large[:len(large)*vector.Bit(i%1000 == 0)]}
		}
		sorter, n := newSort(run, plan(run.Rand, types, []int{0}, substrait.NoLimit), run.Source(types, rows)), 0
		for {
			batch, err := sorter.Next()
			require.NoError(t, err)
			if batch == nil {
				break
			}
			n += batch.Count()
			require.LessOrEqual(t, batch.DeepSize(), 4*vector.MaxBytes)
			require.NoError(t, run.Memory.Settle())
			require.LessOrEqual(t, run.Memory.Used(), limit)
		}
		require.Len(t, rows, n)
	}
}

func TestThousandsOfColumnsFitLittleMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	types := slices.Concat(vectortest.Types, slices.Repeat([]vector.Type{vector.String.Type()}, 2000))
	rows := vectortest.RandomRows(r, types, 200)
	for _, limit := range []int64{substrait.NoLimit, 10} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			run, rel := optest.NewRun(t, 1, 1<<20), plan(r, types, []int{1, 50}, limit)
			run.BatchRows = 16
			got, err := run.Drain(newSort(run, rel, run.Source(types, rows)))
			require.NoError(t, err)
			require.Positive(t, run.Metrics["spill_count"])
			require.Equal(t, reference(rel, rows), vectortest.Print(got))
			require.Less(t, run.PeakMemory(), int64(16<<20))
		})
	}
}
