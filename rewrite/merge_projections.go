package rewrite

import (
	"accel/proto/accelpb"
	"accel/substrait"
)

// mergeProjections removes a projection that computes nothing when another projection reads it. The upper projection
// then shows which columns of the input are really used.
//
//	Project #0 + 1                    Project #7 + 1
//	  Project #7, #3, #5      =>        Scan
//	    Scan
func mergeProjections(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		upper, ok := rel.(*substrait.Project)
		if !ok {
			return rel
		}
		lower, ok := upper.Inputs[0].(*substrait.Project)
		if !ok || !onlySelects(lower) {
			return rel
		}
		return project(&upper.Node, lower.Inputs[0], substituteAll(upper.Exprs, lower.Exprs))
	})
}
