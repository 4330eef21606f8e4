package join

import (
	"unsafe"

	"accel/vector"
	"accel/vector/simd"
)

// unrolledPairs is how many (probe row, table row) pairs the function expand writes in one step, even for a probe row
// that has fewer. The arrays that it writes to therefore have that many spare elements.
const unrolledPairs = 8

// advance drops the first n hits, which are probe rows whose keys are in the table.
func (p *prober) advance(n int) {
	if p.ends != nil {
		p.ends = p.ends[n:]
	}
	p.hits, p.firsts = p.hits[n:], p.firsts[n:]
	p.visitedOfFirst *= int32(vector.Bit(n == 0))
}

// candidates returns the next pairs of rows with equal keys, at most a batch of them, and advances p.hits past them.
// Pair i is the probe row rows[i] with the table row tableRows[i]. The caller may overwrite both lists.
func (p *prober) candidates() (rows, tableRows []int32) {
	limit := p.safePairs
	// p.safePairs assumes that every build row is as large as the largest. Looking up the true size of each costs a
	// cache miss, which pays only if that assumption would leave the batch less than a quarter full.
	if 4*limit < p.env.BatchRows {
		limit = p.pairsThatFit()
	}
	rows, tableRows = p.lists.rows, p.lists.tableRows
	if p.ends == nil {
		n := copy(rows[:limit], p.hits)
		tableRows = p.firsts[:n]
		p.advance(n)
		return rows[:n], tableRows
	}
	n, whole := expand(p.hits, p.firsts, p.ends, rows, tableRows, limit)
	if p.advance(whole); len(p.hits) > 0 {
		for ; n < limit; n++ {
			rows[n], tableRows[n] = p.hits[0], p.firsts[0]
			p.firsts[0]++
			p.visitedOfFirst++
		}
	}
	return rows[:n], tableRows[:n]
}

// expand pairs each probe row hits[i] with the table rows from firsts[i] up to ends[i], and writes the pairs to rows
// and tableRows. It stops before a probe row whose pairs would exceed limit. It returns the number of pairs written and
// the number of probe rows that they cover.
func expand(hits, firsts, ends, rows, tableRows []int32, limit int) (n, whole int) {
	const twice, step = 1<<32 + 1, 2<<32 + 2
	firsts, ends = firsts[:len(hits)], ends[:len(hits)]
	for i, row := range hits {
		end := n + int(ends[i]-firsts[i])
		if end > limit {
			return n, i
		}
		// Each 64-bit store writes two adjacent int32s: the probe row twice, or two consecutive table rows.
		r, q := uint64(row)*twice, uint64(firsts[i])*twice+1<<32
		for ; n < end; n, q = n+unrolledPairs, q+4*step {
			toRows, toPlaces := (*[4]uint64)(unsafe.Pointer(&rows[n])), (*[4]uint64)(unsafe.Pointer(&tableRows[n]))
			toRows[0], toRows[1], toRows[2], toRows[3] = r, r, r, r
			toPlaces[0], toPlaces[1], toPlaces[2], toPlaces[3] = q, q+step, q+2*step, q+3*step
		}
		n = end
	}
	return n, len(hits)
}

// pairsThatFit adds up the sizes of the next pairs of a probe row and a build row, and returns how many of them fill an
// output batch, by rows or by bytes.
func (p *prober) pairsThatFit() int {
	n, bytes, store := 0, 0, p.table.store
	limit := p.pairsOf(store.stride)
	for i := 0; i < len(p.firsts) && n < limit && bytes < vector.TargetBytes; i++ {
		tableRow, end := p.firsts[i], p.firsts[i]+1
		if p.ends != nil {
			end = p.ends[i]
		}
		for ; tableRow < end && n < limit && bytes < vector.TargetBytes; tableRow++ {
			n, bytes = n+1, bytes+store.copyWidth(tableRow, p.outlivesTable())
		}
	}
	if p.outlivesTable() {
		store.countCopied(bytes)
	}
	return n
}

