package rewrite

import (
	"slices"

	"accel/proto/accelpb"
	"accel/sortkey"
	"accel/substrait"
)

// rankBeforeSort tells a sort that only the first few rows of each window partition are wanted, so that most of the
// others can be dropped before they are sorted.
//
//	GroupLimit 3 by #0, ordered by #1          GroupLimit 3 by #0, ordered by #1
//	  Sort #0, #1                       =>       Sort #0, #1, for that limit
func rankBeforeSort(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		limit, ok := rel.(*substrait.GroupLimit)
		if !ok {
			return rel
		}
		keys := slices.Concat(limit.Partition, sortkey.Exprs(limit.Order))
		sort, ok := limit.Inputs[0].(*substrait.Sort)
		if !ok || sort.Limit != substrait.NoLimit || slices.ContainsFunc(keys, substrait.IsComputed) {
			return rel
		}
		sort = clone(sort)
		sort.GroupLimit = limit
		return substrait.WithInputs(limit, sort)
	})
}
