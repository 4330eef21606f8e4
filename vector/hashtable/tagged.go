package hashtable

import (
	"accel/vector"
	"accel/vector/simd"
)

// This file has the tagged index, for keys that are too wide to store in the hash slots. A slot is one 64-bit word. Its
// upper half is the tag, which is the upper half of the key's hash, and its lower half is id+1. The stored key is read
// only if the tag matches.
const tagMask = 0xffffffff << 32

// lookupTagged sets ids[row] to the id of each active row's key, in a table whose hash slots hold a part of the hash (a
// tag) instead of the key. If insert is set it adds the keys that are absent.
func (t *Table) lookupTagged(c *lookupState, keys []*vector.Vector, rows vector.Rows, ids []int32, insert bool) {
	c.pack(keys, rows)
	c.hash(tableSeed)
	slots, mask, large := t.slots, uint64(len(t.slots)-1), t.n*t.words > cachedWords
	for i, row := range rows.Positions() {
		if large && i%prefetchBlock == 0 {
			c.prefetchSink += t.prefetchTagged(c.hashes[i:min(i+prefetchBlock, len(c.hashes))])
		}
		hash, key := c.hashes[i], c.key(i)
		s := hash >> t.shift
		slot := slots[s]
		for slot != 0 && ((slot^hash)&tagMask != 0 || !t.equal(key, t.row(int(uint32(slot))-1))) {
			s = (s + 1) & mask
			slot = slots[s]
		}
		if slot == 0 && insert {
			t.add(key)
			slot = hash&tagMask | uint64(t.n)
			slots[s] = slot
		}
		ids[row] = int32(uint32(slot)) - 1
	}
}

// prefetchTagged loads into the CPU cache the first hash slot that each hash probes. If the part of a hash that the
// slot holds (its tag) matches, it then loads the stored key that the slot refers to, and its long strings.
func (t *Table) prefetchTagged(hashes []uint64) (sum uint64) {
	var firsts [prefetchBlock]uint64
	var rows [prefetchBlock][]uint64
	slots, shift := t.slots, t.shift&63
	for i, hash := range hashes {
		firsts[i] = slots[hash>>shift]
	}
	for i, hash := range hashes {
		matches := vector.Bit((firsts[i]^hash)&tagMask == 0) & vector.Bit(firsts[i] != 0)
		rows[i] = t.row((int(uint32(firsts[i])) - 1) & -matches)
	}
	for _, row := range rows[:len(hashes)] {
		sum += row[0] + row[len(row)-1]
	}
	for column := range t.views {
		for i, row := range rows[:len(hashes)] {
			view := viewAt(row, column)
			firsts[i] = view.Tail & -uint64(vector.Bit(!view.Inline()))
		}
		simd.PrefetchAddresses(firsts[:len(hashes)])
	}
	return sum
}

func (t *Table) reinsertTagged(old []uint64) {
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for _, slot := range old {
		s := slot >> t.shift
		for slots[s] != 0 {
			s = (s + 1) & mask
		}
		slots[s] = slot
	}
}
