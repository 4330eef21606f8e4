// Package scan reads splits of files, and applies the filter above the scan as early as it can.
//
// The files are Parquet, or else CSV, JSON lines or plain text, of which textReader tells more.
//
// In Parquet it skips work from coarse to fine. Files are skipped by their constant columns, such as partition
// values. Row groups are skipped by statistics, Bloom filters and dictionaries, and pages by the page index. A
// table's search index skips both. Within a batch, a column is decoded only for the rows that have passed the filters
// so far.
//
// A split may come with a bitmap of rows to drop, such as the deletion vector of a Delta or an Iceberg table.
//
// If a split cannot be read natively, the source's own reader in the JVM takes over, even in the middle of the split,
// so the user gets Spark's rows or Spark's error. No row is lost or repeated, and rows keep their order in the files.
package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"accel/fault"
	"accel/memory"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// rowIndexName is the name of the BIGINT column by which Spark asks for each row's index in its file
// (ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME).
const rowIndexName = "_tmp_metadata_row_index"

// format is a file format. The scan owns what all formats share: the filters, the memory, and the handover of a split.
type format interface {
	// open returns the reader of the split with this index. It does no work before the first call of next.
	open(s *scan, index int, split *accelpb.Split) splitReader
	// causedByFile reports whether an error of such a reader is due to the file's content or its storage.
	causedByFile(err error) bool
}

// reader returns the filtered batches of one split, and then nil.
type reader interface {
	next() (*vector.Batch, error)
	close()
}

// splitReader reads a split natively.
type splitReader interface {
	reader
	// handOver returns a reader through which Spark continues where this one has stopped. It fails if Spark cannot.
	handOver() (reader, error)
}

type scan struct {
	env    *op.Env
	rel    *substrait.Scan
	format format
	// fileColumns is the number of columns that are read from files. In the schema they come before the constant
	// columns, such as partition values.
	fileColumns int
	// rowIndex is the position of the column that gives each row's index in its file, or -1. That column is generated,
	// not read.
	rowIndex int
	// The field needed lists the columns that the operators above the scan read. The field used lists those and the
	// filter's columns.
	needed, used []int
	filters      filters
	conditions   []condition
	search       *searchQuery
	// structFields are the fields of struct columns that the scan's pruning conditions refer to, such as s.a in `s.a >
	// 5`.
	structFields structFields
	// mem owns all the memory of the current split, and is emptied when the split ends.
	mem *memory.Consumer
	// nulls has an all-null vector for each column, which is output in place of a column that is not decoded.
	nulls []vector.Vector

	// reader reads morsel, the current part of the scan's splits. See takeMorsel for queue and totalBytes.
	reader     reader
	morsel     morsel
	queue      morselQueue
	totalBytes float64
}

// New returns an operator that scans the task's splits, and outputs the rows that pass filter. filter may be
// nil, and must not be able to raise an error. If needed[i] is false, column i may be output as nulls.
func New(env *op.Env, rel *substrait.Scan, filter substrait.Expr, needed []bool) (op.Operator, error) {
	stored := len(rel.Schema) - rel.ConstantColumns()
	if stored < 0 || stored > min(len(rel.Schema), len(rel.Names)) {
		return nil, fmt.Errorf("the scan is malformed: it has %d columns, but %d names and %d constant columns",
			len(rel.Schema), len(rel.Names), rel.ConstantColumns())
	}
	s := &scan{
		env: env, rel: rel, fileColumns: stored, rowIndex: slices.Index(rel.Names[:stored], rowIndexName),
		mem: env.NewConsumer(nil), structFields: structFields{first: len(rel.Schema)},
	}
	if s.rowIndex >= 0 && rel.Schema[s.rowIndex].Kind != vector.Int64 {
		s.rowIndex = -1
	}
	s.conditions = conditionsOf(s.structFields.flatten(filter), s.structFields.flatten(rel.Hint))
	s.search = newSearchQuery(rel, filter, env.Input().GetIndexedColumns())
	var err error
	if rel.Text != nil {
		s.format, err = newTextFormat(env, rel, stored)
	} else {
		s.format, err = newParquetFormat(s)
	}
	if err != nil {
		return nil, err
	}
	if s.filters, err = newFilters(env, filter); err != nil {
		return nil, err
	}
	used := make([]bool, len(rel.Schema))
	substrait.MarkColumns(used, filter)
	for i := range used {
		if needed[i] {
			s.needed = append(s.needed, i)
		}
		if needed[i] || used[i] {
			s.used = append(s.used, i)
		}
	}
	return s, nil
}

