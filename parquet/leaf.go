package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"accel/memory"
	"accel/vector"
)

// leaf reads one primitive column. The methods in this file move from page to page, and those in values.go
// decode the values.
type leaf struct {
	file    *File
	element *element
	conversion
	// width is the size in bytes of one value in the output vector.
	width int

	chunk chunk
	pages pages
	// opened is set once we have checked whether the chunk starts with a dictionary page.
	opened     bool
	dictionary dictionary
	// The field row is the row, within the row group, of the next entry (a value, a null or an empty list). The field
	// left counts the entries that remain in the current page.
	row  int64
	left int

	// These fields describe the current page. Its remaining values are in the field indices if the page is
	// dictionary-encoded, and otherwise in the field plain.
	defs, reps, indices hybrid
	dictEncoded         bool
	plain               []byte
	buffer, spare       []byte
	huge                *hugePage
	pageCost            pageCost
	// pinned is set while the output batch has strings that point into the current page's buffer. If the batch
	// continues in another page, the buffer moves to pinnedBuffers, and is freed when the next batch starts.
	pinned        bool
	pinnedBuffers [][]byte

	out output
	// For a nested column, these are the definition and repetition levels of the latest batch.
	defLevels, repLevels []int32
}

type dictionary struct {
	vector.Vector
	// id identifies the dictionary to later operators (vector.Vector.DictID). It is 0 until a dictionary is loaded.
	id           uint64
	page, values []byte
	header       header
}

func (l *leaf) malformed() error { return refuse("column %q has a malformed page", l.element.name) }

func (l *leaf) moveTo(group RowGroup) error {
	if err := l.loadChunk(group); err != nil {
		return err
	}
	l.closeHugePage()
	l.pages.reset(l.chunk)
	l.opened, l.row, l.left = false, 0, 0
	l.dictionary = dictionary{page: l.dictionary.page, values: l.dictionary.values}
	l.file.freeIfLarge(&l.dictionary.page)
	l.file.freeIfLarge(&l.dictionary.values)
	return nil
}

// open reads the chunk's first page header. If that is a dictionary page, open keeps the header for
// loadDictionary, and moves on to the next page.
func (l *leaf) open() error {
	if l.opened {
		return nil
	}
	l.opened = true
	h, err := l.pages.peek()
	if err == nil && h.kind == dictionaryPage {
		l.dictionary.header = h
		l.pages.skip(&h)
	}
	return err
}

// loadDictionary decodes the chunk's dictionary, unless there is none or it is loaded already.
func (l *leaf) loadDictionary() error {
	d, h := &l.dictionary, &l.dictionary.header
	if err := l.open(); err != nil || h.kind != dictionaryPage || d.id != 0 {
		return err
	}
	if h.encoding != format.Encodings.Plain && h.encoding != format.Encodings.PlainDict ||
		l.element.physical == format.Types.Boolean || h.entries > h.decodedSize {
		return l.malformed()
	}
	if err := l.pages.load(h, &d.page); err != nil {
		return err
	}
	if err := l.file.resize(&d.values, int64(h.entries*l.width)); err != nil {
		return err
	}
	l.plain = d.page
	for at := 0; at < h.entries; at += vector.MaxRows {
		n := min(h.entries-at, vector.MaxRows)
		if err := l.decodePlain(d.values[at*l.width:][:n*l.width], n, nil); err != nil {
			return err
		}
	}
	d.Vector, d.id = vector.Vector{Type: l.out.Type, Len: h.entries, Data: d.values}, vector.NewDictID()
	isLong := func(view vector.View) bool { return !view.Inline() }
	if d.Type.Layout() != vector.LayoutView || !slices.ContainsFunc(vector.Values[vector.View](&d.Vector), isLong) {
		l.file.freeBuffer(&d.page) // No decoded value points into the page.
	}
	return nil
}

// peekData moves to the next non-empty data page, and returns its header without loading the page. At the end
// of the chunk it returns a header with 0 entries.
func (l *leaf) peekData() (header, error) {
	if err := l.open(); err != nil {
		return header{}, err
	}
	for !l.pages.exhausted() {
		h, err := l.pages.peek()
		switch {
		case err != nil || h.isData() && h.entries > 0:
			return h, err
		case h.kind == dictionaryPage:
			return h, refuse("column %q has a dictionary after its first page", l.element.name)
		}
		l.pages.skip(&h)
	}
	return header{}, nil
}

// advance skips the pages that end before the given row. The column must not lie in a list or a map.
//
// If the page that holds the row has yet to be loaded, advance returns its header. If that page is already the current
// one, it returns a header with 0 entries. A page that is too large to decompress at once is loaded by advance itself,
// which must find the part that holds the row.
func (l *leaf) advance(row int64) (header, error) {
	if err := l.open(); err != nil {
		return header{}, err
	}
	for row-l.row >= int64(l.left) {
		l.row, l.left = l.row+int64(l.left), 0
		if row-l.row < int64(l.huge.left()) {
			if err := l.nextPart(); err != nil {
				return header{}, err
			}
			continue
		}
		l.row = l.pages.jump(l.row+int64(l.huge.left()), row)
		l.closeHugePage()
		h, err := l.peekData()
		switch {
		case err != nil:
			return h, err
		case h.entries == 0:
			return h, l.endsEarly()
		case l.row+int64(h.entries) <= row:
			l.pages.skip(&h)
			l.row += int64(h.entries)
			l.file.PagesSkipped++
		case !l.isHuge(&h):
			return h, nil
		default:
			if err := l.load(&h); err != nil {
				return h, err
			}
		}
	}
	return header{}, nil
}

