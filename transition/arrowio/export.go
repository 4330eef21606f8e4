package arrowio

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"accel/memory"
	"accel/vector"
)

const (
	// exportBytes is the target size of an exported batch. It stays under the 4 MiB that gRPC clients accept
	// by default.
	exportBytes = 2 << 20
	// maxRowBytes is the size of the largest row that can be imported or exported.
	maxRowBytes = 64 << 20
)

// Exporter converts Accel's batches into Arrow record batches.
type Exporter struct {
	schema   *arrow.Schema
	builders []*vector.Builder
}

// NewExporter returns an exporter for batches whose columns are the fields of the struct type row.
func NewExporter(mem *memory.Consumer, row vector.Type) *Exporter {
	return &Exporter{schema: Schema(row), builders: vector.NewBuilders(mem, row.Children)}
}

// Export converts the batch's active rows and passes them to emit, as several record batches if they are
// large. A record batch is valid only until emit returns.
func (e *Exporter) Export(b *vector.Batch, emit func(arrow.RecordBatch) error) error {
	rows := b.Positions()
	if size := b.DeepSize(); size > exportBytes && len(rows) > 1 {
		if err := e.Export(&vector.Batch{Columns: b.Columns, Rows: b.With(rows[:len(rows)/2])}, emit); err != nil {
			return err
		}
		return e.Export(&vector.Batch{Columns: b.Columns, Rows: b.With(rows[len(rows)/2:])}, emit)
	} else if size > maxRowBytes {
		return fmt.Errorf("a row of the result has %d bytes; the limit is %d", size, maxRowBytes)
	}
	columns := make([]arrow.Array, len(b.Columns))
	for i, column := range b.Columns {
		columns[i] = array.MakeFromData(exportColumn(e.builders[i].Compact(column, rows), e.schema.Field(i).Type))
	}
	return emit(array.NewRecordBatch(e.schema, columns, int64(len(rows))))
}

// exportColumn converts a compacted vector to Arrow. It zeroes the value of each null row, because those
// bytes are left over from the buffer's last use, and may be another client's data.
func exportColumn(v *vector.Vector, t arrow.DataType) arrow.ArrayData {
	n, width, nulls := v.Len, v.Type.Layout().Width(), 0
	buffers := []*arrowmemory.Buffer{nil}
	add := func(data []byte) { buffers = append(buffers, arrowmemory.NewBufferBytes(data)) }
	if v.Type.Kind == vector.Null {
		return array.NewData(t, n, buffers, nil, n, 0)
	}
	if v.Nulls != nil {
		for row, null := range v.Nulls[:n] {
			if null {
				nulls++
				clear(v.Data[row*width:][:width])
			}
		}
		buffers[0] = arrowmemory.NewBufferBytes(bitmap(v.Nulls[:n], false))
	}
	switch layout := v.Type.Layout(); {
	case layout == vector.LayoutBool:
		add(bitmap(vector.Values[bool](v)[:n], true))
	case layout == vector.LayoutView:
		offsets, views := make([]int32, n+1), vector.Values[vector.View](v)[:n]
		for row := range views {
			offsets[row+1] = offsets[row] + int32(views[row].Len())
		}
		text := make([]byte, offsets[n])
		for row := range views {
			copy(text[offsets[row]:], views[row].Bytes())
		}
		add(memory.Cast[byte](offsets))
		add(text)
	case layout == vector.LayoutSpan:
		offsets := make([]int32, n+1)
		for row, span := range vector.Values[vector.Span](v)[:n] {
			offsets[row+1] = offsets[row] + span.Len
		}
		add(memory.Cast[byte](offsets))
	case v.Type.Kind == vector.Decimal && layout == vector.LayoutInt64:
		add(widened(vector.Values[int64](v)[:n], vector.Int128Of))
	case v.Type.Kind == vector.YearMonth:
		add(widened(vector.Values[int32](v)[:n], func(months int32) arrow.MonthDayNanoInterval {
			return arrow.MonthDayNanoInterval{Months: months}
		}))
	case layout != vector.LayoutNone:
		add(v.Data[: n*width : n*width])
	}
	return array.NewData(t, n, buffers, exportChildren(v, t), nulls, 0)
}

func exportChildren(v *vector.Vector, t arrow.DataType) (children []arrow.ArrayData) {
	if m, ok := t.(*arrow.MapType); ok {
		entries := &vector.Vector{
			Type: vector.StructOf(v.Type.Children...), Len: v.Children[0].Len, Children: v.Children,
		}
		return []arrow.ArrayData{exportColumn(entries, m.Elem())}
	}
	for i, child := range v.Children {
		children = append(children, exportColumn(child, t.(arrow.NestedType).Fields()[i].Type))
	}
	return children
}

// bitmap packs flags into bits. Bit i is 1 if flags[i] == set.
func bitmap(flags []bool, set bool) []byte {
	bits := make([]byte, (len(flags)+7)/8)
	for i, flag := range flags {
		bits[i/8] |= byte(vector.Bit(flag == set)) << (i % 8)
	}
	return bits
}

func widened[From, To any](values []From, widen func(From) To) []byte {
	wide := make([]To, len(values))
	for i, value := range values {
		wide[i] = widen(value)
	}
	return memory.Cast[byte](wide)
}
