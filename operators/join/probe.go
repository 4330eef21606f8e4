package join

import (
	"slices"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
)

// prober joins one probe batch at a time with the table of a pass. Its own memory is proportional to one batch.
type prober struct {
	*join
	pass       *pass
	table      *table
	hashProber *hashtable.Prober
	// padded says that the probe side is the outer side of an outer join. A probe row with no match is then output
	// paired with a row of nulls, which the table keeps after its last row.
	padded bool

	// batch is the current probe batch, or nil between batches. matched and progress are indexed by its physical rows
	// (active or not). progress is nil unless the batch was read from a spill.
	batch    *vector.Batch
	matched  []bool
	progress []rowProgress
	// hits lists the probe rows that have yet to be paired with all the table rows of their key. For hits[i], the table
	// rows that remain are those from firsts[i] up to ends[i]; ends is nil if each probe row has exactly one. An output
	// batch can fill up partway through hits[0], and visitedOfFirst then counts the table rows that it has been paired
	// with.
	hits, firsts, ends []int32
	visitedOfFirst     int32
	// safePairs is the number of joined rows that fit in one output batch even if each has the table's largest row.
	safePairs int

	lists                        lists
	nonNull                      nullKeyFilter
	int64Reader                  int64Reader
	progressBuilder              *vector.Builder
	operandBuilders, outBuilders []*vector.Builder
	operandBatch, out            vector.Batch
}

// lists holds the scratch arrays of row numbers that a prober reuses for every batch. For example, it lists the probe
// rows whose keys are in the table in lists.hits. Each array has room for a full batch.
type lists struct{ hits, firsts, ends, bounds, rows, tableRows, sel []int32 }

func (l *lists) all() []*[]int32 {
	return []*[]int32{&l.hits, &l.firsts, &l.ends, &l.bounds, &l.rows, &l.tableRows, &l.sel}
}

func newProber(j *join, outputs []vector.Type) *prober {
	scratch := j.env.Scratch
	p := &prober{
		join: j, nonNull: nullKeyFilter{mem: scratch}, int64Reader: int64Reader{mem: scratch},
		matched:         memory.Make[bool](scratch, vector.MaxRows),
		progressBuilder: vector.NewBuilder(scratch, vector.Int64.Type()),
		outBuilders:     vector.NewBuilders(scratch, outputs),
		out:             vector.Batch{Columns: make([]*vector.Vector, len(outputs))},
		operandBatch:    vector.Batch{Columns: make([]*vector.Vector, len(j.operands))},
	}
	for _, operand := range j.operands {
		typ := j.inputs[operand.side].types[operand.index]
		p.operandBuilders = append(p.operandBuilders, vector.NewBuilder(scratch, typ))
	}
	for _, list := range p.lists.all() {
		*list = memory.Make[int32](scratch, vector.MaxRows+unrolledPairs)
	}
	return p
}

func (p *prober) attach(to *pass) {
	p.pass, p.table = to, to.table
	p.padded = !p.outputsLeftOnly() && p.inputs[other(to.build)].preserved
	if p.table.hashed != nil {
		p.hashProber = p.table.hashed.NewProber(p.env.Scratch)
	}
}

func (p *prober) detach() {
	if p.hashProber != nil {
		p.hashProber.Free()
	}
	p.pass, p.table, p.hashProber, p.batch = nil, nil, nil, nil
}

func (p *prober) free() {
	freeBuffers(p.env.Scratch, p.lists.all()...)
	freeBuffers(p.env.Scratch, &p.matched)
	p.nonNull.free()
	p.int64Reader.free()
	freeAll(slices.Concat(p.operandBuilders, p.outBuilders, []*vector.Builder{p.progressBuilder}))
}

func (p *prober) pending() bool { return p.batch != nil }

