package rewrite

import (
	"slices"

	"accel/operators"
	"accel/proto/accelpb"
	"accel/substrait"
)

// deferColumns moves each computed column that can fail up the plan, to the place where it is first used.
//
// Spark's generated code evaluates columns lazily in the same way (CodegenSupport.consume), so it never raises an error
// for a row that is dropped before the column is used. Queries rely on that. This one must not divide by zero:
//
//	SELECT k, sum(clicks) / sum(views) FROM ads GROUP BY k HAVING sum(views) > 0
//
//	Filter #2 > 0                          Project #0, #1 / #2, #2
//	  Project #0, #1 / #2, #2      =>        Filter #2 > 0
//	    Aggregate                              Project #0, #1, #2
//	                                             Aggregate
//
// A column always moves above a filter or a limit. It moves above a join, or into another expression, only if Spark
// would run both nodes in one generated function, because that move changes how many times the column is computed.
func deferColumns(root substrait.Rel, settings *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel { return deferInputColumns(rel, settings) })
}

// deferInputColumns takes the columns that a projection below rel computes and that can fail or contain a host
// expression, and moves their computation into rel, or above it.
func deferInputColumns(rel substrait.Rel, settings *accelpb.Settings) substrait.Rel {
	if !slices.ContainsFunc(rel.Common().Inputs, func(input substrait.Rel) bool { return deferrable(input) != nil }) {
		return rel
	}
	switch rel := rel.(type) {
	case *substrait.Project:
		return intoProject(rel, settings)
	case *substrait.Filter:
		return pastFilter(rel)
	case *substrait.Fetch:
		return pastFetch(rel)
	case *substrait.Join:
		return pastJoin(rel)
	}
	return rel
}

// intoProject inlines each input column that can fail or contains a host expression, if the projection uses it once. If
// that use is in one branch of a CASE, only the rows that take the branch compute the column. A column that is used
// twice is computed beforehand, as Spark's ProjectExec.usedInputs has it.
func intoProject(rel *substrait.Project, settings *accelpb.Settings) substrait.Rel {
	input := rel.Inputs[0]
	used, now := readBy(input), readBy(input)
	inlines := rel.Pipelined && input.Common().Pipelined
	if !inlines && rel.Pipelined && deferrable(rel) != nil {
		return rel // Merging would keep the parent from deferring this projection's own columns.
	}
	for _, e := range rel.Exprs {
		_, passed := e.(*substrait.Field)
		substrait.Walk(e, func(e substrait.Expr) {
			if f, ok := e.(*substrait.Field); ok {
				used[f.Index], now[f.Index] = true, used[f.Index] || !passed && !inlines
			}
		})
	}
	// Spark's optimizer removes unused columns, except in the job that samples the bounds for range partitioning. There
	// Spark computes them and raises their errors, so an unused column is computed here too.
	for i, later := range deferrable(input) {
		if later && !used[i] {
			used[i], now[i] = true, true
		}
	}
	s := deferringOnly(input, now, used)
	if s.lower == input {
		return rel
	}
	merged := project(&rel.Node, s.lower, substituteAll(rel.Exprs, s.columns))
	merged.Pipelined = inlines
	// The merged projection may not build, because a host expression can refuse an argument that can fail.
	if _, err := operators.Check(settings, merged); err != nil {
		return rel
	}
	return merged
}

