package writer

import (
	"encoding/binary"
	"maps"
	"slices"

	"accel/memory"
	"accel/parquet"
	"accel/vector"
)

const (
	magic = "PAR1"
	// createdBy starts with "parquet-mr", as in the files that Spark writes, because Spark (ParquetFileFormat), Hive
	// and Impala use that prefix to decide whether to adjust INT96 timestamps for a time zone. The version in the
	// string is that of this writer's output format.
	createdBy = "parquet-mr compatible Accel version 1.0.0"
)

// page is a finished data page.
type page struct {
	*segment
	encoding, rows, entries, nulls int
	bounds                         bounds
}

// chunk is one column of a row group.
type chunk struct {
	*leaf
	dictionary      *segment
	pages           []page
	bounds          bounds
	bytes, rawBytes int64
	bloomFilter     *segment
	bloomOffset     int64
}

// placedChunk holds the Thrift-encoded metadata and page indexes of a finished chunk, until the footer is written.
type placedChunk struct {
	metadata                 []byte
	offsetIndex, columnIndex index
}

type index struct {
	data   []byte
	offset int64
}

type rowGroup struct {
	chunks                        []placedChunk
	rows, offset, bytes, rawBytes int64
}

// place appends the pages of a column's chunk to the file, and encodes the metadata that depends on their offsets.
func (w *Writer) place(c *column) placedChunk {
	start := w.pages.position
	if c.chunk.dictionary != nil {
		w.pages.enqueue(c.chunk.dictionary)
	}
	firstPage, firstRow, t := w.pages.position, 0, &thrift{}
	t.fields(func() {
		list(t, 1, thriftStruct, c.chunk.pages, func(p page) {
			t.int64(1, w.pages.enqueue(p.segment))
			t.int32(2, p.size)
			t.int64(3, int64(firstRow))
			firstRow += p.rows
		})
	})
	return placedChunk{
		metadata:    c.metadata(start, firstPage),
		offsetIndex: index{data: t.out},
		columnIndex: index{data: c.columnIndex()},
	}
}

// metadata encodes the chunk's ColumnMetaData.
func (c *column) metadata(start, firstPage int64) []byte {
	type pageCount struct{ kind, encoding, n int }
	var counts []pageCount
	if c.chunk.dictionary != nil {
		counts = append(counts, pageCount{dictionaryPage, encodingPlainDictionary, 1})
	}
	var entries, nulls int64
	encodings := []int{encodingRLE}
	for _, p := range c.chunk.pages {
		if p.encoding != encodings[len(encodings)-1] {
			encodings, counts = append(encodings, p.encoding), append(counts, pageCount{dataPage, p.encoding, 0})
		}
		counts[len(counts)-1].n++
		entries, nulls = entries+int64(p.entries), nulls+int64(p.nulls)
	}
	t := &thrift{}
	t.fields(func() {
		t.int32(1, c.physical)
		list(t, 2, thriftInt32, encodings, func(encoding int) { t.number(int64(encoding)) })
		list(t, 3, thriftBinary, c.names, t.text)
		t.int32(4, int(c.w.codec.id))
		t.int64(5, entries)
		t.int64(6, c.chunk.rawBytes)
		t.int64(7, c.chunk.bytes)
		if t.int64(9, firstPage); c.chunk.dictionary != nil {
			t.int64(11, start)
		}
		t.object(12, func() { c.statistics(t, nulls) })
		list(t, 13, thriftStruct, counts, func(count pageCount) {
			t.int32(1, count.kind)
			t.int32(2, count.encoding)
			t.int32(3, count.n)
		})
		if filter := c.chunk.bloomFilter; filter != nil {
			t.int64(14, c.chunk.bloomOffset)
			t.int32(15, filter.size)
		}
	})
	return t.out
}

func (c *column) statistics(t *thrift, nulls int64) {
	t.int64(3, nulls)
	b := c.chunk.bounds
	if lo, hi := c.encodeBound(b.lo), c.encodeBound(b.hi); b.lo != nil && !b.nan && len(lo)+len(hi) < maxChunkBounds {
		t.binary(5, hi)
		t.binary(6, lo)
	}
}

