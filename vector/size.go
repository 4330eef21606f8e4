package vector

// DeepSize returns the number of bytes that a deep copy of the listed rows takes, and so what to reserve for one.
func (v *Vector) DeepSize(rows []int32) int {
	layout := v.Type.Layout()
	size := len(rows) * (layout.Width() + Bit(v.Nulls != nil))
	switch {
	case v.Type.HasFields() && v.Form == Flat:
		for _, field := range v.Children {
			size += field.DeepSize(rows)
		}
	case v.Form == Constant:
		size += len(rows) * v.outOfLineSize(0)
	case layout == LayoutView:
		size += v.SumOfLengths(rows, InlineLen, 1)
	case v.Type.Nested():
		for _, row := range rows {
			size += v.outOfLineSize(int(row))
		}
	}
	return size
}

// SumOfLengths adds up the lengths of the listed strings, skipping nulls and strings whose length is at most the
// parameter short. It rounds each length up to a multiple of the parameter unit, which must be a power of two. The
// vector must be Flat or a Dictionary.
func (v *Vector) SumOfLengths(rows []int32, short, unit int) (sum int) {
	views, nulls := Values[View](v), v.Nulls
	var indices []int32
	if v.Form == Dictionary {
		views, indices = Values[View](v.Dict), Values[int32](v)
	}
	switch {
	case indices != nil:
		for _, row := range rows {
			sum += countedLength(&views[indices[row]], short, unit) & -Bit(nulls == nil || !nulls[row])
		}
	case nulls == nil:
		for _, row := range rows {
			sum += countedLength(&views[row], short, unit)
		}
	default:
		for _, row := range rows {
			sum += countedLength(&views[row], short, unit) & (Bit(nulls[row]) - 1)
		}
	}
	return sum
}

func countedLength(view *View, short, unit int) int {
	n := view.Len()
	return (n + unit - 1) & -unit & ((short - n) >> 63)
}

// DeepSize is the number of bytes that a deep copy of the active rows takes.
func (b *Batch) DeepSize() int {
	size := 0
	for _, column := range b.Columns {
		size += column.DeepSize(b.Positions())
	}
	return size
}

// outOfLineSize returns the number of bytes that one row has outside the vector's Data: in a long string, or in the
// children.
func (v *Vector) outOfLineSize(row int) int {
	if v.Type.Layout() != LayoutView && !v.Type.Nested() || v.IsNull(row) {
		return 0
	}
	v, row = v.Resolve(row)
	span := Span{int32(row), 1}
	switch v.Type.Layout() {
	case LayoutView:
		view := Values[View](v)[row]
		return view.Len() * Bit(!view.Inline())
	case LayoutSpan:
		span = Values[Span](v)[row]
	}
	size := 0
	for _, child := range v.Children {
		size += child.spanSize(span)
	}
	return size
}

// spanSize returns the number of bytes that a deep copy of a range of consecutive rows takes.
func (v *Vector) spanSize(span Span) int {
	first, n := int(span.Offset), int(span.Len)
	size := n * (v.Type.Layout().Width() + Bit(v.Nulls != nil))
	switch {
	case n == 0:
	case v.Form == Constant:
		size += n * v.outOfLineSize(0)
	case v.Type.HasFields():
		for _, field := range v.Children {
			size += field.spanSize(span)
		}
	case v.Type.Layout() == LayoutView && v.Form == Flat && v.Nulls == nil:
		for _, view := range Values[View](v)[first:][:n] {
			size += view.Len() & ((InlineLen - view.Len()) >> 63)
		}
	case v.Type.Layout() == LayoutView || v.Type.Nested():
		for row := first; row < first+n; row++ {
			size += v.outOfLineSize(row)
		}
	}
	return size
}
