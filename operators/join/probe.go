package join

import (
	"slices"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
)

// prober joins one batch at a time with a pass's table. Its memory is of a batch's size.
type prober struct {
	*join
	pass   *pass
	table  *table
	finder *hashtable.Prober
	// padded says that a probe row with no match is output as a pair with the place for none.
	padded bool

	// batch is nil between batches. matched is by physical row, and so are states, which are nil
	// unless the batch was spilled.
	batch   *vector.Batch
	matched []bool
	states  []state
	// hits are the rows that have candidates left, at places firsts[i] to ends[i]; ends is nil if each
	// has just one. The first hit has met as many candidates as advanced says.
	hits, firsts, ends []int32
	advanced           int32
	// safePairs is how many pairs fit a batch's bytes, whichever they are.
	safePairs int

	lists                        lists
	keyed                        keyedRows
	integers                     integers
	stateBuilder                 *vector.Builder
	operandBuilders, outBuilders []*vector.Builder
	operandBatch, out            vector.Batch
}

// lists are the buffers behind a prober's position lists.
type lists struct{ hits, firsts, ends, bounds, rows, places, sel []int32 }

func (l *lists) all() []*[]int32 {
	return []*[]int32{&l.hits, &l.firsts, &l.ends, &l.bounds, &l.rows, &l.places, &l.sel}
}

func newProber(j *join, outputs []vector.Type) *prober {
	scratch := j.env.Scratch
	p := &prober{
		join: j, keyed: keyedRows{mem: scratch}, integers: integers{mem: scratch},
		matched:      memory.Make[bool](scratch, vector.MaxRows),
		stateBuilder: vector.NewBuilder(scratch, vector.Int64.Type()),
		outBuilders:  vector.NewBuilders(scratch, outputs), out: vector.Batch{Columns: make([]*vector.Vector, len(outputs))},
		operandBatch: vector.Batch{Columns: make([]*vector.Vector, len(j.operands))},
	}
	for _, operand := range j.operands {
		p.operandBuilders = append(p.operandBuilders, vector.NewBuilder(scratch, j.inputs[operand.side].types[operand.index]))
	}
	for _, list := range p.lists.all() {
		*list = memory.Make[int32](scratch, vector.MaxRows+burst)
	}
	return p
}

func (p *prober) attach(to *pass) {
	p.pass, p.table = to, to.table
	p.padded = !p.filters() && p.inputs[other(to.build)].preserved
	if p.table.hashed != nil {
		p.finder = p.table.hashed.NewProber(p.env.Scratch)
	}
}

func (p *prober) detach() {
	if p.finder != nil {
		p.finder.Free()
	}
	p.pass, p.table, p.finder, p.batch = nil, nil, nil, nil
}

func (p *prober) free() {
	release(p.env.Scratch, p.lists.all()...)
	release(p.env.Scratch, &p.matched)
	p.keyed.free()
	p.integers.free()
	freeAll(slices.Concat(p.operandBuilders, p.outBuilders, []*vector.Builder{p.stateBuilder}))
}

func (p *prober) pending() bool { return p.batch != nil }

// start looks up the keys of a batch.
func (p *prober) start(b *vector.Batch) {
	in := p.inputs[other(p.pass.build)]
	p.batch, p.states, p.ends, p.advanced = b, nil, nil, 0
	clear(p.matched[:b.N])
	if len(b.Columns) > len(in.types) {
		p.loadStates(b.Columns[len(in.types)])
	}
	p.find(p.keyed.of(b, in.keyAt))
	if p.table.keysOnly {
		return
	}
	if p.table.starts != nil || p.states != nil || p.searches() {
		p.findSpans()
	}
	if p.padded {
		p.pad()
	}
	p.safePairs = p.pairsOf(p.table.payload.widestCopy(p.lasting() && !p.filters()))
}

// lasting reports whether a batch of output may outlive the table, which a spill frees.
func (p *prober) lasting() bool { return !p.pass.shared }

// inPlace reports whether the probe's columns can be passed on as they are, since no row is repeated.
// The table's columns then have as many physical rows, which is too much memory if they are very many.
func (p *prober) inPlace() bool {
	return p.table.starts == nil && p.table.payload.stride*p.batch.N <= 2*vector.TargetBytes
}

// pairsOf is how many pairs make a batch if each copies so many bytes of the table. Whatever a probe
// row has outside its vectors is shared by its pairs.
func (p *prober) pairsOf(bytes int) int {
	if !p.inPlace() {
		for _, v := range p.batch.Columns {
			bytes += v.Type.Layout().Width()
		}
	}
	return min(vector.TargetBytes/max(bytes, 1)+1, p.env.BatchRows)
}

func (p *prober) loadStates(column *vector.Vector) {
	rows := p.batch.Positions()
	p.stateBuilder.Reset(p.batch.N)
	p.stateBuilder.Copy(rows, column, rows)
	p.states = vector.Values[state](&p.stateBuilder.Vector)
	for _, row := range rows {
		p.matched[row] = p.states[row].matched()
	}
}

