// Package hashtable maps keys to dense ids, a batch at a time, for aggregates and joins.
//
// Keys are equal as Spark's grouping keys are: null equals null, NaN equals NaN and -0.0 equals 0.0.
// They are stored as packed rows (see layout) in order of id, under one of three indexes:
//
//	dense    one integer key of a small range: an array of ids, and no hash
//	inline   up to 20 bytes of fixed-width values: slots that hold the key and its id
//	tagged   any other key: slots that hold half of the hash and the id
//
// Slots are probed linearly from the top bits of the hash, so that doubling writes in order, and are
// at most half full. Every index stores id+1, and zero where there is no key. In front of it a cache
// looks up each combination of dictionary entries once.
package hashtable

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
)

const (
	// Absent is the id of a key that is not in the table.
	Absent = -1
	// MaxLen is the most keys in a table. Growth asks for more memory than there is to exceed it.
	MaxLen = 1 << 30

	minSlots = 256
	pageBits = 14
	pageRows = 1 << pageBits
)

// Table maps keys to ids, which count from 0 in order of first insertion. Once nothing more is
// inserted, any number of Probers may read it at once.
type Table struct {
	*layout
	mem *memory.Consumer
	n   int
	// pages hold pageRows packed keys each, so that growing copies none but the first page's.
	pages   [][]uint64
	strings memory.Arena

	// slots are in use unless dense.ids are. A hash's first slot is hash >> shift.
	slots []uint64
	shift uint
	dense denseIndex

	cursor cursor
}

// cursor is the memory that one goroutine needs to look keys up.
type cursor struct {
	packer
	cache dictionaryCache
	// pending lists places in the position list, and slotOf the slot that each place has reached.
	pending, slotOf []int32
	// again says by place that the slot did not settle the key.
	again []bool
	// touched keeps the compiler from dropping loads that only warm the cache.
	touched uint64
}

func (c *cursor) resize(n int) {
	c.pending, c.slotOf = memory.Resize(c.mem, c.pending, n), memory.Resize(c.mem, c.slotOf, n)
	c.again = memory.Resize(c.mem, c.again, n)
}

func (c *cursor) free() {
	c.packer.free()
	c.cache.free(c.mem)
	release(c.mem, &c.pending)
	release(c.mem, &c.slotOf)
	release(c.mem, &c.again)
}

// New returns an empty table, which allocates from mem when it is used.
func New(mem *memory.Consumer, types []vector.Type) *Table {
	l := newLayout(types)
	return &Table{layout: l, mem: mem, strings: memory.NewArena(mem), cursor: cursor{packer: newPacker(mem, l)}}
}

// Len is the number of keys.
func (t *Table) Len() int { return t.n }

// Growth is the number of bytes to reserve before inserting the keys, buffers of a batch's size aside.
func (t *Table) Growth(keys []*vector.Vector, rows vector.Rows) int64 {
	count := rows.Count()
	if t.n+count > MaxLen {
		return 1 << 60
	}
	var size int64
	if t.n+count > t.rowCapacity() {
		size = memory.Footprint(8 * t.words * min(t.n+count, pageRows))
	}
	if !t.hasRoom(keys, rows) {
		size += memory.Footprint(t.slotBytes(t.n + count))
	}
	for _, v := range keys {
		if isView(v.Type) {
			size += int64(indirectBytes(v, rows))
		}
	}
	return size
}

// indirectBytes bounds the bytes that a column's values take outside the packed rows.
func indirectBytes(v *vector.Vector, rows vector.Rows) int {
	const short = 256 // A bound from the longest entry is close enough up to here.
	if v.Form == vector.Dictionary && v.Dict.Len <= rows.Count() {
		longest := 0
		for _, view := range vector.Values[vector.View](v.Dict)[:v.Dict.Len] {
			longest = max(longest, view.Len())
		}
		if longest <= short {
			return longest * rows.Count()
		}
	}
	return v.DeepSize(rows.Positions())
}

// SizeFor is the most that a table of n keys holds after Presize(n), long values and buffers of a
// batch's size aside.
func (t *Table) SizeFor(n int) int64 {
	rows := int64(n/pageRows+1) * memory.Footprint(8*t.words*min(n, pageRows))
	return rows + memory.Footprint(t.slotBytes(n))
}

// Presize makes an empty table ready for n keys, so that it need not be rebuilt as they come.
func (t *Table) Presize(n int) { t.rehash(n) }

// Insert adds the keys of the active rows that are new, and sets ids[row] for every active row.
func (t *Table) Insert(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t.cursor.cache.lookup(t.mem, keys, rows, ids, func(rows vector.Rows) {
		if !t.hasRoom(keys, rows) {
			t.grow(keys, rows)
		}
		t.growPages(t.n + rows.Count())
		switch {
		case t.dense.ids != nil:
			t.insertDense(keys, rows, ids)
		case t.inline:
			t.insertInline(keys, rows, ids)
		default:
			t.lookupTagged(&t.cursor, keys, rows, ids, true)
		}
	})
}

