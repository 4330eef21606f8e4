package inspect

import (
	"slices"
	"sort"

	"accel/parquet"
)

// depthsOf returns the clustering depth of each row group that has a non-null value: the number of row groups
// whose range of values overlaps its own, itself included. Ranges that only touch do not overlap, so sorted
// data has a depth of 1 even where a run of equal values spans row groups.
func depthsOf(groups []parquet.Stats) []int64 {
	groups = slices.DeleteFunc(slices.Clone(groups), func(s parquet.Stats) bool { return s.OnlyNulls })
	// points has the value of each row group whose minimum equals its maximum.
	var lows, highs, points []any
	for _, s := range groups {
		if s.Min != nil {
			lows, highs = append(lows, s.Min), append(highs, s.Max)
			if parquet.Compare(s.Min, s.Max) == 0 {
				points = append(points, s.Min)
			}
		}
	}
	for _, values := range [][]any{lows, highs, points} {
		slices.SortFunc(values, parquet.Compare)
	}
	depths := make([]int64, len(groups))
	for i, s := range groups {
		depth := len(groups)
		if s.Min != nil {
			// Subtract the row groups that do not overlap this one: those whose maximum is at most its minimum, and
			// those whose minimum is at least its maximum.
			depth -= countUpTo(highs, s.Min) + len(lows) - countBelow(lows, s.Max)
			if parquet.Compare(s.Min, s.Max) == 0 {
				// This row group holds a single value. Each row group that holds only that value was subtracted twice
				// above: once for its maximum and once for its minimum. Undo one of the two, and count this row group
				// itself.
				depth += countUpTo(points, s.Min) - countBelow(points, s.Min) + 1
			}
		}
		depths[i] = int64(depth)
	}
	return depths
}

func countBelow(sorted []any, value any) int {
	return sort.Search(len(sorted), func(i int) bool { return parquet.Compare(sorted[i], value) >= 0 })
}

func countUpTo(sorted []any, value any) int {
	return sort.Search(len(sorted), func(i int) bool { return parquet.Compare(sorted[i], value) > 0 })
}
