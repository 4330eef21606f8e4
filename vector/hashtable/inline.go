package hashtable

import (
	"slices"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// An inline slot is a packed key of two or three words, with id+1 in the upper half of the last.
// The loops read words 0, n-2 and n-1, which serves both widths.

// startInline packs the keys and works out their first slots.
func (t *Table) startInline(c *cursor, keys []*vector.Vector, rows vector.Rows) {
	c.pack(keys, rows)
	c.resize(rows.Count())
	packed, slotOf, words, shift := c.keys, c.slotOf, t.words, t.shift&63
	for i := range slotOf {
		k := i * words
		slotOf[i] = int32(hashInline(*at(packed, k), *at(packed, k+words-2), *at(packed, k+words-1)) >> shift)
	}
}

const (
	// cachedWords is the size up to which slots stay in a core's own cache.
	cachedWords = 1 << 16
	// touchedAtOnce is few enough slots for their pages to stay in the TLB.
	touchedAtOnce = 256
)

// compareInline compares the listed keys with the slots that they have reached. It sets their ids to
// the slots', and returns those that met another key, and with keepEmpty those that met none. list
// may be c.pending.
func (t *Table) compareInline(c *cursor, list, positions, ids []int32, keepEmpty bool) []int32 {
	for block := range slices.Chunk(list, touchedAtOnce) {
		if len(t.slots) > cachedWords {
			c.touched += touchSlots(t.slots, c.slotOf, block, t.words)
		}
		t.compareBlock(c, block, positions, ids, keepEmpty)
	}
	return simd.SelectBools(c.again, true, list, c.pending)
}

// touchSlots loads slots in a loop so short that many cache misses overlap, on any platform.
func touchSlots(slots []uint64, slotOf, list []int32, words int) (sum uint64) {
	for _, i := range list {
		s := int(uint32(*at(slotOf, int(i)))) * words
		sum += *at(slots, s) + *at(slots, s+words-1)
	}
	return sum
}

// compareBlock has no branch, and no store whose address waits for a slot, so that misses overlap.
func (t *Table) compareBlock(c *cursor, list, positions, ids []int32, keepEmpty bool) {
	packed, slots, slotOf, again, words := c.keys, t.slots, c.slotOf, memory.Cast[uint8](c.again), t.words
	empty := vector.Bit(keepEmpty)
	for _, i := range list {
		k, s := int(i)*words, int(uint32(*at(slotOf, int(i))))*words
		last := *at(slots, s+words-1)
		differ := (*at(packed, k) ^ *at(slots, s)) | (*at(packed, k+words-2) ^ *at(slots, s+words-2)) |
			(*at(packed, k+words-1)^last)<<32
		id := int32(last >> 32)
		*at(ids, int(*at(positions, int(i)))) = id - 1
		used := vector.Bit(id != 0)
		*at(again, int(i)) = uint8(used&vector.Bit(differ != 0) | (used^1)&empty)
	}
}

func (t *Table) findInline(c *cursor, keys []*vector.Vector, rows vector.Rows, ids []int32) {
	t.startInline(c, keys, rows)
	mask, slotOf := int32(len(t.slots)/t.words-1), c.slotOf
	for list := vector.Iota(rows.Count()); len(list) > 0; {
		list = t.compareInline(c, list, rows.Positions(), ids[:rows.N], false)
		for _, i := range list {
			slotOf[i] = (slotOf[i] + 1) & mask
		}
	}
}

func (t *Table) insertInline(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	c, positions := &t.cursor, rows.Positions()
	t.startInline(c, keys, rows)
	slots, words := t.slots, t.words
	// The misses go one by one, which keeps ids in order. Their slots are in the cache by now.
	for _, i := range t.compareInline(c, vector.Iota(len(positions)), positions, ids[:rows.N], true) {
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

// placeInline adds the used ones of entries, which are slots of distinct keys.
func (t *Table) placeInline(entries []uint64) {
	slots, words := t.slots, t.words
	for ; len(entries) > 0; entries = entries[words:] {
		first, middle, last := entries[0], entries[words-2], entries[words-1]
		if last == 0 {
			continue
		}
		s := int(hashInline(first, middle, uint64(uint32(last)))>>t.shift) * words
		for slots[s+words-1] != 0 {
			if s += words; s == len(slots) {
				s = 0
			}
		}
		slots[s], slots[s+words-2], slots[s+words-1] = first, middle, last
	}
}
