package transition

import (
	"unsafe"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/vector"
)

// importColumn returns a vector for a column that the JVM has written into data. Fixed-width values, null
// masks and the bytes of strings are not copied, so the vector is valid only as long as data is.
func importColumn(b *vector.Builder, column *accelpb.Column, data []byte, rows int) *vector.Vector {
	v := &vector.Vector{Type: b.Type, Len: rows}
	if column.Nulls != nil {
		v.Nulls = memory.Cast[bool](data[column.GetNulls():][:rows])
	}
	childRows := rows
	switch layout := b.Type.Layout(); {
	case b.Type.Kind == vector.Null:
		return b.Reset(rows)
	case layout == vector.LayoutView:
		offsets := importOffsets(column, data, rows)
		first := unsafe.Pointer(unsafe.SliceData(data[column.GetBytes():][:offsets[rows]]))
		v.Data = b.Reset(rows).Data
		for i, views := 0, vector.Values[vector.View](v); i < rows; i++ {
			views[i] = vector.ViewAt(unsafe.Add(first, offsets[i]), int(offsets[i+1]-offsets[i]))
		}
	case layout == vector.LayoutSpan:
		offsets := importOffsets(column, data, rows)
		v.Data, childRows = b.Reset(rows).Data, int(offsets[rows])
		for i, spans := 0, vector.Values[vector.Span](v); i < rows; i++ {
			spans[i] = vector.Span{Offset: offsets[i], Len: offsets[i+1] - offsets[i]}
		}
	default:
		v.Data = data[column.GetValues():][:rows*layout.Width()]
	}
	for i, child := range column.GetChildren() {
		v.Children = append(v.Children, importColumn(b.Child(i), child, data, childRows))
	}
	return v
}

func importOffsets(column *accelpb.Column, data []byte, rows int) []int32 {
	return memory.Cast[int32](data[column.GetValues():][:4*(rows+1)])
}
