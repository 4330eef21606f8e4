package order

import (
	"math"

	"accel/vector"
)

// Float is the Go type of Spark's float or double.
type Float interface{ ~float32 | ~float64 }

// JavaNaN has the bits of Java's Double.NaN, which differ from those of Go's math.NaN. Converted to a float32, it is
// Java's Float.NaN.
var JavaNaN = math.Float64frombits(0x7ff8 << 48)

// CompareFloats returns -1, 0 or 1, as Spark's SQLOrderingUtil.compareDoubles does: -0.0 equals 0.0, and NaN equals
// NaN and is greater than any other value. It compiles to code without branches.
func CompareFloats[T Float](x, y T) int {
	return vector.Bit(x > y) - vector.Bit(x < y) + vector.Bit(x != x) - vector.Bit(y != y)
}

// NormalizeFloat turns -0.0 into 0.0 and every NaN into Java's NaN, so that equal values have equal bits and can be
// hashed. Spark does the same to the keys of joins and groupings, in NormalizeFloatingNumbers.
func NormalizeFloat[T Float](x T) T {
	switch {
	case x == 0:
		return 0
	case x != x:
		return T(JavaNaN)
	}
	return x
}

// FloatKey maps a double to an integer, such that the integers compare as CompareFloats compares the doubles. The
// result is never math.MinInt64 or math.MaxInt64, so a caller can use those two to mean "no value yet".
func FloatKey(x float64) int64 {
	if x != x {
		return math.MaxInt64 - 1
	}
	// A double is a sign and a magnitude. Negating the magnitude of a negative one also turns -0.0 into 0.
	bits := int64(math.Float64bits(x))
	sign := bits >> 63
	return (bits&math.MaxInt64 ^ sign) - sign
}

// float32Key is FloatKey for a float.
func float32Key(x float32) int32 {
	if x != x {
		return math.MaxInt32 - 1
	}
	bits := int32(math.Float32bits(x))
	sign := bits >> 31
	return (bits&math.MaxInt32 ^ sign) - sign
}
