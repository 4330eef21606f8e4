// Package window computes window functions over input that is sorted by the partition keys and then the order keys.
//
// Input batches are appended to a rowBuffer, which can spill, and rows are numbered from the start of the input.
// The operator outputs one buffered batch (a block) at a time. For each row of the block, a function is told where
// the row's partition and its peers (the rows with equal order keys) begin and end, and it reads any other rows
// through a cursor.
//
// The input is read only as far ahead as the functions need, so row_number, rank and dense_rank never hold a whole
// partition. A block whose results are large is output as several batches.
//
// In this package a "frame" is always a window frame.
package window

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"accel/expr/aggregates"
	"accel/fault"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// function computes one window function's values for the rows of b, the batch being output, starting at the index from.
// It may stop early, after at least one row, and is then called again for the remaining rows.
type function func(b *block, from int) (*vector.Vector, error)

// column is one output column: a window function, and the values that it has computed for the rows in the range [from,
// to) of the batch being output.
type column struct {
	function function
	values   *vector.Vector
	from, to int
	// part holds a copy of some of the values, for an output batch that does not take them all.
	part *vector.Builder
}

// block is the buffered batch that is being output, and first is the number of its first row. If the window needs
// whole partitions, the four slices give, for each row, the number of the first row of its partition and of its
// peers, and the number just past their last rows.
type block struct {
	*vector.Batch
	first                        int64
	boundaries                   []int8
	partitionStart, partitionEnd []int64
	peerStart, peerEnd           []int64
	// failure is nil, or the error of the earliest row that has one, which is failedRow. The rows before that one
	// are output first, so that a LIMIT above hides the error as it does in Spark.
	failure   error
	failedRow int
}

// failAt records that computing a row raised an error. The values of that row and of later rows are never output.
func (b *block) failAt(row int, err error) {
	if b.failure == nil || row < b.failedRow {
		b.failure, b.failedRow = err, row
	}
}

// isQueryError reports whether err is one of Spark's own errors, such as an overflow. Spark raises such an error
// only if it gets as far as the failing row.
func isQueryError(err error) bool {
	_, is := errors.AsType[*fault.Query](err)
	return is
}

type window struct {
	env      *op.Env
	rel      *substrait.Window
	input    op.Operator
	detector *boundaryDetector
	columns  []column
	// needsPartition says that some function reads rows other than the current one, so the whole partition must be
	// buffered.
	needsPartition bool

	buffer  *rowBuffer
	cursors []*cursor
	current *cursor
	ended   bool
	block   block
	// done counts the rows of the current buffered batch (the block) that have been output. When an output batch takes
	// only some of the block's rows, the field parts holds copies of their input columns.
	done  int
	parts []*vector.Builder
	// next is the number of the first row after the batch being output. For that batch's last row, partitionStart is
	// the first row of its partition, and peerStart is the first row there with the same order keys.
	next, partitionStart, peerStart int64
	// ends caches the last results of w.endAfter: the next row that starts a partition, and the next that starts a
	// group of rows with equal order keys.
	ends [newPartition + 1]int64
}

// New returns a window operator.
func New(env *op.Env, rel *substrait.Window, input op.Operator) (op.Operator, error) {
	detector, err := newBoundaryDetector(env, rel.Ordering)
	if err != nil {
		return nil, err
	}
	schema := rel.Inputs[0].Common().Schema
	w := &window{env: env, rel: rel, input: input, detector: detector, buffer: newRowBuffer(env, schema)}
	w.current = &cursor{buffer: w.buffer}
	for _, call := range rel.Calls {
		f, err := w.bind(call)
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, column{function: f, part: vector.NewBuilder(env.Scratch, call.Call.Typ)})
	}
	w.parts = vector.NewBuilders(env.Scratch, schema)
	return w, nil
}

func (w *window) bind(call substrait.WindowCall) (function, error) {
	if slices.Contains(w.env.Exprs.Disabled, call.Call.Name) {
		return nil, fmt.Errorf("the window function %s is disabled by spark.accel.disabledFunctions", call.Call.Name)
	}
	options := cmp.Or(aggregates.Lookup(call.Call.Name).Options, offsetOptions[call.Call.Name])
	if err := call.Call.CheckOptions(options); err != nil {
		return nil, fmt.Errorf("the window function %s is not supported here, because %w", call.Call.Name, err)
	}
	if f := w.ranking(call.Call); f != nil {
		return f, nil
	}
	w.needsPartition = true
	switch call.Call.Name {
	case "percent_rank", "cume_dist", "ntile":
		return w.distribution(call.Call)
	case "lead", "lag", "nth_value":
		return w.offset(call)
	}
	pick := aggregates.Lookup(call.Call.Name).PicksRow
	if pick != aggregates.NoRow && call.Lower.Unbounded && len(call.Call.Args) == 1 {
		return w.firstOrLast(call, pick)
	}
	return w.aggregate(call)
}

// newCursor returns a cursor over the buffered input. A cursor keeps the batch that it is on in memory. The operator
// releases that batch after each block of output rows, so that it can be spilled or dropped.
func (w *window) newCursor() *cursor {
	c := &cursor{buffer: w.buffer}
	w.cursors = append(w.cursors, c)
	return c
}