// match takes the next pairs of a probe row and a build row with equal keys, and tests the rest of the join condition
// on them. It flags the rows that have matched, and returns the pairs to output.
func (p *prober) match() (rows, tableRows []int32, err error) {
	rows, tableRows = p.candidates()
	passed := vector.All(len(rows))
	if p.padded {
		passed = passed.With(simd.SelectConst(simd.NotEqual, tableRows, p.table.store.nullRow(), nil, p.lists.sel))
	}
	if p.residual != nil && passed.Count() > 0 {
		var n int
		if passed, n, err = p.testPostponing(rows, tableRows, passed); err != nil {
			return nil, nil, err
		}
		rows, tableRows = rows[:n], tableRows[:n]
	}
	if p.padded {
		rows, tableRows = p.keepOrPad(rows, tableRows, passed.Positions())
	} else if passed.Sel != nil {
		for i, pair := range passed.Sel {
			rows[i], tableRows[i] = rows[pair], tableRows[pair]
		}
		rows, tableRows = rows[:len(passed.Sel)], tableRows[:len(passed.Sel)]
	}
	if p.pass.tableMatched != nil {
		setFlags(p.pass.tableMatched, tableRows)
	}
	return rows, tableRows, nil
}

// test evaluates the non-key join condition on the active pairs of a probe row and a build row, and returns the pairs
// that pass.
func (p *prober) test(rows, tableRows []int32, active vector.Rows) (vector.Rows, error) {
	g := gatherRequest{tableRows: tableRows, n: len(tableRows)}
	for i, operand := range p.operands {
		out := p.operandBuilders[i]
		switch {
		case operand.side == p.pass.build:
			p.operandBatch.Columns[i] = p.table.store.gather(operand.index, &g, out)
		case rows[0] == rows[len(rows)-1] && !out.Type.Nested():
			// All the pairs have the same probe row. Passing its value as a constant lets the residual compute any
			// subexpression of that value once.
			p.operandBatch.Columns[i] = out.Compact(p.batch.Columns[operand.index], rows[:1])
			out.Form, out.Len = vector.Constant, len(rows)
		default:
			p.operandBatch.Columns[i] = out.Gather(p.batch.Columns[operand.index], rows)
		}
	}
	p.operandBatch.Rows = active
	return p.residual.Select(&p.operandBatch)
}

// keepOrPad returns the pairs of rows to output when the probe side is the outer side of an outer join. It keeps the
// pairs that passed the join condition. A probe row that has tried its last build row without a match is paired with
// the table's row of nulls.
func (p *prober) keepOrPad(rows, tableRows, passed []int32) (_, _ []int32) {
	nullRow, lastBlock, n := p.table.store.nullRow(), p.pass.rescan == nil, 0
	unfinishedRow := int32(-1)
	if len(p.hits) > 0 {
		unfinishedRow = p.hits[0]
	}
	for i, row := range rows {
		tableRow := tableRows[i]
		if len(passed) > 0 && int(passed[0]) == i {
			passed, p.matched[row] = passed[1:], true
		} else if p.matched[row] || !lastBlock || row == unfinishedRow || i+1 < len(rows) && rows[i+1] == row {
			continue // The row has matched, or has more candidates to come.
		} else {
			tableRow = nullRow
		}
		rows[n], tableRows[n] = row, tableRow
		n++
	}
	return rows[:n], tableRows[:n]
}

