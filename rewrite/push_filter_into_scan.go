package rewrite

import (
	"accel/expr"
	"accel/operators"
	"accel/proto/accelpb"
	"accel/substrait"
)

// pushFilterIntoScan moves the leading conjuncts of a filter into the scan directly below it. The scan skips row
// groups and pages by those conjuncts, and decodes the other columns only for the rows that pass.
//
// The scan evaluates its conjuncts in any order, so the pass stops at the first conjunct that can fail or that Spark
// must evaluate. The filter stays in the plan even if it has no condition left, so that its node reports metrics.
//
//	Filter #0 > 5 AND 10 / #1 > 2 AND #2 = 1          Filter 10 / #1 > 2 AND #2 = 1
//	  Scan                                      =>      Scan where #0 > 5
func pushFilterIntoScan(root substrait.Rel, settings *accelpb.Settings) substrait.Rel {
	nativeOnly := &accelpb.Settings{Disabled: settings.GetDisabled()}
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		filter, ok := rel.(*substrait.Filter)
		if !ok {
			return rel
		}
		scan, ok := filter.Inputs[0].(*substrait.Scan)
		if !ok {
			return rel
		}
		runsNatively := func(conjunct substrait.Expr) bool {
			_, err := operators.Check(nativeOnly, &substrait.Filter{Node: filter.Node, Condition: conjunct})
			return err == nil
		}
		conjuncts, pushed := substrait.Conjuncts(filter.Condition), 0
		for pushed < len(conjuncts) && !expr.CanFail(conjuncts[pushed]) && runsNatively(conjuncts[pushed]) {
			pushed++
		}
		scan = clone(scan)
		if pushed < len(conjuncts) && runsNatively(conjuncts[pushed]) {
			scan.NextCondition = conjuncts[pushed]
		}
		filter = substrait.WithInputs(filter, scan)
		if pushed > 0 {
			scan.Filter, filter.Condition = substrait.And(conjuncts[:pushed]), substrait.And(conjuncts[pushed:])
		}
		return filter
	})
}
