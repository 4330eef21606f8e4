package rewrite

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/substrait"
	"accel/vector"
)

// The answers are checked against Spark's by the SQL case agg-grouping-sets-grouped-first.
func TestGroupBeforeExpandTakesOnlyMeasuresThatMergeInAnyOrder(t *testing.T) {
	integer, text, double := vector.Int32.Type(), vector.String.Type(), vector.Float64.Type()
	null := func(t vector.Type) substrait.Expr { return &substrait.Literal{Typ: t} }
	rewritten := func(function string, value vector.Type, sets ...[2]bool) *substrait.Aggregate {
		columns := substrait.Fields([]vector.Type{integer, text, value, long})
		expand := &substrait.Expand{}
		for id, has := range sets {
			projection := []substrait.Expr{null(integer), null(text), columns[2], number(id)}
			for i := range has {
				if has[i] {
					projection[i] = columns[i]
				}
			}
			expand.Projections = append(expand.Projections, projection)
		}
		measure := call(function, vector.StructOf(long), columns[2]).(*substrait.Call)
		return inTwoSteps(&substrait.Aggregate{
			Node: substrait.Node{Schema: []vector.Type{integer, text, long, long}, Inputs: []substrait.Rel{expand}},
			Keys: []substrait.Expr{columns[0], columns[1], columns[3]}, Partial: true,
			Measures: []substrait.Measure{{Call: measure, ToBuffer: true}},
		})
	}
	rollup := [][2]bool{{true, true}, {true, false}, {}}
	finestOf := func(merge *substrait.Aggregate) *substrait.Aggregate {
		return merge.Inputs[0].Common().Inputs[0].(*substrait.Aggregate)
	}
	require.Equal(t, []vector.Type{integer, text, long}, finestOf(rewritten("sum", integer, rollup...)).Schema)

	var sources []int
	cube := [][2]bool{{}, {true, false}, {false, true}, {true, true}, {true, false}}
	for _, set := range rewritten("sum", integer, cube...).Coarser {
		sources = append(sources, set.From)
	}
	require.Equal(t, []int{0, 0, 1, 3}, sources)

	many := rewritten("sum", integer, slices.Repeat(rollup, maxCascadedSets)...)
	require.Empty(t, many.Coarser)
	require.Equal(t, len(rollup)*maxCascadedSets, finestOf(many).Copies)
	require.Nil(t, rewritten("sum", long, rollup...), "a sum of bigints may overflow in one order and not in another")
	require.Nil(t, rewritten("sum", double, rollup...), "a sum of doubles rounds differently in each order")
	require.Nil(t, rewritten("first", integer, rollup...))
	require.Nil(t, rewritten("sum", integer, [2]bool{true, false}, [2]bool{false, true}), "no set has both keys")
}
