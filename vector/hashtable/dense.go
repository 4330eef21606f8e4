package hashtable

import (
	"math"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// denseIndex maps an integer key to its id with no hashing: ids[key-base] is id+1, or 0 if the key is absent. Two more
// entries follow those of the range. The first is for the null key, and the second stays empty, for lookups of keys
// that are out of range.
type denseIndex struct {
	ids  []int32
	base int64
}

func (d *denseIndex) size() uint64 { return uint64(len(d.ids) - 2) }

func (d *denseIndex) covers(b Bounds) bool {
	return b.Empty() || b.Width() < d.size() && uint64(b.Lowest-d.base) < d.size()-b.Width()
}

// Bounds are the least and the greatest of some integers.
type Bounds struct{ Lowest, Highest int64 }

// NoBounds returns empty bounds, which With can then widen.
func NoBounds() Bounds { return Bounds{math.MaxInt64, math.MinInt64} }

// Empty reports whether there are no integers.
func (b Bounds) Empty() bool { return b.Lowest > b.Highest }

// Width is Highest - Lowest.
func (b Bounds) Width() uint64 { return uint64(b.Highest - b.Lowest) }

// With returns the bounds widened to include the values of a flat integer vector, in its active rows that are not null.
func (b Bounds) With(v *vector.Vector, rows vector.Rows) Bounds {
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		return widen[int8](b, v, rows)
	case vector.LayoutInt16:
		return widen[int16](b, v, rows)
	case vector.LayoutInt32:
		return widenFast[int32](b, v, rows)
	}
	return widenFast[int64](b, v, rows)
}

func widenFast[T simd.Integer](b Bounds, v *vector.Vector, rows vector.Rows) Bounds {
	if v.Nulls != nil || rows.Count() == 0 {
		return widen[T](b, v, rows)
	}
	lowest, highest := simd.Bounds(vector.Values[T](v)[:rows.N], rows.Sel)
	return Bounds{min(b.Lowest, int64(lowest)), max(b.Highest, int64(highest))}
}

type integer interface{ int8 | int16 | int32 | int64 }

func widen[T integer](b Bounds, v *vector.Vector, rows vector.Rows) Bounds {
	values, nulls, lowest, highest := vector.Values[T](v), v.Nulls, b.Lowest, b.Highest
	for _, row := range rows.Positions() {
		if nulls == nil || !nulls[row] {
			x := int64(values[row])
			lowest, highest = min(lowest, x), max(highest, x)
		}
	}
	return Bounds{lowest, highest}
}

func (c *lookupState) bounds(v *vector.Vector, rows vector.Rows) Bounds {
	if v.Form == vector.Dictionary && v.Dict.Len <= rows.Count() {
		return NoBounds().With(v.Dict, vector.All(v.Dict.Len))
	}
	return NoBounds().With(c.flat[0].Flatten(v, rows), rows)
}

// eachInteger visits the stored keys of a table with one integer column.
func (t *Table) eachInteger(visit func(x int64, null bool, idPlusOne int32)) {
	width := t.types[0].Layout().Width()
	spare := 64 - 8*width
	t.eachPage(func(keys []uint64) {
		for ; len(keys) > 0; keys = keys[2:] {
			visit(int64(keys[0]<<spare)>>spare, memory.Cast[byte](keys)[width] != 0, int32(keys[1]>>32))
		}
	})
}

// makeDense tries to switch the table to a dense index, an array of ids that is indexed by the integer key. The array
// has at most limit entries, and must cover the stored keys and new keys within the bounds b. It returns false and
// changes nothing if that range of keys would leave less than a quarter of limit to grow into.
func (t *Table) makeDense(b Bounds, limit int) bool {
	fits := func() bool { return b.Empty() || b.Width() < uint64(limit-limit/4) }
	if !fits() {
		return false
	}
	incoming := b
	t.eachInteger(func(x int64, null bool, _ int32) {
		if !null {
			b = Bounds{min(b.Lowest, x), max(b.Highest, x)}
		}
	})
	if !fits() {
		return false
	}
	if b.Empty() {
		b = Bounds{}
	}
	d := &t.dense
	freeBuffer(t.mem, &t.slots)
	freeBuffer(t.mem, &d.ids)
	d.ids = memory.MakeZeroed[int32](t.mem, min(limit, 2*int(b.Width())+minSlots))
	// If the new keys lie in the upper half of the range of all keys, the keys probably ascend, so the array's spare
	// entries all go above that range. Otherwise half of them go below it.
	if d.base = b.Lowest; incoming.Lowest-b.Lowest < int64(b.Width()/2) {
		d.base -= int64(d.size()-b.Width()) / 2
	}
	t.eachInteger(func(x int64, null bool, idPlusOne int32) {
		if null {
			x = d.base + int64(d.size())
		}
		d.ids[x-d.base] = idPlusOne
	})
	return true
}