// Keys appends deep copies of the listed keys to out, which has a flat vector for each column.
func (t *Table) Keys(ids []int32, out []*vector.Builder) {
	c := &t.cursor
	for len(ids) > 0 {
		n := min(len(ids), vector.MaxRows)
		c.keys = memory.Resize(t.mem, c.keys, n*t.words)
		for i, id := range ids[:n] {
			copyKey(c.key(i), t.row(int(id)))
		}
		for column, b := range out {
			t.unpack(c.keys, column, b)
		}
		ids = ids[n:]
	}
}

// Free gives all memory back, and leaves the table empty and usable.
func (t *Table) Free() {
	for _, page := range t.pages {
		memory.Free(t.mem, page)
	}
	t.n, t.pages = 0, nil
	t.strings.Free()
	release(t.mem, &t.slots)
	release(t.mem, &t.dense.ids)
	t.cursor.free()
}

func (t *Table) row(id int) []uint64 {
	return t.pages[id>>pageBits][id&(pageRows-1)*t.words:][:t.words]
}

// add stores a packed key under the next id, and returns the stored row. An inline key is stored
// as its slot is, with the id.
func (t *Table) add(key []uint64) []uint64 {
	row := t.row(t.n)
	copyKey(row, key)
	t.n++
	if t.inline {
		row[len(row)-1] |= uint64(t.n) << 32
	}
	for i := range t.views {
		own(&t.strings, viewAt(row, i))
	}
	return row
}

// copyKey is copy without the call, which costs more than a few words do.
func copyKey(to, from []uint64) {
	for i, word := range from {
		*at(to, i) = word
	}
}

func (t *Table) rowCapacity() int {
	if len(t.pages) == 1 {
		return len(t.pages[0]) / t.words
	}
	return len(t.pages) * pageRows
}

func (t *Table) growPages(n int) {
	if t.pages == nil {
		t.pages = [][]uint64{nil}
	}
	t.pages[0] = memory.Grow(t.mem, t.pages[0], max(len(t.pages[0]), min(n, pageRows)*t.words))
	for len(t.pages)*pageRows < n {
		t.pages = append(t.pages, memory.Make[uint64](t.mem, pageRows*t.words))
	}
}

// eachPage visits the stored keys.
func (t *Table) eachPage(visit func(keys []uint64)) {
	for first := 0; first < t.n; first += pageRows {
		visit(t.pages[first>>pageBits][:min(t.n-first, pageRows)*t.words])
	}
}

func slotsFor(n int) int { return 1 << bits.Len(uint(max(2*n, minSlots)-1)) }

func (t *Table) slotWords() int {
	if t.inline {
		return t.words
	}
	return 1
}

func (t *Table) slotBytes(n int) int { return 8 * t.slotWords() * slotsFor(n) }

// hasRoom reports whether the index can take the keys, were they all new.
func (t *Table) hasRoom(keys []*vector.Vector, rows vector.Rows) bool {
	if t.dense.ids != nil {
		return t.dense.covers(t.cursor.bounds(keys[0], rows))
	}
	return 2*(t.n+rows.Count())*t.slotWords() <= len(t.slots)
}

// grow rebuilds the index with room for the keys, as a dense one if that is no larger.
func (t *Table) grow(keys []*vector.Vector, rows vector.Rows) {
	n := t.n + rows.Count()
	if len(keys) != 1 || !IsInteger(t.types[0]) || !t.makeDense(t.cursor.bounds(keys[0], rows), t.slotBytes(n)/4) {
		t.rehash(n)
	}
}

func (t *Table) rehash(n int) {
	release(t.mem, &t.dense.ids)
	old := t.slots
	t.slots = memory.MakeZeroed[uint64](t.mem, t.slotBytes(n)/8)
	t.shift = uint(64 - bits.TrailingZeros(uint(slotsFor(n))))
	switch {
	case !t.inline:
		t.placeTagged(old)
	case old != nil:
		t.placeInline(old)
	default:
		t.eachPage(t.placeInline)
	}
	memory.Free(t.mem, old)
}

// Prober finds keys in a table that no longer changes. It serves one goroutine.
type Prober struct {
	table  *Table
	cursor cursor
}

// NewProber returns a prober whose buffers, of a batch's size, belong to mem.
func (t *Table) NewProber(mem *memory.Consumer) *Prober {
	return &Prober{table: t, cursor: cursor{packer: newPacker(mem, t.layout)}}
}

// Find sets ids[row] for every active row, to its key's id or to Absent.
func (p *Prober) Find(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t, c := p.table, &p.cursor
	c.cache.lookup(c.mem, keys, rows, ids, func(rows vector.Rows) {
		switch {
		case t.n == 0:
			vector.Fill(ids[:rows.N], Absent)
		case t.dense.ids != nil:
			t.findDense(c, keys[0], rows, ids)
		case t.inline:
			t.findInline(c, keys, rows, ids)
		default:
			t.lookupTagged(c, keys, rows, ids, false)
		}
	})
}

// Free gives the prober's buffers back.
func (p *Prober) Free() { p.cursor.free() }
