package window

import (
	"bytes"
	"slices"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// A mark says how a row stands to the one before it.
const (
	peer         int8 = iota // the same partition and the same order key
	newPeers                 // the same partition
	newPartition             // neither
)

// marker marks the rows of sorted input.
type marker struct {
	// changes are for newPeers and newPartition.
	changes [2]*changes
	out     *vector.Builder
	started bool
}

// changes finds the rows at which a key differs from the row before.
type changes struct {
	exprs   *expr.List
	encoder *sortkey.Encoder
	mem     *memory.Consumer
	last    []byte
}

func newMarker(env *op.Env, ordering substrait.Ordering) (*marker, error) {
	var partition []substrait.SortKey
	for _, e := range ordering.Partition {
		partition = append(partition, substrait.SortKey{Expr: e})
	}
	m := &marker{out: vector.NewBuilder(env.Scratch, vector.Int8.Type())}
	for i, keys := range [][]substrait.SortKey{ordering.Order, partition} {
		if err := sortkey.Check(keys); err != nil {
			return nil, err
		}
		exprs, err := env.Exprs.Compile(sortkey.Exprs(keys)...)
		if err != nil {
			return nil, err
		}
		m.changes[i] = &changes{exprs: exprs, encoder: sortkey.NewEncoder(env.Scratch, keys), mem: env.Scratch}
	}
	return m, nil
}

// mark returns a mark for each active row, in order.
func (m *marker) mark(batch *vector.Batch) (*vector.Vector, error) {
	marks := vector.Values[int8](m.out.Reset(batch.Count()))
	clear(marks)
	for i, c := range m.changes {
		if err := c.mark(batch, marks, newPeers+int8(i)); err != nil {
			return nil, err
		}
	}
	if !m.started {
		marks[0], m.started = newPartition, true
	}
	return &m.out.Vector, nil
}

func (c *changes) mark(batch *vector.Batch, marks []int8, mark int8) error {
	columns, err := c.exprs.Eval(batch)
	if err != nil {
		return err
	}
	keys := c.encoder.Encode(columns, batch.Rows)
	if !bytes.Equal(keys[0].Bytes(), c.last) {
		marks[0] = mark
	}
	for i := 1; i < len(keys); i++ {
		if !keys[i].Equal(&keys[i-1]) {
			marks[i] = mark
		}
	}
	last := keys[len(keys)-1].Bytes()
	c.last = append(memory.Resize(c.mem, c.last, len(last))[:0], last...)
	return nil
}

// firstAtLeast is the first row with at least the given mark, or -1.
func firstAtLeast(marks []int8, mark int8) int {
	return slices.IndexFunc(marks, func(m int8) bool { return m >= mark })
}

// ranks are the values of the ranking functions at the last row seen.
type ranks struct{ rowNumber, rank, denseRank int64 }

func (r *ranks) advance(mark int8) {
	if mark == newPartition {
		*r = ranks{}
	}
	r.rowNumber++
	if mark != peer {
		r.rank = r.rowNumber
		r.denseRank++
	}
}

// of returns where a function's value is, or nil if it is not one of these.
func (r *ranks) of(function string) *int64 {
	return map[string]*int64{"row_number": &r.rowNumber, "rank": &r.rank, "dense_rank": &r.denseRank}[function]
}
