package join

import (
	"slices"
	"unsafe"

	"accel/memory"
	"accel/vector"
)

const (
	// mostLent is how many bytes a table lends to its output from the start. What it lends must outlive
	// a spill until the next batch, so a table with more copies its values out; but see noteCopied.
	mostLent = 1 << 20
	// wideRow is the size past which copying a row's values costs more than all else about a pair.
	wideRow = 1 << 10
	// mostDictionaryRows is the largest table whose strings are output as dictionaries.
	mostDictionaryRows = 1024
)

// payload holds the stored columns of a table row by row, so that a match costs one cache miss.
// After the last row comes one of zeros, at the place that stands for no match.
type payload struct {
	from   *buffer
	rows   []byte
	stride int
	// fields is indexed by carried column, and nil for those that are not stored.
	fields []*field
	// widest bounds the bytes that one row has outside the payload.
	widest int
	// lends says that long strings and merged columns are output where they are.
	lends bool
	// copied counts the bytes of wide rows that have been copied out.
	copied int64
}

// field is where a row has a column's value, and whether it is null. A nested value lies
// elsewhere, and the row has its origin.
type field struct {
	typ           vector.Type
	offset, width int
	// nullAt is negative if the column has no nulls.
	nullAt int
	// widest bounds the bytes that one value has outside the payload.
	widest int
	dict   *vector.Vector
	dictID uint64
	// merged is nil, or has all the values of a nested column, in the order in which they came.
	merged *vector.Builder
}

func newPayload(from *buffer, stored []int) *payload {
	p := &payload{from: from, fields: make([]*field, len(from.types))}
	for _, at := range stored {
		f := &field{typ: from.types[at], offset: p.stride, width: from.types[at].Layout().Width(), nullAt: -1}
		if f.typ.Nested() {
			f.width = int(unsafe.Sizeof(origin{}))
		} else if slices.ContainsFunc(from.chunks, func(c *chunk) bool { return c.Columns[at].Nulls != nil }) {
			f.nullAt = f.offset + f.width
		}
		p.fields[at], p.stride = f, p.stride+f.width+vector.Bit(f.nullAt >= 0)
	}
	return p
}

// none is the place that stands for no match.
func (p *payload) none() int32 { return int32(p.from.rows) }

func (p *payload) size() int64 { return memory.Footprint((p.from.rows + 1) * p.stride) }

// fill moves the rows of the buffer to their places, and frees the columns that are not keys.
func (p *payload) fill(places []int32, keyAt []int) {
	p.rows = memory.Make[byte](p.from.mem, (p.from.rows+1)*p.stride+1)
	clear(p.rows[p.from.rows*p.stride:])
	text := 0
	for i, c := range p.from.chunks {
		widest := 0
		for at, f := range p.fields {
			if f == nil {
				continue
			}
			width := widestValue(c.Columns[at])
			widest, f.widest = widest+width, max(f.widest, width)
			p.fillField(f, c.Columns[at], int32(i), places[:c.N])
			if !f.typ.Nested() && !slices.Contains(keyAt, at) {
				c.builders[at].Free()
			}
		}
		for _, buffer := range c.text {
			text += len(buffer)
		}
		p.widest, places = max(p.widest, widest), places[c.N:]
	}
	if p.lends = text <= mostLent; p.lends && p.from.rows <= mostDictionaryRows {
		p.makeDictionaries()
	}
}

// mergeWide merges the nested columns that have a wide value.
func (p *payload) mergeWide(places []int32, keyAt []int) error {
	for at, f := range p.fields {
		if f != nil && f.typ.Nested() && f.widest > wideRow {
			if err := p.merge(at, places, slices.Contains(keyAt, at)); err != nil {
				return err
			}
			p.lends = p.lends && p.from.bytes <= mostLent
		}
	}
	return nil
}

// noteCopied starts lending once more has been copied out than the table holds. Its rows are then
// being output again and again, as when each row of a large table looks something up in one array.
func (p *payload) noteCopied(bytes int) {
	if p.widest > wideRow && !p.lends {
		p.copied += int64(bytes)
		p.lends = p.copied > p.from.bytes
	}
}

// copies reports whether gathering a field copies what it has outside the payload.
func (p *payload) copies(f *field, lasting bool) bool {
	return f.typ.Nested() && f.merged == nil || lasting && !p.lends
}

// widestCopy bounds the bytes that gathering one row copies.
func (p *payload) widestCopy(lasting bool) int {
	widest := 0
	for _, f := range p.fields {
		if f != nil && p.copies(f, lasting) {
			widest += f.widest
		}
	}
	return p.stride + min(widest, p.widest)
}

func (p *payload) fillField(f *field, v *vector.Vector, chunk int32, places []int32) {
	if f.typ.Nested() {
		for row, place := range places {
			*valueAt[origin](p, f.offset, place) = origin{chunk, int32(row)}
		}
		return
	}
	movers[f.width].store(p.rows[f.offset:], p.stride, places, v.Data)
	if f.nullAt >= 0 {
		for row, place := range places {
			*valueAt[bool](p, f.nullAt, place) = v.Nulls != nil && v.Nulls[row]
		}
	}
}

