package join

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/simd"
)

// dense reports whether a bit for every integer within bounds costs about as little as hashing that
// many rows. At the limit it takes twice the memory, and is still several times faster to probe.
func dense(b hashtable.Bounds, rows int) bool {
	return !b.Empty() && b.Width() < min(max(1<<20, 512*uint64(rows)), 1<<35)
}

// rankIndex is a set of integers that numbers them in ascending order. It takes two bits for each
// integer of its range, so it stays in the cache where a hash table would not, and keys that come in
// order read it, and the rows behind it, in order.
type rankIndex struct {
	base int64
	// words ends with one that is empty, for all that is out of range.
	words []rankWord
}

// rankWord has a bit for each of 32 integers, and the number of members before them.
type rankWord struct{ members, before uint32 }

func rankWords(b hashtable.Bounds) int { return int(b.Width()/32) + 2 }

func (x *rankIndex) add(values []int64, rows []int32) {
	words, base := x.words, x.base
	for _, row := range rows {
		offset := uint64(values[row] - base)
		words[offset/32].members |= 1 << (offset % 32)
	}
}

// number ends the adding, and returns the number of members.
func (x *rankIndex) number() int {
	n := 0
	for i := range x.words {
		x.words[i].before = uint32(n)
		n += bits.OnesCount32(x.words[i].members)
	}
	return n
}

// members selects the rows whose values are in the set.
func (x *rankIndex) members(values []int64, sel, out []int32) []int32 {
	return simd.SelectMembers(values, simd.Bitset{Base: x.base, Words: memory.Cast[uint64](x.words), Shift: 5}, sel, out)
}

// ranks sets out[i] to the number of the member at rows[i].
func (x *rankIndex) ranks(values []int64, rows, out []int32) {
	words, base := x.words, x.base
	out = out[:len(rows)]
	for i, row := range rows {
		offset := uint64(values[row] - base)
		word := words[offset/32]
		out[i] = int32(word.before) + int32(bits.OnesCount32(word.members&(1<<(offset%32)-1)))
	}
}

// integers reads integer vectors of any width and form as int64.
type integers struct {
	mem  *memory.Consumer
	flat *vector.Builder
	wide []int64
}

// of returns the values of the active rows, by physical row, until the next call.
func (w *integers) of(v *vector.Vector, rows vector.Rows) []int64 {
	if v.Form != vector.Flat {
		if w.flat == nil {
			w.flat = vector.NewBuilder(w.mem, v.Type)
		}
		v = w.flat.Flatten(v, rows)
	}
	if v.Type.Layout() == vector.LayoutInt64 {
		return vector.Values[int64](v)[:rows.N]
	}
	w.wide = memory.Resize(w.mem, w.wide, rows.N)
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		widen(w.wide, vector.Values[int8](v), rows.Positions())
	case vector.LayoutInt16:
		widen(w.wide, vector.Values[int16](v), rows.Positions())
	default:
		widen(w.wide, vector.Values[int32](v), rows.Positions())
	}
	return w.wide
}

func widen[T int8 | int16 | int32](out []int64, values []T, rows []int32) {
	for _, row := range rows {
		out[row] = int64(values[row])
	}
}

func (w *integers) free() {
	release(w.mem, &w.wide)
	if w.flat != nil {
		w.flat.Free()
	}
}
