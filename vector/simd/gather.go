package simd

import "math"

// Gather sets out[i] to dict[indices[i]] for every index. T must hold no pointers. If an index is out of range, Gather
// returns false and leaves arbitrary values in out.
func Gather[T any](out, dict []T, indices []int32) (inRange bool) {
	out = out[:len(indices)]
	if len(dict) > 0 {
		last := min(len(dict)-1, math.MaxInt32)
		done := gatherBlocks(level, sizeOf[T](), len(out), start(out, 0), start(dict, 0), start(indices, 0), last)
		out, indices = out[done:], indices[done:]
	}
	for i, index := range indices {
		if uint(index) >= uint(len(dict)) {
			return false
		}
		out[i] = dict[index]
	}
	return true
}

// Prefetch starts loading table[indices[i]] into the cache. An index may be out of range.
func Prefetch[T any, I int32 | uint32](table []T, indices []I) {
	prefetch32(len(indices), start(table, 0), sizeOf[T](), start(indices, 0))
}

// PrefetchAddresses starts loading the byte at each address, which need not be valid, into the cache.
func PrefetchAddresses[A uint64 | uintptr](addresses []A) {
	prefetch64(len(addresses), nil, 1, start(addresses, 0))
}
