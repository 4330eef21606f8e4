//go:build !purego

package snappy

// decodeGroups is like decodeAVX2, but finds the elements of 32 input bytes at once, and decodes 8 elements at a time.
// It also stops where many elements are long or overlap themselves. It uses the last 352 bytes of dst as scratch
// space. dst must be shorter than 2 GiB.
//
//go:noescape
func decodeGroups(dst, src []byte, d, s int) (nextD, nextS int)

// vectors holds the constants of decodeGroups, which depends on their order.
var vectors = struct {
	three, literalBits, tagSizes, window, bias, sixteen, skip1, skip2, skip4, unbias, thirtyTwo [32]byte
	lengthBits, lengthBase, offsetBits, highBits, isLiteral, lastLane, moveSize, ascending      [8]uint32
	topBytes                                                                                    [32]byte
}{
	three:       bytesOf(func(byte) byte { return 3 }),
	literalBits: bytesOf(func(i byte) byte { return [4]byte{literal: 0x3f}[i%4] }),
	tagSizes:    bytesOf(func(i byte) byte { return [4]byte{literal: 2, copy1: 2, copy2: 3, copy4: 5}[i%4] }),
	window:      bytesOf(func(i byte) byte { return windowBias + i%16 }),
	bias:        bytesOf(func(byte) byte { return windowBias }),
	sixteen:     bytesOf(func(byte) byte { return 16 }),
	skip1:       bytesOf(func(i byte) byte { return ^i << 7 }),
	skip2:       bytesOf(func(i byte) byte { return ^i >> 1 << 7 }),
	skip4:       bytesOf(func(i byte) byte { return ^i >> 2 << 7 }),
	unbias:      bytesOf(func(i byte) byte { return i&16 - windowBias }),
	thirtyTwo:   bytesOf(func(byte) byte { return 32 }),

	lengthBits: byKind(0x3f, 7, 0x3f, 0x3f),
	lengthBase: byKind(1, 4, 1, 1),
	offsetBits: byKind(0, 0xff, 0xffff, 0),
	highBits:   byKind(0, 0x700, 0, 0),
	isLiteral:  byKind(1<<31, 0, 0, 0),
	lastLane:   everyLane(7),
	moveSize:   everyLane(16),
	// A copy of 7 bytes from 8 bytes back, and then the tag of a literal of one byte.
	ascending: everyLane((3<<2 | copy1 | 8<<8 | literal<<16) << 8),
	topBytes:  bytesOf(func(i byte) byte { return i % 8 / 7 << 7 }),
}

const windowBias = 0x70

func bytesOf(at func(i byte) byte) (v [32]byte) {
	for i := range v {
		v[i] = at(byte(i))
	}
	return v
}

func byKind(ofLiteral, ofCopy1, ofCopy2, ofCopy4 uint32) [8]uint32 {
	return [8]uint32{ofLiteral, ofCopy1, ofCopy2, ofCopy4, ofLiteral, ofCopy1, ofCopy2, ofCopy4}
}

func everyLane(x uint32) [8]uint32 { return byKind(x, x, x, x) }
