package vector

import (
	"math"

	"accel/memory"
)

// copySpans copies lists or maps. It appends the elements of each row to the builder's children, one row after another.
func (b *Builder) copySpans(to target, src *Vector, from []int32, deep bool) {
	spans, srcSpans := Values[Span](&b.Vector), Values[Span](src)
	base := int32(b.children[0].Len)
	elements := memory.Resize(b.mem, b.childSources, len(from))
	singles := 0
	if to.rows == nil && src.Nulls == nil {
		singles = copySingles(spans[to.first:], elements, base, srcSpans, from)
	}
	elements = elements[:singles]
	for i := singles; i < len(from); i++ {
		row := from[i]
		span := srcSpans[row]
		if src.Nulls != nil && src.Nulls[row] {
			span = Span{}
		}
		at := len(elements)
		spans[to.row(i)] = Span{base + int32(at), span.Len}
		if at+int(span.Len) > cap(elements) {
			elements = memory.Grow(b.mem, elements, at+int(span.Len))
		}
		elements = elements[:at+int(span.Len)]
		for j := range span.Len {
			elements[at+int(j)] = span.Offset + j
		}
	}
	b.childSources = elements
	for i, child := range b.children {
		child.append(src.Children[i], elements, deep)
	}
}

// copySingles is the fast path of copySpans for lists of one element. It stops at the first list of any other length,
// and returns the number of rows that it has done.
func copySingles(dst []Span, elements []int32, base int32, src []Span, from []int32) int {
	dst, elements = dst[:len(from)], elements[:len(from)]
	for i, row := range from {
		if src[row].Len != 1 {
			return i
		}
		dst[i], elements[i] = Span{base + int32(i), 1}, src[row].Offset
	}
	return len(from)
}

// copySharedSpans copies lists whose spans overlap, such as the rows of a constant array. It copies each element once,
// so that the copies overlap too. It does nothing and returns false unless the rows have more elements in total than
// the range of the children that they cover.
func (b *Builder) copySharedSpans(to []int32, src *Vector, from []int32, deep bool) bool {
	spans, srcSpans := Values[Span](&b.Vector), Values[Span](src)
	isEmpty := func(row int32) bool { return src.Nulls != nil && src.Nulls[row] || srcSpans[row].Len == 0 }
	start, end, total := int32(math.MaxInt32), int32(0), 0
	for _, row := range from {
		if span := srcSpans[row]; !isEmpty(row) {
			start, end, total = min(start, span.Offset), max(end, span.Offset+span.Len), total+int(span.Len)
		}
	}
	if total == 0 || total <= int(end-start) {
		return false
	}
	// places has an entry for each element of the source, from the start of the lowest span (a list's range of
	// elements) to the end of the highest. At first it holds the length of the longest span that starts at the element,
	// and then the element's position in the copy. An element that is in no span may hold an arbitrary value, so it is
	// not copied.
	places := memory.MakeZeroed[int32](b.mem, int(end-start))
	for _, row := range from {
		if span := srcSpans[row]; !isEmpty(row) {
			places[span.Offset-start] = max(places[span.Offset-start], span.Len)
		}
	}
	b.childSources = memory.Resize(b.mem, b.childSources, len(places))
	elements, base, left := b.childSources[:0], b.children[0].Len, int32(0)
	for i, length := range places {
		places[i] = int32(base + len(elements))
		if left = max(left-1, length); left > 0 {
			elements = append(elements, start+int32(i))
		}
	}
	for i, row := range from {
		if spans[to[i]] = (Span{}); !isEmpty(row) {
			spans[to[i]] = Span{places[srcSpans[row].Offset-start], srcSpans[row].Len}
		}
	}
	memory.Free(b.mem, places)
	for i, child := range b.children {
		child.append(src.Children[i], elements, deep)
	}
	return true
}
