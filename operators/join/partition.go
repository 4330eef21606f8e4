package join

import (
	"context"
	"slices"

	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
)

const (
	fanOut = 16
	// frameBytes is how much a run gathers before it writes.
	frameBytes = 64 << 10
	// leastSpillPerRow, times the rows in a batch, is the least that is worth spilling: less than the
	// partitions' own buffers would free nothing, and would still send the probe side to disk.
	leastSpillPerRow = 512
)

// state is the progress of a spilled row, kept in an int64 column after the carried ones: whether
// it has had a match, whether a search has met an error on it, and for a probe row how many of its
// key's rows it has already met. Rows of one key never change order, so that number means the same
// in the next table.
type state int64

const failedBit state = 2

func stateOf(matched bool, met int64) state { return state(met<<2) | state(vector.Bit(matched)) }
func (s state) matched() bool               { return s&1 != 0 }
func (s state) met() int64                  { return int64(s >> 2) }

// spilledTypes are the columns of a side's runs.
func (in *input) spilledTypes() []vector.Type {
	return append(slices.Clip(in.types), vector.Int64.Type())
}

// run is spilled rows of one side. It has no file if it has no rows.
type run struct {
	env     *op.Env
	types   []vector.Type
	pending *chunk
	writer  *spill.Writer
	file    *spill.Run
	rows    int
	bytes   int64
	// resumed says that a row has met some of its key's rows, and so must stay on the probe side.
	resumed bool
}

func newRun(env *op.Env, in *input) *run {
	types := in.spilledTypes()
	return &run{env: env, types: types, pending: newChunk(env.Scratch, types)}
}

