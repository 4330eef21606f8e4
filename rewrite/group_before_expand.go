package rewrite

import (
	"slices"

	"accel/expr/aggregates"
	"accel/proto/accelpb"
	"accel/substrait"
)

// maxCascadedSets limits the grouping sets that get a hash table and output buffers of their own.
const maxCascadedSets = 32

// groupBeforeExpand speeds up the partial aggregate of a rollup or a cube. Spark copies every input row once for each
// grouping set. This pass first groups the rows by all the keys, and copies those groups instead, which are usually
// far fewer. It applies only if one grouping set has all the keys, and if merging in two steps cannot change a result.
//
//	Aggregate sum(x) by a, b, id                Aggregate merge(sum) by a, b, id
//	  Expand [a, b, x, 0],                        Expand [a, b, 0, sum],
//	         [a, null, x, 1]              =>             [a, null, 1, sum]
//	    Scan                                        Aggregate sum(x) by a, b
//	                                                  Scan
//
// Up to maxCascadedSets sets are not even copied. The expand then yields only the finest set, and the aggregate above
// it computes each of the others from the groups of a finer one; see substrait.Aggregate.Coarser.
func groupBeforeExpand(root substrait.Rel, _ *accelpb.Settings) substrait.Rel {
	return topDown(root, func(rel substrait.Rel) substrait.Rel {
		if aggregate, ok := rel.(*substrait.Aggregate); ok && groupingSetsOf(aggregate) != nil {
			if rewritten := inTwoSteps(aggregate); rewritten != nil {
				return rewritten
			}
		}
		return rel
	})
}

// inTwoSteps returns the rewritten aggregate, or nil if the pass does not apply.
func inTwoSteps(rel *substrait.Aggregate) *substrait.Aggregate {
	expand, ok := rel.Inputs[0].(*substrait.Expand)
	if !ok || !rel.Partial || len(expand.Projections) < 2 {
		return nil
	}
	finest := &substrait.Aggregate{
		Node: substrait.Node{ID: rel.ID, Inputs: expand.Inputs}, Partial: true, Copies: len(expand.Projections),
	}
	sets := keysOfSets(rel, expand, finest)
	if sets == nil {
		return nil
	}
	finest.Schema = substrait.TypesOf(finest.Keys)
	merge := &substrait.Aggregate{Node: rel.Node, Keys: substrait.Fields(rel.Schema[:len(rel.Keys)]), Partial: true}
	buffers := substrait.Fields(rel.Schema)[len(rel.Keys):]
	for _, m := range rel.Measures {
		before, same := belowExpand(m, expand)
		if !same || !mergesInAnyOrder(before) {
			return nil
		}
		call, width := *m.Call, len(m.Call.Typ.Children)
		call.Args, buffers = buffers[:width], buffers[width:]
		finest.Measures, finest.Schema = append(finest.Measures, before), append(finest.Schema, m.Call.Typ.Children...)
		merge.Measures = append(merge.Measures, substrait.Measure{Call: &call, FromBuffer: true, ToBuffer: true})
	}
	for i, keys := range sets {
		sets[i] = append(keys, substrait.Fields(finest.Schema)[len(finest.Keys):]...)
	}
	if len(sets) <= maxCascadedSets {
		sets, merge.Coarser = inCascade(sets, len(rel.Keys))
		finest.Copies = 0
	}
	merge.Inputs = []substrait.Rel{&substrait.Expand{
		Node: substrait.Node{ID: expand.ID, Schema: rel.Schema, Inputs: []substrait.Rel{finest}}, Projections: sets,
	}}
	return merge
}

// inCascade takes a projection for each grouping set, whose first columns are its keys. It returns the projection of
// the set with the most columns, and derives each other set from the narrowest earlier one that has all its columns.
func inCascade(sets [][]substrait.Expr, keys int) (finest [][]substrait.Expr, coarser []substrait.GroupingSet) {
	// positions maps each column that a set groups by to its place among the keys.
	positions := func(set []substrait.Expr) map[int]int {
		found := map[int]int{}
		for at, key := range set[:keys] {
			if field, ok := key.(*substrait.Field); ok {
				found[field.Index] = at
			}
		}
		return found
	}
	slices.SortStableFunc(sets, func(a, b []substrait.Expr) int { return len(positions(b)) - len(positions(a)) })
	for i, set := range sets[1:] {
		for from := i; len(coarser) == i; from-- {
			finer, complete := positions(sets[from]), true
			inFiner := func(f *substrait.Field) substrait.Expr {
				at, found := finer[f.Index]
				complete = complete && found
				return &substrait.Field{Index: at, Typ: f.Typ}
			}
			derived := substrait.GroupingSet{From: from}
			for _, key := range set[:keys] {
				derived.Keys = append(derived.Keys, substrait.ReplaceFields(key, inFiner))
			}
			if complete {
				coarser = append(coarser, derived)
			}
		}
	}
	return sets[:1], coarser
}

// keysOfSets sets the keys of finest, the new aggregate below the expand, to all the input columns that any grouping
// set groups by. It returns each set's keys in terms of that aggregate's output, or nil unless one of the sets groups
// by all those columns.
func keysOfSets(
	rel *substrait.Aggregate, expand *substrait.Expand, finest *substrait.Aggregate,
) (sets [][]substrait.Expr) {
	widest := 0
	for _, projection := range expand.Projections {
		if slices.ContainsFunc(projection, isCall) || slices.ContainsFunc(rel.Keys, isCall) {
			return nil
		}
		var keys []substrait.Expr
		own := map[int]bool{}
		inFinest := func(f *substrait.Field) substrait.Expr {
			at := slices.IndexFunc(finest.Keys, func(e substrait.Expr) bool { return e.String() == f.String() })
			if at < 0 {
				at, finest.Keys = len(finest.Keys), append(finest.Keys, f)
			}
			own[at] = true
			return &substrait.Field{Index: at, Typ: f.Typ}
		}
		for _, key := range rel.Keys {
			keys = append(keys, substrait.ReplaceFields(substitute(key, projection), inFinest))
		}
		sets, widest = append(sets, keys), max(widest, len(own))
	}
	if widest == 0 || widest < len(finest.Keys) {
		return nil
	}
	return sets
}

func isCall(e substrait.Expr) bool {
	_, ok := e.(*substrait.Call)
	return ok
}

// belowExpand restates a measure (a call of an aggregate function) in terms of the expand's input. same is false if the
// projections give the measure different arguments or filters.
func belowExpand(m substrait.Measure, expand *substrait.Expand) (_ substrait.Measure, same bool) {
	first := expand.Projections[0]
	for _, other := range expand.Projections[1:] {
		for _, e := range []substrait.Expr{m.Call, m.Filter} {
			if e != nil && substitute(e, first).String() != substitute(e, other).String() {
				return m, false
			}
		}
	}
	m.Call, m.Filter = substitute(m.Call, first).(*substrait.Call), substitute(m.Filter, first)
	return m, true
}

// mergesInAnyOrder reports whether an aggregate call turns input rows into an aggregation buffer, and has the same
// result however those rows are grouped and ordered. A sum of doubles does not, for example, because it rounds
// differently in each order.
func mergesInAnyOrder(m substrait.Measure) bool {
	return !m.FromBuffer && m.ToBuffer && aggregates.IsOrderIndependent(m.Call)
}
