package operators

import (
	"context"
	"fmt"
	"time"

	"accel/invariants"
	"accel/operators/exchange"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// progressPeriod is how often a running tree calls Progress.
const progressPeriod = time.Second

// meter wraps an operator, and is what the operator's parent reads from. Before each batch it checks whether the task
// was cancelled, and lets the memory account reserve or spill for what was allocated since the last batch. It also
// counts rows, batches and time.
type meter struct {
	tree          *Tree
	rel           substrait.Rel
	env           *op.Env
	operator      op.Operator
	rows, batches int64
	// time is the time spent in the operator itself, excluding its inputs.
	time time.Duration
	// limiter splits the operator's batches if they are too large for its parent to copy. It is nil if the parent takes
	// them as they are.
	limiter *byteLimiter
}

// broadcastMeter is the meter of a broadcast reader. It exposes the methods by which a join recognizes a broadcast
// input and shares its hash table between tasks.
type broadcastMeter struct {
	*meter
	reader *exchange.BroadcastReader
}

func (m broadcastMeter) ID() int64 { return m.reader.ID() }
func (m broadcastMeter) Rewind()   { m.reader.Rewind() }

func (t *Tree) newMeter(rel substrait.Rel) *meter {
	m := &meter{tree: t, rel: rel, env: t.task.NewEnv(rel.Common().ID, kindOf(rel))}
	t.meters = append(t.meters, m)
	return m
}

// wrap puts an operator inside the meter, and returns what the operator's parent should read from.
func (m *meter) wrap(operator op.Operator) op.Operator {
	m.operator = operator
	if reader, ok := operator.(*exchange.BroadcastReader); ok {
		return broadcastMeter{m, reader}
	}
	return m
}

func (m *meter) Next() (*vector.Batch, error) {
	next := m.operator.Next
	if m.limiter != nil {
		next = m.limiter.next
	}
	batch, err := measure(m, next)
	if batch == nil && err == nil && m.tree.top == op.Operator(m) {
		err = m.tree.finishObservers()
	}
	if batch == nil || err != nil {
		return nil, err
	}
	if invariants.Enabled {
		if err := validateBatch(batch, m.rel.Common().Schema); err != nil {
			panic(fmt.Sprintf("the %s of node %d returned an invalid batch: %v", kindOf(m.rel), m.env.Node, err))
		}
	}
	m.rows += int64(batch.Count())
	m.batches++
	return batch, nil
}

// measure runs one step of m's operator, and charges the time to m.
func measure[T any](m *meter, step func() (T, error)) (result T, err error) {
	if m.env.Context.Err() != nil {
		return result, context.Cause(m.env.Context)
	}
	parent := m.tree.running
	m.tree.switchTo(m)
	if err = m.env.Memory.Settle(); err == nil {
		result, err = step()
	}
	m.tree.switchTo(parent)
	return result, err
}

// switchTo records that execution moves to the operator of the meter next, and charges the time since the last such
// switch to the operator that was running. Because time is charged at every switch, a progress report is accurate even
// in the middle of a long Next.
func (t *Tree) switchTo(next *meter) {
	now := time.Now()
	if t.running != nil {
		t.running.time += now.Sub(t.switched)
	}
	t.running, t.switched = next, now
	if t.Progress != nil && now.Sub(t.reported) > progressPeriod {
		t.reported = now
		t.Progress()
	}
}

func (m *meter) Close()                                   {}
func (m *meter) PushFilter(column int, keys op.KeyFilter) { op.PushFilter(m.operator, column, keys) }
func (m *meter) SizeHint() int64                          { return op.SizeHint(m.operator) }

// Shuffle is the root of a fragment that writes a shuffle file.
type Shuffle struct {
	meter  *meter
	writer *exchange.ShuffleWriter
}

// Write runs the whole fragment, and describes the partitions of the shuffle file in done.
func (s *Shuffle) Write(done *accelpb.Done) error {
	if _, err := s.meter.Next(); err != nil {
		return err
	}
	done.PartitionLengths, done.HeavyBlocks = s.writer.Lengths(), s.writer.HeavyBlocks()
	return nil
}

// Broadcast is the root of a fragment that serializes its rows into frames for Spark to broadcast.
type Broadcast struct {
	meter  *meter
	writer *exchange.BroadcastWriter
}

// Next returns one or more whole frames, or nil at the end. The bytes are valid until the next call.
func (b *Broadcast) Next() ([]byte, error) { return measure(b.meter, b.writer.NextFrames) }

// Metrics returns the metrics of each plan node. A node may have several operators: their times and counters are
// summed, and the node's output rows and batches are those of its topmost operator.
func (t *Tree) Metrics() []*accelpb.NodeMetrics {
	var nodes []*accelpb.NodeMetrics
	byID := map[int32]map[string]int64{}
	for _, m := range t.meters {
		values := byID[m.env.Node]
		if values == nil {
			values = map[string]int64{"output_rows": m.rows, "output_batches": m.batches}
			byID[m.env.Node] = values
			nodes = append(nodes, &accelpb.NodeMetrics{Node: m.env.Node, Values: values})
		}
		values["time_ns"] += m.time.Nanoseconds()
		values["peak_memory_bytes"] += m.env.PeakMemory()
		for name, value := range m.env.Metrics {
			values[name] += value
		}
	}
	return nodes
}
