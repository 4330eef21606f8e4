package rewrite

import (
	"slices"

	"accel/substrait"
)

// This file has the helpers with which passes walk, copy and edit a plan.

// bottomUp applies rule to every relation, inputs first. A rule returns its argument to leave a relation alone.
func bottomUp(rel substrait.Rel, rule func(substrait.Rel) substrait.Rel) substrait.Rel {
	return rule(substrait.MapInputs(rel, func(input substrait.Rel) substrait.Rel { return bottomUp(input, rule) }))
}

// topDown applies rule to a relation, and then to the inputs of the relation that the rule returns.
func topDown(rel substrait.Rel, rule func(substrait.Rel) substrait.Rel) substrait.Rel {
	return substrait.MapInputs(rule(rel), func(input substrait.Rel) substrait.Rel { return topDown(input, rule) })
}

// clone returns a shallow copy of a relation. A pass may assign to the copy's fields, but its slices are still shared.
func clone[R substrait.Rel](rel R) R { return substrait.WithInputs(rel, rel.Common().Inputs...) }

// project returns a projection of input that belongs to the same plan node as owner.
func project(owner *substrait.Node, input substrait.Rel, exprs []substrait.Expr) *substrait.Project {
	node := *owner
	node.Schema, node.Inputs = substrait.TypesOf(exprs), []substrait.Rel{input}
	return &substrait.Project{Node: node, Exprs: exprs}
}

// substitute replaces each reference to column i with columns[i].
func substitute(e substrait.Expr, columns []substrait.Expr) substrait.Expr {
	return substrait.ReplaceFields(e, func(f *substrait.Field) substrait.Expr { return columns[f.Index] })
}

func substituteAll(exprs, columns []substrait.Expr) []substrait.Expr {
	replaced := make([]substrait.Expr, len(exprs))
	for i, e := range exprs {
		replaced[i] = substitute(e, columns)
	}
	return replaced
}

// shifted adds an offset to the index of every column reference.
func shifted(exprs []substrait.Expr, offset int) []substrait.Expr {
	moved := slices.Clone(exprs)
	for i, e := range exprs {
		moved[i] = substrait.ReplaceFields(e, func(f *substrait.Field) substrait.Expr {
			return &substrait.Field{Index: f.Index + offset, Typ: f.Typ}
		})
	}
	return moved
}

// readBy returns a flag for each column of rel, which is true if one of the expressions reads that column.
func readBy(rel substrait.Rel, exprs ...substrait.Expr) []bool {
	read := make([]bool, len(rel.Common().Schema))
	substrait.MarkColumns(read, exprs...)
	return read
}

// onlySelects reports whether a projection computes nothing: each output is an input column, or a struct field within
// one. Such expressions cost nothing and cannot fail, so they may be copied into other relations freely.
func onlySelects(p *substrait.Project) bool {
	return !slices.ContainsFunc(p.Exprs, func(e substrait.Expr) bool {
		for parent, _, ok := substrait.AsStructField(e); ok; parent, _, ok = substrait.AsStructField(e) {
			e = parent
		}
		return substrait.IsComputed(e)
	})
}
