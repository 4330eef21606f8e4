// Package scan reads Parquet splits, and applies the filter above the scan as early as it can.
//
// It skips work from coarse to fine. Files are skipped by their constant columns, such as partition values.
// Row groups are skipped by statistics, Bloom filters and dictionaries, and pages by the page index. Within a
// batch, a column is decoded only for the rows that have passed the filters so far.
//
// If a split cannot be read natively, Spark's own reader takes over, even in the middle of the split, so the user gets
// Spark's rows or Spark's error. No row is lost or repeated, and rows keep the order that they have in the files.
package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"accel/fault"
	"accel/memory"
	"accel/operators/op"
	"accel/parquet"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// rowIndexName is the name of the BIGINT column by which Spark asks for each row's index in its file
// (ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME).
const rowIndexName = "_tmp_metadata_row_index"

// reader returns the filtered batches of one split, and then nil. It is a *fileReader or a *sparkReader.
type reader interface {
	next() (*vector.Batch, error)
	close()
}

type scan struct {
	env *op.Env
	rel *substrait.Scan
	// fields describes the columns that are read from files. In the schema they come before the constant
	// columns, such as partition values.
	fields []parquet.Field
	// rowIndex is the position in scan.fields of the column that gives each row's index in its file, or -1. That column
	// is generated, not read.
	rowIndex int
	// The field needed lists the columns that the operators above the scan read. The field used lists those and the
	// filter's columns.
	needed, used []int
	filters      filters
	conditions   []condition
	// structFields are the fields of struct columns that the scan's pruning conditions refer to, such as s.a in `s.a >
	// 5`.
	structFields structFields
	// mem owns all the memory of the current split, and is emptied when the split ends.
	mem *memory.Consumer
	// nulls has an all-null vector for each column, which is output in place of a column that is not decoded.
	nulls []vector.Vector

	nextSplit int
	reader    reader
}

// New returns an operator that scans the task's splits, and outputs the rows that pass filter. filter may be
// nil, and must not be able to raise an error. If needed[i] is false, column i may be output as nulls.
func New(env *op.Env, rel *substrait.Scan, filter substrait.Expr, needed []bool) (op.Operator, error) {
	stored := len(rel.Schema) - int(rel.Options.GetConstantColumns())
	if stored < 0 || stored > min(len(rel.Schema), len(rel.Names)) {
		return nil, fmt.Errorf("the scan is malformed: it has %d columns, but %d names and %d constant columns",
			len(rel.Schema), len(rel.Names), rel.Options.GetConstantColumns())
	}
	s := &scan{env: env, rel: rel, mem: env.NewConsumer(nil), structFields: structFields{first: len(rel.Schema)}}
	s.conditions = conditionsOf(s.structFields.flatten(filter), s.structFields.flatten(rel.Hint))
	var err error
	if s.fields, err = parquet.Fields(rel.Names[:stored], rel.Schema[:stored], rel.Options.GetFieldIds()); err != nil {
		return nil, err
	}
	s.rowIndex = slices.IndexFunc(s.fields, func(f parquet.Field) bool {
		return f.Name == rowIndexName && f.Type.Kind == vector.Int64
	})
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
	for s.reader != nil || s.nextSplit < len(splits) {
		if s.reader == nil {
			s.reader = &fileReader{scan: s, index: s.nextSplit, split: splits[s.nextSplit]}
			s.nextSplit++
		}
		batch, err := s.reader.next()
		if batch != nil {
			return batch, nil
		}
		finished := s.reader
		s.Close()
		if file, native := finished.(*fileReader); native && err != nil {
			err = s.handleSplitError(file, err)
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
func (s *scan) handleSplitError(file *fileReader, err error) error {
	causedByFile := errors.As(err, new(*parquet.RefusalError)) || errors.As(err, new(fileError)) ||
		errors.Is(err, parquet.ErrNotParquet)
	// Spark's reader may still succeed, since its pages do not count against the memory pool.
	tooLarge := errors.As(err, new(*memory.ExhaustedError))
	switch {
	case file.storesRowIndex && file.delivered > 0:
		return fmt.Errorf("the rest of %s cannot be handed to Spark's reader, because %w; the native reader failed: %w",
			file.split.GetUri(), errStoredRowIndex, err)
	case s.env.ReadAsSpark && (causedByFile || tooLarge):
		// Even a file that looks corrupt goes to Spark, because it may only have changed since it was listed.
		s.env.Metrics["host_splits"]++
		s.reader = newSparkReader(s, file.index, file.delivered)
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
	return &fault.File{URI: file.split.GetUri(), Err: err}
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

func (s *scan) fileOptions(split *accelpb.Split) parquet.Options {
	modes := map[accelpb.ParquetScan_Rebase]parquet.RebaseMode{
		accelpb.ParquetScan_REBASE_LEGACY:    parquet.RebaseLegacy,
		accelpb.ParquetScan_REBASE_EXCEPTION: parquet.RebaseException,
	}
	options := s.rel.Options
	return parquet.Options{
		CaseSensitive: options.GetCaseSensitive(), Remote: split.GetLocalPath() == "", ReadAsSpark: s.env.ReadAsSpark,
		DatetimeRebase: modes[options.GetDatetimeRebase()], Int96Rebase: modes[options.GetInt96Rebase()],

		ForbidsWidening:             options.GetForbidsWidening(),
		ConvertsByAnnotation:        options.GetConvertsByAnnotation(),
		NullsStructsWithoutFields:   options.GetNullsStructsWithoutFields(),
		IgnoresTypesOfRenamedFields: options.GetIgnoresTypesOfRenamedFields(),
		LastLogicalType:             int(options.GetLastLogicalType()),
	}
}
