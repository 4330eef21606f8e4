package join

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/hashtable"
)

// table is a build side. An index gives each key an id, and the rows are placed in order of id, so
// that those of one key are neighbours, in the order in which they came. Rows with a null key follow.
// Once built, a table is only read.
type table struct {
	// buffer has the rows as they came. Building frees the columns that only the payload needs.
	buffer
	keyAt []int
	// keysOnly says that a probe only asks whether a key is there, so that rows need no places.
	keysOnly bool
	// latestFirst places the rows of a key in reverse, which is how Spark's HashedRelation yields them. A LIMIT above a
	// broadcast join then takes the rows that it takes in Spark. It is for a table that never spills.
	latestFirst bool
	// keyed is the number of rows with no null key.
	keyed int

	// With keys there is one of the indexes. With none, every row has id 0.
	ranked rankIndex
	hashed *hashtable.Table
	// starts[id] is the place of a key's first row. It is nil if that is id: no key has two rows.
	starts []int32
	// places has the place of each row of the buffer.
	places  []int32
	payload *payload
}

// builder is what building a table needs for a while.
type builder struct {
	// reserve may spill the table, and then fails.
	reserve  func(int64) error
	keyed    keyedRows
	integers integers
}

func newBuilder(scratch *memory.Consumer, reserve func(int64) error) *builder {
	return &builder{reserve: reserve, keyed: keyedRows{mem: scratch}, integers: integers{mem: scratch}}
}

func (b *builder) free() {
	b.keyed.free()
	b.integers.free()
}

// eachChunk visits the keys of every chunk, with the rows that can match and the number before them.
func (t *table) eachChunk(b *builder, visit func(keys []*vector.Vector, rows vector.Rows, first int)) {
	first := 0
	for _, c := range t.chunks {
		keys, rows := b.keyed.of(&c.Batch, t.keyAt)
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

// bounds are those of an integer key, and empty for any other.
func (t *table) bounds(b *builder, key int) hashtable.Bounds {
	bounds := hashtable.NoBounds()
	if hashtable.IsInteger(t.types[t.keyAt[key]]) {
		t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) { bounds = bounds.With(keys[key], rows) })
	}
	return bounds
}

// build indexes the buffer and lays out the stored columns. Its last reservation has extra bytes for
// the caller.
func (t *table) build(b *builder, stored []int, extra int64) error {
	if t.rows > hashtable.MaxLen {
		return b.reserve(1 << 60)
	}
	t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, _ int) { t.keyed += rows.Count() })
	if !t.keysOnly {
		if err := b.reserve(memory.Footprint(4 * t.rows)); err != nil {
			return err
		}
		t.places = memory.MakeZeroed[int32](t.mem, t.rows)
	}
	distinct, err := t.index(b)
	if err != nil || t.keysOnly {
		return err
	}
	payload := newPayload(&t.buffer, stored)
	need := payload.size() + extra + memory.Footprint(4*(distinct+2)*vector.Bit(distinct < t.keyed))
	if err := b.reserve(need); err != nil {
		return err
	}
	t.place(b, distinct)
	payload.fill(t.places, t.keyAt)
	t.payload = payload
	return payload.mergeWide(t.places, t.keyAt)
}

// index sets places to the ids of the keyed rows, and returns the number of ids.
func (t *table) index(b *builder) (int, error) {
	if len(t.keyAt) == 0 || t.keyed == 0 {
		return min(t.keyed, 1), nil
	}
	if len(t.keyAt) == 1 {
		if bounds := t.bounds(b, 0); dense(bounds, t.keyed) {
			return t.indexByRank(b, bounds)
		}
	}
	return t.indexByHash(b)
}

func (t *table) indexByRank(b *builder, bounds hashtable.Bounds) (int, error) {
	if err := b.reserve(memory.Footprint(8 * rankWords(bounds))); err != nil {
		return 0, err
	}
	t.ranked = rankIndex{base: bounds.Lowest, words: memory.MakeZeroed[rankWord](t.mem, rankWords(bounds))}
	t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) {
		t.ranked.add(b.integers.of(keys[0], rows), rows.Positions())
	})
	if t.keysOnly {
		return 0, nil
	}
	distinct := t.ranked.number()
	t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, first int) {
		ids := t.places[first:]
		t.ranked.ranks(b.integers.of(keys[0], rows), rows.Positions(), ids)
		for i := len(rows.Sel) - 1; i >= 0; i-- {
			ids[rows.Sel[i]] = ids[i]
		}
	})
	return distinct, nil
}

func (t *table) indexByHash(b *builder) (int, error) {
	t.hashed = hashtable.New(t.mem, t.keyTypes())
	first := 0
	var unused [vector.MaxRows]int32
	for i, c := range t.chunks {
		keys, rows := b.keyed.of(&c.Batch, t.keyAt)
		if err := b.reserve(t.hashed.Growth(keys, rows)); err != nil {
			return 0, err
		}
		ids := unused[:]
		if !t.keysOnly {
			ids = t.places[first:]
		}
		t.hashed.Insert(keys, rows, ids)
		first += c.N
		// Keys that start out distinct mostly stay so, and then the table need not be doubled.
		if i == 3 && t.hashed.Len() == first {
			if fits, err := t.mem.TryReserve(t.hashed.SizeFor(t.keyed)); err != nil {
				return 0, err
			} else if fits {
				t.hashed.Presize(t.keyed)
			}
		}
	}
	return t.hashed.Len(), nil
}

// place turns the ids in places into places.
func (t *table) place(b *builder, distinct int) {
	if distinct < t.keyed {
		// Placing from the front leaves an entry at its key's end, which is the next key's start, so the counts sit two
		// entries up. Placing from the back leaves it at the key's own start.
		back := int32(vector.Bit(t.latestFirst))
		counted, placed, step := 2-2*back, 1-back, 1-2*back
		starts := memory.MakeZeroed[int32](t.mem, distinct+2)
		t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
			ids := t.places[first:]
			for _, row := range rows.Positions() {
				starts[ids[row]+counted]++
			}
		})
		for i := range distinct + 1 {
			starts[i+1] += starts[i]
		}
		t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
			ids := t.places[first:]
			for _, row := range rows.Positions() {
				next := &starts[ids[row]+placed]
				ids[row] = *next - back
				*next += step
			}
		})
		t.starts = starts
	}
	if t.keyed == t.rows {
		return
	}
	var keyless [vector.MaxRows]int32
	next := int32(t.keyed)
	t.eachChunk(b, func(_ []*vector.Vector, rows vector.Rows, first int) {
		for _, row := range without(vector.Iota(rows.N), rows.Positions(), keyless[:0]) {
			t.places[first+int(row)] = next
			next++
		}
	})
}

// span returns the places of the rows of an id.
func (t *table) span(id int32) (first, end int32) {
	if t.starts == nil {
		return id, id + 1
	}
	return t.starts[id], t.starts[id+1]
}

// forgetOrder frees what only a spill needs.
func (t *table) forgetOrder() {
	release(t.mem, &t.places)
	for _, c := range t.chunks {
		for _, b := range c.builders {
			if !b.Type.Nested() {
				b.Free()
			}
		}
	}
}

// free frees all but what batches may still refer to, which it returns.
func (t *table) free() (lent loan) {
	if t.payload != nil {
		lent = t.payload.free()
	}
	if t.hashed != nil {
		t.hashed.Free()
	}
	release(t.mem, &t.ranked.words)
	release(t.mem, &t.starts, &t.places)
	t.buffer.free()
	return lent
}
