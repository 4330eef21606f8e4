package parquet

import (
	"slices"

	format "github.com/apache/arrow-go/v18/parquet"

	"accel/vector"
)

// findAsIceberg is find for a file of an Iceberg table. A field's name means nothing there, since it may have been
// renamed, or dropped and added again. Only a file with no field ids is matched by names, those of the name mapping.
func (f *File) findAsIceberg(group *element, field Field) (*element, error) {
	if !f.hasIDs && !f.options.NameMapping {
		return nil, refuse("the file has no field ids, and the table has no name mapping")
	}
	var found *element
	for _, child := range group.children {
		if f.hasIDs && child.id == field.ID || !f.hasIDs && slices.Contains(field.MappedNames, child.name) {
			if found != nil {
				return nil, refuse("%q matches several fields in the file", field.Name)
			}
			found = child
		}
	}
	if found == nil && field.MustExist {
		return nil, refuse("the file lacks %q, which is required or has a default value", field.Name)
	}
	return found, nil
}

// icebergReads reports whether a stored column is of the type t, or of one that Iceberg promotes to it: an int to a
// long, a float to a double, or a decimal to a higher precision. The pair must be one that conversionOf accepts.
func icebergReads(e *element, t vector.Type) bool {
	switch t.Kind {
	case vector.Int32, vector.Int64:
		return e.annotation == unannotated || e.annotation == signedInt
	case vector.Float64:
		return e.physical != format.Types.Int32
	case vector.Decimal:
		return e.annotation == decimal && e.scale == t.Scale
	case vector.Date:
		return e.annotation == date
	case vector.TimestampNTZ:
		return e.physical != format.Types.Int32
	}
	return e.annotation != decimal && e.annotation != otherAnnotation
}
