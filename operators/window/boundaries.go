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
	"accel/vector/order"
)

// A row's boundary says whether the row starts a new window partition, a new group of peers (rows with equal order
// keys), or neither. A greater value is called a stronger boundary: a new partition also starts a new group of peers.
const (
	samePeerGroup int8 = iota // the same partition and the same order key
	newPeerGroup              // the same partition, but different order keys
	newPartition              // a different partition
)

// boundaryDetector finds the rows of sorted input at which a new partition or a new group of peers begins.
type boundaryDetector struct {
	// keys[0] detects changes in the order keys, and keys[1] in the partition keys.
	keys    [2]*keyChanges
	out     *vector.Builder
	started bool
}

// keyChanges finds the rows whose keys differ from those of the row before, also across batches.
type keyChanges struct {
	exprs *expr.List
	flat  []*vector.Builder
	mem   *memory.Consumer
	// last is the previous batch's last keys, as encoder encodes them.
	last    []byte
	encoder *sortkey.Encoder
}

func newBoundaryDetector(env *op.Env, ordering substrait.Ordering) (*boundaryDetector, error) {
	var partition []substrait.SortKey
	for _, e := range ordering.Partition {
		partition = append(partition, substrait.SortKey{Expr: e})
	}
	m := &boundaryDetector{out: vector.NewBuilder(env.Scratch, vector.Int8.Type())}
	for i, keys := range [][]substrait.SortKey{ordering.Order, partition} {
		if err := sortkey.Check(keys); err != nil {
			return nil, err
		}
		exprs, err := env.Exprs.Compile(sortkey.Exprs(keys)...)
		if err != nil {
			return nil, err
		}
		m.keys[i] = &keyChanges{
			exprs: exprs, flat: vector.NewBuilders(env.Scratch, substrait.TypesOf(sortkey.Exprs(keys))),
			mem: env.Scratch, encoder: sortkey.NewEncoder(env.Scratch, keys),
		}
	}
	return m, nil
}

// detect returns the boundary of each active row, in order.
func (m *boundaryDetector) detect(batch *vector.Batch) (*vector.Vector, error) {
	boundaries := vector.Values[int8](m.out.Reset(batch.Count()))
	clear(boundaries)
	for i, c := range m.keys {
		if err := c.detect(batch, boundaries, newPeerGroup+int8(i)); err != nil {
			return nil, err
		}
	}
	if !m.started {
		boundaries[0], m.started = newPartition, true
	}
	return &m.out.Vector, nil
}

func (c *keyChanges) detect(batch *vector.Batch, boundaries []int8, boundary int8) error {
	columns, err := c.exprs.Eval(batch)
	if err != nil {
		return err
	}
	rows := batch.Positions()
	for i, column := range columns {
		markChanges(c.flat[i], column, rows, boundaries, boundary)
	}
	if !bytes.Equal(c.encoder.Encode(columns, batch.With(rows[:1]))[0].Bytes(), c.last) {
		boundaries[0] = boundary
	}
	last := c.encoder.Encode(columns, batch.With(rows[len(rows)-1:]))[0].Bytes()
	c.last = append(memory.Resize(c.mem, c.last, len(last))[:0], last...)
	return nil
}

// markChanges sets boundaries[i] to boundary if a column differs between rows[i-1] and rows[i].
func markChanges(flat *vector.Builder, column *vector.Vector, rows []int32, boundaries []int8, boundary int8) {
	switch column.Type.Layout() {
	case vector.LayoutInt32:
		markUnequal[int32](flat.Compact(column, rows), boundaries, boundary)
	case vector.LayoutInt64:
		markUnequal[int64](flat.Compact(column, rows), boundaries, boundary)
	case vector.LayoutView:
		v := flat.Compact(column, rows)
		views := vector.Values[vector.View](v)
		for i := 1; i < len(rows); i++ {
			if null := v.IsNull(i); null != v.IsNull(i-1) || !null && !views[i].Equal(&views[i-1]) {
				boundaries[i] = boundary
			}
		}
	default:
		for i := 1; i < len(rows); i++ {
			if order.Compare(column, int(rows[i-1]), column, int(rows[i])) != 0 {
				boundaries[i] = boundary
			}
		}
	}
}

func markUnequal[T int32 | int64](v *vector.Vector, boundaries []int8, boundary int8) {
	values, nulls := vector.Values[T](v)[:len(boundaries)], v.Nulls
	for i := 1; i < len(values); i++ {
		differs := values[i] != values[i-1]
		if nulls != nil && (nulls[i] || nulls[i-1]) {
			differs = nulls[i] != nulls[i-1]
		}
		boundaries[i] = max(boundaries[i], boundary&-int8(vector.Bit(differs)))
	}
}

// firstAtLeast returns the first row that has the given boundary, or -1 if there is none. A new partition also counts
// as a new group of peers.
func firstAtLeast(boundaries []int8, boundary int8) int {
	return slices.IndexFunc(boundaries, func(m int8) bool { return m >= boundary })
}

// ranks are the values of the ranking functions at the last row seen.
type ranks struct{ rowNumber, rank, denseRank int64 }

func (r *ranks) advance(boundary int8) {
	if boundary == newPartition {
		*r = ranks{}
	}
	r.rowNumber++
	if boundary != samePeerGroup {
		r.rank = r.rowNumber
		r.denseRank++
	}
}

// of returns a pointer to the field that holds the named function's value, or nil if it is not a ranking function.
func (r *ranks) of(function string) *int64 {
	return map[string]*int64{"row_number": &r.rowNumber, "rank": &r.rank, "dense_rank": &r.denseRank}[function]
}
