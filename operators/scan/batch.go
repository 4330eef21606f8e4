package scan

import (
	"slices"

	"accel/memory"
	"accel/parquet"
	"accel/vector"
	"accel/vector/simd"
)

// If fewer than 1 in denseBelow of a batch's rows are still active, the batch is compacted before the next
// column is decoded. That column is then decoded only for the surviving rows.
const denseBelow = 3

// column holds the scan's state, within one file, for one column of its schema, or for one struct field (such as s.a)
// whose statistics are used for pruning.
type column struct {
	// reader is nil if the column is unused, or has one value throughout the file, as a partition column has.
	reader *parquet.Column
	// placeholder is the vector of a constant column. For other columns it is all null, and takes the
	// column's place in the batch until the column is decoded.
	placeholder *vector.Vector
	stats       parquet.Stats
	decoded     bool
	// dense holds the column's values after the rows that failed a filter have been removed from the batch. The two
	// builders alternate, because a second compaction reads the result of the first.
	dense [2]*vector.Builder
}

// batchState is the batch that is being filtered and decoded. It covers n consecutive rows of the row group, starting
// at the row whose index is the field first.
type batchState struct {
	first int64
	n     int
	batch vector.Batch
	// selected lists which of the batch's original rows remain after those that failed a filter have been removed. It
	// is nil if none has been removed.
	selected []int32
	// selectedBuffers take turns to hold the list in the field selected, because each new list is computed from the
	// previous one.
	selectedBuffers [2][]int32
	// pending lists the batch's rows that passed the filters and are still to be output.
	pending    []int32
	rowIndexes *vector.Builder
}

// rowLimit estimates how many rows fit in the given number of bytes. The result is from 1 to a batch's maximum.
func (r *fileReader) rowLimit(bytes float64) int {
	width := 1.0
	for _, reader := range r.stored {
		width += reader.RowBytes()
	}
	return max(int(min(bytes/width, float64(r.env.BatchRows))), 1)
}

// readBatch filters the next consecutive rows that pruning has not ruled out. For the rows that pass, it decodes the
// columns that the operators above the scan read.
func (r *fileReader) readBatch() error {
	b, span := &r.current, &r.wanted[0]
	b.first, b.n, b.selected = span.First, int(min(int64(r.rowLimit(vector.TargetBytes)), span.End-span.First)), nil
	for _, reader := range r.stored {
		var err error
		if b.n, err = reader.RowsThatFit(b.first, b.n, vector.TargetBytes/len(r.stored)); err != nil {
			return err
		}
	}
	if span.First += int64(b.n); span.First == span.End {
		r.wanted = r.wanted[1:]
	}
	b.batch.Columns = b.batch.Columns[:0]
	for i := range r.rel.Schema {
		c := &r.columns[i]
		c.decoded, c.placeholder.Len = false, b.n
		b.batch.Columns = append(b.batch.Columns, c.placeholder)
	}
	if b.batch.Rows = vector.All(b.n); r.marks != nil {
		b.batch.Rows = r.marks.liveRows(r.group.FirstRow+b.first, b.n)
	}
	deleted := b.n - b.batch.Count()
	err := r.filters.apply(&b.batch, r.decode)
	if err == nil && b.batch.Count() > 0 {
		err = r.decode(r.needed, nil)
	}
	if err == nil {
		r.env.Metrics["scanned_rows"] += int64(b.n)
		r.env.Metrics["deleted_rows"] += int64(deleted)
		b.pending = b.batch.Positions()
	}
	return err
}

// emit outputs the rows that have passed the filters and have not been output yet. It splits them over several batches
// if a Parquet dictionary, which is loaded only when decoding starts, has shown that the rows are far wider than
// estimated.
func (r *fileReader) emit() *vector.Batch {
	b := &r.current
	r.delivered = r.group.FirstRow + b.first + int64(b.n)
	n := min(len(b.pending), r.rowLimit(2*vector.TargetBytes))
	b.batch.Rows, b.pending = b.batch.With(b.pending[:n]), b.pending[n:]
	return &b.batch
}

// decode decodes the listed columns into the batch, unless they are there already. If few rows are still active, it
// first compacts the batch. steps are the parts of the filter that have yet to run, whose columns that compaction must
// keep.
func (r *fileReader) decode(columns []int, steps []*filterStep) (err error) {
	b := &r.current
	for _, i := range columns {
		c := &r.columns[i]
		if c.decoded || c.reader == nil && i != r.rowIndex {
			continue
		}
		if b.batch.Count()*denseBelow < b.batch.N {
			r.makeDense(steps)
		}
		if i == r.rowIndex {
			b.batch.Columns[i] = r.rowIndexVector()
		} else if b.batch.Columns[i], err = c.reader.Read(b.first, b.n, b.selected); err != nil {
			return err
		}
		c.decoded = true
	}
	return nil
}

// rowIndexVector returns the row index column: the position in the file of each row that the batch holds.
func (r *fileReader) rowIndexVector() *vector.Vector {
	b := &r.current
	if b.rowIndexes == nil {
		b.rowIndexes = vector.NewBuilder(r.mem, vector.Int64.Type())
	}
	rowIndexes := vector.Values[int64](b.rowIndexes.Reset(b.batch.N))
	for i, position := range (vector.Rows{N: b.n, Sel: b.selected}).Positions() {
		rowIndexes[i] = r.group.FirstRow + b.first + int64(position)
	}
	return &b.rowIndexes.Vector
}

// makeDense compacts the batch, so that it holds only its active rows. It drops the decoded columns that neither the
// given filter steps, which have yet to run, nor the operators above the scan will read.
func (r *fileReader) makeDense(steps []*filterStep) {
	b := &r.current
	sel := b.batch.Sel
	for i := range r.rel.Schema {
		c := &r.columns[i]
		c.placeholder.Len = len(sel)
		if !c.decoded {
			continue
		}
		if _, needed := slices.BinarySearch(r.needed, i); !needed && !anyReads(steps, i) {
			b.batch.Columns[i] = c.placeholder
			continue
		}
		if c.dense[1] == nil {
			c.dense[1] = vector.NewBuilder(r.mem, r.rel.Schema[i])
		}
		c.dense[0], c.dense[1] = c.dense[1], c.dense[0]
		b.batch.Columns[i] = c.dense[0].Gather(b.batch.Columns[i], sel)
	}
	selected := memory.Resize(r.mem, b.selectedBuffers[1], len(sel))
	if b.selected == nil {
		copy(selected, sel)
	} else {
		simd.Gather(selected, b.selected, sel)
	}
	b.selected, b.selectedBuffers = selected, [2][]int32{selected, b.selectedBuffers[0]}
	b.batch.Rows = vector.All(len(sel))
}
