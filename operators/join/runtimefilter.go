package join

import (
	"math/bits"

	"accel/memory"
	"accel/operators/op"
	"accel/parquet/search"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/simd"
)

const (
	// maxFilterBytes bounds the size of a keySet, which cannot spill and should mostly stay in the cache.
	maxFilterBytes = 12 << 20
	// bloomKeysPerWord gives each key 16 to 32 bits, for at most about one false positive in 200.
	bloomKeysPerWord = 4
	// A filter that keeps nearly all of sampleRows rows is not worth its cost. It lets the next bypassRows rows through
	// untested, and then takes another sample.
	sampleRows = 1 << 15
	bypassRows = 1 << 20
	// The keys are also listed, for a search index, if there are at most maxListedKeys, of maxListedBytes in all.
	maxListedKeys, maxListedBytes = search.MaxValues, 256 << 10
)

// keySet is the data of a runtime filter: the values of one key column of a table. The probe input uses it to drop rows
// that cannot match. It may have false positives, but no false negatives. It is read-only, so tasks can share it.
type keySet struct {
	typ vector.Type
	// bounds are empty unless the values are integers.
	bounds hashtable.Bounds
	// If exact is set, words is a bitmap of the integers within bounds, followed by an empty word. Otherwise it is a
	// Bloom filter that puts all the bits of a key in one word. It is nil if it would be too large, and the filter then
	// tests only the bounds.
	words []uint64
	exact bool
	// listed has the boxed values, or is nil.
	listed []any
}

// pushable reports whether this input, as the probe side, can take a runtime filter on one of its keys.
func (in *input) pushable(key int) bool {
	_, plain := in.keys[key].(*substrait.Field)
	_, filterable := in.operator.(op.Filterable)
	return plain && filterable && !in.preserved
}

// keySets builds the runtime filters of a table in mem. The result has an element for each key, which is nil if that
// key gets no filter.
func (j *join) keySets(t *table, probe *input, mem *memory.Consumer) ([]*keySet, error) {
	b := newBuildScratch(j.env.Scratch, nil)
	defer b.free()
	sets := make([]*keySet, len(t.keyAt))
	for key, at := range t.keyAt {
		if !probe.pushable(key) || t.matchable == 0 {
			continue
		}
		s := &keySet{typ: t.types[at], bounds: t.bounds(b, key), listed: t.listKeys(b, key)}
		words := 1 << bits.Len(uint(t.matchable/bloomKeysPerWord))
		if s.exact = suitsBitmap(s.bounds, t.matchable) && s.bounds.Width()/8 < maxFilterBytes; s.exact {
			words = int(s.bounds.Width()/64) + 2
		}
		if 8*words <= maxFilterBytes {
			if fits, err := mem.TryReserve(memory.Footprint(8 * words)); err != nil {
				return nil, err
			} else if fits {
				s.words = memory.MakeZeroed[uint64](mem, words)
				filler := newKeyFilter(j.env.Scratch, s)
				t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) { filler.add(keys[key], rows) })
				filler.free()
			}
		}
		if s.words != nil || !s.bounds.Empty() {
			sets[key] = s
		}
	}
	return sets, nil
}

func (t *table) listKeys(b *buildScratch, key int) (listed []any) {
	if t.matchable > maxListedKeys || !search.Supports(t.types[t.keyAt[key]]) {
		return nil
	}
	size := 0
	t.eachChunk(b, func(keys []*vector.Vector, rows vector.Rows, _ int) {
		if size += keys[key].DeepSize(rows.Positions()); size > maxListedBytes {
			listed = nil
			return
		}
		for _, row := range rows.Positions() {
			listed = append(listed, keys[key].Value(int(row)))
		}
	})
	return listed
}

func (j *join) pushKeySets(probe *input, sets []*keySet) {
	for key, s := range sets {
		if s != nil {
			op.PushFilter(probe.operator, probe.keys[key].(*substrait.Field).Index, newKeyFilter(j.env.Scratch, s))
		}
	}
}

// keyFilter implements op.KeyFilter over a keySet. It holds the buffers and the sampling counts of one task.
type keyFilter struct {
	*keySet
	int64Reader int64Reader
	hasher      *hashtable.Partitioner
	hashes      []uint64
	found       []bool

	tried, kept, bypassLeft int
}

