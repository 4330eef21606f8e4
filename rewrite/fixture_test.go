package rewrite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/operators"
	"accel/operators/op"
	"accel/parquet/parquettest"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

var long = vector.Int64.Type()

func column(i int) substrait.Expr { return &substrait.Field{Index: i, Typ: long} }

func number(n int) substrait.Expr { return &substrait.Literal{Value: int64(n), Typ: long} }

func call(name string, t vector.Type, args ...substrait.Expr) substrait.Expr {
	return &substrait.Call{Name: name, Args: args, Typ: t, Mode: substrait.ANSI}
}

func greater(a, b substrait.Expr) substrait.Expr { return call("greater", vector.Bool.Type(), a, b) }

func node(width int, inputs ...substrait.Rel) substrait.Node {
	return substrait.Node{Schema: slices.Repeat([]vector.Type{long}, width), Inputs: inputs, Pipelined: true}
}

func over(input substrait.Rel, schema []vector.Type) substrait.Node {
	return substrait.Node{Schema: schema, Inputs: []substrait.Rel{input}, Pipelined: true}
}

func width(rel substrait.Rel) int { return len(rel.Common().Schema) }

func numbers(start, count int64) substrait.Rel {
	return &substrait.Sequence{Node: node(1), Start: start, Step: 1, Count: count, Slices: 1}
}

func selecting(input substrait.Rel, exprs ...substrait.Expr) substrait.Rel {
	return &substrait.Project{Node: over(input, substrait.TypesOf(exprs)), Exprs: exprs}
}

func filter(input substrait.Rel, conjuncts ...substrait.Expr) substrait.Rel {
	return &substrait.Filter{Node: over(input, input.Common().Schema), Condition: substrait.And(conjuncts)}
}

// scanID is the node id of every scan in these tests.
const scanID = 1

// table is a Parquet file of two bigints and a struct<bigint, bigint, struct<bigint, bigint>>, with some nulls.
type table struct {
	parquettest.Table
	split *accelpb.Split
}

func newTable(t *testing.T) table {
	var rows [][]any
	for i := range int64(20) {
		var inner, outer, nullable any
		if i%4 != 0 {
			inner, nullable = []any{i % 3, 9 - i%9}, i%7
		}
		if i%5 != 0 {
			outer = []any{i % 6, nullable, inner}
		}
		rows = append(rows, []any{i / 2, nullable, outer})
	}
	types := []vector.Type{long, long, vector.StructOf(long, long, vector.StructOf(long, long))}
	written, path := parquettest.NewTable(types, rows), filepath.Join(t.TempDir(), "t.parquet")
	data := written.Write(t)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return table{written, &accelpb.Split{LocalPath: path, Length: int64(len(data)), FileSize: int64(len(data))}}
}

func (t table) scan() substrait.Rel {
	return &substrait.Scan{Node: substrait.Node{ID: scanID, Schema: t.Types}, Names: t.Names}
}

// run executes a plan as it is, and returns its rows as sorted texts.
func run(t *testing.T, root substrait.Rel, splits ...*accelpb.Split) ([]string, error) {
	rows, _, err := runWithMetrics(t, root, splits...)
	return rows, err
}

func runWithMetrics(
	t *testing.T, root substrait.Rel, splits ...*accelpb.Split,
) ([]string, []*accelpb.NodeMetrics, error) {
	task := &op.Task{
		Context: t.Context(), Memory: memory.NewAccount(memory.NewLimit(1 << 30)), BatchRows: 5,
		Spec: &accelpb.Task{Inputs: map[int32]*accelpb.Input{scanID: {Splits: splits}}},
	}
	defer task.Memory.Close()
	tree, err := operators.Build(task, root)
	require.NoError(t, err)
	defer tree.Close()
	var rows []string
	for {
		batch, err := tree.Rows.Next()
		if batch == nil {
			slices.Sort(rows)
			return rows, tree.Metrics(), err
		}
		for _, row := range batch.Positions() {
			var values []any
			for _, v := range batch.Columns {
				values = append(values, v.Value(int(row)))
			}
			rows = append(rows, fmt.Sprint(values))
		}
	}
}