// find sets hits to the rows whose keys are in the table, and firsts to those keys' ids.
func (p *prober) find(keys []*vector.Vector, rows vector.Rows) {
	t, hits, ids := p.table, p.lists.hits[:0], p.lists.firsts
	switch {
	case t.keyed == 0 || rows.Count() == 0:
	case len(keys) == 0:
		hits = append(hits, rows.Positions()...)
		clear(ids[:len(hits)])
	case t.hashed == nil:
		values := p.integers.of(keys[0], rows)
		if hits = t.ranked.members(values, rows.Sel, p.lists.hits); !t.keysOnly {
			t.ranked.ranks(values, hits, ids)
		}
	default:
		p.finder.Find(keys, rows, ids)
		hits = dropAbsent(ids, rows.Positions(), p.lists.hits)
	}
	p.hits, p.firsts = hits, ids[:len(hits)]
}

// dropAbsent lists the rows that have an id, and moves those ids to the front.
func dropAbsent(ids, rows, out []int32) []int32 {
	n := 0
	for _, row := range rows {
		id := ids[row]
		out[n], ids[n] = row, id
		n += vector.Bit(id != hashtable.Absent)
	}
	return out[:n]
}

// findSpans turns ids into ranges of places, less those that a row has already met.
func (p *prober) findSpans() {
	t, firsts, ends := p.table, p.firsts, p.lists.ends[:len(p.firsts)]
	for i, id := range firsts {
		firsts[i], ends[i] = t.span(id)
	}
	p.ends = ends
	if p.states == nil {
		return
	}
	n := 0
	for i, row := range p.hits {
		s := &p.states[row]
		met := min(s.met(), int64(ends[i]-firsts[i]))
		if p.pass.carry != nil {
			*s -= stateOf(false, met)
		}
		p.hits[n], firsts[n], ends[n] = row, firsts[i]+int32(met), ends[i]
		n += vector.Bit(firsts[n] < ends[n])
	}
	p.hits, p.firsts, p.ends = p.hits[:n], firsts[:n], ends[:n]
}

// pad makes a hit of every other active row, with the place for none as its one candidate.
func (p *prober) pad() {
	rows, none := p.batch.Positions(), p.table.payload.none()
	hits, firsts, ends := p.hits, p.firsts[:len(rows)], p.lists.ends[:len(rows)]
	for i, h := len(rows)-1, len(hits)-1; i > h; i-- {
		if h >= 0 && hits[h] == rows[i] {
			firsts[i], ends[i] = firsts[h], ends[h]
			h--
		} else {
			firsts[i], ends[i] = none, none+1
		}
	}
	p.hits, p.firsts = rows, firsts
	if p.ends != nil {
		p.ends = ends
	}
}

// next continues the batch, and returns its next output or nil.
func (p *prober) next() (b *vector.Batch, err error) {
	if p.filters() {
		err = p.markAll()
	} else if len(p.hits) > 0 {
		b, err = p.nextPairs()
	}
	if err != nil || len(p.hits) > 0 {
		return b, err
	}
	carried := p.batch.Positions()
	if p.filters() && p.pass.build == right {
		b, carried = p.filterBatch()
	}
	if p.pass.carry != nil {
		err = p.pass.carry.add(p.withStates(carried).Columns, carried)
	}
	if p.batch = nil; p.postponed != nil && p.pass.inProbeOrder() {
		p.failure = p.postponed
	}
	return b, err
}

// markAll records all the matches of the batch, for a join that outputs no pairs.
func (p *prober) markAll() error {
	switch marks := p.pass.marks; {
	case p.searches() && marks != nil:
		return p.searchLeft()
	case p.searches():
		if err := p.searchRight(); err != nil {
			return err
		}
		p.failCarried()
	case marks == nil:
		mark(p.matched, p.hits)
	case p.ends == nil:
		mark(marks, p.firsts)
	default:
		for i, first := range p.firsts {
			if !marks[first] {
				vector.Fill(marks[first:p.ends[i]], true)
			}
		}
	}
	p.hits = nil
	return nil
}

func mark(flags []bool, list []int32) {
	for _, i := range list {
		flags[i] = true
	}
}

// withStates returns the listed rows of the batch, with their progress.
func (p *prober) withStates(rows []int32) *vector.Batch {
	if p.states == nil {
		p.states = vector.Values[state](p.stateBuilder.Reset(p.batch.N))
		clear(p.states)
	}
	for _, row := range rows {
		p.states[row] |= stateOf(p.matched[row], 0)
	}
	columns := slices.Clip(p.batch.Columns[:len(p.inputs[other(p.pass.build)].types)])
	return &vector.Batch{Columns: append(columns, &p.stateBuilder.Vector), Rows: p.batch.With(rows)}
}

// unfinished returns the rows that may still give output, for a spill.
func (p *prober) unfinished() *vector.Batch {
	b := p.withStates(p.hits)
	p.states[p.hits[0]] += stateOf(false, int64(p.advanced))
	return b
}

// source says where an output column is read when side builds: a key that is not stored is read
// from the probe side.
func (j *join) source(c column, build substrait.Side) column {
	if c.side != build || slices.Contains(j.inputs[build].stored, c.index) {
		return c
	}
	probe := other(build)
	return column{probe, j.inputs[probe].keyAt[slices.Index(j.inputs[build].keyAt, c.index)]}
}
