package transition

import (
	"unsafe"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/vector"
)

const alignment = 16

// exporter writes batches into a shared memory region, in the layout that accelpb.Batch describes.
type exporter struct {
	builders []*vector.Builder
	// The field columns holds the vectors of the batch last passed to exporter.prepare. They hold only active rows, and
	// they and their children are flat.
	columns []*vector.Vector
	rows    int
	data    []byte
	used    int
}

// prepare compacts and flattens a batch for exporter.write, and returns the most bytes of shared memory that writing it
// will take.
func (e *exporter) prepare(mem *memory.Consumer, b *vector.Batch) int {
	e.columns, e.rows = e.columns[:0], b.Count()
	size := 0
	for i, column := range b.Columns {
		if i == len(e.builders) {
			e.builders = append(e.builders, vector.NewBuilder(mem, column.Type))
		}
		if e.builders[i].Size() > 4*vector.MaxBytes {
			e.builders[i].Free() // Do not keep the buffers that one very large row needed.
		}
		if b.Sel != nil || column.Form != vector.Flat || column.Type.Nested() {
			column = e.builders[i].Compact(column, b.Positions())
		}
		e.columns = append(e.columns, column)
		size += exportedSize(column, e.rows)
	}
	return size
}

func exportedSize(v *vector.Vector, rows int) int {
	size := 3*alignment + rows*vector.Bit(v.Nulls != nil)
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutView:
		for i, view := range vector.Values[vector.View](v)[:rows] {
			size += view.Len() * vector.Bit(v.Nulls == nil || !v.Nulls[i])
		}
		size += 4*(rows+1) + vector.InlineLen
	case vector.LayoutSpan:
		size += 4 * (rows + 1)
	default:
		size += rows * layout.Width()
	}
	for _, child := range v.Children {
		size += exportedSize(child, child.Len)
	}
	return size
}

// write appends the batch last passed to e.prepare to the shared memory in e.data, after the bytes used so far. It
// returns where the batch's buffers lie.
func (e *exporter) write() *accelpb.Batch {
	batch := &accelpb.Batch{Rows: int32(e.rows), Columns: make([]*accelpb.Column, len(e.columns))}
	for i, column := range e.columns {
		batch.Columns[i] = e.writeColumn(column, e.rows)
	}
	return batch
}

func (e *exporter) writeColumn(v *vector.Vector, rows int) *accelpb.Column {
	column := &accelpb.Column{}
	if v.Nulls != nil {
		column.Nulls = new(e.put(memory.Cast[byte](v.Nulls[:rows])))
	}
	switch layout := v.Type.Layout(); layout {
	case vector.LayoutView:
		e.writeStrings(column, v, e.offsets(column, rows))
	case vector.LayoutSpan:
		offsets := e.offsets(column, rows)
		for i, span := range vector.Values[vector.Span](v)[:rows] {
			offsets[i+1] = span.Offset + span.Len
		}
	default:
		column.Values = e.put(v.Data[:rows*layout.Width()])
	}
	for _, child := range v.Children {
		column.Children = append(column.Children, e.writeColumn(child, child.Len))
	}
	return column
}

func (e *exporter) writeStrings(column *accelpb.Column, v *vector.Vector, offsets []int32) {
	column.Bytes = e.take(0)
	out, end := e.data[column.Bytes:], 0
	views := vector.Values[vector.View](v)[:len(offsets)-1]
	for i := range views {
		switch view := &views[i]; {
		case v.Nulls != nil && v.Nulls[i]:
		case view.Inline():
			// The compiler turns a fixed-size copy into a few moves, while copy() would be a call. The next string
			// overwrites the excess bytes.
			*(*[vector.InlineLen]byte)(out[end:]) = *(*[vector.InlineLen]byte)(unsafe.Add(unsafe.Pointer(view), 4))
			end += view.Len()
		default:
			end += copy(out[end:], view.Bytes())
		}
		offsets[i+1] = int32(end)
	}
	e.used += end
}

func (e *exporter) offsets(column *accelpb.Column, rows int) []int32 {
	column.Values = e.take(4 * (rows + 1))
	offsets := memory.Cast[int32](e.data[column.Values:e.used])
	offsets[0] = 0
	return offsets
}

func (e *exporter) put(b []byte) int64 {
	at := e.take(len(b))
	copy(e.data[at:], b)
	return at
}

func (e *exporter) take(n int) int64 {
	at := (e.used + alignment - 1) &^ (alignment - 1)
	e.used = at + n
	return int64(at)
}
