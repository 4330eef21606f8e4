package join

import (
	"slices"
	"unsafe"

	"accel/memory"
	"accel/operators/op"
	"accel/vector"
)

const (
	// maxZeroCopyBytes is the most bytes of strings and nested values that a table may hold and still let its output
	// point to them instead of copying them. A spill cannot free such bytes until the next batch, so a table with more
	// copies its values, until rowStore.countCopied finds that it is copying the same ones again and again.
	maxZeroCopyBytes = 1 << 20
	// wideRow is the size in bytes past which copying a build row's values is the main cost of outputting a joined row.
	wideRow = 1 << 10
	// maxDictionaryRows is the most rows in a table that outputs its string columns as dictionary vectors. A shared
	// table may have maxSharedDictionaryRows, since it never has to free them for a spill.
	maxDictionaryRows, maxSharedDictionaryRows = 1024, 1 << 18
)

// rowStore holds the stored columns of a table row by row, so that reading a match costs one cache miss. After the last
// row comes the null row, all zeros, which an outer join pairs with a probe row that has no match.
//
// A row has a fixed width. The bytes of long strings and all nested values are out of line: they stay in the chunks of
// the buffer, and the row refers to them.
type rowStore struct {
	from   *buffer
	rows   []byte
	stride int
	// fields is indexed like input.projected, and is nil for a column that is not stored.
	fields []*field
	// widest is an upper bound on the bytes of one row's long strings and nested values, which lie outside the row.
	widest int
	// zeroCopy says that the output points to the table's long strings, and to the nested columns that have been put in
	// one vector (field.merged), and does not copy them.
	zeroCopy bool
	// copied counts the bytes that have been copied to the output. It is kept only if a row may exceed wideRow bytes.
	copied int64
}

// field says where in a row one column's value and null flag lie. For a nested column the row holds a nestedRef.
type field struct {
	typ           vector.Type
	offset, width int
	// nullAt is the offset of the null flag, or negative if the row has none for this column.
	nullAt int
	// widest is an upper bound on the bytes that one long string or nested value of this column takes outside its row.
	widest int
	// dict has the string of each table row, if the column is output as a dictionary vector.
	dict   *vector.Vector
	dictID uint64
	// merged has all the values of a nested column in one vector, in input order, so that the output can refer to them
	// without a copy. It is nil until rowStore.merge has built it.
	merged *vector.Builder
}

func newRowStore(from *buffer, stored []int) *rowStore {
	s := &rowStore{from: from, fields: make([]*field, len(from.types))}
	for _, at := range stored {
		f := &field{typ: from.types[at], offset: s.stride, width: from.types[at].Layout().Width(), nullAt: -1}
		if f.typ.Nested() {
			f.width = int(unsafe.Sizeof(nestedRef{}))
		} else if slices.ContainsFunc(from.chunks, func(c *chunk) bool { return c.Columns[at].Nulls != nil }) {
			f.nullAt = f.offset + f.width
		}
		s.fields[at], s.stride = f, s.stride+f.width+vector.Bit(f.nullAt >= 0)
	}
	return s
}

// nullRow returns the table row that stands for "no match".
func (s *rowStore) nullRow() int32 { return int32(s.from.rows) }

func (s *rowStore) size() int64 { return memory.Footprint((s.from.rows + 1) * s.stride) }

// fill copies the i-th buffered build row to row tableRows[i] of the store. It frees the buffered columns, apart from
// the keys and the nested columns. If team is not nil, its waiting workers share the copying.
func (s *rowStore) fill(tableRows []int32, keyAt []int, team *op.Team) error {
	s.rows = memory.Make[byte](s.from.mem, (s.from.rows+1)*s.stride+1)
	clear(s.rows[s.from.rows*s.stride:])
	firsts := make([]int, len(s.from.chunks)+1)
	for i, c := range s.from.chunks {
		firsts[i+1] = firsts[i] + c.N
	}
	copyChunk := func(i int) {
		for at, f := range s.fields {
			if f != nil {
				s.fillField(f, s.from.chunks[i].Columns[at], int32(i), tableRows[firsts[i]:firsts[i+1]])
			}
		}
	}
	if team != nil {
		if err := team.Distribute(len(s.from.chunks), copyChunk); err != nil {
			return err
		}
	}
	stringBytes := 0
	for i, c := range s.from.chunks {
		if team == nil {
			copyChunk(i)
		}
		widest := 0
		for at, f := range s.fields {
			if f == nil {
				continue
			}
			width := widestValue(c.Columns[at])
			widest, f.widest = widest+width, max(f.widest, width)
			if !f.typ.Nested() && !slices.Contains(keyAt, at) {
				c.builders[at].Free()
			}
		}
		for _, buffer := range c.stringData {
			stringBytes += len(buffer)
		}
		s.widest = max(s.widest, widest)
	}
	if s.zeroCopy = stringBytes <= maxZeroCopyBytes; s.zeroCopy && s.from.rows <= maxDictionaryRows {
		s.makeDictionaries()
	}
	return nil
}

