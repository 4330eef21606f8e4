package scan

import (
	"slices"
	"strconv"

	"accel/substrait"
)

// structFields lets conditions on the fields of struct columns prune as conditions on top-level columns do.
// It gives each such field a column index after the last of the schema: with three columns, the first field
// that a filter mentions becomes column 3.
type structFields struct {
	first int
	// paths has a path for each struct field: the index of its top-level column, and then the ordinal of the field to
	// enter at each level of nesting.
	paths [][]int
}

// flatten returns a copy of e in which each access to a struct's field, such as s.a.b, is a column reference.
func (f *structFields) flatten(e substrait.Expr) substrait.Expr {
	call, ok := e.(*substrait.Call)
	if !ok {
		return e
	}
	if path := pathOf(call); path != nil {
		i := slices.IndexFunc(f.paths, func(known []int) bool { return slices.Equal(known, path) })
		if i < 0 {
			i, f.paths = len(f.paths), append(f.paths, path)
		}
		return &substrait.Field{Index: f.first + i, Typ: call.Typ}
	}
	flat := *call
	flat.Args = make([]substrait.Expr, len(call.Args))
	for i, arg := range call.Args {
		flat.Args[i] = f.flatten(arg)
	}
	return &flat
}

// pathOf returns the path of a column, or of a struct field within a column. It is nil for any other expression.
func pathOf(e substrait.Expr) []int {
	if column, ok := e.(*substrait.Field); ok {
		return []int{column.Index}
	}
	call, ok := e.(*substrait.Call)
	if !ok || call.Name != "get_struct_field" || len(call.Args) != 1 {
		return nil
	}
	path := pathOf(call.Args[0])
	ordinal, err := strconv.Atoi(call.Options["ordinal"])
	if path == nil || err != nil || ordinal < 0 {
		return nil
	}
	return append(path, ordinal)
}
