package collection

import (
	"math"

	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "exists", Signature: "array, boolean -> boolean", Nulls: expr.Conditional, Bind: bindQuantifier(true),
		},
		expr.Function{
			Name: "forall", Signature: "array, boolean -> boolean", Nulls: expr.Conditional,
			Bind: bindQuantifier(false),
		},
		expr.Function{
			Name: "aggregate", Signature: "array, A:any, A, R:any -> R", Nulls: expr.Conditional, Bind: bindAggregate,
		},
	)
	expr.DeclareOptions("follow_three_valued_logic", "exists")
}

// bindQuantifier binds exists (decisive is true) or forall (decisive is false). As soon as the lambda gives the value
// decisive for one element, that value is the result.
func bindQuantifier(decisive bool) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		test, err := compileSteps(b, 1, elementOf(b.Args[0]))
		if err != nil {
			return nil, err
		}
		// Spark's ArrayExists and ArrayForAll stop at the deciding element. A lambda that can fail must not see later
		// elements, so it gets one element of each undecided row per round.
		stride := int32(math.MaxInt32)
		if b.CanFail(b.Args[1]) {
			stride = 1
		}
		threeValued := b.Options["follow_three_valued_logic"] != "false"
		v, open := newElementList(b), positions{mem: b.Memory}
		run := func(out *vector.Builder, batch *vector.Batch, rows vector.Rows, args []*vector.Vector) error {
			spans, results, unknown := spansOf(args[0]), vector.Values[bool](&out.Vector), out.NullMask()
			vector.Fill(results, !decisive)
			for done, candidates := int32(0), rows.Positions(); len(candidates) > 0; done += stride {
				v.reset()
				for _, row := range candidates {
					span := spans.At(row)
					v.add(row, vector.Span{Offset: span.Offset + done, Len: min(span.Len-done, stride)})
				}
				tests, err := test.apply(batch, v.owners.items, v.part(args[0], 0))
				if err != nil {
					return err
				}
				values := columnOf[bool](tests)
				open.reset()
				for i, row := range v.owners.items {
					if tests.IsNull(i) {
						unknown[row] = threeValued && results[row] != decisive
					} else if *values.at(int32(i)) == decisive {
						results[row], unknown[row] = decisive, false
					}
					if results[row] != decisive && spans.At(row).Len-done > stride {
						open.add(row)
					}
				}
				candidates = open.items
			}
			return nil
		}
		return higherOrder(b, 1, run)
	}
}

// folder evaluates aggregate(array, start, merge) for all rows of a batch together. Each round calls the merge lambda
// once, on a batch that has the next element of every array that is not yet finished.
type folder struct {
	*elementList
	merge *lambda
	// states holds the accumulators of the arrays that have elements left. Each round merges one element of every such
	// array. Rounds alternate between the two builders, because the result of the previous round may still refer to the
	// other one.
	states [2]*vector.Builder
	// finals holds the accumulators of the arrays whose elements have all been merged.
	finals                        *vector.Builder
	finished, open, ending, going positions
}

// fold merges every element of each row's array into that row's accumulator. The vector state has the initial
// accumulator of each row of batch. Afterwards f.finals has the final accumulators, and f.finished has the row that
// each belongs to.
func (f *folder) fold(batch *vector.Batch, rows vector.Rows, arrays, state *vector.Vector) (err error) {
	f.finals.Reset(0)
	f.finished.reset()
	spans, owners, places := spansOf(arrays), rows.Positions(), rows.Positions()
	for done := int32(0); ; done++ {
		f.reset()
		f.ending.reset()
		f.going.reset()
		for i, row := range owners {
			if span := spans.At(row); span.Len == done {
				f.finished.add(row)
				f.ending.add(places[i])
			} else {
				f.add(row, vector.Span{Offset: span.Offset + done, Len: 1})
				f.going.add(places[i])
			}
		}
		f.finals.Append(state, f.ending.items)
		if len(f.going.items) == 0 {
			return nil
		}
		next := f.states[done%2]
		next.Reset(0)
		next.Append(state, f.going.items)
		if state, err = f.merge.apply(batch, f.owners.items, &next.Vector, f.part(arrays, 0)); err != nil {
			return err
		}
		f.open, f.owners = f.owners, f.open
		owners, places = f.open.items, vector.Iota(len(f.open.items))
	}
}

func bindAggregate(b *expr.Binding) (expr.Body, error) {
	t, empty := b.Args[1].Type(), positions{mem: b.Memory}
	merge, err := compileSteps(b, 2, t, elementOf(b.Args[0]))
	if err != nil {
		return nil, err
	}
	finish, err := compileSteps(b, 3, t)
	if err != nil {
		return nil, err
	}
	// The initial accumulator is compiled separately, so that it shares no common subexpressions with the array
	// argument. It is compiled before the array but evaluated after it, so the array could otherwise reuse a
	// subexpression that has not been computed yet.
	zero, err := b.Compiler.Compile(b.Args[1])
	if err != nil {
		return nil, err
	}
	f := &folder{
		elementList: newElementList(b), merge: merge, finals: vector.NewBuilder(b.Memory, t),
		states:   [2]*vector.Builder{vector.NewBuilder(b.Memory, t), vector.NewBuilder(b.Memory, t)},
		finished: empty, open: empty, ending: empty, going: empty,
	}
	run := func(out *vector.Builder, batch *vector.Batch, rows vector.Rows, args []*vector.Vector) error {
		starts, err := zero.Eval(&vector.Batch{Columns: batch.Columns, Rows: rows})
		if err != nil {
			return err
		}
		if err := f.fold(batch, rows, args[0], starts[0]); err != nil {
			return err
		}
		results, err := finish.apply(batch, f.finished.items, &f.finals.Vector)
		if err == nil {
			out.Copy(f.finished.items, results, vector.Iota(rows.Count()))
		}
		return err
	}
	return higherOrder(b, 1, run)
}
