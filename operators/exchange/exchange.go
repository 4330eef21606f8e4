// Package exchange writes and reads shuffles and broadcasts.
//
// Both are streams of frames, which are serialized batches (package frame). A shuffle file holds its partitions one
// after another, as Spark's IndexShuffleBlockResolver expects. Within a partition, rows keep their input order, even if
// the writer spills. A row with very many columns is packed into one value (package packing) before it is serialized.
package exchange

import (
	"accel/operators/op"
	"accel/operators/packing"
	"accel/substrait"
	"accel/vector"
)

// writerInput pulls batches for a shuffle or broadcast writer, and updates the metrics of rows and bytes. The
// code that builds the operator tree has already limited the batches to a size that is safe to copy.
type writerInput struct {
	env     *op.Env
	input   op.Operator
	written []int
	packer  *packing.Packer
	ended   bool

	// batch is the current input batch. columns are those of its columns that the exchange writes.
	batch   *vector.Batch
	columns []*vector.Vector
	// bytes is the size that the batch would have as Spark's UnsafeRows. It also estimates the size of a copy.
	bytes int
}

func newWriterInput(env *op.Env, rel *substrait.Exchange, input op.Operator) writerInput {
	return writerInput{env: env, input: input, written: rel.Columns, packer: packing.New(env.Scratch, rel.Schema)}
}

// next moves to the next batch, and reports whether there is one.
func (in *writerInput) next() (_ bool, err error) {
	if in.ended {
		return false, nil
	}
	if in.batch, err = in.input.Next(); in.batch == nil || err != nil {
		in.ended = true
		in.packer.Free()
		return false, err
	}
	in.columns = in.columns[:0]
	for _, i := range in.written {
		in.columns = append(in.columns, in.batch.Columns[i])
	}
	in.bytes = unsafeRowsSize(in.columns, in.batch.Positions())
	in.env.Metrics["output_rows"] += int64(in.batch.Count())
	in.env.Metrics["data_bytes"] += int64(in.bytes)
	return true, nil
}

// packed returns the columns of the current batch as they are to be serialized. If there are very many, each row is
// packed into one value (see package packing).
func (in *writerInput) packed() []*vector.Vector { return in.packer.Pack(in.columns, in.batch.Rows) }
