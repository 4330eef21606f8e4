package parquet

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// nullBits is a bitmap with a bit set for each null, for up to vector.MaxRows rows. It has a spare word at the end, so
// that nullBits.read can always write two words.
type nullBits [vector.MaxRows/64 + 2]uint64

// read fills the bitmap from the next n definition levels, which must be 1 bit wide. It returns the number of nulls.
func (b *nullBits) read(levels *hybrid, n int) (nulls int, ok bool) {
	clear(b[:])
	for row := 0; row < n; {
		if levels.left == 0 && !levels.nextRun() {
			return 0, false
		}
		count := min(levels.left, n-row)
		if levels.packed != nil || levels.value != 1 {
			count = min(count, 56)
			word := uint64(1)<<count - 1
			if levels.packed != nil {
				word ^= bitsAt(levels.packed, levels.at, count)
				levels.at += count
			}
			b[row>>6] |= word << (row & 63)
			b[row>>6+1] |= word >> 1 >> (63 - row&63)
			nulls += bits.OnesCount64(word)
		}
		row, levels.left = row+count, levels.left-count
	}
	return nulls, true
}

// expand converts the bitmap into a null mask, which has one byte for each row.
func (b *nullBits) expand(nulls []bool) { simd.UnpackBools(nulls, memory.Cast[byte](b[:])) }

// pick fills the null mask for just the rows in sel. Pages store no value for a null, so pick also returns,
// in out, the index among the stored values of each selected row that is not null.
func (b *nullBits) pick(nulls []bool, sel, out []int32) []int32 {
	var before [len(b)]int32
	for i, word := range b[:len(b)-1] {
		before[i+1] = before[i] + int32(bits.OnesCount64(word))
	}
	n := 0
	for i, row := range sel {
		upToRow := b[row>>6] << (63 - row&63)
		nulls[i], out[n] = upToRow>>63 != 0, row-before[row>>6]-int32(bits.OnesCount64(upToRow))
		n += int(^upToRow >> 63)
	}
	return out[:n]
}
