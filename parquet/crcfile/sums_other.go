//go:build !amd64 || purego

package crcfile

// sumChunks sets sums[i] to the CRC-32 of chunk i of data.
func sumChunks(sums []uint32, data []byte, chunk int) { sumEachChunk(sums, data, chunk) }
