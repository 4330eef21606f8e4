package scan_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/vector"
)

// count runs a scan to its end, checks that it stayed native, and returns the number and total size of its rows.
func (f *fixture) count() (rows, bytes int) {
	operator := f.build(nil)
	defer operator.Close()
	for {
		batch, err := operator.Next()
		require.NoError(f.T, err)
		if batch == nil {
			require.Zero(f.T, f.Metrics["host_splits"])
			return rows, bytes
		}
		rows, bytes = rows+batch.Count(), bytes+batch.DeepSize()
	}
}

func TestLargeValuesAfterManySmallOnes(t *testing.T) {
	const small, large, size = 50_000, 150, 200_000
	text, long := strings.Repeat("x", size), vector.Int64.Type()
	for name, c := range map[string]struct {
		typ          vector.Type
		small, large any
	}{
		"strings":          {vector.String.Type(), "a", text},
		"structs":          {vector.StructOf(vector.String.Type()), []any{"a"}, []any{text}},
		"lists of strings": {vector.ListOf(vector.String.Type()), []any{"a"}, []any{"b", text}},
		"lists of numbers": {vector.ListOf(long), []any{}, slices.Repeat([]any{int64(1)}, size/8)},
	} {
		t.Run(name, func(t *testing.T) {
			rows := slices.Concat(slices.Repeat([][]any{{c.small}}, small), slices.Repeat([][]any{{c.large}}, large))
			table := parquettest.NewTable([]vector.Type{c.typ}, rows)
			f := newFixture(t, table)
			f.addLocal(table.Write(t, format.WithDictionaryDefault(false), format.WithBatchSize(2),
				format.WithCompression(compress.Codecs.Snappy)))
			n, bytes := f.count()
			require.Equal(t, small+large, n)
			require.GreaterOrEqual(t, bytes, large*size)
			require.Less(t, f.PeakMemory(), int64(10<<20))
		})
	}
}

func TestAPageMayBeLargerThanMemory(t *testing.T) {
	text, codecs := strings.Repeat("xyz", 100_000), compress.Codecs
	rows := slices.Concat(slices.Repeat([][]any{{"a"}}, 500), slices.Repeat([][]any{{text}}, 200))
	table := parquettest.NewTable([]vector.Type{vector.String.Type()}, rows)
	parquettest.UseSnappyBlocks(t)
	for _, codec := range []compress.Compression{codecs.Uncompressed, codecs.Snappy, codecs.Zstd} {
		f := newFixture(t, table)
		f.addLocal(table.Write(t, format.WithDictionaryDefault(false), format.WithCompression(codec)))
		n, bytes := f.count()
		require.Equal(t, 700, n)
		require.GreaterOrEqual(t, bytes, 200*300_000)
		require.Less(t, f.PeakMemory(), int64(6<<20), codec)
	}
}

func textTable(columns, rows int) parquettest.Table {
	values := make([][]any, rows)
	for i := range values {
		values[i] = slices.Repeat([]any{fmt.Sprint("value number ", i)}, columns)
	}
	return parquettest.NewTable(slices.Repeat([]vector.Type{vector.String.Type()}, columns), values)
}

func TestAFooterOfManyRowGroupsIsNotHeld(t *testing.T) {
	table := textTable(20, 1000)
	data := table.Write(t, format.WithMaxRowGroupLength(2))
	f := newFixture(t, table)
	f.addLocal(data)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	n, _ := f.count()
	runtime.ReadMemStats(&after)
	require.Equal(t, 1000, n)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), "for 10,000 chunks")
	require.Less(t, f.PeakMemory(), int64(1<<20))

	f = newFixture(t, table)
	f.addRemote(data)
	f.require(f.build(nil), table.Rows)
}

func TestThousandsOfColumnsTakeLittleEach(t *testing.T) {
	table := textTable(2000, 50)
	data := table.Write(t)
	for _, add := range []func(*fixture){
		func(f *fixture) { f.addLocal(data) },
		func(f *fixture) { f.addRemote(data) },
	} {
		f := newFixture(t, table)
		add(f)
		f.require(f.build(nil), table.Rows)
		require.Less(t, f.PeakMemory(), int64(16<<20))
	}
}
