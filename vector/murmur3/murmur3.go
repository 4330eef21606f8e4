// Package murmur3 hashes vectors exactly as Spark's Murmur3Hash expression does. That hash decides a row's shuffle
// partition, so Accel and Spark must agree on it. Spark's variant differs from standard MurmurHash3 in the last bytes
// of a string, which it mixes in one at a time (Murmur3_x86_32.hashUnsafeBytes).
package murmur3

import (
	"encoding/binary"
	"math"
	"math/bits"

	"accel/vector"
	"accel/vector/order"
	"accel/vector/simd"
)

// Seed is the initial hash of a row, in Spark's HashPartitioning and in its hash() function.
const Seed = 42

// Update mixes one more column into the hashes of some rows: it sets hashes[i] to the hash of row rows[i] of v, with
// the old hashes[i] as the seed. v may be in any encoding (vector.Form). A null leaves the hash unchanged.
func Update(hashes []uint32, v *vector.Vector, rows []int32) {
	hashes = hashes[:len(rows)]
	switch layout := v.Type.Layout(); {
	case layout == vector.LayoutInt32 && v.Form != vector.Constant:
		updateIntegers[int32](hashes, v, rows)
	case layout == vector.LayoutInt64 && v.Form != vector.Constant:
		updateIntegers[int64](hashes, v, rows)
	case layout == vector.LayoutView && v.Form != vector.Constant:
		updateStrings(hashes, v, rows)
	default:
		for i, row := range rows {
			hashes[i] = hashValue(v, int(row), hashes[i])
		}
	}
}

// updateStrings works on a block of strings at a time, so that their cache misses overlap. Those of a dictionary or of
// a join's table are scattered in memory.
func updateStrings(hashes []uint32, v *vector.Vector, rows []int32) {
	const block = 128
	var (
		views   [block]vector.View
		indices [block]int32
		lines   [2 * block]uint64
	)
	for len(rows) > 0 {
		n := min(len(rows), block)
		source, from := v, rows[:n]
		if v.Form == vector.Dictionary {
			simd.Gather(indices[:], vector.Values[int32](v), from)
			source, from = v.Dict, indices[:n]
		}
		all, long := vector.Values[vector.View](source), 0
		for i, at := range from {
			views[i] = all[at]
		}
		for _, view := range views[:n] {
			lines[long], lines[long+1] = view.Tail, view.Tail+uint64(view.Len())-1
			long += 2 * vector.Bit(!view.Inline())
		}
		simd.PrefetchAddresses(lines[:long])
		for i, row := range rows[:n] {
			if v.Nulls == nil || !v.Nulls[row] {
				hashes[i] = Bytes(views[i].Bytes(), hashes[i])
			}
		}
		hashes, rows = hashes[n:], rows[n:]
	}
}

// updateIntegers gathers the values into a contiguous block at a time, so that the SIMD kernels can hash them.
func updateIntegers[T simd.Integer](hashes []uint32, v *vector.Vector, rows []int32) {
	const block = 256
	var (
		values  [block]T
		indices [block]int32
		seeds   [block]uint32
	)
	for len(rows) > 0 {
		n := min(len(rows), block)
		source, from := v, rows[:n]
		if v.Form == vector.Dictionary {
			simd.Gather(indices[:], vector.Values[int32](v), from)
			source, from = v.Dict, indices[:n]
		}
		simd.Gather(values[:], vector.Values[T](source), from)
		copy(seeds[:], hashes[:n])
		switch values := any(&values).(type) {
		case *[block]int32:
			simd.Murmur3Int32(hashes[:n], values[:])
		case *[block]int64:
			simd.Murmur3Int64(hashes[:n], values[:])
		}
		if v.Nulls != nil {
			for i, row := range rows[:n] {
				hashes[i] ^= (hashes[i] ^ seeds[i]) & -uint32(vector.Bit(v.Nulls[row]))
			}
		}
		hashes, rows = hashes[n:], rows[n:]
	}
}

