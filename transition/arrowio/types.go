// Package arrowio converts between Accel's batches and Arrow record batches, for the Flight server. Arrow
// data from a client is untrusted, and is validated before any value is read from it.
package arrowio

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"accel/vector"
)

var exportedTypes = map[vector.Kind]arrow.DataType{
	vector.Null:         arrow.Null,
	vector.Bool:         arrow.FixedWidthTypes.Boolean,
	vector.Int8:         arrow.PrimitiveTypes.Int8,
	vector.Int16:        arrow.PrimitiveTypes.Int16,
	vector.Int32:        arrow.PrimitiveTypes.Int32,
	vector.Int64:        arrow.PrimitiveTypes.Int64,
	vector.Float32:      arrow.PrimitiveTypes.Float32,
	vector.Float64:      arrow.PrimitiveTypes.Float64,
	vector.String:       arrow.BinaryTypes.String,
	vector.Binary:       arrow.BinaryTypes.Binary,
	vector.Date:         arrow.FixedWidthTypes.Date32,
	vector.Timestamp:    arrow.FixedWidthTypes.Timestamp_us,
	vector.TimestampNTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
	vector.YearMonth:    arrow.FixedWidthTypes.MonthDayNanoInterval,
	vector.DayTime:      arrow.FixedWidthTypes.Duration_us,
}

// Schema returns the Arrow schema whose columns are the fields of the struct type row.
func Schema(row vector.Type) *arrow.Schema { return arrow.NewSchema(fieldsOf(row), nil) }

func fieldsOf(t vector.Type) []arrow.Field {
	fields := make([]arrow.Field, len(t.Children))
	for i, child := range t.Children {
		fields[i] = arrow.Field{Name: "c" + strconv.Itoa(i), Type: exportType(child), Nullable: true}
		if i < len(t.Names) {
			fields[i].Name = t.Names[i]
		}
	}
	return fields
}

func exportType(t vector.Type) arrow.DataType {
	switch t.Kind {
	case vector.Decimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case vector.List:
		return arrow.ListOf(exportType(t.Children[0]))
	case vector.Map:
		return arrow.MapOf(exportType(t.Children[0]), exportType(t.Children[1]))
	case vector.Struct:
		return arrow.StructOf(fieldsOf(t)...)
	}
	return exportedTypes[t.Kind]
}

var importedKinds = map[arrow.Type]vector.Kind{
	arrow.BOOL:                    vector.Bool,
	arrow.INT8:                    vector.Int8,
	arrow.INT16:                   vector.Int16,
	arrow.INT32:                   vector.Int32,
	arrow.INT64:                   vector.Int64,
	arrow.UINT8:                   vector.Int16,
	arrow.UINT16:                  vector.Int32,
	arrow.UINT32:                  vector.Int64,
	arrow.FLOAT32:                 vector.Float32,
	arrow.FLOAT64:                 vector.Float64,
	arrow.STRING:                  vector.String,
	arrow.LARGE_STRING:            vector.String,
	arrow.STRING_VIEW:             vector.String,
	arrow.BINARY:                  vector.Binary,
	arrow.LARGE_BINARY:            vector.Binary,
	arrow.BINARY_VIEW:             vector.Binary,
	arrow.FIXED_SIZE_BINARY:       vector.Binary,
	arrow.DATE32:                  vector.Date,
	arrow.DURATION:                vector.DayTime,
	arrow.INTERVAL_MONTH_DAY_NANO: vector.YearMonth,
}

// TypeOf returns the Accel type for an Arrow type, or the null type if the Arrow type is not supported.
func TypeOf(t arrow.DataType) vector.Type {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return TypeOf(t.ValueType)
	case *arrow.Decimal128Type:
		if t.Precision >= 1 && t.Precision <= vector.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision {
			return vector.DecimalOf(int(t.Precision), int(t.Scale))
		}
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return vector.TimestampNTZ.Type()
		}
		return vector.Timestamp.Type()
	case *arrow.MapType:
		return vector.MapOf(TypeOf(t.KeyType()), TypeOf(t.ItemType()))
	case arrow.ListLikeType:
		return vector.ListOf(TypeOf(t.Elem()))
	case *arrow.StructType:
		return RowOf(t.Fields())
	}
	return importedKinds[t.ID()].Type()
}

// RowOf returns the struct type that has the given Arrow fields, with their names.
func RowOf(fields []arrow.Field) vector.Type {
	row := vector.StructOf()
	for _, field := range fields {
		row.Names, row.Children = append(row.Names, field.Name), append(row.Children, TypeOf(field.Type))
	}
	return row
}
