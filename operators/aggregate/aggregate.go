// Package aggregate is the hash aggregate, in all of Spark's modes.
//
// A table numbers the groups and an aggregates.Set holds their state. Short of memory, an aggregate
// writes its groups as Spark's buffers to runs that are partitioned by hash, and at the end merges each
// run in turn, which may partition it further. A partial aggregate emits its groups instead, and also
// does so when its table has stopped being of use. Either kind lets rows bypass a table that is not
// reducing them.
//
// Whatever way a group's rows take, they stay in input order.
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
	a := &grouped{env: env, rel: rel, input: input, source: input, keyTypes: substrait.TypesOf(rel.Keys)}
	a.partial = rel.Partial && !slices.ContainsFunc(rel.Measures, isWhole)
	a.mem, a.gauge = env.NewConsumer(a.spill), newGauge(rel.Copies)
	a.budget = env.Exprs.NewBudget()
	var err error
	if a.keyExprs, err = a.budget.Compiler().Compile(rel.Keys...); err != nil {
		return nil, err
	}
	if a.set, err = newSet(env, rel, a.mem, a.budget); err != nil {
		return nil, err
	}
	a.table = hashtable.New(a.mem, a.keyTypes)
	a.bufferSchema = slices.Concat(a.keyTypes, a.set.BufferTypes())
	a.out = newOutput(env.Scratch, rel.Schema)
	if a.partial {
		a.passed = newOutput(env.Scratch, a.set.Types())
	} else {
		a.passed = newOutput(env.Scratch, a.set.BufferTypes())
	}
	return a, nil
}

// isWhole reports whether a measure's output is of use only when it covers all of its group.
func isWhole(m substrait.Measure) bool {
	return !m.ToBuffer && (m.FromBuffer || m.Call.Name != "collect_list")
}

func newSet(
	env *op.Env, rel *substrait.Aggregate, state *memory.Consumer, budget *expr.Budget,
) (*aggregates.Set, error) {
	config := aggregates.Config{Exprs: env.Exprs, Budget: budget, State: state, Ungrouped: len(rel.Keys) == 0}
	set, err := aggregates.NewSet(config, rel.Measures)
	if err != nil {
		return nil, err
	}
	if made := append(substrait.TypesOf(rel.Keys), set.Types()...); !slices.EqualFunc(made, rel.Schema, vector.Type.Equal) {
		return nil, fmt.Errorf("the aggregate yields (%s), not (%s)", vector.TypeList(made), vector.TypeList(rel.Schema))
	}
	return set, nil
}

// grouped is an aggregate with keys.
type grouped struct {
	env          *op.Env
	rel          *substrait.Aggregate
	input        op.Operator
	partial      bool
	keyTypes     []vector.Type
	bufferSchema []vector.Type

	// source is the input at level 0, a run below that, and nil once it is exhausted. keyExprs and
	// set are those that suit it.
	source   op.Operator
	level    int
	keyExprs *expr.List
	set      *aggregates.Set
	// rows is what is left of the source's batch, which is evaluated in pieces that fit budget.
	rows   vector.Cursor
	budget *expr.Budget
	sizer  vector.Sizer
	// held is a piece that has been evaluated and not yet taken in.
	held *vector.Batch
	keys []*vector.Vector
	ids  []int32

	mem   *memory.Consumer
	table *hashtable.Table
	gauge gauge
	// emitting says that the table's groups from emitted on are to be output.
	emitting bool
	emitted  int

	// overflow is nil until the source's groups are spilled. pending has yet to be merged, and backlog is
	// output that was spilled, which goes before any other.
	overflow *partitions
	pending  []partition
	backlog  []*runReader

	out, passed *output
}

