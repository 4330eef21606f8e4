package exchange

import (
	"context"
	"errors"
	"fmt"
	"os"

	"accel/memory"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/substrait"
	"accel/vector"
)

// ioBytes is the size of one read or write of a shuffle file. It is large enough to make the cost of the
// system call negligible, and small enough to stay in the CPU cache.
const ioBytes = 256 << 10

// ShuffleWriter partitions its input, and writes the map task's shuffle file.
//
// Rows are first collected in a rowBuffer. When that is full, they are encoded into frames, which stay in
// memory. When memory runs short, the frames go to a spill file. Each spill holds its partitions in order, as
// the shuffle file does, so the final merge only copies bytes and decodes nothing.
type ShuffleWriter struct {
	env       *op.Env
	rel       *substrait.Exchange
	input     writerInput
	partition partitioner
	skew      *skewCounter

	mem  *memory.Consumer
	rows *rowBuffer
	// frames[p] lists the encoded frames of partition p, whose bytes are in arena. frames is nil if there are none.
	frames [][][]byte
	arena  memory.Arena

	spillFile *spill.File
	// spills has one entry for each spill, which locates that spill's partitions in spillFile.
	spills  []partitionIndex
	lengths []int64
}

// partitionIndex locates partitions in a file: partition p runs from offsets[p] to offsets[p+1]. For a spill,
// sums[p] is the checksum of those bytes.
type partitionIndex struct {
	offsets []int64
	sums    []uint32
}

// NewShuffleWriter returns the operator for a substrait.Exchange relation that shuffles its input.
func NewShuffleWriter(env *op.Env, rel *substrait.Exchange, input op.Operator) (*ShuffleWriter, error) {
	skew := &skewCounter{mem: env.Scratch, partitions: rel.Partitions}
	partition, err := newPartitioner(env, rel, skew)
	if err != nil {
		return nil, err
	}
	w := &ShuffleWriter{env: env, rel: rel, input: newWriterInput(env, rel, input), partition: partition, skew: skew}
	w.mem = env.NewConsumer(w.spill)
	w.free()
	return w, nil
}

// Next consumes the whole input and writes the shuffle file. It never returns a batch.
func (w *ShuffleWriter) Next() (*vector.Batch, error) {
	defer w.Close()
	for {
		more, err := w.input.next()
		if err != nil {
			return nil, err
		}
		if !more {
			return nil, w.finish()
		}
		if err := w.add(); err != nil {
			return nil, err
		}
	}
}

// Lengths returns the size of each partition in the shuffle file. It is valid once Next has succeeded.
func (w *ShuffleWriter) Lengths() []int64 { return w.lengths }

// HeavyBlocks returns the partitions of a hash shuffle that got far more rows than the others. It is valid once Next
// has succeeded.
func (w *ShuffleWriter) HeavyBlocks() []*accelpb.HeavyBlock { return w.skew.heavyBlocks() }

// Close implements op.Operator. It leaves the shuffle file alone, even an unfinished one, because Spark owns it.
func (w *ShuffleWriter) Close() {
	w.free()
	if w.spillFile != nil {
		w.spillFile.Remove()
	}
}

func (w *ShuffleWriter) add() error {
	in := &w.input
	// Reserve two amounts: the size of the batch, which is copied into the row buffer, and the size of all the rows
	// that the buffer will then hold. The second pays either for the buffer to grow, or for the frames that its rows
	// are encoded into.
	if err := w.mem.ReserveFor(func() int64 { return int64(2*in.bytes + w.rows.bytes) }); err != nil {
		return err
	}
	ids := memory.Make[uint32](w.env.Scratch, in.batch.Count())
	defer memory.Free(w.env.Scratch, ids)
	if err := w.partition(in.batch, ids); err != nil {
		return err
	}
	if w.env.Spec.GetChecksumRows() {
		w.env.Metrics["row_checksum"] += rowChecksum(w.env.Scratch, in.columns, in.batch.Positions(), ids)
	}
	copy(w.rows.add(in.packed(), in.batch.Positions(), in.bytes), ids)
	if w.rows.full() {
		return w.encodeBufferedRows()
	}
	return nil
}

// sortRows groups the buffered rows by partition, and counts them. It is called once for each filling of the buffer.
func (w *ShuffleWriter) sortRows() {
	w.rows.sort()
	w.skew.addRows(w.rows.starts)
}

func (w *ShuffleWriter) encodeBufferedRows() error {
	if w.frames == nil {
		w.frames = make([][][]byte, w.rel.Partitions)
	}
	w.sortRows()
	for p := range w.frames {
		err := w.rows.encode(p, func(frame []byte) error {
			w.frames[p] = append(w.frames[p], append(w.arena.Alloc(len(frame))[:0], frame...))
			return nil
		})
		if err != nil {
			return err
		}
	}
	w.rows.reset()
	return nil
}

func (w *ShuffleWriter) spill() error {
	defer w.free()
	if w.frames == nil && w.rows.bytes == 0 {
		return nil
	}
	if w.spillFile == nil {
		w.spillFile = w.env.Spill.NewFile()
	}
	start := w.spillFile.Size()
	written, err := w.writePartitions(bufferedWriter{to: w.spillFile, offset: start, checksummed: true}, nil)
	w.spills = append(w.spills, written)
	w.env.Metrics["spilled_bytes"] += w.spillFile.Size() - start
	return err
}

func (w *ShuffleWriter) finish() error {
	file, err := os.Create(w.env.Spec.GetShuffleFile())
	if err != nil {
		return fmt.Errorf("creating a shuffle file: %w", err)
	}
	written, err := w.writePartitions(bufferedWriter{to: file}, w.spills)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	offsets := written.offsets
	w.lengths = make([]int64, w.rel.Partitions)
	for p := range w.lengths {
		w.lengths[p] = offsets[p+1] - offsets[p]
	}
	w.env.Metrics["bytes_written"] += offsets[w.rel.Partitions]
	return nil
}

// writePartitions writes all partitions to out. Within a partition the oldest rows come first: the spilled
// rows, then the frames in memory, and then the rows still in the row buffer.
func (w *ShuffleWriter) writePartitions(out bufferedWriter, spills []partitionIndex) (partitionIndex, error) {
	out.buffer = memory.Make[byte](w.mem, ioBytes)[:0]
	written := partitionIndex{offsets: []int64{out.offset}}
	w.sortRows()
	for p := range w.rel.Partitions {
		if err := w.writePartition(&out, p, spills); err != nil {
			return written, err
		}
		written.offsets = append(written.offsets, out.offset)
		if out.checksummed {
			written.sums, out.sum = append(written.sums, out.sum), 0
		}
	}
	return written, out.flush()
}

func (w *ShuffleWriter) writePartition(out *bufferedWriter, p int, spills []partitionIndex) error {
	if err := context.Cause(w.env.Context); err != nil {
		return err
	}
	for _, s := range spills {
		if err := out.copyFrom(w.spillFile, s.offsets[p], s.offsets[p+1], s.sums[p]); err != nil {
			return err
		}
	}
	if w.frames != nil {
		for _, frame := range w.frames[p] {
			if err := out.write(frame); err != nil {
				return err
			}
		}
	}
	return w.rows.encode(p, out.write)
}

func (w *ShuffleWriter) free() {
	w.mem.FreeAll()
	w.rows = newRowBuffer(w.mem, w.input.packer.Types(), w.rel.Partitions, w.env.ShuffleKey)
	w.frames, w.arena = nil, memory.NewArena(w.mem)
}