// mergeWide looks for nested columns that have a value of more than wideRow bytes. It puts all the values of such a
// column in one vector, field.merged, so that the output can refer to them and need not copy them.
func (s *rowStore) mergeWide(tableRows []int32, keyAt []int) error {
	for at, f := range s.fields {
		if f != nil && f.typ.Nested() && f.widest > wideRow {
			if err := s.merge(at, tableRows, slices.Contains(keyAt, at)); err != nil {
				return err
			}
			s.zeroCopy = s.zeroCopy && s.from.bytes <= maxZeroCopyBytes
		}
	}
	return nil
}

// countCopied switches to zero-copy output once more bytes have been copied than the whole table holds. The same rows
// are then being output again and again, as when every row of a large table is joined with one large array.
func (s *rowStore) countCopied(bytes int) {
	if s.widest > wideRow && !s.zeroCopy {
		s.copied += int64(bytes)
		s.zeroCopy = s.copied > s.from.bytes
	}
}

// copies reports whether s.gather copies a column's long strings or nested values to the output, instead of pointing to
// them.
func (s *rowStore) copies(f *field, outlivesTable bool) bool {
	return f.typ.Nested() && f.merged == nil || outlivesTable && !s.zeroCopy
}

// widestCopy returns an upper bound on the bytes that s.gather copies to the output for one row.
func (s *rowStore) widestCopy(outlivesTable bool) int {
	widest := 0
	for _, f := range s.fields {
		if f != nil && s.copies(f, outlivesTable) {
			widest += f.widest
		}
	}
	return s.stride + min(widest, s.widest)
}

func (s *rowStore) fillField(f *field, v *vector.Vector, chunk int32, tableRows []int32) {
	if f.typ.Nested() {
		for row, tableRow := range tableRows {
			*valueAt[nestedRef](s, f.offset, tableRow) = nestedRef{chunk, int32(row)}
		}
		return
	}
	fieldCopiers[f.width].scatter(s.rows[f.offset:], s.stride, tableRows, v.Data)
	if f.nullAt >= 0 {
		for row, tableRow := range tableRows {
			*valueAt[bool](s, f.nullAt, tableRow) = v.Nulls != nil && v.Nulls[row]
		}
	}
}

// addSharedDictionaries makes a shared table output its strings as dictionary vectors, if it has the memory. An
// expression or a grouping above the join then handles each string once, and not for each row that matches it.
func (s *rowStore) addSharedDictionaries() error {
	if s.from.rows > maxSharedDictionaryRows {
		return nil
	}
	var size int64
	for _, f := range s.fields {
		if f.lacksDictionary() {
			size += memory.Footprint((s.from.rows + 1) * f.width)
		}
	}
	fits, err := s.from.mem.TryReserve(size)
	if fits {
		s.makeDictionaries()
	}
	return err
}

func (f *field) lacksDictionary() bool {
	return f != nil && f.dict == nil && f.typ.Layout() == vector.LayoutView
}

func (s *rowStore) makeDictionaries() {
	n := s.from.rows + 1
	for _, f := range s.fields {
		if f.lacksDictionary() {
			f.dict = &vector.Vector{Type: f.typ, Len: n, Data: memory.Make[byte](s.from.mem, n*f.width)}
			f.dictID = vector.NewDictID()
			fieldCopiers[f.width].gather(f.dict.Data, nil, s.rows[f.offset:], s.stride, vector.Iota(n))
		}
	}
}

