package write

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	_ "accel/expr/functions"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/parquet/parquettest"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// writeOf returns a Write that stores the last column, in files that are partitioned by the other columns.
func writeOf(types []vector.Type, fileRows int64) *substrait.Write {
	last := len(types) - 1
	rel := &substrait.Write{Data: []int{last}, Options: &accelpb.ParquetWrite{
		Fields: []*accelpb.ParquetWrite_Field{{Name: "value"}}, Codec: "UNCOMPRESSED",
		FileRows: fileRows, GroupRows: math.MaxInt64, PageRows: 5000, GroupBytes: 128 << 20, PageBytes: 1 << 20,
	}}
	rel.Inputs = []substrait.Rel{&substrait.HostInput{Node: substrait.Node{Schema: types}}}
	rel.Schema = append(slices.Clone(types[:last]), vector.Binary.Type(), vector.Int64.Type())
	for i := range last {
		rel.Partition = append(rel.Partition, i)
	}
	return rel
}

func build(r *optest.Run, rel *substrait.Write, rows [][]any) op.Operator {
	operator, err := New(r.Env, rel, r.Source(rel.Inputs[0].Common().Schema, rows))
	require.NoError(r.T, err)
	return operator
}

// filesOf joins the operator's output pieces into files, and reads them. It returns each file's rows as text,
// each row preceded by the file's partition values.
func filesOf(t testing.TB, pieces [][]any) (files [][]string) {
	var data []byte
	for _, piece := range pieces {
		keys, count := piece[:len(piece)-2], piece[len(piece)-1].(int64)
		if data = append(data, piece[len(keys)].(string)...); count == 0 {
			continue
		}
		table, err := parquettest.Read(data)
		require.NoError(t, err)
		require.Len(t, table.Rows, int(count))
		for i, row := range table.Rows {
			table.Rows[i] = slices.Concat(keys, row)
		}
		files, data = append(files, vectortest.Print(table.Rows)), nil
	}
	require.Empty(t, data, "a file has no end")
	return files
}

func expectedFiles(rows [][]any, fileRows int) (files [][]string) {
	var last string
	for i, text := range vectortest.Print(rows) {
		keys := fmt.Sprintf("%#v", rows[i][:len(rows[i])-1])
		if keys != last || len(files[len(files)-1]) == fileRows {
			files, last = append(files, nil), keys
		}
		files[len(files)-1] = append(files[len(files)-1], text)
	}
	return files
}

func TestFilesEndWithTheirPartitionOrTheirLimit(t *testing.T) {
	types := []vector.Type{vector.String.Type(), vector.Int32.Type(), vector.Int64.Type()}
	var rows [][]any
	for i, keys := range [][]any{
		{nil, nil}, {nil, int32(0)}, {"", int32(0)},
		{"a long partition value", int32(0)}, {"a long partition value", nil},
	} {
		for range []int{1, 6, 20, 12, 2}[i] {
			rows = append(rows, append(slices.Clone(keys), int64(len(rows))))
		}
	}
	rel := writeOf(types, 6)
	rel.Options.GroupRows, rel.Options.PageRows = 4, 2
	optest.Check(t, func(r *optest.Run) op.Operator { return build(r, rel, rows) }, func(t testing.TB, pieces [][]any) {
		require.Equal(t, expectedFiles(rows, 6), filesOf(t, pieces))
	})
}

func TestPartitionsOfEveryType(t *testing.T) {
	for seed, key := range vectortest.Types {
		types := []vector.Type{key, vector.Int64.Type()}
		r := optest.NewRun(t, uint64(seed), optest.Unlimited)
		if key.Nested() || key.Kind == vector.Null {
			_, err := New(r.Env, writeOf(types, 1), nil)
			require.ErrorContains(t, err, "cannot be partitioned by")
			continue
		}
		var rows [][]any
		for _, row := range vectortest.RandomRows(r.Rand, types, 20) {
			rows = append(rows, slices.Repeat([][]any{row}, 1+r.Rand.IntN(9))...)
		}
		r.BatchRows = 8
		pieces, err := r.Drain(build(r, writeOf(types, math.MaxInt64), rows))
		require.NoError(t, err)
		require.Equal(t, expectedFiles(rows, len(rows)), filesOf(t, pieces), key)
	}
}

