package cast

import (
	"bytes"
	"math"
	"strconv"

	"accel/expr/decimal"
	"accel/vector"
)

// AppendFloat formats a 32-bit or 64-bit number as Float.toString and Double.toString do since Java 19: with the fewest
// digits that parse back to the same number, but at least two. Java 17 sometimes prints more digits, or a different
// last digit. sure reports whether Java 17 is certain to print the same text.
func AppendFloat(text []byte, x float64, bits int) (_ []byte, sure bool) {
	if math.IsNaN(x) {
		return append(text, "NaN"...), true
	}
	if math.Signbit(x) {
		text, x = append(text, '-'), -x
	}
	if math.IsInf(x, 0) {
		return append(text, "Infinity"...), true
	}
	start := len(text)
	if x == 0 || 1e-3 <= x && x < 1e7 {
		if text = strconv.AppendFloat(text, x, 'f', -1, bits); bytes.IndexByte(text[start:], '.') < 0 {
			text = append(text, ".0"...)
		}
		return text, true
	}
	if text = strconv.AppendFloat(text, x, 'e', -1, bits); text[start+1] != '.' {
		// Java prints at least two digits. The second is nonzero only for the very smallest numbers, such as 4.9E-324.
		text = strconv.AppendFloat(text[:start], x, 'e', 1, bits)
	}
	mark := bytes.LastIndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[mark+1:]))
	return strconv.AppendInt(append(text[:mark], 'E'), int64(exponent), 10), javasAgree(x, bits)
}

// javasAgree reports whether every supported Java version prints x as AppendFloat does. Java 17 may miss the shortest
// digits for subnormal numbers, and for numbers so large that the type cannot hold every integer near them. For small
// powers of two, Go may also break a tie differently from Java.
func javasAgree(x float64, bits int) bool {
	fraction, exponent := math.Frexp(x)
	least, most := -1021, 53
	if bits == 32 {
		least, most = -125, 25
	}
	return least <= exponent && exponent <= most && (fraction != 0.5 || exponent > 0)
}

// AppendDecimal formats a decimal as BigDecimal.toPlainString does if plain is set. Otherwise it follows
// BigDecimal.toString, which uses an exponent for a number below 0.000001.
func AppendDecimal(text []byte, x vector.Int128, scale int, plain bool) []byte {
	if x.Hi < 0 {
		text, x = append(text, '-'), x.Neg()
	}
	var buffer [40]byte
	var digits []byte
	if x.Hi == 0 {
		digits = strconv.AppendUint(buffer[:0], x.Lo, 10)
	} else {
		digits = decimal.AppendUnscaled(buffer[:0], x)
	}
	switch point := len(digits) - scale; {
	case point > 0:
		return appendPointed(text, digits, point)
	case plain || point > -6:
		const zeros = "0.00000000000000000000000000000000000000"
		return append(append(text, zeros[:2-point]...), digits...)
	default:
		return strconv.AppendInt(append(appendPointed(text, digits, 1), 'E'), int64(point-1), 10)
	}
}

func appendPointed(text, digits []byte, point int) []byte {
	if text = append(text, digits[:point]...); point < len(digits) {
		text = append(append(text, '.'), digits[point:]...)
	}
	return text
}
