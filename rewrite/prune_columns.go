package rewrite

import (
	"slices"

	"accel/proto/accelpb"
	"accel/substrait"
)

// pruneColumns tells each scan, join and generate which of its output columns are read, so that it does not decode or
// copy the others. Schemas do not change: an unread column is output as a constant null. The pass looks at a
// projection and the filters directly below it. Any other relation counts as reading all of its input. It also
// prunes within VARIANT columns: see pruneVariants.
//
//	Project #0                  Project #0
//	  Filter #2 > 5       =>      Filter #2 > 5
//	    Join                        Join, needed #0 and #2
func pruneColumns(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(pruneVariantsBelow(root), func(rel substrait.Rel) substrait.Rel {
		p, ok := rel.(*substrait.Project)
		if !ok {
			return rel
		}
		return substrait.MapInputs(p, func(input substrait.Rel) substrait.Rel {
			return needing(input, readBy(input, p.Exprs...))
		})
	})
}

// needing returns rel with a record of which of its columns are needed, if its operator can make use of that.
func needing(rel substrait.Rel, needed []bool) substrait.Rel {
	if !slices.Contains(needed, false) {
		return rel
	}
	switch rel := rel.(type) {
	case *substrait.Filter:
		substrait.MarkColumns(needed, rel.Condition)
		return substrait.MapInputs(rel, func(input substrait.Rel) substrait.Rel { return needing(input, needed) })
	case *substrait.Scan:
		rel = clone(rel)
		rel.Needed = needed
		return rel
	case *substrait.Join:
		rel = clone(rel)
		rel.Needed = needed
		return rel
	case *substrait.Generate:
		rel = clone(rel)
		rel.Needed = needed
		return rel
	}
	return rel
}
