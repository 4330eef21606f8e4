package fallback

import (
	"slices"

	"accel/substrait"
	"accel/vector"
)

// gain ranks how much time a node saves by running natively, compared with the cost of an adapter that copies its input
// from Spark.
type gain int

const (
	// noGain is for work that mainly removes rows or columns. Spark's generated code does it for less than the cost of
	// copying the data that it removes.
	noGain gain = iota
	// lowGain is for work that is faster natively, but does not justify an adapter by itself.
	lowGain
	// highGain is for work that saves more than an adapter costs.
	highGain
)

func (n *node) gain() gain {
	best := noGain
	for _, rel := range n.rels {
		best = max(best, gainOf(rel))
	}
	return best
}

func gainOf(rel substrait.Rel) gain {
	highIf := func(condition bool, otherwise gain) gain {
		if condition {
			return highGain
		}
		return otherwise
	}
	switch rel := rel.(type) {
	case *substrait.Filter:
		// A filter of nothing but null checks does not count as removing rows. Optimizers add such a check for every
		// join key, where it seldom removes many.
		if len(slices.DeleteFunc(substrait.Conjuncts(rel.Condition), substrait.IsNullCheck)) > 0 {
			return noGain
		}
	case *substrait.Project, *substrait.Fetch:
		return noGain
	case *substrait.Write:
		return highGain
	case *substrait.Aggregate:
		return highIf(len(rel.Keys) > 0 || slices.ContainsFunc(rel.Measures, keepsWideDecimal), noGain)
	case *substrait.Sort:
		return highIf(rel.Limit == substrait.NoLimit, noGain)
	case *substrait.Exchange:
		return highIf(rel.Partitioning != substrait.Single, lowGain)
	case *substrait.Join:
		_, left := rel.Inputs[substrait.Left].(*substrait.BroadcastInput)
		_, right := rel.Inputs[substrait.Right].(*substrait.BroadcastInput)
		return highIf(!left && !right, lowGain)
	}
	return lowGain
}

// keepsWideDecimal reports whether an aggregate function's state is a decimal of more than 18 digits. Spark is slow on
// those, because it allocates a new object for the state on every row.
func keepsWideDecimal(m substrait.Measure) bool {
	state := m.Call.Typ
	if m.ToBuffer && len(state.Children) > 0 {
		state = state.Children[0]
	}
	return state.Layout() == vector.LayoutInt128
}
