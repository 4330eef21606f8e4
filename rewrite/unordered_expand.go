package rewrite

import (
	"accel/proto/accelpb"
	"accel/substrait"
)

// unorderedExpand frees an expand from Spark's row order when an aggregate of grouping sets reads it.
//
// Spark's ExpandExec outputs all the copies of one row before the next row, and matching that order means copying
// every value. An unordered expand outputs a whole batch for one projection after another, and copies nothing. The
// aggregate cannot tell the difference if each projection feeds its own groups, because every group then still sees
// its rows in input order, which first() and collect_list() depend on.
//
//	Aggregate by #0, #1                       Aggregate by #0, #1
//	  Expand [#0, 0], [null, 1]       =>        Expand [#0, 0], [null, 1], unordered
func unorderedExpand(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		aggregate, ok := rel.(*substrait.Aggregate)
		if !ok {
			return rel
		}
		expand := groupingSetsOf(aggregate)
		if expand == nil {
			return rel
		}
		expand = clone(expand)
		expand.Unordered = true
		if between, ok := aggregate.Inputs[0].(*substrait.Project); ok {
			return substrait.WithInputs(aggregate, substrait.WithInputs(between, expand))
		}
		return substrait.WithInputs(aggregate, expand)
	})
}

// groupingSetsOf returns the expand that an aggregate reads, directly or through one projection, if a grouping key
// tells the expand's projections apart, as spark_grouping_id does. Otherwise it returns nil.
func groupingSetsOf(aggregate *substrait.Aggregate) *substrait.Expand {
	input, keys := aggregate.Inputs[0], aggregate.Keys
	if between, ok := input.(*substrait.Project); ok {
		input, keys = between.Inputs[0], substituteAll(keys, between.Exprs)
	}
	expand, ok := input.(*substrait.Expand)
	if !ok {
		return nil
	}
	for _, key := range keys {
		if field, ok := key.(*substrait.Field); ok && isGroupingID(expand, field.Index) {
			return expand
		}
	}
	return nil
}

// isGroupingID reports whether a column is a different integer literal in each projection.
func isGroupingID(expand *substrait.Expand, column int) bool {
	ids := map[any]bool{}
	for _, projection := range expand.Projections {
		if literal, ok := projection[column].(*substrait.Literal); ok {
			switch literal.Value.(type) {
			case int32, int64:
				ids[literal.Value] = true
			}
		}
	}
	return len(ids) == len(expand.Projections)
}
