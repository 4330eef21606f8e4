package join

import (
	"accel/operators/op"
	"accel/vector"
)

const (
	// A batch of output is merged with its neighbours if it has less than 1/sparseOutput of the rows of a full batch,
	// and a probe batch if it has less than 1/sparseProbe.
	sparseOutput = 16
	sparseProbe  = 64
	// maxMerged is the most batches that are merged into one. It bounds how far the join reads ahead of a parent that
	// wants only a few rows, such as a LIMIT.
	maxMerged = 256
)

// coalescer merges consecutive batches that have few rows, and passes other batches on without a copy. It keeps the
// order of the rows.
type coalescer struct {
	from         source
	few, maxRows int
	merged       *chunk
	// bypassLeft is how many more small batches to pass on unmerged. See worthMerging.
	bypassLeft int
	// waiting is a batch that was not merged. It is returned after the merged rows that came before it.
	waiting *vector.Batch
	// failure is the error that the source ended with, if any. It too is returned after the merged rows.
	ended   bool
	failure error
}

func newCoalescer(env *op.Env, types []vector.Type, few int, from source) *coalescer {
	return &coalescer{from: from, few: few, maxRows: env.BatchRows, merged: newChunk(env.Scratch, types)}
}

// Next returns the next batch, or nil at the end.
func (c *coalescer) Next() (*vector.Batch, error) {
	if c.merged.N > 0 {
		c.merged.reset()
	}
	for n := 0; n < maxMerged && c.waiting == nil && !c.ended; n++ {
		b, err := c.from()
		if err != nil && !isQueryError(err) {
			return nil, err
		}
		if c.ended, c.failure = b == nil, err; c.ended || !c.worthMerging(b) {
			c.waiting = b
			break
		}
		c.merged.add(b.Columns, b.Positions(), b.DeepSize())
		if c.merged.N+c.few > c.maxRows || c.merged.bytes >= vector.TargetBytes {
			break
		}
	}
	if c.merged.N > 0 {
		return &c.merged.Batch, nil
	}
	b := c.waiting
	c.waiting = nil
	return b, c.failure
}

// worthMerging reports whether a batch has few rows, and those rows are small. Large rows may share one value that a
// copy would repeat, and even measuring them is slow. So after a batch of large rows, the next maxMerged small batches
// are passed on without being measured.
func (c *coalescer) worthMerging(b *vector.Batch) bool {
	if b.Count() >= c.few {
		return false
	} else if c.bypassLeft > 0 {
		c.bypassLeft--
		return false
	}
	first := vector.Batch{Columns: b.Columns, Rows: b.With(b.Positions()[:1])}
	if limit := wideRow + 16*len(b.Columns); first.DeepSize() > limit || b.DeepSize() > limit*b.Count() {
		c.bypassLeft = maxMerged
	}
	return c.bypassLeft == 0
}

func (c *coalescer) free() { c.merged.free() }
