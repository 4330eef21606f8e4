package text

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"accel/expr"
	"accel/vector"
)

func init() {
	for name, test := range map[string]func(s, part []byte) bool{
		"startswith": bytes.HasPrefix,
		"endswith":   bytes.HasSuffix,
		"contains":   func(s, part []byte) bool { return index(s, part) >= 0 },
	} {
		selector := func(inv *expr.Invocation, out []int32) []int32 {
			s, part := expr.Arg[vector.View](inv, 0), expr.Arg[vector.View](inv, 1)
			return expr.Where(inv, out, func(row int32) bool { return test(s.Ref(row).Bytes(), part.Ref(row).Bytes()) })
		}
		expr.Register(expr.Function{
			Name: name, Signature: "T:string|binary, T -> boolean", Bind: expr.Stateless(expr.Selector(selector)),
		})
	}
}

// maxShort is the longest text that index searches with its own loop. It passes longer texts to bytes.Index.
const maxShort = 256

// index gives the same result as bytes.Index, but is tuned for the short strings that columns usually hold. It tests
// eight positions at a time for the first and the last byte of part.
func index(s, part []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	end := len(part) - 1
	lastBlock := len(s) - end - 8
	if end < 1 || lastBlock < 0 || len(s) > maxShort {
		return bytes.Index(s, part)
	}
	first, last := ones*uint64(part[0]), ones*uint64(part[end])
	for at := 0; ; at = min(at+8, lastBlock) {
		differ := (binary.LittleEndian.Uint64(s[at:]) ^ first) | (binary.LittleEndian.Uint64(s[at+end:]) ^ last)
		for candidates := (differ - ones) &^ differ & highs; candidates != 0; candidates &= candidates - 1 {
			if i := at + bits.TrailingZeros64(candidates)/8; bytes.HasPrefix(s[i:], part) {
				return i
			}
		}
		if at == lastBlock {
			return -1
		}
	}
}
