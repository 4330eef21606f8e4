package join

import (
	"math/bits"

	"accel/memory"
	"accel/vector/hashtable"
	"accel/vector/simd"
)

// suitsBitmap reports whether a bitmap of the key range is a better index than a hash table of that many rows. At the
// limit of 512 integers for each row, the bitmap takes twice the memory and is still several times faster to probe.
func suitsBitmap(b hashtable.Bounds, rows int) bool {
	return !b.Empty() && b.Width() < min(max(1<<20, 512*uint64(rows)), 1<<35)
}

// bitmapIndex indexes an integer key with a bit for each integer in the key's range. The id of a key is its rank: the
// number of smaller keys in the set. For the keys 10, 12 and 15, base is 10, bits 0, 2 and 5 are set, and 15 has id 2.
//
// With a count of earlier keys in each word (see bitmapWord), the index takes two bits for each integer, so it stays in
// the cache where a hash table would not. And if the probe keys are sorted, both the bitmap and the table's rows are
// read sequentially.
type bitmapIndex struct {
	base int64
	// The last of the words is empty, and stands for every integer outside the range.
	words []bitmapWord
}

// bitmapWord has a bit for each of 32 consecutive integers, and the number of keys in all earlier words.
type bitmapWord struct{ members, before uint32 }

func bitmapWords(b hashtable.Bounds) int { return int(b.Width()/32) + 2 }

func (x *bitmapIndex) add(values []int64, rows []int32) {
	words, base := x.words, x.base
	for _, row := range rows {
		offset := uint64(values[row] - base)
		words[offset/32].members |= 1 << (offset % 32)
	}
}

// assignIDs sets each word's count of the keys in earlier words, from which key ids are computed. It must follow the
// last call to x.add, and returns the number of distinct keys.
func (x *bitmapIndex) assignIDs() int {
	n := 0
	for i := range x.words {
		x.words[i].before = uint32(n)
		n += bits.OnesCount32(x.words[i].members)
	}
	return n
}

// members selects the rows whose values are in the set.
func (x *bitmapIndex) members(values []int64, sel, out []int32) []int32 {
	set := simd.Bitset{Base: x.base, Words: memory.Cast[uint64](x.words), Shift: 5}
	return simd.SelectMembers(values, set, sel, out)
}

// keyIDs sets out[i] to the id of values[rows[i]], which must be in the set.
func (x *bitmapIndex) keyIDs(values []int64, rows, out []int32) {
	words, base := x.words, x.base
	out = out[:len(rows)]
	for i, row := range rows {
		offset := uint64(values[row] - base)
		word := words[offset/32]
		out[i] = int32(word.before) + int32(bits.OnesCount32(word.members&(1<<(offset%32)-1)))
	}
}
