package writer

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"accel/memory"
	"accel/parquet/shredding"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/vector"
)

const (
	// As in Spark's ParquetOutputWriterWithVariantShredding, the sample has at most so many rows or bytes.
	sampleRows, sampleBytes = 4096, 64 << 20
	// pieceBytes is about how many bytes of VARIANT values are shredded at a time.
	pieceBytes = 512 << 10
)

// ShreddingWriter is a Writer that shreds VARIANT columns, and VARIANT fields of structs. Each file gets a schema of
// its own, inferred from its first rows, which are held back until then.
//
// It takes all the rows that it is given, and passes them to the file's Writer as that is read. So it stays Ready as
// long as rows are waiting, and the rows must stay valid until it has been read to the end.
type ShreddingWriter struct {
	options *accelpb.ParquetWrite
	types   []vector.Type
	mem     *memory.Consumer
	store   *spill.Store
	// paths leads to each VARIANT: the index of a column, and then the ordinal of a field at each level.
	paths [][]int

	// file is nil before the first Write.
	file *shreddedFile
	rows int64
}

// shreddedFile is the state of one file.
type shreddedFile struct {
	mem *memory.Consumer
	// sample holds the first rows. writer is nil until the schema has been inferred from them.
	sample     []*vector.Builder
	sampleSize int
	writer     *Writer
	shredders  []*shredding.Shredder
	dense      []*vector.Builder
	// waiting are the rows that have yet to be shredded, and shredded are those that have yet to be written.
	waiting, shredded pendingRows
	// ending is set from EndFile until the footer has been written, and ended from then on.
	ending, ended bool
}

type pendingRows struct {
	columns []*vector.Vector
	rows    []int32
}

// NewShredding is New for options that have VariantShredding.
func NewShredding(
	options *accelpb.ParquetWrite, types []vector.Type, mem *memory.Consumer, store *spill.Store,
) (*ShreddingWriter, error) {
	w := &ShreddingWriter{options: options, types: types, mem: mem, store: store, paths: variantsIn(types, nil)}
	_, err := New(options, types, mem, store)
	return w, err
}

func variantsIn(types []vector.Type, parent []int) (paths [][]int) {
	for i, t := range types {
		if path := append(slices.Clip(parent), i); t.Kind == vector.Variant {
			paths = append(paths, path)
		} else if t.Kind == vector.Struct {
			paths = append(paths, variantsIn(t.Children, path)...)
		}
	}
	return paths
}

// vectorAt returns the place of the vector at a path. The structs along the path must be flat.
func vectorAt(columns []*vector.Vector, path []int) **vector.Vector {
	for _, i := range path[:len(path)-1] {
		columns = columns[i].Children
	}
	return &columns[path[len(path)-1]]
}

// RowsLeft returns how many more rows the current file may take.
func (w *ShreddingWriter) RowsLeft() int64 { return w.options.GetFileRows() - w.rows }

// Write adds some of the listed rows, from the start, and returns how many. That may be none, if it ends the sample.
func (w *ShreddingWriter) Write(columns []*vector.Vector, rows []int32) (int, error) {
	if w.file == nil || w.file.ended {
		w.Close()
		mem := w.mem.NewChild()
		w.file = &shreddedFile{
			mem: mem, sample: vector.NewBuilders(mem, w.types), dense: vector.NewBuilders(mem, w.types),
		}
	}
	f := w.file
	rows = rows[:min(int64(len(rows)), w.RowsLeft())]
	if f.writer != nil {
		f.waiting, w.rows = pendingRows{columns, rows}, w.rows+int64(len(rows))
		return len(rows), w.advance()
	}
	n, size := 0, 0
	for ; n < min(len(rows), sampleRows-int(w.rows)) && f.sampleSize+size <= sampleBytes; n++ {
		for _, column := range columns {
			size += column.DeepSize(rows[n : n+1])
		}
	}
	// The sample cannot spill, so it ends early if memory is short.
	granted, err := f.mem.TryReserve(int64(size))
	switch {
	case err != nil:
		return 0, err
	case !granted && w.rows > 0:
		return 0, w.endSample()
	case !granted:
		if err := f.mem.Reserve(int64(size)); err != nil {
			return 0, err
		}
	}
	for i, column := range columns {
		f.sample[i].Append(column, rows[:n])
	}
	if w.rows, f.sampleSize = w.rows+int64(n), f.sampleSize+size; w.rows == sampleRows || f.sampleSize > sampleBytes {
		return n, w.endSample()
	}
	return n, nil
}

// endSample infers the file's schema, and starts to write the sample.
func (w *ShreddingWriter) endSample() (err error) {
	f, options, limits := w.file, proto.CloneOf(w.options), w.options.GetVariantShredding()
	f.waiting = pendingRows{vector.Vectors(f.sample), vector.Iota(int(w.rows))}
	root, columns := vector.StructOf(w.types...), int(limits.GetMaxColumns())
	for _, path := range w.paths {
		var inference shredding.Inference
		values := *vectorAt(f.waiting.columns, path)
		if err := inference.Add(values, f.waiting.rows, int(limits.GetMaxDepth())); err != nil {
			return err
		}
		schema, err := inference.Schema(&columns)
		if err != nil {
			return err
		}
		t, field := &root, &accelpb.ParquetWrite_Field{Children: options.Fields}
		for _, i := range path {
			t.Children = slices.Clone(t.Children)
			t, field = &t.Children[i], field.Children[i]
		}
		*t, field.Children = schema.Type, groupFields(schema, false)
		f.shredders = append(f.shredders, shredding.NewShredder(schema, f.mem))
	}
	if f.writer, err = New(options, root.Children, f.mem.NewChild(), w.store); err != nil {
		return err
	}
	return w.advance()
}

