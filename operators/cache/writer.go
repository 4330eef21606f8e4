// Package cache encodes and decodes the batches of a cached table, which Spark's block manager stores.
//
// Each column of a cached batch is a frame of its own (package frame), so a query decodes only the columns that it
// reads. Beside the frame are the statistics by which Spark skips batches. Cached batches enter and leave a fragment as
// ordinary rows, with the frames in binary columns.
package cache

import (
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/frame"
)

// valuesPerColumn is the number of output values that describe one cached column.
const valuesPerColumn = 5

type writer struct {
	input op.Operator
	ended bool
	// batch is the current input batch, and unread lists its rows that have not been gathered yet.
	batch  *vector.Batch
	unread []int32
	// sparkRows is the size of a batch in Spark's own cache, and written counts the rows that have been output. Every
	// cached batch lies within one of Spark's, so its statistics skip all the rows that Spark's would, and with them
	// any errors in those rows.
	sparkRows, written int

	mem      *memory.Consumer
	gathered []*vector.Builder
	present  []int32
	encoder  *frame.Encoder
	results  []*vector.Builder
	out      vector.Batch
}

// NewWriter returns the operator for a substrait.CacheWrite.
func NewWriter(env *op.Env, rel *substrait.CacheWrite, input op.Operator) op.Operator {
	w := &writer{
		input: input, sparkRows: rel.BatchRows, mem: env.Scratch, encoder: frame.NewEncoder(env.Scratch),
		gathered: vector.NewBuilders(env.Scratch, rel.Inputs[0].Common().Schema),
		results:  vector.NewBuilders(env.Scratch, rel.Schema),
	}
	w.out = vector.Batch{Columns: vector.Vectors(w.results), Rows: vector.All(1)}
	return w
}

func (w *writer) Next() (*vector.Batch, error) {
	for _, b := range w.gathered {
		reset(b)
	}
	for _, b := range w.results {
		reset(b)
	}
	rows, err := w.gather(min(w.sparkRows-w.written%w.sparkRows, vector.MaxRows))
	if rows == 0 || err != nil {
		w.encoder.Free()
		return nil, err
	}
	w.written += rows
	w.results[0].AppendValue(int32(rows))
	for i, column := range w.gathered {
		if err := w.describe(&column.Vector, rows, w.results[1+i*valuesPerColumn:]); err != nil {
			return nil, err
		}
	}
	return &w.out, nil
}

// reset empties a builder, and frees the buffers that an unusually large value needed.
func reset(b *vector.Builder) {
	if b.Size() > 2*vector.MaxBytes {
		b.Free()
	}
	b.Reset(0)
}

// gather copies up to maxRows rows of the input, or fewer if they are large, and returns their number.
func (w *writer) gather(maxRows int) (rows int, err error) {
	for size := 0; rows < maxRows && size < vector.MaxBytes && !w.ended; {
		if len(w.unread) == 0 {
			if w.batch, err = w.input.Next(); w.batch == nil || err != nil {
				w.ended = true
				return rows, err
			}
			w.unread = w.batch.Positions()
		}
		taken := w.unread[:min(len(w.unread), maxRows-rows)]
		for i, b := range w.gathered {
			b.Append(w.batch.Columns[i], taken)
			size += w.batch.Columns[i].DeepSize(taken)
		}
		w.unread, rows = w.unread[len(taken):], rows+len(taken)
	}
	return rows, nil
}

// describe outputs the frame and the statistics of one flat column.
func (w *writer) describe(v *vector.Vector, rows int, results []*vector.Builder) error {
	data, err := w.encoder.Encode([]*vector.Vector{v}, vector.Iota(rows))
	if err != nil {
		return err
	}
	views := vector.Values[vector.View](results[0].Reset(1))
	views[0] = results[0].NewView(data)

	present := w.nonNull(v, rows)
	least, greatest := bounds(v, present)
	results[1].AppendValue(least)
	results[2].AppendValue(greatest)
	results[3].AppendValue(int32(rows - len(present)))
	results[4].AppendValue(int64(sizeInSpark(v, present, rows)))
	return nil
}

func (w *writer) nonNull(v *vector.Vector, rows int) []int32 {
	if v.Nulls == nil {
		return vector.Iota(rows)
	}
	w.present = memory.Resize(w.mem, w.present, rows)
	return vector.NonNull(v.Nulls, vector.Iota(rows), w.present)
}

func (w *writer) Close() {}
