package expr_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
	"accel/vector/vectortest"
)

const mib = 1 << 20

var (
	integer, str = vector.Int32.Type(), vector.String.Type()
	longList     = vector.ListOf(long)
)

// limited returns a compiler whose memory account is granted exactly the given bytes, with no allowance beyond them.
func limited(t *testing.T, bytes int64) *expr.Compiler {
	account := memory.NewAccount(memory.NewLimit(bytes))
	account.Grace = 0
	t.Cleanup(account.Close)
	return &expr.Compiler{Memory: account.NewConsumer("test", nil)}
}

// counts returns a batch of one column, with values in a random form and inactive rows between them.
func counts(t *testing.T, n int, value func(row int) int64) *vector.Batch {
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = []any{value(i)}
	}
	return vectortest.Batch(rand.New(rand.NewPCG(uint64(n), 0)), vectortest.Memory(t), []vector.Type{long}, rows)
}

// upToX is sequence(1, x), and sizeOf the size of an array as a bigint.
var upToX = call("sequence", longList, number(1), x)

func sizeOf(e substrait.Expr) substrait.Expr { return call("cast", long, call("size", integer, e)) }

func valuesOf(b *vector.Batch, columns []*vector.Vector) [][]any {
	return vectortest.Rows(&vector.Batch{Columns: columns, Rows: b.Rows})
}

// inPieces evaluates exprs under one Budget, as the project operator does, and returns the rows before any error.
func inPieces(t *testing.T, c *expr.Compiler, b *vector.Batch, exprs ...substrait.Expr) (rows [][]any, err error) {
	budget := c.NewBudget()
	list, err := budget.Compiler().Compile(exprs...)
	require.NoError(t, err)
	var cursor vector.Cursor
	for cursor.Start(b); !cursor.Done(); {
		var columns []*vector.Vector
		piece, err := budget.Next(&cursor, func(piece *vector.Batch) (err error) {
			columns, err = list.Eval(piece)
			return err
		})
		if err != nil {
			return rows, err
		}
		rows = append(rows, valuesOf(piece, columns)...)
	}
	return rows, nil
}

func TestScratchStaysWithinTheBudget(t *testing.T) {
	length := func(row int) int64 { return int64(5000 + row) }
	b, c := counts(t, 1500, length), limited(t, 0)
	columns, err := compile(t, c, sizeOf(upToX), x, number(3)).Eval(b)
	require.NoError(t, err)
	for i, row := range valuesOf(b, columns) {
		require.Equal(t, []any{length(i), length(i), int64(3)}, row)
	}
	require.Less(t, c.Memory.Peak(), int64(9*mib))

	c = limited(t, 0)
	predicate, err := c.Predicate(call("less", truth, sizeOf(upToX), number(length(1000))))
	require.NoError(t, err)
	passed, err := predicate.Select(b)
	require.NoError(t, err)
	require.Equal(t, b.Positions()[:1000], passed.Positions())
	require.Less(t, c.Memory.Peak(), int64(9*mib))
}

func TestAnErrorInALaterPieceNamesItsRowOfTheBatch(t *testing.T) {
	b := counts(t, 1000, func(row int) int64 { return int64(9000 + row) })
	divisor := call("subtract", long, sizeOf(upToX), number(9900))
	_, err := compile(t, limited(t, 0), call("div", long, x, divisor)).Eval(b)
	var failure *fault.Query
	require.ErrorAs(t, err, &failure)
	require.Equal(t, b.Positions()[900], failure.Row)
}

func TestOneLargeRowReservesAndReleases(t *testing.T) {
	b := counts(t, 200, func(row int) int64 { return int64(1 + 3*mib*vector.Bit(row == 7)) })
	c := limited(t, 64*mib)
	rows, err := inPieces(t, c, b, sizeOf(upToX))
	require.NoError(t, err)
	require.Equal(t, vectortest.Rows(b), rows)
	require.Less(t, c.Memory.Used(), int64(mib))

	c = limited(t, 16*mib)
	rows, err = inPieces(t, c, b, sizeOf(upToX))
	require.ErrorAs(t, err, new(*memory.ExhaustedError))
	require.Len(t, rows, 7)
	require.Less(t, c.Memory.Peak(), int64(mib), "the memory that was refused must not be taken")
}

func TestLambdasOfOneRowWorkInPieces(t *testing.T) {
	lambda := func(body substrait.Expr) substrait.Expr { return call(substrait.Lambda, body.Type(), body) }
	inner, outer := &substrait.Parameter{Typ: long}, &substrait.Parameter{StepsOut: 1, Typ: long}
	array := &substrait.Field{Typ: longList}
	ranks := call("transform", longList, array,
		lambda(sizeOf(call("filter", longList, array, lambda(call("less", truth, inner, outer))))))
	elements := make([]any, 2000)
	for i := range elements {
		elements[i] = int64(i)
	}
	c := limited(t, 0)
	rows, err := inPieces(t, c, batchOf(c, longList, []any{elements}), ranks)
	require.NoError(t, err)
	require.Equal(t, [][]any{{elements}}, rows)
	require.Less(t, c.Memory.Peak(), int64(16*mib))
}

// stringHost stands in for Spark. It answers x with a string of x bytes, and ends an answer once it exceeds a megabyte.
type stringHost struct {
	transition.Host
	rows int
}

func (w *stringHost) Call(_ int32, args *vector.Batch, out *vector.Builder) error {
	made := 0
	for _, row := range args.Positions() {
		n := int(args.Columns[0].Value(int(row)).(int64))
		out.AppendValue(strings.Repeat("a", n))
		if w.rows, made = w.rows+1, made+n; made > mib {
			break
		}
	}
	return nil
}

func TestARetryRepeatsNoHostCall(t *testing.T) {
	const n, bad = 1200, 1100
	length := func(row int) int64 { return int64(30_000 + row) }
	host, c := &stringHost{}, limited(t, 0)
	c.Host, c.HostCalls = host, true
	rows, err := inPieces(t, c, counts(t, n, length),
		call("monotonically_increasing_id", long),
		call("cast", long, call("length", integer, at(1, call(substrait.Host, str, x)))),
		sizeOf(upToX),
		call("div", long, number(0), call("subtract", long, x, number(length(bad)))))
	require.ErrorContains(t, err, "DIVIDE_BY_ZERO")
	require.Len(t, rows, bad)
	for i, row := range rows {
		require.Equal(t, []any{int64(i), length(i), length(i), int64(0)}, row)
	}
	require.LessOrEqual(t, host.rows, n)
	require.Less(t, c.Memory.Peak(), int64(28*mib))
}

func TestWideExpressionsTakeFewerRows(t *testing.T) {
	choice := call("case", str)
	for i := range int64(300) {
		value := call("cast", str, call("add", long, x, number(i)))
		choice.Args = append(choice.Args, call("equal", truth, x, number(i)), value)
	}
	choice.Args = append(choice.Args, &substrait.Literal{Typ: str})
	c := limited(t, 0)
	rows, err := inPieces(t, c, counts(t, 2000, func(row int) int64 { return int64(row % 300) }), choice)
	require.NoError(t, err)
	require.Equal(t, []any{"398"}, rows[1999])
	require.Less(t, c.Memory.Peak(), int64(20*mib))
}
