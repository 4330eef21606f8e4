// Package operators builds a tree of running operators from a plan, with one operator for each relation.
//
// A relation is supported exactly when its operator builds: there is no separate list of what the engine can run.
// The builder makes no choices of its own, because every optimization is a pass in package rewrite. It wraps each
// operator in a meter, which collects the metrics and checks for cancellation.
package operators

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"accel/expr"
	_ "accel/expr/functions" // Registers the function library.
	"accel/memory"
	"accel/operators/aggregate"
	"accel/operators/cache"
	"accel/operators/exchange"
	"accel/operators/join"
	"accel/operators/op"
	"accel/operators/scan"
	"accel/operators/sort"
	"accel/operators/stream"
	"accel/operators/window"
	"accel/operators/write"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
)

// Tree is the operators of one running fragment. Exactly one of Rows, Shuffle and Broadcast is set, depending on
// whether the fragment returns rows, writes a shuffle file or produces a broadcast.
type Tree struct {
	Rows      op.Operator
	Shuffle   *Shuffle
	Broadcast *Broadcast
	// Progress, if it is set, is called between batches about once every progressPeriod. It may call Metrics.
	Progress func()

	task *op.Task
	// stubInputs makes the builder replace every input with an empty operator, so that Check tests a single relation.
	stubInputs bool
	// meters has one meter for each operator, parents first.
	meters []*meter
	// top is the operator that yields the fragment's rows, to its host or to its exchange.
	top op.Operator
	// running is the meter of the operator that is executing, which is the innermost call of Next.
	running *meter
	// switched is the time at which execution last moved from one operator to another. The field reported is the time
	// at which Progress was last called.
	switched, reported time.Time
}

// Build makes the operators of a plan that rewrite.Apply has returned. It reads no data and allocates no buffers. The
// caller must close the tree even if Build fails.
func Build(task *op.Task, root substrait.Rel) (*Tree, error) {
	t := &Tree{task: task, reported: time.Now()}
	return t, t.buildRoot(root)
}

// Check tests whether the engine supports one relation, by building its operator without its inputs. The error is the
// fallback reason. If the relation is supported, hostCalls has a reason for each of its host expressions.
func Check(settings *accelpb.Settings, rel substrait.Rel) (hostCalls []string, err error) {
	account := memory.NewAccount(memory.NewLimit(0))
	defer account.Close()
	task := &op.Task{Context: context.Background(), Settings: settings, Memory: account, BatchRows: vector.MaxRows}
	t := &Tree{task: task, stubInputs: true}
	if err := t.buildRoot(rel); err != nil {
		return nil, err
	}
	return t.meters[0].env.Exprs.HostReasons, nil
}

// Close closes every operator. It is safe to call more than once.
func (t *Tree) Close() {
	for _, m := range t.meters {
		if m.operator != nil {
			m.operator.Close()
		}
	}
}

// kindOf returns the name by which messages refer to a relation, such as "sort".
func kindOf(rel substrait.Rel) string {
	return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", rel), "*substrait."))
}

func (t *Tree) buildRoot(root substrait.Rel) (err error) {
	rel, isExchange := root.(*substrait.Exchange)
	if !isExchange {
		t.Rows, err = t.build(root)
		t.top = t.Rows
		limitBatchBytes(t.Rows, &expr.Compiler{}, true)
		return err
	}
	m := t.newMeter(rel)
	input, err := t.input(rel.Inputs[0])
	if err != nil {
		return err
	}
	t.top = input
	limitBatchBytes(input, m.env.Exprs, true)
	if rel.Partitioning == substrait.Broadcast {
		t.Broadcast = &Broadcast{meter: m}
		t.Broadcast.writer, err = exchange.NewBroadcastWriter(m.env, rel, input)
		return err
	}
	t.Shuffle = &Shuffle{meter: m}
	if t.Shuffle.writer, err = exchange.NewShuffleWriter(m.env, rel, input); err == nil {
		m.operator = t.Shuffle.writer
	}
	return err
}

