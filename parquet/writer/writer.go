// Package writer encodes vectors as Parquet files, with Spark's schema and parquet-mr's encodings: version 1
// pages with checksums, dictionaries, statistics and page indexes.
//
// It writes no file itself, apart from spills: the caller takes the bytes with Read. A row group stays in
// memory, as compressed pages, until it ends. Its bytes then become Ready, and the caller must read them all
// before it writes more rows.
package writer

import (
	"errors"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/vector"
)

const (
	// minRows is the fewest rows that are written between two checks of a row group's size, as in parquet-mr.
	minRows = 100
	// defaultMaxOpenBytes is the default of Writer.MaxOpenBytes. It is enough for the unfinished pages of some dozens
	// of columns, and well within the amount by which a task may exceed its granted memory (memory.DefaultGrace).
	defaultMaxOpenBytes = 16 << 20
	// stepBytes is how much memory the writer reserves at a time.
	stepBytes = 2 * vector.TargetBytes
	// After a page of more than largeBytes, the buffers are freed instead of being reused for the next page.
	largeBytes = 4 << 20
)

// Writer encodes a series of Parquet files that share a schema. EndFile ends one, and the next Write starts another.
type Writer struct {
	// MaxOpenBytes is how much memory the unfinished pages and dictionaries may keep when the writer spills. Ending
	// them early would free that memory, but makes the file larger.
	MaxOpenBytes int64

	options *accelpb.ParquetWrite
	schema  *schema
	codec   codec
	columns []*column
	pages   pageStore

	mem              *memory.Consumer
	shredder         shredder
	body, compressed []byte
	dense            map[string]*vector.Builder
	// usedAtReserve is the memory that the writer used at its last reservation.
	usedAtReserve int64

	groups              []rowGroup
	fileRows, groupRows int64
}

// New returns a writer for columns of the given types. It allocates from mem, but not before the first Write.
// The spill callback of mem should call Spill.
func New(
	options *accelpb.ParquetWrite, types []vector.Type, mem *memory.Consumer, store *spill.Store,
) (*Writer, error) {
	if min(options.GetFileRows(), options.GetGroupRows(), options.GetPageRows(),
		options.GetGroupBytes(), options.GetPageBytes()) <= 0 {
		return nil, errors.New("a limit on the size of Parquet files, row groups or pages is not positive")
	}
	schema, schemaErr := newSchema(options, types)
	codec, codecErr := codecNamed(options.GetCodec(), int(options.GetZstdLevel()))
	if err := errors.Join(schemaErr, codecErr); err != nil {
		return nil, err
	}
	w := &Writer{
		MaxOpenBytes: defaultMaxOpenBytes, options: options, schema: schema, codec: codec,
		mem: mem, dense: map[string]*vector.Builder{},
		shredder: shredder{mem: mem}, pages: pageStore{arena: memory.NewArena(mem), store: store},
	}
	for i := range schema.leaves {
		w.columns = append(w.columns, newColumn(w, &schema.leaves[i]))
	}
	return w, nil
}

// RowsLeft returns how many more rows the current file may take. It is 0 once the file has reached its size limit.
func (w *Writer) RowsLeft() int64 {
	if most := w.options.GetFileBytes(); most > 0 && w.fileRows > 0 && w.pages.position+w.groupBytes() >= most {
		return 0
	}
	return w.options.GetFileRows() - w.fileRows
}

// Write adds some of the listed rows, from the start, and returns how many: at least one. It stops early at
// the end of a row group or of the file. RowsLeft must be positive.
func (w *Writer) Write(columns []*vector.Vector, rows []int32) (int, error) {
	if err := w.startBloomFilters(); err != nil {
		return 0, err
	}
	if err := w.mem.Reserve(stepBytes + w.codec.uncharged); err != nil {
		return 0, err
	}
	w.mem.Charge(w.codec.uncharged)
	w.codec.uncharged = 0
	fit := int64(minRows)
	if size := w.groupBytes(); w.groupRows > 0 {
		fit = max(fit, (w.options.GetGroupBytes()-size)/(size/w.groupRows+1))
	}
	rows = rows[:min(int64(len(rows)), fit, w.RowsLeft(), w.options.GetGroupRows()-w.groupRows)]
	w.fileRows, w.groupRows = w.fileRows+int64(len(rows)), w.groupRows+int64(len(rows))
	for _, c := range w.columns {
		if err := c.write(columns, rows); err != nil {
			return 0, err
		}
	}
	if w.groupRows >= w.options.GetGroupRows() || w.groupBytes() >= w.options.GetGroupBytes() {
		return len(rows), w.endGroup()
	}
	return len(rows), nil
}

