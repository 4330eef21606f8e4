package query

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/parquet/parquettest"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
	"accel/vector"
)

// structs reads the table "t", whose one column is a struct<bigint, string>.
const structs = `{"read": {"namedTable": {"names": ["t"]}, "baseSchema": {"names": ["c0", "c0", "c1"],
	"struct": {"types": [{"struct": {"types": [{"i64": {}}, {"string": {}}]}}]}}}}`

// structID is the first field of the struct.
const structID = `{"selection": {"directReference": {"structField": {"child": {"structField": {}}}}}}`

// structTable writes ten row groups of 100 rows, with ascending ids beside long strings.
func structTable(t *testing.T) Folder {
	var rows [][]any
	for id := range int64(1000) {
		rows = append(rows, []any{[]any{id, fmt.Sprintf("%01000d", id)}})
	}
	table := parquettest.NewTable([]vector.Type{vector.StructOf(vector.Int64.Type(), vector.String.Type())}, rows)
	dir, data := t.TempDir(), table.Write(t, format.WithMaxRowGroupLength(100))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "t.parquet"), data, 0o600))
	tables, err := OpenFolder(dir)
	require.NoError(t, err)
	return tables
}

// runForMetrics returns a plan's number of rows, and each metric summed over its nodes.
func runForMetrics(t *testing.T, tables Folder, rel string) (rows int, metrics map[string]int64) {
	q, err := Prepare(Plan(rel), tables)
	require.NoError(t, err)
	require.NoError(t, q.Refusal())
	account := memory.NewAccount(memory.NewLimit(256 << 20))
	defer account.Close()
	tree, err := q.build(t.Context(), Resources{}, account)
	require.NoError(t, err)
	defer tree.Close()
	for {
		batch, err := tree.Rows.Next()
		require.NoError(t, err)
		if batch == nil {
			break
		}
		rows += batch.Count()
	}
	metrics = map[string]int64{}
	for _, node := range tree.Metrics() {
		for name, value := range node.Values {
			metrics[name] += value
		}
	}
	return rows, metrics
}

func onlyID(input string) string {
	return `{"project": {"common": {"emit": {"outputMapping": [1]}}, "input": ` + input +
		`, "expressions": [` + structID + `]}}`
}

func TestOnlyTheStructFieldsThatAreUsedAreRead(t *testing.T) {
	tables := structTable(t)
	_, whole := runForMetrics(t, tables, structs)
	for _, rel := range []string{onlyID(structs), onlyID(Filter(structs, Call("lt", Int(-1), structID)))} {
		rows, pruned := runForMetrics(t, tables, rel)
		require.Equal(t, 1000, rows)
		require.Positive(t, pruned["bytes_read"])
		require.Less(t, pruned["bytes_read"], whole["bytes_read"]/4)
	}
}

func TestAConditionOnAStructFieldSkipsRowGroups(t *testing.T) {
	tables := structTable(t)
	for _, rel := range []string{
		Filter(structs, Call("lt", structID, Int(150))),
		Filter(onlyID(structs), Call("lt", Field(0), Int(150))),
	} {
		rows, metrics := runForMetrics(t, tables, rel)
		require.Equal(t, 150, rows)
		require.EqualValues(t, 2, metrics["row_groups_read"])
	}
}
