package aggregate

import "accel/vector"

const (
	// cachedGroups is about the number of groups that fit in one core's cache. Up to that size, grouping is so
	// cheap that it is always worth doing.
	cachedGroups = 1 << 16
	// maxDistinctKeys is the highest estimate of the distinct keys for which a partial aggregate keeps its table.
	// With more keys than that, a task seldom has enough rows to see each key twice.
	maxDistinctKeys = 1 << 22
	// sampleRows is how many rows are looked at to estimate the number of distinct keys.
	sampleRows = 1 << 12
	// minReduction is the fewest input rows per group for which grouping is worth its cost.
	minReduction = 1.25
	// After a table that fell short of minReduction, firstBackoff times as many rows as it received pass through
	// without being grouped. The factor doubles, up to maxBackoff, with each further table that falls short.
	firstBackoff = 8
	maxBackoff   = 128
	// maxMinGroups is the upper limit of reductionMonitor.minGroups.
	maxMinGroups = 1 << 20
)

// reductionMonitor measures how much the hash table reduces the number of rows. It decides when a partial aggregate
// flushes its table, and how many rows then pass through without being grouped.
type reductionMonitor struct {
	// rows counts the rows added to the current table. rowsToPass is how many more rows are to pass through.
	rows, rowsToPass int
	backoff          int
	// minGroups is the size that the table may reach before its hit rate is first sampled. It doubles after a table
	// that did not reduce its input, because keys that repeat in a long cycle look unique until the cycle comes
	// round.
	minGroups int
	// nextSample is the number of groups at which to sample again how often an input row finds an existing group.
	nextSample    int
	sampled, hits int
}

// newReductionMonitor takes the number of times that each output row will be copied. Under a rollup, each row that
// we emit is copied once for each grouping set, so the table may grow that much larger before we give up on partial
// aggregation.
func newReductionMonitor(copies int) reductionMonitor {
	return reductionMonitor{minGroups: min(max(copies, 1)*cachedGroups, maxMinGroups)}
}

func (m *reductionMonitor) passingThrough() bool { return m.rowsToPass > 0 }

// shouldFlush reports whether the table has outgrown the cache with groups that will rarely be seen again, either
// because equal keys arrive together or because there are too many distinct keys. The slice ids has the groups of
// the rows that were just inserted, and groups is the table's size before that. A row counts as a hit only if its
// group is at least two batches old.
func (m *reductionMonitor) shouldFlush(ids []int32, rows vector.Rows, groups int) bool {
	if groups < max(m.minGroups, m.nextSample) {
		return false
	}
	old := int32(groups - 2*vector.MaxRows)
	for _, row := range rows.Positions() {
		m.hits += vector.Bit(ids[row] < old)
	}
	if m.sampled += rows.Count(); m.sampled < sampleRows {
		return false
	}
	// If keys are drawn evenly from n distinct ones, the share of sampled rows that find an existing group
	// (m.hits/m.sampled) is about groups/n. This tests whether that estimate of n exceeds maxDistinctKeys.
	flush := m.hits*maxDistinctKeys < m.sampled*groups
	m.nextSample, m.sampled, m.hits = groups+groups/2, 0, 0
	return flush
}

// recordFlush resets the monitor after a table with the given number of groups was flushed or spilled. If that
// table did not reduce its input enough, the next rows pass through.
func (m *reductionMonitor) recordFlush(groups int) {
	next := reductionMonitor{minGroups: m.minGroups}
	if float64(m.rows) < minReduction*float64(groups) {
		next.backoff = min(max(firstBackoff, 2*m.backoff), maxBackoff)
		next.rowsToPass = next.backoff * m.rows
		next.minGroups = min(2*m.minGroups, maxMinGroups)
	}
	*m = next
}
