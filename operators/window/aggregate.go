package window

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// maxFrameBytes limits the state and the results of the frames that are computed together. A single frame may take
// more.
const maxFrameBytes = 8 << 20

// errTooManyGroups abandons an attempt to aggregate several window frames together, when their state and results exceed
// maxFrameBytes. The attempt is then repeated with fewer frames.
var errTooManyGroups = errors.New("the window frames that are computed together take too much memory")

// frameAggregator runs any aggregate function over each row's frame, adding the rows in the same order as Spark.
//
// Frames that start at the same row share one group of an aggregates.Set. They are computed in steps: each step
// adds the rows by which the frame has grown, and then reads the result. For example, the frames [0, 1), [0, 2) and
// [0, 3) are one group with three steps, whereas [0, 2) and [1, 3) are two groups with one step each. So a growing
// or whole-partition frame costs one pass over the partition, and a sliding frame costs its width for each row.
//
// To work in batches, the aggregator proceeds in rounds: the first steps of all the groups, then their second
// steps, and so on. Rows with the same frame share one result, even across blocks.
type frameAggregator struct {
	env   *op.Env
	frame frameFunc
	// set holds the aggregate's state, with one group for the window frames that start at the same row. The field
	// emptySet never gets a row, and gives the function's result for an empty frame.
	set, emptySet *aggregates.Set
	state         *memory.Consumer
	groups        int
	source        *cursor
	// reads lists the input columns that the call uses. gathered holds their values for the rows that are being
	// added.
	reads    []int
	gathered []*vector.Builder
	// maxGroups is how many aggregate states (one for each distinct start of a window frame) to compute together. It
	// shrinks when the states are large, and grows when they are small.
	maxGroups int
	// severalGroups says that window frames with different starts are being aggregated together, so the memory limit
	// maxFrameBytes applies.
	severalGroups bool
	// last is the step that computed the most recent window frame. Its result is still in the field results, and its
	// aggregate state is still in the field set, so that the next rows can reuse them.
	last step

	steps []step
	// round lists the steps that run together next, at most one for each aggregate state. A step extends a state to the
	// end of one window frame. f.resultOf gives each output row's step, or -1 for an empty frame, until gatherResults
	// replaces that with the row's index in f.results. f.from lists the rows of the current buffered batch that are
	// about to be aggregated, and f.ids has the state (group) of each.
	round, resultOf, from, ids []int32
	// results collects the aggregate's result for each distinct window frame, and the field bytes is their total size.
	results, emitted, out *vector.Builder
	bytes                 int
}

// step extends one aggregate state (a group) to the end of a window frame, by adding the rows in the range [from, to).
// All the frames of that group begin at the row numbered start.
type step struct {
	start, from, to int64
	group, result   int32
}

func (w *window) aggregate(call substrait.WindowCall) (_ function, err error) {
	if aggregates.Lookup(call.Call.Name).ResultChangesState && call.Lower.Unbounded && !call.Upper.Unbounded {
		return nil, fmt.Errorf("%s over a frame that grows from UNBOUNDED PRECEDING is not supported, because Spark "+
			"changes the function's state each time that it computes a row's result", call.Call.Name)
	}
	env, t, schema := w.env, call.Call.Typ, w.rel.Inputs[0].Common().Schema
	f := &frameAggregator{
		env: env, state: env.NewConsumer(nil), source: w.newCursor(),
		gathered: vector.NewBuilders(env.Scratch, schema),
		results:  vector.NewBuilder(env.Scratch, t), emitted: vector.NewBuilder(env.Scratch, t),
		out: vector.NewBuilder(env.Scratch, t), maxGroups: vector.MaxRows,
	}
	used := make([]bool, len(schema))
	substrait.MarkColumns(used, call.Call)
	for column, read := range used {
		if read {
			f.reads = append(f.reads, column)
		}
	}
	measures := []substrait.Measure{{Call: call.Call}}
	config := aggregates.Config{Exprs: env.Exprs, State: f.state, Frames: true}
	if f.set, err = aggregates.NewSet(config, measures); err != nil {
		return nil, err
	}
	config = aggregates.Config{Exprs: env.Exprs, State: env.NewConsumer(nil), Ungrouped: true}
	if f.emptySet, err = aggregates.NewSet(config, measures); err != nil {
		return nil, err
	}
	if f.frame, err = w.newFrame(call); err != nil {
		return nil, err
	}
	return w.runningOr(f.compute, f.frame, call)
}

