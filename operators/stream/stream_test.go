package stream_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	_ "accel/expr/functions"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/stream"
	"accel/substrait"
	"accel/vector"
)

var longs = []vector.Type{vector.Int64.Type()}

func rowsOf(values ...int64) [][]any {
	rows := [][]any{}
	for _, value := range values {
		rows = append(rows, []any{value})
	}
	return rows
}

func expect(values ...int64) func(testing.TB, [][]any) {
	return func(t testing.TB, rows [][]any) { require.Equal(t, rowsOf(values...), rows) }
}

// twelveOver is `12 div #0` in ANSI mode, which fails on a zero.
var twelveOver = &substrait.Call{Name: "div", Typ: longs[0], Mode: substrait.ANSI, Args: []substrait.Expr{
	&substrait.Literal{Value: int64(12), Typ: longs[0]}, substrait.Fields(longs)[0],
}}

func TestRowsBeforeAnErrorComeFirst(t *testing.T) {
	divide := func(r *optest.Run) op.Operator {
		project, err := stream.NewProject(r.Env,
			[]substrait.Expr{twelveOver}, r.Source(longs, rowsOf(1, 2, 3, 0, 4, 0)))
		require.NoError(t, err)
		return project
	}
	optest.Check(t, func(r *optest.Run) op.Operator { return stream.NewFetch(&substrait.Fetch{Count: 3}, divide(r)) },
		expect(12, 6, 4))
	r := optest.NewRun(t, 1, optest.Unlimited)
	rows, err := r.Drain(divide(r))
	require.ErrorContains(t, err, "DIVIDE_BY_ZERO")
	require.Equal(t, rowsOf(12, 6, 4), rows)
}

func TestFilterUnionAndOffset(t *testing.T) {
	small := &substrait.Call{
		Name: "less", Typ: vector.Bool.Type(), Args: []substrait.Expr{substrait.Fields(longs)[0], twelveOver},
	}
	optest.Check(t, func(r *optest.Run) op.Operator {
		union := stream.NewUnion([]op.Operator{
			r.Source(longs, rowsOf(1, 9, 2)), r.Source(longs, nil), r.Source(longs, rowsOf(8, 3, 1)),
		})
		filter, err := stream.NewFilter(r.Env, small, union)
		require.NoError(t, err)
		return stream.NewFetch(&substrait.Fetch{Offset: 1, Count: substrait.NoLimit}, filter)
	}, expect(2, 3, 1))
}