func TestDeletesPassByTheFiles(t *testing.T) {
	text, bigint := vector.String.Type(), vector.Int64.Type()
	var rows, stored, deleted [][]any
	for i := range int64(60) {
		if i%3 == 0 || i/10 == 2 {
			deleted = append(deleted, []any{nil, nil, nil, i, fmt.Sprint("the name of file ", i/7)})
			rows = append(rows, append([]any{nil, nil}, deleted[len(deleted)-1][3:]...))
		} else {
			stored = append(stored, []any{i / 25, i})
			rows = append(rows, []any{i / 25, i, nil, "unused"})
		}
	}
	rel := writeOf([]vector.Type{bigint, bigint}, 7)
	rel.Inputs[0].Common().Schema = []vector.Type{bigint, bigint, bigint, text}
	rel.Deletes, rel.Schema = []int{2, 3}, append(rel.Schema, bigint, text)
	optest.Check(t, func(r *optest.Run) op.Operator { return build(r, rel, rows) }, func(t testing.TB, out [][]any) {
		var pieces, passed [][]any
		for _, row := range out {
			if row[1] == nil {
				passed = append(passed, row)
			} else {
				require.Equal(t, []any{nil, nil}, row[3:])
				pieces = append(pieces, row[:3])
			}
		}
		require.Equal(t, deleted, passed)
		require.Equal(t, expectedFiles(stored, 7), filesOf(t, pieces))
	})
}

func TestNoRowsMakeNoFile(t *testing.T) {
	r := optest.NewRun(t, 1, optest.Unlimited)
	pieces, err := r.Drain(build(r, writeOf([]vector.Type{vector.Int64.Type()}, 1), nil))
	require.NoError(t, err)
	require.Empty(t, pieces)
}

func TestARowGroupMayBeLargerThanMemory(t *testing.T) {
	const limit = 10 << 20
	r := optest.NewRun(t, 1, limit)
	r.Memory.Grace, r.BatchRows = 0, 8
	noise := make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var rows [][]any
	for i := range 2 * limit / len(noise) {
		rows = append(rows, []any{string(noise[i:])})
	}
	pieces, err := r.Drain(build(r, writeOf([]vector.Type{vector.Binary.Type()}, math.MaxInt64), rows))
	require.NoError(t, err)
	require.Positive(t, r.Metrics["spilled_bytes"])
	var data []byte
	for _, piece := range pieces {
		data = append(data, piece[0].(string)...)
	}
	table, err := parquettest.Read(data)
	require.NoError(t, err)
	require.True(t, slices.EqualFunc(rows, table.Rows, slices.Equal))
}

func TestFilesEndAtTheirSizeAndHaveTheirOwnStatistics(t *testing.T) {
	bigint := vector.Int64.Type()
	var rows [][]any
	for i := range int64(20000) {
		rows = append(rows, []any{i})
	}
	rel := writeOf([]vector.Type{bigint}, math.MaxInt64)
	rel.Options.FileBytes, rel.Options.PageRows = 30000, 500
	greatest := &substrait.Call{Name: "max", Args: []substrait.Expr{&substrait.Field{Typ: bigint}}, Typ: bigint}
	rel.Statistics, rel.Schema = []substrait.Measure{{Call: greatest}}, append(rel.Schema, bigint)
	r := optest.NewRun(t, 1, optest.Unlimited)
	r.BatchRows = 500
	pieces, err := r.Drain(build(r, rel, rows))
	require.NoError(t, err)
	var files, written int64
	for _, piece := range pieces {
		if count := piece[1].(int64); count == 0 {
			require.Nil(t, piece[2])
		} else {
			files, written = files+1, written+count
			require.Equal(t, written-1, piece[2])
		}
	}
	require.EqualValues(t, len(rows), written)
	require.InDelta(t, 6, files, 2)
}
