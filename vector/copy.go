package vector

import (
	"unsafe"

	"accel/memory"
)

// Flatten returns src if it is Flat. Otherwise it builds a Flat vector that has the same values in the same active
// rows. The copy is shallow: long strings, and the elements of lists and maps, stay in src's memory.
func (b *Builder) Flatten(src *Vector, rows Rows) *Vector {
	if src.Form == Flat {
		return src
	}
	if src.Type.Nested() {
		one := *src
		one.Form, one.Len = Flat, 1
		b.sources = memory.Resize(b.mem, b.sources, rows.N)
		clear(b.sources)
		return b.Gather(&one, b.sources)
	}
	if rows.Sel == nil {
		return b.Compact(src, Iota(rows.N))
	}
	b.Reset(rows.N)
	b.Copy(rows.Sel, src, rows.Sel)
	return &b.Vector
}

// Compact builds a vector of the listed rows of src, in that order. The result and all its children are Flat, and the
// spans of its lists and maps are in order and without gaps. Long strings stay in src's memory.
func (b *Builder) Compact(src *Vector, rows []int32) *Vector {
	b.Reset(0)
	b.append(src, rows, false)
	return &b.Vector
}

// Gather builds a vector of the listed rows of src, in that order. It keeps src's form, and shares
// its strings, its dictionary and the children of its lists and maps.
func (b *Builder) Gather(src *Vector, rows []int32) *Vector {
	n, width := len(rows), src.width()
	if src.Form == Constant {
		one := *src
		one.Form, one.Len = Flat, 1
		b.Gather(&one, Iota(1))
		b.Form, b.Len = Constant, n
		return &b.Vector
	}
	b.start(src.Form, n, width)
	b.Dict, b.DictID = src.Dict, src.DictID
	copyByWidth(width, b.Data, nil, src.Data, rows)
	if src.Nulls != nil {
		copyValues(b.NullMask(), nil, src.Nulls, rows)
	}
	for i, child := range src.Children {
		if src.Type.HasFields() {
			child = b.children[i].Gather(child, rows)
		}
		b.Children[i] = child
	}
	return &b.Vector
}

// Append adds the listed rows of src, in any encoding (Form), to a flat vector. The copy is deep: it outlives src.
func (b *Builder) Append(src *Vector, rows []int32) { b.append(src, rows, true) }

// Copy sets row to[i] of a flat vector to row from[i] of src, which may be in any encoding (Form). The copy is shallow:
// long strings stay in src's memory. Lists that share their elements in src may share them in the copy too.
func (b *Builder) Copy(to []int32, src *Vector, from []int32) {
	if len(to) > 0 {
		b.copy(target{rows: to}, src, from, false)
	}
}

// CopyDeep is like Copy, but it copies long strings too, so the result outlives src.
func (b *Builder) CopyDeep(to []int32, src *Vector, from []int32) {
	b.copy(target{rows: to}, src, from, true)
}

func (b *Builder) append(src *Vector, rows []int32, deep bool) {
	b.copy(target{first: b.Extend(len(rows))}, src, rows, deep)
}

// target says which rows a copy writes: the listed rows or, if the list is nil, consecutive rows starting at first.
type target struct {
	rows  []int32
	first int
}

func (t target) row(i int) int {
	if t.rows == nil {
		return t.first + i
	}
	return int(t.rows[i])
}

func (b *Builder) copy(to target, src *Vector, from []int32, deep bool) {
	if len(from) == 0 {
		return
	}
	if src.Form == Constant {
		b.sources = memory.Resize(b.mem, b.sources, len(from))
		clear(b.sources)
		from = b.sources
	}
	b.copyNulls(to, src.Nulls, from)
	if src.Form == Dictionary {
		b.sources = memory.Resize(b.mem, b.sources, len(from))
		copyValues(b.sources, nil, Values[int32](src), from)
		src, from = src.Dict, b.sources
	}
	switch layout := b.Type.Layout(); {
	case src.Form == Narrow:
		wide, narrow := Values[Int128](&b.Vector), Values[int64](src)
		for i, row := range from {
			wide[to.row(i)] = Int128Of(narrow[row])
		}
	case layout == LayoutNone:
		for i, field := range b.children {
			field.copy(to, src.Children[i], from, deep)
		}
	case layout == LayoutSpan:
		if to.rows == nil || !b.copySharedSpans(to.rows, src, from, deep) {
			b.copySpans(to, src, from, deep)
		}
	default:
		copyByWidth(layout.Width(), b.Data[to.first*layout.Width():], to.rows, src.Data, from)
		if deep && layout == LayoutView {
			b.ownStrings(to, len(from))
		}
	}
}

func (b *Builder) copyNulls(to target, nulls []bool, from []int32) {
	if nulls != nil {
		copyValues(b.NullMask()[to.first:], to.rows, nulls, from)
	} else if b.Nulls != nil {
		for _, row := range to.rows {
			b.Nulls[row] = false
		}
	}
}

// ownStrings copies the long strings of the n target rows into the builder's arena, and points their views there.
func (b *Builder) ownStrings(to target, n int) {
	views, nulls := Values[View](&b.Vector), b.Nulls
	// Allocate for a few kilobytes of strings at a time, so that little is wasted at the end of each of the arena's
	// chunks.
	const step = 2 << 10
	var long [step/InlineLen + 1]int32
	for i := 0; i < n; {
		// Neighbouring rows that have the same view, such as a file's name, share one copy.
		var last View
		count, size := 0, 0
		for ; i < n && size < step && count < len(long); i++ {
			row := to.row(i)
			view := views[row]
			owned := Bit(!view.Inline()) & Bit(nulls == nil || !nulls[row])
			isNew := owned & Bit((view.Head^last.Head)|(view.Tail^last.Tail) != 0)
			long[count] = int32(row)
			count, size = count+owned, size+view.Len()&-isNew
			last = View{view.Head & -uint64(owned), view.Tail}
		}
		data, copied := b.Arena.Alloc(size), uint64(0)
		last = View{}
		for _, row := range long[:count] {
			view := &views[row]
			if *view != last {
				at := unsafe.Pointer(unsafe.SliceData(data))
				view.CopyTo(at)
				last, copied, data = *view, uint64(uintptr(at)), data[view.Len():]
			}
			view.Tail = copied
		}
	}
}

// copyByWidth copies value from[i] of src to value to[i] of dst, or to value i if to is nil. Each value has width
// bytes.
func copyByWidth(width int, dst []byte, to []int32, src []byte, from []int32) {
	switch width {
	case 1:
		copyValues(dst, to, src, from)
	case 2:
		copyValues(memory.Cast[uint16](dst), to, memory.Cast[uint16](src), from)
	case 4:
		copyValues(memory.Cast[uint32](dst), to, memory.Cast[uint32](src), from)
	case 8:
		copyValues(memory.Cast[uint64](dst), to, memory.Cast[uint64](src), from)
	case 16:
		copyValues(memory.Cast[View](dst), to, memory.Cast[View](src), from)
	}
}

func copyValues[T any](dst []T, to []int32, src []T, from []int32) {
	switch {
	case to != nil:
		to = to[:len(from)]
		for i, row := range from {
			dst[to[i]] = src[row]
		}
	case len(from) > 0 && &from[0] == &Iota(1)[0]:
		copy(dst, src[:len(from)])
	default:
		dst = dst[:len(from)]
		for i, row := range from {
			dst[i] = src[row]
		}
	}
}
