package aggregate_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/vector"
	"accel/vector/simd"
	"accel/vector/vectortest"
)

// generated is an input of full batches. The function fill writes each batch in place, given the number of its
// first row.
type generated struct {
	builders  []*vector.Builder
	batch     vector.Batch
	fill      func(columns []*vector.Builder, first int)
	row, rows int
}

func generate(t testing.TB, types []vector.Type, rows int, fill func([]*vector.Builder, int)) *generated {
	builders := vector.NewBuilders(vectortest.Memory(t), types)
	for _, builder := range builders {
		builder.Reset(vector.MaxRows)
	}
	batch := vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(vector.MaxRows)}
	return &generated{builders: builders, fill: fill, rows: rows, batch: batch}
}

func (g *generated) Next() (*vector.Batch, error) {
	if g.row >= g.rows {
		return nil, nil
	}
	g.fill(g.builders, g.row)
	g.row += vector.MaxRows
	return &g.batch, nil
}

func (g *generated) Close() {}

// keyed fills a bigint key and a column of row numbers.
func keyed(key func(row int) int64) func([]*vector.Builder, int) {
	return func(columns []*vector.Builder, first int) {
		keys, values := vector.Values[int64](&columns[0].Vector), vector.Values[int64](&columns[1].Vector)
		for i := range keys {
			keys[i], values[i] = key(first+i), int64(first+i)
		}
	}
}

func scattered(domain uint64) func(int) int64 {
	return func(row int) int64 { return int64((simd.HashWord(uint64(row), 1) >> 32) * domain >> 32) }
}

// longKeys fills a string key that repeats after period rows, and a column of row numbers.
func longKeys(period int) func([]*vector.Builder, int) {
	key := []byte("a key of some length ")
	return func(columns []*vector.Builder, first int) {
		keys := vector.Values[vector.View](columns[0].Reset(vector.MaxRows))
		values := vector.Values[int64](&columns[1].Vector)
		for i := range keys {
			key = strconv.AppendInt(key[:21], int64((first+i)%period), 10)
			keys[i], values[i] = columns[0].NewView(key), int64(first+i)
		}
	}
}

// each calls visit with every output batch of an operator, and returns the number of rows.
func each(t testing.TB, operator op.Operator, visit func(*vector.Batch)) (rows int) {
	defer operator.Close()
	for {
		batch, err := operator.Next()
		if err != nil {
			t.Fatal(err)
		}
		if batch == nil {
			return rows
		}
		rows += batch.Count()
		visit(batch)
	}
}

func TestSmallMemory(t *testing.T) {
	const groups, limit = 50 * vector.MaxRows, 4 << 20
	for _, plan := range []string{"complete", "two stages"} {
		r := optest.NewRun(t, 0, limit)
		r.Memory.Grace = 0
		q := query{types: []vector.Type{text, long}, keys: 1}
		q.measures = []measure{endOf("first", false, q.field(1)), endOf("last", false, q.field(1)), sumOf(q.field(1))}
		input := generate(t, q.types, 3*groups, longKeys(groups))
		rows := each(t, q.build(r, input, plans[plan]...), func(batch *vector.Batch) {
			require.LessOrEqual(t, r.Memory.Used(), int64(limit))
			for _, row := range vectortest.Rows(batch) {
				k, _ := strconv.ParseInt(row[0].(string)[21:], 10, 64)
				if row[1] != k || row[2] != k+2*groups || row[3] != 3*(k+groups) {
					t.Fatal("wrong group", row)
				}
			}
		})
		require.Equal(t, groups, rows)
		require.Positive(t, r.Metrics["spilled_bytes"])
		require.Less(t, r.Memory.Used(), int64(512<<10), "state is freed at the end")
	}
}

func TestPartialAdaptsToItsInput(t *testing.T) {
	const rows = 256 * vector.MaxRows
	for name, c := range map[string]struct {
		key                  func(int) int64
		mostOut, leastPassed int
		mostMemory           int64
	}{
		"unique keys pass through": {scattered(1 << 32), rows, rows * 3 / 4, 16 << 20},
		"clusters are reduced":     {func(row int) int64 { return int64(row/2) * 1000 }, rows/2 + 100, 0, 16 << 20},
		"a cycle is noticed":       {func(row int) int64 { return int64(row % 100_000) }, rows * 3 / 4, 0, 16 << 20},
		"moderately many keys fit": {scattered(200_000), 200_000, 0, 32 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			r := optest.NewRun(t, 0, optest.Unlimited)
			q := query{types: []vector.Type{long, long}, keys: 1, measures: []measure{countOf()}}
			var counted int64
			input := generate(t, q.types, rows, keyed(c.key))
			out := each(t, q.build(r, input, plans["two stages"][0]), func(batch *vector.Batch) {
				for _, row := range batch.Positions() {
					counted += batch.Columns[1].Value(int(row)).(int64)
				}
			})
			require.EqualValues(t, rows, counted)
			require.LessOrEqual(t, out, c.mostOut)
			require.GreaterOrEqual(t, r.Metrics["passed_through_rows"], int64(c.leastPassed))
			require.EqualValues(t, out, r.Metrics["groups"]+r.Metrics["passed_through_rows"])
			require.Less(t, r.PeakMemory(), c.mostMemory)
		})
	}
}

