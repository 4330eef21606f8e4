package exchange

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestThousandsOfColumnsFitLittleMemory(t *testing.T) {
	r, types := optest.NewRun(t, 1, optest.Unlimited), slices.Repeat(vectortest.Types, 3)
	r.BatchRows = 32
	types = append(types, slices.Repeat([]vector.Type{vector.String.Type()}, 2000)...)
	rows := vectortest.RandomRows(r.Rand, types, 100)
	for i, row := range rows {
		// The strings are long enough that a packed row needs more than one byte for their length.
		row[len(row)-1] = strings.Repeat("x", 200+i)
	}
	blocks, err := write(r, exchangeOf(substrait.RoundRobin, 3000, types), r.Source(types, rows))
	require.NoError(t, err)
	got, err := r.Drain(open(r, types, blocks...))
	require.NoError(t, err)
	require.ElementsMatch(t, vectortest.Print(rows), vectortest.Print(got))
	require.Less(t, r.PeakMemory(), int64(12<<20))
}

func TestLongBoundsAreNotCopied(t *testing.T) {
	r, types := optest.NewRun(t, 1, optest.Unlimited), []vector.Type{vector.String.Type()}
	long := strings.Repeat("x", 400_000)
	rel := exchangeOf(substrait.Range, 100, types)
	rel.Order = []substrait.SortKey{{Expr: substrait.Fields(types)[0]}}
	for i := range 99 {
		rel.Bounds = append(rel.Bounds, []any{long + string(rune(2*i))})
	}
	want := make([][]any, 100)
	want[0], want[3], want[99] = []any{long}, []any{long + "\x05", long + "\x06"}, []any{"y"}
	got := partitionsOf(r, rel, slices.Collect(slices.Chunk(slices.Concat(want...), 1)))
	require.True(t, slices.EqualFunc(want, got, slices.Equal))
	require.Less(t, r.PeakMemory(), int64(16<<20))
}

func TestTheReaderGivesBackWhatALargeRowTook(t *testing.T) {
	r, types := optest.NewRun(t, 1, optest.Unlimited), []vector.Type{vector.ListOf(vector.Int64.Type())}
	rows := slices.Repeat([][]any{{[]any{int64(1)}}}, 3)
	rows[0] = []any{slices.Repeat([]any{int64(1 << 60), int64(-1 << 60)}, 600_000)}
	r.BatchRows = 1
	blocks, err := write(r, exchangeOf(substrait.Single, 1, types), r.Source(types, rows))
	require.NoError(t, err)
	reader := open(r, types, blocks...)
	defer reader.Close()
	for range rows {
		_, err := reader.Next()
		require.NoError(t, err)
	}
	require.Less(t, r.Memory.Used(), int64(1<<20))
}
