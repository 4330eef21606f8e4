package aggregate_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/aggregate"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// measuresOf returns the calls that accept x's type, and whose results do not depend on how the rows are split into
// stages.
func measuresOf(x, other substrait.Expr) []measure {
	t := x.Type()
	measures := []measure{
		countOf(x), countOf(x, other), countOf(literal(int32(1), integer)), countOf(literal(nil, integer)),
		endOf("first", false, x), endOf("first", true, x), endOf("last", false, x), endOf("last", true, x),
		extremeBy("max_by", 1, x, other), collectOf("collect_list", x),
	}
	if t.Kind != vector.Map {
		measures = append(measures, extremeOf("max", 1, x), extremeOf("min", -1, x),
			extremeBy("min_by", -1, other, x), extremeBy("max_by", 1, other, x))
	}
	if t.Kind != vector.Map && !t.Equal(nestedFloats) {
		measures = append(measures, collectOf("collect_set", x))
	}
	if t.Layout() == vector.LayoutView {
		measures = append(measures, listAggOf(x), listAggOf(x, other))
	}
	withoutMode := []vector.Kind{vector.Binary, vector.Float32, vector.Float64, vector.Null}
	if !t.Nested() && !slices.Contains(withoutMode, t.Kind) {
		measures = append(measures, leastModeOf(x))
	}
	switch t.Kind {
	case vector.Int8, vector.Int16, vector.Int32:
		measures = append(measures, avgOf(x), approxOf(x, 0.9, 0.0, 0.5, 1.0))
		fallthrough
	case vector.Int64:
		measures = append(measures, sumOf(x), percentileOf(x, 0.25), packed(percentileOf(x, 0.75)),
			bitsOf("bit_and", (*big.Int).And, x), bitsOf("bit_or", (*big.Int).Or, x),
			bitsOf("bit_xor", (*big.Int).Xor, x))
	case vector.Float32, vector.Float64:
		measures = append(measures, sumOf(x), avgOf(x))
	case vector.Decimal:
		measures = append(measures, percentileOf(x, 0.5), pivotOf(other, x, int8(1), nil, int8(-128)))
		if t.Precision <= 28 {
			measures = append(measures, sumOf(x), avgOf(x))
		}
	}
	return measures
}

// randomQuery returns a query and n rows for it. The keys take keyValues distinct values, and some calls have a
// FILTER clause.
func randomQuery(r *rand.Rand, t vector.Type, keys, keyValues, n int) (query, [][]any) {
	types := append([]vector.Type{integer, text}[:keys:keys], t, vector.Int8.Type(), boolean, double, double)
	q := query{types: types, keys: keys}
	rows := vectortest.RandomRows(r, q.types, n)
	for _, row := range rows {
		if k := r.IntN(keyValues); keys > 0 {
			copy(row[:keys], []any{int32(k / 2), []any{nil, "a key that is not inline"}[k%2]})
		}
		row[keys+3], row[keys+4] = r.NormFloat64(), []any{nil, r.Float64(), 100 * r.Float64()}[r.IntN(3)]
	}
	q.measures = measuresOf(q.field(keys), q.field(keys+1))
	if t.Kind == vector.Float64 {
		q.measures = append(q.measures, statisticsOf(q.field(keys+3), q.field(keys+4))...)
	}
	for i := range q.measures {
		if r.IntN(4) == 0 {
			q.measures[i].filter = q.field(keys + 2)
		}
	}
	return q, rows
}

var valueTypes = append(
	[]vector.Type{vector.DecimalOf(5, 1), vector.DecimalOf(18, 0), vector.DecimalOf(25, 3)}, vectortest.Types...)

// nestedFloats is a type that min and max support, but collect_set does not.
var nestedFloats = vector.ListOf(vector.StructOf(vector.Float32.Type(), double, vector.Int16.Type(), integer))

func TestEveryModeAgreesWithNaiveGrouping(t *testing.T) {
	shapes := []struct{ keys, keyValues, rows, batchRows int }{
		{0, 1, 0, 8}, {0, 1, 150, 64}, {1, 1, 0, 8}, {1, 6, 400, 256}, {2, 40, 100, 16}, {2, 1000, 60, 7},
	}
	for i, valueType := range append(valueTypes, nestedFloats) {
		for j, shape := range shapes {
			seed := uint64(i*len(shapes) + j)
			q, rows := randomQuery(rand.New(rand.NewPCG(seed, 1)), valueType, shape.keys, shape.keyValues, shape.rows)
			want := q.expected(rows)
			for name, stages := range plans {
				t.Run(fmt.Sprint(valueType, " ", name, " seed ", seed), func(t *testing.T) {
					r := optest.NewRun(t, seed, optest.Unlimited)
					if r.BatchRows = shape.batchRows; (i+len(stages))%2 == 0 {
						r.Memory.ForceSpill = func() bool { return r.Rand.IntN(8) == 0 }
					}
					got, err := r.Drain(q.build(r, r.Source(q.types, rows), stages...))
					require.NoError(t, err)
					q.requireSame(t, want, got)
				})
			}
		}
	}
}

