package join

import (
	"cmp"
	"context"

	"accel/vector"
)

// This file runs the semi, anti and existence joins that have a residual (a condition beyond the equality of keys). For
// each left row, such a join searches the right rows with the same key, its candidates, for one match.
//
// Spark stops at the first match (HashJoin.semiJoin, SortMergeJoinExec), so it neither spends time on the later pairs
// nor raises their errors. But which pair comes first depends on its join strategy. A sort-merge or nested-loop join
// visits the right rows in input order, a hash join may visit the latest first, and after a shuffle or an aggregate the
// input order itself can differ from ours. So here a match anywhere wins over an error, and an error is raised only for
// a row that has no match. Spark fails on such a row in any order.

// The two ends from which the range of table rows with a probe row's key can be searched.
const front, back = 0, 1

// searchRight looks for one match for each left row in p.hits, among the range of right rows in the table that have its
// key (its candidates). It works in rounds, which take candidates from the front and from the back of each range in
// turn: 1, 1, 2, 2, 4, 4 and so on, for each row that has no match yet. A row thus costs at most four times what it
// would cost Spark, whichever end Spark starts from.
//
// If a round raises an error, the failing pair may lie beyond a match. So that end is tried again with one candidate
// for each row. If that fails too, the search goes on from the other end only.
func (p *prober) searchRight() error {
	quotas := [2]int{1, 1}
	for end := front; p.dropDecided(); end = front + back - end {
		quota := &quotas[end]
		if quotas == [2]int{} {
			return p.searchRowByRow()
		} else if *quota == 0 {
			continue
		}
		switch err := p.searchRound(end, int32(*quota)); {
		case err == nil:
			*quota = min(2**quota, p.safePairs)
		case isQueryError(err):
			*quota = vector.Bit(*quota > 1)
		default:
			return err
		}
	}
	return nil
}

// dropDecided drops from p.hits the probe rows that have a match or no more table rows to try, and reports whether any
// probe row is left.
func (p *prober) dropDecided() bool {
	hits, firsts, ends, n := p.hits, p.firsts, p.ends, 0
	for i, row := range hits {
		hits[n], firsts[n], ends[n] = row, firsts[i], ends[i]
		n += vector.Bit(!p.matched[row]) & vector.Bit(firsts[n] < ends[n])
	}
	p.hits, p.firsts, p.ends = hits[:n], firsts[:n], ends[:n]
	return n > 0
}

// searchRound tests each probe row in p.hits against up to quota table rows, from one end of the range that has its
// key, and shrinks the range by those rows. After an error, the probe rows that the failing evaluation covered keep
// their ranges, so that they can be tried again.
func (p *prober) searchRound(end int, quota int32) error {
	from, to := p.firsts, p.ends
	if bounds := p.lists.bounds; end == front {
		for i, first := range from {
			bounds[i] = first + min(quota, to[i]-first)
		}
		to = bounds
	} else {
		for i, last := range to {
			bounds[i] = max(last-quota, from[i])
		}
		from = bounds
	}
	for done := 0; done < len(p.hits); {
		n, whole := expand(p.hits[done:], from[done:], to[done:], p.lists.rows, p.lists.tableRows, p.safePairs)
		if err := p.flagPassing(n, p.matched, p.lists.rows); err != nil {
			return err
		}
		if end == front {
			copy(p.firsts[done:], to[done:][:whole])
		} else {
			copy(p.ends[done:], from[done:][:whole])
		}
		done += whole
	}
	return nil
}

// flagPassing evaluates the non-key join condition on the first n (probe row, table row) pairs in p.lists. For each
// pair i that passes, it sets flags[flagIndex[i]].
func (p *prober) flagPassing(n int, flags []bool, flagIndex []int32) error {
	if p.env.Context.Err() != nil {
		return context.Cause(p.env.Context)
	}
	passed, err := p.test(p.lists.rows[:n], p.lists.tableRows[:n], vector.All(n))
	if err != nil {
		return err
	}
	for _, pair := range passed.Positions() {
		flags[flagIndex[pair]] = true
	}
	return nil
}

