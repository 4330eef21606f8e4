package parquet

import (
	"slices"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"accel/vector"
)

// maxDepth bounds the nesting of a file's schema.
const maxDepth = 200

// NoID is the ID of a Field that is matched by name.
const NoID = -1

// Field describes a column that the caller wants to read, or a field nested within such a column.
type Field struct {
	Name     string
	ID       int32
	Type     vector.Type
	Children []Field
	// These two apply under Options.Iceberg. accelpb.IcebergRules explains them.
	MappedNames []string
	MustExist   bool
	// Variant is set if the file stores the field as a VARIANT.
	Variant VariantReader
	// siblings lists all the wanted fields of the same struct, or all the wanted columns. It includes this one.
	siblings []Field
}

// Fields returns a Field for each column of a schema. ids is empty to match by name. Otherwise it has a
// Parquet field id, or NoID, for each column and each struct field, in depth-first order.
func Fields(names []string, types []vector.Type, ids []int32) ([]Field, error) {
	var describe func(names []string, types []vector.Type, named bool) ([]Field, error)
	describe = func(names []string, types []vector.Type, named bool) (fields []Field, err error) {
		if named && len(names) != len(types) {
			return nil, refuse("the fields of (%s) have no names", vector.TypeList(types))
		}
		for i, t := range types {
			field := Field{ID: NoID, Type: t}
			if named {
				field.Name = names[i]
				if len(ids) > 0 {
					field.ID, ids = ids[0], ids[1:]
				}
			}
			if field.Children, err = describe(t.Names, t.Children, t.Kind == vector.Struct); err != nil {
				return nil, err
			}
			fields = append(fields, field)
		}
		for i := range fields {
			fields[i].siblings = fields
		}
		return fields, nil
	}
	return describe(names, types, true)
}

// annotation is a column's logical type, reduced to the distinctions that affect reading.
type annotation uint8

const (
	unannotated annotation = iota
	signedInt
	unsignedInt
	decimal
	date
	timestampMillis
	timestampMicros
	text
	list
	mapping
	variantGroup
	otherAnnotation
)

// element is a node of the file's schema.
type element struct {
	name       string
	id         int32
	repeated   bool
	annotation annotation
	// position is the node's index in the footer's list of schema elements.
	position int
	// rep and def are the node's maximum repetition and definition levels.
	rep, def int32
	children []*element
	// byName indexes the children by name, in lower case unless matching is case-sensitive (see File.fold). It is built
	// on first use.
	byName map[string][]*element

	// column is the index of a primitive node among the file's primitive columns. It is -1 for a group.
	column                 int
	physical               format.Type
	length                 int
	bits, precision, scale int
	// ordered is set if the statistics min_value and max_value can be trusted to follow the stored type's sort order.
	ordered bool
	// local is set for a timestamp that is not adjusted to UTC.
	local bool
}

func (e *element) isTimestamp() bool {
	return e.annotation == timestampMillis || e.annotation == timestampMicros
}

func (f *File) readSchema(meta *metadata.FileMetaData) error {
	next := 0
	var read func(rep, def int32, depth int) (*element, error)
	read = func(rep, def int32, depth int) (*element, error) {
		if next >= meta.NumSchemaElements() || depth > maxDepth {
			return nil, refuse("the schema is malformed, or nests deeper than %d", maxDepth)
		}
		raw := meta.GetSchema()[next]
		e := &element{name: raw.Name, id: NoID, position: next, rep: rep, def: def, column: -1}
		if last := f.options.LastLogicalType; last > 0 && hasLogicalTypeAfter(last, meta, next) {
			return nil, refuse("field %q has a logical type that Spark's Parquet library does not know", e.name)
		}
		e.annotate(meta, next)
		next++
		if raw.IsSetFieldID() {
			e.id, f.hasIDs = raw.GetFieldID(), true
		}
		if repetition := format.Repetition(raw.GetRepetitionType()); depth > 0 {
			e.repeated = repetition == format.Repetitions.Repeated
			e.rep += int32(vector.Bit(e.repeated))
			e.def += int32(vector.Bit(repetition != format.Repetitions.Required))
		}
		if raw.GetNumChildren() == 0 && raw.IsSetType() {
			e.column, e.physical, e.length = f.columns, format.Type(raw.GetType()), int(raw.GetTypeLength())
			e.ordered = keepsOrder(meta, e)
			f.columns++
		}
		for range raw.GetNumChildren() {
			child, err := read(e.rep, e.def, depth+1)
			if err != nil {
				return nil, err
			}
			e.children = append(e.children, child)
		}
		return e, nil
	}
	var err error
	if f.root, err = read(0, 0, 0); err == nil && f.columns != meta.Schema.NumColumns() {
		return refuse("the schema is malformed")
	}
	return err
}

