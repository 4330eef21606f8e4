package join

import (
	"accel/memory"
	"accel/operators/op"
	"accel/vector"
	"accel/vector/hashtable"
)

// table holds the rows of the build side. An index maps each distinct key to a key id. The rows are laid out in order
// of key id, so the rows of one key are adjacent, in input order. Rows with a null key come last. Once built, a table
// is read-only.
//
// For the build keys 7, 5, null, 7, where the index gives 5 the id 0 and 7 the id 1:
//
//	tableRows  1 0 3 2     the table row of each input row
//	starts     0 1 3       key 5 has table rows [0, 1), and key 7 has [1, 3)
type table struct {
	// buffer has the rows in input order. Building frees the columns that it has copied to the row store, apart from
	// the keys.
	buffer
	keyAt []int
	// keysOnly says that a probe only asks whether a key is present. The table then has an index and no rows.
	keysOnly bool
	// latestFirst lays out the rows of each key in reverse input order, which is how Spark's HashedRelation returns
	// them. A LIMIT above a broadcast join then takes the same rows as in Spark. A spill relies on input order, so this
	// is only for a table that never spills.
	latestFirst bool
	// team is set for the table of a divided join, whose workers help to build it.
	team *op.Team
	// matchable is the number of rows that have no null key.
	matchable int

	// The index is either bitmap or hashed. A join with no keys has neither, and every row has key id 0.
	bitmap bitmapIndex
	hashed *hashtable.Table
	// starts[id] is the first table row of a key. It is nil if all keys are unique: the table row is then the key id.
	starts []int32
	// tableRows[i] is the position in the table of the i-th buffered input row. The table orders its rows by key id.
	tableRows []int32
	store     *rowStore
}

// buildScratch holds what is needed only while a table is being built.
type buildScratch struct {
	// reserve reserves memory for the table. If it spills the table to get that memory, it returns an error.
	reserve     func(int64) error
	nonNull     nullKeyFilter
	int64Reader int64Reader
}

func newBuildScratch(scratch *memory.Consumer, reserve func(int64) error) *buildScratch {
	return &buildScratch{reserve: reserve, nonNull: nullKeyFilter{mem: scratch}, int64Reader: int64Reader{mem: scratch}}
}

func (b *buildScratch) free() {
	b.nonNull.free()
	b.int64Reader.free()
}

// eachChunk calls visit for every chunk of the buffer, with the chunk's key columns, its rows that have no null key,
// and the number of rows in earlier chunks.
func (t *table) eachChunk(b *buildScratch, visit func(keys []*vector.Vector, rows vector.Rows, first int)) {
	first := 0
	for _, c := range t.chunks {
		keys, rows := b.nonNull.of(&c.Batch, t.keyAt)
		visit(keys, rows, first)
		first += c.N
	}
}

func (t *table) keyTypes() []vector.Type { return pick(t.types, t.keyAt) }

func pick[T any](from []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = from[index]
	}
	return picked
}

// bounds returns the least and the greatest value of an integer key. For a key of another type they are empty.
func (t *table) bounds(b *buildScratch, key int) hashtable.Bounds {
	bounds := hashtable.NoBounds()
	if hashtable.IsInteger(t.types[t.keyAt[key]]) {
		t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) { bounds = bounds.With(keys[key], rows) })
	}
	return bounds
}

// build indexes the buffered rows, and copies the columns listed in stored to the table's rowStore. Its reservation
// includes the given number of extra bytes, so that the caller can allocate those afterwards with no risk of a spill.
func (t *table) build(b *buildScratch, stored []int, extra int64) error {
	if t.rows > hashtable.MaxLen {
		// The index cannot hold so many rows. A reservation that cannot be granted forces a spill.
		return b.reserve(1 << 60)
	}
	t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, _ int) { t.matchable += rows.Count() })
	if !t.keysOnly {
		if err := b.reserve(memory.Footprint(4 * t.rows)); err != nil {
			return err
		}
		t.tableRows = memory.MakeZeroed[int32](t.mem, t.rows)
	}
	distinct, err := t.index(b)
	if err != nil || t.keysOnly {
		return err
	}
	store := newRowStore(&t.buffer, stored)
	need := store.size() + extra + memory.Footprint(4*(distinct+2)*vector.Bit(distinct < t.matchable))
	if err := b.reserve(need); err != nil {
		return err
	}
	t.assignTableRows(b, distinct)
	if err := store.fill(t.tableRows, t.keyAt, t.team); err != nil {
		return err
	}
	t.store = store
	return store.mergeWide(t.tableRows, t.keyAt)
}

