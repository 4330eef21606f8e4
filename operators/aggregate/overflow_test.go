package aggregate_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/fault"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
)

func TestOverflow(t *testing.T) {
	const (
		arithmetic = "ARITHMETIC_OVERFLOW"
		outOfRange = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
		interval   = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"
	)
	ansi, legacy, try := substrait.ANSI, substrait.Legacy, substrait.Try
	wide, months := vector.DecimalOf(38, 0), vector.YearMonth.Type()
	top, one := vector.Pow10[38].Sub(vector.Int128Of(1)), vector.Int128Of(1)
	there := []any{int64(math.MaxInt64), int64(1)}
	andBack := append(slices.Clone(there), int64(-2))
	// These are enough rows to reach the loops that sum one group at a time (Selection.ByGroup).
	long200 := append(slices.Repeat([]any{int64(0)}, 200), andBack...)
	// An expected outcome is a value, or a string with an error condition and a part of the error's message.
	for i, c := range []struct {
		function           string
		mode               substrait.Mode
		typ                vector.Type
		values             []any
		grouped, ungrouped any
	}{
		{"sum", ansi, long, andBack, arithmetic + " long overflow", arithmetic + " try_add"},
		{"sum", ansi, long, long200, arithmetic + " ansi.enabled", arithmetic + " long overflow"},
		{"sum", ansi, long, []any{int64(math.MaxInt64), int64(-2), int64(1)},
			int64(math.MaxInt64 - 1), int64(math.MaxInt64 - 1)},
		{"sum", legacy, long, there, int64(math.MinInt64), int64(math.MinInt64)},
		{"sum", try, long, long200, nil, nil},
		{"sum", try, long, []any{nil}, nil, nil},
		{"sum", try, long, []any{int64(4), nil, int64(5)}, int64(9), int64(9)},
		{"sum", legacy, months, []any{int32(math.MaxInt32), int32(1), int32(-2)},
			interval + " try_add", interval + " try_add"},
		{"avg", try, months, []any{int32(math.MaxInt32), int32(1)}, nil, nil},
		{"avg", ansi, months, []any{int32(-1), int32(-2)}, int32(-2), int32(-2)},
		{"sum", legacy, wide, []any{top, one, one.Neg()}, nil, top},
		{"sum", try, wide, []any{top, top, top, top, top.Neg(), top.Neg(), top.Neg()}, nil, top},
		{"sum", legacy, wide, []any{top, top, top, top}, nil, nil},
		{"sum", legacy, wide,
			slices.Concat([]any{top}, slices.Repeat([]any{one}, 500), slices.Repeat([]any{one.Neg()}, 500)),
			nil, top},
		{"sum", ansi, wide, slices.Repeat([]any{vector.Int128Of(math.MinInt64)}, 4),
			vector.Int128{Hi: -2}, vector.Int128{Hi: -2}},
		{"sum", ansi, months, []any{int32(-1), nil, int32(3)}, int32(2), int32(2)},
		{"avg", ansi, wide, append(slices.Repeat([]any{vector.Pow10[33]}, 199_999), vector.Int128{}),
			arithmetic + " try_avg", vector.Pow10[37].Sub(vector.Pow10[31].Mul(vector.Int128Of(5)))},
		{"sum", ansi, wide, []any{top, one}, arithmetic + " try_sum", outOfRange + " 1" + strings.Repeat("0", 38)},
		{"avg", ansi, wide, []any{top, one}, arithmetic + " try_avg",
			outOfRange + " value:5" + strings.Repeat("0", 37) + "." + strings.Repeat("0", 39)},
		{"avg", ansi, wide, []any{top}, outOfRange + " scale:4", outOfRange + " precision:38"},
		{"avg", legacy, wide, []any{top}, nil, nil},
	} {
		for keys, want := range []any{c.ungrouped, c.grouped} {
			t.Run(fmt.Sprint(i, " ", c.function, " ", c.mode, " ", c.typ, " with keys ", keys), func(t *testing.T) {
				q := query{types: []vector.Type{integer, c.typ}, keys: keys}
				m := sumOf(q.field(1))
				if c.function == "avg" {
					m = avgOf(q.field(1))
				}
				if m.Mode = c.mode; c.typ.Equal(months) {
					m.Typ = months
				}
				q.measures = []measure{m}
				var rows [][]any
				for _, value := range c.values {
					rows = append(rows, []any{int32(0), value})
				}
				r := optest.NewRun(t, uint64(i), optest.Unlimited)
				r.BatchRows = 1 + 400*vector.Bit(len(rows) > 100 || i%2 == 1)
				got, err := r.Drain(q.build(r, r.Source(q.types, rows), stage{}))
				requireOutcome(t, want, got, err)
			})
		}
	}
}

func requireOutcome(t *testing.T, want any, got [][]any, err error) {
	failure, fails := want.(string)
	if !fails {
		require.NoError(t, err)
		require.Equal(t, want, got[0][len(got[0])-1])
		return
	}
	condition, detail, _ := strings.Cut(failure, " ")
	var raised *fault.Query
	require.ErrorAs(t, err, &raised)
	require.Equal(t, condition, raised.Condition)
	require.ErrorContains(t, err, detail)
}

func TestOverflowSurvivesMerging(t *testing.T) {
	wide := vector.DecimalOf(38, 0)
	for _, c := range []struct {
		mode substrait.Mode
		one  any
		typ  vector.Type
		want any
	}{
		{substrait.Try, int64(1), long, nil},
		{substrait.Legacy, vector.Int128Of(1), wide, nil},
		{substrait.ANSI, vector.Int128Of(1), wide, "ARITHMETIC_OVERFLOW sum of decimals"},
	} {
		q := query{types: []vector.Type{c.typ, boolean}}
		q.measures = []measure{{Call: call("sum", c.typ, q.field(0)), buffer: q.types}}
		q.measures[0].Mode = c.mode
		r := optest.NewRun(t, 0, optest.Unlimited)
		buffers := r.Source(q.types, [][]any{{c.one, false}, {nil, false}, {c.one, false}})
		got, err := r.Drain(q.build(r, buffers, plans["three stages"][1:]...))
		requireOutcome(t, c.want, got, err)
	}
}

func TestSumsCarryOutOf64BitsInManyGroups(t *testing.T) {
	q := query{types: []vector.Type{integer, vector.DecimalOf(18, 2)}, keys: 1}
	q.measures = []measure{sumOf(q.field(1)), avgOf(q.field(1))}
	r := optest.NewRun(t, 0, optest.Unlimited)
	rows := make([][]any, 1000)
	for i := range rows {
		rows[i] = []any{int32(i % 20), r.Rand.Int64N(1e18) * int64(1-i%2*2)}
	}
	got, err := r.Drain(q.build(r, r.Source(q.types, rows), plans["two stages"]...))
	require.NoError(t, err)
	q.requireSame(t, q.expected(rows), got)
}

func TestCorrelationOfAConstant(t *testing.T) {
	outcomes := map[substrait.Mode]any{substrait.Legacy: nil, substrait.ANSI: "DIVIDE_BY_ZERO ansi.enabled"}
	for mode, want := range outcomes {
		q := query{types: []vector.Type{double, double}}
		q.measures = []measure{{Call: call("corr", double, q.field(0), q.field(1))}}
		q.measures[0].Mode = mode
		r := optest.NewRun(t, 0, optest.Unlimited)
		got, err := r.Drain(q.build(r, r.Source(q.types, [][]any{{1.0, 2.0}, {1.0, 3.0}}), stage{}))
		requireOutcome(t, want, got, err)
	}
}