// hasLogicalTypeAfter reports whether a SchemaElement has a logical type whose field id in the Thrift union is greater
// than last. Every Spark knows the ids up to 14. A union with no field set has a type that arrow-go does not know.
func hasLogicalTypeAfter(last int, meta *metadata.FileMetaData, index int) bool {
	logical := meta.GetSchema()[index].LogicalType
	if logical == nil {
		return false
	}
	isSet := [...]bool{
		15: logical.IsSetFLOAT16(), 16: logical.IsSetVARIANT(),
		17: logical.IsSetGEOMETRY(), 18: logical.IsSetGEOGRAPHY(),
	}
	return logical.CountSetFieldsLogicalType() == 0 || slices.Contains(isSet[min(last+1, len(isSet)):], true)
}

// annotate sets the annotation from a SchemaElement's logical type or, if it has none, its legacy converted type.
func (e *element) annotate(meta *metadata.FileMetaData, index int) {
	raw := meta.GetSchema()[index]
	switch logical := raw.LogicalType; {
	case logical == nil || logical.CountSetFieldsLogicalType() == 0:
		if raw.IsSetConvertedType() {
			e.precision, e.scale = int(raw.GetPrecision()), int(raw.GetScale())
			e.annotateConverted(schema.ConvertedType(raw.GetConvertedType()))
		}
	case logical.INTEGER != nil:
		e.annotation, e.bits = unsignedInt, int(logical.INTEGER.BitWidth)
		if logical.INTEGER.IsSigned {
			e.annotation = signedInt
		}
	case logical.DECIMAL != nil:
		e.annotation, e.precision, e.scale = decimal, int(logical.DECIMAL.Precision), int(logical.DECIMAL.Scale)
	case logical.DATE != nil:
		e.annotation = date
	case logical.TIMESTAMP != nil && logical.TIMESTAMP.Unit.IsSetMILLIS():
		e.annotation, e.local = timestampMillis, !logical.TIMESTAMP.IsAdjustedToUTC
	case logical.TIMESTAMP != nil && logical.TIMESTAMP.Unit.IsSetMICROS():
		e.annotation, e.local = timestampMicros, !logical.TIMESTAMP.IsAdjustedToUTC
	case logical.STRING != nil, logical.ENUM != nil, logical.JSON != nil:
		e.annotation = text
	case logical.LIST != nil:
		e.annotation = list
	case logical.MAP != nil:
		e.annotation = mapping
	case logical.VARIANT != nil && logical.VARIANT.GetSpecificationVersion() == 1:
		e.annotation = variantGroup
	default:
		e.annotation = otherAnnotation
	}
}

func (e *element) annotateConverted(converted schema.ConvertedType) {
	switch types := &schema.ConvertedTypes; converted {
	case types.Int8, types.Int16, types.Int32, types.Int64:
		e.annotation, e.bits = signedInt, 8<<(converted-types.Int8)
	case types.Uint8, types.Uint16, types.Uint32, types.Uint64:
		e.annotation, e.bits = unsignedInt, 8<<(converted-types.Uint8)
	case types.Decimal:
		e.annotation = decimal
	case types.Date:
		e.annotation = date
	case types.TimestampMillis:
		e.annotation = timestampMillis
	case types.TimestampMicros:
		e.annotation = timestampMicros
	case types.UTF8, types.Enum, types.JSON:
		e.annotation = text
	case types.List:
		e.annotation = list
	case types.Map, types.MapKeyValue:
		e.annotation = mapping
	default:
		e.annotation = otherAnnotation
	}
}