// Columns without nulls take fast paths: rows pass through unchanged, and calls share one count. The first null
// must end both correctly.
func TestNullsThatComeLate(t *testing.T) {
	for seed, valueType := range valueTypes[:13] {
		r := optest.NewRun(t, uint64(seed), optest.Unlimited)
		q := query{types: []vector.Type{integer, valueType, vector.Int8.Type()}, keys: 1}
		q.measures = slices.DeleteFunc(measuresOf(q.field(1), q.field(2)), func(m measure) bool {
			names := []string{"sum", "avg", "count", "min", "max", "first", "bit_xor", "collect_list"}
			return !slices.Contains(names, m.Name) || valueOf(m.Args[0], []any{0, 0}) == nil
		})
		rows := vectortest.RandomRows(r.Rand, q.types, 200)
		for i, row := range rows {
			if row[0] = int32(i % 70); i < 120 {
				row[1], row[2] = vectortest.Random(r.Rand, valueType), int8(0)
			}
		}
		points := 0
		r.BatchRows, r.Memory.ForceSpill = 16, func() bool { points++; return points == 3 }
		got, err := r.Drain(q.build(r, r.Source(q.types, rows), plans["two stages"]...))
		require.NoError(t, err)
		q.requireSame(t, q.expected(rows), got)
		require.Positive(t, r.Metrics["passed_through_rows"])
	}
}

func TestPartialListsConcatenateToTheWholeList(t *testing.T) {
	for seed, valueType := range valueTypes {
		r := optest.NewRun(t, uint64(seed), optest.Unlimited)
		q := query{types: []vector.Type{integer, valueType, vector.Int8.Type()}, keys: 1}
		q.measures = []measure{collectOf("collect_list", q.field(1))}
		rows := vectortest.RandomRows(r.Rand, q.types, 200)
		for i, row := range rows {
			if row[0] = int32(i % 70); i < 120 {
				row[1] = vectortest.Random(r.Rand, valueType)
			}
		}
		points := 0
		r.BatchRows, r.Memory.ForceSpill = 16, func() bool { points++; return points == 3 }
		parts, err := r.Drain(q.build(r, r.Source(q.types, rows), stage{partial: true}))
		require.NoError(t, err)
		var got [][]any
		for _, part := range parts {
			if at := slices.IndexFunc(got, func(group []any) bool { return group[0] == part[0] }); at >= 0 {
				got[at][1] = append(got[at][1].([]any), part[1].([]any)...)
			} else {
				got = append(got, part)
			}
		}
		q.requireSame(t, q.expected(rows), got)
		require.Positive(t, r.Metrics["passed_through_rows"])
	}
}

func TestSpillsAndFailuresAnywhere(t *testing.T) {
	q, rows := randomQuery(rand.New(rand.NewPCG(1, 1)), text, 2, 40, 50)
	q.measures = append(q.measures[4:11], sumOf(q.field(3)))
	distinct := query{types: q.types, keys: 3}
	for name, c := range map[string]struct {
		query
		plan string
	}{"complete": {q, "complete"}, "partial": {q, "two stages"}, "distinct": {distinct, "complete"}} {
		t.Run(name, func(t *testing.T) {
			want := c.expected(rows)
			optest.Check(t,
				func(r *optest.Run) op.Operator { return c.build(r, r.Source(c.types, rows), plans[c.plan]...) },
				func(t testing.TB, got [][]any) { c.requireSame(t, want, got) })
		})
	}
}

// For count(DISTINCT x) beside sum(y), Spark plans a node that merges the sum's buffers while it starts the count
// from rows.
func TestModesMixInOneNode(t *testing.T) {
	q := query{types: []vector.Type{integer, long, text}, keys: 1}
	q.measures = []measure{sumOf(q.field(1)), countOf(q.field(2))}
	rel := q.rel(stage{toBuffer: true, partial: true})
	rel.Measures[0].FromBuffer = true
	rows := [][]any{{int32(1), int64(5), "a"}, {int32(2), nil, nil}, {int32(1), int64(6), "b"}}
	optest.Check(t, func(r *optest.Run) op.Operator {
		mixed, err := aggregate.New(r.Env, rel, r.Source(q.types, rows))
		require.NoError(t, err)
		return q.build(r, mixed, stage{fromBuffer: true})
	}, func(t testing.TB, got [][]any) { q.requireSame(t, q.expected(rows), got) })
}

func TestRefusalsSayWhy(t *testing.T) {
	q := query{types: []vector.Type{text, vector.MapOf(text, text), long}}
	wrongBuffer := sumOf(q.field(2))
	wrongBuffer.buffer = []vector.Type{double}
	for reason, m := range map[string]measure{
		"function unknown is not supported":          {Call: call("unknown", text, q.field(0))},
		"sum(string) is not supported":               sumOf(q.field(0)),
		"avg() is not supported":                     {Call: call("avg", double)},
		"max(map<string, string>) is not supported":  extremeOf("max", 1, q.field(1)),
		"but the plan expects struct<double>":        wrongBuffer,
		"percentile(bigint, double, bigint) is not ": percentileOf(q.field(2), 1.5),
		"count is disabled":                          countOf(),
	} {
		r := optest.NewRun(t, 0, 0)
		r.Exprs.Disabled, q.measures = []string{"count"}, []measure{m}
		_, err := aggregate.New(r.Env, q.rel(stage{toBuffer: true}), nil)
		require.ErrorContains(t, err, reason)
		require.Zero(t, r.Memory.Used())
	}
}

type filterSpy struct {
	op.Operator
	columns []int
}

func (s *filterSpy) PushFilter(column int, _ op.KeyFilter) { s.columns = append(s.columns, column) }

func TestFiltersOnPlainKeysReachTheInput(t *testing.T) {
	q := query{types: []vector.Type{long, long, long}, keys: 2, measures: []measure{countOf()}}
	rel, spy := q.rel(stage{}), &filterSpy{}
	rel.Keys = []substrait.Expr{literal(int64(1), long), q.field(2)}
	operator, err := aggregate.New(optest.NewRun(t, 0, 0).Env, rel, spy)
	require.NoError(t, err)
	for column := range 3 {
		op.PushFilter(operator, column, nil)
	}
	require.Equal(t, []int{2}, spy.columns)
}
