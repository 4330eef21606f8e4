package window_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
)

var unbounded = substrait.FrameBound{Unbounded: true}

// numbered returns n rows in partitions of the given size. The order key and the number column both count from
// zero.
func numbered(n, size int) [][]any {
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{int64(i / size), int64(i), int64(i), ""}
	}
	return rows
}

func planOf(calls ...substrait.WindowCall) *substrait.Window {
	input := &substrait.HostInput{Node: substrait.Node{Schema: schema}}
	return &substrait.Window{Node: substrait.Node{Inputs: []substrait.Rel{input}}, Ordering: ordering, Calls: calls}
}

// visit runs the window and calls check for each output row, with the row's number, the result columns and the
// row's position in them.
func visit(
	run *optest.Run, rel *substrait.Window, rows [][]any, check func(i int, results []*vector.Vector, row int),
) {
	operator, done := build(rel, rows)(run), 0
	defer operator.Close()
	for b, err := operator.Next(); b != nil || err != nil; b, err = operator.Next() {
		require.NoError(run.T, err)
		for _, row := range b.Positions() {
			check(done, b.Columns[len(schema):], int(row))
			done++
		}
	}
	require.Len(run.T, rows, done)
}

func TestLongListsStayInBoundedMemory(t *testing.T) {
	const n, size = 9000, 4000
	lists := call("collect_list", vector.ListOf(long), columns[2])
	for name, frame := range map[string]substrait.WindowCall{
		"whole":     {Lower: unbounded, Upper: unbounded},
		"growing":   {Lower: unbounded, Upper: substrait.FrameBound{Offset: -2}},
		"shrinking": {Upper: unbounded},
		"sliding":   {Lower: substrait.FrameBound{Offset: -2000}},
	} {
		t.Run(name, func(t *testing.T) {
			run := optest.NewRun(t, 1, optest.Unlimited)
			frame.Call = lists
			rel := planOf(frame, substrait.WindowCall{Call: call("row_number", vector.Int32.Type())})
			visit(run, rel, numbered(n, size), func(i int, results []*vector.Vector, row int) {
				start, end := i/size*size, min(i/size*size+size, n)
				require.EqualValues(t, i-start+1, results[1].Value(row))
				if !frame.Lower.Unbounded {
					start = max(start, i+int(frame.Lower.Offset))
				}
				if !frame.Upper.Unbounded {
					end = max(start, i+int(frame.Upper.Offset)+1)
				}
				span := vector.Values[vector.Span](results[0])[row]
				require.EqualValues(t, end-start, span.Len)
				if span.Len > 0 {
					require.EqualValues(t, start, results[0].Children[0].Value(int(span.Offset)))
					require.EqualValues(t, end-1, results[0].Children[0].Value(int(span.Offset+span.Len-1)))
				}
			})
			require.Less(t, run.PeakMemory(), int64(40<<20))
		})
	}
}

// Each batch that is added to an aggregate's state makes a reservation, so counting reservations measures the work.
func TestAWholePartitionIsAggregatedOnce(t *testing.T) {
	const n, size = 3000, 1500
	run, reservations := optest.NewRun(t, 1, optest.Unlimited), 0
	run.BatchRows, run.Memory.ForceSpill = 16, func() bool { reservations++; return false }
	lists := call("collect_list", vector.ListOf(long), columns[2])
	rel := planOf(substrait.WindowCall{Call: lists, Lower: unbounded, Upper: unbounded})
	visit(run, rel, numbered(n, size), func(i int, results []*vector.Vector, row int) {
		span := vector.Values[vector.Span](results[0])[row]
		require.EqualValues(t, size, span.Len)
		// The test overwrites the first element with -1. If the result were built again for a later row, that would
		// be undone.
		first := &vector.Values[int64](results[0].Children[0])[span.Offset]
		require.Equal(t, i%size == 0, *first >= 0, "row %d", i)
		*first = -1
	})
	require.Less(t, reservations, 8*n/run.BatchRows)
}

func TestALongTextIsNotHeldForEachRow(t *testing.T) {
	const n = 3000
	run, rows, longest := optest.NewRun(t, 1, optest.Unlimited), numbered(n, n), strings.Repeat("z", 100_000)
	rows[0][3] = longest
	rel := planOf(
		substrait.WindowCall{Call: call("first", text, columns[3]), Lower: unbounded},
		substrait.WindowCall{Call: call("max", text, columns[3]), Lower: unbounded},
		substrait.WindowCall{Call: call("max", text, columns[3]), Lower: unbounded, Upper: unbounded},
	)
	visit(run, rel, rows, func(_ int, results []*vector.Vector, row int) {
		for _, v := range results {
			require.True(t, v.Value(row) == longest)
		}
	})
	require.Less(t, run.PeakMemory(), int64(20<<20))
}

func TestAWrappedBoundStopsAtTheFramesEnd(t *testing.T) {
	run, rows := optest.NewRun(t, 1, optest.Unlimited), numbered(3, 3)
	for i, row := range rows {
		row[1] = int64(math.MaxInt64 - i)
	}
	next := call("add", long, columns[1], &substrait.Literal{Value: int64(1), Typ: long})
	next.Mode = substrait.Legacy
	lower := substrait.FrameBound{Offset: -1, Value: next}
	rel := planOf(substrait.WindowCall{Call: call("count", long, columns[2]), Range: true, Lower: lower})
	rel.Order = []substrait.SortKey{{Expr: columns[1], Descending: true}}
	visit(run, rel, rows, func(i int, results []*vector.Vector, row int) {
		require.EqualValues(t, i, results[0].Value(row))
	})
}

func TestCancelStopsAWalkAlongThePartition(t *testing.T) {
	run := optest.NewRun(t, 1, optest.Unlimited)
	ctx, cancel := context.WithCancel(t.Context())
	run.Context, run.BatchRows, run.Memory.ForceSpill = ctx, 16, func() bool { cancel(); return false }
	rel := planOf(substrait.WindowCall{Call: call("last", long, columns[2]), Lower: unbounded, Upper: unbounded})
	_, err := run.Drain(build(rel, numbered(100, 100))(run))
	require.ErrorIs(t, err, context.Canceled)
}

func TestRowsBeforeAnErrorAreOutput(t *testing.T) {
	next := call("add", long, columns[1], &substrait.Literal{Value: int64(1), Typ: long})
	sum := call("sum", long, columns[2])
	next.Mode, sum.Mode = substrait.ANSI, substrait.ANSI
	for name, frame := range map[string]substrait.WindowCall{
		"a growing sum": {Call: sum, Lower: unbounded},
		"a sliding sum": {Call: sum, Lower: substrait.FrameBound{Offset: -1}},
		"a bound":       {Call: call("count", long, columns[2]), Range: true, Upper: substrait.FrameBound{Value: next}},
	} {
		for _, batchRows := range []int{1, 4, vector.MaxRows} {
			run, rows := optest.NewRun(t, 1, optest.Unlimited), numbered(40, 30)
			run.BatchRows, rows[29][1], rows[29][2] = batchRows, int64(math.MaxInt64), int64(math.MaxInt64)
			got, err := run.Drain(build(planOf(frame), rows)(run))
			require.ErrorContains(t, err, "ARITHMETIC_OVERFLOW", name)
			require.Len(t, got, 29, name)
		}
	}
}
