package aggregate

import "accel/vector"

const (
	// cachedGroups is about what stays in a core's cache. Up to there a table always pays.
	cachedGroups = 1 << 16
	// maxDomain is the most distinct keys for which a partial aggregate keeps its table. A task
	// seldom has enough rows to meet each of more keys twice.
	maxDomain = 1 << 22
	// sampleRows is how many rows are looked at to estimate the number of distinct keys.
	sampleRows = 1 << 12
	// minReduction is the fewest rows per group for which a table pays.
	minReduction = 1.25
	// firstBypass is how many times the rows of a table that did not pay then bypass the next. It
	// doubles for as long as none does.
	firstBypass = 8
	maxBypass   = 128
	// maxPatience bounds the groups that a table may reach before it is asked to pay.
	maxPatience = 1 << 20
)

// gauge watches how well the table reduces its input.
type gauge struct {
	// rows counts what the table has taken in, and bypass what is yet to go past it.
	rows, bypass int
	backoff      int
	// patience is the number of groups before the first sample. It doubles after a table that did not
	// pay, since keys that come round in a cycle look unique until it closes.
	patience int
	// nextSample is the number of groups at which to sample again.
	nextSample    int
	sampled, hits int
}

// newGauge is the more patient, the more copies are made of each row that is output.
func newGauge(copies int) gauge {
	return gauge{patience: min(max(copies, 1)*cachedGroups, maxPatience)}
}

func (g *gauge) bypassing() bool { return g.bypass > 0 }

// stale reports whether a table has outgrown the cache with groups that will hardly be met again:
// because keys come in clusters, or because there are too many. The rows have just been inserted in
// a table that had so many groups.
func (g *gauge) stale(ids []int32, rows vector.Rows, groups int) bool {
	if groups < max(g.patience, g.nextSample) {
		return false
	}
	old := int32(groups - 2*vector.MaxRows)
	for _, row := range rows.Positions() {
		g.hits += vector.Bit(ids[row] < old)
	}
	if g.sampled += rows.Count(); g.sampled < sampleRows {
		return false
	}
	// Keys drawn evenly from a domain hit the table as often as it is a share of the domain.
	stale := g.hits*maxDomain < g.sampled*groups
	g.nextSample, g.sampled, g.hits = groups+groups/2, 0, 0
	return stale
}

// judge starts afresh after a table of so many groups, with a bypass if that did not pay.
func (g *gauge) judge(groups int) {
	next := gauge{patience: g.patience}
	if float64(g.rows) < minReduction*float64(groups) {
		next.backoff = min(max(firstBypass, 2*g.backoff), maxBypass)
		next.bypass = next.backoff * g.rows
		next.patience = min(2*g.patience, maxPatience)
	}
	*g = next
}
