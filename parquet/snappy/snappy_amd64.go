//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI
)

// element holds what a tag byte says about its element. The assembly depends on the layout of this struct.
type element struct {
	// A copy's offset is (the two bytes after the tag & mask) + high.
	mask, high uint16
	length     uint16
	// The field least is the smallest copy offset for which a single 32-byte move decodes the element. For an element
	// that needs more work, mask is 0 and least is 1, so that its computed offset, 0, is always too small.
	least uint16
}

var elements = func() (table [256]element) {
	const move = 32
	for tag := range uint16(len(table)) {
		e := element{length: tag>>2 + 1}
		switch tag & 3 {
		case copy1:
			e = element{mask: 0xff, high: tag >> 5 << 8, length: 4 + tag>>2&7}
			e.least = e.length
		case copy2:
			e.mask, e.least = 0xffff, e.length
		}
		if e.length > move || tag&3 == copy4 {
			e.mask, e.least = 0, 1
		}
		table[tag] = e
	}
	return table
}()

// These tables serve copies with an offset n below 16, which repeat a pattern. patterns[n] is the byte shuffle that
// fills 16 bytes with an n-byte pattern. strides[n] is how many of those 16 bytes are whole repeats.
var patterns, strides = func() (patterns [16][16]byte, strides [16]byte) {
	for n := byte(1); n < 16; n++ {
		for i := range byte(16) {
			patterns[n][i] = i % n
		}
		strides[n] = 16 - 16%n
	}
	return patterns, strides
}()

// decodeAVX2 decodes Snappy elements (literals and copies) from src[s:] into dst[d:]. It stops at an element that is of
// a rare kind, malformed, or near the end of either slice, and returns that element's positions in dst and src.
//
//go:noescape
func decodeAVX2(dst, src []byte, d, s int) (nextD, nextS int)

// successors[i] is i+1. decodeAVX512 treats each input byte i as if it were a Snappy tag. Adding i+1 to the number of
// bytes that belong to such a tag gives the position of the next tag.
var successors = func() (positions [64]byte) {
	for i := range positions {
		positions[i] = byte(i + 1)
	}
	return positions
}()

// decodeAVX512 is like decodeAVX2, but handles only short elements. It finds the starts of 16 elements at
// once, by pointer doubling, instead of decoding each tag to find the next. dst must be shorter than 2 GiB.
//
//go:noescape
func decodeAVX512(dst, src []byte, d, s int) (nextD, nextS int)

// Only the assembly reads these tables. This reference keeps the linter from reporting them as unused.
var _ = [...]any{&elements, &patterns, &strides, &successors, &vectors}