func TestWideRowsMakeSmallBatches(t *testing.T) {
	for wide := range 2 {
		r := optest.NewRun(t, 0, optest.Unlimited)
		q := query{types: []vector.Type{text, text}, keys: 1}
		q.measures = []measure{extremeOf("max", 1, q.field(1))}
		rows := make([][]any, 100)
		for i := range rows {
			rows[i] = []any{strconv.Itoa(i), ""}
			rows[i][wide] = strings.Repeat("x", 50_000) + strconv.Itoa(i)
		}
		require.Equal(t, len(rows), each(t, q.build(r, r.Source(q.types, rows), stage{}), func(batch *vector.Batch) {
			require.Less(t, batch.DeepSize(), 3*vector.TargetBytes/2)
		}))
	}
}

// pricingSummary resembles TPC-H Q1: a few groups, with sums and averages of decimals that fit in 64 bits.
func pricingSummary(t testing.TB, keys, rows int) (query, *generated) {
	money, product := vector.DecimalOf(12, 2), vector.DecimalOf(38, 6)
	types := []vector.Type{long, money, money, money, product, product}
	q := query{types: types, keys: keys, measures: []measure{countOf()}}
	for i := range 5 {
		q.measures = append(q.measures, sumOf(q.field(i+1)))
	}
	q.measures = append(q.measures, avgOf(q.field(1)), avgOf(q.field(2)), avgOf(q.field(3)))
	r := rand.New(rand.NewPCG(1, 2))
	input := generate(t, q.types, rows, func([]*vector.Builder, int) {})
	for i, column := range input.builders {
		if column.Type.Equal(product) {
			column.ResetNarrow(vector.MaxRows)
		}
		for row := range vector.MaxRows {
			vector.Values[int64](&column.Vector)[row] = r.Int64N([]int64{4, 1e9}[min(i, 1)])
		}
	}
	return q, input
}

func TestNoAllocationPerBatch(t *testing.T) {
	allocations := func(batches int) float64 {
		r := optest.NewRun(t, 0, optest.Unlimited)
		return testing.AllocsPerRun(1, func() {
			q, input := pricingSummary(t, 1, batches*vector.MaxRows)
			each(t, q.build(r, input, stage{}), func(*vector.Batch) {})
		})
	}
	require.InDelta(t, allocations(2), allocations(402), 200)
}

// cpuTime returns the process's CPU time in nanoseconds, which other load on the machine distorts less than wall
// time.
func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func BenchmarkAggregate(b *testing.B) {
	const rows = 1 << 22
	run := func(name string, limit int64, s stage, setUp func() (query, *generated)) {
		b.Run(name, func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				q, input := setUp()
				r := optest.NewRun(b, 0, limit)
				each(b, q.build(r, input, s), func(*vector.Batch) {})
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N*rows), "cpu-ns/row")
		})
	}
	byKey := func(function func(q query) measure, key func(int) int64) func() (query, *generated) {
		return func() (query, *generated) {
			q := query{types: []vector.Type{long, vector.DecimalOf(12, 2)}, keys: 1}
			q.measures = []measure{function(q)}
			return q, generate(b, q.types, rows, keyed(key))
		}
	}
	sum := func(q query) measure { return sumOf(q.field(1)) }
	avg := func(q query) measure { return avgOf(q.field(1)) }
	partial := plans["two stages"][0]
	run("ungrouped", optest.Unlimited, partial, func() (query, *generated) { return pricingSummary(b, 0, rows) })
	run("few groups", optest.Unlimited, partial, func() (query, *generated) { return pricingSummary(b, 1, rows) })
	run("clustered", optest.Unlimited, partial, byKey(sum, func(row int) int64 { return int64(row) &^ 3 }))
	run("scattered", optest.Unlimited, stage{}, byKey(avg, scattered(2e6)))
	run("unique", optest.Unlimited, partial, byKey(sum, scattered(1<<32)))
	run("spilled strings", 32<<20, stage{}, func() (query, *generated) {
		q := query{types: []vector.Type{text, long}, keys: 1}
		return q, generate(b, q.types, rows, longKeys(rows))
	})
}