// locate finds where each active row's key belongs in d.ids, the array that maps integer keys to ids. It stores the
// position for the i-th active row in c.slotOf[i].
func (d *denseIndex) locate(c *lookupState, v *vector.Vector, rows vector.Rows) {
	c.resize(rows.Count())
	v = c.flat[0].Flatten(v, rows)
	positions := rows.Positions()
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		locate(d, vector.Values[int8](v), positions, c.slotOf)
	case vector.LayoutInt16:
		locate(d, vector.Values[int16](v), positions, c.slotOf)
	case vector.LayoutInt32:
		locate(d, vector.Values[int32](v), positions, c.slotOf)
	default:
		locate(d, vector.Values[int64](v), positions, c.slotOf)
	}
	if v.Nulls != nil {
		for i, row := range positions {
			if v.Nulls[row] {
				c.slotOf[i] = int32(d.size())
			}
		}
	}
}

func locate[T integer](d *denseIndex, values []T, positions, entries []int32) {
	base, size := d.base, d.size()
	entries = entries[:len(positions)]
	for i, row := range positions {
		entry := uint64(int64(values[row]) - base)
		entries[i] = int32(min(entry, size)) + int32(vector.Bit(entry >= size))
	}
}

func (t *Table) findDense(c *lookupState, v *vector.Vector, rows vector.Rows, ids []int32) {
	t.dense.locate(c, v, rows)
	entries, index := c.slotOf, t.dense.ids
	for i, row := range rows.Positions() {
		ids[row] = index[entries[i]] - 1
	}
}

func (t *Table) insertDense(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	c := &t.lookup
	t.dense.locate(c, keys[0], rows)
	index, positions, added := t.dense.ids, rows.Positions(), 0
	for from := 0; from < len(positions); from += prefetchBlock {
		to := min(from+prefetchBlock, len(positions))
		entries := c.slotOf[from:to]
		if len(index) > 2*cachedWords {
			c.prefetchSink += prefetchEntries(index, entries)
		}
		added += assignIDs(index, entries, positions[from:to], ids, c.pending[added:], int32(t.n+added))
	}
	if added == 0 {
		return
	}
	c.pack(keys, rows.With(c.pending[:added]))
	for packed := c.keys; len(packed) > 0; packed = packed[2:] {
		row := t.row(t.n)
		t.n++
		row[0], row[1] = packed[0], packed[1]|uint64(t.n)<<32
	}
}

// prefetchEntries reads the listed entries of the dense index (the array of ids, indexed by key) only to bring them
// into the CPU cache. The loop is so short that many cache misses overlap. With 2 million random keys on an AMD EPYC,
// an insert takes 14 ns after these loads, 25 ns after prefetch instructions and 33 ns with neither.
func prefetchEntries(index, entries []int32) (sum uint64) {
	for _, entry := range entries {
		sum += uint64(*at(index, int(entry)))
	}
	return sum
}

// assignIDs inserts a batch's keys into index, the array that holds id+1 for each integer key. The key of the row
// positions[i] belongs at index[entries[i]], and its id is written to ids[row]. A key that has no id yet gets a new
// one, counting from the parameter next. It lists the rows that brought a new key in newRows, and returns their number.
// The loop has no branch, because whether a key is new is hard to predict.
func assignIDs(index, entries, positions, ids, newRows []int32, next int32) int {
	n := int32(0)
	for i, row := range positions {
		entry := at(index, int(*at(entries, i)))
		isNew := int32(vector.Bit(*entry == 0))
		id := *entry | (next+n+1)&-isNew
		*entry, ids[row] = id, id-1
		*at(newRows, int(n)) = row
		n += isNew
	}
	return int(n)
}
