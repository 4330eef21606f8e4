//go:build !purego

package crcfile

import (
	"hash/crc32"

	"golang.org/x/sys/cpu"
)

// usualChunkBytes is the default of Hadoop's file.bytes-per-checksum. The assembly handles only chunks of this size.
const usualChunkBytes = 512

var hasWideMultiply = cpu.X86.HasAVX2 && cpu.X86.HasVPCLMULQDQ

// A CRC is the remainder of a polynomial division, and is linear. So a chunk's CRC can be computed by multiplying each
// 64-bit word by a constant, and adding the products. weights[i] is the constant for word i: x^(32 + the number of bits
// after the word), modulo the CRC's polynomial. As in hash/crc32, the lowest bit holds the highest power.
var weights = func() (weights [usualChunkBytes / 8]uint64) {
	power := uint32(crc32.IEEE) // x^32 modulo the polynomial, which is the weight of the last word.
	for i := len(weights) - 1; i >= 0; i-- {
		weights[i] = uint64(power) << 1
		for range 64 {
			power = power>>1 ^ power&1*crc32.IEEE
		}
	}
	return weights
}()

// sumOfZeros is the CRC of a chunk of zeros. XORing it into a remainder accounts for CRC-32's initial value
// and final inversion.
var sumOfZeros = crc32.Update(0, crc32.IEEETable, make([]byte, usualChunkBytes))

// sumChunks sets sums[i] to the CRC-32 of chunk i of data.
func sumChunks(sums []uint32, data []byte, chunk int) {
	if hasWideMultiply && chunk == usualChunkBytes {
		sumUsualChunks(sums, data[:len(sums)*chunk], &weights, sumOfZeros)
	} else {
		sumEachChunk(sums, data, chunk)
	}
}

// sumUsualChunks is sumChunks for 512-byte chunks, using VPCLMULQDQ. It multiplies four words at a time, and
// no multiplication depends on the result of another.
//
//go:noescape
func sumUsualChunks(sums []uint32, data []byte, weights *[usualChunkBytes / 8]uint64, ofZeros uint32)
