package window_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	_ "accel/expr/functions"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/window"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// The input is a partition key, an order key, a number and a text.
var (
	long, text = vector.Int64.Type(), vector.String.Type()
	schema     = []vector.Type{long, long, long, text}
	columns    = substrait.Fields(schema)
	ordering   = substrait.Ordering{
		Partition: columns[:1], Order: []substrait.SortKey{{Expr: columns[1], NullsFirst: true}},
	}
)

func sortedRows(r *rand.Rand, n int) [][]any {
	partitions, rows := 1+r.Int64N(8), make([][]any, n)
	number := func(limit int64) any {
		if r.IntN(8) == 0 {
			return nil
		}
		return r.Int64N(limit)
	}
	for i := range rows {
		rows[i] = []any{number(partitions), number(20), number(100), vectortest.Random(r, text)}
	}
	slices.SortStableFunc(rows, func(a, b []any) int { return vectortest.Compare(a[:2], b[:2]) })
	return rows
}

func call(name string, t vector.Type, args ...substrait.Expr) *substrait.Call {
	return &substrait.Call{Name: name, Typ: t, Args: args}
}

func ignoringNulls(name string) *substrait.Call {
	c := call(name, long, columns[2], two())
	c.Options = map[string]string{"ignore_nulls": "true"}
	return c
}

func two() substrait.Expr { return &substrait.Literal{Value: int32(2), Typ: vector.Int32.Type()} }

func randomBound(r *rand.Rand, isRange bool) substrait.FrameBound {
	switch distance := r.Int64N(9) - 4; {
	case r.IntN(3) == 0:
		return substrait.FrameBound{Unbounded: true}
	case isRange && distance != 0:
		value := call("add", long, columns[1], &substrait.Literal{Value: distance, Typ: long})
		return substrait.FrameBound{Offset: distance, Value: value}
	default:
		return substrait.FrameBound{Offset: distance}
	}
}

func plan(r *rand.Rand) *substrait.Window {
	rel := planOf()
	integer, double := vector.Int32.Type(), vector.Float64.Type()
	for _, c := range []*substrait.Call{
		call("row_number", integer), call("rank", integer), call("percent_rank", double), call("cume_dist", double),
		call("ntile", integer, two()),
		call("lag", text, columns[3], two()), call("lead", long, columns[2], two(), columns[1]),
		call("nth_value", text, columns[3], two()),
		ignoringNulls("lag"), ignoringNulls("lead"), ignoringNulls("nth_value"),
		call("sum", long, columns[2]), call("count", long, columns[2]), call("max", text, columns[3]),
	} {
		isRange := r.IntN(2) == 0
		rel.Calls = append(rel.Calls, substrait.WindowCall{
			Call: c, Range: isRange, Lower: randomBound(r, isRange), Upper: randomBound(r, isRange),
		})
	}
	return rel
}

// reference works out one call for row i of a partition, from the definitions.
func reference(c substrait.WindowCall, partition [][]any, i int) any {
	beyond := func(j int, bound substrait.FrameBound) int {
		switch key := partition[i][1]; {
		case bound.Unbounded:
			return 0
		case !c.Range:
			return j - i - int(bound.Offset)
		case key == nil:
			return vectortest.Compare(partition[j][1], nil)
		default:
			return vectortest.Compare(partition[j][1], key.(int64)+bound.Offset)
		}
	}
	var sum, largest, second any
	var earlier, later, inFrame []any
	var before, upTo, seen, count int
	for j, row := range partition {
		order := vectortest.Compare(row[1], partition[i][1])
		before, upTo = before+vector.Bit(order < 0), upTo+vector.Bit(order <= 0)
		if row[2] != nil && j < i {
			earlier = slices.Insert(earlier, 0, row[2])
		} else if row[2] != nil && j > i {
			later = append(later, row[2])
		}
		if beyond(j, c.Lower) < 0 || beyond(j, c.Upper) > 0 {
			continue
		}
		if seen++; seen == 2 {
			second = row[3]
		}
		if vectortest.Compare(row[3], largest) > 0 {
			largest = row[3]
		}
		if row[2] != nil {
			total, _ := sum.(int64)
			sum, count, inFrame = total+row[2].(int64), count+1, append(inFrame, row[2])
		}
	}
	if c.Call.Options != nil {
		return append(map[string][]any{"lag": earlier, "lead": later, "nth_value": inFrame}[c.Call.Name], nil, nil)[1]
	}
	n, lag, lead := len(partition), any(nil), partition[i][1]
	if i >= 2 {
		lag = partition[i-2][3]
	}
	if i+2 < n {
		lead = partition[i+2][2]
	}
	return map[string]any{
		"row_number": int32(i + 1), "rank": int32(before + 1), "percent_rank": float64(before) / float64(max(n-1, 1)),
		"cume_dist": float64(upTo) / float64(n), "ntile": int32(1 + vector.Bit(i >= (n+1)/2)),
		"lag": lag, "lead": lead, "nth_value": second, "sum": sum, "count": int64(count), "max": largest,
	}[c.Call.Name]
}

func expected(calls []substrait.WindowCall, rows [][]any) [][]any {
	want := [][]any{}
	for i, row := range rows {
		partition := slices.DeleteFunc(slices.Clone(rows), func(other []any) bool { return other[0] != row[0] })
		first := slices.IndexFunc(rows, func(other []any) bool { return other[0] == row[0] })
		row = slices.Clone(row)
		for _, c := range calls {
			row = append(row, reference(c, partition, i-first))
		}
		want = append(want, row)
	}
	return want
}

func build(rel *substrait.Window, rows [][]any) func(*optest.Run) op.Operator {
	return func(run *optest.Run) op.Operator {
		operator, err := window.New(run.Env, rel, run.Source(schema, rows))
		require.NoError(run.T, err)
		return operator
	}
}

func TestEveryFunctionOverRandomFrames(t *testing.T) {
	for seed := range uint64(120) {
		run := optest.NewRun(t, seed, optest.Unlimited)
		run.BatchRows = []int{1, 7, 32, 4096}[seed%4]
		rel, rows := plan(run.Rand), sortedRows(run.Rand, run.Rand.IntN(120))
		got, err := run.Drain(build(rel, rows)(run))
		require.NoError(t, err)
		require.Equal(t, expected(rel.Calls, rows), got, "seed %d", seed)
	}
}

func TestSpillsAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	rel, rows := plan(r), sortedRows(r, 50)
	for _, row := range rows {
		row[0] = nil
	}
	slices.SortStableFunc(rows, func(a, b []any) int { return vectortest.Compare(a[1], b[1]) })
	want := expected(rel.Calls, rows)
	optest.Check(t, build(rel, rows), func(t testing.TB, got [][]any) { require.Equal(t, want, got) })
}

func TestGroupLimitKeepsTheBestRanks(t *testing.T) {
	rows := sortedRows(rand.New(rand.NewPCG(6, 0)), 60)
	for _, name := range []string{"row_number", "rank"} {
		var want [][]any
		for _, row := range expected([]substrait.WindowCall{{Call: call(name, long)}}, rows) {
			if row[4].(int32) <= 3 {
				want = append(want, row[:4])
			}
		}
		t.Run(fmt.Sprint("by ", name), func(t *testing.T) {
			optest.Check(t, func(run *optest.Run) op.Operator {
				rel := &substrait.GroupLimit{Ordering: ordering, Function: name, Limit: 3}
				operator, err := window.NewGroupLimit(run.Env, rel, run.Source(schema, rows))
				require.NoError(t, err)
				return operator
			}, func(t testing.TB, got [][]any) { require.Equal(t, want, got) })
		})
	}
}
