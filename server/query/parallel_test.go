package query

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/invariants"
	"accel/memory"
	"accel/parquet/parquettest"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
	"accel/spill"
	"accel/substrait"
	"accel/vector"
)

// fourWorkers divides even the small files of these tests.
var oneCore, fourWorkers = OnCores(1), substrait.Parallelism{Workers: 4, MorselBytes: 2 << 10}

// randomTables writes tables of a key and a value, both with nulls. The table "few" is too small to divide.
func randomTables(t *testing.T) Folder {
	dir, r, long := t.TempDir(), rand.New(rand.NewPCG(1, 1)), vector.Int64.Type()
	number := func(limit int64) any {
		if r.IntN(20) == 0 {
			return nil
		}
		return r.Int64N(limit)
	}
	write := func(name string, files, rows int, keys int64, options ...format.WriterProperty) {
		require.NoError(t, os.Mkdir(filepath.Join(dir, name), 0o700))
		for file := range files {
			values := make([][]any, rows)
			for i := range values {
				values[i] = []any{number(keys), number(1000)}
			}
			data := parquettest.NewTable([]vector.Type{long, long}, values).Write(t, options...)
			require.NoError(t, os.WriteFile(filepath.Join(dir, name, fmt.Sprint(file, ".parquet")), data, 0o600))
		}
	}
	write("large", 3, 4000, 6000, format.WithMaxRowGroupLength(1500))
	write("paged", 1, 5000, 9000, format.WithDataPageSize(1<<10), format.WithPageIndexEnabled(true))
	write("few", 1, 30, 6000)
	tables, err := OpenFolder(dir)
	require.NoError(t, err)
	return tables
}

func pairs(table string) string { return Read(2, `"namedTable": {"names": ["`+table+`"]}`) }

// keeping adds an emit of two columns to a relation.
func keeping(rel string, first, second int) string {
	kind, rest, _ := strings.Cut(rel, ": {")
	return fmt.Sprintf(`%s: {"common": {"emit": {"outputMapping": [%d, %d]}}, %s`, kind, first, second, rest)
}

func joined(kind, left, right, condition string) string {
	return fmt.Sprintf(`{"join": {"type": "JOIN_TYPE_%s", "left": %s, "right": %s, "expression": %s}}`,
		kind, left, right, condition)
}

// totals aggregates the second column by the keys, with one call for each function.
func totals(input, keys string, functions ...string) string {
	for i, name := range functions {
		functions[i] = `{"measure": {` + Invoke(name, Field(1)) + `, "phase": "AGGREGATION_PHASE_INITIAL_TO_RESULT"}}`
	}
	return fmt.Sprintf(`{"aggregate": {"input": %s, "groupings": [{"groupingExpressions": [%s]}], "measures": [%s]}}`,
		input, keys, strings.Join(functions, ", "))
}

func firstRows(input string, n int) string {
	return fmt.Sprintf(`{"fetch": {"input": %s, "offset": 3, "count": %d}}`, input, n)
}

// ordered sorts by both columns, so that equal rows are the only ties.
func ordered(input string) string {
	key := func(i int) string { return `{"expr": ` + Field(i) + `, "direction": "SORT_DIRECTION_ASC_NULLS_LAST"}` }
	return `{"sort": {"input": ` + input + `, "sorts": [` + key(0) + `, ` + key(1) + `]}}`
}

