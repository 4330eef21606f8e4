package scan

import (
	"errors"
	"fmt"
	"slices"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/parquet/search"
	"accel/substrait"
	"accel/vector"
)

// assumedPageRows divides a row group into zones if the file does not say where its pages start.
const assumedPageRows = 8192

// indexer makes the search index's entry for one file. It reads the file as a scan would, so that the entry has exactly
// the values that a scan's filter sees. accelpb.IndexBuild describes its output.
type indexer struct {
	*scan
	subjects []subject
	values   *expr.List
	output   []*vector.Builder

	file   *fileReader
	writer *search.Writer
	// columns has the writer of each subject, or nil if the file lacks that or an earlier subject is the same.
	columns []*search.ColumnWriter
	// nextGroup is the index of the first row group whose pages have not been announced to the writers.
	nextGroup int
	// unsent is the part of the entry that has been written but not output.
	unsent []byte
	done   bool
}

// NewIndexer returns the operator that indexes the file of the task's only split.
func NewIndexer(env *op.Env, rel *substrait.IndexBuild) (op.Operator, error) {
	x := &indexer{output: vector.NewBuilders(env.Scratch, rel.Schema)}
	for i, column := range rel.Columns {
		s, ok := subjectOf(rel.Scan, column)
		if !ok {
			return nil, fmt.Errorf("column %d of the search index cannot be indexed", i+1)
		}
		x.subjects = append(x.subjects, s)
	}
	needed := make([]bool, len(rel.Scan.Schema))
	substrait.MarkColumns(needed, rel.Columns...)
	operator, err := New(env, rel.Scan, nil, needed)
	if err != nil {
		return nil, err
	}
	x.scan = operator.(*scan)
	x.values, err = env.Exprs.Compile(rel.Columns...)
	return x, err
}

// Next implements op.Operator.
func (x *indexer) Next() (*vector.Batch, error) {
	for len(x.unsent) == 0 {
		if x.done {
			x.Close()
			return nil, nil
		}
		if err := x.step(); err != nil {
			return x.giveUp(err)
		}
	}
	n := min(len(x.unsent), vector.TargetBytes)
	vector.Values[vector.View](x.output[0].Reset(1))[0], x.unsent = vector.ViewOf(x.unsent[:n]), x.unsent[n:]
	x.output[1].Constant(nil, 1)
	return &vector.Batch{Columns: vector.Vectors(x.output), Rows: vector.All(1)}, nil
}

// giveUp outputs the reason why the file cannot be indexed, if the error would make a scan hand it to Spark.
func (x *indexer) giveUp(err error) (*vector.Batch, error) {
	if !errors.As(err, new(fileError)) && !x.format.causedByFile(err) && !errors.Is(err, search.ErrTooLarge) &&
		!errors.As(err, new(*memory.ExhaustedError)) {
		return nil, err
	}
	x.done = true
	x.Close()
	x.output[0].Constant(nil, 1)
	x.output[1].Constant(err.Error(), 1)
	return &vector.Batch{Columns: vector.Vectors(x.output), Rows: vector.All(1)}, nil
}

// step opens the file, or indexes its next batch, or finishes the entry.
func (x *indexer) step() error {
	if x.file == nil {
		return x.start()
	}
	batch, err := x.file.next()
	switch {
	case err != nil:
		return err
	case batch == nil:
		x.done, err = true, x.writer.Finish()
	default:
		err = x.add(batch)
	}
	if err == nil {
		x.unsent = x.writer.Take()
	}
	return err
}

func (x *indexer) start() error {
	split := x.env.Input().GetSplits()[0]
	x.takeMorsel()
	x.file = x.format.open(x.scan, 0, split).(*fileReader)
	x.reader = x.file
	if err := x.file.open(); err != nil {
		return err
	}
	var names, distinct []string
	for _, s := range x.subjects {
		name := s.nameIn(x.file)
		if slices.Contains(names, name) {
			name = ""
		} else if name != "" {
			distinct = append(distinct, name)
		}
		names = append(names, name)
	}
	// Verifying a local entry is cheap, and lets a damaged one be repaired. A remote one would have to be downloaded.
	identity, problem, err := x.file.withEntry(func(entry *search.Entry) error {
		if !slices.Equal(entry.Columns(), distinct) {
			return search.ErrStale
		} else if split.GetEntryPath() == "" {
			return nil
		}
		return entry.Verify()
	})
	if x.done = problem == ""; x.done || err != nil {
		return err
	}
	var rows int64
	for _, group := range x.file.groups {
		rows += group.Rows
	}
	x.writer = search.NewWriter(x.mem, identity, split.GetFileSize(), rows)
	x.columns = make([]*search.ColumnWriter, len(names))
	for i := 0; err == nil && i < len(names); i++ {
		if names[i] != "" {
			x.columns[i], err = x.writer.Column(names[i], x.subjects[i].typ)
		}
	}
	return err
}

func (x *indexer) add(batch *vector.Batch) error {
	startsGroup := x.file.group.Index >= x.nextGroup
	x.nextGroup = x.file.group.Index + 1
	values, err := x.values.Eval(batch)
	for i := 0; err == nil && i < len(values); i++ {
		if x.columns[i] != nil && startsGroup {
			err = x.announcePages(i)
		}
		if x.columns[i] != nil && err == nil {
			err = x.columns[i].Add(values[i], batch.Positions())
		}
	}
	return err
}

// announcePages tells the writer of a subject where its pages start in the current row group.
func (x *indexer) announcePages(i int) error {
	path, group := x.subjects[i].path, x.file.group
	starts, err := x.file.columns[path[0]].reader.PageStarts(path[1:])
	for row, assumes := int64(0), starts == nil; assumes && row < group.Rows; row += assumedPageRows {
		starts = append(starts, row)
	}
	for page := range starts {
		starts[page] += group.FirstRow
	}
	x.columns[i].ExpectPages(starts)
	return err
}
