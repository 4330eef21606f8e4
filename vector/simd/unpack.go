package simd

import "encoding/binary"

// Unpack fills out with bit-packed unsigned values of width bits each, from 0 to 32. As in Parquet, the first value
// starts at the lowest bit of the first byte. packed must hold all the values, and Unpack is faster if packed has at
// least 64 more bytes after them.
func Unpack(out []int32, packed []byte, width int) {
	size := (len(out)*width + 7) / 8
	_ = packed[:size:len(packed)]
	if size == 0 {
		clear(out)
		return
	}
	// The kernel loads whole registers, which would run past the end of packed. So the last values are read from a
	// padded copy.
	const load = 64
	if len(packed) < size+load {
		safe := max(len(packed)-load, 0) / width * 8
		var padded [2*load + 32]byte
		copy(padded[:], packed[safe/8*width:size])
		unpackPadded(out[safe:], padded[:], width)
		out = out[:safe]
	}
	unpackPadded(out, packed, width)
}

func unpackPadded(out []int32, packed []byte, width int) {
	mask := uint64(1)<<width - 1
	for i := unpackBlocks(level, 4, len(out), start(out, 0), start(packed, 0), width); i < len(out); i++ {
		bit := uint(i * width)
		out[i] = int32(binary.LittleEndian.Uint64(packed[bit/8:]) >> (bit % 8) & mask)
	}
}

// Widen sets every out[i] to base plus offsets[i] read as unsigned, wrapping around.
func Widen(out []int64, offsets []int32, base int64) {
	for i := widenBlocks(level, 8, len(out), start(out, 0), start(offsets, len(out)), base); i < len(out); i++ {
		out[i] = base + int64(uint32(offsets[i]))
	}
}

// Narrow sets every offsets[i] to the low 32 bits of (values[i] - base) >> shift.
func Narrow(offsets []int32, values []int64, base int64, shift int) {
	n := len(offsets)
	for i := narrowBlocks(level, 8, n, start(offsets, 0), start(values, n), base, shift); i < n; i++ {
		offsets[i] = int32(uint64(values[i]-base) >> (shift & 63))
	}
}

// PackSlack is how many spare bytes Pack needs after the packed values. It may overwrite them.
const PackSlack = 32

// Pack is the reverse of Unpack. Every value must fit in width bits.
func Pack(packed []byte, values []int32, width int) {
	var pending uint64
	done := packBlocks(level, 4, len(values), start(packed, len(values)*width/8+PackSlack), start(values, 0), width)
	at, filled := done/8*width, 0
	for _, value := range values[done:] {
		pending |= uint64(uint32(value)) << (filled & 63)
		binary.LittleEndian.PutUint64(packed[at:], pending)
		filled += width
		at, pending, filled = at+filled>>3, pending>>(filled&56), filled&7
	}
}
