package rewrite

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

func disabling(names ...string) *accelpb.Settings { return &accelpb.Settings{DisabledRewrites: names} }

// This test takes its passes from the list, so it runs a new pass too. If randomQuery never makes the shape that the
// new pass looks for, add that shape to it.
func TestOptionalPassesDoNotChangeTheRows(t *testing.T) {
	var optional []string
	for _, p := range passes {
		if !p.required {
			optional = append(optional, p.name)
		}
	}
	data, plansChanged := newTable(t), map[string]int{}
	for seed := range uint64(200) {
		generate := func() substrait.Rel { return generator{rand.New(rand.NewPCG(seed, 0)), data}.randomQuery(4) }
		root := generate()
		want, err := run(t, Apply(root, Spark|Standalone, disabling(optional...)), data.split)
		require.NoError(t, err, "seed %d", seed)
		check := func(plan substrait.Rel, variant string) {
			got, err := run(t, plan, data.split)
			require.NoError(t, err, "seed %d, %s", seed, variant)
			require.Equal(t, want, got, "seed %d, %s", seed, variant)
		}
		allOn := Apply(root, Spark|Standalone, nil)
		check(allOn, "all passes")
		for _, name := range optional {
			if oneOff := Apply(root, Spark|Standalone, disabling(name)); !reflect.DeepEqual(oneOff, allOn) {
				plansChanged[name]++
				check(oneOff, "without "+name)
			}
		}
		require.Equal(t, generate(), root, "seed %d: a pass modified the plan that it was given", seed)
	}
	for _, name := range optional {
		require.Greater(t, plansChanged[name], 5, "the random plans hardly exercise %s", name)
	}
}

func TestOnlyOptionalPassesCanBeDisabled(t *testing.T) {
	overScan := filter(newTable(t).scan(), greater(column(0), number(3)))
	require.NotSame(t, overScan, Apply(overScan, Spark, disabling("ARewriteOfThePlugin")))
	require.Same(t, overScan, Apply(overScan, Spark, disabling("pushfilterINTOscan")))

	quotients := selecting(numbers(0, 3), column(0), call("div", long, number(6), column(0)))
	_, err := run(t, Apply(filter(quotients, greater(column(0), number(0))), Spark, disabling("DeferColumns")))
	require.NoError(t, err)
}

func TestAFilterThatMovesIntoItsScanStillReportsMetrics(t *testing.T) {
	data := newTable(t)
	root := filter(data.scan(), greater(column(0), number(6)))
	root.Common().ID = 2
	rewritten := Apply(root, Spark, nil)
	require.Nil(t, rewritten.(*substrait.Filter).Condition)
	rows, metrics, err := runWithMetrics(t, rewritten, data.split)
	require.NoError(t, err)
	require.Len(t, rows, 6)
	outputRows := map[int32]int64{}
	for _, node := range metrics {
		outputRows[node.Node] = node.Values["output_rows"]
	}
	require.Equal(t, map[int32]int64{2: 6, scanID: 6}, outputRows)
}

// generator makes random plans that raise no error, and whose set of rows does not depend on any order.
type generator struct {
	*rand.Rand
	table table
}

func (g generator) randomQuery(depth int) substrait.Rel {
	if depth == 0 {
		return g.table.scan()
	}
	input := g.randomQuery(depth - 1)
	schema := input.Common().Schema
	switch g.IntN(11) {
	case 0, 1:
		bound := call("add", long, number(5), number(g.IntN(5)))
		return filter(input, greater(g.value(schema), number(0)), greater(bound, g.value(schema)))
	case 2:
		return selecting(input, g.path(schema), g.path(schema), g.path(schema))
	case 3:
		return selecting(input, g.value(schema), g.path(schema))
	case 4, 5:
		return g.join(input)
	case 6:
		return g.topRows(input)
	case 7:
		return &substrait.Generate{Node: over(input, schema), Collection: number(2)}
	case 8:
		return g.bestOfGroups(input)
	case 9:
		return g.pivot(input)
	}
	return g.rollup(input)
}

// path returns a column or a field within one, which may be a struct.
func (g generator) path(schema []vector.Type) substrait.Expr {
	e := substrait.Fields(schema)[g.IntN(len(schema))]
	for e.Type().Kind == vector.Struct && g.IntN(2) == 0 {
		e = substrait.StructField(e, g.IntN(len(e.Type().Children)))
	}
	return e
}

// leaf returns a bigint column or field.
func (g generator) leaf(schema []vector.Type) substrait.Expr {
	e := g.path(schema)
	for e.Type().Kind == vector.Struct {
		e = substrait.StructField(e, g.IntN(len(e.Type().Children)))
	}
	return e
}

