package scan_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/operators/op"
	reader "accel/parquet"
	"accel/parquet/parquettest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func indexed(groupRows, pageRows int64, more ...parquet.WriterProperty) []parquet.WriterProperty {
	return append(more, parquet.WithMaxRowGroupLength(groupRows), parquet.WithBatchSize(pageRows),
		parquet.WithDataPageSize(1), parquet.WithPageIndexEnabled(true))
}

func randomCondition(r *rand.Rand, columns []*substrait.Field, depth int) substrait.Expr {
	column := columns[r.IntN(len(columns))]
	value := func() any { return vectortest.Random(r, column.Typ) }
	switch choice := r.IntN(10); {
	case choice < 4 && depth > 0:
		operator := []string{"and", "and", "and", "or"}[choice]
		return call(operator, randomCondition(r, columns, depth-1), randomCondition(r, columns, depth-1))
	case choice == 4:
		return call([]string{"isnull", "isnotnull"}[r.IntN(2)], column)
	case choice == 5:
		return compare(substrait.In, column, value(), value(), value())
	case choice == 7:
		return call("not", compare([]string{"equal", substrait.In}[r.IntN(2)], column, value()))
	case choice == 6 && column.Typ.Kind == vector.String:
		return compare("startswith", column, value())
	}
	name := []string{"equal", "equal_null_safe", "less", "less_or_equal", "greater", "greater_or_equal"}[r.IntN(6)]
	condition := compare(name, column, value()).(*substrait.Call)
	if r.IntN(3) == 0 {
		slices.Reverse(condition.Args)
	}
	return condition
}

func TestFiltersKeepExactlyTheRowsThatPass(t *testing.T) {
	types := slices.DeleteFunc(slices.Clone(vectortest.Types), func(t vector.Type) bool {
		return t.Kind == vector.Null
	})
	var columns []*substrait.Field
	for i, t := range types {
		if !t.Nested() {
			columns = append(columns, field(i, t))
		}
	}
	totals := op.Metrics{}
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 1))
		table := parquettest.NewTable(types, vectortest.RandomRows(r, types, 120))
		data := table.Write(t, indexed([]int64{6, 24, 120}[seed%3], 3, parquet.WithDictionaryDefault(seed%2 == 0),
			parquet.WithBloomFilterEnabled(seed > 2), parquet.WithMaxBloomFilterBytes(64))...)
		f := newFixture(t, table)
		f.addLocal(data)
		// Otherwise a comparison with a floating-point zero would hand the split to Spark (see checkZeros).
		f.ReadAsSpark = false
		for range 100 {
			filter := randomCondition(r, columns, 3)
			f.BatchRows = []int{2, 16, vector.MaxRows}[r.IntN(3)]
			f.require(f.build(filter), f.filtered(table.Rows, filter), "seed %d: %s", seed, filter)
		}
		for name, count := range f.Metrics {
			totals[name] += count
		}
	}
	for _, cause := range []string{"statistics", "bloom_filters", "dictionaries", "page_index"} {
		require.Positive(t, totals["rows_skipped_by_"+cause], cause)
	}
}

func TestOnlyReadingAsSparkHandsOverAFilterOnTheOtherZero(t *testing.T) {
	// The values repeat, so that the writer keeps its dictionary, by which Spark would prune.
	table := parquettest.NewTable([]vector.Type{vector.Float64.Type()}, slices.Repeat([][]any{{0.0}, {1.0}}, 100))
	filter := compare("equal", field(0, table.Types[0]), math.Copysign(0, -1))
	for readAsSpark, splits := range map[bool]int{false: 0, true: 1} {
		f := newFixture(t, table)
		f.ReadAsSpark, f.hostRows = readAsSpark, table.Rows
		f.addLocal(table.Write(t))
		rows, err := f.Drain(f.build(filter))
		require.NoError(t, err)
		require.Equal(t, slices.Repeat(table.Rows[:1], 100), rows)
		require.EqualValues(t, splits, f.Metrics["host_splits"])
	}
}

func TestEachKindOfMetadataSkips(t *testing.T) {
	table := sorted(10_000)
	data := table.Write(t, indexed(1000, 100,
		parquet.WithDictionaryDefault(false), parquet.WithDictionaryFor("c1", true),
		parquet.WithBloomFilterEnabledFor("c2", true), parquet.WithBloomFilterNDVFor("c2", 4000))...)
	for _, c := range []struct {
		filter substrait.Expr
		want   op.Metrics
	}{
		{all(compare("greater", id, int64(4249)), compare("less", id, int64(4400))),
			op.Metrics{
				"row_groups_skipped_by_statistics": 9, "rows_skipped_by_page_index": 800,
				"pages_skipped_by_page_index": 3 * 8, "scanned_rows": 200,
			}},
		{call(substrait.In, id, &substrait.Set{Typ: id.Typ, Values: []any{int64(5), int64(9500)}}),
			op.Metrics{"row_groups_skipped_by_statistics": 8}},
		{compare("equal", number, table.Rows[5500][2]), op.Metrics{"row_groups_skipped_by_bloom_filters": 9}},
		{compare(substrait.In, label, "a label longer than a view 3", "b"),
			op.Metrics{"row_groups_skipped_by_dictionaries": 10, "files_skipped_by_dictionaries": 1}},
	} {
		f := newFixture(t, table)
		f.addLocal(data)
		f.require(f.build(c.filter), f.filtered(table.Rows, c.filter))
		for name, count := range c.want {
			require.Equal(t, count, f.Metrics[name], "%s of %s", name, c.filter)
		}
	}
}

