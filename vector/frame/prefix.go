package frame

import (
	"math/bits"

	"accel/vector/simd"
)

// Identifiers such as "customer-1042" often share most of their bytes. Storing those once is several times as fast as
// having S2 find them. The functions here take strings that lie end to end, and move maxPrefix bytes at a time, so each
// buffer needs that much spare capacity.
const maxPrefix = 16

// commonPrefix returns the size of a prefix that all the strings share, or 0 if it is under a third of their bytes.
func commonPrefix(text []byte, lengths []int32, total int) int {
	shortest, _ := simd.Bounds(lengths, nil)
	least := max((total/len(lengths)+2)/3, 1)
	if len(lengths) < 2 || min(int(shortest), maxPrefix) < least {
		return 0
	}
	low, high := le.Uint64(text), le.Uint64(text[8:])
	// These have the bits in which any string differs from the first.
	var inLow, inHigh uint64
	mustMatch := ^uint64(0) >> (64 - 8*min(least, 8))
	for _, length := range lengths {
		inLow, inHigh = inLow|(le.Uint64(text)^low), inHigh|(le.Uint64(text[8:])^high)
		if text = text[length:]; inLow&mustMatch != 0 {
			return 0
		}
	}
	same := bits.TrailingZeros64(inLow) / 8
	if same == 8 {
		same += bits.TrailingZeros64(inHigh) / 8
	}
	if same < least {
		return 0
	}
	return min(same, int(shortest))
}

// stripPrefix writes to out what follows the first n bytes of each string, and returns that part of out.
func stripPrefix(out, text []byte, lengths []int32, n int) []byte {
	from, to := 0, 0
	for _, length := range lengths {
		move(out[to:], text[from+n:], int(length)-n)
		from, to = from+int(length), to+int(length)-n
	}
	return out[:to]
}

// restorePrefix is the inverse of stripPrefix.
func restorePrefix(out, rest []byte, lengths []int32, prefix []byte) {
	var padded [maxPrefix]byte
	n, from, to := copy(padded[:], prefix), 0, 0
	for _, length := range lengths {
		*(*[maxPrefix]byte)(out[to:]) = padded
		move(out[to+n:], rest[from:], int(length)-n)
		from, to = from+int(length)-n, to+int(length)
	}
}

// move copies at least n bytes.
func move(to, from []byte, n int) {
	if n <= maxPrefix {
		*(*[maxPrefix]byte)(to[:maxPrefix]) = [maxPrefix]byte(from[:maxPrefix])
	} else {
		copy(to, from[:n])
	}
}
