// Package hashtable gives each distinct key an id, counting from 0, for aggregates and joins. It works on a batch of
// keys at a time, so that the cache misses of different rows overlap.
//
// Keys are equal as Spark's grouping keys are (see package order): null equals null, NaN equals NaN, and -0.0 equals
// 0.0. The table stores each key as a packed row (see layout), in order of id. It finds keys through one of three
// indexes:
//
//	dense    for one integer key with a small range: an array of ids, indexed by the key with no hashing
//	inline   for up to 20 bytes of fixed-width values: hash slots that hold the whole key and its id
//	tagged   for any other key: hash slots that hold half of the hash, as a tag, and the id
//
// Hash slots use linear probing, and are at most half full. A key's first slot comes from the top bits of its hash, so
// doubling the table writes the new slots in order. Every index stores id+1, so that zero means empty.
//
// If all the key columns are dictionaries, a cache in front of the index looks up each combination of entries once.
package hashtable

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
)

const (
	// Absent is the id of a key that is not in the table.
	Absent = -1
	// MaxLen is the most keys in a table. If a batch could exceed it, Growth returns more bytes than can be reserved,
	// which makes the caller spill.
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
	// pages store the keys in order of id, each packed into 64-bit words, with pageRows keys in a page. Only the first
	// page is ever reallocated, so a growing table copies few keys.
	pages   [][]uint64
	strings memory.Arena
	// longest is indexed by column.
	longest []vector.LongestEntry

	// slots is the array of hash slots. It is unused while the table finds integer keys by direct indexing
	// (denseIndex). A key's linear probe starts at the slot hash >> t.shift.
	slots []uint64
	shift uint
	dense denseIndex

	lookup lookupState
}

// lookupState holds the buffers that one goroutine needs to look keys up. They are indexed by key number: key i is that
// of the i-th active row.
type lookupState struct {
	packer
	cache dictionaryCache
	// pending lists the keys whose lookup has not finished. slotOf has, for each key, the hash slot that its linear
	// probe has reached.
	pending, slotOf []int32
	// unresolved says for each key that the hash slot which it last probed did not settle the lookup, so that probing
	// must go on.
	unresolved []bool
	// prefetchSink receives the values of loads that only warm the cache, so that the compiler does not remove them.
	prefetchSink uint64
}

func (c *lookupState) resize(n int) {
	c.pending, c.slotOf = memory.Resize(c.mem, c.pending, n), memory.Resize(c.mem, c.slotOf, n)
	c.unresolved = memory.Resize(c.mem, c.unresolved, n)
}

func (c *lookupState) free() {
	c.packer.free()
	c.cache.free(c.mem)
	freeBuffer(c.mem, &c.pending)
	freeBuffer(c.mem, &c.slotOf)
	freeBuffer(c.mem, &c.unresolved)
}

// New returns an empty table, which allocates from mem when it is used.
func New(mem *memory.Consumer, types []vector.Type) *Table {
	l := newLayout(types)
	return &Table{
		layout: l, mem: mem, strings: memory.NewArena(mem), longest: make([]vector.LongestEntry, len(types)),
		lookup: lookupState{packer: newPacker(mem, l)},
	}
}

// Len is the number of keys.
func (t *Table) Len() int { return t.n }

// Growth returns the number of bytes to reserve before inserting the keys of the active rows. It does not count scratch
// buffers, which are proportional to one batch.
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
	for c, v := range keys {
		if isView(v.Type) {
			size += int64(t.outOfLineBytes(c, v, rows))
		}
	}
	return size
}

// outOfLineBytes returns an upper bound on the bytes that the values v of column c take outside the fixed-width part of
// the stored keys: long strings and nested values.
func (t *Table) outOfLineBytes(c int, v *vector.Vector, rows vector.Rows) int {
	if longest, ok := t.longest[c].IfShort(v); ok {
		return longest * rows.Count()
	}
	return v.DeepSize(rows.Positions())
}

// SizeFor returns the most bytes that the table takes for n keys after Presize(n). It does not count long strings,
// nested values or scratch buffers.
func (t *Table) SizeFor(n int) int64 {
	rows := int64(n/pageRows+1) * memory.Footprint(8*t.words*min(n, pageRows))
	return rows + memory.Footprint(t.slotBytes(n))
}

