package aggregate

import (
	"accel/memory"
	"accel/vector"
)

// output is a batch together with the builders that own its memory.
type output struct {
	mem      *memory.Consumer
	builders []*vector.Builder
	batch    vector.Batch
	groups   []int32
}

func newOutput(mem *memory.Consumer, types []vector.Type) *output {
	builders := vector.NewBuilders(mem, types)
	return &output{mem: mem, builders: builders, batch: vector.Batch{Columns: vector.Vectors(builders)}}
}

// expect allocates room for about this many rows, which saves growing the builders as they are added.
func (o *output) expect(rows int) {
	for _, builder := range o.builders {
		builder.Reset(rows)
	}
}

// add appends copies of some rows to the batch.
func (o *output) add(columns []*vector.Vector, rows []int32) {
	for i, builder := range o.builders {
		if o.batch.N == 0 {
			builder.Reset(0)
		}
		builder.Append(columns[i], rows)
	}
	o.batch.N += len(rows)
}

func (o *output) free() {
	for _, builder := range o.builders {
		builder.Free()
	}
	memory.Free(o.mem, o.groups)
	o.groups = nil
}

// emitter writes the listed groups to out, as final results (aggregates.Set.Emit) or as Spark's aggregation buffers
// (aggregates.Set.EmitBuffers).
type emitter func(groups []int32, out []*vector.Builder) error

// emitNext builds a batch of the next groups, and clears the table after the last.
func (a *grouped) emitNext(out *output, emit emitter) (*vector.Batch, error) {
	out.groups = memory.Resize(out.mem, out.groups, min(a.env.BatchRows, a.table.Len()-a.emitted))
	for i := range out.groups {
		out.groups[i] = int32(a.emitted + i)
	}
	groups := out.groups[:a.set.GroupsPerBatch(out.groups)]
	keys, measures := out.builders[:len(a.keyTypes)], out.builders[len(a.keyTypes):]
	groups = groups[:a.emitKeys(groups, keys)]
	if err := emit(groups, measures); err != nil {
		return nil, err
	}
	if a.emitting {
		a.env.Metrics["groups"] += int64(len(groups))
	}
	if a.emitted += len(groups); a.emitted == a.table.Len() {
		a.clear()
	}
	out.batch.Rows = vector.All(len(groups))
	return &out.batch, nil
}

// emitKeys builds the keys of the first groups in the list, until they take about vector.TargetBytes. It returns
// the number of groups that it built.
func (a *grouped) emitKeys(groups []int32, out []*vector.Builder) int {
	for _, builder := range out {
		builder.Reset(0)
	}
	// Keys vary in size, so they are built a few at a time, and their total size is checked in between. step is the
	// number of groups of average size that would take a sixteenth of vector.TargetBytes.
	step := int(vector.TargetBytes/16*int64(a.table.Len())/a.mem.Used()) + 1
	done := 0
	for size := 0; done < len(groups) && size < vector.TargetBytes; {
		end := min(done+step, len(groups))
		a.table.Keys(groups[done:end], out)
		for _, builder := range out {
			size += builder.DeepSize(vector.Iota(end)[done:])
		}
		done = end
	}
	return done
}