// randomPairs returns a random relation of two columns.
func randomPairs(r *rand.Rand, depth int) string {
	if depth == 0 {
		return pairs([]string{"large", "large", "paged", "paged", "few"}[r.IntN(5)])
	}
	input := func() string { return randomPairs(r, r.IntN(depth)) }
	below := randomPairs(r, depth-1)
	switch r.IntN(12) {
	case 0:
		return Filter(below, Call("lt", Field(r.IntN(2)), Int([]int{0, 5, 700}[r.IntN(3)])))
	case 1, 2:
		return totals(below, Field(0), []string{"sum", "count"}[r.IntN(2)])
	case 3:
		return totals(below, "", "count", "sum")
	case 4:
		return `{"set": {"op": "SET_OP_UNION_ALL", "inputs": [` + below + `, ` + input() + `]}}`
	case 5:
		return firstRows(ordered(below), 2000)
	case 6:
		return firstRows(pairs("large"), 5000)
	}
	// Grouping one side keeps the join's output small, whatever the other side's keys are.
	sides := []string{below, totals(input(), Field(0), "count")}
	if r.IntN(2) == 0 {
		sides[1] = randomPairs(r, 0)
	}
	r.Shuffle(2, func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
	condition := Call("equal", Field(0), Field(2))
	switch r.IntN(4) {
	case 0:
		condition = Call("and", condition, Call("lt", Field(1), Field(3)))
	case 1:
		condition = Call("equal", Call("add", Field(0), Int(1)), Field(2))
	}
	kind := []string{"INNER", "LEFT", "RIGHT", "OUTER", "LEFT_SEMI", "LEFT_ANTI"}[r.IntN(6)]
	if strings.Contains(kind, "_") {
		return joined(kind, sides[0], sides[1], condition)
	}
	return keeping(joined(kind, sides[0], sides[1], condition), 2*r.IntN(2), 1+2*r.IntN(2))
}

// outcome is what a plan gave, with the metrics of the operators above the workers.
type outcome struct {
	rows    []string
	err     error
	metrics map[string]int64
}

// runWith runs a plan, and checks that it leaves no memory and no file behind.
func runWith(t *testing.T, tables Folder, rel string, size substrait.Parallelism, source memory.Source) (got outcome) {
	q, err := Prepare(Plan(rel), tables)
	require.NoError(t, err)
	require.NoError(t, q.Refusal(), rel)
	dir, account := t.TempDir(), memory.NewAccount(source)
	store := spill.NewStore([]string{dir})
	tree, err := q.build(t.Context(), Resources{Spill: store, Parallelism: size}, account)
	for err == nil {
		var batch *vector.Batch
		if batch, err = tree.Rows.Next(); batch == nil {
			break
		}
		for _, row := range batch.Positions() {
			got.rows = append(got.rows, fmt.Sprint(batch.Columns[0].Value(int(row)), batch.Columns[1].Value(int(row))))
		}
	}
	got.err, got.metrics = err, map[string]int64{}
	for _, node := range tree.Metrics() {
		for name, value := range node.Values {
			got.metrics[name] += value
		}
	}
	tree.Close()
	account.Close()
	store.Close()
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
	return got
}

// refusing is a limit that refuses one request, which then looks like a shortage of memory.
type refusing struct {
	*memory.Limit
	untilRefusal int
}

func (s *refusing) Acquire(n int64) (int64, error) {
	if s.untilRefusal--; s.untilRefusal == 0 {
		return 0, nil
	}
	return s.Limit.Acquire(n)
}

func TestWorkersGiveTheRowsOfOneCore(t *testing.T) {
	tables, workers, serialRuns := randomTables(t), int64(0), int64(0)
	for seed := range uint64(30 + 120*vector.Bit(invariants.Enabled)) { // The race detector's build gets fewer.
		r := rand.New(rand.NewPCG(seed, 2))
		rel, sorted := randomPairs(r, 1+r.IntN(3)), r.IntN(3) == 0
		if sorted {
			rel = ordered(rel)
		}
		limit := &refusing{Limit: memory.NewLimit(4 << 30), untilRefusal: r.IntN(30) * r.IntN(2)}
		want, got := runWith(t, tables, rel, oneCore, limit.Limit), runWith(t, tables, rel, fourWorkers, limit)
		require.NoError(t, errors.Join(want.err, got.err), "seed %d", seed)
		require.Zero(t, limit.Granted())
		if !sorted {
			slices.Sort(want.rows)
			slices.Sort(got.rows)
		}
		require.True(t, slices.Equal(want.rows, got.rows), "seed %d", seed)
		workers, serialRuns = workers+got.metrics["workers"], serialRuns+got.metrics["serial_runs"]
	}
	require.Greater(t, workers, int64(50))
	require.Positive(t, serialRuns)
}

func TestWorkersThatOutgrowTheMemoryLeaveTheQueryToOneCore(t *testing.T) {
	if !invariants.Enabled {
		t.Skip("it is too slow for the race detector, whose build has no tag")
	}
	// The partial sums of these 4.8 million pairs do not fit.
	shifted := func(column, bits int) string { return Call("multiply", Field(column), Int(1<<bits)) }
	key := Call("add", shifted(0, 40), Call("add", shifted(1, 20), Field(2)))
	tables, many := randomTables(t), keeping(Project(Cross(pairs("large"), firstRows(pairs("paged"), 400)), key), 4, 3)
	rel, limit := totals(totals(many, Field(0), "sum"), "", "count", "sum"), memory.NewLimit(130<<20)
	want, got := runWith(t, tables, rel, oneCore, limit), runWith(t, tables, rel, fourWorkers, limit)
	require.NoError(t, got.err)
	require.Equal(t, want.rows, got.rows)
	require.EqualValues(t, 2, got.metrics["workers"])
	require.EqualValues(t, 1, got.metrics["serial_runs"])
	require.Zero(t, limit.Granted())
}

func TestWhatStaysOnOneCore(t *testing.T) {
	tables := randomTables(t)
	workers := func(rel string) int64 {
		got := runWith(t, tables, rel, fourWorkers, memory.NewLimit(4<<30))
		require.NoError(t, got.err)
		return got.metrics["workers"]
	}
	mean := totals(pairs("large"), Field(0), "avg")
	require.Positive(t, workers(mean))
	require.Zero(t, workers(joined("LEFT_SEMI", mean, mean, Call("equal", Field(1), Field(3)))), "equal means")
	require.Zero(t, workers(firstRows(pairs("large"), 10)), "a limit without a sort")
	require.Zero(t, workers(pairs("few")), "a small table")
	require.Zero(t, workers(Cross(pairs("large"), Values(1, 7))), "a join with the client's rows")
}

func TestAWorkersErrorEndsTheQuery(t *testing.T) {
	failing := keeping(Project(pairs("large"), Call("divide", Int(1), Field(1))), 0, 2)
	tables, join := randomTables(t), joined("OUTER", failing, failing, Call("equal", Field(0), Field(2)))
	for _, rel := range []string{failing, totals(failing, Field(0), "sum"), join} {
		limit := memory.NewLimit(4 << 30)
		want, got := runWith(t, tables, rel, oneCore, limit), runWith(t, tables, rel, fourWorkers, limit)
		require.Error(t, want.err)
		require.EqualError(t, got.err, want.err.Error())
		require.Zero(t, limit.Granted())
	}
}

// cancelling is a limit that cancels its query at one request.
type cancelling struct {
	*memory.Limit
	untilCancel int
	cancel      context.CancelFunc
}

func (c *cancelling) Acquire(n int64) (int64, error) {
	if c.untilCancel--; c.untilCancel == 0 {
		c.cancel()
	}
	return c.Limit.Acquire(n)
}

func TestCancellingStopsTheWorkers(t *testing.T) {
	// The product has over a trillion rows, so only a cancellation ends it.
	large := pairs("large")
	endless := Cross(Cross(large, totals(large, Field(0), "sum")), Cross(large, pairs("few")))
	q, err := Prepare(Plan(endless), randomTables(t))
	require.NoError(t, err)
	for request := 1; request < 30; request++ {
		ctx, cancel := context.WithCancel(t.Context())
		limit := &cancelling{memory.NewLimit(4 << 30), request, cancel}
		with := Resources{Memory: limit, Spill: spill.NewStore([]string{t.TempDir()}), Parallelism: fourWorkers}
		err := q.Stream(ctx, with, func(arrow.RecordBatch) error { cancel(); return nil })
		require.ErrorIs(t, err, context.Canceled)
		require.Zero(t, limit.Granted())
	}
}