// start makes b the current batch, and finds its hits and their candidates.
func (p *prober) start(b *vector.Batch) {
	in := p.inputs[other(p.pass.build)]
	p.batch, p.progress, p.ends, p.visitedOfFirst = b, nil, nil, 0
	clear(p.matched[:b.N])
	if len(b.Columns) > len(in.types) {
		p.loadProgress(b.Columns[len(in.types)])
	}
	p.find(p.nonNull.of(b, in.keyAt))
	if p.table.keysOnly {
		return
	}
	if p.table.starts != nil || p.progress != nil || p.searches() {
		p.findSpans()
	}
	if p.padded {
		p.pad()
	}
	p.safePairs = p.pairsOf(p.table.store.widestCopy(p.outlivesTable() && !p.outputsLeftOnly()))
}

// outlivesTable reports whether a batch of output may outlive the table. It may unless the table is shared, since a
// spill can free a private table while the parent still reads the batch.
func (p *prober) outlivesTable() bool { return !p.pass.shared }

// inPlace reports whether the output can reuse the probe batch's columns with a new selection vector. That needs unique
// build keys, so that no probe row is repeated. The build columns of the output then get as many physical rows as the
// probe batch, so it is not done if the table's rows are very wide.
func (p *prober) inPlace() bool {
	return p.table.starts == nil && p.table.store.stride*p.batch.N <= 2*vector.TargetBytes
}

// pairsOf returns how many joined rows make a full batch if each copies the given number of bytes from the table. Of
// the probe row it counts only the fixed-width part, because strings and list elements are referenced, not copied.
func (p *prober) pairsOf(bytes int) int {
	if !p.inPlace() {
		for _, v := range p.batch.Columns {
			bytes += v.Type.Layout().Width()
		}
	}
	return min(vector.TargetBytes/max(bytes, 1)+1, p.env.BatchRows)
}

func (p *prober) loadProgress(column *vector.Vector) {
	rows := p.batch.Positions()
	p.progressBuilder.Reset(p.batch.N)
	p.progressBuilder.Copy(rows, column, rows)
	p.progress = vector.Values[rowProgress](&p.progressBuilder.Vector)
	for _, row := range rows {
		p.matched[row] = p.progress[row].matched()
	}
}

// find sets p.hits to the probe rows whose keys are in the table, and p.firsts to the ids that the table's index gives
// those keys.
func (p *prober) find(keys []*vector.Vector, rows vector.Rows) {
	t, hits, ids := p.table, p.lists.hits[:0], p.lists.firsts
	switch {
	case t.matchable == 0 || rows.Count() == 0:
	case len(keys) == 0:
		hits = append(hits, rows.Positions()...)
		clear(ids[:len(hits)])
	case t.hashed == nil:
		values := p.int64Reader.of(keys[0], rows)
		if hits = t.bitmap.members(values, rows.Sel, p.lists.hits); !t.keysOnly {
			t.bitmap.keyIDs(values, hits, ids)
		}
	default:
		p.hashProber.Find(keys, rows, ids)
		hits = dropAbsent(ids, rows.Positions(), p.lists.hits)
	}
	p.hits, p.firsts = hits, ids[:len(hits)]
}

// dropAbsent returns, in out, the rows whose keys were found. It compacts ids to match, so that ids[i] is for out[i].
func dropAbsent(ids, rows, out []int32) []int32 {
	n := 0
	for _, row := range rows {
		id := ids[row]
		out[n], ids[n] = row, id
		n += vector.Bit(id != hashtable.Absent)
	}
	return out[:n]
}

// findSpans replaces each key id in p.firsts by the range of table rows that have that key, from p.firsts[i] up to
// p.ends[i]. For a batch read from a spill, it skips the table rows that each probe row had visited before the spill.
func (p *prober) findSpans() {
	t, firsts, ends := p.table, p.firsts, p.lists.ends[:len(p.firsts)]
	for i, id := range firsts {
		firsts[i], ends[i] = t.span(id)
	}
	p.ends = ends
	if p.progress == nil {
		return
	}
	n := 0
	for i, row := range p.hits {
		s := &p.progress[row]
		visited := min(s.visited(), int64(ends[i]-firsts[i]))
		if p.pass.rescan != nil {
			*s -= progressOf(false, visited)
		}
		p.hits[n], firsts[n], ends[n] = row, firsts[i]+int32(visited), ends[i]
		n += vector.Bit(firsts[n] < ends[n])
	}
	p.hits, p.firsts, p.ends = p.hits[:n], firsts[:n], ends[:n]
}

