package operators

import (
	"fmt"

	"accel/vector"
)

// validateBatch returns an error if a batch breaks the contract of op.Operator.Next or of package vector. In builds
// with the invariants tag, the meter calls it on every batch, so that a bug is caught in the operator that has it.
func validateBatch(batch *vector.Batch, schema []vector.Type) error {
	switch {
	case len(batch.Columns) != len(schema):
		return fmt.Errorf("the batch has %d columns, and the schema has %d", len(batch.Columns), len(schema))
	case batch.N > vector.MaxRows:
		return fmt.Errorf("the batch has %d rows, and the limit is %d", batch.N, vector.MaxRows)
	case batch.Count() <= 0:
		return fmt.Errorf("none of the batch's %d rows is selected", batch.N)
	}
	previous := int32(-1)
	for _, row := range batch.Sel {
		if row <= previous || int(row) >= batch.N {
			return fmt.Errorf("the selection vector must ascend within %d rows, but has %d after %d",
				batch.N, row, previous)
		}
		previous = row
	}
	for i, column := range batch.Columns {
		if err := validateVector(column, schema[i], batch.N, batch.Positions()); err != nil {
			return fmt.Errorf("column %d: %w", i, err)
		}
	}
	return nil
}

// validateVector checks that v can hold n rows of type t, and that the selected rows refer to valid data.
func validateVector(v *vector.Vector, t vector.Type, n int, selected []int32) error {
	switch {
	case v == nil:
		return fmt.Errorf("the vector of %s is missing", t)
	case !v.Type.Equal(t):
		return fmt.Errorf("the vector's type is %s, and the schema says %s", v.Type, t)
	case v.Len < n:
		return fmt.Errorf("the vector has %d rows, and %d are needed", v.Len, n)
	}
	width := t.Layout().Width()
	switch v.Form {
	case vector.Constant:
		n, selected = min(n, 1), vector.Iota(min(len(selected), 1))
	case vector.Dictionary:
		width = vector.LayoutInt32.Width()
	case vector.Narrow:
		width = vector.LayoutInt64.Width()
	}
	switch {
	case len(v.Data) < n*width:
		return fmt.Errorf("the data buffer has %d bytes, and %d are needed", len(v.Data), n*width)
	case v.Nulls != nil && len(v.Nulls) < n:
		return fmt.Errorf("the null buffer has %d rows, and %d are needed", len(v.Nulls), n)
	case v.Form == vector.Dictionary:
		return validateDictionary(v, selected)
	case t.Nested():
		return validateChildren(v, n, selected)
	}
	return nil
}

func validateDictionary(v *vector.Vector, selected []int32) error {
	if err := validateVector(v.Dict, v.Type, 0, nil); err != nil {
		return fmt.Errorf("dictionary: %w", err)
	}
	indexes := vector.Values[int32](v)
	for _, row := range selected {
		if index := indexes[row]; !v.IsNull(int(row)) && (index < 0 || int(index) >= v.Dict.Len) {
			return fmt.Errorf("row %d has index %d in a dictionary of %d values", row, index, v.Dict.Len)
		}
	}
	return nil
}

// validateChildren checks a struct's fields on the struct's own rows. For a list or a map, it checks that the children
// are long enough for the spans of the selected rows.
func validateChildren(v *vector.Vector, n int, selected []int32) error {
	if len(v.Children) != len(v.Type.Children) {
		return fmt.Errorf("the vector of %s has %d children", v.Type, len(v.Children))
	}
	if !v.Type.HasFields() {
		n = 0
		for _, row := range selected {
			if span := vector.Values[vector.Span](v)[row]; !v.IsNull(int(row)) && span.Len != 0 {
				if span.Offset < 0 || span.Len < 0 {
					return fmt.Errorf("row %d has a span of %d elements at offset %d", row, span.Len, span.Offset)
				}
				n = max(n, int(span.Offset)+int(span.Len))
			}
		}
		selected = nil
	}
	for i, child := range v.Children {
		if err := validateVector(child, v.Type.Children[i], n, selected); err != nil {
			return fmt.Errorf("child %d: %w", i, err)
		}
	}
	return nil
}