// pastFilter splits a filter so that each input column that can fail or contains a host expression is computed just
// before the first conjunct that reads it. As in Spark's FilterExec, an IS NOT NULL check on such a column runs
// together with that conjunct, or last if no other conjunct reads the column.
func pastFilter(rel *substrait.Filter) substrait.Rel {
	input := rel.Inputs[0]
	pending := deferrable(input)
	var conjuncts, nullChecks []substrait.Expr
	waits := func(conjunct substrait.Expr) bool { return overlap(readBy(input, conjunct), pending) }
	for _, conjunct := range substrait.Conjuncts(rel.Condition) {
		switch {
		case !substrait.IsNullCheck(conjunct):
			conjuncts = append(conjuncts, conjunct)
		case waits(conjunct):
			nullChecks = append(nullChecks, conjunct)
		default:
			conjuncts = slices.Insert(conjuncts, 0, conjunct)
		}
	}
	for len(conjuncts)+len(nullChecks) > 0 {
		if len(conjuncts) == 0 {
			conjuncts, nullChecks = nullChecks[:1], nullChecks[1:]
		}
		now := readBy(input, conjuncts[0])
		for i := range pending {
			pending[i] = pending[i] && !now[i]
		}
		ready := len(conjuncts)
		if next := slices.IndexFunc(conjuncts, waits); next >= 0 {
			ready = next
		}
		step := slices.Concat(conjuncts[:ready], slices.DeleteFunc(slices.Clone(nullChecks), waits))
		conjuncts = conjuncts[ready:]
		nullChecks = slices.DeleteFunc(nullChecks, func(check substrait.Expr) bool { return !waits(check) })

		s := deferring(input, now)
		filter := substrait.WithInputs(rel, s.lower)
		filter.Schema, filter.Condition = s.lower.Common().Schema, substitute(substrait.And(step), s.columns)
		if input = filter; s.defers() {
			input = s.above(filter, s.columns)
		}
	}
	return input
}

func overlap(a, b []bool) bool {
	for i := range a {
		if a[i] && b[i] {
			return true
		}
	}
	return false
}

func pastFetch(rel *substrait.Fetch) substrait.Rel {
	s := deferring(rel.Inputs[0], readBy(rel.Inputs[0]))
	fetch := substrait.WithInputs(rel, s.lower)
	fetch.Schema = s.lower.Common().Schema
	return s.above(fetch, s.columns)
}

// pastJoin takes the columns of a broadcast join's probe side that can fail or contain a host expression, and computes
// them above the join instead, except for the columns that the join's keys or condition read.
func pastJoin(rel *substrait.Join) substrait.Rel {
	side := substrait.Left
	if rel.Build == substrait.Left {
		side = substrait.Right
	}
	if !neverNullExtended(rel, side) {
		return rel
	}
	width := len(rel.Inputs[substrait.Left].Common().Schema)
	inCondition := make([]bool, width+len(rel.Inputs[substrait.Right].Common().Schema))
	substrait.MarkColumns(inCondition, rel.Residual)
	now := [2][]bool{inCondition[:width], inCondition[width:]}[side]
	substrait.MarkColumns(now, rel.Keys[side]...)
	s := deferring(rel.Inputs[side], now)
	if !s.defers() || !s.pipelinedWith(rel) {
		return rel
	}
	sides := [2]split{whole(rel.Inputs[substrait.Left]), whole(rel.Inputs[substrait.Right])}
	sides[side] = s
	left, right := sides[substrait.Left], sides[substrait.Right]
	leftSchema := left.lower.Common().Schema
	columns := slices.Concat(left.columns, shifted(right.columns, len(leftSchema)))

	join := substrait.WithInputs(rel, left.lower, right.lower)
	join.Keys[side], join.Residual = substituteAll(rel.Keys[side], s.columns), substitute(rel.Residual, columns)
	// In the join's output, the left columns are followed by the right columns, or by the flag of an existence join, or
	// by nothing.
	rest := rel.Schema[len(left.columns):]
	if side == substrait.Right {
		rest = right.lower.Common().Schema
	} else {
		columns = slices.Concat(left.columns, shifted(substrait.Fields(rest), len(leftSchema)))
	}
	join.Schema = slices.Concat(leftSchema, rest)
	return s.above(join, columns)
}

// neverNullExtended reports whether the join never outputs nulls in place of a row from the given side. Only then does
// an expression on that side's columns have the same value above the join as below it.
func neverNullExtended(join *substrait.Join, side substrait.Side) bool {
	switch join.Type {
	case substrait.Inner:
		return true
	case substrait.FullOuter:
		return false
	case substrait.RightOuter:
		return side == substrait.Right
	}
	return side == substrait.Left
}
