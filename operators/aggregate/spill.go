package aggregate

import (
	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/vector"
	"accel/vector/hashtable"
)

const (
	// A spill uses one partition for each bytesPerPartition of state that it frees, within these limits. That keeps
	// the partitions' write buffers small compared with the memory that is freed.
	minFanOut, maxFanOut = 4, 64
	bytesPerPartition    = 256 << 10
	// Each partition's write buffer holds a few copies of a group, so there is at most one partition for every
	// groupsPerPartition groups. This matters when the groups are few and large.
	groupsPerPartition = 32
	// A partition's rows are buffered (staged) until they reach either size, and are then written as one frame.
	stagedRows, stagedBytes = 1024, 32 << 10
	// The byte sizes above are for rows of up to narrowColumns columns, and grow in proportion for wider rows. Each
	// column of a write buffer takes at least a page of memory, and each column of a frame has a header.
	narrowColumns = 8
)

// widthFactor is the factor by which bytesPerPartition and stagedBytes grow for rows of these types.
func widthFactor(types []vector.Type) int { return max(1, countVectors(types)/narrowColumns) }

// countVectors counts columns, including the fields and elements of nested ones.
func countVectors(types []vector.Type) int {
	n := len(types)
	for _, t := range types {
		n += countVectors(t.Children)
	}
	return n
}

// spill frees the table's memory. The memory account calls it when any operator of the fragment, or Spark, needs
// memory.
func (a *grouped) spill() error {
	switch {
	case a.table.Len() == 0:
		a.table.Free()
	case a.emitting || a.rel.Partial:
		return a.spillOutput()
	case a.level > 0 && a.table.Len() == 1:
		// A single group cannot be partitioned further, and spilling it would only read it back again.
	default:
		if err := a.spillGroups(); err != nil {
			return err
		}
	}
	if a.spilling == nil {
		return nil
	}
	return a.spilling.flush()
}

// drain calls write with batches of all the groups that have not been emitted yet, which leaves the table empty.
func (a *grouped) drain(types []vector.Type, emit emitter, write func(*vector.Batch) error) error {
	out := newOutput(a.env.Scratch, types)
	defer out.free()
	for a.table.Len() > 0 {
		batch, err := a.emitNext(out, emit)
		if err != nil {
			return err
		}
		if err := write(batch); err != nil {
			return err
		}
	}
	return nil
}

// spillOutput writes the groups to disk as finished output rows. It is for groups that need no further merging
// here: those of a partial aggregate, or of a table that is already being emitted.
func (a *grouped) spillOutput() error {
	a.emitting = true
	writer := a.env.Spill.NewWriter(a.env.Scratch, a.rel.Schema)
	if err := a.drain(a.rel.Schema, a.set.Emit, writer.Write); err != nil {
		return err
	}
	run, err := finish(a.env, writer)
	if err == nil {
		a.spilledOutput = append(a.spilledOutput, newRunReader(a.env, run))
	}
	return err
}

func (a *grouped) spillGroups() error {
	if a.spilling == nil {
		affordable := int(a.mem.Used()) / (bytesPerPartition * widthFactor(a.bufferSchema))
		fanOut := min(affordable, a.table.Len()/groupsPerPartition, maxFanOut)
		a.spilling = a.newPartitionWriters(max(fanOut, minFanOut))
	}
	return a.drain(a.bufferSchema, a.set.EmitBuffers, a.spilling.add)
}

// endSource handles the end of the source. If nothing was spilled, it starts to emit the table. Otherwise it spills
// the remaining groups too, and queues the partitions to be merged.
func (a *grouped) endSource() error {
	if a.level > 0 {
		a.source.Close()
	}
	a.source = nil
	if a.spilling == nil {
		a.emitting = a.table.Len() > 0
		return nil
	}
	if err := a.spillGroups(); err != nil {
		return err
	}
	if err := a.spilling.flush(); err != nil {
		return err
	}
	for _, part := range a.spilling.parts {
		if part.writer != nil {
			run, err := finish(a.env, part.writer)
			if err != nil {
				return err
			}
			a.unmerged = append(a.unmerged, spilledPartition{run, a.level + 1})
		}
	}
	a.spilling = nil
	return nil
}

// spilledPartition is a spill run of grouping keys and their aggregation buffers. No other run has any rows of its
// groups.
type spilledPartition struct {
	run   *spill.Run
	level int
}