// add appends rows, given the columns with their state.
func (r *run) add(columns []*vector.Vector, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	bytes := 0
	for _, v := range columns {
		bytes += v.DeepSize(rows)
	}
	r.rows, r.bytes = r.rows+len(rows), r.bytes+int64(bytes)
	if bytes >= frameBytes/2 || r.pending.N+len(rows) > r.env.BatchRows {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if bytes >= frameBytes/2 {
		return r.writeInPlace(columns, rows)
	}
	r.pending.add(columns, rows, bytes)
	if r.pending.bytes >= frameBytes {
		return r.flush()
	}
	return nil
}

// writeInPlace is for rows that make a frame or more by themselves. Were they gathered, every run would
// keep the memory of its largest rows, and rows that share a large value would each get a copy.
func (r *run) writeInPlace(columns []*vector.Vector, rows []int32) error {
	states := columns[len(columns)-1]
	r.resumed = r.resumed || slices.ContainsFunc(rows, func(row int32) bool {
		return state(states.Value(int(row)).(int64)).met() > 0
	})
	for sizer := (vector.Sizer{}); len(rows) > 0; {
		n := sizer.Fit(columns, rows)
		if err := r.write(&vector.Batch{Columns: columns, Rows: vector.All(states.Len).With(rows[:n])}); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func (r *run) flush() error {
	if r.pending.N == 0 {
		return nil
	}
	states := vector.Values[state](r.pending.Columns[len(r.types)-1])
	r.resumed = r.resumed || slices.Max(states).met() > 0
	defer r.pending.reset()
	return r.write(&r.pending.Batch)
}

func (r *run) write(b *vector.Batch) error {
	if r.env.Context.Err() != nil {
		return context.Cause(r.env.Context)
	}
	if r.writer == nil {
		r.writer = r.env.Spill.NewWriter(r.env.Scratch, r.types)
	}
	return r.writer.Write(b)
}

// rest writes what is pending and frees its memory.
func (r *run) rest() error {
	defer r.pending.free()
	return r.flush()
}

func (r *run) finish() (err error) {
	if err = r.rest(); err != nil || r.writer == nil {
		return err
	}
	if r.file, err = r.writer.Finish(); err == nil {
		r.env.Metrics["spilled_bytes"] += r.file.Bytes()
	}
	return err
}

// remove deletes a finished run. The task's store deletes one that a failure left unfinished.
func (r *run) remove() {
	if r != nil && r.file != nil {
		r.file.Remove()
	}
}

// task is a pair of runs to be joined.
type task struct {
	runs  [2]*run
	level int
	// stalls counts the splits in a row that left most of both sides together.
	stalls int
}

func (t task) remove() {
	t.runs[left].remove()
	t.runs[right].remove()
}

// partitions splits the rows of both sides by the hash of their keys. Rows with a null key, which
// match nothing, have a run of their own.
type partitions struct {
	join   *join
	level  int
	hasher *hashtable.Partitioner
	runs   [2][fanOut + 1]*run
	keyed  keyedRows
	// fresh is the state of rows that have none yet.
	fresh   *vector.Builder
	columns []*vector.Vector
}

func (j *join) newPartitions(level int) *partitions {
	scratch := j.env.Scratch
	p := &partitions{
		join: j, level: level, hasher: hashtable.NewPartitioner(scratch, substrait.TypesOf(j.rel.Keys[left])),
		keyed: keyedRows{mem: scratch}, fresh: vector.NewBuilder(scratch, vector.Int64.Type()),
	}
	for side, in := range j.inputs {
		for i := range p.runs[side] {
			p.runs[side][i] = newRun(j.env, in)
		}
	}
	return p
}

// add takes a batch with or without a column of states.
func (p *partitions) add(side substrait.Side, b *vector.Batch) error {
	in, runs := p.join.inputs[side], &p.runs[side]
	p.columns = append(p.columns[:0], b.Columns...)
	if len(b.Columns) == len(in.types) {
		p.columns = append(p.columns, p.fresh.Constant(int64(0), b.N))
	}
	keys, rows := p.keyed.of(b, in.keyAt)
	for i, list := range p.hasher.Split(keys, rows, p.level, fanOut) {
		if err := runs[i].add(p.columns, list); err != nil {
			return err
		}
	}
	if rows.Count() == b.Count() {
		return nil
	}
	keyless := memory.Make[int32](p.keyed.mem, b.Count())[:0]
	defer memory.Free(p.keyed.mem, keyless)
	return runs[fanOut].add(p.columns, without(b.Positions(), rows.Positions(), keyless))
}

// without appends to out those of rows that are not in some, a part of them.
func without(rows, some, out []int32) []int32 {
	for _, row := range rows {
		if len(some) > 0 && some[0] == row {
			some = some[1:]
		} else {
			out = append(out, row)
		}
	}
	return out
}

func (p *partitions) each(side substrait.Side, do func(*run) error) error {
	for _, r := range p.runs[side] {
		if err := do(r); err != nil {
			return err
		}
	}
	return nil
}

// tasks returns the pairs of finished runs that can give output, and removes the others.
func (p *partitions) tasks(stalls int) (tasks []task) {
	var totals [2]int
	var pairs [][2]*run
	for i := range fanOut {
		pairs = append(pairs, [2]*run{p.runs[left][i], p.runs[right][i]})
		totals[left] += p.runs[left][i].rows
		totals[right] += p.runs[right][i].rows
	}
	for _, pair := range append(pairs, [2]*run{p.runs[left][fanOut], {}}, [2]*run{{}, p.runs[right][fanOut]}) {
		t, l, r := task{runs: pair, level: p.level + 1}, pair[left].rows, pair[right].rows
		if l > totals[left]*3/4 && r > totals[right]*3/4 {
			t.stalls = stalls + 1
		}
		if l > 0 && (r > 0 || p.join.tracks(left)) || r > 0 && p.join.tracks(right) {
			tasks = append(tasks, t)
		} else {
			t.remove()
		}
	}
	p.runs = [2][fanOut + 1]*run{}
	return tasks
}

func (p *partitions) free() {
	for _, r := range slices.Concat(p.runs[left][:], p.runs[right][:]) {
		r.remove()
	}
	p.hasher.Free()
	p.keyed.free()
	p.fresh.Free()
}
