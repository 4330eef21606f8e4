// Package write is the operator that encodes rows as Parquet or text files. It only outputs the files' bytes, in
// pieces. The JVM stores them, so that Spark's file systems, credentials and commit protocol apply.
package write

import (
	"fmt"

	"accel/memory"
	"accel/operators/op"
	"accel/parquet/writer"
	"accel/substrait"
	"accel/vector"
)

// pieceBytes is the most bytes of a file in one output row. Four pieces just fill a shared memory region, and
// the JVM's copy of one is too small for the G1 collector to treat as a humongous object.
const pieceBytes = 255 << 10

// encoder makes the bytes of one file after another. The methods of writer.Writer document it.
type encoder interface {
	RowsLeft() int64
	Write(columns []*vector.Vector, rows []int32) (int, error)
	EndFile() (rows int64, err error)
	Ready() bool
	Read(buffer []byte) (int, error)
	Spill() (int64, error)
	Close()
}

type write struct {
	env    *op.Env
	rel    *substrait.Write
	input  op.Operator
	mem    *memory.Consumer
	writer encoder
	// statistics is nil if the plan asks for none.
	statistics *statistics
	deletes    *deletes

	// The field rows lists the rows of the current batch that are not yet written. The field run counts how many of
	// them, from the start, belong to the partition of the open file.
	rows       []int32
	run        int
	batch      *vector.Batch
	keys, data []*vector.Vector
	flatKeys   []*vector.Builder
	inputEnded bool

	// open is set while a file has rows but no footer. endedRows is the row count of a file that has its footer, until
	// the last of that file's bytes have been output.
	open      bool
	endedRows int64
	// out builds the output batch. Its one row has the file's partition values, a piece of the file's bytes,
	// and the file's row count and statistics, which are 0 and null except with the last piece.
	out   []*vector.Builder
	piece []byte
}

// New returns an operator that encodes its input as files. It starts a new file whenever the partition
// values change, or a file reaches its limit of rows or bytes.
func New(env *op.Env, rel *substrait.Write, input op.Operator) (op.Operator, error) {
	keyTypes := rel.Schema[:len(rel.Partition)]
	for _, t := range keyTypes {
		if t.Nested() || t.Kind == vector.Null {
			return nil, fmt.Errorf("natively written files cannot be partitioned by a column of type %s", t)
		}
	}
	w := &write{
		env: env, rel: rel, input: input, deletes: newDeletes(env, rel),
		flatKeys: vector.NewBuilders(env.Scratch, keyTypes),
		out:      vector.NewBuilders(env.Scratch, rel.Schema[:len(rel.Schema)-len(rel.Deletes)]),
	}
	w.mem = env.NewConsumer(w.spill)
	var err error
	if len(rel.Statistics) > 0 {
		if w.statistics, err = newStatistics(env, rel.Statistics); err != nil {
			return nil, err
		}
	}
	if types := pick(rel.Inputs[0].Common().Schema, rel.Data); rel.Text != nil {
		w.writer, err = newLines(rel.Text.GetFileRows(), types, w.mem)
	} else if rel.Options.GetVariantShredding() != nil {
		w.writer, err = writer.NewShredding(rel.Options, types, w.mem, env.Spill)
	} else {
		w.writer, err = writer.New(rel.Options, types, w.mem, env.Spill)
	}
	return w, err
}

func pick[T any](all []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = all[index]
	}
	return picked
}

func (w *write) spill() error {
	written, err := w.writer.Spill()
	w.env.Metrics["spilled_bytes"] += written
	return err
}

func (w *write) Next() (*vector.Batch, error) {
	for !w.writer.Ready() {
		var err error
		switch {
		case w.deletes.waiting():
			return w.deletes.take(w.batch), nil
		case len(w.rows) == 0 && !w.inputEnded:
			err = w.nextBatch()
		case w.open && (w.run == 0 || w.writer.RowsLeft() == 0):
			w.endedRows, err = w.writer.EndFile()
			w.open = false
		case w.inputEnded:
			w.mem.FreeAll()
			return nil, nil
		default:
			err = w.writeRows()
		}
		if err != nil {
			return nil, err
		}
	}
	return w.nextPiece()
}

func (w *write) nextBatch() error {
	batch, err := w.input.Next()
	if w.inputEnded = batch == nil; w.inputEnded {
		return err
	}
	w.batch, w.rows = batch, w.deletes.split(batch)
	w.keys, w.data = pick(batch.Columns, w.rel.Partition), pick(batch.Columns, w.rel.Data)
	for i, key := range w.keys {
		w.keys[i] = w.flatKeys[i].Flatten(key, batch.Rows)
	}
	if w.open {
		w.findRun()
	}
	return nil
}

func (w *write) writeRows() error {
	if w.run == 0 {
		for i, key := range w.keys {
			w.out[i].Reset(0)
			w.out[i].Append(key, w.rows[:1])
		}
		w.findRun()
	}
	n, err := w.writer.Write(w.data, w.rows[:w.run])
	if err == nil && w.statistics != nil {
		err = w.statistics.add(&vector.Batch{Columns: w.batch.Columns, Rows: w.batch.With(w.rows[:n])})
	}
	w.rows, w.run, w.open = w.rows[n:], w.run-n, true
	w.env.Metrics["written_rows"] += int64(n)
	return err
}

// findRun sets w.run to the number of rows, at the start of the batch's unwritten rows, that have the open file's
// partition values. The values are compared bit for bit, because Spark's DynamicPartitionDataSingleWriter compares them
// as UnsafeRows.
func (w *write) findRun() {
	w.run = len(w.rows)
	for i, key := range w.keys {
		w.run = matching(key, w.rows[:w.run], &w.out[i].Vector)
	}
}

func (w *write) nextPiece() (*vector.Batch, error) {
	w.piece = memory.Resize(w.env.Scratch, w.piece, pieceBytes)
	n, err := w.writer.Read(w.piece)
	if err != nil {
		return nil, err
	}
	var rows int64
	if !w.writer.Ready() {
		rows, w.endedRows = w.endedRows, 0
	}
	bytes, count := w.out[len(w.flatKeys)], w.out[len(w.flatKeys)+1]
	vector.Values[vector.View](bytes.Reset(1))[0] = vector.ViewOf(w.piece[:n])
	vector.Values[int64](count.Reset(1))[0] = rows
	if w.statistics != nil {
		if err := w.statistics.emit(w.out[len(w.flatKeys)+2:], rows > 0); err != nil {
			return nil, err
		}
	}
	w.env.Metrics["bytes_written"] += int64(n)
	return &vector.Batch{Columns: append(vector.Vectors(w.out), w.deletes.absent()...), Rows: vector.All(1)}, nil
}

func (w *write) Close() { w.writer.Close() }
