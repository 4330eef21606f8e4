package hashtable

import "accel/vector"

// A tagged slot is one word: the upper half of the key's hash, then id+1.
const tagMask = 0xffffffff << 32

// lookupTagged finds the keys, and with insert adds those that are absent.
func (t *Table) lookupTagged(c *cursor, keys []*vector.Vector, rows vector.Rows, ids []int32, insert bool) {
	c.pack(keys, rows)
	c.hash(tableSeed)
	slots, mask, large := t.slots, uint64(len(t.slots)-1), t.n*t.words > cachedWords
	for i, row := range rows.Positions() {
		if large && i%touchedAtOnce == 0 {
			c.touched += t.touchTagged(c.hashes[i:min(i+touchedAtOnce, len(c.hashes))])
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

// touchTagged loads the first slot of each hash, and then the rows of those whose tags match.
func (t *Table) touchTagged(hashes []uint64) (sum uint64) {
	var firsts [touchedAtOnce]uint64
	var rows [touchedAtOnce][]uint64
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
	return sum
}

func (t *Table) placeTagged(old []uint64) {
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		s := slot >> t.shift
		for slots[s] != 0 {
			s = (s + 1) & mask
		}
		slots[s] = slot
	}
}