// groupFields describes the fields of a group as Spark's SparkShreddingUtils.variantShreddingSchema does. Only the
// group of an object's field may have nothing in it.
func groupFields(s *shredding.Schema, isField bool) (fields []*accelpb.ParquetWrite_Field) {
	for _, name := range s.Type.Names {
		required := name == shredding.MetadataName || s.Kind == vector.Null && !isField
		fields = append(fields, &accelpb.ParquetWrite_Field{Name: name, Required: required})
	}
	typed := fields[len(fields)-1]
	for i, part := range s.Parts {
		group := &accelpb.ParquetWrite_Field{Required: true, Children: groupFields(part, s.Keys != nil)}
		if typed.Children = append(typed.Children, group); s.Keys != nil {
			group.Name = string(s.Keys[i])
		}
	}
	return fields
}

// advance passes rows, and then any end of the file, to the file's Writer until that has bytes to read.
func (w *ShreddingWriter) advance() (err error) {
	for f := w.file; err == nil && !f.writer.Ready(); {
		switch {
		case len(f.shredded.rows) > 0:
			var n int
			n, err = f.writer.Write(f.shredded.columns, f.shredded.rows)
			f.shredded.rows = f.shredded.rows[n:]
		case len(f.waiting.rows) > 0:
			err = w.shredPiece()
		case f.ending:
			f.ending, f.ended = false, true
			_, err = f.writer.EndFile()
		default:
			for _, column := range f.sample {
				column.Free()
			}
			f.sample = nil
			return nil
		}
	}
	return err
}

func (w *ShreddingWriter) shredPiece() (err error) {
	f := w.file
	columns, rows := slices.Clone(f.waiting.columns), f.waiting.rows
	for len(rows) > 1 && w.variantBytes(columns, rows) > pieceBytes {
		rows = rows[:len(rows)/2]
	}
	for i, column := range columns {
		if slices.ContainsFunc(w.paths, func(path []int) bool { return path[0] == i }) {
			columns[i] = withOwnFields(f.dense[i].Compact(column, rows))
		} else {
			columns[i] = f.dense[i].Gather(column, rows)
		}
	}
	for i := 0; err == nil && i < len(w.paths); i++ {
		v := vectorAt(columns, w.paths[i])
		*v, err = f.shredders[i].Shred(*v)
	}
	f.waiting.rows, f.shredded = f.waiting.rows[len(rows):], pendingRows{columns, vector.Iota(len(rows))}
	return err
}

// variantBytes returns the size of the columns that have a VARIANT to shred.
func (w *ShreddingWriter) variantBytes(columns []*vector.Vector, rows []int32) (size int) {
	for i, path := range w.paths {
		if i == 0 || path[0] != w.paths[i-1][0] {
			size += columns[path[0]].DeepSize(rows)
		}
	}
	return size
}

// withOwnFields returns a shallow copy of a struct, in which a field at any depth can be replaced.
func withOwnFields(v *vector.Vector) *vector.Vector {
	if v.Type.Kind != vector.Struct {
		return v
	}
	copied := *v
	copied.Children = make([]*vector.Vector, len(v.Children))
	for i, field := range v.Children {
		copied.Children[i] = withOwnFields(field)
	}
	return &copied
}

// EndFile finishes the file, so that its remaining bytes can be read, and returns its row count.
func (w *ShreddingWriter) EndFile() (rows int64, err error) {
	if w.file.ending = true; w.file.writer == nil {
		err = w.endSample()
	} else {
		err = w.advance()
	}
	rows, w.rows = w.rows, 0
	return rows, err
}

func (w *ShreddingWriter) writing() bool { return w.file != nil && w.file.writer != nil }

// Ready reports whether there are bytes to read.
func (w *ShreddingWriter) Ready() bool { return w.writing() && w.file.writer.Ready() }

// Read moves the next bytes to buffer, and returns how many. The writer must be Ready.
func (w *ShreddingWriter) Read(buffer []byte) (int, error) {
	n, err := w.file.writer.Read(buffer)
	if err != nil {
		return n, err
	}
	return n, w.advance()
}

// Spill is that of the file's Writer.
func (w *ShreddingWriter) Spill() (int64, error) {
	if !w.writing() {
		return 0, nil
	}
	return w.file.writer.Spill()
}

// Close removes the spill file, and frees the memory of the current file.
func (w *ShreddingWriter) Close() {
	if w.writing() {
		w.file.writer.Close()
	}
	if w.file != nil {
		w.file.mem.Close()
		w.file = nil
	}
}
