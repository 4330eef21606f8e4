package inspect

import (
	"slices"
	"sort"
)

// depthsOf returns the clustering depth of each row group that has a non-null value: the number of row groups
// whose range of values overlaps its own, itself included. Ranges that only touch do not overlap, so sorted
// data has a depth of 1 even where a run of equal values spans row groups.
func depthsOf(groups []span) []int64 {
	groups = slices.DeleteFunc(slices.Clone(groups), func(s span) bool { return s.onlyNulls })
	var lows, highs, points []value
	for _, s := range groups {
		if s.bounded {
			lows, highs = append(lows, s.low), append(highs, s.high)
			if s.isPoint() {
				points = append(points, s.low)
			}
		}
	}
	for _, values := range [][]value{lows, highs, points} {
		slices.SortFunc(values, value.compare)
	}
	depths := make([]int64, len(groups))
	for i, s := range groups {
		depth := len(groups)
		if s.bounded {
			depth -= countUpTo(highs, s.low) + len(lows) - countBelow(lows, s.high)
			if s.isPoint() {
				// Each row group that holds only this same value was subtracted twice, as below and as above.
				// Add one of those back, and count this row group itself.
				depth += countUpTo(points, s.low) - countBelow(points, s.low) + 1
			}
		}
		depths[i] = int64(depth)
	}
	return depths
}

func countBelow(sorted []value, v value) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i].compare(v) >= 0 })
}

func countUpTo(sorted []value, v value) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i].compare(v) > 0 })
}
