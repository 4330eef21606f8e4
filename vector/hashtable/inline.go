package hashtable

import (
	"slices"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// This file has the inline index, whose hash slots hold the key itself. A slot is a key packed into two or three 64-bit
// words, with id+1 in the upper half of the last word. For a slot of n words, the loops read words 0, n-2 and n-1. That
// covers both widths with no branch: for two words, word 0 is read twice.

// startInline begins a lookup in a table whose hash slots hold the keys themselves. It packs the active rows' keys into
// 64-bit words, and sets c.slotOf to the slot at which each key's linear probe starts.
func (t *Table) startInline(c *lookupState, keys []*vector.Vector, rows vector.Rows) {
	c.pack(keys, rows)
	c.resize(rows.Count())
	packed, slotOf, words, shift := c.keys, c.slotOf, t.words, t.shift&63
	for i := range slotOf {
		k := i * words
		slotOf[i] = int32(hashInline(*at(packed, k), *at(packed, k+words-2), *at(packed, k+words-1)) >> shift)
	}
}

const (
	// cachedWords is the size, in 64-bit words, up to which a hash table stays in a core's own cache and needs no
	// prefetching.
	cachedWords = 1 << 16
	// uncachedWords is the size from which a table fits in no cache. An insertion then also prefetches the two slots
	// after its first. That saves a quarter of its time in a table of 200 MB, and would cost a tenth in one of 6 MB.
	uncachedWords = 1 << 22
	// prefetchBlock is how many hash slots are prefetched at once. It is small enough for their pages to stay in the
	// TLB.
	prefetchBlock = 256
)

// compareInline does one step of linear probing for the keys whose numbers are in list. It compares each key with the
// key in the hash slot that its probe has reached, and writes that slot's id to ids. It returns the keys that found a
// different key there, and so must probe further. With keepEmpty it also returns those that found an empty slot. list
// may be c.pending, which the result overwrites.
func (t *Table) compareInline(c *lookupState, list, positions, ids []int32, keepEmpty bool) []int32 {
	reach := t.words
	if keepEmpty && len(t.slots) > uncachedWords {
		reach *= 3
	}
	for block := range slices.Chunk(list, prefetchBlock) {
		if len(t.slots) > cachedWords {
			c.prefetchSink += prefetchSlots(t.slots, c.slotOf, block, t.words, reach)
		}
		t.compareBlock(c, block, positions, ids, keepEmpty)
	}
	return simd.SelectBools(c.unresolved, true, list, c.pending)
}

// prefetchSlots loads into the CPU cache the first `reach` words from the hash slot that each listed key is about to
// probe. The loop is so short that many cache misses overlap, on any platform and with no prefetch instruction.
func prefetchSlots(slots []uint64, slotOf, list []int32, words, reach int) (sum uint64) {
	for _, i := range list {
		s := int(uint32(*at(slotOf, int(i)))) * words
		sum += *at(slots, s) + *at(slots, min(s+reach, len(slots))-1)
	}
	return sum
}

// compareBlock is the inner loop of compareInline: it compares each listed key with the key in its hash slot. It has no
// branch, and no store whose address depends on a slot's contents, so the processor can overlap the cache misses of
// many keys.
func (t *Table) compareBlock(c *lookupState, list, positions, ids []int32, keepEmpty bool) {
	packed, slots, slotOf, unresolved, words := c.keys, t.slots, c.slotOf, memory.Cast[uint8](c.unresolved), t.words
	empty := vector.Bit(keepEmpty)
	for _, i := range list {
		k, s := int(i)*words, int(uint32(*at(slotOf, int(i))))*words
		last := *at(slots, s+words-1)
		differ := (*at(packed, k) ^ *at(slots, s)) | (*at(packed, k+words-2) ^ *at(slots, s+words-2)) |
			(*at(packed, k+words-1)^last)<<32
		id := int32(last >> 32)
		*at(ids, int(*at(positions, int(i)))) = id - 1
		used := vector.Bit(id != 0)
		*at(unresolved, int(i)) = uint8(used&vector.Bit(differ != 0) | (used^1)&empty)
	}
}

func (t *Table) findInline(c *lookupState, keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t.startInline(c, keys, rows)
	mask, slotOf := int32(len(t.slots)/t.words-1), c.slotOf
	for list := vector.Iota(rows.Count()); len(list) > 0; {
		list = t.compareInline(c, list, rows.Positions(), ids[:rows.N], false)
		for _, i := range list {
			slotOf[i] = (slotOf[i] + 1) & mask
		}
	}
}

// insertInline finishes one block of keys before it starts the next, so that their slots are still in the cache.
func (t *Table) insertInline(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	c, positions := &t.lookup, rows.Positions()
	t.startInline(c, keys, rows)
	for block := range slices.Chunk(vector.Iota(len(positions)), prefetchBlock) {
		t.insertUnresolved(t.compareInline(c, block, positions, ids[:rows.N], true), positions, ids)
	}
}

// insertUnresolved finds or adds the listed keys, which were not in the first hash slot that they probed. It takes them
// one at a time, so that new ids are in order of first appearance.
func (t *Table) insertUnresolved(list, positions, ids []int32) {
	c, slots, words := &t.lookup, t.slots, t.words
	for _, i := range list {
		key := c.key(int(i))
		first, middle, last := key[0], key[words-2], key[words-1]
		for s := int(uint32(c.slotOf[i])) * words; ; {
			stored := *at(slots, s+words-1)
			if stored == 0 {
				stored = t.add(key)[words-1]
				*at(slots, s), *at(slots, s+words-2), *at(slots, s+words-1) = first, middle, stored
			} else if (first^*at(slots, s))|(middle^*at(slots, s+words-2))|(last^stored)<<32 != 0 {
				if s += words; s == len(slots) {
					s = 0
				}
				continue
			}
			ids[positions[i]] = int32(stored>>32) - 1
			break
		}
	}
}

// reinsertInline inserts existing keys into the table's new array of hash slots, during a rehash. Each of the entries
// is a packed key with its id+1, as in a slot, and their keys are distinct.
func (t *Table) reinsertInline(entries []uint64) {
	slots, words := t.slots, t.words
	for ; len(entries) > 0; entries = entries[words:] {
		first, middle, last := entries[0], entries[words-2], entries[words-1]
		s := int(hashInline(first, middle, uint64(uint32(last)))>>t.shift) * words
		for slots[s+words-1] != 0 {
			if s += words; s == len(slots) {
				s = 0
			}
		}
		slots[s], slots[s+words-2], slots[s+words-1] = first, middle, last
	}
}
