package sparkbuffer

import (
	"math"

	"accel/vector"
	"accel/vector/murmur3"
)

// maxHashedPrecision is the most digits that a decimal may have for HashCode. Scala hashes a fraction as a double if
// the double prints with the same digits, which is certain up to 15 digits.
const maxHashedPrecision = 15

// HasHashCode reports whether HashCode supports a type. A binary is hashed by its identity in the JVM, and the hash
// of a nested value depends on the class that happens to hold it, so neither can be imitated.
func HasHashCode(t vector.Type) bool {
	if t.Kind == vector.Decimal {
		return t.Precision <= maxHashedPrecision
	}
	return t.Kind == vector.String || FixedSize(t) > 0
}

// HashCode returns what hashCode returns for the JVM object in which Spark holds a value: a java.lang.Long for a
// bigint, a UTF8String for a string, and so on. A NaN must have Java's canonical bits.
func HashCode(t vector.Type, value []byte) uint32 {
	switch {
	case t.Kind == vector.Bool:
		return 1237 - 6*uint32(value[0])
	case t.Kind == vector.String:
		return murmur3.Bytes(value, 42) // See UTF8String.hashCode.
	case t.Kind == vector.Decimal:
		return decimalHash(Integer(value), t.Scale)
	case len(value) == 8:
		return longHash(le.Uint64(value))
	}
	return uint32(Integer(value))
}

// ScalaIntegerHash is Scala's ## of an integer. Unlike hashCode, it is the same for equal numbers of any width.
func ScalaIntegerHash(x int64) uint32 {
	if x == int64(int32(x)) {
		return uint32(x)
	}
	return longHash(uint64(x))
}

func longHash(x uint64) uint32 { return uint32(x ^ x>>32) }

// decimalHash follows Spark's Decimal.hashCode, which is that of scala.math.BigDecimal: the ## of the narrowest
// primitive number that equals the decimal.
func decimalHash(unscaled int64, scale int) uint32 {
	unit := int64(vector.Pow10[scale].Lo)
	if unscaled%unit == 0 {
		return ScalaIntegerHash(unscaled / unit)
	}
	x := float64(unscaled) / float64(unit)
	if float64(float32(x)) == x {
		return math.Float32bits(float32(x))
	}
	return longHash(math.Float64bits(x))
}
