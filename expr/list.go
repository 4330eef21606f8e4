package expr

import (
	"slices"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// List evaluates several expressions over one input. A subexpression that they share is evaluated only once.
type List struct {
	exprs   []substrait.Expr
	nodes   []*Node
	results []*vector.Vector

	// budget is nil if the list uses an operator's Budget, or if all its expressions are column references.
	budget *Budget
	rows   vector.Cursor
	// combined holds the results of the latest batch, if the memory Budget made it be evaluated a few rows at a time.
	// It is nil otherwise.
	combined    []*vector.Builder
	combinedMem *memory.Consumer
	targets     []int32
	// unbounded lists the expressions that compute variable-size values. Their size is reported in Compiler.RowBytes,
	// for the sake of an operator that copies them.
	unbounded []int
}

// Compile compiles expressions into a List.
func (c *Compiler) Compile(exprs ...substrait.Expr) (*List, error) {
	l := &List{exprs: slices.Clone(exprs), results: make([]*vector.Vector, len(exprs))}
	if !slices.ContainsFunc(exprs, substrait.IsComputed) {
		return l, l.compile(c.newScope())
	}
	if c.shared != nil {
		return l, c.shared.add(l.compile)
	}
	for i, e := range exprs {
		if c.within == nil && substrait.IsComputed(e) && !e.Type().FixedSize() {
			l.unbounded, c.HasVariableSizeResults = append(l.unbounded, i), true
		}
	}
	l.budget = c.NewBudget()
	return l, l.budget.add(l.compile)
}

func (l *List) compile(scope *Scope) (err error) {
	l.nodes = make([]*Node, len(l.exprs))
	for i, e := range l.exprs {
		if l.nodes[i], err = scope.Compile(e); err != nil {
			return err
		}
	}
	return nil
}

// Eval returns one vector for each expression, in any encoding (vector.Form) and aligned with b's physical rows (active
// or not). The vectors may refer to b's memory, and are valid until the next Eval. An error that Spark would raise too
// is a *fault.Query.
//
// If evaluating all rows at once exceeds the Budget, Eval works on one range of rows at a time, and copies the results
// together. It never makes a memory consumer spill.
func (l *List) Eval(b *vector.Batch) ([]*vector.Vector, error) {
	if l.budget == nil {
		return l.results, l.eval(b)
	}
	if l.combined != nil {
		l.combinedMem.Close()
		l.combined = nil
	}
	l.rows.Start(b)
	err := l.budget.each(&l.rows, l.eval, func(piece *vector.Batch, first int32) error {
		if piece == b {
			return nil
		}
		return l.combine(b, piece, first)
	})
	if err != nil {
		return nil, err
	}
	for i, combined := range l.combined {
		if field, isField := l.exprs[i].(*substrait.Field); isField {
			l.results[i] = b.Columns[field.Index]
		} else {
			l.results[i] = &combined.Vector
		}
	}
	for _, i := range l.unbounded {
		origin := l.budget.origin
		origin.RowBytes = max(origin.RowBytes, l.results[i].DeepSize(b.Positions())/max(b.Count(), 1))
	}
	return l.results, nil
}

func (l *List) eval(b *vector.Batch) (err error) {
	for i, node := range l.nodes {
		if l.results[i], err = node.Eval(b, b.Rows); err != nil {
			return err
		}
	}
	return nil
}

// combine copies the results for piece, a range of b's rows that starts at position first, into l.combined, which
// collects the results for all of b.
func (l *List) combine(b, piece *vector.Batch, first int32) error {
	fresh := l.combined == nil
	if fresh {
		l.combinedMem = l.budget.origin.Memory.NewChild()
		l.combined = vector.NewBuilders(l.combinedMem, substrait.TypesOf(l.exprs))
	}
	l.targets = l.targets[:0]
	for _, row := range piece.Positions() {
		l.targets = append(l.targets, first+row)
	}
	_, err := l.combinedMem.Attempt(l.admitCombined, func() error {
		for i, out := range l.combined {
			switch e := l.exprs[i].(type) {
			case *substrait.Literal:
				if fresh {
					out.Constant(e.Value, b.N)
				}
			case *substrait.Call:
				if fresh {
					out.Reset(b.N)
				}
				out.CopyDeep(l.targets, l.results[i], piece.Positions())
			}
		}
		return nil
	})
	return err
}

// admitCombined decides whether l.combined, which collects the results of a batch that is evaluated a few rows at a
// time, may grow. The combined results of a lambda count against the Budget of the enclosing call. Any other results,
// beyond budgetBytes, must be covered by the task's memory account.
func (l *List) admitCombined(bytes int64) error {
	total := l.combinedMem.Used() + bytes
	if outer := l.budget.origin.within; outer != nil {
		if !outer.single {
			outer.mem.Expect(total)
			return nil
		}
		if total > budgetBytes && outer.root.maySpill {
			return l.combinedMem.Reserve(bytes)
		}
	}
	if total <= budgetBytes {
		return nil
	}
	return l.combinedMem.Overdraw(bytes)
}
