package scan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

const (
	// The parts of the scan's filter are reordered, so that the one that removes rows most cheaply runs first. That
	// happens after 1, 2, 4, 8 and so on batches, and also after every reorderEvery batches.
	reorderEvery = 64
	// Decoding one value is estimated to take decodeNanos, plus byteNanos for each byte that it has in the page.
	decodeNanos, byteNanos = 0.3, 0.5
	// A runtime filter is paused if it passes more than maxPassRate of a sample of sampleRows rows. The first
	// pause lasts firstPause batches, and each further one twice as long. The filter is not dropped for good,
	// because later data may be different, and because the bound of a top-k gets tighter.
	maxPassRate, sampleRows, firstPause = 0.9, 4 * vector.MaxRows, 16
)

// filterStep is one unit of filtering: either a runtime filter, or all the conjuncts that read the same columns.
type filterStep struct {
	columns   []int
	predicate *expr.Predicate
	runtime   op.KeyFilter
	// decodeCost estimates the nanoseconds per row to decode the step's columns. The fields seen, passed and nanos are
	// the filter step's rows in, rows out and time. Those three are halved whenever the steps are reordered, so that
	// recent batches count most.
	decodeCost          float64
	seen, passed, nanos float64
	// A runtime filter is paused if it removes too few of a sample of rows. These fields hold the rows in and out in
	// the current sample, the batches left in the current pause, and the length of the next pause in batches.
	sampleSeen, samplePassed int
	pausedFor, nextPause     int
}

// rank estimates the nanoseconds that the step spends for each row that it removes. The lowest rank runs first.
func (s *filterStep) rank() float64 {
	removed := (s.seen - s.passed + 0.5) / (s.seen + 1)
	return (s.decodeCost + s.nanos/(s.seen+vector.MaxRows/16)) / removed
}

func anyReads(steps []*filterStep, column int) bool {
	return slices.ContainsFunc(steps, func(s *filterStep) bool { return slices.Contains(s.columns, column) })
}

// filters applies the scan's filter steps, starting with the one that removes rows most cheaply. No step can
// raise an error, so every order gives the same result.
type filters struct {
	env     *op.Env
	steps   []*filterStep
	batches int
	kept    []int32
}

func newFilters(env *op.Env, filter substrait.Expr) (filters, error) {
	f := filters{env: env}
	groups := map[string][]substrait.Expr{}
	for _, conjunct := range substrait.Conjuncts(filter) {
		columns := columnsOf(conjunct)
		key := fmt.Sprint(columns)
		if groups[key] == nil {
			f.steps = append(f.steps, &filterStep{columns: columns})
		}
		groups[key] = append(groups[key], conjunct)
	}
	for _, s := range f.steps {
		var err error
		if s.predicate, err = env.Exprs.Predicate(substrait.And(groups[fmt.Sprint(s.columns)])); err != nil {
			return f, err
		}
	}
	return f, nil
}

// columnsOf returns the indexes of the columns that an expression reads, in ascending order.
func columnsOf(e substrait.Expr) (columns []int) {
	substrait.Walk(e, func(e substrait.Expr) {
		if field, ok := e.(*substrait.Field); ok {
			columns = append(columns, field.Index)
		}
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

func (f *filters) addRuntimeFilter(column int, filter op.KeyFilter) {
	f.steps = append(f.steps, &filterStep{columns: []int{column}, runtime: filter, nextPause: firstPause})
}

// estimate sets each filter step's decodeCost, the nanoseconds per row to decode the columns that it reads. storedBytes
// gives a column's average bytes per row in its pages.
func (f *filters) estimate(storedBytes func(column int) float64) {
	for _, s := range f.steps {
		s.decodeCost = 0
		for _, column := range s.columns {
			s.decodeCost += decodeNanos + byteNanos*storedBytes(column)
		}
	}
}

// apply removes the rows that fail a step from the batch's selection vector. If decode is not nil, it is
// called before each step to decode that step's columns, and is also given the steps that have yet to run.
func (f *filters) apply(batch *vector.Batch, decode func(columns []int, steps []*filterStep) error) error {
	if f.batches&(f.batches-1) == 0 || f.batches%reorderEvery == 0 {
		f.reorder()
	}
	f.batches++
	for i, s := range f.steps {
		if batch.Count() == 0 {
			break
		}
		if s.pausedFor > 0 {
			s.pausedFor--
			continue
		}
		if decode != nil {
			if err := decode(s.columns, f.steps[i:]); err != nil {
				return err
			}
		}
		if err := f.run(s, batch); err != nil {
			return err
		}
	}
	return nil
}

func (f *filters) reorder() {
	slices.SortStableFunc(f.steps, func(a, b *filterStep) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, s := range f.steps {
		s.seen, s.passed, s.nanos = s.seen/2, s.passed/2, s.nanos/2
	}
}

func (f *filters) run(s *filterStep, batch *vector.Batch) (err error) {
	start, seen := time.Now(), batch.Count()
	if s.runtime == nil {
		batch.Rows, err = s.predicate.Select(batch)
	} else {
		if f.kept == nil {
			f.kept = memory.Make[int32](f.env.Scratch, vector.MaxRows)
		}
		batch.Rows = batch.With(s.runtime.Keep(batch.Columns[s.columns[0]], batch.Rows, f.kept[:batch.N]))
		f.env.Metrics["rows_removed_by_join_filters"] += int64(seen - batch.Count())
		s.pauseIfUnselective(seen, batch.Count())
	}
	s.seen += float64(seen)
	s.passed += float64(batch.Count())
	s.nanos += float64(time.Since(start))
	return err
}

// pauseIfUnselective adds a batch to a runtime filter's sample. When the sample is complete, it pauses the
// filter if that removed too few rows.
func (s *filterStep) pauseIfUnselective(seen, passed int) {
	if s.sampleSeen, s.samplePassed = s.sampleSeen+seen, s.samplePassed+passed; s.sampleSeen < sampleRows {
		return
	}
	if float64(s.samplePassed) > maxPassRate*float64(s.sampleSeen) {
		s.pausedFor, s.nextPause = s.nextPause, 2*s.nextPause
	} else {
		s.nextPause = firstPause
	}
	s.sampleSeen, s.samplePassed = 0, 0
}
