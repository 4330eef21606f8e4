package sort

import (
	"slices"

	"accel/memory"
	"accel/sortkey"
	"accel/spill"
	"accel/vector"
)

// cursor is a position in one sorted run.
type cursor struct {
	// runIndex is the run's position in input order. A tie goes to the lower one.
	runIndex int
	reader   *spill.Reader
	encoder  *sortkey.Encoder
	batch    *vector.Batch
	keys     []vector.View
	// values are the batch's ORDER BY columns, from which its binary sort keys were made.
	values []*vector.Vector
	// rowBytes is the mean size of the batch's rows.
	rowBytes int
	// next is the row of c.batch that the merge compares next. The rows in the range [c.taken, c.next) have been chosen
	// for the current output batch, and c.targets has their positions in that batch.
	taken, next int
	targets     []int32
}

// before reports whether the next row of c sorts before the next row of d.
func (m *merger) before(c, d *cursor) bool {
	order := c.keys[c.next].Compare(&d.keys[d.next])
	if order == 0 && sortkey.IsCut(&c.keys[c.next]) {
		order = sortkey.Compare(m.sorter.rel.Keys, c.values, c.next, d.values, d.next)
	}
	return order < 0 || order == 0 && c.runIndex < d.runIndex
}

// merger merges sorted runs. It holds one batch of each run, so its memory is bounded and it never spills.
type merger struct {
	sorter *sorter
	mem    *memory.Consumer
	all    []*cursor
	// heap is a min-heap of the cursors that have rows left in their batch, ordered by their next rows.
	heap []*cursor
	// empty has the cursors that must read their next batch.
	empty []*cursor
	out   []*vector.Builder
	batch vector.Batch
}

func (s *sorter) newMerger(runs []run) *merger {
	m := &merger{sorter: s, mem: s.mergeMem, out: vector.NewBuilders(s.mergeMem, s.layout.types)}
	for runIndex, run := range runs {
		encoder := sortkey.NewPrefixEncoder(m.mem, s.rel.Keys)
		m.all = append(m.all, &cursor{runIndex: runIndex, reader: run.Open(m.mem), encoder: encoder})
	}
	m.empty = slices.Clone(m.all)
	m.batch.Columns = vector.Vectors(m.out)
	return m
}

// next returns the next merged rows: at most maxRows, and about maxBytes. The output also ends when any run's batch is
// used up, because the output's strings point into that batch, and reading the next one overwrites it.
func (m *merger) next(maxRows, maxBytes int) (*vector.Batch, error) {
	if err := m.refill(); err != nil || len(m.heap) == 0 {
		return nil, err
	}
	n := 0
	for ; n < maxRows && maxBytes > 0 && len(m.empty) == 0; n++ {
		top := m.heap[0]
		top.targets, maxBytes = append(top.targets, int32(n)), maxBytes-top.rowBytes
		if top.next++; top.next == len(top.keys) {
			m.empty = append(m.empty, top)
			m.heap[0] = m.heap[len(m.heap)-1]
			m.heap = m.heap[:len(m.heap)-1]
		}
		m.siftDown(0)
	}
	for i, out := range m.out {
		out.Reset(n)
		for _, c := range m.all {
			if len(c.targets) > 0 {
				out.Copy(c.targets, c.batch.Columns[i], c.batch.Positions()[c.taken:c.next])
			}
		}
	}
	for _, c := range m.all {
		c.taken, c.targets = c.next, c.targets[:0]
	}
	m.batch.Rows = vector.All(n)
	return &m.batch, nil
}

func (m *merger) refill() (err error) {
	for _, c := range m.empty {
		if c.batch, err = c.reader.Next(); err != nil {
			return err
		}
		if c.batch == nil {
			c.reader.Close()
			c.encoder.Free()
			continue
		}
		c.values, c.rowBytes = m.sorter.layout.keysOf(c.batch.Columns), c.reader.BatchBytes()/c.batch.N
		c.keys, c.taken, c.next = c.encoder.Encode(c.values, c.batch.Rows), 0, 0
		m.heap = append(m.heap, c)
	}
	m.empty = m.empty[:0]
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	return nil
}

func (m *merger) siftDown(i int) {
	for heap := m.heap; 2*i+1 < len(heap); {
		child := 2*i + 1
		if child+1 < len(heap) && m.before(heap[child+1], heap[child]) {
			child++
		}
		if !m.before(heap[child], heap[i]) {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}

func (m *merger) close() {
	for _, c := range m.all {
		c.reader.Close()
	}
	m.all = nil
	m.mem.FreeAll()
}