// Next implements op.Operator.
func (a *grouped) Next() (batch *vector.Batch, err error) {
	for batch == nil && err == nil {
		switch {
		case len(a.backlog) > 0:
			if batch, err = a.backlog[0].Next(); batch == nil {
				a.backlog[0].Close()
				a.backlog = a.backlog[1:]
			}
		case a.emitting:
			batch, err = a.emitNext(a.out, a.set.Emit)
		case a.held != nil:
			batch, err = a.takeIn()
		case a.source != nil:
			err = a.fetch()
		case len(a.pending) > 0:
			err = a.mergeNext()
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

// fetch evaluates the source's next piece.
func (a *grouped) fetch() (err error) {
	if a.rows.Done() {
		batch, err := a.source.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			a.budget.Release()
			return a.endSource()
		}
		a.rows.Start(batch)
	}
	a.held, err = a.budget.Next(&a.rows, a.evaluate)
	return err
}

func (a *grouped) evaluate(piece *vector.Batch) (err error) {
	if a.level > 0 {
		a.keys = piece.Columns[:len(a.keyTypes)]
	} else if a.keys, err = a.keyExprs.Eval(piece); err != nil {
		return err
	}
	// The table copies the keys, which may share one large value.
	if rows := piece.Positions(); a.sizer.Fit(a.keys, rows) < len(rows) {
		a.budget.Expect(2 * (&vector.Batch{Columns: a.keys, Rows: piece.Rows}).DeepSize())
	}
	return a.set.Evaluate(piece)
}

// takeIn deals with the held batch, unless there is output to make first.
func (a *grouped) takeIn() (*vector.Batch, error) {
	if !a.gauge.bypassing() {
		if err := a.reserve(); err != nil || a.emitting || len(a.backlog) > 0 {
			return nil, err
		}
	}
	rows := a.held.Rows
	a.held = nil
	if a.gauge.bypassing() {
		return a.bypass(rows)
	}
	before := a.table.Len()
	a.ids = memory.Resize(a.env.Scratch, a.ids, rows.N)
	a.table.Insert(a.keys, rows, a.ids)
	a.set.Resize(a.table.Len())
	a.gauge.rows += rows.Count()
	a.emitting = a.partial && !a.set.SkipsRows() &&
		(a.set.KeepsValues() && before >= cachedGroups || a.gauge.stale(a.ids, rows, before))
	return nil, a.set.Update(a.ids)
}

// reserve makes room for the held batch. A partial aggregate starts emitting rather than have anyone spill.
func (a *grouped) reserve() error {
	need := func() int64 {
		return a.table.Growth(a.keys, a.held.Rows) + a.set.Growth(a.table.Len()+a.held.Count())
	}
	if !a.partial || a.table.Len() == 0 {
		return a.mem.ReserveFor(need)
	}
	fits, err := a.mem.TryReserve(need())
	a.emitting = !fits
	return err
}

// bypass makes each row a group of its own, and sends it where the table's groups would go.
func (a *grouped) bypass(rows vector.Rows) (*vector.Batch, error) {
	pass := a.set.PassBuffers
	if a.partial {
		pass = a.set.Pass
	}
	measures, err := pass(a.passed.builders)
	if err != nil {
		return nil, err
	}
	a.gauge.bypass -= rows.Count()
	batch := &a.passed.batch
	batch.Columns, batch.Rows = append(append(batch.Columns[:0], a.keys...), measures...), rows
	if !a.partial {
		return nil, a.overflow.add(batch)
	}
	a.env.Metrics["passed_through_rows"] += int64(rows.Count())
	return batch, nil
}

// clear empties the table.
func (a *grouped) clear() {
	if a.set.CanPass() && (a.partial || !a.emitting) {
		a.gauge.judge(a.table.Len())
	}
	a.table.Free()
	a.set.Clear()
	a.emitting, a.emitted = false, 0
}

// PushFilter implements op.Filterable. Dropping a key's rows drops its group and changes no other.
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
	if a.overflow != nil {
		a.overflow.discard()
	}
	for _, p := range a.pending {
		p.run.Remove()
	}
	for _, reader := range a.backlog {
		reader.Close()
	}
	a.source, a.held, a.overflow, a.pending, a.backlog = nil, nil, nil, nil, nil
	a.clear()
}
