package rewrite

import (
	"slices"

	"accel/expr"
	"accel/substrait"
)

// split is a projection that deferColumns has divided in two. Splitting `Project #0, #1 / #2` gives a lower `Project
// #0, #1, #2`, and the columns `#0` and `#1 / #2` for some relation further up to compute.
type split struct {
	lower substrait.Rel
	// columns has the original projection's columns, as expressions over the output of the field lower. Each is a
	// column reference, or an expression whose evaluation is deferred to a relation further up.
	columns []substrait.Expr
}

// whole returns a split that leaves all of rel's columns to be computed by rel itself, and none further up the plan.
func whole(rel substrait.Rel) split { return split{rel, substrait.Fields(rel.Common().Schema)} }

// deferrable flags the columns of a projection that should be computed as late as possible, because they can fail or
// contain a host expression. It returns nil if there are none. A nondeterministic column is never deferred, because
// Spark's ProjectExec evaluates such columns at once.
func deferrable(rel substrait.Rel) []bool {
	p, ok := rel.(*substrait.Project)
	if !ok {
		return nil
	}
	later := make([]bool, len(p.Exprs))
	for i, e := range p.Exprs {
		later[i] = expr.CanFail(e) && !expr.Volatile(e)
	}
	if !slices.Contains(later, true) {
		return nil
	}
	return later
}

// deferring splits a relation so that the columns that the function deferrable picks are computed further up the plan.
// A column i for which now[i] is set stays where it is.
func deferring(rel substrait.Rel, now []bool) split { return deferringOnly(rel, now, nil) }

// deferringOnly is like the function deferring, but also drops each column i for which used[i] is false. If the slice
// used is nil, it keeps every column.
func deferringOnly(rel substrait.Rel, now, used []bool) split {
	later := deferrable(rel)
	for i := range later {
		later[i] = later[i] && !now[i]
	}
	if !slices.Contains(later, true) {
		return whole(rel)
	}
	p := rel.(*substrait.Project)
	var computed []substrait.Expr
	compute := func(e substrait.Expr) substrait.Expr {
		computed = append(computed, e)
		return &substrait.Field{Index: len(computed) - 1, Typ: e.Type()}
	}
	passed := make([]substrait.Expr, len(p.Inputs[0].Common().Schema))
	pass := func(f *substrait.Field) substrait.Expr {
		if passed[f.Index] == nil {
			passed[f.Index] = compute(f)
		}
		return passed[f.Index]
	}
	columns := make([]substrait.Expr, len(p.Exprs))
	for i, e := range p.Exprs {
		switch _, plain := e.(*substrait.Field); {
		case used != nil && !used[i]:
		case later[i] || plain:
			columns[i] = substrait.ReplaceFields(e, pass)
		default:
			columns[i] = compute(e)
		}
	}
	return split{project(&p.Node, p.Inputs[0], computed), columns}
}

// defers reports whether the split has any deferred column.
func (s split) defers() bool {
	return slices.ContainsFunc(s.columns, func(e substrait.Expr) bool {
		_, deferred := e.(*substrait.Call)
		return deferred
	})
}

// pipelinedWith reports whether Spark would run the projection and its consumer in one generated function.
func (s split) pipelinedWith(consumer substrait.Rel) bool {
	return s.lower.Common().Pipelined && consumer.Common().Pipelined
}

// above returns a projection of the given columns over the relation consumer. The projection belongs to the same plan
// node as that relation.
func (s split) above(consumer substrait.Rel, columns []substrait.Expr) *substrait.Project {
	upper := project(consumer.Common(), consumer, columns)
	upper.Pipelined = s.pipelinedWith(consumer)
	return upper
}
