// Package snappy decompresses Snappy, which is most of the work of reading the Parquet files that Spark writes.
//
// Snappy data is a sequence of elements. Each starts with a tag byte, and is either a literal or a copy of earlier
// output. Column data compresses to elements of a few bytes, with the two kinds in no predictable order. A decoder that
// branches on the kind spends its time on mispredictions, so the assembly here handles both with the same fixed-size
// move. It leaves rare elements, and the ends of the buffers, to decodeOne. Without AVX2, and under the build tag
// purego, decodePlain takes the assembly's place. All paths accept and reject the same inputs.
//
// docs/performance.md compares the speed with that of klauspost/compress.
package snappy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
)

// ErrCorrupt reports data that is malformed, or does not decode to the expected length.
var ErrCorrupt = errors.New("corrupt Snappy block")

// The kinds of element, which are stored in the low two bits of a tag. The offset of copyN takes N further bytes.
const (
	literal = iota
	copy1
	copy2
	copy4
)

// decodeGroups and decodeAVX512 decode many elements at once. When one stops, decodeAVX2 takes over for a stretch of
// the input, which starts at minStretch bytes. The stretch doubles, up to maxStretch, each time that they stop within
// minProgress bytes. Data that suits them badly thus stays mostly with decodeAVX2.
const minStretch, maxStretch, minProgress = 16, 32 << 10, 1024

// margin is how far from the end of its input decodeAVX2 stops.
const margin = 128

// Decode decompresses src, which must decode to exactly len(dst) bytes. It touches no memory outside the two slices.
func Decode(dst, src []byte) error {
	length, s := binary.Uvarint(src)
	if s <= 0 || length != uint64(len(dst)) {
		return ErrCorrupt
	}
	decodeMany := decodeGroups
	if hasAVX512 && !ascends(src) {
		decodeMany = decodeAVX512
	}
	d, stretch, stretchEnd := 0, minStretch, 0
	if !hasAVX2 || len(dst) > math.MaxInt32 {
		stretchEnd = len(src)
	}
	for s < len(src) {
		if start := s; s >= stretchEnd {
			if d, s = decodeMany(dst, src, d, s); s-start >= minProgress {
				stretch = minStretch
			} else {
				stretch = min(2*stretch, maxStretch)
			}
			stretchEnd = s + stretch
		}
		if hasAVX2 {
			d, s = decodeAVX2(dst, src[:min(stretchEnd+margin, len(src))], d, s)
		} else {
			d, s = decodePlain(dst, src, d, s)
		}
		var ok bool
		if d, s, ok = decodeOne(dst, src, d, s); !ok {
			return ErrCorrupt
		}
	}
	if d != len(dst) {
		return ErrCorrupt
	}
	return nil
}

// ascends guesses whether src holds 64-bit integers that ascend, for which only decodeGroups has a fast path. Each of
// those is a copy of 7 bytes from 8 bytes back, and a literal of one byte: four bytes of input.
func ascends(src []byte) bool {
	sample := src[len(src)/2:]
	sample = sample[:min(len(sample), 256)]
	return bytes.Count(sample, []byte{3<<2 | copy1, 8, literal}) > len(sample)/8
}

// decodeOne decodes the one element at src[s] into dst[d:], with every bounds check. It returns the new d and
// s, and false if the element is malformed.
func decodeOne(dst, src []byte, d, s int) (int, int, bool) {
	tag := int(src[s])
	kind, length := tag&3, tag>>2+1
	extra := [...]int{literal: max(length-60, 0), copy1: 1, copy2: 2, copy4: 4}[kind]
	if s += 1 + extra; s > len(src) {
		return 0, 0, false
	}
	operand := 0
	for i, b := range src[s-extra : s] {
		operand |= int(b) << (8 * i)
	}
	switch {
	case kind == copy1:
		length, operand = 4+tag>>2&7, tag>>5<<8|operand
	case kind == literal && extra > 0:
		length = operand + 1
	}
	switch {
	case length > len(dst)-d:
		return 0, 0, false
	case kind == literal:
		return d + length, s + length, copy(dst[d:d+length], src[s:]) == length
	case operand == 0 || operand > d:
		return 0, 0, false
	}
	copyEarlier(dst, d, operand, length)
	return d + length, s, true
}

// copyEarlier fills dst[d:d+length] with the output that starts offset bytes before d. If length exceeds offset,
// the copy overlaps its own output, and repeats a pattern: after "ab", offset 2 and length 5 append "ababa".
func copyEarlier(dst []byte, d, offset, length int) {
	for from, end := d-offset, d+length; d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
}
