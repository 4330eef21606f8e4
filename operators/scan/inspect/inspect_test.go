package inspect

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/parquet"
	"accel/parquet/parquettest"
	"accel/vector"
)

// write makes a table of 1,000 rows, in two partitions of five row groups each. Unless it is shuffled, every
// column ascends with the row number. c1 is null in the first hundred rows.
func write(t *testing.T, shuffled bool, options ...format.WriterProperty) string {
	types := []vector.Type{
		vector.Int32.Type(), vector.String.Type(), vector.Date.Type(), vector.DecimalOf(20, 2),
		vector.Float64.Type(), vector.Timestamp.Type(),
	}
	rows := make([][]any, 1000)
	for i := range rows {
		rows[i] = []any{
			int32(i), fmt.Sprintf("it's %03d", i), int32(i / 7), vector.Int128Of(int64(i)),
			float64(i) / 10, int64(i) * 1e6,
		}
		if i < 100 {
			rows[i][1] = nil
		}
	}
	if shuffled {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	folder := t.TempDir()
	for i, name := range []string{"p=9/a.parquet", "p=10/b.parquet"} {
		table := parquettest.NewTable(types, rows[i*500:][:500])
		save(t, filepath.Join(folder, name), table.Write(t, append(options, format.WithMaxRowGroupLength(100))...))
	}
	save(t, filepath.Join(folder, "_SUCCESS"), nil)
	save(t, filepath.Join(folder, "p=9/.a.parquet.crc"), nil)
	return folder
}

func save(t *testing.T, path string, data []byte) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, data, 0o644))
}

func report(t *testing.T, folder, columns, where string) string {
	var out strings.Builder
	require.NoError(t, Report(&out, folder, strings.Fields(columns), where))
	return out.String()
}

func TestDepthOfSortedAndShuffledData(t *testing.T) {
	sorted, shuffled := write(t, false), write(t, true)
	for _, column := range strings.Fields("c0 C1 c2 c3 c4 c5") {
		require.Contains(t, report(t, sorted, column, ""), column+": clustering depth 1.0 ")
		require.Contains(t, report(t, shuffled, column, ""), column+": clustering depth 10.0 ")
	}
	text := report(t, shuffled, "c0 p", "")
	require.Contains(t, text, "with 10 row groups and 1000 rows\nSmall files (under 32.0 MiB): 2;")
	require.Contains(t, text, " 5-8           0\n         9-16          10  ####")
	require.Contains(t, text, "p: clustering depth 1.0 ")
	withoutStats := write(t, false, format.WithStats(false))
	require.Contains(t, report(t, withoutStats, "c0", "c0 = 1"), "10 row groups have no usable statistics")
}

func TestDepthAgreesWithCountingPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		groups := make([]parquet.Stats, 1+random.IntN(12))
		for i := range groups {
			low := random.Int64N(6)
			if random.IntN(8) > 0 {
				groups[i] = parquet.Stats{Min: low, Max: low + random.Int64N(3)}
			}
		}
		want := make([]int64, len(groups))
		for i, a := range groups {
			for j, b := range groups {
				if i == j || a.Min == nil || b.Min == nil ||
					a.Min.(int64) < b.Max.(int64) && b.Min.(int64) < a.Max.(int64) {
					want[i]++
				}
			}
		}
		require.Equal(t, want, depthsOf(groups))
	}
}

func TestPruning(t *testing.T) {
	sorted := write(t, false)
	for where, pruned := range map[string]int{
		"c0 = 5": 9, "c0 < 100": 9, "c0 <= 100": 8, "c0 > 899.5": 9, "c0 >= -1": 0, "c0 <> 5": 0,
		"c0 between 150 and 250": 8, "`c0` IN (1, 2, 999)": 8, "c0 < 100 OR c0 > 799 AND (c0 < 900 or c0 < 0)": 8,
		"c1 = 'it''s 555'": 9, "c1 IS NULL": 9, "c1 is not null": 1, "c2 < DATE '1970-01-15'": 9, "c3 >= 9.00": 9,
		"c4 <= 9.9": 9, "c4 > 1e3": 0, "c5 < '1970-01-01 00:01:40'": 9, "p > 9": 5, "p != 9 AND c0 < 600": 9,
		"c0 < 100.5": 8, "c0 >= 899.5": 9, "c0 == 5.5": 9, "c0 <> 5.5": 0, "c3 > 8.995": 9, "c0 > -0.5": 0,
		"c0 < 1e99": 0, "c0 > 1e99": 10, "c0 < -1e99": 10, "c4 <> 5": 0,
	} {
		want := fmt.Sprintf("prunes %d of 10 row groups, %d.0%% of the rows", pruned, 10*pruned)
		require.Contains(t, report(t, sorted, "", where), want)
	}
	require.Contains(t, report(t, write(t, true), "", "c0 = 500"), "prunes 0 of 10")
}

func TestFilesMayStoreANumberAsDifferentTypes(t *testing.T) {
	folder := t.TempDir()
	for name, table := range map[string]parquettest.Table{
		"a.parquet": parquettest.NewTable([]vector.Type{vector.Int32.Type()}, [][]any{{int32(1)}, {int32(2)}}),
		"b.parquet": parquettest.NewTable([]vector.Type{vector.DecimalOf(5, 2)}, [][]any{{int64(250)}, {int64(375)}}),
	} {
		save(t, filepath.Join(folder, name), table.Write(t))
	}
	require.Contains(t, report(t, folder, "c0", ""), "clustering depth 1.0 ")
	for where, pruned := range map[string]int{"c0 > 2": 1, "c0 >= 2": 0, "c0 = 2.25": 2, "c0 < 2.501": 0} {
		require.Contains(t, report(t, folder, "", where), fmt.Sprintf("prunes %d of 2 ", pruned))
	}
}

func TestBadInput(t *testing.T) {
	table, text := write(t, false), t.TempDir()
	save(t, filepath.Join(text, "notes.csv"), []byte("these,are,no,columns"))
	for _, c := range [][3]string{
		{table, "c9 = 1", `there is no column "c9"; the first file has c0, c1,`},
		{table, "c0 = 'x'", `c0: "x" is not a number`},
		{table, "c0 = 1e99999999", "expected a constant"},
		{table, "c0 = c1", "expected a constant, but found c1"},
		{table, "c1 = 'open", "expected a constant, but found '"},
		{table, "c1 LIKE 'a%'", "but found LIKE"},
		{table, "(c0 = 1", "expected ), but found the end"},
		{table, "c0 = 1 c1", "expected AND, OR or the end"},
		{table, " ", "expected a column"},
		{table, strings.Repeat("(", 10000), "at most 100 levels"},
		{text, "", "notes.csv: not a Parquet file"},
		{t.TempDir(), "", "holds no files"},
		{filepath.Join(text, "absent"), "", "no such file"},
		{"s3a://bucket/table", "", "only a local path"},
	} {
		require.ErrorContains(t, Report(&strings.Builder{}, c[0], nil, c[1]), c[2])
	}
}
