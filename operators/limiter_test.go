package operators

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
)

const mib = 1 << 20

var long, text = vector.Int64.Type(), vector.String.Type()

func call(name string, result vector.Type, args ...substrait.Expr) *substrait.Call {
	return &substrait.Call{Name: name, Typ: result, Args: args}
}

func over(input substrait.Rel, schema ...vector.Type) substrait.Node {
	return substrait.Node{Schema: schema, Inputs: []substrait.Rel{input}}
}

// besideIDs returns a plan for one full batch of ids, each beside a string of 100 KB. Copying the whole batch would
// take 400 MB.
func besideIDs(value func(id substrait.Expr) substrait.Expr) substrait.Rel {
	ids := &substrait.Sequence{Step: 1, Count: vector.MaxRows, Slices: 1}
	ids.Schema = []vector.Type{long}
	id := &substrait.Field{Typ: long}
	return &substrait.Project{Node: over(ids, long, text), Exprs: []substrait.Expr{id, value(id)}}
}

func constantText(substrait.Expr) substrait.Expr {
	return &substrait.Literal{Value: strings.Repeat("a", 100_000), Typ: text}
}

func computedText(id substrait.Expr) substrait.Expr {
	width := &substrait.Literal{Value: int32(100_000), Typ: vector.Int32.Type()}
	return call("rpad", text, call("cast", text, id), width, &substrait.Literal{Value: "a", Typ: text})
}

func TestWideRowsStayWithinASmallPool(t *testing.T) {
	id, wide := &substrait.Field{Typ: long}, &substrait.Field{Index: 1, Typ: text}
	topOne := func(input substrait.Rel, key substrait.Expr) substrait.Rel {
		return &substrait.Sort{Node: over(input, long, text), Keys: []substrait.SortKey{{Expr: key}}, Limit: 1}
	}
	maxByID := func(input substrait.Rel) substrait.Rel {
		return &substrait.Aggregate{
			Node: over(input, long, text), Keys: []substrait.Expr{id},
			Measures: []substrait.Measure{{Call: call("max", text, wide)}},
		}
	}
	byText := func(input substrait.Rel) substrait.Rel {
		return &substrait.Aggregate{Node: over(input, text), Keys: []substrait.Expr{wide}}
	}
	for name, c := range map[string]struct {
		plan substrait.Rel
		rows int
	}{
		"a constant to Spark":      {besideIDs(constantText), vector.MaxRows},
		"a constant into a sort":   {topOne(besideIDs(constantText), id), 1},
		"a computed sort key":      {topOne(besideIDs(constantText), computedText(id)), 1},
		"a constant into states":   {maxByID(besideIDs(constantText)), vector.MaxRows},
		"a constant key":           {byText(besideIDs(constantText)), 1},
		"computed keys that spill": {byText(besideIDs(computedText)), vector.MaxRows},
	} {
		t.Run(name, func(t *testing.T) {
			r := optest.NewRun(t, 1, 32*mib)
			tree, err := Build(r.Task, c.plan)
			require.NoError(t, err)
			defer tree.Close()
			for rows := 0; ; {
				batch, err := tree.Rows.Next()
				require.NoError(t, err)
				if batch == nil {
					require.Equal(t, c.rows, rows)
					break
				}
				require.LessOrEqual(t, batch.DeepSize(), vector.MaxBytes)
				rows += batch.Count()
			}
			for _, m := range tree.meters {
				require.Less(t, m.env.PeakMemory(), int64(64*mib))
			}
		})
	}
}