// Next implements op.Operator.
func (s *scan) Next() (*vector.Batch, error) {
	splits := s.env.Input().GetSplits()
	for s.reader != nil || s.takeMorsel() {
		if s.reader == nil {
			s.reader = s.format.open(s, s.morsel.split, splits[s.morsel.split])
		}
		batch, err := s.reader.next()
		if batch != nil {
			return batch, nil
		}
		finished := s.reader
		s.Close()
		if file, native := finished.(splitReader); native && err != nil {
			err = s.handleSplitError(file, s.morsel.split, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// handleSplitError decides what follows an error of the native reader. It hands the rest of the split to Spark's reader
// if it can. When the host is not Spark, it skips a missing or corrupt file if the scan's options allow that. It
// returns nil after a handover or a skip, and otherwise the error that fails the task.
func (s *scan) handleSplitError(file splitReader, index int, err error) error {
	uri := s.env.Input().GetSplits()[index].GetUri()
	causedByFile := errors.As(err, new(fileError)) || s.format.causedByFile(err)
	// Spark's reader may still succeed, since its pages do not count against the memory pool.
	tooLarge := errors.As(err, new(*memory.ExhaustedError))
	switch {
	case s.env.ReadAsSpark && (causedByFile || tooLarge):
		// Even a file that looks corrupt goes to Spark, because it may only have changed since it was listed.
		var cannot error
		if s.reader, cannot = file.handOver(); cannot != nil {
			return fmt.Errorf(
				"the rest of %s cannot be handed to Spark's reader, because %w; the native reader failed: %w",
				uri, cannot, err)
		}
		s.env.Metrics["host_splits"]++
		return nil
	case !causedByFile:
		return err
	case errors.Is(err, fs.ErrNotExist):
		if s.rel.Options.GetIgnoreMissingFiles() {
			s.env.Metrics["missing_files"]++
			return nil
		}
	case s.rel.Options.GetIgnoreCorruptFiles() && !errors.Is(err, fs.ErrPermission):
		s.env.Metrics["corrupt_files"]++
		return nil
	}
	return &fault.File{URI: uri, Err: err}
}

// Close implements op.Operator. Next also calls it at the end of each split, to free that split's memory.
func (s *scan) Close() {
	if s.reader != nil {
		s.reader.close()
		s.reader = nil
	}
	s.mem.FreeAll()
}

// PushFilter implements op.Filterable.
func (s *scan) PushFilter(column int, filter op.KeyFilter) {
	if !slices.Contains(s.used, column) {
		return
	}
	null := vector.NewBuilder(s.env.Scratch, s.rel.Schema[column]).Constant(nil, 1)
	wantsNull := len(filter.Keep(null, vector.All(1), memory.Make[int32](s.env.Scratch, 1))) > 0
	s.filters.addRuntimeFilter(column, filter)
	s.conditions = append(s.conditions, runtimeCondition(column, filter, wantsNull))
	if lister, ok := filter.(op.KeyLister); ok && !wantsNull {
		s.search.addKeys(column, lister.Keys())
	}
}

// SizeHint implements op.Sized. It returns the total length of the splits. That overestimates a scan that
// prunes columns or rows, but needs no footer to be read.
func (s *scan) SizeHint() (size int64) {
	for _, split := range s.env.Input().GetSplits() {
		size += split.GetLength()
	}
	return size
}

// null returns a constant null vector of the column's type. The caller sets its length.
func (s *scan) null(column int) *vector.Vector {
	if s.nulls == nil {
		s.nulls = make([]vector.Vector, len(s.rel.Schema))
		// Columns of one type share their buffers, which matters when there are thousands.
		byType := map[string]*vector.Vector{}
		for i, t := range s.rel.Schema {
			name := t.String()
			if byType[name] == nil {
				byType[name] = vector.NewBuilder(s.env.Scratch, t).Constant(nil, 0)
			}
			s.nulls[i] = *byType[name]
			s.nulls[i].Type = t
		}
	}
	return &s.nulls[column]
}
