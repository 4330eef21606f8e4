package scan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/memory"
	"accel/parquet"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// errStoredRowIndex leaves to Spark a file that really stores a column with the name that Spark reserves for generated
// row indexes (rowIndexName). Spark's reader decodes that column and then overwrites its values with row indexes
// (ParquetRowIndexUtil), so the stored column's nulls and dictionary still affect the result.
var errStoredRowIndex error = &parquet.RefusalError{
	Reason: "the file stores a column named " + rowIndexName + ", which Spark reserves for row indexes",
}

// fileReader reads one Parquet split natively. It visits only the row groups and rows that pruning has not ruled out.
type fileReader struct {
	*scan
	fields  []parquet.Field
	options parquet.Options
	index   int
	split   *accelpb.Split
	local   *localFile
	file    *parquet.File
	// marks is nil if the split has no bitmap of rows, or if no row group has been read yet.
	marks *marks
	// storesRowIndex is set if the file stores a column with the name that Spark reserves for generated row indexes
	// (rowIndexName). Spark's reader cannot give reliable row indexes for such a file, so it cannot take over in the
	// middle of the split.
	storesRowIndex bool

	// The field columns has an entry for each column of the schema, followed by one for each struct field whose
	// statistics are used for pruning. The field stored lists the readers of the columns that are used and that the
	// file stores.
	columns []column
	stored  []*parquet.Column
	// group is the current row group, groups are the ones after it, and wanted lists the rows of group that
	// are still to be read.
	group  parquet.RowGroup
	groups []parquet.RowGroup
	wanted parquet.RowRanges
	// morselRows are the rows of the file that are in the scan's morsel.
	morselRows parquet.RowRange
	// skippedBy names what ruled out the file or the latest skipped row group, such as "bloom_filters", as the metrics
	// spell it. The field started is set once some row group has survived pruning.
	skippedBy string
	started   bool
	// ruledOut has the rows of the file that the search index rules out, once searched is set.
	ruledOut parquet.RowRanges
	searched bool
	// delivered is the file's row index just after the last batch that was output. If Spark's reader takes
	// over the split, it continues from there.
	delivered int64
	current   batchState
}

