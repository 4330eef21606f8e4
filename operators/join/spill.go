package join

import (
	"errors"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// spill writes all the build and probe rows that are in memory to partitions, and frees their memory. It may be called
// from within a read of an input, so it reads nothing itself: p.partitionRest later partitions the unread rows.
func (p *pass) spill() error {
	if p.state == partitioning || p.inBlocks || p.shared {
		return nil
	}
	p.state, p.parts = partitioning, p.newPartitions(p.level)
	if p.table != nil {
		if err := p.spillTable(); err != nil {
			return err
		}
		if p.prober.pending() {
			if err := p.parts.add(other(p.build), p.prober.unfinished()); err != nil {
				return err
			}
		}
		p.dropTable()
	}
	for _, side := range []substrait.Side{left, right} {
		for c := p.buffers[side].take(); c != nil; c = p.buffers[side].take() {
			err := p.parts.add(side, &c.Batch)
			if c.free(); err != nil {
				return err
			}
		}
		if err := p.parts.each(side, (*run).flushAndFree); err != nil {
			return err
		}
	}
	return nil
}

// spillTable writes the table's rows to the partitions in their input order, each with a flag that says whether it has
// had a match. It leaves out the rows that the final scan of the table, after probing, has already output or rejected.
func (p *pass) spillTable() error {
	t, in := p.table, p.inputs[p.build]
	builders := vector.NewBuilders(p.env.Scratch, in.spilledTypes())
	defer freeAll(builders)
	tableRows := t.tableRows
	var sel [vector.MaxRows]int32
	for _, c := range t.chunks {
		b := c.Batch
		if t.store != nil {
			b.Columns = slices.Clone(b.Columns[:len(in.types)])
			for _, at := range in.stored {
				b.Columns[at] = t.store.gather(at, &gatherRequest{tableRows: tableRows[:c.N], n: c.N}, builders[at])
			}
			progress, unscanned := builders[len(in.types)].Reset(c.N), sel[:0]
			for row, tableRow := range tableRows[:c.N] {
				matched := p.tableMatched != nil && p.tableMatched[tableRow]
				vector.Values[rowProgress](progress)[row] = progressOf(matched, 0)
				if tableRow >= p.scanned {
					unscanned = append(unscanned, int32(row))
				}
			}
			b.Columns, b.Rows, tableRows = append(b.Columns, progress), b.With(unscanned), tableRows[c.N:]
		}
		if err := p.parts.add(p.build, &b); err != nil {
			return err
		}
	}
	return nil
}

// partitionRest is the partitioning state. It sends the rest of both sources to the partitions, the build side first,
// and queues the pairs of partitions.
func (p *pass) partitionRest() error {
	p.retained.free(p.mem)
	p.freeReplayed()
	first := min(p.build, right)
	for _, side := range []substrait.Side{first, other(first)} {
		for p.sources[side] != nil {
			if _, err := p.read(side); !errors.Is(err, errSpilled) {
				return err
			}
		}
		if err := p.parts.each(side, (*run).finish); err != nil {
			return err
		}
	}
	if p.level == 0 {
		p.fixed.FreeAll() // The probe input has ended, so the runtime filters can go.
	}
	p.queue = append(p.queue, p.parts.pairs(p.failedSplits)...)
	p.state = finished
	return nil
}