func (l *leaf) endsEarly() error {
	return refuse("column %q has fewer rows than its row group", l.element.name)
}

// seek moves to the given row, and loads the page that holds it. The column must not lie in a list or a map.
func (l *leaf) seek(row int64) error {
	h, err := l.advance(row)
	if err == nil && h.entries > 0 {
		err = l.load(&h)
	}
	if err != nil {
		return err
	}
	n := int(row - l.row)
	l.row = row
	return l.skipEntries(n)
}

// skipEntries skips the definition levels and the values of the next n entries of the current page.
func (l *leaf) skipEntries(n int) error {
	l.left -= n
	values := n
	if n > 0 && !l.allDefined(n) {
		for ; n > 0; n -= vector.MaxRows {
			nulls, ok := l.countNulls(min(n, vector.MaxRows))
			if !ok {
				return l.malformed()
			}
			values -= nulls
		}
	}
	if values > 0 && !l.skipValues(values) {
		return l.malformed()
	}
	return nil
}

// allDefined is the fast path for data without nulls. If the column is required, or one RLE run shows that
// the next n entries are not null, it consumes their definition levels and returns true.
func (l *leaf) allDefined(n int) bool {
	return l.element.def == 0 || l.defs.skipRepeats(l.element.def, n)
}

// countNulls consumes the definition levels of n entries, and counts those with no value. n is at most vector.MaxRows.
func (l *leaf) countNulls(n int) (nulls int, ok bool) {
	s := &l.file.scratch
	if l.element.def == 1 {
		return s.nulls.read(&l.defs, n)
	}
	s.indices = memory.Resize(l.file.mem, s.indices, n)
	ok = l.defs.read(s.indices)
	for _, level := range s.indices {
		nulls += vector.Bit(level != l.element.def)
	}
	return nulls, ok
}

// setAsidePinned keeps the next page from overwriting the current page's buffer, if the batch points into that.
func (l *leaf) setAsidePinned() {
	if l.pinned {
		l.pinnedBuffers, l.buffer, l.pinned = append(l.pinnedBuffers, l.buffer), nil, false
	}
}

// load decompresses the data page that has the header h, and makes it the current page.
func (l *leaf) load(h *header) error {
	l.pages.skip(h)
	l.setAsidePinned()
	l.dictEncoded, l.pageCost = isDictEncoded(h.encoding), costOf(h)
	if l.file.options.ReadAsSpark && !l.sparkCanRead(h) {
		return refuse("column %q has a page, encoded as %s and compressed as %s, that Spark may not be able to read",
			l.element.name, h.encoding, l.chunk.codec)
	}
	if l.isHuge(h) {
		return l.loadHuge(h)
	}
	direct := l.dictEncoded || h.encoding == format.Encodings.Plain && l.element.physical != format.Types.Boolean
	buffer := &l.buffer
	if !direct {
		buffer = &l.spare
	}
	if err := l.pages.load(h, buffer); err != nil {
		return err
	}
	page := thrift{data: *buffer}
	l.reps = levelsOf(&page, h, l.element.rep, h.repEncoding, h.repBytes)
	l.defs = levelsOf(&page, h, l.element.def, h.defEncoding, h.defBytes)
	l.left, l.plain = h.entries, page.data
	switch {
	case page.failed:
		return l.malformed()
	case l.dictEncoded:
		width := int(page.byte()) // A page that has only nulls may lack this byte, which then reads as 0.
		if l.indices = (hybrid{width: width, data: page.data}); width > 32 || l.dictionary.id == 0 {
			return l.malformed()
		}
	case !direct:
		t := transcoder{file: l.file, element: l.element, out: &l.buffer, limit: h.entries}
		err := t.transcode(h.encoding, page.data)
		l.plain = l.buffer
		return err
	}
	return nil
}

// sparkCanRead reports whether every stock Spark can read a page. None can read the Brotli codec, and few the encoding
// BYTE_STREAM_SPLIT. The vectorized reader also fails on some decimals that are stored in a larger type than Spark
// would choose: on a BYTE_ARRAY that is read with up to 18 digits, and on a dictionary of INT64 with up to 9.
func (l *leaf) sparkCanRead(h *header) bool {
	e, types := l.element, &format.Types
	oversized := e.physical == types.ByteArray && l.out.Type.Layout() == vector.LayoutInt64 ||
		e.physical == types.Int64 && e.annotation == decimal && e.precision <= maxInt32Digits && l.dictEncoded
	return l.chunk.codec != compress.Codecs.Brotli && h.encoding != format.Encodings.ByteStreamSplit && !oversized
}

// levelsOf consumes the repetition or the definition levels from the start of a page, and returns their
// decoder. A v1 page stores their size before them. For a v2 page, size comes from the header.
func levelsOf(page *thrift, h *header, highest int32, encoding format.Encoding, size int) hybrid {
	if h.kind == dataPage && highest > 0 {
		prefix := page.take(4)
		if prefix == nil || encoding != format.Encodings.RLE {
			page.fail()
			return hybrid{}
		}
		size = int(binary.LittleEndian.Uint32(prefix))
	}
	return hybrid{width: bits.Len32(uint32(highest)), data: page.take(uint64(size))}
}
