package parquet

import (
	"encoding/binary"
	"unsafe"

	"accel/vector"
	"accel/vector/simd"
)

// hybrid decodes Parquet's RLE/bit-packing hybrid encoding, which stores levels and dictionary indices. Its methods
// return false if the data ends too soon. Copying the struct gives an independent decoder, for looking ahead.
type hybrid struct {
	// data is the encoded bytes that follow the current run. width is the number of bits in each value.
	data  []byte
	width int
	// The field left counts the values that remain in the current run. In an RLE run, h.packed is nil and they all
	// equal h.value. In a bit-packed run, they are the values in h.packed, starting with the one at index h.at.
	left   int
	value  int32
	packed []byte
	at     int
}

func (h *hybrid) nextRun() bool {
	header, n := binary.Uvarint(h.data)
	if n <= 0 || header>>32 != 0 {
		return false
	}
	count, data := int(header>>1), h.data[n:]
	switch {
	case header&1 == 0:
		size := (h.width + 7) >> 3
		if size > len(data) {
			return false
		}
		h.left, h.value, h.packed, h.data = count, int32(bitsAt(data, 0, 8*size)), nil, data[size:]
	case h.width == 0:
		h.left, h.value, h.packed, h.data = 8*count, 0, nil, data
	case count*h.width <= len(data):
		h.left, h.at, h.packed, h.data = 8*count, 0, data, data[count*h.width:]
	default:
		// The run is shorter than its header says, because some writers omit the padding of the last group.
		h.left, h.at, h.packed, h.data = 8*len(data)/h.width, 0, data, nil
	}
	return true
}

// bitsAt returns the width bits that start at a bit offset in data. width must be at most 56.
func bitsAt(data []byte, bit, width int) uint64 {
	var word uint64
	if rest := data[bit>>3:]; len(rest) >= 8 {
		word = binary.LittleEndian.Uint64(rest)
	} else {
		for i, b := range rest {
			word |= uint64(b) << (8 * i)
		}
	}
	return word >> (bit & 7) & (1<<width - 1)
}

func (h *hybrid) read(out []int32) bool {
	for len(out) > 0 {
		if h.left == 0 {
			if out = h.readShortRuns(out); len(out) == 0 {
				break
			}
			if !h.nextRun() {
				return false
			}
		}
		n := min(h.left, len(out))
		if h.packed == nil {
			vector.Fill(out[:n], h.value)
		} else {
			h.unpack(out, n)
		}
		h.left -= n
		out = out[n:]
	}
	return true
}

// readShortRuns is the fast path of read for clustered data, whose runs have about a dozen values. It reads whole runs
// into out until it meets a long one or nears the end, and returns the rest of out.
func (h *hybrid) readShortRuns(out []int32) []int32 {
	const mostValues, mostBytes = 32, 1 + 32*4 + 8
	data, width := h.data, uint(h.width)
	valueBytes := (width + 7) >> 3
	for len(out) >= mostValues && len(data) >= mostBytes {
		count, in := uint(data[0]>>1), unsafe.Pointer(&data[1])
		if data[0]&1 == 0 && count <= mostValues {
			pair := *(*uint64)(in) & (1<<(8*valueBytes&63) - 1) * (1<<32 + 1)
			to := (*[mostValues / 2]uint64)(unsafe.Pointer(&out[0]))
			for i := 0; i < len(to); i += 4 {
				to[i], to[i+1], to[i+2], to[i+3] = pair, pair, pair, pair
			}
			out, data = out[count:], data[1+valueBytes:]
			continue
		}
		if 8*count > mostValues || data[0]&1 == 0 {
			break
		}
		for mask := uint64(1)<<(width&63) - 1; count > 0; count-- {
			at := func(i uint) int32 { return int32(*(*uint64)(unsafe.Add(in, i*width>>3)) >> (i * width & 7) & mask) }
			to := (*[8]int32)(out)
			to[0], to[1], to[2], to[3] = at(0), at(1), at(2), at(3)
			to[4], to[5], to[6], to[7] = at(4), at(5), at(6), at(7)
			in, out, data = unsafe.Add(in, width), out[8:], data[width:]
		}
		data = data[1:]
	}
	h.data = data
	return out
}

// unpack decodes the next n values of a bit-packed run into out. It may write past out[n-1], within len(out),
// because unpacking whole blocks of values is faster than unpacking a partial one.
func (h *hybrid) unpack(out []int32, n int) {
	const block = 16
	for ; h.at&7 != 0 && n > 0; h.at, out, n = h.at+1, out[1:], n-1 {
		out[0] = int32(bitsAt(h.packed, h.at*h.width, h.width))
	}
	packed := h.packed[h.at>>3*h.width:]
	h.at += n
	if whole := (n + block - 1) &^ (block - 1); whole <= len(out) && whole/8*h.width <= len(packed) {
		n = whole
	}
	simd.Unpack(out[:n], packed, h.width)
}

func (h *hybrid) skip(n int) bool {
	for n > h.left {
		if n -= h.left; !h.nextRun() {
			return false
		}
	}
	h.left -= n
	h.at += n
	return true
}

// pick consumes n values, but decodes only those at the positions in sel, which are ascending.
func (h *hybrid) pick(out, sel []int32, n int) bool {
	// start is the position, among the n values, of the current run's next value.
	start := 0
	out = out[:len(sel)]
	for i, position := range sel {
		for int(position) >= start+h.left {
			if start += h.left; !h.nextRun() {
				return false
			}
		}
		if h.packed == nil {
			out[i] = h.value
		} else {
			out[i] = int32(bitsAt(h.packed, (h.at+int(position)-start)*h.width, h.width))
		}
	}
	return h.skip(n - start)
}

// skipRepeats consumes the next n values if they lie in one RLE run of the given value. It reports whether it did.
func (h *hybrid) skipRepeats(value int32, n int) bool {
	if h.left == 0 && !h.nextRun() || h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}
