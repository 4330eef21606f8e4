package join

import (
	"errors"
	"slices"

	"accel/fault"
	"accel/memory"
	"accel/vector"
)

// This file decides when a join raises an error from its residual, the part of its condition that is not an equality of
// keys.
//
// Under a LIMIT, Spark stops once it has enough rows, and never raises the errors of the pairs that it has not reached.
// So that Accel does not fail where Spark succeeds, the join postpones an error until it has output every row that
// Spark might output before that error:
//   - In a broadcast or nested-loop join, Spark takes the probe rows in order, but may visit the candidates of a row
//     in another order than ours. The error waits for the rest of the failing probe row.
//   - In a shuffled join on keys, Spark may go in order of key, so any row may come first. The error waits for the
//     end of the join.

// maxPostponed is the most errors of the join condition that a join continues past, in case a LIMIT ends the query
// before Spark would reach them. Each one costs another evaluation of a whole batch.
const maxPostponed = 256

// isQueryError reports whether err comes from the query's data, such as a division by zero. Spark raises such an error
// too, but only if it reaches the failing row.
func isQueryError(err error) bool {
	_, is := errors.AsType[*fault.Query](err)
	return is
}

// inProbeOrder reports whether Spark, too, joins the probe rows in the order in which they come.
func (p *pass) inProbeOrder() bool {
	_, isBroadcast := p.inputs[p.build].operator.(broadcast)
	return isBroadcast || len(p.rel.Keys[left]) == 0
}

// postpone records an error, and reports whether the join may continue past it. If not, the join fails after the
// current batch of output.
func (j *join) postpone(err error) bool {
	j.postponed = err
	if j.postponedCount++; j.postponedCount > maxPostponed {
		j.failure = err
	}
	return j.failure == nil
}

// testPostponing evaluates the non-key join condition on pairs of a probe row and a build row, like p.test. If a pair
// raises an error, it leaves that pair out and saves the error for later, because under a LIMIT Spark might never reach
// that pair (see the top of this file).
//
// n is normally the number of pairs. But if Spark takes the probe rows in order, or more than maxPostponed errors have
// occurred, the join must stop after the failing probe row. Then n counts only the pairs up to the end of that row, and
// the later probe rows are dropped from p.hits.
func (p *prober) testPostponing(rows, tableRows []int32, active vector.Rows) (passed vector.Rows, n int, err error) {
	for n = len(rows); ; {
		passed, err = p.test(rows, tableRows, active)
		failure, isQuery := errors.AsType[*fault.Query](err)
		if !isQuery || !slices.Contains(active.Positions(), failure.Row) {
			return passed, n, err
		}
		// Flag both rows as matched, so that an outer join does not output either of them padded with nulls.
		row := rows[failure.Row]
		if p.matched[row] = true; p.pass.tableMatched != nil {
			p.pass.tableMatched[tableRows[failure.Row]] = true
		}
		if !p.postpone(err) || p.pass.inProbeOrder() {
			n, _ = slices.BinarySearch(rows, row+1)
			goesOn := len(p.hits) > 0 && p.hits[0] == row && p.failure == nil
			p.hits, p.firsts = p.hits[:vector.Bit(goesOn)], p.firsts[:vector.Bit(goesOn)]
		}
		active = except(active, func(pair int32) bool { return pair == failure.Row || int(pair) >= n })
	}
}

// failRow postpones the error of a left row that has no match, and removes the row from the batch. If the join must
// stop at that row, failRow removes the later rows too and returns false.
func (p *prober) failRow(row int32, err error) (goesOn bool) {
	goesOn = p.postpone(err) && !p.pass.inProbeOrder()
	rows := except(p.batch.Rows, func(r int32) bool { return r == row || r > row && !goesOn })
	p.batch = &vector.Batch{Columns: p.batch.Columns, Rows: rows}
	return goesOn
}

// except returns the active rows for which dropped is false, in a new selection vector.
func except(rows vector.Rows, dropped func(int32) bool) vector.Rows {
	list := append(make([]int32, 0, rows.Count()+memory.Slack), rows.Positions()...)
	return rows.With(slices.DeleteFunc(list, dropped))
}
