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
	// fanOut is the number of partitions into which a spill splits each side.
	fanOut = 16
	// frameBytes is how many bytes of rows a run collects before it writes them as a frame.
	frameBytes = 64 << 10
	// The join spills only if it holds at least minSpillBytesPerRow bytes for each row of a full batch (2 MiB in all,
	// by default). The partitions' own buffers take about that much, so a smaller spill would free nothing, and would
	// still send the whole probe side to disk.
	minSpillBytesPerRow = 512
)

// rowProgress records how far the join had got with a row when the row was spilled. It is stored in an int64 column
// after the row's own columns (input.projected).
//
//	bit 0      the row has had a match
//	bit 1      the condition of a semi, anti or existence join has raised an error on the row (failedBit)
//	bits 2-63  for a probe row, how many of the build rows with its key it has already been tested against
//
// The build rows of one key never change their order, so the count means the same in the table of the next pass.
type rowProgress int64

const failedBit rowProgress = 2

func progressOf(matched bool, visited int64) rowProgress {
	return rowProgress(visited<<2) | rowProgress(vector.Bit(matched))
}
func (s rowProgress) matched() bool  { return s&1 != 0 }
func (s rowProgress) visited() int64 { return int64(s >> 2) }

// spilledTypes returns the column types of this input's runs: the projected columns, and then the rowProgress.
func (in *input) spilledTypes() []vector.Type {
	return append(slices.Clip(in.types), vector.Int64.Type())
}

// run holds the spilled rows of one side of one partition. It has no file if it has no rows.
type run struct {
	env     *op.Env
	types   []vector.Type
	pending *chunk
	writer  *spill.Writer
	file    *spill.Run
	rows    int
	bytes   int64
	// resumed says that some row was spilled partway through the build rows that have its key. To continue from there,
	// this run must stay the probe side.
	resumed bool
}

func newRun(env *op.Env, in *input) *run {
	types := in.spilledTypes()
	return &run{env: env, types: types, pending: newChunk(env.Scratch, types)}
}

// add appends the listed rows. The last of the columns is their rowProgress.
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

// writeInPlace writes rows straight to the run's spill file, without first copying them to the buffer in which small
// rows are collected. It is for rows that are large enough to make frames by themselves. A copy would leave every run
// holding the memory of its largest rows, and would repeat a large value for each row that shares it.
func (r *run) writeInPlace(columns []*vector.Vector, rows []int32) error {
	progress := columns[len(columns)-1]
	r.resumed = r.resumed || slices.ContainsFunc(rows, func(row int32) bool {
		return rowProgress(progress.Value(int(row)).(int64)).visited() > 0
	})
	for sizer := (vector.Sizer{}); len(rows) > 0; {
		n := sizer.Fit(columns, rows)
		if err := r.write(&vector.Batch{Columns: columns, Rows: vector.All(progress.Len).With(rows[:n])}); err != nil {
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
	progress := vector.Values[rowProgress](r.pending.Columns[len(r.types)-1])
	r.resumed = r.resumed || slices.Max(progress).visited() > 0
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

// flushAndFree writes the pending rows and frees their memory.
func (r *run) flushAndFree() error {
	defer r.pending.free()
	return r.flush()
}

func (r *run) finish() (err error) {
	if err = r.flushAndFree(); err != nil || r.writer == nil {
		return err
	}
	if r.file, err = r.writer.Finish(); err == nil {
		r.env.Metrics["spilled_bytes"] += r.file.Bytes()
	}
	return err
}

// remove deletes the file of a finished run. If a failure left a run unfinished, the task's spill store deletes it.
func (r *run) remove() {
	if r != nil && r.file != nil {
		r.file.Remove()
	}
}

// partitionPair is the left and the right rows of one partition, which a pass will join.
type partitionPair struct {
	runs [2]*run
	// level is the number of times that these rows have been partitioned.
	level int
	// failedSplits counts how many times in a row repartitioning has left over three quarters of both sides' rows in
	// this partition, as a hot key does.
	failedSplits int
}

func (pair partitionPair) remove() {
	pair.runs[left].remove()
	pair.runs[right].remove()
}

// partitions splits the rows of both sides by the hash of their keys. Rows with a null key match nothing, and go to an
// extra run at index fanOut.
type partitions struct {
	join    *join
	level   int
	hasher  *hashtable.Partitioner
	runs    [2][fanOut + 1]*run
	nonNull nullKeyFilter
	// noProgress builds the rowProgress column, all zeros, for rows that are spilled for the first time.
	noProgress *vector.Builder
	columns    []*vector.Vector
}

func (j *join) newPartitions(level int) *partitions {
	scratch := j.env.Scratch
	p := &partitions{
		join: j, level: level, hasher: hashtable.NewPartitioner(scratch, substrait.TypesOf(j.rel.Keys[left])),
		nonNull: nullKeyFilter{mem: scratch}, noProgress: vector.NewBuilder(scratch, vector.Int64.Type()),
	}
	for side, in := range j.inputs {
		for i := range p.runs[side] {
			p.runs[side][i] = newRun(j.env, in)
		}
	}
	return p
}

// add distributes a batch of one side over the partitions. The batch may or may not end with a rowProgress column.
func (p *partitions) add(side substrait.Side, b *vector.Batch) error {
	in, runs := p.join.inputs[side], &p.runs[side]
	p.columns = append(p.columns[:0], b.Columns...)
	if len(b.Columns) == len(in.types) {
		p.columns = append(p.columns, p.noProgress.Constant(int64(0), b.N))
	}
	keys, rows := p.nonNull.of(b, in.keyAt)
	for i, list := range p.hasher.Split(keys, rows, p.level, fanOut) {
		if err := runs[i].add(p.columns, list); err != nil {
			return err
		}
	}
	if rows.Count() == b.Count() {
		return nil
	}
	nullKeyRows := memory.Make[int32](p.nonNull.mem, b.Count())[:0]
	defer memory.Free(p.nonNull.mem, nullKeyRows)
	return runs[fanOut].add(p.columns, without(b.Positions(), rows.Positions(), nullKeyRows))
}

// without appends to out the elements of rows that are not in some. Both lists ascend, and some is a subset of rows.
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

// pairs returns each partition's left and right runs if joining them can give output, and deletes the other runs. The
// argument is the partitionPair.failedSplits of the partition that was split into these.
func (p *partitions) pairs(failedSplits int) (pairs []partitionPair) {
	var totals [2]int
	var byPartition [][2]*run
	for i := range fanOut {
		byPartition = append(byPartition, [2]*run{p.runs[left][i], p.runs[right][i]})
		totals[left] += p.runs[left][i].rows
		totals[right] += p.runs[right][i].rows
	}
	for _, runs := range append(byPartition, [2]*run{p.runs[left][fanOut], {}}, [2]*run{{}, p.runs[right][fanOut]}) {
		pair, l, r := partitionPair{runs: runs, level: p.level + 1}, runs[left].rows, runs[right].rows
		if l > totals[left]*3/4 && r > totals[right]*3/4 {
			pair.failedSplits = failedSplits + 1
		}
		if l > 0 && (r > 0 || p.join.tracksMatches(left)) || r > 0 && p.join.tracksMatches(right) {
			pairs = append(pairs, pair)
		} else {
			pair.remove()
		}
	}
	p.runs = [2][fanOut + 1]*run{}
	return pairs
}

func (p *partitions) free() {
	for _, r := range slices.Concat(p.runs[left][:], p.runs[right][:]) {
		r.remove()
	}
	p.hasher.Free()
	p.nonNull.free()
	p.noProgress.Free()
}
