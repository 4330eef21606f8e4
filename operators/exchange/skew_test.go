package exchange

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector/murmur3"
)

func TestHeavyBlocksAreCountedThroughSpills(t *testing.T) {
	const rows, partitions = 200_000, 16
	heavyBlocks := func(limit int64, key func(row int) any) ([]*accelpb.HeavyBlock, *optest.Run) {
		r := optest.NewRun(t, 1, limit)
		rel := exchangeOf(substrait.Hash, partitions, longs)
		rel.Keys = []substrait.Expr{&substrait.Field{Typ: longs[0]}}
		input := count(rows)
		for i := range input {
			input[i][0] = key(i)
		}
		r.Spec.ShuffleFile = filepath.Join(t.TempDir(), "shuffle")
		w, err := NewShuffleWriter(r.Env, rel, r.Source(longs, input))
		require.NoError(t, err)
		_, err = r.Drain(w)
		require.NoError(t, err)
		return w.HeavyBlocks(), r
	}
	even, _ := heavyBlocks(optest.Unlimited, func(row int) any { return int64(row) })
	require.Empty(t, even)

	partlyNull := func(row int) any {
		if row%10 < 3 {
			return nil
		}
		return int64(row)
	}
	heavy, _ := heavyBlocks(optest.Unlimited, partlyNull)
	require.Len(t, heavy, 1)
	require.EqualValues(t, murmur3.Seed, heavy[0].GetKeyHash())
	require.EqualValues(t, murmur3.Seed%partitions, heavy[0].GetPartition())
	require.InEpsilon(t, 0.3*rows, heavy[0].GetKeyRows(), 0.02)
	require.InEpsilon(t, 0.3*rows+0.7*rows/partitions, heavy[0].GetRows(), 0.02)

	spilled, r := heavyBlocks(1<<20, partlyNull)
	require.Positive(t, r.Metrics["spilled_bytes"])
	require.Equal(t, heavy[0].GetRows(), spilled[0].GetRows())
}
