package rewrite

import (
	"slices"

	"accel/expr"
	"accel/proto/accelpb"
	"accel/substrait"
)

// pushDownFilters moves each conjunct of a filter down towards the scans: through projections that compute nothing,
// and into one side of a join. A conjunct that reads both sides of an inner join becomes part of the join's condition.
// A conjunct that can fail never moves below a join, where it would see more rows.
//
//	Filter a.k = b.k AND b.x > 5          Join on a.k = b.k
//	  Join (cross)                  =>      Scan a
//	    Scan a                              Filter b.x > 5
//	    Scan b                                Scan b
func pushDownFilters(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		if filter, ok := rel.(*substrait.Filter); ok {
			return filtered(filter.Inputs[0], substrait.Conjuncts(filter.Condition), filter.ID)
		}
		return rel
	})
}

// filtered returns input with the conjuncts applied as low in it as they can go. Each new filter gets id as the id of
// its plan node.
func filtered(input substrait.Rel, conjuncts []substrait.Expr, id int32) substrait.Rel {
	if len(conjuncts) == 0 {
		return input
	}
	switch below := input.(type) {
	case *substrait.Project:
		if onlySelects(below) {
			return substrait.WithInputs(below, filtered(below.Inputs[0], substituteAll(conjuncts, below.Exprs), id))
		}
	case *substrait.Filter:
		// Some producers of Substrait plans put the same condition both in a scan and in a filter above that scan.
		input, conjuncts = below.Inputs[0], distinct(slices.Concat(substrait.Conjuncts(below.Condition), conjuncts))
	}
	if join, ok := input.(*substrait.Join); ok {
		if input, conjuncts = pushIntoJoin(join, conjuncts, id); len(conjuncts) == 0 {
			return input
		}
	}
	node := substrait.Node{ID: id, Schema: input.Common().Schema, Inputs: []substrait.Rel{input}}
	return &substrait.Filter{Node: node, Condition: substrait.And(conjuncts)}
}

// distinct removes each expression that repeats an earlier one, in place.
func distinct(exprs []substrait.Expr) []substrait.Expr {
	seen := map[string]bool{}
	return slices.DeleteFunc(exprs, func(e substrait.Expr) bool {
		key := e.String()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// pushIntoJoin returns the join with the conjuncts that it can take, and the conjuncts that must stay above it.
func pushIntoJoin(join *substrait.Join, conjuncts []substrait.Expr, id int32) (substrait.Rel, []substrait.Expr) {
	left, right := join.Inputs[substrait.Left], join.Inputs[substrait.Right]
	width := len(left.Common().Schema)
	var onLeft, onRight, onBoth, above []substrait.Expr
	for _, e := range conjuncts {
		switch read := readBy(join, e); {
		case expr.CanFail(e) || join.Type == substrait.RightOuter || join.Type == substrait.FullOuter:
			above = append(above, e)
		case !slices.Contains(read[width:], true):
			onLeft = append(onLeft, e)
		case join.Type != substrait.Inner:
			above = append(above, e)
		case !slices.Contains(read[:width], true):
			onRight = append(onRight, e)
		default:
			onBoth = append(onBoth, e)
		}
	}
	join = substrait.WithInputs(join, filtered(left, onLeft, id), filtered(right, shifted(onRight, -width), id))
	if len(onBoth) > 0 {
		// SplitCondition appends to join.Keys. Clipping makes it copy them, since the original join shares their
		// arrays.
		join.Keys = [2][]substrait.Expr{slices.Clip(join.Keys[substrait.Left]), slices.Clip(join.Keys[substrait.Right])}
		join.SplitCondition(substrait.And(append(onBoth, substrait.Conjuncts(join.Residual)...)), width)
	}
	return join, above
}