// nextPairs joins the next probe rows with the build rows that have their keys. It returns the output, or nil if there
// is none.
func (p *prober) nextPairs() (*vector.Batch, error) {
	rows, tableRows, err := p.match()
	if len(rows) == 0 {
		return nil, err
	}
	g := gatherRequest{tableRows: tableRows, n: len(tableRows), outlivesTable: p.outlivesTable()}
	if p.padded {
		_, highest := simd.Bounds(tableRows, nil)
		g.unmatched = highest == p.table.store.nullRow()
	}
	inPlace := p.inPlace()
	if p.out.Rows = vector.All(len(rows)); inPlace {
		p.out.Rows = p.batch.With(rows)
		g.to, g.n = p.out.Sel, p.out.N
	}
	for i, output := range p.outputs {
		switch c := p.source(output, p.pass.build); {
		case c.side == p.pass.build:
			p.out.Columns[i] = p.table.store.gather(c.index, &g, p.outBuilders[i])
		case inPlace:
			p.out.Columns[i] = p.batch.Columns[c.index]
		default:
			p.out.Columns[i] = p.outBuilders[i].Gather(p.batch.Columns[c.index], rows)
		}
	}
	return &p.out, nil
}

// filterBatch finishes a probe batch of a semi, anti or existence join, once p.matched says which rows have a match. It
// returns the output, or nil if there is none. If the build side is loaded in blocks and another follows, it also
// returns the rows without a match, which that block may still match.
func (p *prober) filterBatch() (out *vector.Batch, undecided []int32) {
	b, matched, lastBlock := p.batch, p.matched[:p.batch.N], p.pass.rescan == nil
	if !lastBlock {
		undecided = simd.SelectBools(matched, false, b.Sel, p.lists.rows)
	}
	switch outputMatched, outputUnmatched := p.outputsRow(true), p.outputsRow(false) && lastBlock; {
	case outputMatched && outputUnmatched:
		p.out.Rows = b.Rows
	case outputMatched || outputUnmatched:
		p.out.Rows = b.With(simd.SelectBools(matched, outputMatched, b.Sel, p.lists.sel))
	default:
		p.out.Rows = b.With(nil)
	}
	if p.out.Count() == 0 {
		return nil, undecided
	}
	for i, c := range p.outputs {
		if c.side == left {
			p.out.Columns[i] = b.Columns[c.index]
		} else {
			p.out.Columns[i] = p.outBuilders[i].Reset(b.N)
			copy(vector.Values[bool](p.out.Columns[i]), matched)
		}
	}
	return &p.out, undecided
}

// scanTable returns the output for the next rows of the table, after the probe side has ended: the unmatched rows of an
// outer or anti join, the matched rows of a semi join, or all rows of an existence join. It returns nil if those table
// rows give no output.
func (p *prober) scanTable() *vector.Batch {
	tableMatched, store, tableRows, bytes := p.pass.tableMatched, p.table.store, p.lists.tableRows, 0
	wide := store.widestCopy(p.outlivesTable())*p.env.BatchRows > vector.TargetBytes
	wanted, n := [2]int{vector.Bit(p.outputsRow(false)), vector.Bit(p.outputsRow(true))}, 0
	tableRow, limit := p.pass.scanned, p.env.BatchRows
	for ; tableRow < store.nullRow() && n < limit && bytes < vector.TargetBytes; tableRow++ {
		taken := wanted[vector.Bit(tableMatched[tableRow])]
		tableRows[n], n = tableRow, n+taken
		if wide && taken == 1 {
			bytes += store.stride + store.copyWidth(tableRow, p.outlivesTable())
		}
	}
	if p.pass.scanned = tableRow; n == 0 {
		return nil
	}
	g := gatherRequest{tableRows: tableRows[:n], n: n, outlivesTable: p.outlivesTable()}
	for i, c := range p.outputs {
		switch c.side {
		case p.pass.build:
			p.out.Columns[i] = store.gather(c.index, &g, p.outBuilders[i])
		case neither:
			p.out.Columns[i] = p.outBuilders[i].Reset(n)
			simd.Gather(vector.Values[bool](p.out.Columns[i]), tableMatched, g.tableRows)
		default:
			p.out.Columns[i] = p.outBuilders[i].Constant(nil, n)
		}
	}
	p.out.Rows = vector.All(n)
	return &p.out
}
