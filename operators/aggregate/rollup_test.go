package aggregate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/aggregate"
	"accel/substrait"
	"accel/vector"
)

// The answers are checked against Spark's by the SQL case agg-grouping-sets-grouped-first.
func TestGroupFirstTakesOnlyWhatRegroups(t *testing.T) {
	long := vector.Int64.Type()
	rewritten := func(function string, value vector.Type, sets ...[2]bool) *substrait.Aggregate {
		columns := substrait.Fields([]vector.Type{integer, text, value, long})
		expand := &substrait.Expand{}
		for id, has := range sets {
			projection := []substrait.Expr{literal(nil, integer), literal(nil, text), columns[2], literal(int64(id), long)}
			for i := range has {
				if has[i] {
					projection[i] = columns[i]
				}
			}
			expand.Projections = append(expand.Projections, projection)
		}
		measure := call(function, vector.StructOf(long), columns[2])
		return aggregate.GroupFirst(&substrait.Aggregate{
			Node: substrait.Node{Schema: []vector.Type{integer, text, long, long}, Inputs: []substrait.Rel{expand}},
			Keys: []substrait.Expr{columns[0], columns[1], columns[3]}, Partial: true,
			Measures: []substrait.Measure{{Call: &measure, ToBuffer: true}},
		})
	}
	rollup := [][2]bool{{true, true}, {true, false}, {}}
	finest := rewritten("sum", integer, rollup...).Inputs[0].Common().Inputs[0].(*substrait.Aggregate)
	require.Equal(t, []vector.Type{integer, text, long}, finest.Schema)
	require.Equal(t, len(rollup), finest.Copies)
	require.Nil(t, rewritten("sum", long, rollup...), "it may overflow in one order alone")
	require.Nil(t, rewritten("sum", double, rollup...), "it rounds")
	require.Nil(t, rewritten("first", integer, rollup...))
	require.Nil(t, rewritten("sum", integer, [2]bool{true, false}, [2]bool{false, true}), "no set has both keys")
}
