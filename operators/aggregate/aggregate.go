// Package aggregate is the hash aggregate, in all of Spark's modes (Partial, PartialMerge, Final and Complete).
//
// A hash table numbers the groups, and an aggregates.Set holds their state. When memory runs short, the operator
// spills: it writes its groups, as Spark's buffers, to spill runs that are partitioned by the hash of the keys. At
// the end of the input it merges one partition at a time, and partitions it again if it still does not fit.
//
// A partial aggregate, whose output a later aggregate merges, may emit a group more than once. It therefore flushes
// its groups to the output in place of spilling them. It also flushes when its keys rarely repeat (see
// reductionMonitor). If a table did not reduce the number of rows, the next rows pass through without being
// grouped: to the output of a partial aggregate, or to the spill runs of any other.
//
// Whichever of these paths a group's rows take, they stay in input order, on which first, last and collect_list
// depend.
package aggregate

import (
	"fmt"
	"slices"

	"accel/expr"
	"accel/expr/aggregates"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
)

// New returns the operator for an aggregate.
func New(env *op.Env, rel *substrait.Aggregate, input op.Operator) (op.Operator, error) {
	if len(rel.Keys) == 0 {
		return newUngrouped(env, rel, input)
	}
	if len(rel.Coarser) > 0 {
		return newCascade(env, rel, input)
	}
	a := &grouped{env: env, rel: rel, input: input, source: input, keyTypes: substrait.TypesOf(rel.Keys)}
	if rel.Divided {
		a.team = &teamInput{Operator: input, env: env, schema: rel.Inputs[0].Common().Schema, keys: len(rel.Keys)}
		a.input, a.source = a.team, nil
	}
	a.mem, a.monitor = env.NewConsumer(a.spill), newReductionMonitor(rel.Copies)
	a.budget = env.Exprs.NewBudget()
	var err error
	if a.keyExprs, err = a.budget.Compiler().Compile(rel.Keys...); err != nil {
		return nil, err
	}
	if a.set, err = newSet(env, rel, a.mem, a.budget); err != nil {
		return nil, err
	}
	a.table = hashtable.NewGroups(a.mem, a.keyTypes)
	a.bufferSchema = slices.Concat(a.keyTypes, a.set.BufferTypes())
	a.out = newOutput(env.Scratch, rel.Schema)
	if a.rel.Partial {
		a.passed = newOutput(env.Scratch, a.set.Types())
	} else {
		a.passed = newOutput(env.Scratch, a.set.BufferTypes())
	}
	return a, nil
}

func newSet(
	env *op.Env, rel *substrait.Aggregate, state *memory.Consumer, budget *expr.Budget,
) (*aggregates.Set, error) {
	config := aggregates.Config{
		Exprs: env.Exprs, Budget: budget, State: state, Ungrouped: len(rel.Keys) == 0, ObjectBuffers: rel.ObjectBuffers,
	}
	set, err := aggregates.NewSet(config, rel.Measures)
	if err != nil {
		return nil, err
	}
	made := append(substrait.TypesOf(rel.Keys), set.Types()...)
	if !slices.EqualFunc(made, rel.Schema, vector.Type.Equal) {
		return nil, fmt.Errorf("the aggregate returns columns of types (%s), but the plan expects (%s)",
			vector.TypeList(made), vector.TypeList(rel.Schema))
	}
	return set, nil
}

// grouped is an aggregate with keys.
type grouped struct {
	env          *op.Env
	rel          *substrait.Aggregate
	input        op.Operator
	keyTypes     []vector.Type
	bufferSchema []vector.Type
	// team is the input of a divided aggregate, until that has no partition left.
	team *teamInput

	// source is what is being read, or nil once that is exhausted. The field level counts how often its rows have been
	// partitioned: the source is the operator's input at level 0, and a spilled partition above that. Above level 0,
	// the field set merges aggregation buffers, and keyExprs is not used.
	source   op.Operator
	level    int
	keyExprs *expr.List
	set      *aggregates.Set
	// rows is the rest of the source's current batch. It is evaluated a few rows at a time if need be, so that the
	// computed keys and arguments stay within the memory that the field budget allows.
	rows   vector.Cursor
	budget *expr.Budget
	sizer  vector.Sizer
	// evaluated holds the input rows whose grouping keys and aggregate arguments have been computed, but which have not
	// been added to the hash table yet.
	evaluated *vector.Batch
	keys      []*vector.Vector
	ids       []int32

	mem     *memory.Consumer
	table   *hashtable.Groups
	monitor reductionMonitor
	// emitting says that the table is being output. Its groups below the number emitted have been output already.
	emitting bool
	emitted  int

	// spilling is nil until groups of the current source are spilled. The partitions in unmerged wait to be merged.
	// spilledOutput holds finished output rows that had to be spilled, and which must be returned before any
	// others.
	spilling      *partitionWriters
	unmerged      []spilledPartition
	spilledOutput []*runReader

	// out holds the emitted groups, and the field passed holds the rows that are output without being grouped.
	out, passed *output
}

