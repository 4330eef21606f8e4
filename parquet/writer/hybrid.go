package writer

import (
	"encoding/binary"
	"math/bits"

	"accel/vector/simd"
)

// This file encodes Parquet's RLE/bit-packing hybrid, which stores levels and dictionary indices.

const (
	// A bit-packed run consists of groups of this many values.
	group = 8
	// maxPacked is the most values in a bit-packed run. As in parquet-mr, it keeps the run's header to one byte.
	maxPacked = 63 * group
	// Repeated values get an RLE run only if they would take at least minRunBits when bit-packed. A shorter
	// run would not repay the two extra run headers.
	minRunBits = 32
)

// widthOf returns the number of bits that are needed for values from 0 to greatest. It is at least 1.
func widthOf(greatest int32) int { return max(bits.Len32(uint32(greatest)), 1) }

// hybridBound returns the most bytes that appendHybrid needs for n values of the given bit width.
func hybridBound(n, width int) int { return (n/group+1)*(width+1) + 2*simd.PackSlack }

// appendHybrid appends the encoding of values to dst, which must have hybridBound bytes of spare capacity.
func appendHybrid(dst []byte, values []int32, width int) []byte {
	minRun, packedFrom := max(group, minRunBits/width), 0
	for i := 0; i+minRun <= len(values); {
		x, g := values[i], (*[group]int32)(values[i:])
		end := i + group
		if (g[1]^x)|(g[2]^x)|(g[3]^x)|(g[4]^x)|(g[5]^x)|(g[6]^x)|(g[7]^x) != 0 {
			i = end
			continue
		}
		for end < len(values) && values[end] == x {
			end++
		}
		if end-i < minRun {
			i += (end - i) / group * group
			continue
		}
		dst = appendRepeat(appendPacked(dst, values[packedFrom:i], width), x, end-i, width)
		i, packedFrom = end, end
	}
	return appendPacked(dst, values[packedFrom:], width)
}

func appendRepeat(dst []byte, value int32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

// appendPacked appends values as bit-packed runs. It pads the last group with zeros.
func appendPacked(dst []byte, values []int32, width int) []byte {
	for len(values) > 0 {
		n := min(len(values), maxPacked)
		groups := (n + group - 1) / group
		dst = append(dst, byte(groups<<1|1))
		packed := dst[len(dst):cap(dst)]
		simd.Pack(packed, values[:n], width)
		clear(packed[(n*width+7)/8 : groups*width])
		dst, values = dst[:len(dst)+groups*width], values[n:]
	}
	return dst
}

// appendLevels appends the n repetition or definition levels of a v1 data page, preceded by their size in bytes. If the
// slice levels is empty, all n levels equal the maximum level, which is the argument greatest.
func appendLevels(dst []byte, levels []int32, n int, greatest int32) []byte {
	if greatest == 0 {
		return dst
	}
	start := len(dst)
	if dst = append(dst, 0, 0, 0, 0); len(levels) == 0 {
		dst = appendRepeat(dst, greatest, n, widthOf(greatest))
	} else {
		dst = appendHybrid(dst, levels, widthOf(greatest))
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
