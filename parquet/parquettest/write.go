// Package parquettest writes and reads Parquet with arrow-go, as a second implementation to test against.
package parquettest

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"accel/vector"
)

// Table holds test data: the names and types of columns, and rows of boxed values.
type Table struct {
	Names []string
	Types []vector.Type
	Rows  [][]any
}

// NewTable names the columns, and the fields of each struct, c0, c1 and so on.
func NewTable(types []vector.Type, rows [][]any) Table {
	all := named(vector.StructOf(types...))
	return Table{Names: all.Names, Types: all.Children, Rows: rows}
}

func named(t vector.Type) vector.Type {
	children := t.Children
	t.Children, t.Names = nil, nil
	for i, child := range children {
		if t.Children = append(t.Children, named(child)); t.Kind == vector.Struct {
			t.Names = append(t.Names, "c"+strconv.Itoa(i))
		}
	}
	return t
}

// Write returns the bytes of a Parquet file that holds the table.
func (table Table) Write(t testing.TB, options ...parquet.WriterProperty) []byte {
	return table.WriteAs(t, table.Schema(), pqarrow.DefaultWriterProps(), options...)
}

// Schema returns the Arrow schema that Write uses.
func (table Table) Schema() *arrow.Schema {
	return arrow.NewSchema(fieldsOf(table.Names, table.Types), nil)
}

// WriteAs is like Write, but stores the values under the given schema, such as one with unsigned integers.
func (table Table) WriteAs(
	t testing.TB, schema *arrow.Schema, properties pqarrow.ArrowWriterProperties, options ...parquet.WriterProperty,
) []byte {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, row := range table.Rows {
		for i, value := range row {
			appendValue(builder.Field(i), value)
		}
	}
	var file bytes.Buffer
	writer, err := pqarrow.NewFileWriter(schema, &file, parquet.NewWriterProperties(options...), properties)
	require.NoError(t, err)
	require.NoError(t, writer.Write(builder.NewRecordBatch()))
	for i, key := range schema.Metadata().Keys() {
		require.NoError(t, writer.AppendKeyValueMetadata(key, schema.Metadata().Values()[i]))
	}
	require.NoError(t, writer.Close())
	return file.Bytes()
}

func fieldsOf(names []string, types []vector.Type) []arrow.Field {
	fields := make([]arrow.Field, len(types))
	for i, t := range types {
		fields[i] = arrow.Field{Name: names[i], Type: arrowType(t), Nullable: true}
	}
	return fields
}

var flatTypes = map[vector.Kind]arrow.DataType{
	vector.Bool:      arrow.FixedWidthTypes.Boolean,
	vector.Int8:      arrow.PrimitiveTypes.Int8,
	vector.Int16:     arrow.PrimitiveTypes.Int16,
	vector.Int32:     arrow.PrimitiveTypes.Int32,
	vector.Int64:     arrow.PrimitiveTypes.Int64,
	vector.Float32:   arrow.PrimitiveTypes.Float32,
	vector.Float64:   arrow.PrimitiveTypes.Float64,
	vector.String:    arrow.BinaryTypes.String,
	vector.Binary:    arrow.BinaryTypes.Binary,
	vector.Date:      arrow.FixedWidthTypes.Date32,
	vector.Timestamp: arrow.FixedWidthTypes.Timestamp_us,
}

func arrowType(t vector.Type) arrow.DataType {
	switch t.Kind {
	case vector.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case vector.List:
		return arrow.ListOf(arrowType(t.Children[0]))
	case vector.Map:
		return arrow.MapOf(arrowType(t.Children[0]), arrowType(t.Children[1]))
	case vector.Struct:
		return arrow.StructOf(fieldsOf(t.Names, t.Children)...)
	}
	return flatTypes[t.Kind]
}

func appendValue(builder array.Builder, value any) {
	if value == nil {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BinaryBuilder:
		b.AppendString(value.(string))
	case *array.StringBuilder:
		b.Append(value.(string))
	case *array.FixedSizeBinaryBuilder:
		b.Append([]byte(value.(string)))
	case *array.Float32Builder:
		b.Append(value.(float32))
	case *array.Float64Builder:
		b.Append(value.(float64))
	case *array.Date32Builder:
		b.Append(arrow.Date32(value.(int32)))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(value.(int64)))
	case *array.Decimal128Builder:
		x, wide := value.(vector.Int128)
		if !wide {
			x = vector.Int128Of(value.(int64))
		}
		b.Append(decimal128.New(x.Hi, x.Lo))
	case *array.ListBuilder:
		b.Append(true)
		appendValues(b.ValueBuilder(), value.([]any))
	case *array.MapBuilder:
		b.Append(true)
		appendValues(b.KeyBuilder(), value.(vector.Entries).Keys)
		appendValues(b.ItemBuilder(), value.(vector.Entries).Values)
	case *array.StructBuilder:
		b.Append(true)
		for i, field := range value.([]any) {
			appendValue(b.FieldBuilder(i), field)
		}
	default:
		if err := b.AppendValueFromString(fmt.Sprint(value)); err != nil {
			panic(err)
		}
	}
}

func appendValues(builder array.Builder, values []any) {
	for _, value := range values {
		appendValue(builder, value)
	}
}