func valueAt[T any](s *rowStore, offset int, tableRow int32) *T {
	return (*T)(unsafe.Pointer(&s.rows[int(tableRow)*s.stride+offset]))
}

// gatherRequest says which table rows to copy to which rows of an output batch.
type gatherRequest struct {
	tableRows []int32
	// Table row tableRows[i] is copied to output row to[i], or to output row i if to is nil. n is the number of rows in
	// the output batch, active or not.
	to []int32
	n  int
	// unmatched says that tableRows may include the null row.
	unmatched bool
	// outlivesTable says that the output must stay valid if a spill frees the table.
	outlivesTable bool
}

func (g *gatherRequest) rows() []int32 {
	if g.to == nil {
		return vector.Iota(len(g.tableRows))
	}
	return g.to
}

// gather builds, in out, the requested rows of the stored column whose index in input.projected is at.
func (s *rowStore) gather(at int, g *gatherRequest, out *vector.Builder) *vector.Vector {
	f := s.fields[at]
	switch {
	case f.typ.Nested() && s.copies(f, g.outlivesTable):
		s.copyNested(at, g, out)
		return &out.Vector
	case f.typ.Nested():
		s.referenceNested(f, g, out)
		return &out.Vector
	case f.dict != nil:
		indices := out.ResetDictionary(g.n, f.dict, f.dictID)
		for i, row := range g.rows() {
			indices[row] = g.tableRows[i]
		}
	default:
		fieldCopiers[f.width].gather(out.Reset(g.n).Data, g.to, s.rows[f.offset:], s.stride, g.tableRows)
	}
	if f.nullAt >= 0 {
		fieldCopiers[1].gather(memory.Cast[byte](out.NullMask()), g.to, s.rows[f.nullAt:], s.stride, g.tableRows)
	}
	if g.unmatched {
		nulls, nullRow := memory.Cast[byte](out.NullMask()), s.nullRow()
		for i, row := range g.rows() {
			nulls[row] |= byte(vector.Bit(g.tableRows[i] == nullRow))
		}
	}
	if s.copies(f, g.outlivesTable) && f.typ.Layout() == vector.LayoutView {
		copyStrings(out, g.rows())
	}
	return &out.Vector
}

// copyStrings copies the long strings of the listed rows to the builder's arena, and points their views there.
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

// copyWidth returns the bytes of long strings and nested values that s.gather copies to the output for one table row.
func (s *rowStore) copyWidth(tableRow int32, outlivesTable bool) int {
	width := 0
	for at, f := range s.fields {
		switch {
		case f == nil || tableRow == s.nullRow() || !s.copies(f, outlivesTable):
		case f.typ.Nested():
			v, row := s.nested(at, tableRow)
			width += v.DeepSize(row)
		case f.typ.Layout() == vector.LayoutView:
			width += valueAt[vector.View](s, f.offset, tableRow).Len()
		}
	}
	return width
}

// widestValue returns the size in bytes of the largest string or nested value in v, or 0 for a fixed-width type.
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

// retainedMemory is the part of a freed table that the last batch of zero-copy output may still refer to. It is freed
// when the parent asks for the next batch.
type retainedMemory struct {
	buffers [][]byte
	columns []*vector.Builder
}

func (l *retainedMemory) free(mem *memory.Consumer) {
	for _, buffer := range l.buffers {
		memory.Free(mem, buffer)
	}
	freeAll(l.columns)
	*l = retainedMemory{}
}

// free frees the row store, except for the memory that zero-copy output may refer to, which it returns.
func (s *rowStore) free() (retained retainedMemory) {
	freeBuffers(s.from.mem, &s.rows)
	for _, c := range s.from.chunks {
		retained.buffers, c.stringData = append(retained.buffers, c.stringData...), nil
	}
	for _, f := range s.fields {
		if f != nil && f.dict != nil {
			retained.buffers = append(retained.buffers, f.dict.Data)
		} else if f != nil && f.merged != nil {
			retained.columns = append(retained.columns, f.merged)
		}
	}
	if !s.zeroCopy {
		retained.free(s.from.mem)
	}
	return retained
}
