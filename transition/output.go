package transition

import (
	"time"

	"accel/memory"
	"accel/proto/accelpb"
)

// maxFillTime is how long Batches keeps collecting output before it returns a shared memory region that is not full.
// Spark may need only the first few rows, as under a LIMIT, and should not wait long for them.
const maxFillTime = 20 * time.Millisecond

// Transition passes a fragment's output to the JVM, one shared memory region at a time.
type Transition struct {
	slot     *slot
	exporter exporter
	// pendingBytes is the size of a batch that is ready for output but did not fit in the previous region, or -1 if
	// there is none.
	pendingBytes int
	ended        bool
	err          error
}

// NewTransition returns a transition that takes the region for its output from regions.
func NewTransition(regions *Regions) *Transition {
	return &Transition{slot: regions.newSlot(), pendingBytes: -1}
}

// Batches fills the region with batches from input, and returns nil at the end. If input fails, the earlier
// rows are returned first and the error on the next call. Spark may stop reading before then, as under a
// LIMIT, and must not see an error for a row that it would never have evaluated.
func (t *Transition) Batches(input Batches) (*accelpb.Output, error) {
	output, start := &accelpb.Output{}, time.Now()
	t.exporter.used = 0
	t.slot.reuse()
	for !t.ended && (len(output.Batches) == 0 || time.Since(start) < maxFillTime) {
		if t.pendingBytes < 0 {
			batch, err := input.Next()
			if batch == nil || err != nil {
				t.ended, t.err = true, err
				break
			}
			t.pendingBytes = t.exporter.prepare(t.slot.owner.mem, batch)
		}
		if len(output.Batches) > 0 && t.exporter.used+t.pendingBytes > len(t.slot.data) {
			break
		}
		if t.pendingBytes > max(len(t.slot.data), largeRegionBytes) {
			if err := t.slot.owner.mem.Reserve(memory.Footprint(t.pendingBytes)); err != nil {
				return nil, err
			}
		}
		if err := t.slot.ensure(t.pendingBytes); err != nil {
			return nil, err
		}
		t.exporter.data, t.pendingBytes = t.slot.data, -1
		output.Region, output.Batches = t.slot.region, append(output.Batches, t.exporter.write())
	}
	if len(output.Batches) == 0 {
		return nil, t.err
	}
	return output, nil
}

// Frames copies the serialized batches of a broadcast into the region.
func (t *Transition) Frames(frames []byte) (*accelpb.Output, error) {
	if err := t.slot.ensure(len(frames)); err != nil {
		return nil, err
	}
	return &accelpb.Output{Region: t.slot.region, FrameBytes: int64(copy(t.slot.data, frames))}, nil
}

// Adapter is the operator through which Spark's rows enter a fragment.
type Adapter struct{ Batches }

// Close does nothing, because Spark closes its own iterator.
func (Adapter) Close() {}
