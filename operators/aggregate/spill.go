package aggregate

import (
	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/vector"
	"accel/vector/hashtable"
)

const (
	// A spill makes a partition for each bytesPerPartition that it frees, which bounds what staging takes.
	minFanOut, maxFanOut = 4, 64
	bytesPerPartition    = 256 << 10
	// Staging and writing hold a few copies of a group, so large groups make for fewer partitions.
	groupsPerPartition = 32
	// A partition's rows are staged until they make a frame of either size.
	stagedRows, stagedBytes = 1024, 32 << 10
)

// spill is the consumer's callback.
func (a *grouped) spill() error {
	switch {
	case a.table.Len() == 0:
		a.table.Free()
	case a.emitting || a.partial:
		return a.spillOutput()
	case a.level > 0 && a.table.Len() == 1:
		// One group cannot be split, and would only be merged back.
	default:
		if err := a.spillGroups(); err != nil {
			return err
		}
	}
	if a.overflow == nil {
		return nil
	}
	return a.overflow.flush()
}

// drain passes all the groups that have not been emitted to write, which leaves the table empty.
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

// spillOutput adds groups that need no merging to the backlog.
func (a *grouped) spillOutput() error {
	a.emitting = true
	writer := a.env.Spill.NewWriter(a.env.Scratch, a.rel.Schema)
	if err := a.drain(a.rel.Schema, a.set.Emit, writer.Write); err != nil {
		return err
	}
	run, err := finish(a.env, writer)
	if err == nil {
		a.backlog = append(a.backlog, newRunReader(a.env, run))
	}
	return err
}

func (a *grouped) spillGroups() error {
	if a.overflow == nil {
		fanOut := min(int(a.mem.Used()/bytesPerPartition), a.table.Len()/groupsPerPartition, maxFanOut)
		a.overflow = a.newPartitions(max(fanOut, minFanOut))
	}
	return a.drain(a.bufferSchema, a.set.EmitBuffers, a.overflow.add)
}

// endSource starts emitting, unless some groups were spilled: then the rest join them.
func (a *grouped) endSource() error {
	if a.level > 0 {
		a.source.Close()
	}
	a.source = nil
	if a.overflow == nil {
		a.emitting = a.table.Len() > 0
		return nil
	}
	if err := a.spillGroups(); err != nil {
		return err
	}
	if err := a.overflow.flush(); err != nil {
		return err
	}
	for _, part := range a.overflow.parts {
		if part.writer != nil {
			run, err := finish(a.env, part.writer)
			if err != nil {
				return err
			}
			a.pending = append(a.pending, partition{run, a.level + 1})
		}
	}
	a.overflow = nil
	return nil
}

// partition is a run of buffers that holds all there is of its groups.
type partition struct {
	run   *spill.Run
	level int
}

// mergeNext makes the newest partition the source, so that few exist at a time.
func (a *grouped) mergeNext() error {
	if a.level == 0 {
		merger, err := a.set.Merger(len(a.keyTypes))
		if err != nil {
			return err
		}
		a.set = merger
	}
	last := len(a.pending) - 1
	next := a.pending[last]
	a.source, a.level, a.pending, a.gauge = newRunReader(a.env, next.run), next.level, a.pending[:last], newGauge(a.rel.Copies)
	// Most of a run's rows are groups. The table takes at most half of what there is, to leave room for state.
	groups := int(min(next.run.Rows(), hashtable.MaxLen))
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

// partitions writes rows to runs by the hash of their keys.
type partitions struct {
	env         *op.Env
	mem         *memory.Consumer
	schema      []vector.Type
	keys, level int
	partitioner *hashtable.Partitioner
	parts       []part
}

// part is one partition. Its writer is nil until it has something to write.
type part struct {
	writer *spill.Writer
	staged *output
	bytes  int
}

func (a *grouped) newPartitions(n int) *partitions {
	p := &partitions{
		env: a.env, mem: a.mem, schema: a.bufferSchema, keys: len(a.keyTypes), level: a.level,
		partitioner: hashtable.NewPartitioner(a.mem, a.keyTypes), parts: make([]part, n),
	}
	for i := range p.parts {
		p.parts[i].staged = newOutput(a.mem, a.bufferSchema)
	}
	return p
}

func (p *partitions) add(batch *vector.Batch) error {
	rowBytes := batch.DeepSize()/batch.Count() + 1
	for i, rows := range p.partitioner.Split(batch.Columns[:p.keys], batch.Rows, p.level, len(p.parts)) {
		if len(rows) == 0 {
			continue
		}
		part := &p.parts[i]
		staged := &part.staged.batch
		if staged.N+len(rows) > stagedRows || part.bytes+len(rows)*rowBytes > stagedBytes {
			if err := p.write(part); err != nil {
				return err
			}
		}
		for j, builder := range part.staged.builders {
			if staged.N == 0 {
				builder.Reset(0)
			}
			builder.Append(batch.Columns[j], rows)
		}
		staged.N += len(rows)
		if part.bytes += len(rows) * rowBytes; part.bytes > bytesPerPartition {
			if err := p.write(part); err != nil {
				return err
			}
			part.staged.free()
		}
	}
	return nil
}

func (p *partitions) write(part *part) error {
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

// flush writes what is staged, and frees all memory.
func (p *partitions) flush() error {
	for i := range p.parts {
		if err := p.write(&p.parts[i]); err != nil {
			return err
		}
		p.parts[i].staged.free()
	}
	p.partitioner.Free()
	return nil
}

// discard removes the runs. What it cannot finish goes with the task's store.
func (p *partitions) discard() {
	for _, part := range p.parts {
		if part.staged.free(); part.writer != nil {
			if run, err := part.writer.Finish(); err == nil {
				run.Remove()
			}
		}
	}
	p.partitioner.Free()
}