// Presize sizes the hash slots for n keys, so that the table need not be rehashed as they arrive.
func (t *Table) Presize(n int) { t.rehash(n) }

// Insert sets ids[row] to the id of each active row's key. It adds the keys that are not in the table yet.
func (t *Table) Insert(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t.lookup.cache.lookup(t.mem, keys, rows, ids, func(rows vector.Rows) {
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
			t.lookupTagged(&t.lookup, keys, rows, ids, true)
		}
	})
}

// Keys appends deep copies of the listed keys to out, which has a flat vector for each column.
func (t *Table) Keys(ids []int32, out []*vector.Builder) {
	c := &t.lookup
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
	freeBuffer(t.mem, &t.slots)
	freeBuffer(t.mem, &t.dense.ids)
	t.lookup.free()
}

func (t *Table) row(id int) []uint64 {
	return t.pages[id>>pageBits][id&(pageRows-1)*t.words:][:t.words]
}

// add stores a packed key under the next id, and returns the stored copy. If the table's hash slots hold whole keys
// (t.inline), the copy includes id+1, so that it can be copied into a slot as it is.
func (t *Table) add(key []uint64) []uint64 {
	row := t.row(t.n)
	copyKey(row, key)
	t.n++
	if t.inline {
		row[len(row)-1] |= uint64(t.n) << 32
	}
	for i := range t.views {
		copyToArena(&t.strings, viewAt(row, i))
	}
	return row
}

// copyKey copies a packed key. A key has few words, so this loop is faster than the call that copy would make.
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

// eachPage calls visit with each array (page) of the table's packed keys, in order of id.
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

// hasRoom reports whether the table could take the keys of the active rows without growing, even if all were new.
func (t *Table) hasRoom(keys []*vector.Vector, rows vector.Rows) bool {
	if t.dense.ids != nil {
		return t.dense.covers(t.lookup.bounds(keys[0], rows))
	}
	return 2*(t.n+rows.Count())*t.slotWords() <= len(t.slots)
}

// grow rebuilds the structure that finds keys, with room for the active rows' keys. For a single integer key it chooses
// an array indexed by the key (denseIndex), if that is no larger than the hash slots would be.
func (t *Table) grow(keys []*vector.Vector, rows vector.Rows) {
	n := t.n + rows.Count()
	if len(keys) != 1 || !IsInteger(t.types[0]) || !t.makeDense(t.lookup.bounds(keys[0], rows), t.slotBytes(n)/4) {
		t.rehash(n)
	}
}

func (t *Table) rehash(n int) {
	freeBuffer(t.mem, &t.dense.ids)
	old := t.slots
	t.slots = memory.MakeZeroed[uint64](t.mem, t.slotBytes(n)/8)
	t.shift = uint(64 - bits.TrailingZeros(uint(slotsFor(n))))
	switch {
	case !t.inline:
		t.reinsertTagged(usedSlots(old, 1))
	case old != nil:
		t.reinsertInline(usedSlots(old, t.words))
	default:
		t.eachPage(t.reinsertInline)
	}
	memory.Free(t.mem, old)
}

// usedSlots moves the slots that are not empty to the front, and returns them. Half of the slots are empty, so a branch
// on that would often be mispredicted. A slot has one to three words, and its last is zero only if it is empty.
func usedSlots(slots []uint64, words int) []uint64 {
	n, middle := 0, words/2
	for s := 0; s < len(slots); s += words {
		last := *at(slots, s+words-1)
		*at(slots, n), *at(slots, n+middle), *at(slots, n+words-1) = *at(slots, s), *at(slots, s+middle), last
		n += words & -vector.Bit(last != 0)
	}
	return slots[:n]
}

// Prober finds keys in a table that no longer changes. It serves one goroutine.
type Prober struct {
	table  *Table
	lookup lookupState
}

// NewProber returns a prober whose buffers, of a batch's size, belong to mem.
func (t *Table) NewProber(mem *memory.Consumer) *Prober {
	return &Prober{table: t, lookup: lookupState{packer: newPacker(mem, t.layout)}}
}

// Find sets ids[row] for every active row, to its key's id or to Absent.
func (p *Prober) Find(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t, c := p.table, &p.lookup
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
func (p *Prober) Free() { p.lookup.free() }
