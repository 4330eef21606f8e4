package exchange

import (
	"accel/vector"
	"accel/vector/variant"
)

// unsafeRowsSize returns the size that the rows would have as Spark's UnsafeRows. Adaptive execution plans by
// this size, so it must not depend on how Accel encodes the rows.
func unsafeRowsSize(columns []*vector.Vector, rows []int32) int {
	size := len(rows) * (bitsetSize(len(columns)) + 8*len(columns))
	for _, v := range columns {
		switch layout := v.Type.Layout(); {
		case layout == vector.LayoutInt128:
			size += 16 * len(rows)
		case layout == vector.LayoutView && v.Form != vector.Constant:
			size += v.SumOfLengths(rows, 0, 8)
		case v.Type.Kind == vector.List && v.Form == vector.Flat && isFlatText(v.Children[0]):
			size += textArraysSize(v, rows)
		case layout == vector.LayoutView || v.Type.Nested():
			for _, row := range rows {
				size += variableSize(v, row)
			}
		}
	}
	return size
}

// variableSize returns the bytes that one value takes in an UnsafeRow, in addition to its fixed 8-byte slot.
func variableSize(v *vector.Vector, row int32) int {
	if v.IsNull(int(row)) {
		return 0
	}
	switch v.Form {
	case vector.Constant:
		row = 0
	case vector.Dictionary:
		v, row = v.Dict, vector.Values[int32](v)[row]
	}
	switch layout := v.Type.Layout(); {
	case layout == vector.LayoutInt128:
		return 16
	case layout == vector.LayoutView:
		return roundToWords(vector.Values[vector.View](v)[row].Len())
	case v.Type.Kind == vector.Variant:
		value, metadata := variant.BytesAt(v.Children[0], int(row)), variant.BytesAt(v.Children[1], int(row))
		return roundToWords(4 + len(value) + len(metadata))
	case v.Type.Kind == vector.Struct:
		return unsafeRowsSize(v.Children, []int32{row})
	case layout == vector.LayoutSpan:
		size := 8 * vector.Bit(v.Type.Kind == vector.Map)
		for _, child := range v.Children {
			size += arraySize(child, vector.Values[vector.Span](v)[row])
		}
		return size
	}
	return 0
}

// arraySize returns the size that one list would have as Spark's UnsafeArrayData.
func arraySize(elements *vector.Vector, span vector.Span) int {
	n, width := int(span.Len), elements.Type.Layout().Width()
	size := 8 + bitsetSize(n)
	if width > 0 && width <= 8 && !elements.Type.Nested() {
		return size + roundToWords(n*width)
	}
	for i := range span.Len {
		size += 8 + variableSize(elements, span.Offset+i)
	}
	return size
}

func isFlatText(v *vector.Vector) bool {
	return v.Type.Layout() == vector.LayoutView && v.Form == vector.Flat && v.Nulls == nil
}

// textArraysSize returns the total size that the given lists of strings would have as Spark's UnsafeArrayData, in one
// loop. The vector of their elements must be flat and have no null mask (see isFlatText).
func textArraysSize(lists *vector.Vector, rows []int32) (size int) {
	spans, views := vector.Values[vector.Span](lists), vector.Values[vector.View](lists.Children[0])
	for _, row := range rows {
		if lists.Nulls != nil && lists.Nulls[row] {
			continue
		}
		span := spans[row]
		size += 8 + bitsetSize(int(span.Len))
		for _, view := range views[span.Offset:][:span.Len] {
			size += 8 + roundToWords(view.Len())
		}
	}
	return size
}

func bitsetSize(bits int) int    { return (bits + 63) / 64 * 8 }
func roundToWords(bytes int) int { return (bytes + 7) &^ 7 }