// mergeNext makes the newest unmerged partition the source. Going depth first keeps few spill runs on disk at a
// time.
func (a *grouped) mergeNext() error {
	if a.level == 0 {
		merger, err := a.set.Merger(len(a.keyTypes))
		if err != nil {
			return err
		}
		a.set = merger
	}
	last := len(a.unmerged) - 1
	next := a.unmerged[last]
	a.source, a.level, a.unmerged = newRunReader(a.env, next.run), next.level, a.unmerged[:last]
	a.monitor = newReductionMonitor(a.rel.Copies)
	return a.presize(next.run.Rows())
}

// presize sizes the table for a partition at once, since most of a partition's rows are distinct groups. That is done
// only if twice the table's size is available, to leave room for the groups' state.
func (a *grouped) presize(rows int64) error {
	groups := int(min(rows, hashtable.MaxLen))
	fits, err := a.mem.TryReserve(2 * a.table.SizeFor(groups))
	if fits {
		a.table.Presize(groups)
	}
	return err
}

func finish(env *op.Env, writer *spill.Writer) (*spill.Run, error) {
	run, err := writer.Finish()
	if err == nil {
		env.Metrics["spilled_bytes"] += run.Bytes()
	}
	return run, err
}

// runReader reads a run once, and removes it when closed.
type runReader struct {
	env    *op.Env
	run    *spill.Run
	reader *spill.Reader
}

func newRunReader(env *op.Env, run *spill.Run) *runReader {
	return &runReader{env, run, run.Open(env.Scratch)}
}

func (r *runReader) Next() (*vector.Batch, error) {
	if err := r.env.Context.Err(); err != nil {
		return nil, err
	}
	return r.reader.Next()
}

func (r *runReader) Close() {
	r.reader.Close()
	r.run.Remove()
}

// partitionWriters distributes rows over several spill runs by the hash of their keys.
type partitionWriters struct {
	env         *op.Env
	mem         *memory.Consumer
	schema      []vector.Type
	keys, level int
	partitioner *hashtable.Partitioner
	parts       []partitionWriter
}

// partitionWriter buffers and writes the rows of one partition. Its writer is nil until there is something to
// write.
type partitionWriter struct {
	writer *spill.Writer
	staged *output
	bytes  int
}

func (a *grouped) newPartitionWriters(n int) *partitionWriters {
	p := &partitionWriters{
		env: a.env, mem: a.mem, schema: a.bufferSchema, keys: len(a.keyTypes), level: a.level,
		partitioner: hashtable.NewPartitioner(a.mem, a.keyTypes), parts: make([]partitionWriter, n),
	}
	for i := range p.parts {
		p.parts[i].staged = newOutput(a.mem, a.bufferSchema)
	}
	return p
}

func (p *partitionWriters) add(batch *vector.Batch) error {
	rowBytes, factor := batch.DeepSize()/batch.Count()+1, widthFactor(p.schema)
	for i, rows := range p.partitioner.Split(batch.Columns[:p.keys], batch.Rows, p.level, len(p.parts)) {
		if len(rows) == 0 {
			continue
		}
		part := &p.parts[i]
		staged := &part.staged.batch
		if staged.N+len(rows) > stagedRows || part.bytes+len(rows)*rowBytes > stagedBytes*factor {
			if err := p.write(part); err != nil {
				return err
			}
		}
		part.staged.add(batch.Columns, rows)
		if part.bytes += len(rows) * rowBytes; part.bytes > bytesPerPartition*factor {
			if err := p.write(part); err != nil {
				return err
			}
			part.staged.free()
		}
	}
	return nil
}

func (p *partitionWriters) write(part *partitionWriter) error {
	staged := &part.staged.batch
	if staged.N == 0 {
		return nil
	}
	if part.writer == nil {
		part.writer = p.env.Spill.NewWriter(p.env.Scratch, p.schema)
	}
	err := part.writer.Write(staged)
	staged.N, part.bytes = 0, 0
	return err
}

// flush writes all the buffered rows, and frees the buffers.
func (p *partitionWriters) flush() error {
	for i := range p.parts {
		if err := p.write(&p.parts[i]); err != nil {
			return err
		}
		p.parts[i].staged.free()
	}
	p.partitioner.Free()
	return nil
}

// discard deletes the spill runs. A run that cannot be finished is deleted later, when the task's spill store is
// closed.
func (p *partitionWriters) discard() {
	for _, part := range p.parts {
		if part.staged.free(); part.writer != nil {
			if run, err := part.writer.Finish(); err == nil {
				run.Remove()
			}
		}
	}
	p.partitioner.Free()
}