func (p *payload) makeDictionaries() {
	n := p.from.rows + 1
	for _, f := range p.fields {
		if f != nil && f.typ.Layout() == vector.LayoutView {
			f.dict = &vector.Vector{Type: f.typ, Len: n, Data: memory.Make[byte](p.from.mem, n*f.width)}
			f.dictID = vector.NewDictID()
			movers[f.width].load(f.dict.Data, nil, p.rows[f.offset:], p.stride, vector.Iota(n))
		}
	}
}

func valueAt[T any](p *payload, offset int, place int32) *T {
	return (*T)(unsafe.Pointer(&p.rows[int(place)*p.stride+offset]))
}

// gathering says which rows of a payload go where in a batch.
type gathering struct {
	places []int32
	// to has a row of the batch for each place, or is nil for 0, 1, 2, ...
	to []int32
	n  int
	// unmatched says that there may be places that stand for no match.
	unmatched bool
	// lasting says that the batch must outlive the table.
	lasting bool
}

func (g *gathering) rows() []int32 {
	if g.to == nil {
		return vector.Iota(len(g.places))
	}
	return g.to
}

// gather builds a stored column.
func (p *payload) gather(at int, g *gathering, out *vector.Builder) *vector.Vector {
	f := p.fields[at]
	switch {
	case f.typ.Nested() && p.copies(f, g.lasting):
		p.copyNested(at, g, out)
		return &out.Vector
	case f.typ.Nested():
		p.shareNested(f, g, out)
		return &out.Vector
	case f.dict != nil:
		indices := out.ResetDictionary(g.n, f.dict, f.dictID)
		for i, row := range g.rows() {
			indices[row] = g.places[i]
		}
	default:
		movers[f.width].load(out.Reset(g.n).Data, g.to, p.rows[f.offset:], p.stride, g.places)
	}
	if f.nullAt >= 0 {
		movers[1].load(memory.Cast[byte](out.NullMask()), g.to, p.rows[f.nullAt:], p.stride, g.places)
	}
	if g.unmatched {
		nulls, none := memory.Cast[byte](out.NullMask()), p.none()
		for i, row := range g.rows() {
			nulls[row] |= byte(vector.Bit(g.places[i] == none))
		}
	}
	if p.copies(f, g.lasting) && f.typ.Layout() == vector.LayoutView {
		copyStrings(out, g.rows())
	}
	return &out.Vector
}

func copyStrings(b *vector.Builder, rows []int32) {
	views := vector.Values[vector.View](&b.Vector)
	for len(rows) > 0 {
		group := rows[:min(len(rows), 64)]
		prefetchStrings(views, group)
		for _, row := range group {
			if view := &views[row]; !view.Inline() {
				view.Tail = uint64(uintptr(unsafe.Pointer(&append(b.Arena.Alloc(view.Len())[:0], view.Bytes()...)[0])))
			}
		}
		rows = rows[len(group):]
	}
}

// copyWidth is the number of bytes outside the payload that gathering a row copies.
func (p *payload) copyWidth(place int32, lasting bool) int {
	width := 0
	for at, f := range p.fields {
		switch {
		case f == nil || place == p.none() || !p.copies(f, lasting):
		case f.typ.Nested():
			v, row := p.nested(at, place)
			width += v.DeepSize(row)
		case f.typ.Layout() == vector.LayoutView:
			width += valueAt[vector.View](p, f.offset, place).Len()
		}
	}
	return width
}

// widestValue bounds the bytes that one value of a chunk's column has outside its vector.
func widestValue(v *vector.Vector) int {
	widest := 0
	switch {
	case v.Type.Nested():
		rows := vector.Iota(v.Len)
		for i := range rows {
			widest = max(widest, v.DeepSize(rows[i:i+1]))
		}
	case v.Type.Layout() == vector.LayoutView:
		for _, view := range vector.Values[vector.View](v) {
			widest = max(widest, view.Len())
		}
	}
	return widest
}

// loan is the memory of a freed table that its last batch may still refer to.
type loan struct {
	buffers [][]byte
	columns []*vector.Builder
}

func (l *loan) free(mem *memory.Consumer) {
	for _, buffer := range l.buffers {
		memory.Free(mem, buffer)
	}
	freeAll(l.columns)
	*l = loan{}
}

// free frees the payload, but for what it has lent.
func (p *payload) free() (lent loan) {
	release(p.from.mem, &p.rows)
	for _, c := range p.from.chunks {
		lent.buffers, c.text = append(lent.buffers, c.text...), nil
	}
	for _, f := range p.fields {
		if f != nil && f.dict != nil {
			lent.buffers = append(lent.buffers, f.dict.Data)
		} else if f != nil && f.merged != nil {
			lent.columns = append(lent.columns, f.merged)
		}
	}
	if !p.lends {
		lent.free(p.from.mem)
	}
	return lent
}
