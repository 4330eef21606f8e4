package expr

import (
	"fmt"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// Predicate is the condition of a filter or a join.
type Predicate struct {
	conjuncts []*Node
	passed    vector.Rows

	// budget is nil if the predicate runs inside an operator's Budget.
	budget *Budget
	rows   vector.Cursor
	// combined collects the passing rows of a batch that, to bound memory, is evaluated a few rows at a time.
	combined *SelectionBuffer
}

// Predicate compiles a condition. A nil condition is always true.
func (c *Compiler) Predicate(e substrait.Expr) (*Predicate, error) {
	// Spark's generated code checks a column's IS NOT NULL before the conjuncts that read the column, wherever the
	// check was written (GeneratePredicateHelper, used by FilterExec). The order decides which rows can raise errors.
	conjuncts := substrait.Conjuncts(e)
	slices.SortStableFunc(conjuncts, func(x, y substrait.Expr) int {
		return vector.Bit(substrait.IsNullCheck(y)) - vector.Bit(substrait.IsNullCheck(x))
	})
	for _, conjunct := range conjuncts {
		if t := conjunct.Type(); t.Kind != vector.Bool {
			return nil, fmt.Errorf("the condition of a filter or a join has the type %s, but must be a boolean", t)
		}
	}
	p, budget := &Predicate{}, c.shared
	if budget == nil {
		budget = c.NewBudget()
		p.budget, p.combined = budget, c.NewSelectionBuffer()
	}
	return p, budget.add(func(scope *Scope) (err error) {
		p.conjuncts, err = scope.CompileChain(conjuncts)
		return err
	})
}

// Select returns the active rows for which the condition is true, and does not change b. Each conjunct sees only the
// rows that passed the earlier conjuncts. The result is valid until the next Select. Select never makes a memory
// consumer spill.
func (p *Predicate) Select(b *vector.Batch) (vector.Rows, error) {
	if p.budget == nil {
		return SelectAll(p.conjuncts, b, b.Rows)
	}
	var combined []int32
	p.rows.Start(b)
	err := p.budget.each(&p.rows, p.eval, func(piece *vector.Batch, first int32) error {
		if piece == b {
			return nil
		}
		if combined == nil {
			combined = p.combined.Scratch(b.N)[:0]
		}
		for _, row := range p.passed.Positions() {
			combined = append(combined, first+row)
		}
		p.passed = b.With(combined)
		return nil
	})
	return p.passed, err
}

func (p *Predicate) eval(b *vector.Batch) (err error) {
	p.passed, err = SelectAll(p.conjuncts, b, b.Rows)
	return err
}
