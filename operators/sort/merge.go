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
	// rank is the run's place in the input, which settles ties.
	rank    int
	reader  *spill.Reader
	encoder *sortkey.Encoder
	batch   *vector.Batch
	keys    []vector.View
	// values are the columns of the batch that the keys were made from.
	values []*vector.Vector
	// rowBytes is the mean size of the batch's rows.
	rowBytes int
	// Rows from taken up to next go to the output rows in targets.
	taken, next int
	targets     []int32
}

func (m *merger) before(c, d *cursor) bool {
	order := c.keys[c.next].Compare(&d.keys[d.next])
	if order == 0 && sortkey.IsCut(&c.keys[c.next]) {
		order = sortkey.Compare(m.sorter.rel.Keys, c.values, c.next, d.values, d.next)
	}
	return order < 0 || order == 0 && c.rank < d.rank
}

// merger reads sorted runs as one. Its memory is bounded by their number, so it never spills.
type merger struct {
	sorter *sorter
	mem    *memory.Consumer
	all    []*cursor
	// heap has the cursors that have rows, the first row's on top.
	heap []*cursor
	// empty has those that need their next batch.
	empty []*cursor
	out   []*vector.Builder
	batch vector.Batch
}

func (s *sorter) newMerger(runs []run) *merger {
	m := &merger{sorter: s, mem: s.mergeMem, out: vector.NewBuilders(s.mergeMem, s.layout.types)}
	for rank, run := range runs {
		encoder := sortkey.NewPrefixEncoder(m.mem, s.rel.Keys)
		m.all = append(m.all, &cursor{rank: rank, reader: run.Open(m.mem), encoder: encoder})
	}
	m.empty = slices.Clone(m.all)
	m.batch.Columns = vector.Vectors(m.out)
	return m
}

// next returns at most maxRows rows, and about maxBytes. A batch ends where one of its sources does, since
// its strings stay in the readers' memory.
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
