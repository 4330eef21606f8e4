package aggregate_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr/aggregates"
	_ "accel/expr/functions"
	"accel/operators/aggregate"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

var (
	boolean, integer, long = vector.Bool.Type(), vector.Int32.Type(), vector.Int64.Type()
	double, text, binary   = vector.Float64.Type(), vector.String.Type(), vector.Binary.Type()
)

// measure is an aggregate call, with the types of Spark's buffer for it and a naive reference implementation.
type measure struct {
	substrait.Call
	buffer []vector.Type
	filter substrait.Expr
	// naive computes the result from the argument values of a group's rows.
	naive func(rows [][]any) any
	// unordered says that the result is an array in any order.
	unordered bool
}

// query is an aggregate whose keys are the first columns of its input.
type query struct {
	types    []vector.Type
	keys     int
	measures []measure
}

func (q query) field(i int) substrait.Expr { return &substrait.Field{Index: i, Typ: q.types[i]} }

// stage is one of Spark's modes.
type stage struct{ fromBuffer, toBuffer, partial bool }

var plans = map[string][]stage{
	"complete":     {{}},
	"two stages":   {{toBuffer: true, partial: true}, {fromBuffer: true}},
	"three stages": {{toBuffer: true, partial: true}, {fromBuffer: true, toBuffer: true}, {fromBuffer: true}},
}

func (q query) rel(s stage) *substrait.Aggregate {
	schema := slices.Clone(q.types[:q.keys])
	rel := &substrait.Aggregate{Keys: substrait.Fields(schema), Partial: s.partial}
	next := q.keys
	for _, m := range q.measures {
		call, filter := m.Call, m.filter
		if s.fromBuffer {
			call.Args, filter = nil, nil
			for _, t := range m.buffer {
				call.Args = append(call.Args, &substrait.Field{Index: next, Typ: t})
				next++
			}
			if aggregates.Lookup(m.Name).SerializedBuffer {
				call.Args = append(append(call.Args, &substrait.Literal{Typ: m.Args[0].Type()}), m.Args[1:]...)
			}
		}
		if s.toBuffer {
			call.Typ, schema = vector.StructOf(m.buffer...), append(schema, m.buffer...)
		} else {
			schema = append(schema, call.Typ)
		}
		rel.Measures = append(rel.Measures, substrait.Measure{
			Call: &call, Filter: filter, FromBuffer: s.fromBuffer, ToBuffer: s.toBuffer,
		})
	}
	rel.Schema = schema
	return rel
}

// chain is the top of a stack of operators, and closes them all.
type chain struct {
	op.Operator
	below op.Operator
}

func (c chain) Close() { c.Operator.Close(); c.below.Close() }

func (q query) build(r *optest.Run, input op.Operator, stages ...stage) op.Operator {
	for _, s := range stages {
		operator, err := aggregate.New(r.Env, q.rel(s), input)
		require.NoError(r.T, err)
		input = chain{operator, input}
	}
	return input
}

// expected groups rows naively.
func (q query) expected(rows [][]any) [][]any {
	var order []string
	groups := map[string][][]any{}
	if q.keys == 0 {
		order = vectortest.Print([][]any{{}})
		groups[order[0]] = nil
	}
	for _, row := range rows {
		key := fmt.Sprintf("%#v", row[:q.keys])
		if _, seen := groups[key]; !seen {
			order = append(order, key)
		}
		groups[key] = append(groups[key], row)
	}
	var results [][]any
	for _, key := range order {
		result := []any{}
		if q.keys > 0 {
			result = slices.Clone(groups[key][0][:q.keys])
		}
		for _, m := range q.measures {
			var arguments [][]any
			for _, row := range groups[key] {
				if m.filter == nil || valueOf(m.filter, row) == true {
					var values []any
					for _, arg := range m.Args {
						values = append(values, valueOf(arg, row))
					}
					arguments = append(arguments, values)
				}
			}
			result = append(result, m.naive(arguments))
		}
		results = append(results, result)
	}
	return results
}

func valueOf(e substrait.Expr, row []any) any {
	if field, ok := e.(*substrait.Field); ok {
		return row[field.Index]
	}
	return e.(*substrait.Literal).Value
}

func compareTexts(x, y any) int {
	return slices.Compare([]byte(fmt.Sprintf("%#v", x)), []byte(fmt.Sprintf("%#v", y)))
}

// requireSame compares groups in any order. Doubles may differ by 1e-9, but zeros must have the same sign.
func (q query) requireSame(t testing.TB, want, got [][]any) {
	require.Len(t, got, len(want))
	byKey := map[string][]any{}
	for _, row := range got {
		byKey[fmt.Sprintf("%#v", row[:q.keys])] = row
	}
	for _, row := range want {
		other := byKey[fmt.Sprintf("%#v", row[:q.keys])]
		require.NotNil(t, other, "no group %#v", row[:q.keys])
		for i, m := range q.measures {
			x, y := row[q.keys+i], other[q.keys+i]
			if m.unordered {
				x = slices.SortedFunc(slices.Values(x.([]any)), compareTexts)
				y = slices.SortedFunc(slices.Values(y.([]any)), compareTexts)
			}
			a, isDouble := x.(float64)
			b, bothDouble := y.(float64)
			if isDouble && bothDouble && a != b && math.Abs(a-b) <= 1e-9*max(1, math.Abs(a)) {
				continue
			}
			require.Equal(t, fmt.Sprintf("%#v", x), fmt.Sprintf("%#v", y), "%s of group %#v", &m.Call, row[:q.keys])
		}
	}
}