func (f *frameAggregator) compute(b *block, from int) (*vector.Vector, error) {
	starts, ends, err := f.frame(b)
	if err != nil {
		return nil, err
	}
	starts, ends = starts[from:], ends[from:]
	if n := f.repeats(starts, ends); n > 0 {
		f.resultOf = memory.Resize(f.env.Scratch, f.resultOf, n)
		vector.Fill(f.resultOf, f.last.result)
		return f.out.Gather(&f.results.Vector, f.resultOf), nil
	}
	for {
		f.plan(starts, ends)
		groups := len(f.round)
		switch err := f.takeSteps(groups); {
		case errors.Is(err, errTooManyGroups), isQueryError(err) && groups > 1:
			f.maxGroups, f.last = max(groups/4, 1), step{}
			continue
		case isQueryError(err):
			b.failAt(from+slices.Index(f.resultOf, int32(len(f.steps))), err)
		case err != nil:
			return nil, err
		case groups == f.maxGroups && f.state.Used()+int64(f.bytes) < maxFrameBytes/8:
			f.maxGroups = min(2*groups, vector.MaxRows)
		}
		return f.gatherResults()
	}
}

// repeats counts the leading rows whose window frame is the one most recently computed, so that its result can be
// reused. It returns zero if that frame is so small that computing it again is cheaper than a short output batch of
// just those rows.
func (f *frameAggregator) repeats(starts, ends []int64) int {
	n := 0
	for n < len(starts) && starts[n] == f.last.start && ends[n] == f.last.to {
		n++
	}
	size := f.last.to - f.last.start
	return n * vector.Bit(size > 0 && (n == len(starts) || size > int64(f.env.BatchRows)))
}

// plan fills f.steps with a step for each distinct window frame. Frames with the same start form a group that shares
// one aggregate state, and plan stops at the row that would exceed f.maxGroups groups. It puts each group's first step
// in f.round, the steps to run next.
func (f *frameAggregator) plan(starts, ends []int64) {
	n, mem := len(starts), f.env.Scratch
	f.steps, f.round = memory.Resize(mem, f.steps, n)[:0], memory.Resize(mem, f.round, n)[:0]
	f.resultOf = memory.Resize(mem, f.resultOf, n)
	last := step{start: -1, group: -1}
	for i := 0; i < len(f.resultOf); i++ {
		switch start, end := starts[i], ends[i]; {
		case start >= end:
			f.resultOf[i] = -1
			continue
		case start != last.start && len(f.round) == f.maxGroups:
			f.resultOf = f.resultOf[:i]
			continue
		case start != last.start:
			last = step{start: start, from: start, to: end, group: last.group + 1}
			f.round, f.steps = append(f.round, int32(len(f.steps))), append(f.steps, last)
		case end != last.to:
			last.from, last.to = last.to, end
			f.steps = append(f.steps, last)
		}
		f.resultOf[i] = int32(len(f.steps) - 1)
	}
	if len(f.steps) > 0 && f.groups == 1 && f.last.to > 0 && f.last.start == f.steps[0].start {
		f.steps[0].from = f.last.to
	} else {
		f.set.Clear()
		f.groups = 0
	}
}

// takeSteps runs f.steps, each of which computes the result of one window frame. If all the frames share one aggregate
// state (groups is 1), it stops early when the results fill a batch or when a step fails, and f.steps is then cut to
// the steps that were completed.
func (f *frameAggregator) takeSteps(groups int) error {
	f.results.Reset(0)
	f.bytes, f.last, f.severalGroups = 0, step{}, groups > 1
	for len(f.round) > 0 {
		next := f.round[0]
		if !f.severalGroups && f.bytes > vector.TargetBytes {
			f.steps = f.steps[:next]
			break
		}
		if err := f.takeRound(); err != nil {
			f.steps = f.steps[:next]
			return err
		}
	}
	if len(f.steps) > 0 {
		f.last = f.steps[len(f.steps)-1]
	}
	return nil
}

