package fallback

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/proto/accelpb"
	"accel/rewrite"
	"accel/substrait"
	"accel/vector"
)

// chain builds a stage from the named nodes, leaf first. It returns the same names, with brackets around the nodes that
// stay on Spark.
func chain(t *testing.T, names string, settings *accelpb.Settings) (string, []*accelpb.Verdict) {
	schema := []vector.Type{vector.Bool.Type()}
	column := substrait.Fields(schema)
	unknown := &substrait.Call{
		Name: substrait.Host, Args: column, Typ: schema[0], Site: 1, Options: map[string]string{"name": "my_udf"},
	}
	var rel substrait.Rel
	words := strings.Fields(names)
	for i, name := range words {
		node := substrait.Node{ID: int32(i + 1), Schema: schema}
		if rel != nil {
			node.Inputs = []substrait.Rel{rel}
		}
		rel = map[string]substrait.Rel{
			"read":    &substrait.ShuffleInput{Node: node},
			"range":   &substrait.Sequence{Node: node, Slices: 1},
			"rows":    &substrait.Opaque{Node: node, Typed: true, Reason: "rows"},
			"batches": &substrait.Opaque{Node: node, Typed: true, Columnar: true, Reason: "batches"},
			"python":  &substrait.Opaque{Node: node, Typed: true, Slow: true, Reason: "python"},
			"filter":  &substrait.Filter{Node: node, Condition: column[0]},
			"notnull": &substrait.Filter{
				Node: node, Condition: &substrait.Call{Name: "isnotnull", Args: column, Typ: schema[0]},
			},
			"udf":       &substrait.Project{Node: node, Exprs: []substrait.Expr{unknown}},
			"group":     &substrait.Aggregate{Node: node, Keys: column},
			"gather":    &substrait.Exchange{Node: node, Partitions: 1, Columns: []int{0}},
			"broadcast": &substrait.Exchange{Node: node, Partitioning: substrait.Broadcast, Columns: []int{0}},
		}[name]
	}
	verdicts := Choose(rel, rewrite.Spark, settings)
	for _, verdict := range verdicts {
		require.Equal(t, verdict.Native, verdict.Reason == "")
		if !verdict.Native {
			words[verdict.Node-1] = "[" + words[verdict.Node-1] + "]"
		}
	}
	return strings.Join(words, " "), verdicts
}

func TestWhereTheBoundariesFall(t *testing.T) {
	for _, want := range []string{
		"read filter group gather",
		"read filter [udf] [group] [gather]",
		"read [udf] broadcast",
		"[rows] [filter] [gather]",
		"[rows] [filter] group filter gather",
		"[rows] [notnull] [gather]",
		"[rows] notnull group",
		"[rows] [udf] group",
		"range filter",
		"read [python] filter group",
		"read [python] [filter]",
		"[range] [udf] group",
		"[batches] [filter]",
		"[batches] filter group",
	} {
		got, _ := chain(t, strings.NewReplacer("[", "", "]", "").Replace(want), nil)
		require.Equal(t, want, got)
	}
}

func TestSettingsAndReasons(t *testing.T) {
	_, verdicts := chain(t, "read udf", nil)
	require.Contains(t, verdicts[0].Reason, "my_udf")
	got, verdicts := chain(t, "read udf filter", &accelpb.Settings{HostExpressions: true, Disabled: []string{"filter"}})
	require.Equal(t, "read udf filter", got, "only the function of that name is off")
	require.Contains(t, verdicts[1].HostCalls[0], "my_udf")
}

func TestANodeThatDoesNotBuildAfterRewritingFallsBack(t *testing.T) {
	schema := []vector.Type{vector.Bool.Type()}
	var root substrait.Rel = &substrait.ShuffleInput{Node: substrait.Node{ID: 1, Schema: schema}}
	for id := int32(2); id <= 3; id++ {
		node := substrait.Node{ID: id, Schema: schema, Inputs: []substrait.Rel{root}}
		root = &substrait.Filter{Node: node, Condition: substrait.Fields(schema)[0]}
	}
	var breakNode2 func(substrait.Rel) substrait.Rel
	breakNode2 = func(rel substrait.Rel) substrait.Rel {
		if rel.Common().ID == 2 {
			return &substrait.Opaque{Node: *rel.Common(), Reason: "broken by a rewrite"}
		}
		return substrait.MapInputs(rel, breakNode2)
	}
	var reasons []string
	for _, verdict := range chooseWith(root, nil, breakNode2) {
		reasons = append(reasons, verdict.Reason)
	}
	require.Equal(t, []string{reasonAfterTransition, "broken by a rewrite", ""}, reasons)
}

func TestANodeLeftForItsCostIsStillSupported(t *testing.T) {
	got, verdicts := chain(t, "read udf filter", nil)
	require.Equal(t, "read [udf] [filter]", got)
	require.True(t, verdicts[0].Supported)
	require.False(t, verdicts[1].Supported)
}
