package join

import (
	"math/bits"

	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/simd"
)

const (
	// mostFilterBytes bounds a key set, which cannot spill and must mostly stay in the cache.
	mostFilterBytes = 12 << 20
	// bloomKeysPerWord gives each key 16 to 32 bits, and at most about one false hit in 200.
	bloomKeysPerWord = 4
	// A filter that keeps nearly all of trialRows lets restRows by untested, and then tries again.
	trialRows = 1 << 15
	restRows  = 1 << 20
)

// keySet holds the values of one key column of a table, and maybe others. It is only read.
type keySet struct {
	typ vector.Type
	// bounds are empty unless the values are integers.
	bounds hashtable.Bounds
	// words are a bit for each integer within bounds and an empty word if exact, and otherwise a Bloom
	// filter that has all the bits of a key in one word. They are nil if they would be too large.
	words []uint64
	exact bool
}

// pushable reports whether a table on the other side may filter an input by one of its keys.
func (in *input) pushable(key int) bool {
	_, plain := in.keys[key].(*substrait.Field)
	_, filterable := in.operator.(op.Filterable)
	return plain && filterable && !in.preserved
}

// keySets returns a set, in mem, for each key that is worth pushing to the probe input, or else nil.
func (j *join) keySets(t *table, probe *input, mem *memory.Consumer) ([]*keySet, error) {
	b := newBuilder(j.env.Scratch, nil)
	defer b.free()
	sets := make([]*keySet, len(t.keyAt))
	for key, at := range t.keyAt {
		if !probe.pushable(key) || t.keyed == 0 {
			continue
		}
		s := &keySet{typ: t.types[at], bounds: t.bounds(b, key)}
		words := 1 << bits.Len(uint(t.keyed/bloomKeysPerWord))
		if s.exact = dense(s.bounds, t.keyed) && s.bounds.Width()/8 < mostFilterBytes; s.exact {
			words = int(s.bounds.Width()/64) + 2
		}
		if 8*words <= mostFilterBytes {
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

func (j *join) pushKeySets(probe *input, sets []*keySet) {
	for key, s := range sets {
		if s != nil {
			op.PushFilter(probe.operator, probe.keys[key].(*substrait.Field).Index, newKeyFilter(j.env.Scratch, s))
		}
	}
}

// keyFilter is one task's op.KeyFilter over a key set.
type keyFilter struct {
	*keySet
	integers integers
	hasher   *hashtable.Partitioner
	hashes   []uint64
	found    []bool

	tried, kept, resting int
}

func newKeyFilter(scratch *memory.Consumer, s *keySet) *keyFilter {
	return &keyFilter{keySet: s, integers: integers{mem: scratch}, hasher: hashtable.NewPartitioner(scratch, []vector.Type{s.typ})}
}

// hash returns a hash for each active row, in their order.
func (f *keyFilter) hash(v *vector.Vector, rows vector.Rows) []uint64 {
	if f.bounds.Empty() {
		return f.hasher.Hash([]*vector.Vector{v}, rows, -1)
	}
	f.hashes = memory.Resize(f.integers.mem, f.hashes, rows.Count())
	values := memory.Cast[uint64](f.integers.of(v, rows))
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
	values := f.integers.of(v, rows)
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
	if f.resting > 0 || count == 0 {
		f.resting -= count
		out = append(out[:0], rows.Positions()...)
	} else {
		out = f.candidates(v, rows, out[:count])
		if f.tried, f.kept = f.tried+count, f.kept+len(out); f.tried >= trialRows {
			f.tried, f.kept, f.resting = 0, 0, restRows*vector.Bit(f.kept > f.tried*7/8)
		}
	}
	if v.Form != vector.Constant && v.Nulls != nil && len(out) > 0 {
		out = simd.SelectBools(v.Nulls, false, out, out)
	}
	return out
}

// candidates selects the rows that may be in the set, and perhaps some nulls.
func (f *keyFilter) candidates(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	switch {
	case f.words == nil:
		return simd.SelectBetween(f.integers.of(v, rows), f.bounds.Lowest, f.bounds.Highest, rows.Sel, out)
	case f.exact:
		return simd.SelectMembers(f.integers.of(v, rows), simd.Bitset{Base: f.bounds.Lowest, Words: f.words, Shift: 6}, rows.Sel, out)
	}
	f.found = memory.Resize(f.integers.mem, f.found, rows.N)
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

func (f *keyFilter) free() {
	release(f.integers.mem, &f.hashes)
	release(f.integers.mem, &f.found)
	f.integers.free()
	f.hasher.Free()
}