func (r *fileReader) next() (*vector.Batch, error) {
	if r.columns == nil {
		if err := r.open(); err != nil {
			return nil, err
		}
	}
	for len(r.current.pending) == 0 {
		if err := context.Cause(r.env.Context); err != nil {
			return nil, err
		}
		var err error
		switch {
		case len(r.wanted) > 0:
			err = r.readBatch()
		case len(r.groups) > 0:
			err = r.nextGroup()
		default:
			if r.skippedBy != "" && !r.started {
				r.env.Metrics["files_skipped_by_"+r.skippedBy]++
			}
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return r.emit(), nil
}

func (r *fileReader) handOver() (reader, error) {
	if r.storesRowIndex && r.delivered > 0 {
		return nil, errStoredRowIndex
	}
	return newSparkReader(r.scan, r.index, r.delivered), nil
}

func (r *fileReader) close() {
	if r.file != nil {
		r.env.Metrics["bytes_read"] += r.file.BytesRead
		r.env.Metrics["pages_skipped_by_row_filters"] += r.file.PagesSkipped
	}
	if r.local != nil {
		r.local.close()
	}
}

func (r *fileReader) open() error {
	r.columns = make([]column, len(r.rel.Schema)+len(r.structFields.paths))
	for i := range r.rel.Schema {
		r.columns[i].placeholder = r.null(i)
	}
	if err := r.setConstants(); err != nil {
		return err
	}
	if r.skippedBy = r.ruledOutBy(); r.skippedBy != "" {
		return nil
	}
	var source parquet.Source
	var err error
	if path := r.split.GetLocalPath(); path == "" {
		source = newRemoteFile(r.env, r.index, remoteTail)
	} else {
		if r.local, err = openLocal(path, r.split.GetFileSize()); err != nil {
			return err
		}
		source = r.local
	}
	if r.file, err = parquet.Open(source, r.split.GetFileSize(), r.mem, r.options); err != nil {
		return err
	}
	if r.groups, err = r.file.RowGroups(r.split.GetStart(), r.split.GetLength()); err != nil {
		return err
	}
	r.keepMorsel()
	r.storesRowIndex = slices.ContainsFunc(r.file.Names(), func(name string) bool {
		return strings.EqualFold(name, rowIndexName)
	})
	if r.storesRowIndex && r.rowIndex >= 0 {
		return errStoredRowIndex
	}
	return r.bindColumns()
}

func (r *fileReader) setConstants() error {
	constants := r.split.GetConstants()
	if len(r.fields)+len(constants) != len(r.rel.Schema) {
		return fmt.Errorf("the split of %s has values for %d constant columns, but the scan has %d",
			r.split.GetUri(), len(constants), len(r.rel.Schema)-len(r.fields))
	}
	for _, i := range r.used {
		if constant := r.constantOf(i); constant != nil {
			literal, err := substrait.DecodeLiteral(constant)
			if err != nil {
				return err
			}
			r.setConstant(i, literal.Value)
		}
	}
	return nil
}

// constantOf returns the value that the split gives a column, or nil if the column is to be read from the file.
func (r *fileReader) constantOf(i int) *pb.Expression_Literal {
	if i >= len(r.fields) {
		return r.split.GetConstants()[i-len(r.fields)]
	}
	return r.split.GetOverrides()[int32(i)]
}

func (r *fileReader) setConstant(i int, value any) {
	c := &r.columns[i]
	c.stats = parquet.Stats{NoNulls: value != nil, OnlyNulls: value == nil}
	if value == nil {
		return
	}
	c.placeholder = vector.NewBuilder(r.mem, r.rel.Schema[i]).Constant(value, 0)
	if !c.placeholder.Type.Nested() && !parquet.IsNaN(value) {
		c.stats.Min, c.stats.Max = value, value
	}
}

func (r *fileReader) bindColumns() error {
	for _, i := range r.used {
		if r.constantOf(i) != nil || i == r.rowIndex {
			continue
		}
		reader, err := r.file.Column(r.fields[i])
		switch {
		case err != nil:
			return err
		case reader == nil:
			r.setConstant(i, r.rel.Defaults[i])
		default:
			r.columns[i].reader, r.stored = reader, append(r.stored, reader)
		}
	}
	for i, path := range r.structFields.paths {
		if whole := r.columns[path[0]].reader; whole != nil {
			r.columns[r.structFields.first+i].reader = whole.StructField(path[1:])
		}
	}
	return nil
}

// nextGroup moves to the next row group, and prunes it to find the rows that must be read.
func (r *fileReader) nextGroup() (err error) {
	r.group, r.groups = r.groups[0], r.groups[1:]
	for _, reader := range r.stored {
		if err := reader.MoveTo(r.group); err != nil {
			return err
		}
	}
	for i := range r.columns {
		if c := &r.columns[i]; c.reader != nil && len(r.conditions) > 0 {
			c.stats = c.reader.Stats()
		} else if i == r.rowIndex {
			c.stats = parquet.Stats{Min: r.group.FirstRow, Max: r.group.FirstRow + r.group.Rows - 1, NoNulls: true}
		}
	}
	if r.wanted, err = r.prune(); err != nil {
		return err
	}
	r.wanted = r.wanted.Intersect(r.inMorsel(r.group))
	if err := r.verifyGroup(); err != nil || len(r.wanted) == 0 {
		return err
	}
	for _, reader := range r.stored {
		if err := reader.CheckAncientValues(); err != nil {
			return err
		}
	}
	// Spark has no search index, so the checks above also cover the rows that it skips.
	unsearched := r.wanted.Count()
	if err := r.applyIndex(); err != nil || len(r.wanted) == 0 {
		return err
	}
	if r.split.GetMarks() != accelpb.Split_MARKS_NONE && r.marks == nil {
		if r.marks, err = loadMarks(r.env, r.mem, r.index); err != nil {
			return err
		}
	}
	r.started = true
	r.env.Metrics["row_groups_read"]++
	r.filters.estimate(func(i int) float64 {
		if reader := r.columns[i].reader; reader != nil {
			return reader.StoredBytes()
		}
		return 0
	})
	cause, later := "page_index", r.groups
	if r.wanted.Count() < unsearched {
		cause = bySearchIndex
	}
	if len(r.ruledOut) > 0 {
		later = nil // They are not worth fetching ahead whole.
	}
	before := r.file.PagesPruned
	err = r.file.PrepareRead(r.stored, r.wanted, later)
	r.env.Metrics["pages_skipped_by_"+cause] += r.file.PagesPruned - before
	return err
}

// verifyGroup checks the current row group's column chunks against Hadoop's .crc file before any row is
// output. It does so only under spark.sql.files.ignoreCorruptFiles.
//
// Spark's reader (ParquetFileReader) loads a row group whole. Damage anywhere in the group therefore makes
// Spark drop all of its rows and the rest of the split, and we must drop the same rows. A row group that only
// a runtime filter skips is verified too, because Spark would have read it.
func (r *fileReader) verifyGroup() error {
	skippedBySpark := len(r.wanted) == 0 && r.skippedBy != byRuntimeFilters
	if !r.rel.Options.GetIgnoreCorruptFiles() || r.local == nil || r.local.checked == nil || skippedBySpark {
		return nil
	}
	buffer := memory.Make[byte](r.mem, verifyBytes)
	defer memory.Free(r.mem, buffer)
	for _, reader := range r.stored {
		err := reader.Extents(func(offset, size int64) error { return r.local.verify(offset, size, buffer) })
		if err != nil {
			return err
		}
	}
	return nil
}
