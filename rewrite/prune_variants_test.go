package rewrite

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/substrait"
	"accel/vector"
)

func TestAScanLearnsWhichPathsOfAVariantAreRead(t *testing.T) {
	v := vector.Variant.Type()
	types := []vector.Type{v, vector.ListOf(v), vector.StructOf(vector.Int32.Type(), v), v}
	scan := &substrait.Scan{Node: substrait.Node{Schema: types}}
	columns := substrait.Fields(types)
	call := func(name string, arg substrait.Expr, path string) substrait.Expr {
		options := map[string]string{"path": path}
		return &substrait.Call{Name: name, Args: []substrait.Expr{arg}, Typ: v, Options: options}
	}
	inner := project(&scan.Node, scan, []substrait.Expr{substrait.StructField(columns[2], 1), columns[0], columns[3]})
	selected := substrait.Fields(inner.Schema)
	parts := func(exprs ...substrait.Expr) map[int32][]string {
		pruned := pruneVariantsBelow(project(&scan.Node, inner, exprs))
		return pruned.Common().Inputs[0].Common().Inputs[0].(*substrait.Scan).VariantParts
	}
	require.Equal(t, map[int32][]string{0: nil, 4: {`["a"]`, "[0]"}}, parts(
		call("variant_get", selected[0], `["a"]`), call("try_variant_get", selected[0], "[0]"),
		call("isnull", selected[1], ""), call("variant_get", selected[2], `["a"]`), selected[2]))
	require.Equal(t, map[int32][]string{5: nil}, parts(call("to_json", selected[0], ""), selected[1]))
}