// pad adds to p.hits the active probe rows whose keys are not in the table. It pairs each with the table's row of
// nulls, so that an outer join outputs it.
func (p *prober) pad() {
	rows, nullRow := p.batch.Positions(), p.table.store.nullRow()
	hits, firsts, ends := p.hits, p.firsts[:len(rows)], p.lists.ends[:len(rows)]
	for i, h := len(rows)-1, len(hits)-1; i > h; i-- {
		if h >= 0 && hits[h] == rows[i] {
			firsts[i], ends[i] = firsts[h], ends[h]
			h--
		} else {
			firsts[i], ends[i] = nullRow, nullRow+1
		}
	}
	p.hits, p.firsts = rows, firsts
	if p.ends != nil {
		p.ends = ends
	}
}

// next does more of the work on the current batch. It returns a batch of output, or nil if that work gave none.
func (p *prober) next() (b *vector.Batch, err error) {
	if p.outputsLeftOnly() {
		err = p.recordMatches()
	} else if len(p.hits) > 0 {
		b, err = p.nextPairs()
	}
	if err != nil || len(p.hits) > 0 {
		return b, err
	}
	undecided := p.batch.Positions()
	if p.outputsLeftOnly() && p.pass.build == right {
		b, undecided = p.filterBatch()
	}
	if p.pass.rescan != nil {
		err = p.pass.rescan.add(p.withProgress(undecided).Columns, undecided)
	}
	if p.batch = nil; p.postponed != nil && p.pass.inProbeOrder() {
		p.failure = p.postponed
	}
	return b, err
}

// recordMatches sets the match flags for the whole batch, in a semi, anti or existence join.
func (p *prober) recordMatches() error {
	switch tableMatched := p.pass.tableMatched; {
	case p.searches() && tableMatched != nil:
		return p.searchLeft()
	case p.searches():
		if err := p.searchRight(); err != nil {
			return err
		}
		p.failRescanned()
	case tableMatched == nil:
		setFlags(p.matched, p.hits)
	case p.ends == nil:
		setFlags(tableMatched, p.firsts)
	default:
		for i, first := range p.firsts {
			if !tableMatched[first] {
				vector.Fill(tableMatched[first:p.ends[i]], true)
			}
		}
	}
	p.hits = nil
	return nil
}

func setFlags(flags []bool, list []int32) {
	for _, i := range list {
		flags[i] = true
	}
}

// withProgress returns the listed rows of the batch, with an up-to-date rowProgress column after the others.
func (p *prober) withProgress(rows []int32) *vector.Batch {
	if p.progress == nil {
		p.progress = vector.Values[rowProgress](p.progressBuilder.Reset(p.batch.N))
		clear(p.progress)
	}
	for _, row := range rows {
		p.progress[row] |= progressOf(p.matched[row], 0)
	}
	columns := slices.Clip(p.batch.Columns[:len(p.inputs[other(p.pass.build)].types)])
	return &vector.Batch{Columns: append(columns, &p.progressBuilder.Vector), Rows: p.batch.With(rows)}
}

// unfinished returns the rows of the current batch that may still give output, so that they can be spilled.
func (p *prober) unfinished() *vector.Batch {
	b := p.withProgress(p.hits)
	p.progress[p.hits[0]] += progressOf(false, int64(p.visitedOfFirst))
	return b
}

// source returns the column from which an output column is read, given the build side. An inner join does not store its
// key columns in the table, and reads the probe side's equal key instead.
func (j *join) source(c column, build substrait.Side) column {
	if c.side != build || slices.Contains(j.inputs[build].stored, c.index) {
		return c
	}
	probe := other(build)
	return column{probe, j.inputs[probe].keyAt[slices.Index(j.inputs[build].keyAt, c.index)]}
}