func TestFieldsOfStructsSkip(t *testing.T) {
	rows := make([][]any, 1000)
	for i := range rows {
		rows[i] = []any{[]any{"x", []any{int64(i)}}}
	}
	rows[5][0], rows[6][0], rows[7][0] = nil, []any{"x", nil}, []any{"x", []any{nil}}
	table := parquettest.NewTable([]vector.Type{vector.StructOf(label.Typ, vector.StructOf(id.Typ))}, rows)
	data := table.Write(t, indexed(100, 10)...)
	var part substrait.Expr = field(0, table.Types[0])
	for _, i := range []int{1, 0} {
		options := map[string]string{"ordinal": strconv.Itoa(i)}
		part = &substrait.Call{
			Name: "get_struct_field", Args: []substrait.Expr{part}, Typ: part.Type().Children[i], Options: options,
		}
	}
	value := &substrait.Literal{Value: int64(555), Typ: id.Typ}
	for _, filter := range []substrait.Expr{call("isnull", part), call("equal", part, value)} {
		f := newFixture(t, table)
		f.addLocal(data)
		f.require(f.build(filter), f.filtered(rows, filter))
		require.EqualValues(t, 9, f.Metrics["row_groups_skipped_by_statistics"])
		require.EqualValues(t, 10, f.Metrics["scanned_rows"])
	}
}

func TestARuntimeFilterThatKeepsNullKeepsRowGroupsWithNulls(t *testing.T) {
	table := sorted(1000)
	table.Rows[950][0] = nil
	f := newFixture(t, table)
	f.addLocal(table.Write(t, indexed(100, 10)...))
	operator := f.build(nil)
	op.PushFilter(operator, 0, &multiples{of: 1, highest: 2, null: true})
	f.require(operator, append(table.Rows[:3:3], table.Rows[950]))
	require.EqualValues(t, 8, f.Metrics["row_groups_skipped_by_join_filters"])
	require.EqualValues(t, 20, f.Metrics["scanned_rows"])
}

func TestAHintSkipsButDoesNotFilter(t *testing.T) {
	table := sorted(100)
	f := newFixture(t, table)
	f.rel.Hint = all(call("unknown", label), compare("equal", id, int64(55)))
	f.addLocal(table.Write(t, parquet.WithMaxRowGroupLength(10)))
	f.require(f.build(nil), table.Rows[50:60])
}

func TestPagesWithoutSurvivorsAreNotDecompressed(t *testing.T) {
	table := sorted(2000)
	f := newFixture(t, table)
	f.addLocal(table.Write(t,
		parquet.WithBatchSize(100), parquet.WithDataPageSize(1), parquet.WithDictionaryDefault(false)))
	f.require(f.build(compare("equal", id, int64(1950))), table.Rows[1950:1951])
	require.EqualValues(t, 2*19, f.Metrics["pages_skipped_by_row_filters"])
}

// multiples is a runtime filter that keeps the multiples of a number, between lowest and highest.
type multiples struct {
	of, lowest, highest int64
	rows                int
	null                bool
}

func (m *multiples) Bounds() (lowest, highest any) { return m.lowest, m.highest }

func (m *multiples) wants(key any) bool {
	if key == nil {
		return m.null
	}
	return key.(int64)%m.of == 0 && reader.Compare(key, m.lowest) >= 0 && reader.Compare(key, m.highest) <= 0
}

func (m *multiples) Keep(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	m.rows += rows.Count()
	return slices.DeleteFunc(append(out[:0], rows.Positions()...), func(row int32) bool {
		return !m.wants(v.Value(int(row)))
	})
}

func TestRuntimeFiltersPruneAndDropRows(t *testing.T) {
	table := sorted(60_000)
	data := table.Write(t, indexed(20_000, 500, parquet.WithDictionaryDefault(false))...)
	run := func(key *multiples) *fixture {
		f := newFixture(t, table)
		f.addRemote(data)
		operator := f.build(nil)
		op.PushFilter(operator, 0, key)
		want := slices.DeleteFunc(slices.Clone(table.Rows), func(row []any) bool { return !key.wants(row[0]) })
		f.require(operator, want)
		return f
	}
	f := run(&multiples{of: 10, lowest: 21_000, highest: 21_999})
	require.EqualValues(t, 2, f.Metrics["row_groups_skipped_by_join_filters"])
	require.EqualValues(t, 900, f.Metrics["rows_removed_by_join_filters"])
	require.Less(t, f.Metrics["bytes_read"], int64(len(data)/5))

	useless := &multiples{of: 1, highest: 1 << 40}
	run(useless)
	require.Less(t, useless.rows, 20_000, "a filter that removes nothing stays on")
}