func (w *window) Next() (*vector.Batch, error) {
	b, from := &w.block, w.done
	if from == 0 {
		if more, err := w.advance(); !more {
			return nil, err
		}
	}
	to, err := w.compute(from)
	if err != nil {
		return nil, err
	}
	out := &vector.Batch{Columns: make([]*vector.Vector, 0, len(w.parts)+len(w.columns)), Rows: vector.All(to - from)}
	for i, part := range w.parts {
		out.Columns = append(out.Columns, slice(b.Columns[i], from, to, part))
	}
	for _, c := range w.columns {
		out.Columns = append(out.Columns, slice(c.values, from-c.from, to-c.from, c.part))
	}
	w.done = to % b.N
	return out, nil
}

// compute makes sure that every window function has values starting at the index from, in the batch being output. It
// returns the index up to which all the functions have them.
func (w *window) compute(from int) (to int, err error) {
	b := &w.block
	to = b.N
	for i := range w.columns {
		c := &w.columns[i]
		if b.failure != nil && b.failedRow == from {
			break
		} else if from == 0 || from == c.to {
			if c.values, err = c.function(b, from); err != nil {
				return 0, err
			}
			c.from, c.to = from, from+c.values.Len
		}
		to = min(to, c.to)
	}
	if b.failure != nil {
		if to = min(to, b.failedRow); to == from {
			return 0, b.failure
		}
	}
	return to, nil
}

// slice returns a range of a vector's rows. Unless that is the whole vector, it copies them into out.
func slice(v *vector.Vector, from, to int, out *vector.Builder) *vector.Vector {
	if to-from == v.Len {
		return v
	}
	return out.Gather(v, vector.Iota(to)[from:])
}

// advance makes the next buffered batch the one to output, and reports whether there is one.
func (w *window) advance() (bool, error) {
	w.unpinCursors()
	if w.needsPartition {
		w.buffer.dropBefore(w.partitionStart)
	} else {
		w.buffer.dropBefore(w.next)
	}
	if w.next == w.buffer.end {
		if err := w.read(); err != nil || w.ended {
			w.Close()
			return false, err
		}
	}
	err := w.loadBlock()
	return err == nil, err
}

// read appends one input batch to the buffer, or sets ended.
func (w *window) read() error {
	if w.ended {
		return nil
	}
	batch, err := w.input.Next()
	if w.ended = batch == nil; w.ended {
		return err
	}
	boundaries, err := w.detector.detect(batch)
	if err != nil {
		return err
	}
	return w.buffer.add(batch, boundaries)
}

func (w *window) loadBlock() error {
	if _, err := w.current.seek(w.next); err != nil {
		return err
	}
	b := &w.block
	b.Batch, b.first, w.next = w.current.rows, w.next, w.current.end
	b.boundaries = vector.Values[int8](b.Columns[len(b.Columns)-1])[:b.N]
	if !w.needsPartition {
		return nil
	}
	for _, list := range []*[]int64{&b.partitionStart, &b.partitionEnd, &b.peerStart, &b.peerEnd} {
		*list = memory.Resize(w.env.Scratch, *list, b.N)
	}
	b.fillStarts(b.partitionStart, newPartition, &w.partitionStart)
	b.fillStarts(b.peerStart, newPeerGroup, &w.peerStart)
	for boundary, ends := range map[int8][]int64{newPartition: b.partitionEnd, newPeerGroup: b.peerEnd} {
		end, err := w.endAfter(w.next, boundary)
		if err != nil {
			return err
		}
		b.fillEnds(ends, boundary, end)
	}
	return nil
}

func (b *block) fillStarts(starts []int64, boundary int8, start *int64) {
	for i, m := range b.boundaries {
		if m >= boundary {
			*start = b.first + int64(i)
		}
		starts[i] = *start
	}
}

func (b *block) fillEnds(ends []int64, boundary int8, end int64) {
	for i := b.N - 1; i >= 0; i-- {
		if ends[i] = end; b.boundaries[i] >= boundary {
			end = b.first + int64(i)
		}
	}
}

// endAfter returns the first row, at or after the given one, that has the given boundary. A new partition also counts
// as a new group of peers. The given row must be the first of a buffered batch. endAfter reads as much input as it
// needs to, and the end of the input counts as a boundary.
func (w *window) endAfter(row int64, boundary int8) (int64, error) {
	for i := w.buffer.find(row); w.ends[boundary] < row; i++ {
		if i == len(w.buffer.chunks) {
			if err := w.read(); err != nil || w.ended {
				w.ends[boundary] = w.buffer.end
				return w.buffer.end, err
			}
		}
		if c := w.buffer.chunks[i]; c.first[boundary] >= 0 {
			w.ends[boundary] = c.start + int64(c.first[boundary])
		}
	}
	return w.ends[boundary], nil
}

func (w *window) unpinCursors() {
	w.current.unpin()
	for _, c := range w.cursors {
		c.unpin()
	}
}

func (w *window) Close() {
	w.unpinCursors()
	w.buffer.dropBefore(math.MaxInt64)
}