func hashValue(v *vector.Vector, row int, hash uint32) uint32 {
	if v.IsNull(row) {
		return hash
	}
	v, row = v.Resolve(row)
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return Int32(int32(vector.Values[int8](v)[row]), hash)
	case vector.LayoutInt16:
		return Int32(int32(vector.Values[int16](v)[row]), hash)
	case vector.LayoutInt32:
		return Int32(vector.Values[int32](v)[row], hash)
	case vector.LayoutInt64:
		return Int64(vector.Values[int64](v)[row], hash)
	case vector.LayoutInt128:
		return hashWideDecimal(v.Int128At(row), hash)
	case vector.LayoutFloat32:
		x := vector.Values[float32](v)[row]
		return Int32(int32(math.Float32bits(order.NormalizeFloat(x))), hash)
	case vector.LayoutFloat64:
		x := vector.Values[float64](v)[row]
		return Int64(int64(math.Float64bits(order.NormalizeFloat(x))), hash)
	case vector.LayoutView:
		return Bytes(vector.Values[vector.View](v)[row].Bytes(), hash)
	}
	span := vector.Span{Offset: int32(row), Len: 1}
	if v.Type.Layout() == vector.LayoutSpan {
		span = vector.Values[vector.Span](v)[row]
	}
	for i := range span.Len {
		for _, child := range v.Children {
			hash = hashValue(child, int(span.Offset+i), hash)
		}
	}
	return hash
}

// hashWideDecimal hashes a decimal of more than 18 digits as Spark's HashExpression does. Its input is that of Java's
// BigInteger.toByteArray: the fewest big-endian bytes that keep the sign.
func hashWideDecimal(x vector.Int128, seed uint32) uint32 {
	var bytes [16]byte
	return Bytes(twosComplement(x, &bytes), seed)
}

// StandardDecimal is Standard of an unscaled value's shortest big-endian two's complement.
func StandardDecimal(x vector.Int128, seed uint32) uint32 {
	var bytes [16]byte
	return Standard(twosComplement(x, &bytes), seed)
}

// twosComplement returns the same bytes as Java's BigInteger.toByteArray, in the given buffer.
func twosComplement(x vector.Int128, bytes *[16]byte) []byte {
	binary.BigEndian.PutUint64(bytes[:], uint64(x.Hi))
	binary.BigEndian.PutUint64(bytes[8:], x.Lo)
	sign := uint64(x.Hi >> 63)
	length := bits.Len64(x.Lo ^ sign)
	if high := uint64(x.Hi) ^ sign; high != 0 {
		length = 64 + bits.Len64(high)
	}
	return bytes[15-length/8:]
}

// Int32 is Spark's Murmur3_x86_32.hashInt.
func Int32(x int32, seed uint32) uint32 {
	return simd.Murmur3Finish(simd.Murmur3Mix(seed, uint32(x)), 4)
}

// Int64 is Spark's Murmur3_x86_32.hashLong.
func Int64(x int64, seed uint32) uint32 {
	return simd.Murmur3Finish(simd.Murmur3Mix(simd.Murmur3Mix(seed, uint32(x)), uint32(x>>32)), 8)
}

// Standard is MurmurHash3_x86_32 as published. It differs from Bytes if the length is not a multiple of 4.
func Standard(data []byte, seed uint32) uint32 {
	hash, length := seed, uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		hash = simd.Murmur3Mix(hash, binary.LittleEndian.Uint32(data))
	}
	var tail [4]byte
	copy(tail[:], data)
	hash ^= bits.RotateLeft32(binary.LittleEndian.Uint32(tail[:])*0xcc9e2d51, 15) * 0x1b873593
	return simd.Murmur3Finish(hash, length)
}

// Bytes is Spark's Murmur3_x86_32.hashUnsafeBytes.
func Bytes(data []byte, seed uint32) uint32 {
	hash, length := seed, uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		hash = simd.Murmur3Mix(hash, binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		hash = simd.Murmur3Mix(hash, uint32(int8(b)))
	}
	return simd.Murmur3Finish(hash, length)
}
