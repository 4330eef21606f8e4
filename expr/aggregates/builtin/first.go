package builtin

import (
	"fmt"

	"accel/expr/aggregates"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "first", Arguments: "any",
		Options:  "ignore_nulls",
		PicksRow: aggregates.FirstRow,
		Bind:     func(b *aggregates.Binder) (aggregates.Outputs, error) { return bindFirstOrLast(b, true) },
		Summary:  "The first value in input order; with option ignore_nulls, the first that is not null.",
	})
	aggregates.Register(aggregates.Function{
		Name: "last", Arguments: "any",
		Options:  "ignore_nulls",
		PicksRow: aggregates.LastRow,
		Bind:     func(b *aggregates.Binder) (aggregates.Outputs, error) { return bindFirstOrLast(b, false) },
		Summary:  "The last value in input order; with option ignore_nulls, the last that is not null.",
	})
}

// bindFirstOrLast follows Spark's First and Last. The buffer is the value, and a flag that says whether the group
// has had one.
func bindFirstOrLast(b *aggregates.Binder, first bool) (aggregates.Outputs, error) {
	if !b.HasArgumentCount(1, 2) {
		return b.Unsupported()
	}
	candidates := b.AllRows()
	if b.Merging {
		candidates = b.Where(b.Argument(1), true)
	} else if b.BoolOption("ignore_nulls") {
		candidates = b.NonNull(b.Argument(0))
	}
	var value aggregates.Output
	if first {
		chosen := firstRows(b, candidates)
		value = b.LastValue(b.ArgumentAt(0, chosen), chosen)
	} else {
		value = b.LastValue(b.Argument(0), candidates)
	}
	valueSet := b.PresenceFlag(b.Presence(candidates), true)
	return aggregates.Outputs{Buffer: []aggregates.Output{value, valueSet}, Result: value}, nil
}

// firstRows narrows a selection to the rows that are the first of their group, over all batches.
func firstRows(b *aggregates.Binder, f *aggregates.Selection) *aggregates.Selection {
	name := fmt.Sprint("first of ", f)
	return aggregates.Share(b, func() *aggregates.Selection {
		taken := aggregates.NewFixedState[bool](b, 1)
		return b.NewStatefulSelection(name, func(buf []int32) []int32 {
			taken, ids, n := taken.Values, b.GroupIDs(), 0
			for _, row := range f.Rows {
				at := &taken[ids[row]]
				buf[n] = row
				n += vector.Bit(!*at)
				*at = true
			}
			return buf[:n]
		})
	}, name)
}
