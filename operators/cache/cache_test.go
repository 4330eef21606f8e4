package cache

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/frame"
	"accel/vector/vectortest"
)

func write(run *optest.Run, types []vector.Type, rows [][]any, batchRows int) op.Operator {
	input := &substrait.HostInput{Node: substrait.Node{Schema: types}}
	node := substrait.Node{Schema: substrait.CacheWriteSchema(types), Inputs: []substrait.Rel{input}}
	return NewWriter(run.Env, &substrait.CacheWrite{Node: node, BatchRows: batchRows}, run.Source(types, rows))
}

func written(t *testing.T, types []vector.Type, rows [][]any, batchRows int) [][]any {
	run := optest.NewRun(t, 1, optest.Unlimited)
	batches, err := run.Drain(write(run, types, rows, batchRows))
	if err != nil {
		t.Fatal(err)
	}
	return batches
}

// read reads the given columns of cached batches.
func read(run *optest.Run, types []vector.Type, batches [][]any, columns ...int) op.Operator {
	rel, encoded := &substrait.CacheRead{}, []vector.Type{vector.Int32.Type()}
	for _, i := range columns {
		rel.Schema, encoded = append(rel.Schema, types[i]), append(encoded, vector.Binary.Type())
	}
	var rows [][]any
	for _, batch := range batches {
		row := []any{batch[0]}
		for _, i := range columns {
			row = append(row, batch[1+i*valuesPerColumn])
		}
		rows = append(rows, row)
	}
	return NewReader(run.Env, rel, run.Source(encoded, rows))
}

func TestEachColumnReadsBackAlone(t *testing.T) {
	types := vectortest.Types
	rows := vectortest.RandomRows(rand.New(rand.NewPCG(1, 1)), types, 30)
	batches := written(t, types, rows, 7)
	for i := range types {
		var want [][]any
		for _, row := range rows {
			want = append(want, row[i:i+1])
		}
		optest.Check(t, func(run *optest.Run) op.Operator { return read(run, types, batches, i) },
			func(t testing.TB, got [][]any) {
				if !slices.Equal(vectortest.Print(got), vectortest.Print(want)) {
					t.Errorf("%v: got %v, want %v", types[i], got, want)
				}
			})
	}
}

func TestStatisticsDescribeTheirBatch(t *testing.T) {
	types := vectortest.Types
	rows := vectortest.RandomRows(rand.New(rand.NewPCG(2, 2)), types, 40)
	optest.Check(t, func(run *optest.Run) op.Operator { return write(run, types, rows, 6) },
		func(t testing.TB, batches [][]any) {
			for b, part := range slices.Collect(slices.Chunk(rows, 6)) {
				for i, typ := range types {
					got := batches[b][1+i*valuesPerColumn:]
					values := slices.DeleteFunc(vectortest.Column(part, i), func(v any) bool { return v == nil })
					var least, greatest any
					if len(values) > 0 && !typ.Nested() && typ.Kind != vector.Binary {
						least = slices.MinFunc(values, vectortest.Compare)
						greatest = slices.MaxFunc(values, vectortest.Compare)
					}
					if vectortest.Compare(got[1], least) != 0 || vectortest.Compare(got[2], greatest) != 0 ||
						got[3] != int32(len(part)-len(values)) {
						t.Errorf("%v %v: got the bounds and nulls %v", typ, vectortest.Column(part, i), got[1:4])
					}
				}
			}
		})
}

func TestBatchesLieWithinSparks(t *testing.T) {
	types := []vector.Type{vector.Int64.Type()}
	got := vectortest.Column(written(t, types, slices.Repeat([][]any{{int64(1)}}, 15000), 10000), 0)
	if want := []any{int32(4096), int32(4096), int32(1808), int32(4096), int32(904)}; !slices.Equal(got, want) {
		t.Errorf("got batches of %v rows, want %v", got, want)
	}
}

func TestADamagedBatchIsAnError(t *testing.T) {
	types := []vector.Type{vector.String.Type()}
	good := written(t, types, [][]any{{"a"}, {"b"}}, 10)[0]
	for _, batch := range [][]any{{int32(3), good[1]}, {int32(-1), good[1]}, {good[0], good[1].(string)[1:]}} {
		run := optest.NewRun(t, 1, optest.Unlimited)
		if _, err := run.Drain(read(run, types, [][]any{batch}, 0)); !errors.Is(err, frame.ErrCorrupt) {
			t.Errorf("%q: got %v", batch, err)
		}
	}
}
