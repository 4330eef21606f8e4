package parquet

import (
	"encoding/binary"
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// If fewer than 1 in sparseRatio dictionary indices are selected, decoding them one by one is faster than
// unpacking all of them.
const sparseRatio = 12

// output is the vector that the reader of a primitive column is filling, page by page.
type output struct {
	vector.Vector
	// dictEncoded is set while the field data holds dictionary indices instead of values. A string column is output
	// that way as long as all the pages of the batch are dictionary-encoded.
	dictEncoded bool
	// data holds the values or indices. nulls is the null mask, with a byte for each row, and is valid if hasNulls.
	data, nulls []byte
	hasNulls    bool
}

// endBatch invalidates the previous batch. It frees the page buffers that the batch pointed into, and any
// output buffer that is far larger than that batch needed.
func (l *leaf) endBatch() {
	for i := range l.pinnedBuffers {
		l.file.freeBuffer(&l.pinnedBuffers[i])
	}
	l.pinnedBuffers, l.pinned = l.pinnedBuffers[:0], false
	if oversized(cap(l.out.data), len(l.out.data)) {
		l.file.freeBuffer(&l.out.data)
		l.file.freeBuffer(&l.out.nulls)
	}
	if oversized(4*cap(l.defLevels), 4*len(l.defLevels)) {
		memory.Free(l.file.mem, l.defLevels)
		memory.Free(l.file.mem, l.repLevels)
		l.defLevels, l.repLevels = nil, nil
	}
}

// begin resets the output for a new batch, and loads the dictionary if that has not been done.
func (l *leaf) begin() error {
	l.endBatch()
	err := l.loadDictionary()
	l.out.Len, l.out.hasNulls, l.out.data = 0, false, l.out.data[:0]
	l.out.dictEncoded = l.dictionary.Len > 0 && l.out.Type.Layout() == vector.LayoutView
	return err
}

// finish returns the batch's vector.
func (l *leaf) finish() *vector.Vector {
	o := &l.out
	o.Vector = vector.Vector{Type: o.Type, Len: o.Len, Data: o.data}
	if o.hasNulls {
		o.Nulls = memory.Cast[bool](o.nulls)
	}
	switch {
	case o.dictEncoded:
		o.Form, o.Dict, o.DictID = vector.Dictionary, &l.dictionary.Vector, l.dictionary.id
	case o.Type.Layout() == vector.LayoutInt128:
		narrow(&o.Vector)
	}
	return &o.Vector
}

// narrow converts a vector of 128-bit decimals, in place, to the 64-bit form vector.Narrow, if all its values fit.
func narrow(v *vector.Vector) {
	wide := vector.Values[vector.Int128](v)
	for _, x := range wide {
		if !x.IsInt64() {
			return
		}
	}
	v.Form, v.Data = vector.Narrow, v.Data[:8*len(wide)]
	for i, words := 0, vector.Values[int64](v); i < len(words); i++ {
		words[i] = int64(wide[i].Lo)
	}
}

// read implements Column.Read for a primitive top-level column.
func (l *leaf) read(first int64, n int, sel []int32) (*vector.Vector, error) {
	if err := l.begin(); err != nil {
		return nil, err
	}
	for at := 0; at < n && (sel == nil || len(sel) > 0); {
		if sel != nil {
			at = int(sel[0])
		}
		if err := l.seek(first + int64(at)); err != nil {
			return nil, err
		}
		count := min(l.left, n-at)
		var part []int32
		if sel != nil {
			part = l.relativeTo(sel, at, count)
			sel, count = sel[len(part):], int(part[len(part)-1])+1
			if len(part) == count {
				part = nil
			}
		}
		if err := l.appendRows(count, part); err != nil {
			return nil, err
		}
		at += count
	}
	return l.finish(), nil
}

// relativeTo returns the positions in sel that are below start+n, with start subtracted from each.
func (l *leaf) relativeTo(sel []int32, start, n int) []int32 {
	s := &l.file.scratch
	s.relative = memory.Resize(l.file.mem, s.relative, len(sel))
	relative := s.relative[:len(sel)]
	for i, position := range sel {
		if int(position) >= start+n {
			return relative[:i]
		}
		relative[i] = position - int32(start)
	}
	return relative
}

// appendRows consumes the next n rows of the page. It outputs those that sel lists, or all if sel is nil.
func (l *leaf) appendRows(n int, sel []int32) error {
	l.row, l.left = l.row+int64(n), l.left-n
	count := vector.Rows{N: n, Sel: sel}.Count()
	if l.allDefined(n) {
		return l.appendValues(n, sel, count, nil)
	}
	s := &l.file.scratch
	missing, ok := s.nulls.read(&l.defs, n)
	if !ok {
		return l.malformed()
	}
	nulls := l.extendNulls(count)
	if sel == nil {
		s.nulls.expand(nulls)
		return l.appendValues(n-missing, nil, n-missing, nulls)
	}
	s.present = memory.Resize(l.file.mem, s.present, count)
	present := s.nulls.pick(nulls, sel, s.present)
	return l.appendValues(n-missing, present, len(present), nulls)
}

// extendNulls returns the null mask of the next n rows of the output, for the caller to fill.
func (l *leaf) extendNulls(n int) []bool {
	o := &l.out
	l.file.grow(&o.nulls, o.Len+n)
	if !o.hasNulls {
		clear(o.nulls[:o.Len])
	}
	return memory.Cast[bool](o.nulls)[o.Len:]
}

// appendValues consumes the next n stored values of the page. It outputs those that sel lists, or all if sel is nil;
// count is how many it outputs. If nulls is not nil, it is the null mask of the new output rows, and the values are
// spread over the rows that are not null.
func (l *leaf) appendValues(n int, sel []int32, count int, nulls []bool) error {
	o := &l.out
	if o.dictEncoded && !l.dictEncoded {
		l.flatten()
	}
	width, rows := l.width, max(count, len(nulls))
	if o.dictEncoded {
		width = 4
	}
	if nulls == nil && o.hasNulls {
		clear(l.extendNulls(rows))
	}
	l.file.grow(&o.data, (o.Len+rows)*width)
	dst := o.data[o.Len*width:]
	dense := dst[(rows-count)*width:]
	o.Len += rows
	var err error
	if l.dictEncoded {
		err = l.decodeIndices(dense, n, sel, count)
	} else {
		l.pinned = l.pinned || l.views && l.convert == nil
		err = l.decodePlain(dense, n, sel)
	}
	if rows > count && err == nil {
		o.hasNulls = true
		simd.Spread(dst, width, nulls, count)
	}
	return err
}

// flatten replaces the dictionary indices in the output by the strings themselves. It is needed when a batch
// runs from a dictionary-encoded page into a PLAIN page.
func (l *leaf) flatten() {
	o := &l.out
	views := memory.Cast[vector.View](l.file.allocate(o.Len * viewBytes))
	simd.Gather(views, memory.Cast[vector.View](l.dictionary.Data), memory.Cast[int32](o.data))
	l.file.freeBuffer(&o.data)
	o.data, o.dictEncoded = memory.Cast[byte](views), false
}

func (l *leaf) decodeIndices(dst []byte, n int, sel []int32, count int) error {
	s := &l.file.scratch
	s.indices = memory.Resize(l.file.mem, s.indices, n)
	indices := s.indices[:count]
	if l.out.dictEncoded {
		indices = memory.Cast[int32](dst)
	}
	var ok bool
	switch {
	case sel == nil:
		ok = l.indices.read(indices)
	case count*sparseRatio < n:
		ok = l.indices.pick(indices, sel, n)
	default:
		ok = l.indices.read(s.indices) && simd.Gather(indices, s.indices, sel)
	}
	if ok && count > 0 {
		if l.out.dictEncoded {
			lowest, highest := simd.Bounds(indices, nil)
			ok = lowest >= 0 && int(highest) < l.dictionary.Len
		} else {
			ok = gather(dst, l.dictionary.Data[:l.dictionary.Len*l.width], l.width, indices)
		}
	}
	if !ok {
		return l.malformed()
	}
	return nil
}

// decodePlain consumes n PLAIN values. It converts those that sel lists, or all if sel is nil, into dst.
func (l *leaf) decodePlain(dst []byte, n int, sel []int32) error {
	s := &l.file.scratch
	raw := dst
	if l.convert != nil {
		s.raw = memory.Resize(l.file.mem, s.raw, len(dst)/l.width*l.rawWidth)
		raw = s.raw
	}
	page := l.plain
	switch {
	case l.views && l.fixedLength == 0:
		if !l.readViews(memory.Cast[vector.View](raw), n, sel) {
			return l.malformed()
		}
	case !l.skipPlain(n):
		return l.malformed()
	case l.views:
		views := memory.Cast[vector.View](raw)
		for i, position := range (vector.Rows{N: n, Sel: sel}).Positions() {
			views[i] = vector.ViewAt(unsafe.Pointer(&page[int(position)*l.fixedLength]), l.fixedLength)
		}
	case sel != nil:
		gather(raw, page[:n*l.rawWidth], l.rawWidth, sel)
	case l.convert != nil:
		raw = page[:len(raw)]
	default:
		copy(dst, page)
	}
	if l.convert != nil && !l.convert(dst, raw) {
		return refuse("column %q has a value that overflows its type, or an old date or time that Spark must rebase",
			l.element.name)
	}
	return nil
}

func (l *leaf) skipValues(n int) bool {
	if l.dictEncoded {
		return l.indices.skip(n)
	}
	return l.skipPlain(n)
}

func (l *leaf) skipPlain(n int) bool {
	size := n * l.rawWidth
	switch {
	case l.fixedLength > 0:
		size = n * l.fixedLength
	case l.views:
		size = skipByteArrays(l.plain, 0, n)
	}
	if size > len(l.plain) {
		return false
	}
	l.plain = l.plain[size:]
	return true
}

// skipByteArrays returns the offset after n PLAIN byte arrays. It is greater than len(data) if the data ends too soon.
func skipByteArrays(data []byte, offset, n int) int {
	for ; n > 0; n-- {
		if offset+4 > len(data) {
			return len(data) + 1
		}
		offset += 4 + int(binary.LittleEndian.Uint32(data[offset:offset+4]))
	}
	return offset
}

// readViews consumes n PLAIN byte arrays, and makes views of those that sel lists, or of all if sel is nil.
// vector.ViewAt may read past the end of a short value. That is safe because the page's buffer has
// memory.Slack spare bytes after it.
func (l *leaf) readViews(views []vector.View, n int, sel []int32) bool {
	data, offset, next := l.plain, 0, 0
	base := unsafe.Pointer(unsafe.SliceData(data))
	for i := range views {
		if sel != nil {
			offset, next = skipByteArrays(data, offset, int(sel[i])-next), int(sel[i])
		}
		if offset+4 > len(data) {
			return false
		}
		length := int(*(*uint32)(unsafe.Add(base, offset)))
		views[i] = vector.ViewAt(unsafe.Add(base, offset+4), length)
		offset, next = offset+4+length, next+1
	}
	if offset = skipByteArrays(data, offset, n-next); offset > len(data) {
		return false
	}
	l.plain = data[offset:]
	return true
}

// gather sets dst[i] = src[indices[i]], for values of width bytes. It returns false if an index is out of range.
func gather(dst, src []byte, width int, indices []int32) bool {
	switch width {
	case 1:
		return simd.Gather(dst, src, indices)
	case 2:
		return simd.Gather(memory.Cast[int16](dst), memory.Cast[int16](src), indices)
	case 4:
		return simd.Gather(memory.Cast[int32](dst), memory.Cast[int32](src), indices)
	case 8:
		return simd.Gather(memory.Cast[int64](dst), memory.Cast[int64](src), indices)
	case viewBytes:
		return simd.Gather(memory.Cast[vector.View](dst), memory.Cast[vector.View](src), indices)
	}
	for i, index := range indices {
		// Only unconverted Parquet values, such as the 12 bytes of an INT96, have a width that the switch above lacks.
		// Their indices come from a selection vector and not from the file, so they need no range check.
		copy(dst[i*width:][:width], src[int(index)*width:])
	}
	return true
}