// build makes the operator of a relation and of all its inputs, and returns the meter around it.
func (t *Tree) build(rel substrait.Rel) (op.Operator, error) {
	m := t.newMeter(rel)
	var inputs []op.Operator
	for _, input := range rel.Common().Inputs {
		built, err := t.input(input)
		if err != nil {
			return nil, err
		}
		limitBatchBytes(built, m.env.Exprs, copiesInput(rel))
		inputs = append(inputs, built)
	}
	operator, err := t.newOperator(m.env, rel, inputs)
	if err != nil {
		return nil, err
	}
	return m.wrap(operator), nil
}

func (t *Tree) input(rel substrait.Rel) (op.Operator, error) {
	if t.stubInputs {
		return stream.NewUnion(nil), nil
	}
	return t.build(rel)
}

// newOperator has a case for each kind of relation that the engine can run.
func (t *Tree) newOperator(env *op.Env, rel substrait.Rel, inputs []op.Operator) (op.Operator, error) {
	switch rel := rel.(type) {
	case *substrait.Opaque:
		return nil, errors.New(rel.Reason)
	case *substrait.HostInput:
		if t.stubInputs {
			return stream.NewUnion(nil), nil
		}
		return transition.Adapter{Batches: env.Host.Input(rel.ID, transition.WholeInput, rel.Schema)}, nil
	case *substrait.HostOperator:
		if t.stubInputs {
			return inputs[0], nil
		}
	case *substrait.CacheWrite:
		return cache.NewWriter(env, rel, inputs[0]), nil
	case *substrait.CacheRead:
		return cache.NewReader(env, rel, inputs[0]), nil
	case *substrait.ShuffleInput:
		return exchange.NewShuffleReader(env, rel.Schema), nil
	case *substrait.BroadcastInput:
		return exchange.NewBroadcastReader(env, rel.Schema), nil
	case *substrait.Scan:
		return scan.New(env, rel, rel.Filter, orAllColumns(rel.Needed, rel))
	case *substrait.IndexBuild:
		return scan.NewIndexer(env, rel)
	case *substrait.Filter:
		if rel.Condition == nil {
			return inputs[0], nil
		}
		return stream.NewFilter(env, rel.Condition, inputs[0])
	case *substrait.Project:
		return stream.NewProject(env, rel.Exprs, inputs[0])
	case *substrait.Fetch:
		return stream.NewFetch(rel, inputs[0]), nil
	case *substrait.Union:
		return stream.NewUnion(inputs), nil
	case *substrait.Aggregate:
		return aggregate.New(env, rel, inputs[0])
	case *substrait.Observe:
		return aggregate.NewObserver(env, rel, inputs[0])
	case *substrait.Join:
		return join.New(env, rel, inputs[substrait.Left], inputs[substrait.Right], orAllColumns(rel.Needed, rel))
	case *substrait.Gather:
		return newGather(env, rel), nil
	case *substrait.OneWorker:
		return &oneWorker{env: env, input: inputs[0]}, nil
	case *substrait.Sequence:
		return stream.NewSequence(env, rel), nil
	case *substrait.Expand:
		return stream.NewExpand(env, rel, inputs[0])
	case *substrait.Generate:
		return stream.NewGenerate(env, rel, inputs[0], orAllColumns(rel.Needed, rel))
	case *substrait.Window:
		return window.New(env, rel, inputs[0])
	case *substrait.GroupLimit:
		return window.NewGroupLimit(env, rel, inputs[0])
	case *substrait.Sort:
		if rel.GroupLimit != nil {
			return sort.New(env, rel, window.NewRankFilter(env, rel.GroupLimit, inputs[0]))
		}
		return sort.New(env, rel, inputs[0])
	case *substrait.Write:
		return write.New(env, rel, inputs[0])
	}
	return nil, fmt.Errorf("the engine cannot run this %s below another native operator", kindOf(rel))
}

// orAllColumns returns needed, the flags that say which of rel's output columns are read. A nil list means all of them,
// and is expanded to a true flag for each.
func orAllColumns(needed []bool, rel substrait.Rel) []bool {
	if needed != nil {
		return needed
	}
	return slices.Repeat([]bool{true}, len(rel.Common().Schema))
}
