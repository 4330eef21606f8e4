package frame

import (
	"math/bits"
	"unsafe"

	"accel/memory"
	"accel/vector/simd"
)

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// baseAndWidth returns the least of the values, and the number of bits that the greatest offset from it needs.
func baseAndWidth[T simd.Integer](values []T) (base int64, width int) {
	lo, hi := simd.Bounds(values, nil)
	return int64(lo), bits.Len64(uint64(int64(hi) - int64(lo)))
}

// putIntegers writes values as bit-packed offsets from their minimum (frame-of-reference encoding). It packs the
// differences between neighbours instead if the values look sorted, and writes them in full if packing saves little.
func putIntegers[T simd.Integer](e *Encoder, values []T) {
	n := len(values)
	if n == 0 {
		return
	}
	base, width := baseAndWidth(values)
	if width > 4 && looksSorted(values) {
		deltas := temporary[T](&e.scratch, n-1)
		simd.Sub(deltas, values[1:], values)
		// Decoding differences is a serial prefix sum, so they are worth it only if they save more than two bits per
		// value.
		if deltaBase, deltaWidth := baseAndWidth(deltas); deltaWidth+2 < width {
			e.putByte(tagDelta)
			e.putVarint(int64(values[0]))
			values, base, width = deltas, deltaBase, deltaWidth
		}
	}
	if size := sizeOf[T](); width > 7*size {
		e.putByte(tagPlain)
		copy(e.extend(len(values)*size), memory.Cast[byte](values))
		return
	}
	e.putByte(byte(width))
	e.putVarint(base)
	if width > 0 {
		putBits(e, values, base, 0, min(width, 32))
	}
	if width > 32 {
		putBits(e, values, base, 32, width-32)
	}
}

// looksSorted reports whether eight evenly spaced values ascend or descend.
func looksSorted[T simd.Integer](values []T) bool {
	step := len(values) / 8
	ascents := 0
	for i := range 7 {
		if values[i*step] <= values[(i+1)*step] {
			ascents++
		}
	}
	return step > 1 && (ascents == 0 || ascents == 7)
}

// putBits subtracts base from each value, drops the low shift bits, and writes the next width bits.
func putBits[T simd.Integer](e *Encoder, values []T, base int64, shift, width int) {
	offsets := temporary[int32](&e.scratch, len(values))
	if wide, ok := any(values).([]int64); ok {
		simd.Narrow(offsets, wide, base, shift)
	} else {
		simd.SubConst(offsets, memory.Cast[int32](values), int32(base))
	}
	size := (len(values)*width + 7) / 8
	simd.Pack(e.extend(size+simd.PackSlack), offsets, width)
	e.out = e.out[:len(e.out)-simd.PackSlack]
}

func getIntegers[T simd.Integer](d *Decoder, out []T) {
	if len(out) == 0 {
		return
	}
	tag := d.getByte()
	if tag != tagDelta {
		getWithoutDeltas(d, tag, out)
		return
	}
	out[0] = T(d.getVarint())
	getWithoutDeltas(d, d.getByte(), out[1:])
	var sum T
	for i, delta := range out {
		sum += delta
		out[i] = sum
	}
}

func getWithoutDeltas[T simd.Integer](d *Decoder, tag byte, out []T) {
	width, size := int(tag), sizeOf[T]()
	if tag == tagPlain {
		copy(memory.Cast[byte](out), d.take(len(out)*size))
		return
	}
	if width > 8*size {
		d.fail("an unknown encoding")
		return
	}
	base := d.getVarint()
	if size == 4 {
		narrow := memory.Cast[int32](out)
		d.getBits(narrow, width)
		if base != 0 {
			simd.AddConst(narrow, narrow, int32(base))
		}
		return
	}
	wide, offsets := memory.Cast[int64](out), temporary[int32](&d.scratch, len(out))
	d.getBits(offsets, min(width, 32))
	simd.Widen(wide, offsets, base)
	if width > 32 {
		d.getBits(offsets, width-32)
		for i, high := range offsets {
			wide[i] += int64(high) << 32
		}
	}
}

func (d *Decoder) getBits(out []int32, width int) {
	rest := d.in
	if d.take((len(out)*width + 7) / 8); d.err == nil {
		simd.Unpack(out, rest, width)
	}
}

// getLengths reads n lengths, which must add up to total.
func (d *Decoder) getLengths(n, total int) []int32 {
	lengths := temporary[int32](&d.scratch, n)
	getIntegers(d, lengths)
	if least, _ := simd.Bounds(lengths, nil); least < 0 || simd.Sum(lengths, nil).Lo != uint64(total) {
		d.fail("lengths that do not add up")
	}
	return lengths
}
