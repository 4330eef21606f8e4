package simd

import "math/bits"

const (
	mixA = 0x9e3779b97f4a7c15
	mixB = 0xd6e8feb86659fd93
)

// HashWord mixes a word into seed, which may be the hash of earlier words. Every bit of the result depends on every bit
// of both. It is meant for hash tables in memory, and no stored format depends on it.
func HashWord(word, seed uint64) uint64 {
	x := word ^ seed
	x = (x ^ x>>32) * mixA
	x = (x ^ x>>32) * mixB
	return x ^ x>>32
}

// Hash sets every hashes[i] to HashWord(words[i], seed). The two may be the same memory.
func Hash[W int64 | uint64](hashes []uint64, words []W, seed uint64) {
	n := len(hashes)
	for i := hashBlocks(level, 8, n, start(hashes, 0), start(words, n), address(&seed)); i < n; i++ {
		hashes[i] = HashWord(uint64(words[i]), seed)
	}
}

// Murmur3Mix is the step of Murmur3_x86_32 that takes in four bytes.
func Murmur3Mix(hash, word uint32) uint32 {
	hash ^= bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(hash, 13)*5 + 0xe6546b64
}

// Murmur3Finish is the last step of Murmur3_x86_32, for an input of length bytes.
func Murmur3Finish(hash, length uint32) uint32 {
	hash ^= length
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}

// Murmur3Int32 sets every hashes[i] to Spark's Murmur3_x86_32.hashInt(values[i], hashes[i]).
func Murmur3Int32(hashes []uint32, values []int32) {
	n := len(hashes)
	for i := murmur3Blocks(level, 4, n, start(hashes, 0), start(values, n)); i < n; i++ {
		hashes[i] = Murmur3Finish(Murmur3Mix(hashes[i], uint32(values[i])), 4)
	}
}

// Murmur3Int64 sets every hashes[i] to Spark's Murmur3_x86_32.hashLong(values[i], hashes[i]).
func Murmur3Int64(hashes []uint32, values []int64) {
	n := len(hashes)
	for i := murmur3Blocks(level, 8, n, start(hashes, 0), start(values, n)); i < n; i++ {
		hashes[i] = Murmur3Finish(Murmur3Mix(Murmur3Mix(hashes[i], uint32(values[i])), uint32(values[i]>>32)), 8)
	}
}