func (f *frameAggregator) takeRound() error {
	if err := f.addRows(); err != nil {
		return err
	}
	if f.severalGroups && f.bytes > maxFrameBytes {
		return errTooManyGroups
	}
	f.ids = f.ids[:0]
	following := f.round[:0]
	for i, s := range f.round {
		f.ids, f.steps[s].result = append(f.ids, f.steps[s].group), int32(f.results.Len+i)
		if int(s+1) < len(f.steps) && f.steps[s+1].group == f.steps[s].group {
			following = append(following, s+1)
		}
	}
	f.round = following
	return f.emit(f.set, f.ids)
}

// gatherResults returns the aggregate's value for each output row, up to the first whose window frame has not been
// computed yet.
func (f *frameAggregator) gatherResults() (*vector.Vector, error) {
	empty := int32(f.results.Len)
	if slices.Contains(f.resultOf, -1) {
		f.emptySet.Resize(1)
		if err := f.emit(f.emptySet, vector.Iota(1)); err != nil {
			return nil, err
		}
	}
	for i, s := range f.resultOf {
		if int(s) >= len(f.steps) {
			f.resultOf = f.resultOf[:i]
			break
		} else if f.resultOf[i] = empty; s >= 0 {
			f.resultOf[i] = f.steps[s].result
		}
	}
	return f.out.Gather(&f.results.Vector, f.resultOf), nil
}

// addRows adds to each aggregate state the range of input rows that its step in f.round names. It visits each buffered
// batch once for all the states.
func (f *frameAggregator) addRows() error {
	mem := f.env.Scratch
	f.from, f.ids = memory.Resize(mem, f.from, vector.MaxRows)[:0], memory.Resize(mem, f.ids, vector.MaxRows)[:0]
	for pending := f.round; len(pending) > 0; {
		if first := &f.steps[pending[0]]; first.from >= first.to {
			pending = pending[1:]
			continue
		}
		if _, err := f.source.seek(f.steps[pending[0]].from); err != nil {
			return err
		}
		for _, index := range pending {
			s := &f.steps[index]
			// An aggregate state that is carried over from the previous batch of output has already taken in its early
			// rows. It may thus need a later buffered batch than the states after it.
			if s.from >= f.source.end || s.from < f.source.start {
				break
			}
			for end := min(s.to, f.source.end); s.from < end; s.from++ {
				f.from, f.ids = append(f.from, int32(s.from-f.source.start)), append(f.ids, s.group)
				if len(f.from) == vector.MaxRows {
					if err := f.update(); err != nil {
						return err
					}
				}
			}
		}
		if err := f.update(); err != nil {
			return err
		}
	}
	return nil
}

// update adds the rows f.from, of the buffered batch that f.source is on, to the aggregate states f.ids.
func (f *frameAggregator) update() error {
	if len(f.from) == 0 || f.env.Context.Err() != nil {
		return context.Cause(f.env.Context)
	}
	for _, column := range f.reads {
		f.gathered[column].Gather(f.source.rows.Columns[column], f.from)
	}
	batch := &vector.Batch{Columns: vector.Vectors(f.gathered), Rows: vector.All(len(f.from))}
	if err := f.set.Evaluate(batch); err != nil {
		return err
	}
	f.groups = max(f.groups, int(f.ids[len(f.ids)-1])+1)
	growth := f.set.Growth(f.groups)
	if f.severalGroups && f.state.Used()+growth > maxFrameBytes {
		return errTooManyGroups
	}
	if err := f.state.Reserve(growth); err != nil {
		return err
	}
	f.set.Resize(f.groups)
	err := f.set.Update(f.ids)
	f.from, f.ids = f.from[:0], f.ids[:0]
	return err
}

// emit appends the results of the listed groups to f.results. If f.results is empty, it swaps builders and does not
// copy, since results may be large.
func (f *frameAggregator) emit(set *aggregates.Set, groups []int32) error {
	if err := set.Emit(groups, []*vector.Builder{f.emitted}); err != nil {
		return err
	}
	rows := vector.Iota(len(groups))
	f.bytes += f.emitted.DeepSize(rows)
	if f.results.Len == 0 && f.emitted.Form == vector.Flat {
		f.results, f.emitted = f.emitted, f.results
	} else {
		f.results.Append(&f.emitted.Vector, rows)
	}
	return nil
}
