package rewrite

import (
	"math"

	"accel/proto/accelpb"
	"accel/substrait"
)

// pushLimitIntoSort turns a sort below a limit into a top-k, which keeps only as many rows as the limit reads.
//
//	Fetch offset 5, count 10          Fetch offset 5, count 10
//	  Project                   =>      Project
//	    Sort                              Sort limit 15
func pushLimitIntoSort(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return bottomUp(root, func(rel substrait.Rel) substrait.Rel {
		fetch, ok := rel.(*substrait.Fetch)
		if !ok || fetch.Count == substrait.NoLimit || fetch.Count > math.MaxInt64-fetch.Offset {
			return rel
		}
		return substrait.WithInputs(fetch, limited(fetch.Inputs[0], fetch.Offset+fetch.Count))
	})
}

// limited gives a limit to the sort that rel is, or that rel projects. It returns any other relation unchanged.
func limited(rel substrait.Rel, count int64) substrait.Rel {
	switch rel := rel.(type) {
	case *substrait.Project:
		return substrait.WithInputs(rel, limited(rel.Inputs[0], count))
	case *substrait.Sort:
		if rel.Limit == substrait.NoLimit {
			rel = clone(rel)
			rel.Limit = count
		}
		return rel
	}
	return rel
}
