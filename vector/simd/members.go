package simd

import "accel/vector"

// Bitset is a set of integers, with a bit for each from Base on.
type Bitset struct {
	Base int64
	// Each word has the bits of 1<<Shift consecutive integers, in its low bits. The last word must be empty: it is the
	// one that is read for every integer out of range.
	Words []uint64
	Shift int
}

// SelectMembers returns the rows of sel whose value is in the set. It writes them to out, as SelectConst does.
func SelectMembers(values []int64, set Bitset, sel, out []int32) []int32 {
	last, done, n := len(set.Words)-1, 0, int64(0)
	out = out[:vector.Rows{N: len(values), Sel: sel}.Count()]
	switch words := start(set.Words, 1); {
	case sel == nil:
		done, n = selectMembersBlocks(level, 8, len(out),
			start(values, 0), start(out, 0), words, set.Base, set.Shift, last)
		sel = vector.Iota(len(values))
	case len(sel) > 0:
		_, _ = values[sel[0]], values[sel[len(sel)-1]] // The kernel checks no bounds, so check both ends here.
		done, n = selectMembersAtBlocks(level, 8, len(out),
			start(values, 0), start(sel, 0), start(out, 0), words, set.Base, set.Shift, last)
	}
	// Test a block of rows in one loop, and list the members in a second. In a single loop the address of each store
	// would depend on the earlier loads, and their cache misses would not overlap.
	var found [256]uint8
	shift, mask := set.Shift&63, uint64(1)<<set.Shift-1
	for sel = sel[done:]; len(sel) > 0; {
		rows := sel[:min(len(sel), len(found))]
		for i, row := range rows {
			offset := uint64(values[row] - set.Base)
			found[uint8(i)] = uint8(set.Words[clamp(offset>>shift, uint64(last))] >> (offset & mask & 63) & 1)
		}
		for i, row := range rows {
			out[n] = row
			n += int64(found[uint8(i)])
		}
		sel = sel[len(rows):]
	}
	return out[:n]
}

// clamp returns min(x, limit) for values below 2^63, with no branch. The compiler would use a branch for a min whose
// result is the index of a load.
func clamp(x, limit uint64) uint64 {
	excess := int64(x - limit)
	return limit + uint64(excess&(excess>>63))
}
