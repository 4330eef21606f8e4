package sort

import (
	"context"
	"slices"

	"accel/spill"
	"accel/vector"
)

const (
	// runBatchBytes keeps the batches of a run small, because a merge holds one batch of every run in memory.
	runBatchBytes = 256 << 10
	// cursorBytes is the memory that a merge needs for one run: a batch, its frame and its keys. columnBytes is added
	// for each column, since even a small column takes that much in buffers.
	cursorBytes, columnBytes = 4 * runBatchBytes, 12 << 10
	// A merge may use minMergeBytes even if it cannot reserve them. It reads at most maxFanIn runs at once.
	minMergeBytes, maxFanIn = 10 * cursorBytes, 256
)

// run is a file of sorted rows.
type run struct {
	*spill.Run
	// largest is the number of bytes in the run's largest batch, including its strings and nested values.
	largest int
}

// spill writes the buffer to disk as a run. If output has already begun, it writes only the rows not yet output.
func (s *sorter) spill() error {
	if !s.sorted {
		if err := s.buffer.sort(s.env.Context, s.limit); err != nil {
			return err
		}
	}
	defer s.buffer.free()
	defer free(s.spilled)
	if len(s.buffer.order) == 0 {
		return nil
	}
	run, err := s.writeRun(func() (*vector.Batch, error) {
		if len(s.buffer.order) == 0 {
			return nil, nil
		}
		rows := s.buffer.take(s.env.BatchRows, runBatchBytes)
		for i, out := range s.spilled {
			out.Gather(&s.buffer.columns[i].Vector, rows)
		}
		return &vector.Batch{Columns: vector.Vectors(s.spilled), Rows: vector.All(len(rows))}, nil
	})
	if err == nil {
		s.runs = append(s.runs, run)
	}
	return err
}

func (s *sorter) writeRun(next func() (*vector.Batch, error)) (written run, _ error) {
	writer := s.env.Spill.NewWriter(s.env.Scratch, s.layout.types)
	for s.env.Context.Err() == nil {
		batch, err := next()
		if batch != nil {
			written.largest, err = max(written.largest, batch.DeepSize()), writer.Write(batch)
		}
		if err != nil {
			return written, err
		}
		if batch == nil {
			if written.Run, err = writer.Finish(); err == nil {
				s.env.Metrics["spilled_bytes"] += written.Bytes()
			}
			return written, err
		}
	}
	return written, context.Cause(s.env.Context)
}

// startMerge sets up the final merge. While there are more runs than it can read at once, it first merges groups of
// adjacent runs into longer ones. Only adjacent runs are merged, to keep the sort stable.
func (s *sorter) startMerge() error {
	if s.merger != nil {
		return nil
	}
	if err := s.spill(); err != nil {
		return err
	}
	fanIn, err := s.fanIn()
	for at := 0; err == nil && len(s.runs) > fanIn; at++ {
		if at >= len(s.runs)-1 {
			at = 0
		}
		group := s.runs[at:][:min(fanIn, len(s.runs)-at, len(s.runs)-fanIn+1)]
		s.merger = s.newMerger(group)
		var merged run
		merged, err = s.writeRun(func() (*vector.Batch, error) { return s.merger.next(s.env.BatchRows, runBatchBytes) })
		if err == nil {
			s.merger.close()
			remove(group)
			s.runs = slices.Replace(s.runs, at, at+len(group), merged)
		}
	}
	if err == nil {
		s.merger = s.newMerger(s.runs)
	}
	return err
}

// fanIn reserves memory for a merge, and returns the number of runs that the merge can read at once. A large batch is
// counted twice, to leave room for the parent operators to copy it.
func (s *sorter) fanIn() (int, error) {
	each := cursorBytes
	for _, run := range s.runs {
		each = max(each, 2*run.largest)
	}
	each += columnBytes * countVectors(s.layout.types)
	least := max(minMergeBytes/each, 2)
	for n := min(len(s.runs), maxFanIn); n > least; n = n * 3 / 4 {
		if fits, err := s.mergeMem.TryReserve(int64(n * each)); fits || err != nil {
			return n, err
		}
	}
	return least, nil
}

func countVectors(types []vector.Type) int {
	n := len(types)
	for _, t := range types {
		n += countVectors(t.Children)
	}
	return n
}

func remove(runs []run) {
	for _, run := range runs {
		run.Remove()
	}
}