func (g generator) value(schema []vector.Type) substrait.Expr {
	if g.IntN(3) == 0 {
		return call("add", long, g.leaf(schema), number(1))
	}
	return g.leaf(schema)
}

func (g generator) join(left substrait.Rel) substrait.Rel {
	right := g.randomQuery(g.IntN(2))
	leftSchema, rightSchema := left.Common().Schema, right.Common().Schema
	join := &substrait.Join{
		Node: substrait.Node{Schema: slices.Concat(leftSchema, rightSchema), Inputs: []substrait.Rel{left, right}},
		Type: substrait.JoinType(g.IntN(int(substrait.Existence))), Build: substrait.Side(g.IntN(3)),
		Keys: [2][]substrait.Expr{{g.leaf(leftSchema)}, {g.leaf(rightSchema)}},
	}
	if g.IntN(2) == 0 {
		join.Residual = greater(g.leaf(join.Schema), g.leaf(join.Schema))
	}
	if join.Type >= substrait.LeftSemi {
		join.Schema = leftSchema
	}
	if g.IntN(2) == 0 {
		return filter(join, call("equal", vector.Bool.Type(), g.leaf(join.Schema), g.leaf(join.Schema)))
	}
	return join
}

// topRows outputs only the sort keys, so that ties cannot change the result.
func (g generator) topRows(input substrait.Rel) substrait.Rel {
	schema := input.Common().Schema
	a, b := g.leaf(schema), g.leaf(schema)
	keys := []substrait.SortKey{{Expr: a}, {Expr: b, Descending: true}}
	sorted := selecting(&substrait.Sort{Node: over(input, schema), Keys: keys, Limit: substrait.NoLimit}, a, b)
	return &substrait.Fetch{Node: node(2, sorted), Offset: 2, Count: 9}
}

// bestOfGroups keeps whole sets of tied rows, so that their order cannot change the result.
func (g generator) bestOfGroups(input substrait.Rel) substrait.Rel {
	schema := input.Common().Schema
	keys := []substrait.SortKey{{Expr: column(0)}, {Expr: column(1), Descending: g.IntN(2) == 0}}
	input = selecting(input, g.value(schema), g.value(schema))
	sorted := &substrait.Sort{Node: node(2, input), Keys: keys, Limit: substrait.NoLimit}
	ordering := substrait.Ordering{Partition: []substrait.Expr{column(0)}, Order: keys[1:]}
	return &substrait.GroupLimit{Node: node(2, sorted), Ordering: ordering, Function: "rank", Limit: 2}
}

// pivot aggregates a CASE, whose ELSE may or may not be null.
func (g generator) pivot(input substrait.Rel) substrait.Rel {
	schema := input.Common().Schema
	pivot := &substrait.Aggregate{Node: node(4, input), Keys: []substrait.Expr{g.leaf(schema)}}
	for _, name := range []string{"sum", "count", "max"} {
		otherwise := []substrait.Expr{&substrait.Literal{Typ: long}, number(0)}[g.IntN(2)]
		value := call(substrait.Case, long, greater(g.leaf(schema), number(2)), g.value(schema), otherwise)
		pivot.Measures = append(pivot.Measures, substrait.Measure{Call: call(name, long, value).(*substrait.Call)})
	}
	return pivot
}

// rollup is Spark's plan for SELECT a, b, grouping_id(), count(x) ... GROUP BY ROLLUP(a, b).
func (g generator) rollup(input substrait.Rel) substrait.Rel {
	schema, null := input.Common().Schema, &substrait.Literal{Typ: long}
	input = selecting(input, g.value(schema), g.value(schema), g.value(schema))
	expand := &substrait.Expand{Node: node(4, input), Projections: [][]substrait.Expr{
		{column(0), column(1), number(0), column(2)},
		{column(0), null, number(1), column(2)},
		{null, null, number(3), column(2)},
	}}
	keys := []substrait.Expr{column(0), column(1), column(2)}
	count := func(result vector.Type) *substrait.Call { return call("count", result, column(3)).(*substrait.Call) }
	partial := &substrait.Aggregate{
		Node: node(4, expand), Keys: keys, Partial: true,
		Measures: []substrait.Measure{{Call: count(vector.StructOf(long)), ToBuffer: true}},
	}
	return &substrait.Aggregate{
		Node: node(4, partial), Keys: keys, Measures: []substrait.Measure{{Call: count(long), FromBuffer: true}},
	}
}
