package join

import (
	"errors"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// load reads the build side (in a block nested-loop join, only its next block of rows) and builds the table. If the
// build side is not chosen yet, load reads from whichever input has buffered less so far. The input that ends first is
// the smaller, and becomes the build side.
func (p *pass) load() error {
	if p.rel.Divided {
		return p.loadWithTeam()
	}
	if p.level == 0 && p.build != substrait.EitherSide {
		if err := p.useSharedTable(); err != nil || p.state != building {
			return err
		}
	}
	for {
		side := p.build
		if side == substrait.EitherSide {
			side = substrait.Side(vector.Bit(p.buffers[right].tableBytes() <= p.buffers[left].tableBytes()))
		}
		buffer := &p.buffers[side]
		if p.inBlocks && p.fillsBlock(buffer.rows, buffer.bytes) {
			break
		}
		b, err := p.read(side)
		if p.build == substrait.EitherSide && isQueryError(err) {
			// Make the failed input the probe side. The rows before its error can then give output, as they do in
			// Spark, and the input returns the error again when it is next read.
			p.build = other(side)
			continue
		} else if err != nil {
			return err
		} else if b == nil {
			p.build = side
			break
		}
		if err := buffer.add(b, p.reserve); errors.Is(err, errSpilled) {
			return p.sendToPartitions(side, b)
		} else if err != nil {
			return err
		}
	}
	return p.buildTable()
}

// tableBytes estimates the size of a table of the buffered rows.
func (f *buffer) tableBytes() int64 { return f.bytes + 16*int64(f.rows) }

func (p *pass) newTable(rows buffer) *table {
	return &table{buffer: rows, keyAt: p.inputs[p.build].keyAt, keysOnly: p.keysOnly(p.build)}
}

// buildTable builds the table from the buffered build side, and starts probing. If it is joining the operator's inputs
// rather than spilled partitions, it also offers runtime filters to the probe input.
func (p *pass) buildTable() error {
	in, probe := p.inputs[p.build], p.inputs[other(p.build)]
	t := p.newTable(p.buffers[p.build])
	p.table, p.buffers[p.build] = t, buffer{mem: t.mem, types: t.types, chunkRows: t.chunkRows}
	b := newBuildScratch(p.env.Scratch, p.reserve)
	defer b.free()
	if err := t.build(b, in.stored, p.matchFlagBytes(t.rows)); err != nil {
		return err
	}
	p.env.Metrics["build_rows"] += int64(t.rows)
	p.startProbing()
	if p.level > 0 {
		p.restoreMatchFlags()
		if p.unread -= t.rows; p.unread > 0 {
			p.rescan = newRun(p.env, probe)
		}
		return nil
	}
	if p.sources[probe.side] == nil {
		return nil
	}
	sets, err := p.keySets(t, probe, p.fixed)
	p.pushKeySets(probe, sets)
	return err
}

// matchFlagBytes returns the most bytes that startProbing allocates to record which rows of a table have had a match.
func (p *pass) matchFlagBytes(rows int) int64 {
	if !p.tracksMatches(p.build) {
		return 0
	}
	return memory.Footprint(rows+1) + memory.Footprint(4*rows*vector.Bit(p.searches()))
}

// startProbing enters the probing state. If no build row can match and unmatched probe rows are not output, a join that
// has not spilled reads no more of its probe input.
func (p *pass) startProbing() {
	probe := other(p.build)
	if p.tracksMatches(p.build) {
		p.tableMatched = memory.MakeZeroed[bool](p.mem, p.table.rows+1)
		if p.searches() && p.table.starts != nil {
			p.skips = memory.MakeZeroed[int32](p.mem, p.table.rows)
		}
	}
	p.enter(probing)
	p.prober.attach(p)
	switch {
	case p.level > 0:
	case p.table.matchable == 0 && !p.inputs[probe].preserved:
		p.sources[probe] = nil
		p.buffers[probe].free()
	case p.table.tableBytes() > cacheBytes && p.sources[probe] != nil:
		p.coalesced = newCoalescer(p.env, p.inputs[probe].types, p.env.BatchRows/sparseProbe, p.sources[probe])
		p.sources[probe] = p.coalesced.Next
	}
}

// restoreMatchFlags flags the table rows that had a match before they were spilled.
func (p *pass) restoreMatchFlags() {
	if p.tableMatched == nil {
		return
	}
	tableRows := p.table.tableRows
	for _, c := range p.table.chunks {
		for row, s := range vector.Values[rowProgress](c.Columns[len(c.Columns)-1]) {
			p.tableMatched[tableRows[row]] = s.matched()
		}
		tableRows = tableRows[c.N:]
	}
}
