package expr

import (
	"accel/memory"
	"accel/vector"
)

// replayBuffer queues the results of a call that must run exactly once for each row, such as rand or a UDF.
//
// An evaluation that exceeds its Budget, or that meets an error, is retried from the same row. The call then sees the
// same rows in the same order, though in smaller pieces. So it first hands out the results that it has already
// produced, and only then produces more.
type replayBuffer struct {
	root   *Budget
	values *vector.Builder
	// taken counts the values that have been handed out to rows.
	taken   int
	produce producer
}

// producer computes a call's results for the first few of the given rows, at least one, and appends them to out.
type producer func(args []*vector.Vector, rows vector.Rows, out *vector.Builder) error

// replayBuffers holds the buffers of one outermost Budget, in the order in which their calls are compiled.
type replayBuffers struct {
	all []*replayBuffer
	// next is the index, in the slice named all, of the buffer that the next call to be compiled will get.
	next int
}

// replayKernel returns the kernel of a call whose results come from produce. When the Budget compiles the call again,
// the call gets its existing buffer and keeps the original producer. The producer's state, such as that of a random
// number generator, therefore survives.
func (c *Compiler) replayKernel(t vector.Type, produce producer) Kernel {
	root := c.within.root
	rs := &root.replays
	if rs.next == len(rs.all) {
		rs.all = append(rs.all,
			&replayBuffer{root: root, values: vector.NewBuilder(root.origin.Memory, t), produce: produce})
	}
	rs.next++
	return rs.all[rs.next-1].kernel
}

// Generator returns the kernel of a function such as rand, which gives each row the next of a series of values.
func Generator[T int64 | float64](b *Binding, next func() T) Kernel {
	return b.replayKernel(b.Typ, func(_ []*vector.Vector, rows vector.Rows, out *vector.Builder) error {
		first := out.Extend(rows.Count())
		for i, values := 0, vector.Values[T](&out.Vector)[first:]; i < len(values); i++ {
			values[i] = next()
		}
		return nil
	})
}

// Effect returns the kernel of a boolean function that has a side effect. run is called exactly once for each row, and
// sets one of the results for each of the rows that it is given.
func Effect(b *Binding, run func(args []*vector.Vector, rows []int32, results []bool)) Kernel {
	return b.replayKernel(b.Typ, func(args []*vector.Vector, rows vector.Rows, out *vector.Builder) error {
		first := out.Extend(rows.Count())
		run(args, rows.Positions(), vector.Values[bool](&out.Vector)[first:])
		return nil
	})
}

func (r *replayBuffer) kernel(inv *Invocation) error {
	rows := inv.Rows.Positions()
	for r.values.Len-r.taken < len(rows) {
		if r.values.Size() > budgetBytes {
			r.root.Expect(budgetBytes + 1)
		}
		if err := r.produce(inv.Args, inv.Rows.With(rows[r.values.Len-r.taken:]), r.values); err != nil {
			return err
		}
	}
	if r.taken == 0 && r.values.Len == len(rows) && inv.Rows.Sel == nil {
		inv.Result = &r.values.Vector
	} else {
		inv.Out.Reset(inv.Rows.N)
		inv.Out.Copy(rows, &r.values.Vector, vector.Iota(r.taken + len(rows))[r.taken:])
	}
	r.taken += len(rows)
	return nil
}

// mark appends each buffer's read position to marks, so that rewind can return to it.
func (rs *replayBuffers) mark(marks []int) []int {
	for _, r := range rs.all {
		marks = append(marks, r.taken)
	}
	return marks
}

func (rs *replayBuffers) rewind(marks []int) {
	for i, r := range rs.all {
		r.taken = marks[i]
	}
}

// discard drops all buffered results, including those that have not been handed out.
func (rs *replayBuffers) discard() {
	for _, r := range rs.all {
		r.values.Reset(0)
		r.taken = 0
	}
}

// forgetTaken drops the results that have been handed out to finished rows, since no retry can need them. It skips a
// buffer in which they are less than half of the results.
func (rs *replayBuffers) forgetTaken() {
	for _, r := range rs.all {
		if r.taken > 0 && 2*r.taken >= r.values.Len {
			r.forgetTaken(r.root.origin.Memory)
		}
	}
}

func (r *replayBuffer) forgetTaken(mem *memory.Consumer) {
	if old := r.values; r.taken == old.Len && old.Size() <= vector.MaxBytes {
		old.Reset(0)
	} else {
		r.values = vector.NewBuilder(mem, old.Type)
		r.values.Append(&old.Vector, vector.Iota(old.Len)[r.taken:])
		old.Free()
	}
	r.taken = 0
}