// columnIndex encodes the chunk's ColumnIndex. It returns nil if some page has values but no usable bounds.
func (c *column) columnIndex() []byte {
	pages := c.chunk.pages
	unbounded := func(p page) bool {
		hi, _ := p.bounds.hi.(string)
		return len(hi) >= maxChunkBounds
	}
	if c.physical == physicalInt96 || c.chunk.bounds.nan || slices.ContainsFunc(pages, unbounded) {
		return nil
	}
	t := &thrift{}
	t.fields(func() {
		list(t, 1, thriftTrue, pages, func(p page) { t.out = append(t.out, thriftBool(p.nulls == p.entries)) })
		list(t, 2, thriftBinary, pages, func(p page) { t.text(c.encodeBound(p.bounds.lo)) })
		list(t, 3, thriftBinary, pages, func(p page) { t.text(c.encodeBound(p.bounds.hi)) })
		t.int32(4, boundaryOrder(pages))
		list(t, 5, thriftInt64, pages, func(p page) { t.number(int64(p.nulls)) })
	})
	return t.out
}

// encodeBound returns a minimum or a maximum as statistics store it: PLAIN, but with no length before a string.
func (c *column) encodeBound(value any) string {
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	c.dense.Reset(1)
	c.dense.SetValue(0, value)
	plain := make([]byte, c.width, c.width+memory.Slack)
	c.plain(plain, &c.dense.Vector)
	return string(plain)
}

func boundaryOrder(pages []page) int {
	const unordered, ascending, descending = 0, 1, 2
	var rises, falls bool
	var last bounds
	for _, p := range pages {
		if p.bounds.lo == nil {
			continue
		}
		if last.lo != nil {
			lo, hi := parquet.Compare(p.bounds.lo, last.lo), parquet.Compare(p.bounds.hi, last.hi)
			rises, falls = rises || lo > 0 || hi > 0, falls || lo < 0 || hi < 0
		}
		last = p.bounds
	}
	return [2][2]int{{ascending, descending}, {ascending, unordered}}[vector.Bit(rises)][vector.Bit(falls)]
}

// putFooter appends the end of the file: all column indexes, all offset indexes, the FileMetaData, its
// length, and the magic number.
func (w *Writer) putFooter() {
	for _, pick := range []func(*placedChunk) *index{
		func(c *placedChunk) *index { return &c.columnIndex },
		func(c *placedChunk) *index { return &c.offsetIndex },
	} {
		for _, g := range w.groups {
			for i := range g.chunks {
				if index := pick(&g.chunks[i]); index.data != nil {
					index.offset = w.pages.enqueueBytes(index.data)
				}
			}
		}
	}
	t, metadata := &thrift{}, w.options.GetMetadata()
	t.fields(func() {
		t.int32(1, 1)
		list(t, 2, thriftStruct, vector.Iota(len(w.schema.elements)), func(i int32) {
			w.schema.elements[i].write(t, i == 0)
		})
		t.int64(3, w.fileRows)
		list(t, 4, thriftStruct, w.groups, func(g rowGroup) { g.write(t) })
		list(t, 5, thriftStruct, slices.Sorted(maps.Keys(metadata)), func(key string) {
			t.binary(1, key)
			t.binary(2, metadata[key])
		})
		t.binary(6, createdBy)
		// Field 7 is column_orders. It says that each column's statistics follow the sort order of its type.
		list(t, 7, thriftStruct, w.columns, func(*column) { t.object(1, nil) })
	})
	w.pages.enqueueBytes(append(binary.LittleEndian.AppendUint32(t.out, uint32(len(t.out))), magic...))
}

func (g rowGroup) write(t *thrift) {
	list(t, 1, thriftStruct, g.chunks, func(c placedChunk) {
		t.int64(2, 0)
		t.field(3, thriftStruct)
		t.out = append(t.out, c.metadata...)
		c.offsetIndex.write(t, 4)
		c.columnIndex.write(t, 6)
	})
	t.int64(2, g.rawBytes)
	t.int64(3, g.rows)
	t.int64(5, g.offset)
	t.int64(6, g.bytes)
}

func (x index) write(t *thrift, id int) {
	if x.data != nil {
		t.int64(id, x.offset)
		t.int32(id+1, len(x.data))
	}
}