// index builds the index from keys to key ids, and returns the number of distinct keys. For each row with no null key,
// it leaves the key id in t.tableRows, for assignTableRows.
func (t *table) index(b *buildScratch) (int, error) {
	if len(t.keyAt) == 0 || t.matchable == 0 {
		return min(t.matchable, 1), nil
	}
	if len(t.keyAt) == 1 {
		if bounds := t.bounds(b, 0); suitsBitmap(bounds, t.matchable) {
			return t.indexByBitmap(b, bounds)
		}
	}
	return t.indexByHash(b)
}

func (t *table) indexByBitmap(b *buildScratch, bounds hashtable.Bounds) (int, error) {
	if err := b.reserve(memory.Footprint(8 * bitmapWords(bounds))); err != nil {
		return 0, err
	}
	t.bitmap = bitmapIndex{base: bounds.Lowest, words: memory.MakeZeroed[bitmapWord](t.mem, bitmapWords(bounds))}
	t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) {
		t.bitmap.add(b.int64Reader.of(keys[0], rows), rows.Positions())
	})
	if t.keysOnly {
		return 0, nil
	}
	distinct := t.bitmap.assignIDs()
	t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, first int) {
		ids := t.tableRows[first:]
		t.bitmap.keyIDs(b.int64Reader.of(keys[0], rows), rows.Positions(), ids)
		for i := len(rows.Sel) - 1; i >= 0; i-- {
			ids[rows.Sel[i]] = ids[i]
		}
	})
	return distinct, nil
}

func (t *table) indexByHash(b *buildScratch) (int, error) {
	t.hashed = hashtable.New(t.mem, t.keyTypes())
	first := 0
	var unused [vector.MaxRows]int32
	for i, c := range t.chunks {
		keys, rows := b.nonNull.of(&c.Batch, t.keyAt)
		if err := b.reserve(t.hashed.Growth(keys, rows)); err != nil {
			return 0, err
		}
		ids := unused[:]
		if !t.keysOnly {
			ids = t.tableRows[first:]
		}
		t.hashed.Insert(keys, rows, ids)
		first += c.N
		// If the keys of the first four chunks are all distinct, the rest probably are too. Sizing the hash table for
		// all of them saves doubling it again and again.
		if i == 3 && t.hashed.Len() == first {
			if fits, err := t.mem.TryReserve(t.hashed.SizeFor(t.matchable)); err != nil {
				return 0, err
			} else if fits {
				t.hashed.Presize(t.matchable)
			}
		}
	}
	return t.hashed.Len(), nil
}

// assignTableRows orders the build rows by key id, with a counting sort. It replaces each row's key id in t.tableRows
// by the row's position in that order, and sets t.starts to the first position of each key.
func (t *table) assignTableRows(b *buildScratch, distinct int) {
	if distinct < t.matchable {
		// Each entry of starts first counts a key's rows, then serves as a write cursor, and must end up as a key's
		// start. Filling forwards leaves a cursor at the start of the next key, so key id is counted in starts[id+2]
		// and has its cursor in starts[id+1]. Filling backwards (t.latestFirst) leaves a cursor at its own key's start,
		// so both use starts[id].
		back := int32(vector.Bit(t.latestFirst))
		counted, placed, step := 2-2*back, 1-back, 1-2*back
		starts := memory.MakeZeroed[int32](t.mem, distinct+2)
		t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
			ids := t.tableRows[first:]
			for _, row := range rows.Positions() {
				starts[ids[row]+counted]++
			}
		})
		for i := range distinct + 1 {
			starts[i+1] += starts[i]
		}
		t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
			ids := t.tableRows[first:]
			for _, row := range rows.Positions() {
				next := &starts[ids[row]+placed]
				ids[row] = *next - back
				*next += step
			}
		})
		t.starts = starts
	}
	if t.matchable == t.rows {
		return
	}
	var nullKeyRows [vector.MaxRows]int32
	next := int32(t.matchable)
	t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
		for _, row := range without(vector.Iota(rows.N), rows.Positions(), nullKeyRows[:0]) {
			t.tableRows[first+int(row)] = next
			next++
		}
	})
}

// span returns the range of table rows whose key has the given id.
func (t *table) span(id int32) (first, end int32) {
	if t.starts == nil {
		return id, id + 1
	}
	return t.starts[id], t.starts[id+1]
}

// freeSpillState frees the keys and the input order of the rows, which a built table needs only in order to spill.
func (t *table) freeSpillState() {
	freeBuffers(t.mem, &t.tableRows)
	for _, c := range t.chunks {
		for _, b := range c.builders {
			if !b.Type.Nested() {
				b.Free()
			}
		}
	}
}

// free frees the table, except for the memory that a batch of output may still refer to, which it returns.
func (t *table) free() (retained retainedMemory) {
	if t.store != nil {
		retained = t.store.free()
	}
	if t.hashed != nil {
		t.hashed.Free()
	}
	freeBuffers(t.mem, &t.bitmap.words)
	freeBuffers(t.mem, &t.starts, &t.tableRows)
	t.buffer.free()
	return retained
}