// searchRowByRow looks for matches one left row at a time. It takes over when testing many rows at once has raised
// errors from both ends of their ranges of right rows. A row that has an error and no match fails, unless the build
// side is loaded in blocks and a later block may still match it.
func (p *prober) searchRowByRow() error {
	for i, row := range p.hits {
		switch err := p.searchRow(row, p.firsts[i], p.ends[i]); {
		case err == nil:
		case !isQueryError(err):
			return err
		case p.pass.rescan != nil:
			p.progress[row] |= failedBit
			p.pass.rescanFailure = err
		case !p.failRow(row, err):
			return nil
		}
	}
	return nil
}

// searchRow tests one left row against a range of the table's right rows. It returns nil if one matches, and otherwise
// the first error, if any. After an error it halves the number of right rows that it tests at once until the failing
// one is alone, and then goes on after that one.
func (p *prober) searchRow(row, first, end int32) (failure error) {
	for width := 1; first < end; {
		n := min(width, int(end-first))
		for i := range n {
			p.lists.rows[i], p.lists.tableRows[i] = row, first+int32(i)
		}
		switch err := p.flagPassing(n, p.matched, p.lists.rows); {
		case p.matched[row]:
			return nil
		case err == nil:
			first, width = first+int32(n), min(2*n, p.safePairs)
		case !isQueryError(err):
			return err
		case n > 1:
			width = n / 2
		default:
			first, failure = first+1, cmp.Or(failure, err)
		}
	}
	return failure
}

// failRescanned applies when the build side is loaded one block at a time, and the last block has been searched. It
// fails the probe rows on which the join condition raised an error in an earlier block, and that matched in none.
func (p *prober) failRescanned() {
	if p.pass.rescanFailure == nil || p.pass.rescan != nil {
		return
	}
	for _, row := range p.batch.Positions() {
		if p.progress[row]&failedBit != 0 && !p.matched[row] && !p.failRow(row, p.pass.rescanFailure) {
			return
		}
	}
}

// searchLeft runs a semi, anti or existence join whose table holds the left rows. It tests each right row in p.hits
// against the left rows that have its key and no match yet.
//
// An error counts only if its left row never finds a match, which is known only after the last right row. A query whose
// pairs all fail would take very long to get that far. So the first error makes the join spill, and the spilled
// partitions are joined with the right side as the build side.
func (p *prober) searchLeft() error {
	for len(p.hits) > 0 {
		n := p.unmatchedCandidates()
		if n == 0 {
			break
		}
		if err := p.flagPassing(n, p.pass.tableMatched, p.lists.tableRows); isQueryError(err) {
			p.hits = p.batch.Positions()
			return cmp.Or(p.pass.spill(), errSpilled)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// unmatchedCandidates pairs the next probe rows with the table rows that have their key and no match yet. It writes the
// pairs to p.lists, and returns their number.
func (p *prober) unmatchedCandidates() int {
	rows, tableRows, tableMatched, n := p.lists.rows, p.lists.tableRows, p.pass.tableMatched, 0
	for i, row := range p.hits {
		for tableRow, end := p.firsts[i], p.ends[i]; tableRow < end; {
			if tableMatched[tableRow] {
				tableRow = p.pass.skipMatched(tableRow, end)
				continue
			}
			if n == p.safePairs {
				p.firsts[i] = tableRow
				p.advance(i)
				return n
			}
			rows[n], tableRows[n] = row, tableRow
			n, tableRow = n+1, tableRow+1
		}
	}
	p.hits = nil
	return n
}

// skipMatched returns the first unmatched table row after the matched row tableRow. If there is none it returns the
// argument end, where the rows of that key end. It records the distances in p.skips (path compression), so that a hot
// key whose rows have nearly all matched is not walked again for each right row.
func (p *pass) skipMatched(tableRow, end int32) int32 {
	if tableRow+1 == end {
		return end
	}
	unmatched := tableRow
	for unmatched < end && p.tableMatched[unmatched] {
		unmatched += 1 + p.skips[unmatched]
	}
	for tableRow < unmatched {
		next := tableRow + 1 + p.skips[tableRow]
		p.skips[tableRow], tableRow = unmatched-tableRow-1, next
	}
	return unmatched
}
