package parquet

import (
	"encoding/binary"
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
		if levels.left == 0 {
			if row = b.readShortRuns(levels, row, n); row == n {
				break
			}
			if !levels.nextRun() {
				return 0, false
			}
		}
		count := min(levels.left, n-row)
		if levels.packed != nil || levels.value != 1 {
			count = min(count, 56)
			word := uint64(1)<<count - 1
			if levels.packed != nil {
				word ^= bitsAt(levels.packed, levels.at, count)
				levels.at += count
			}
			b.set(row, word)
		}
		row, levels.left = row+count, levels.left-count
	}
	for _, word := range b[:(n+63)/64] {
		nulls += bits.OnesCount64(word)
	}
	return nulls, true
}

// set marks the row first+i as null for each bit i that is set in word.
func (b *nullBits) set(first int, word uint64) {
	b[first>>6] |= word << (first & 63)
	b[first>>6+1] |= word >> 1 >> (63 - first&63)
}

// readShortRuns is the fast path of read for scattered nulls. Writers store those as pairs of runs: a few packed bytes,
// and then a run of values without a null. It reads whole pairs from the given row on, and returns the row after them.
func (b *nullBits) readShortRuns(levels *hybrid, row, n int) int {
	const mostBytes = 8
	data := levels.data
	for len(data) >= 1+mostBytes+4 {
		size := int(data[0] >> 1)
		if data[0]&1 == 0 || size > mostBytes {
			break
		}
		// The second run has a header of one or two bytes, and then its value.
		second := binary.LittleEndian.Uint32(data[1+size:])
		long := second >> 7 & 1
		header := second&0x7f | second>>1&0x7f80&-long
		end := row + 8*size + int(header>>1)
		if header&0x4001 != 0 || byte(second>>(8<<long)) != 1 || end > n {
			break
		}
		b.set(row, ^binary.LittleEndian.Uint64(data[1:])&(1<<(8*size)-1))
		row, data = end, data[3+size+int(long):]
	}
	levels.data = data
	return row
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