// Next implements op.Operator.
func (a *grouped) Next() (batch *vector.Batch, err error) {
	for batch == nil && err == nil {
		switch {
		case len(a.spilledOutput) > 0:
			if batch, err = a.spilledOutput[0].Next(); batch == nil {
				a.spilledOutput[0].Close()
				a.spilledOutput = a.spilledOutput[1:]
			}
		case a.emitting:
			batch, err = a.emitNext(a.out, a.set.Emit)
		case a.evaluated != nil:
			batch, err = a.insertEvaluated()
		case a.source != nil:
			err = a.evaluateNext()
		case len(a.unmerged) > 0:
			err = a.mergeNext()
		case a.team != nil:
			err = a.takePartition()
		default:
			a.out.free()
			a.passed.free()
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return batch, nil
}

// takePartition makes the next of the team's partitions the source. No other has any rows of its groups.
func (a *grouped) takePartition() error {
	found, err := a.team.nextPartition()
	if !found {
		a.team = nil
		return err
	}
	a.source, a.level, a.monitor = a.team, 0, newReductionMonitor(a.rel.Copies)
	var rows int64
	for _, part := range a.team.unread {
		rows += int64(part.batch.N)
	}
	return a.presize(rows)
}

// evaluateNext computes the grouping keys and aggregate arguments of the source's next rows, as many as a.budget has
// memory for, and sets a.evaluated to those rows.
func (a *grouped) evaluateNext() (err error) {
	if a.rows.Done() {
		batch, err := a.source.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			a.budget.FreeScratch()
			return a.endSource()
		}
		a.rows.Start(batch)
	}
	a.evaluated, err = a.budget.Next(&a.rows, a.evaluate)
	return err
}

func (a *grouped) evaluate(piece *vector.Batch) (err error) {
	if a.level > 0 {
		a.keys = piece.Columns[:len(a.keyTypes)]
	} else if a.keys, err = a.keyExprs.Eval(piece); err != nil {
		return err
	}
	// Many rows may refer to one large value, as in a dictionary, but the table copies it for each group.
	if rows := piece.Positions(); a.sizer.Fit(a.keys, rows) < len(rows) {
		a.budget.Expect(2 * (&vector.Batch{Columns: a.keys, Rows: piece.Rows}).DeepSize())
	}
	return a.set.Evaluate(piece)
}

// insertEvaluated adds the rows in a.evaluated to the hash table, or passes them through ungrouped. If reserving memory
// for them has flushed groups to the output, the rows wait until that output has been returned.
func (a *grouped) insertEvaluated() (*vector.Batch, error) {
	if !a.monitor.passingThrough() {
		if err := a.reserve(); err != nil || a.emitting || len(a.spilledOutput) > 0 {
			return nil, err
		}
	}
	rows := a.evaluated.Rows
	a.evaluated = nil
	if a.monitor.passingThrough() {
		return a.passThrough(rows)
	}
	before := a.table.Len()
	a.ids = memory.Resize(a.env.Scratch, a.ids, rows.N)
	a.table.Insert(a.keys, rows, a.ids)
	a.set.Resize(a.table.Len())
	a.monitor.rows += rows.Count()
	a.emitting = a.rel.Partial && !a.set.HasConditionalArguments() &&
		(a.set.GrowsWithInput() && before >= cachedGroups || a.monitor.shouldFlush(a.ids, rows, before))
	err := a.set.Update(a.ids)
	a.emitting = a.emitting || a.rel.Partial && a.set.IsWorthFlushing()
	return nil, err
}

// reserve reserves memory to add the rows in a.evaluated to the hash table. If there is not enough, a partial aggregate
// starts to flush its groups, which is cheaper than making any operator spill.
func (a *grouped) reserve() error {
	need := func() int64 {
		return a.table.Growth(a.keys, a.evaluated.Rows) + a.set.Growth(a.table.Len()+a.evaluated.Count())
	}
	if !a.rel.Partial || a.table.Len() == 0 {
		return a.mem.ReserveFor(need)
	}
	fits, err := a.mem.TryReserve(need())
	a.emitting = !fits
	return err
}

// passThrough treats each row as a group of its own. A partial aggregate returns those groups as output, and any
// other aggregate adds them to its spill runs.
func (a *grouped) passThrough(rows vector.Rows) (*vector.Batch, error) {
	pass := a.set.PassThroughBuffers
	if a.rel.Partial {
		pass = a.set.PassThroughOutputs
	}
	measures, err := pass(a.passed.builders)
	if err != nil {
		return nil, err
	}
	a.monitor.rowsToPass -= rows.Count()
	batch := &a.passed.batch
	batch.Columns, batch.Rows = append(append(batch.Columns[:0], a.keys...), measures...), rows
	if !a.rel.Partial {
		return nil, a.spilling.add(batch)
	}
	a.env.Metrics["passed_through_rows"] += int64(rows.Count())
	return batch, nil
}

// clear empties the table.
func (a *grouped) clear() {
	if a.set.CanPassThrough() && (a.rel.Partial || !a.emitting) {
		a.monitor.recordFlush(a.table.Len())
	}
	a.table.Free()
	a.set.Clear()
	a.emitting, a.emitted = false, 0
}

// PushFilter implements op.Filterable. A runtime filter on a grouping key can be applied to the input, because
// dropping a key's rows removes that group and changes no other.
func (a *grouped) PushFilter(column int, filter op.KeyFilter) {
	if column < len(a.rel.Keys) {
		if field, ok := a.rel.Keys[column].(*substrait.Field); ok {
			op.PushFilter(a.input, field.Index, filter)
		}
	}
}

// Close implements op.Operator.
func (a *grouped) Close() {
	if a.level > 0 && a.source != nil {
		a.source.Close()
	}
	if a.spilling != nil {
		a.spilling.discard()
	}
	for _, p := range a.unmerged {
		p.run.Remove()
	}
	for _, reader := range a.spilledOutput {
		reader.Close()
	}
	a.source, a.evaluated, a.spilling, a.unmerged, a.spilledOutput = nil, nil, nil, nil, nil
	a.clear()
}
