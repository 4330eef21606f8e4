package aggregate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

const manyValues = 1024 * vector.MaxRows

// valuesOfOneGroup makes a query of one group, whose values are 0 to distinct-1, over and over.
func valuesOfOneGroup(t *testing.T, keys, distinct int, of func(substrait.Expr) measure) (query, *generated) {
	q := query{types: []vector.Type{long, long}, keys: keys}
	q.measures = []measure{of(q.field(1))}
	return q, generate(t, q.types, manyValues, func(columns []*vector.Builder, first int) {
		clear(columns[0].Data)
		values := vector.Values[int64](&columns[1].Vector)
		for i := range values {
			values[i] = int64((first + i) * 7919 % distinct)
		}
	})
}

func medianOf(x substrait.Expr) measure { return percentileOf(x, 0.5) }

func packedMedianOf(x substrait.Expr) measure { return packed(medianOf(x)) }

func TestAPartialAggregateFlushesValuesOnlyIfTheySeldomRepeat(t *testing.T) {
	setOf := func(x substrait.Expr) measure { return collectOf("collect_set", x) }
	for keys := range 2 {
		for _, of := range []func(substrait.Expr) measure{medianOf, packedMedianOf, setOf} {
			buffers := func(distinct int) int {
				q, input := valuesOfOneGroup(t, keys, distinct, of)
				r := optest.NewRun(t, 0, optest.Unlimited)
				return each(t, q.build(r, input, plans["two stages"][0]), func(*vector.Batch) {})
			}
			require.Greater(t, buffers(manyValues), 1)
			require.Equal(t, 1, buffers(1000))
		}
	}
}

func TestTheMedianOfManyValues(t *testing.T) {
	for _, distinct := range []int{manyValues, manyValues / 16} {
		for plan, of := range map[string]func(substrait.Expr) measure{
			"complete": medianOf, "two stages": medianOf, "three stages": packedMedianOf,
		} {
			q, input := valuesOfOneGroup(t, 0, distinct, of)
			r := optest.NewRun(t, 0, optest.Unlimited)
			require.Equal(t, 1, each(t, q.build(r, input, plans[plan]...), func(batch *vector.Batch) {
				require.Equal(t, [][]any{{float64(distinct-1) / 2}}, vectortest.Rows(batch))
			}))
		}
	}
}

func TestLargeStateWithoutInputValuesIsNotFlushed(t *testing.T) {
	const groups = 8 * vector.MaxRows
	q, value := query{types: []vector.Type{long, text}, keys: 1}, make([]byte, 1<<10)
	q.measures = []measure{extremeOf("max", 1, q.field(1))}
	input := generate(t, q.types, 2*groups, func(columns []*vector.Builder, first int) {
		vector.Fill(vector.Values[vector.View](columns[1].Reset(vector.MaxRows)), columns[1].NewView(value))
		keys := vector.Values[int64](&columns[0].Vector)
		for i := range keys {
			keys[i] = int64((first + i) % groups)
		}
	})
	r := optest.NewRun(t, 0, optest.Unlimited)
	require.Equal(t, groups, each(t, q.build(r, input, plans["two stages"][0]), func(*vector.Batch) {}))
}
