package simd

import (
	"math/bits"

	"accel/vector"
)

// The arithmetic functions fill all of out, which may be the same slice as an operand. A result that overflows wraps
// around, and the function reports whether any did.

// Add sets out[i] to a[i] + b[i].
func Add[T Integer](out, a, b []T) (overflow bool) {
	done, lanes := addBlocks(level, sizeOf[T](), len(out),
		start(out, 0), start(a, len(out)), start(b, len(out)), columnColumn)
	var signs T
	for i := done; i < len(out); i++ {
		x, y := a[i], b[i]
		out[i] = x + y
		signs |= (x ^ (x + y)) & (y ^ (x + y))
	}
	return signs < 0 || lanes != 0
}

// AddConst sets out[i] to a[i] + c.
func AddConst[T Integer](out, a []T, c T) (overflow bool) {
	done, lanes := addBlocks(level, sizeOf[T](), len(out),
		start(out, 0), start(a, len(out)), address(&c), columnConstant)
	var signs T
	for i := done; i < len(out); i++ {
		x := a[i]
		out[i] = x + c
		signs |= (x ^ (x + c)) & (c ^ (x + c))
	}
	return signs < 0 || lanes != 0
}

// Sub sets out[i] to a[i] - b[i].
func Sub[T Integer](out, a, b []T) (overflow bool) {
	done, lanes := subBlocks(level, sizeOf[T](), len(out),
		start(out, 0), start(a, len(out)), start(b, len(out)), columnColumn)
	var signs T
	for i := done; i < len(out); i++ {
		x, y := a[i], b[i]
		out[i] = x - y
		signs |= (x ^ y) & (x ^ (x - y))
	}
	return signs < 0 || lanes != 0
}

// SubConst sets out[i] to a[i] - c.
func SubConst[T Integer](out, a []T, c T) (overflow bool) {
	done, lanes := subBlocks(level, sizeOf[T](), len(out),
		start(out, 0), start(a, len(out)), address(&c), columnConstant)
	var signs T
	for i := done; i < len(out); i++ {
		x := a[i]
		out[i] = x - c
		signs |= (x ^ c) & (x ^ (x - c))
	}
	return signs < 0 || lanes != 0
}

// ConstSub sets out[i] to c - b[i].
func ConstSub[T Integer](out []T, c T, b []T) (overflow bool) {
	done, lanes := subBlocks(level, sizeOf[T](), len(out),
		start(out, 0), address(&c), start(b, len(out)), constantColumn)
	var signs T
	for i := done; i < len(out); i++ {
		y := b[i]
		out[i] = c - y
		signs |= (c ^ y) & (c ^ (c - y))
	}
	return signs < 0 || lanes != 0
}

// Mul sets out[i] to a[i] * b[i].
func Mul[T Integer](out, a, b []T) (overflow bool) {
	done := mulBlocks(level, sizeOf[T](), len(out), start(out, 0), start(a, len(out)), start(b, len(out)), columnColumn)
	var lost int64
	for i := done; i < len(out); i++ {
		product, high := multiply(a[i], b[i])
		out[i], lost = product, lost|high
	}
	return lost != 0
}

// MulConst sets out[i] to a[i] * c.
func MulConst[T Integer](out, a []T, c T) (overflow bool) {
	done := mulBlocks(level, sizeOf[T](), len(out), start(out, 0), start(a, len(out)), address(&c), columnConstant)
	var lost int64
	for i := done; i < len(out); i++ {
		product, high := multiply(a[i], c)
		out[i], lost = product, lost|high
	}
	return lost != 0
}

// multiply returns the product, wrapped around, and a word that is nonzero if the product overflowed.
func multiply[T Integer](a, b T) (product T, lost int64) {
	x, y := int64(a), int64(b)
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	signedHi := int64(hi) - x>>63&y - y>>63&x
	return T(lo), (signedHi ^ int64(lo)>>63) | (int64(T(lo)) ^ int64(lo))
}

// Sum returns the exact sum of the values at sel. There must be fewer than 2^31 of them.
func Sum[T Integer](values []T, sel []int32) vector.Int128 {
	// Keep two sums: of the values modulo 2^64, and of their upper 32 bits. The exact sum follows from those two at the
	// end, so the loop needs no carry.
	var wrapped, high int64
	if sel == nil {
		var done int
		done, wrapped, high = sumBlocks(level, sizeOf[T](), len(values), start(values, 0))
		high -= int64(done) << 31
		for _, x := range values[done:] {
			wrapped, high = wrapped+int64(x), high+int64(x)>>32
		}
	}
	for _, row := range sel {
		x := int64(values[row])
		wrapped, high = wrapped+x, high+x>>32
	}
	return vector.Int128{Lo: uint64(high) << 32, Hi: high >> 32}.Add(vector.Int128{Lo: uint64(wrapped - high<<32)})
}

// Bounds returns the least and the greatest of the values at sel, or zeros if there are none.
func Bounds[T Integer](values []T, sel []int32) (lo, hi T) {
	if len(sel) > 0 {
		lo, hi = values[sel[0]], values[sel[0]]
		for _, row := range sel {
			lo, hi = min(lo, values[row]), max(hi, values[row])
		}
	}
	if sel != nil || len(values) == 0 {
		return lo, hi
	}
	lo, hi = values[0], values[0]
	done, least, greatest := boundsBlocks(level, sizeOf[T](), len(values), start(values, 0))
	if done > 0 {
		lo, hi = T(least), T(greatest)
	}
	for _, x := range values[done:] {
		lo, hi = min(lo, x), max(hi, x)
	}
	return lo, hi
}
