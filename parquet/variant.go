package parquet

import (
	"slices"

	format "github.com/apache/arrow-go/v18/parquet"

	"accel/vector"
)

// VariantReader is set on a Field that a file stores as a VARIANT, in a group whose columns differ from file to file.
// It is given the type of the whole group. It returns the part of that type to read, and the function that computes the
// field from a vector of that part.
type VariantReader func(stored vector.Type) (needed vector.Type, _ VariantConverter, _ error)

// VariantConverter computes a field from the columns of its group. The result is valid until the next call.
type VariantConverter func(group *vector.Vector) (*vector.Vector, error)

// bindVariant makes n a node that reads the needed columns of a group, and converts them.
func (c *Column) bindVariant(n *node, group *element, field Field) (*node, error) {
	options := &c.file.options
	isRequired := func(e *element) bool { return e.def == group.def && e.name != "typed_value" }
	if options.ForbidsShredding && (len(group.children) != 2 || !isRequired(group.children[0]) ||
		!isRequired(group.children[1])) {
		return nil, refuse("the VARIANT %q is shredded, which Spark is set not to read", group.name)
	}
	stored, err := storedType(group)
	if err != nil {
		return nil, err
	}
	needed, convert, err := field.Variant(stored)
	if err != nil {
		return nil, refuse("field %q cannot be read: %v", group.name, err)
	}
	fields, err := Fields([]string{group.name}, []vector.Type{needed}, nil)
	if err != nil {
		return nil, err
	}
	// The keys of an object are case-sensitive, whatever the names of columns are.
	defer func(was bool) { options.CaseSensitive = was }(options.CaseSensitive)
	options.CaseSensitive = true
	n.convert = convert
	return c.bindStruct(n, group, fields[0])
}

// shreddedKinds has the kind as which Spark reads each primitive column that a shredded VARIANT may have.
var shreddedKinds = map[storedAs]vector.Kind{
	{format.Types.Boolean, unannotated, 0}:       vector.Bool,
	{format.Types.Int32, signedInt, 8}:           vector.Int8,
	{format.Types.Int32, signedInt, 16}:          vector.Int16,
	{format.Types.Int32, signedInt, 32}:          vector.Int32,
	{format.Types.Int32, unannotated, 0}:         vector.Int32,
	{format.Types.Int64, signedInt, 64}:          vector.Int64,
	{format.Types.Int64, unannotated, 0}:         vector.Int64,
	{format.Types.Float, unannotated, 0}:         vector.Float32,
	{format.Types.Double, unannotated, 0}:        vector.Float64,
	{format.Types.Int32, decimal, 0}:             vector.Decimal,
	{format.Types.Int64, decimal, 0}:             vector.Decimal,
	{format.Types.FixedLenByteArray, decimal, 0}: vector.Decimal,
	{format.Types.ByteArray, decimal, 0}:         vector.Decimal,
	{format.Types.ByteArray, text, 0}:            vector.String,
	{format.Types.ByteArray, unannotated, 0}:     vector.Binary,
	{format.Types.Int32, date, 0}:                vector.Date,
	{format.Types.Int64, timestampMicros, 0}:     vector.Timestamp,
}

type storedAs struct {
	physical   format.Type
	annotation annotation
	bits       int
}

// storedType returns the type of a VARIANT's group, or of a field within it.
func storedType(e *element) (t vector.Type, err error) {
	isRepeated := func(e *element) bool { return e.repeated }
	switch kind, known := shreddedKinds[storedAs{e.physical, e.annotation, e.bits}]; {
	case e.column < 0 && e.annotation == list:
		if len(e.children) == 1 && e.children[0].repeated && e.children[0].name == "list" &&
			len(e.children[0].children) == 1 && !e.children[0].children[0].repeated {
			t, err = storedType(e.children[0].children[0])
			return vector.ListOf(t), err
		}
	case e.column < 0:
		if e.annotation != unannotated && e.annotation != variantGroup || slices.ContainsFunc(e.children, isRepeated) {
			break
		}
		t = vector.StructOf(make([]vector.Type, len(e.children))...)
		for i := 0; err == nil && i < len(e.children); i++ {
			t.Names = append(t.Names, e.children[i].name)
			t.Children[i], err = storedType(e.children[i])
		}
		return t, err
	case kind == vector.Decimal:
		if e.scale >= 0 && e.scale <= e.precision && e.precision <= vector.MaxPrecision {
			return vector.DecimalOf(e.precision, e.scale), nil
		}
	case kind == vector.Timestamp && e.local:
		return vector.TimestampNTZ.Type(), nil
	case known:
		return kind.Type(), nil
	}
	return t, refuse("field %q of a VARIANT is stored in an unusual way", e.name)
}
