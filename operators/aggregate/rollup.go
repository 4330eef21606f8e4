package aggregate

import (
	"slices"

	"accel/substrait"
	"accel/vector"
)

// GroupFirst rewrites a partial aggregate of grouping sets, one of which has all the keys, so that
// rows are grouped by that set before they are copied for the others. It returns nil for any other
// aggregate, and where the detour could change a result.
func GroupFirst(rel *substrait.Aggregate) *substrait.Aggregate {
	expand, ok := rel.Inputs[0].(*substrait.Expand)
	if !ok || !rel.Partial || len(expand.Projections) < 2 {
		return nil
	}
	finest := &substrait.Aggregate{Node: substrait.Node{ID: rel.ID, Inputs: expand.Inputs}, Partial: true, Copies: len(expand.Projections)}
	sets := keysOfSets(rel, expand, finest)
	if sets == nil {
		return nil
	}
	finest.Schema = substrait.TypesOf(finest.Keys)
	merge := &substrait.Aggregate{Node: rel.Node, Keys: substrait.Fields(rel.Schema[:len(rel.Keys)]), Partial: true}
	buffers := substrait.Fields(rel.Schema)[len(rel.Keys):]
	for _, m := range rel.Measures {
		before, same := belowExpand(m, expand)
		if !same || !regroups(before) {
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
	merge.Inputs = []substrait.Rel{&substrait.Expand{
		Node: substrait.Node{ID: expand.ID, Schema: rel.Schema, Inputs: []substrait.Rel{finest}}, Projections: sets,
	}}
	return merge
}

// keysOfSets gives finest the columns that any set groups by, and returns each set's keys in terms of
// those. It returns nil unless some set has them all.
func keysOfSets(rel *substrait.Aggregate, expand *substrait.Expand, finest *substrait.Aggregate) (sets [][]substrait.Expr) {
	widest := 0
	for _, projection := range expand.Projections {
		if slices.ContainsFunc(projection, isCall) || slices.ContainsFunc(rel.Keys, isCall) {
			return nil
		}
		var keys []substrait.Expr
		own := map[int]bool{}
		for _, key := range rel.Keys {
			keys = append(keys, substrait.ReplaceFields(through(projection, key), func(f *substrait.Field) substrait.Expr {
				at := slices.IndexFunc(finest.Keys, func(e substrait.Expr) bool { return e.String() == f.String() })
				if at < 0 {
					at, finest.Keys = len(finest.Keys), append(finest.Keys, f)
				}
				own[at] = true
				return &substrait.Field{Index: at, Typ: f.Typ}
			}))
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

// through restates an expression of a projection's columns in terms of its input's.
func through(projection []substrait.Expr, e substrait.Expr) substrait.Expr {
	return substrait.ReplaceFields(e, func(f *substrait.Field) substrait.Expr { return projection[f.Index] })
}

// belowExpand restates a measure in terms of an expand's input, if all projections agree on that.
func belowExpand(m substrait.Measure, expand *substrait.Expand) (_ substrait.Measure, same bool) {
	first := expand.Projections[0]
	for _, other := range expand.Projections[1:] {
		for _, e := range []substrait.Expr{m.Call, m.Filter} {
			if e != nil && through(first, e).String() != through(other, e).String() {
				return m, false
			}
		}
	}
	m.Call, m.Filter = through(first, m.Call).(*substrait.Call), through(first, m.Filter)
	return m, true
}

// regroups reports whether a measure's rows may be merged in any order. Floats round, sums of the widest
// types may overflow on the way, and the extremes of floats have ties. An average adds in a double,
// whose rounding past 2^53 would show in the result for a small decimal.
func regroups(m substrait.Measure) bool {
	if m.FromBuffer || !m.ToBuffer || len(m.Call.Args) == 0 {
		return false
	}
	arg := m.Call.Args[0]
	switch t := arg.Type(); m.Call.Name {
	case "count":
		return true
	case "min", "max":
		return !t.Nested() && t.Kind != vector.Float32 && t.Kind != vector.Float64
	case "sum", "avg":
		call, _ := arg.(*substrait.Call)
		return t.Kind == vector.Int8 || t.Kind == vector.Int16 || t.Kind == vector.Int32 ||
			t.Kind == vector.Decimal && t.Precision <= safePrecision ||
			call != nil && call.Name == "unscaled_value" && m.Call.Name == "sum"
	}
	return false
}

// safePrecision is the widest decimal whose sum gets its ten more digits.
const safePrecision = 28
