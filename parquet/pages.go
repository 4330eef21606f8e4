package parquet

import (
	"sort"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

// The values of Parquet's PageType.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// headerBytes is how much is first read for a page header. It is enough unless the header has long statistics.
const headerBytes = 256

// header is a parsed page header. entries is Parquet's num_values, which counts nulls too.
type header struct {
	kind, entries            int
	size, decodedSize        int
	encoding                 format.Encoding
	defEncoding, repEncoding format.Encoding
	// A v2 page starts with its levels, which are never compressed.
	defBytes, repBytes int
	uncompressed       bool
	// body is the file offset of the page's data, just after the header.
	body int64
}

// end returns the file offset just after the page.
func (h *header) end() int64 { return h.body + int64(h.size) }

func (h *header) isData() bool { return h.kind == dataPage || h.kind == dataPageV2 }

func (h *header) parse(t *thrift) {
	t.fields(func(id int64, kind byte) bool {
		switch {
		case id == 1:
			h.kind = t.size()
		case id == 2:
			h.decodedSize = t.size()
		case id == 3:
			h.size = t.size()
		case (id == 5 || id == 7) && kind == thriftStruct:
			t.fields(func(field int64, _ byte) bool { return h.parseV1(t, field, id == 5) })
		case id == 8 && kind == thriftStruct:
			t.fields(func(field int64, kind byte) bool { return h.parseV2(t, field, kind) })
		default:
			return false
		}
		return true
	})
}

// parseV1 parses one field of a DataPageHeader or, if data is false, of a DictionaryPageHeader. Their first
// two fields are the same.
func (h *header) parseV1(t *thrift, id int64, data bool) bool {
	switch {
	case id == 1:
		h.entries = t.size()
	case id == 2:
		h.encoding = format.Encoding(t.size())
	case id == 3 && data:
		h.defEncoding = format.Encoding(t.size())
	case id == 4 && data:
		h.repEncoding = format.Encoding(t.size())
	default:
		return false
	}
	return true
}

func (h *header) parseV2(t *thrift, id int64, kind byte) bool {
	switch id {
	case 1:
		h.entries = t.size()
	case 4:
		h.encoding = format.Encoding(t.size())
	case 5:
		h.defBytes = t.size()
	case 6:
		h.repBytes = t.size()
	case 7:
		h.uncompressed = kind == thriftFalse
	default:
		return false
	}
	return true
}

// pages iterates over the pages of a column chunk, and reads their bytes from the file.
type pages struct {
	file  *File
	codec compress.Compression
	// offset is the file offset of the next page header, and end is that of the end of the chunk.
	offset, end int64
	readBuffer  extent
	ahead       int64
	// If only some rows of the row group are wanted, locations holds the offset index, which tells which pages hold
	// those rows.
	locations []location
	wanted    RowRanges
}

func (p *pages) reset(c chunk) {
	*p = pages{
		file: p.file, readBuffer: p.readBuffer, codec: c.codec,
		offset: c.start, end: c.start + c.size, ahead: localAhead,
	}
}

func (p *pages) restrictTo(c chunk, wanted RowRanges) (err error) {
	p.wanted = wanted
	p.locations, err = p.file.offsetIndex(c)
	p.file.PagesPruned += int64(len(p.locations)) - p.countWanted(p.locations)
	return err
}

func (p *pages) countWanted(pages []location) (n int64) {
	for _, page := range pages {
		if p.wanted.Overlaps(page.firstRow, page.endRow) {
			n++
		}
	}
	return n
}

func (p *pages) exhausted() bool { return p.offset >= p.end }

// jump uses the offset index to move straight to the page that holds the given row, and returns that page's first row.
// The argument current is the row at which the reader stands. If there is no index, or that page does not start after
// that row, jump stays put and returns it.
func (p *pages) jump(current, row int64) int64 {
	i := sort.Search(len(p.locations), func(i int) bool { return p.locations[i].firstRow > row }) - 1
	if i < 0 || p.locations[i].firstRow <= current {
		return current
	}
	p.file.PagesSkipped += p.countWanted(p.locations[min(p.locate(p.offset-1)+1, i):i])
	p.offset = p.locations[i].offset
	return p.locations[i].firstRow
}

// locate returns the index of the data page that contains a file offset, or -1 for an offset before the first page.
func (p *pages) locate(offset int64) int {
	return sort.Search(len(p.locations), func(i int) bool { return p.locations[i].offset > offset }) - 1
}

// view returns n bytes of the chunk at a file offset. If it must read them, it also reads ahead, but stops at
// the first page that has no wanted row.
func (p *pages) view(readBuffer *extent, offset, n int64) ([]byte, error) {
	limit := min(p.end, offset+n+p.ahead)
	for i := p.locate(offset) + 1; i < len(p.locations) && p.locations[i].offset < limit; i++ {
		if page := p.locations[i]; !p.wanted.Overlaps(page.firstRow, page.endRow) {
			limit = page.offset
		}
	}
	return p.file.view(readBuffer, offset, n, limit-offset-n)
}

// body returns the compressed bytes of a page. They are valid until any column of the file loads another
// page. A large page is read into a buffer that all columns share, and only the bytes read ahead are copied
// to the column's own buffer. That keeps memory low when there are many columns.
func (p *pages) body(h *header) ([]byte, error) {
	f, size := p.file, int64(h.size)
	if size <= p.ahead || f.cached(&p.readBuffer, h.body, size) != nil {
		return p.view(&p.readBuffer, h.body, size)
	}
	shared := &f.scratch.page
	stored, err := p.view(shared, h.body, size)
	if err != nil {
		return nil, err
	}
	ahead := shared.slice(h.end(), min(shared.end()-h.end(), p.ahead))
	if err := f.resize(&p.readBuffer.data, int64(len(ahead))); err != nil {
		return nil, err
	}
	p.readBuffer.offset = h.end()
	copy(p.readBuffer.data, ahead)
	return stored, nil
}

// peek parses the next page header, without moving past the page.
func (p *pages) peek() (header, error) {
	return p.headerAt(p.offset, func(offset, n int64) ([]byte, error) { return p.view(&p.readBuffer, offset, n) })
}

// lookAhead parses the header of a later page, without disturbing the read buffer. At the end of the chunk it
// returns a header for which isData is false.
func (p *pages) lookAhead(offset int64) (header, error) {
	if offset >= p.end {
		return header{kind: dictionaryPage}, nil
	}
	return p.headerAt(offset, func(offset, n int64) ([]byte, error) {
		if data := p.readBuffer.slice(offset, n); data != nil {
			return data, nil
		}
		return p.file.view(&p.file.scratch.page, offset, n, 0)
	})
}

func (p *pages) headerAt(offset int64, view func(offset, n int64) ([]byte, error)) (header, error) {
	for n := int64(headerBytes); ; n *= 16 {
		n = min(n, max(p.end-offset, 0))
		data, err := view(offset, n)
		if err != nil {
			return header{}, err
		}
		var h header
		t := thrift{data: data}
		h.parse(&t)
		h.body = offset + n - int64(len(t.data))
		switch {
		case !t.failed && h.end() <= p.end:
			return h, nil
		case !t.failed || offset+n >= p.end:
			return h, refuse("the page at offset %d is malformed, or runs past the end of its column chunk", offset)
		}
	}
}

// skip moves to the page after the one that has the header h.
func (p *pages) skip(h *header) { p.offset = h.end() }

// load decompresses a page into a buffer.
func (p *pages) load(h *header, buffer *[]byte) error {
	levels := h.repBytes + h.defBytes
	if levels > min(h.size, h.decodedSize) {
		return refuse("the levels of the page at offset %d are larger than the page", h.body)
	}
	stored, err := p.body(h)
	defer p.file.freeIfLarge(&p.file.scratch.page.data)
	if err != nil {
		return err
	}
	if err := p.file.resize(buffer, int64(h.decodedSize)); err != nil {
		return err
	}
	codec := p.codec
	if h.uncompressed {
		codec = compress.Codecs.Uncompressed
	}
	copy(*buffer, stored[:levels])
	return decompress(codec, (*buffer)[levels:], stored[levels:])
}