func newKeyFilter(scratch *memory.Consumer, s *keySet) *keyFilter {
	hasher := hashtable.NewPartitioner(scratch, []vector.Type{s.typ})
	return &keyFilter{keySet: s, int64Reader: int64Reader{mem: scratch}, hasher: hasher}
}

// hash returns one hash for each active row, in the order of the selection vector.
func (f *keyFilter) hash(v *vector.Vector, rows vector.Rows) []uint64 {
	if f.bounds.Empty() {
		return f.hasher.Hash([]*vector.Vector{v}, rows, -1)
	}
	f.hashes = memory.Resize(f.int64Reader.mem, f.hashes, rows.Count())
	values := memory.Cast[uint64](f.int64Reader.of(v, rows))
	if rows.Sel != nil {
		simd.Gather(f.hashes, values, rows.Sel)
		values = f.hashes
	}
	simd.Hash(f.hashes, values[:len(f.hashes)], 0)
	return f.hashes
}

func bloomBits(hash uint64) uint64 {
	return 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) | 1<<(hash>>40&63)
}

func (f *keyFilter) add(v *vector.Vector, rows vector.Rows) {
	words := f.words
	if !f.exact {
		for _, hash := range f.hash(v, rows) {
			words[hash&uint64(len(words)-1)] |= bloomBits(hash)
		}
		return
	}
	values := f.int64Reader.of(v, rows)
	for _, row := range rows.Positions() {
		offset := uint64(values[row] - f.bounds.Lowest)
		words[offset/64] |= 1 << (offset % 64)
	}
}

// Keep implements op.KeyFilter.
func (f *keyFilter) Keep(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	if v.Form == vector.Constant && v.IsNull(0) {
		return out[:0]
	}
	count := rows.Count()
	if f.bypassLeft > 0 || count == 0 {
		f.bypassLeft -= count
		out = append(out[:0], rows.Positions()...)
	} else {
		out = f.candidates(v, rows, out[:count])
		if f.tried, f.kept = f.tried+count, f.kept+len(out); f.tried >= sampleRows {
			f.tried, f.kept, f.bypassLeft = 0, 0, bypassRows*vector.Bit(f.kept > f.tried*7/8)
		}
	}
	if v.Form != vector.Constant && v.Nulls != nil && len(out) > 0 {
		out = simd.SelectBools(v.Nulls, false, out, out)
	}
	return out
}

// candidates selects the rows whose values may be in the set. It ignores the null mask, so it may select null rows.
func (f *keyFilter) candidates(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	switch {
	case f.words == nil:
		return simd.SelectBetween(f.int64Reader.of(v, rows), f.bounds.Lowest, f.bounds.Highest, rows.Sel, out)
	case f.exact:
		set := simd.Bitset{Base: f.bounds.Lowest, Words: f.words, Shift: 6}
		return simd.SelectMembers(f.int64Reader.of(v, rows), set, rows.Sel, out)
	}
	f.found = memory.Resize(f.int64Reader.mem, f.found, rows.N)
	testBloom(f.words, f.hash(v, rows), rows.Positions(), f.found)
	return simd.SelectBools(f.found, true, rows.Sel, out)
}

func testBloom(words, hashes []uint64, rows []int32, found []bool) {
	mask := uint64(len(words) - 1)
	for i, hash := range hashes[:len(rows)] {
		found[rows[i]] = bloomBits(hash)&^words[hash&mask] == 0
	}
}

// Bounds implements op.KeyFilter.
func (f *keyFilter) Bounds() (lowest, highest any) {
	if f.bounds.Empty() {
		return nil, nil
	}
	switch b := f.bounds; f.typ.Layout() {
	case vector.LayoutInt8:
		return int8(b.Lowest), int8(b.Highest)
	case vector.LayoutInt16:
		return int16(b.Lowest), int16(b.Highest)
	case vector.LayoutInt32:
		return int32(b.Lowest), int32(b.Highest)
	}
	return f.bounds.Lowest, f.bounds.Highest
}

// Keys implements op.KeyLister.
func (f *keyFilter) Keys() []any { return f.listed }

func (f *keyFilter) free() {
	freeBuffers(f.int64Reader.mem, &f.hashes)
	freeBuffers(f.int64Reader.mem, &f.found)
	f.int64Reader.free()
	f.hasher.Free()
}
