package rewrite

import (
	"slices"

	"accel/expr/aggregates"
	"accel/proto/accelpb"
	"accel/substrait"
)

// caseToFilter speeds up the aggregates with which queries pivot. The CASE would build a column that is mostly null,
// and the aggregate would then look for its values. A filter passes just their rows.
//
//	Aggregate sum(CASE WHEN #0 = 1 THEN #1 END)   =>   Aggregate sum(#1) FILTER (WHERE #0 = 1)
func caseToFilter(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		aggregate, ok := rel.(*substrait.Aggregate)
		if !ok {
			return rel
		}
		aggregate = clone(aggregate)
		aggregate.Measures = slices.Clone(aggregate.Measures)
		for i, m := range aggregate.Measures {
			if m.FromBuffer || m.Filter != nil || len(m.Call.Args) != 1 || !aggregates.Lookup(m.Call.Name).SkipsNulls {
				continue
			}
			if condition, value := asConditional(m.Call.Args[0]); condition != nil {
				aggregate.Measures[i].Call, aggregate.Measures[i].Filter = withArgument(m.Call, value), condition
			}
		}
		return aggregate
	})
}

// asConditional returns nil, unless e equals value where condition is true, and is null elsewhere. It looks inside
// unscaled_value, which Spark puts around a decimal that it sums.
func asConditional(e substrait.Expr) (condition, value substrait.Expr) {
	call, ok := e.(*substrait.Call)
	switch {
	case ok && call.Name == "unscaled_value":
		condition, value = asConditional(call.Args[0])
		return condition, withArgument(call, value)
	case ok && call.Name == substrait.Case && len(call.Args) == 3 && call.Args[1].Type().Equal(call.Typ):
		if otherwise, ok := call.Args[2].(*substrait.Literal); ok && otherwise.Value == nil {
			return call.Args[0], call.Args[1]
		}
	}
	return nil, nil
}

func withArgument(call *substrait.Call, arg substrait.Expr) *substrait.Call {
	changed := *call
	changed.Args = []substrait.Expr{arg}
	return &changed
}
