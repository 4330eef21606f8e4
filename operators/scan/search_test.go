package scan_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/operators/scan"
	"accel/parquet/parquettest"
	"accel/substrait"
	"accel/vector"
)

// buildEntry indexes every column of the fixture's only file, and returns whether that needed a new entry.
func (f *fixture) buildEntry() bool {
	split := f.input.Splits[0]
	split.EntryPath, f.input.IndexedColumns = split.LocalPath+".idx", vector.Iota(len(f.rel.Schema))
	rel := &substrait.IndexBuild{Scan: f.rel}
	rel.Schema = []vector.Type{vector.Binary.Type(), vector.String.Type()}
	for i, t := range f.rel.Schema {
		rel.Columns = append(rel.Columns, field(i, t))
	}
	indexer, err := scan.NewIndexer(f.Env, rel)
	require.NoError(f.T, err)
	parts, err := f.Drain(indexer)
	require.NoError(f.T, err)
	var entry []byte
	for _, part := range parts {
		require.Nil(f.T, part[1])
		entry = append(entry, part[0].(string)...)
	}
	if entry != nil {
		require.NoError(f.T, os.WriteFile(split.EntryPath, entry, 0o600))
	}
	return entry != nil
}

var textParts = []string{
	"Time", "out", " ", "%", "_", `\`, ".", "é", "É", "\u212a", "\u0130", "日本", "😀", "\x00", "\n",
}

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(6) {
		text += textParts[r.IntN(len(textParts))] + fmt.Sprintf("%X", r.IntN(1<<12))[:r.IntN(2)]
	}
	return text + fmt.Sprintf("%x", r.IntN(1<<20))
}

func randomSearch(r *rand.Rand, table parquettest.Table, depth int) substrait.Expr {
	if choice := r.IntN(10); choice < 3 && depth > 0 {
		left, right := randomSearch(r, table, depth-1), randomSearch(r, table, depth-1)
		return []substrait.Expr{call("and", left, right), call("or", left, right), call("not", left)}[choice]
	}
	value := func(column int) any { return table.Rows[r.IntN(len(table.Rows))][column] }
	text, isPresent := value(0).(string)
	if i := r.IntN(len(table.Types)); r.IntN(3) == 0 || !isPresent {
		return compare(substrait.In, field(i, table.Types[i]), value(i), value(i))
	}
	var column substrait.Expr = field(0, table.Types[0])
	if r.IntN(3) == 0 {
		lower := &substrait.Call{Name: "lower", Args: []substrait.Expr{column}, Typ: column.Type()}
		lower.Options = map[string]string{"icu_root": "true"}
		column, text = lower, strings.ToLower(strings.ReplaceAll(text, "\u0130", "i\u0307"))
	}
	runes := []rune(text)
	cut := r.IntN(len(runes))
	head, tail := string(runes[:cut]), string(runes[cut+1:])
	escape := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace
	choices := [][2]string{
		{"equal", text}, {"startswith", head}, {"endswith", tail}, {"contains", tail},
		{"like", escape(head) + "_" + escape(tail)}, {"like", "%" + escape(tail)}, {"like_any", escape(head) + "%"},
		{"rlike", "(?is)" + regexp.QuoteMeta(head) + ".(none|" + regexp.QuoteMeta(tail) + ")(more)?"},
	}
	choice := choices[r.IntN(len(choices))]
	return call(choice[0], column, &substrait.Literal{Value: choice[1], Typ: column.Type()})
}

func TestASearchIndexKeepsExactlyTheRowsThatPass(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	types := []vector.Type{vector.String.Type(), vector.Int64.Type(), vector.Int16.Type(), vector.DecimalOf(30, 2)}
	table := parquettest.NewTable(types, nil)
	for range 9000 {
		row := []any{randomText(r), r.Int64(), int16(r.Int()), vector.Int128Of(-r.Int64N(1 << 40))}
		row[r.IntN(len(row))] = nil
		table.Rows = append(table.Rows, row)
	}
	var skipped int64
	for _, options := range [][]parquet.WriterProperty{indexed(4000, 500), {parquet.WithMaxRowGroupLength(1100)}} {
		f := newFixture(t, table)
		f.addLocal(table.Write(t, options...))
		f.BatchRows = 700
		require.True(t, f.buildEntry())
		for range 100 {
			filter := randomSearch(r, table, 2)
			f.input.IndexedColumns = nil
			want, err := f.Drain(f.build(filter))
			require.NoError(t, err)
			f.input.IndexedColumns = vector.Iota(len(types))
			f.require(f.build(filter), want, filter.String())
		}
		require.Zero(t, f.Metrics["splits_not_indexed"])
		skipped += f.Metrics["rows_skipped_by_search_index"]
	}
	require.Greater(t, skipped, int64(200*len(table.Rows)/3))
}

func TestAnEntryServesOnlyItsOwnFile(t *testing.T) {
	table := parquettest.NewTable([]vector.Type{vector.Int64.Type()}, nil)
	for i := range int64(4000) {
		table.Rows = append(table.Rows, []any{i%2*10_000 + i})
	}
	write := func() []byte { return table.Write(t, indexed(4000, 1000, parquet.WithDictionaryDefault(false))...) }
	f := newFixture(t, table)
	split, filter := f.addLocal(write()), compare("equal", field(0, table.Types[0]), int64(9999))
	require.True(t, f.buildEntry())
	require.False(t, f.buildEntry())
	f.require(f.build(filter), nil)
	require.EqualValues(t, 1, f.Metrics["files_skipped_by_search_index"])

	// The new file has the same size, footer and time of modification.
	table.Rows[1500][0] = int64(9999)
	before, err := os.Stat(split.LocalPath)
	require.NoError(t, err)
	replacement := write()
	require.True(t, slices.Equal(replacement[len(replacement)-300:], f.files[0][len(replacement)-300:]))
	require.NoError(t, os.WriteFile(split.LocalPath, replacement, 0o600))
	require.NoError(t, os.Chtimes(split.LocalPath, before.ModTime(), before.ModTime()))
	f.require(f.build(filter), table.Rows[1500:1501])
	require.EqualValues(t, 1, f.Metrics["entries_stale"])

	require.True(t, f.buildEntry())
	entry, err := os.ReadFile(split.EntryPath)
	require.NoError(t, err)
	clear(entry[:len(entry)*3/4])
	require.NoError(t, os.WriteFile(split.EntryPath, entry, 0o600))
	filter = compare(substrait.In, field(0, table.Types[0]), int64(9999), int64(2), int64(4), int64(6))
	f.require(f.build(filter), [][]any{table.Rows[2], table.Rows[4], table.Rows[6], table.Rows[1500]})
	require.EqualValues(t, 1, f.Metrics["entries_corrupt"])
	require.True(t, f.buildEntry())
}
