package parquet

import (
	format "github.com/apache/arrow-go/v18/parquet"

	"accel/vector"
)

// Names lists the file's top-level columns.
func (f *File) Names() (names []string) {
	for _, child := range f.root.children {
		names = append(names, child.name)
	}
	return names
}

// HasIDs reports whether any field of the file has a field id.
func (f *File) HasIDs() bool { return f.hasIDs }

// NameOf returns the name of the top-level column that has a field id, if there is one.
func (f *File) NameOf(id int32) (string, bool) {
	for _, child := range f.root.children {
		if child.id == id {
			return child.name, true
		}
	}
	return "", false
}

// FlatField returns a Field for the named primitive column, with a type that can hold all its values. It is
// for callers that have no Spark schema. It returns nil if the file lacks the column.
func (f *File) FlatField(name string) (*Field, error) {
	field := &Field{Name: name, ID: NoID}
	e, err := f.find(f.root, *field)
	if e == nil {
		return nil, err
	}
	switch types := &format.Types; {
	case e.column < 0 || e.repeated:
		return nil, refuse("column %q is nested", name)
	case e.annotation == decimal:
		field.Type = vector.DecimalOf(e.precision, e.scale)
	case e.annotation == unsignedInt && e.bits == 64:
		field.Type = vector.DecimalOf(20, 0)
	case e.annotation == date:
		field.Type = vector.Date.Type()
	case e.isTimestamp(), e.physical == types.Int96:
		field.Type = vector.Timestamp.Type()
	default:
		field.Type = map[format.Type]vector.Kind{
			types.Boolean:           vector.Bool,
			types.Int32:             vector.Int64,
			types.Int64:             vector.Int64,
			types.Float:             vector.Float64,
			types.Double:            vector.Float64,
			types.ByteArray:         vector.Binary,
			types.FixedLenByteArray: vector.Binary,
		}[e.physical].Type()
	}
	return field, nil
}
