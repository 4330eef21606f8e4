package writer

import (
	"fmt"
	"slices"

	"accel/proto/accelpb"
	"accel/vector"
)

// Parquet's field repetitions.
const (
	required = iota
	optional
	repeated
)

// element is a node of the file's schema. The schema is the one that Spark's SparkToParquetSchemaConverter makes.
type element struct {
	name       string
	repetition int
	id         *int32
	children   int
	// storage says how a primitive column stores its values. It is nil for a group.
	storage *storage
	annotation
}

// step is one step on the path from a row down to a primitive column: the index of a column, or of a child
// within a nested value.
type step struct {
	child    int
	optional bool
}

// leaf describes a primitive column of the file.
type leaf struct {
	storage
	typ   vector.Type
	names []string
	path  []step
	// maxRep and maxDef are the column's maximum repetition and definition levels.
	maxRep, maxDef int32
	// inVariant is set within a VARIANT, whose timestamps are always stored as microseconds.
	inVariant bool
}

// schema is the file's schema. elements has the root and then the other nodes, depth first, as the footer does.
type schema struct {
	elements   []element
	leaves     []leaf
	timestamps accelpb.ParquetWrite_Timestamps

	annotatesVariants bool
}

// repeatedNames holds the names that Spark gives to the repeated group of a list or a map, and to its fields.
var repeatedNames = map[vector.Kind][]string{
	vector.List: {"list", "element"},
	vector.Map:  {"key_value", "key", "value"},
}

func newSchema(options *accelpb.ParquetWrite, types []vector.Type) (*schema, error) {
	s := &schema{elements: []element{{name: "spark_schema", children: len(types)}}, timestamps: options.GetTimestamps()}
	s.annotatesVariants = options.GetAnnotatesVariants()
	return s, s.addChildren(leaf{}, options.GetFields(), types, nil)
}

// addChildren adds the fields of a group to the schema. parent holds the path and the levels of that group.
func (s *schema) addChildren(
	parent leaf, fields []*accelpb.ParquetWrite_Field, types []vector.Type, names []string,
) error {
	if len(fields) != len(types) || len(types) == 0 {
		return fmt.Errorf("the Parquet schema has a group of %d fields, which cannot hold the types (%s)",
			len(fields), vector.TypeList(types))
	}
	for i, field := range fields {
		e := element{name: field.GetName(), repetition: vector.Bit(!field.GetRequired()), id: field.Id}
		if names != nil {
			e.name = names[i]
		}
		l := parent
		if l.inVariant = l.inVariant || field.GetVariant(); field.GetVariant() && s.annotatesVariants {
			e.logical = logicalVariant
		}
		l.typ, l.maxDef = types[i], l.maxDef+int32(e.repetition)
		l.names = append(slices.Clip(l.names), e.name)
		l.path = append(slices.Clip(l.path), step{child: i, optional: e.repetition == optional})
		if err := s.add(e, l, field.GetChildren()); err != nil {
			return err
		}
	}
	return nil
}

func (s *schema) add(e element, l leaf, fields []*accelpb.ParquetWrite_Field) error {
	switch kind := l.typ.Kind; kind {
	case vector.Null:
		return fmt.Errorf("a column of type %s cannot be written to Parquet natively", l.typ)
	case vector.Struct, vector.Variant:
		e.children = len(l.typ.Children)
		s.elements = append(s.elements, e)
		return s.addChildren(l, fields, l.typ.Children, nil)
	case vector.List, vector.Map:
		names := repeatedNames[kind]
		e.children, e.annotation = 1, annotations[kind]
		s.elements = append(s.elements, e, element{name: names[0], repetition: repeated, children: len(names) - 1})
		l.names, l.maxRep, l.maxDef = append(l.names, names[0]), l.maxRep+1, l.maxDef+1
		return s.addChildren(l, fields, l.typ.Children, names[1:])
	}
	timestamps := s.timestamps
	if l.inVariant {
		timestamps = accelpb.ParquetWrite_TIMESTAMPS_MICROS
	}
	l.storage, e.annotation = storageOf(l.typ, timestamps)
	e.storage = &l.storage
	s.elements, s.leaves = append(s.elements, e), append(s.leaves, l)
	return nil
}

// write writes the fields of a SchemaElement.
func (e element) write(t *thrift, root bool) {
	if e.storage != nil {
		if t.int32(1, e.storage.physical); e.storage.physical == physicalFixed {
			t.int32(2, e.storage.width)
		}
	}
	if !root {
		t.int32(3, e.repetition)
	}
	if t.binary(4, e.name); e.storage == nil {
		t.int32(5, e.children)
	}
	if e.logical != 0 && e.logical != logicalVariant {
		t.int32(6, e.converted)
	}
	if e.precision > 0 {
		t.int32(7, e.scale)
		t.int32(8, e.precision)
	}
	if e.id != nil {
		t.int32(9, int(*e.id))
	}
	if e.logical != 0 {
		t.object(10, func() { t.object(e.logical, func() { e.writeParameters(t) }) })
	}
}

// annotation says how to interpret stored values. It is written both as a LogicalType and, for older readers,
// as a ConvertedType.
type annotation struct {
	// logical is the field id in the Thrift union LogicalType, or 0 for no annotation. converted is the ConvertedType.
	logical, converted int
	precision, scale   int
	bits               byte
	// unit is the field id in the Thrift union TimeUnit.
	unit int
	utc  bool
}

const (
	logicalDecimal   = 5
	logicalTimestamp = 8
	logicalInteger   = 10
	// logicalVariant has no ConvertedType.
	logicalVariant = 16
)

var (
	annotations = map[vector.Kind]annotation{
		vector.String:       {logical: 1, converted: 0},
		vector.Map:          {logical: 2, converted: 1},
		vector.List:         {logical: 3, converted: 3},
		vector.Decimal:      {logical: logicalDecimal, converted: 5},
		vector.Date:         {logical: 6, converted: 6},
		vector.Timestamp:    {logical: logicalTimestamp, converted: 10, unit: 2, utc: true},
		vector.TimestampNTZ: {logical: logicalTimestamp, converted: 10, unit: 2},
		vector.Int8:         {logical: logicalInteger, converted: 15, bits: 8},
		vector.Int16:        {logical: logicalInteger, converted: 16, bits: 16},
	}
	millisAnnotation = annotation{logical: logicalTimestamp, converted: 9, unit: 1, utc: true}
)

func (a annotation) writeParameters(t *thrift) {
	switch a.logical {
	case logicalDecimal:
		t.int32(1, a.scale)
		t.int32(2, a.precision)
	case logicalTimestamp:
		t.field(1, thriftBool(a.utc))
		t.object(2, func() { t.object(a.unit, nil) })
	case logicalInteger:
		t.field(1, thriftByte)
		t.out = append(t.out, a.bits)
		t.field(2, thriftTrue)
	case logicalVariant:
		const specificationVersion = 1
		t.field(1, thriftByte)
		t.out = append(t.out, specificationVersion)
	}
}