// reserveIfGrown makes a new reservation, which may trigger spills, each time the writer has grown by
// stepBytes. One reservation for each batch would not be enough: a batch may finish a page in each of a
// thousand columns, or many pages in one.
func (w *Writer) reserveIfGrown() error {
	if w.usedAtReserve = min(w.usedAtReserve, w.mem.Used()); w.mem.Used()-w.usedAtReserve < stepBytes {
		return nil
	}
	err := w.mem.Reserve(stepBytes)
	w.usedAtReserve = w.mem.Used()
	return err
}

// groupBytes estimates the size of the current row group. Like parquet-mr, it counts an open page at its PLAIN size.
func (w *Writer) groupBytes() (size int64) {
	for _, c := range w.columns {
		size += c.chunk.bytes + int64(c.page.plainBytes)
	}
	return size
}

func (w *Writer) endGroup() error {
	if w.pages.position == 0 {
		w.pages.enqueueBytes([]byte(magic))
	}
	if w.groupRows == 0 {
		return nil
	}
	g := rowGroup{rows: w.groupRows, offset: w.pages.position}
	for _, c := range w.columns {
		if err := errors.Join(w.reserveIfGrown(), c.flush()); err != nil {
			return err
		}
		c.endBloomFilter()
		g.bytes, g.rawBytes = g.bytes+c.chunk.bytes, g.rawBytes+c.chunk.rawBytes
	}
	// The Bloom filters follow the row group's chunks.
	var filters []*segment
	end := g.offset + g.bytes
	for _, c := range w.columns {
		if filter := c.chunk.bloomFilter; filter != nil {
			filters, c.chunk.bloomOffset, end = append(filters, filter), end, end+int64(filter.size)
		}
		g.chunks = append(g.chunks, w.place(c))
		c.startChunk()
	}
	for _, filter := range filters {
		w.pages.enqueue(filter)
	}
	w.groups, w.groupRows = append(w.groups, g), 0
	return nil
}

// EndFile finishes the file, so that its remaining bytes can be read, and returns its row count.
func (w *Writer) EndFile() (rows int64, err error) {
	if err := w.endGroup(); err != nil {
		return 0, err
	}
	w.putFooter()
	rows, w.fileRows, w.groups, w.pages.position = w.fileRows, 0, nil, 0
	return rows, nil
}

// Ready reports whether there are bytes to read.
func (w *Writer) Ready() bool { return len(w.pages.queue) > 0 }

// Read moves the next bytes to buffer, and returns how many. The writer must be Ready.
func (w *Writer) Read(buffer []byte) (int, error) { return w.pages.read(buffer) }

// Spill moves the finished pages to disk, and returns their size. If there are none, and the writer uses more
// than MaxOpenBytes, it first ends every open page and dictionary, and spills those.
func (w *Writer) Spill() (int64, error) {
	if w.pages.arena.Size() == 0 && w.mem.Used()-w.fixedBytes() > w.MaxOpenBytes {
		for _, c := range w.columns {
			if w.groupRows > 0 {
				if err := c.flush(); err != nil {
					return 0, err
				}
			}
			c.free()
		}
		w.freeScratch()
	}
	return w.pages.spill()
}

// Close removes the spill file. The writer's memory is freed by the owner of the memory.Consumer.
func (w *Writer) Close() { w.pages.close() }

func (w *Writer) freeScratch() {
	memory.Free(w.mem, w.body)
	memory.Free(w.mem, w.compressed)
	w.body, w.compressed = nil, nil
	w.shredder.free()
}

// buffer returns n bytes of scratch memory for a page's body. They are valid until the next call.
func (w *Writer) buffer(n int) []byte {
	w.body = memory.Resize(w.mem, w.body, n)
	return w.body
}
