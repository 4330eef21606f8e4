package simd

import "math/bits"

// Marks has a bit for each byte of a text, which is set where the byte is one that a parser looks for. The bit after
// the last byte is set too, so that a search always ends.
type Marks []uint64

// MarksLen returns the length of the Marks of n bytes.
func MarksLen(n int) int { return n/64 + 1 }

// Find marks the bytes of text that are in the set. To look for fewer than four bytes, repeat one. The length of m must
// be at least MarksLen(len(text)).
func (m Marks) Find(text []byte, set [4]byte) {
	m = m[:MarksLen(len(text))]
	done := matchBytesBlocks(level, 1, len(text), start(text, 0), &set[0], start(m, 0))
	clear(m[done/64:])
	for i := done; i < len(text); i++ {
		if c := text[i]; c == set[0] || c == set[1] || c == set[2] || c == set[3] {
			m[i/64] |= 1 << (i % 64)
		}
	}
	m[len(text)/64] |= 1 << (len(text) % 64)
}

// Next returns the first marked position that is at least from, or else the length of the text.
func (m Marks) Next(from int) int {
	word := m[from>>6] >> (from & 63)
	for word == 0 {
		from = from | 63 + 1
		word = m[from>>6]
	}
	return from + bits.TrailingZeros64(word)
}
