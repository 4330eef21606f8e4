package writer

import (
	"fmt"
	"hash/crc32"
	"math"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// Parquet's encodings and page types.
const (
	encodingPlain           = 0
	encodingPlainDictionary = 2
	encodingRLE             = 3

	dataPage       = 0
	dictionaryPage = 2
)

// maxPageBytes limits a page before compression, so that its size fits an int32 even if the codec expands it.
const maxPageBytes = math.MaxInt32 / 4 * 3

// column encodes the pages of one primitive column. It chooses encodings as parquet-mr's FallbackValuesWriter
// does. Each chunk starts with dictionary encoding, and falls back to PLAIN if the dictionary saves nothing
// on the first page, or grows too large.
type column struct {
	*leaf
	w *Writer
	// dense is scratch memory for compacting values. All columns of the same type share it.
	dense *vector.Builder
	page  openPage
	chunk chunk
	bloom bloomFilter

	dictEncoded bool
	dictionary  dictionary
	// dictionaryBytes is the size of the dictionary in the PLAIN encoding. The field committed is the number of
	// dictionary entries that finished pages may refer to.
	dictionaryBytes, committed int
}

// openPage is the page that is being filled. Its values are in the field indices while the column is
// dictionary-encoded, and otherwise in the field plain.
type openPage struct {
	rows, entries, values int
	// plainBytes is what the values would take without a dictionary.
	plainBytes int
	// reps and defs are the repetition and definition levels. defs stays empty as long as the page has no null and no
	// empty list.
	reps, defs, indices []int32
	plain               []byte
	bounds              bounds
}

// size returns the bytes that count towards the page size limit. Levels count too, because a list of nulls
// has any number of levels and no values.
func (p *openPage) size() int64 { return int64(max(p.plainBytes, 4*len(p.reps))) }

func newColumn(w *Writer, l *leaf) *column {
	name := l.typ.String()
	if w.dense[name] == nil {
		w.dense[name] = vector.NewBuilder(w.mem, l.typ)
	}
	c := &column{leaf: l, w: w, dense: w.dense[name], bloom: bloomFilter{size: bloomFilterSize(w.options, l)}}
	c.dictionary = dictionary{mem: w.mem, typ: l.typ, arena: memory.NewArena(w.mem)}
	c.startChunk()
	return c
}

func (c *column) startChunk() {
	c.chunk = chunk{leaf: c.leaf}
	c.dictEncoded = c.w.options.GetDictionaryBytes() > 0 && c.physical != physicalBoolean && c.physical != physicalFixed
}

// write adds the listed rows to the column. A page always ends at the end of a row, which the page index requires.
func (c *column) write(columns []*vector.Vector, rows []int32) error {
	pageRows, pageBytes := c.w.options.GetPageRows(), c.w.options.GetPageBytes()
	for most, reserved := len(rows), false; len(rows) > 0; {
		if err := c.w.reserveIfGrown(); err != nil {
			return err
		}
		n := int(min(int64(min(most, len(rows))), pageRows-int64(c.page.rows)))
		s, err := c.w.shredder.shred(c.leaf, columns, rows[:n])
		if err != nil {
			return err
		}
		size := c.plainSize(s.values, s.present)
		if int64(size) > pageBytes && n > 1 {
			most = n / 2
			continue
		}
		if size > largeBytes && !reserved {
			// Reserve for two copies of the large row: in the page being filled, and in the encoded page. Reserving may
			// spill this writer, which frees the buffers that hold the row's levels, so the loop then computes them
			// again.
			if err := c.w.mem.Reserve(2 * memory.Footprint(size)); err != nil {
				return err
			}
			reserved = true
			continue
		}
		if err := c.checkAncientValues(s); err != nil {
			return err
		}
		c.add(s, n, size)
		reserved = false
		if rows = rows[n:]; int64(c.page.rows) >= pageRows || c.page.size() >= pageBytes {
			if err := c.endPage(); err != nil {
				return err
			}
		}
	}
	return nil
}

// extend lengthens a buffer by n, and returns the new part.
func extend[T any](mem *memory.Consumer, buffer *[]T, n int) []T {
	*buffer = memory.Grow(mem, *buffer, len(*buffer)+n)
	return (*buffer)[len(*buffer)-n:]
}

func (c *column) add(s shredded, rows, size int) {
	p, mem := &c.page, c.w.mem
	if c.dictEncoded && size > largeBytes && len(s.present) == 1 && int64(size) > c.w.options.GetDictionaryBytes() {
		// This one value exceeds the dictionary's limit, so do not copy it into the dictionary first.
		c.endDictionary()
	}
	if len(s.reps) > 0 {
		copy(extend(mem, &p.reps, s.entries), s.reps)
	}
	if len(p.defs) > 0 || len(s.present) < s.entries {
		vector.Fill(extend(mem, &p.defs, p.entries+s.entries-len(s.defs)-len(p.defs)), c.maxDef)
		copy(extend(mem, &p.defs, len(s.defs)), s.defs)
	}
	p.rows, p.entries = p.rows+rows, p.entries+s.entries
	p.values, p.plainBytes = p.values+len(s.present), p.plainBytes+size
	switch {
	case len(s.present) == 0:
	case c.dictEncoded:
		d, before := &c.dictionary, c.dictionary.n
		d.encode(extend(mem, &p.indices, len(s.present)), s.values, s.present, c.dense)
		c.dictionaryBytes += c.plainSize(d.entries(before, d.n), vector.Iota(d.n-before))
		if int64(c.dictionaryBytes) > c.w.options.GetDictionaryBytes() {
			c.endDictionary()
		}
	default:
		c.addPlain(compact(c.dense, s.values, s.present), size)
	}
}

func (c *column) addPlain(values *vector.Vector, size int) {
	plain := extend(c.w.mem, &c.page.plain, size)
	c.plain(plain, values)
	c.addToBloomFilter(plain)
	c.addBounds(values)
}

func (c *column) addBounds(values *vector.Vector) {
	if c.physical != physicalInt96 {
		// Parquet defines no sort order for INT96, so such a column has no bounds.
		c.page.bounds.merge(boundsOf(values))
	}
}

// endDictionary ends dictionary encoding for this chunk. It converts the open page to PLAIN, and writes the
// dictionary page with the entries that finished pages use.
func (c *column) endDictionary() {
	d := &c.dictionary
	if indices := c.page.indices; len(indices) > 0 {
		c.addPlain(c.dense.Compact(d.entries(0, d.n), indices), c.page.plainBytes)
		c.page.indices = indices[:0]
	}
	if entries := d.entries(0, c.committed); entries.Len > 0 {
		body := c.w.buffer(c.plainSize(entries, vector.Iota(entries.Len)))
		c.plain(body, entries)
		c.addToBloomFilter(body)
		c.chunk.dictionary = c.store(dictionaryPage, body, func(t *thrift) {
			t.object(7, func() {
				t.int32(1, entries.Len)
				t.int32(2, encodingPlainDictionary)
			})
		})
	}
	d.free()
	c.dictEncoded, c.dictionaryBytes, c.committed = false, 0, 0
}

func (c *column) endPage() error {
	p := &c.page
	if p.rows == 0 {
		return nil
	}
	if p.size() > maxPageBytes {
		return fmt.Errorf("a row has over %d bytes in the column %s, which is too large for a Parquet page",
			maxPageBytes, c.names[0])
	}
	body, encoding := c.pageBody()
	if p.size() > largeBytes {
		c.free()
		defer c.w.freeScratch()
	}
	stored := c.store(dataPage, body, func(t *thrift) {
		t.object(5, func() {
			t.int32(1, p.entries)
			t.int32(2, encoding)
			t.int32(3, encodingRLE)
			t.int32(4, encodingRLE)
		})
	})
	c.chunk.bounds.merge(p.bounds)
	c.chunk.pages = append(c.chunk.pages, page{
		segment: stored, encoding: encoding, rows: p.rows, entries: p.entries, nulls: p.entries - p.values,
		bounds: p.bounds.truncated(),
	})
	*p = openPage{reps: p.reps[:0], defs: p.defs[:0], indices: p.indices[:0], plain: p.plain[:0]}
	return nil
}

func (c *column) pageBody() (body []byte, encoding int) {
	p, width := &c.page, widthOf(int32(max(c.dictionary.n-1, 0)))
	levelBytes := 2 * hybridBound(p.entries, widthOf(c.maxDef))
	body = c.w.buffer(levelBytes + max(hybridBound(len(p.indices), width), p.plainBytes))[:0]
	body = appendLevels(appendLevels(body, p.reps, p.entries, c.maxRep), p.defs, p.entries, c.maxDef)
	if c.dictEncoded {
		encoded := appendHybrid(append(body, byte(width)), p.indices, width)
		if c.committed > 0 || len(encoded)-len(body)+c.dictionaryBytes < p.plainBytes {
			c.committed = c.dictionary.n
			c.addBounds(c.usedEntries())
			return encoded, encodingPlainDictionary
		}
		c.endDictionary() // No entry is committed, so this writes no dictionary page and does not overwrite body.
	}
	if c.physical == physicalBoolean {
		return appendBits(body, p.plain), encodingPlain
	}
	return append(body, p.plain...), encodingPlain
}

// usedEntries returns the dictionary entries that the page being filled refers to.
func (c *column) usedEntries() *vector.Vector {
	d, mem := &c.dictionary, c.w.mem
	used, rows := memory.MakeZeroed[bool](mem, d.n), memory.Make[int32](mem, d.n)
	defer memory.Free(mem, used)
	defer memory.Free(mem, rows)
	for _, index := range c.page.indices {
		used[index] = true
	}
	return c.dense.Compact(d.entries(0, d.n), simd.SelectBools(used, true, nil, rows))
}

// store compresses a page and adds it, with its PageHeader, to the page store. detail writes the header's
// last field, which depends on the type of page.
func (c *column) store(kind int, body []byte, detail func(*thrift)) *segment {
	compressed, t := c.w.compress(body), &thrift{}
	t.fields(func() {
		t.int32(1, kind)
		t.int32(2, len(body))
		t.int32(3, len(compressed))
		t.int32(4, int(int32(crc32.ChecksumIEEE(compressed))))
		detail(t)
	})
	stored := c.w.pages.addPage(t.out, compressed)
	c.chunk.rawBytes += int64(len(t.out) + len(body))
	c.chunk.bytes += int64(stored.size)
	return stored
}

// flush finishes the open page and the dictionary. Any further pages of the same chunk are PLAIN.
func (c *column) flush() error {
	err := c.endPage()
	if err == nil {
		c.endDictionary()
	}
	return err
}

// free frees the buffers of the open page. The page must be empty, or have been encoded already.
func (c *column) free() {
	p, mem := &c.page, c.w.mem
	for _, buffer := range [][]int32{p.reps, p.defs, p.indices} {
		memory.Free(mem, buffer)
	}
	memory.Free(mem, p.plain)
	c.dense.Free()
	p.reps, p.defs, p.indices, p.plain = nil, nil, nil, nil
}
