package parquettest

import (
	"bytes"
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"accel/vector"
)

// Read decodes a file with arrow-go. Each column gets the type that Spark would infer, and a column that has
// no Spark type is left out.
func Read(file []byte) (table Table, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("arrow-go panics: %v", cause)
		}
	}()
	read, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(file), nil,
		pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return table, err
	}
	for i, field := range read.Schema().Fields() {
		t, ok := sparkType(field.Type)
		if !ok {
			continue
		}
		table.Names, table.Types = append(table.Names, field.Name), append(table.Types, t)
		row := 0
		for _, chunk := range read.Column(i).Data().Chunks() {
			for _, value := range boxAll(chunk, t, 0, int64(chunk.Len())) {
				if row == len(table.Rows) {
					table.Rows = append(table.Rows, nil)
				}
				table.Rows[row] = append(table.Rows[row], value)
				row++
			}
		}
	}
	return table, nil
}

var sparkKinds = map[arrow.Type]vector.Kind{
	arrow.UINT8:             vector.Int16,
	arrow.UINT16:            vector.Int32,
	arrow.UINT32:            vector.Int64,
	arrow.FIXED_SIZE_BINARY: vector.Binary,
	arrow.LIST:              vector.List,
	arrow.MAP:               vector.Map,
	arrow.STRUCT:            vector.Struct,
	arrow.NULL:              vector.Int32,
}

func sparkType(from arrow.DataType) (vector.Type, bool) {
	for kind, flat := range flatTypes {
		if flat.ID() == from.ID() {
			return kind.Type(), true
		}
	}
	var fields []arrow.Field
	switch from := from.(type) {
	case *arrow.Uint64Type:
		return vector.DecimalOf(20, 0), true
	case *arrow.Decimal128Type:
		return vector.DecimalOf(int(from.Precision), int(from.Scale)), true
	case *arrow.MapType:
		fields = []arrow.Field{from.KeyField(), from.ItemField()}
	case arrow.NestedType:
		fields = from.Fields()
	}
	kind, ok := sparkKinds[from.ID()]
	t := kind.Type()
	for _, field := range fields {
		child, known := sparkType(field.Type)
		if t.Children, ok = append(t.Children, child), ok && known; kind == vector.Struct {
			t.Names = append(t.Names, field.Name)
		}
	}
	return t, ok
}

func boxAll(from arrow.Array, t vector.Type, start, end int64) []any {
	values := make([]any, end-start)
	for i := range values {
		values[i] = box(from, t, int(start)+i)
	}
	return values
}

func box(from arrow.Array, t vector.Type, i int) any {
	if from.IsNull(i) || from.DataType().ID() == arrow.NULL {
		return nil
	}
	switch a := from.(type) {
	case *array.Int8:
		return a.Value(i)
	case *array.Uint8:
		return int16(a.Value(i))
	case *array.Uint16:
		return int32(a.Value(i))
	case *array.Uint32:
		return int64(a.Value(i))
	case *array.Uint64:
		return vector.Int128{Lo: a.Value(i)}
	case *array.Float32:
		return a.Value(i)
	case *array.Float64:
		return a.Value(i)
	case *array.Date32:
		return int32(a.Value(i))
	case *array.Timestamp:
		return a.Value(i).ToTime(a.DataType().(*arrow.TimestampType).Unit).UnixMicro()
	case interface{ Value(int) []byte }:
		return string(a.Value(i))
	case *array.Decimal128:
		if t.Layout() == vector.LayoutInt64 {
			return int64(a.Value(i).LowBits())
		}
		return vector.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()}
	case *array.Map:
		start, end := a.ValueOffsets(i)
		return vector.Entries{
			Keys: boxAll(a.Keys(), t.Children[0], start, end), Values: boxAll(a.Items(), t.Children[1], start, end),
		}
	case *array.List:
		start, end := a.ValueOffsets(i)
		return boxAll(a.ListValues(), t.Children[0], start, end)
	case *array.Struct:
		fields := make([]any, a.NumField())
		for j := range fields {
			fields[j] = box(a.Field(j), t.Children[j], i)
		}
		return fields
	}
	return from.GetOneForMarshal(i)
}
