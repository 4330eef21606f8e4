package record

import (
	"strconv"
	"unsafe"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/decimal"
	"accel/vector"
)

// longestNumber is the most bytes in a number that is parsed natively.
const longestNumber = 100

// Integer parses digits with an optional sign. It fails if they do not fit the type.
func Integer[T expr.Integer](text []byte) (T, bool) {
	n, scale, ok := short(text)
	if !ok {
		var err error
		n, err = strconv.ParseInt(asString(text), 10, 64)
		scale, ok = 0, err == nil
	}
	return T(n), ok && scale == 0 && int64(T(n)) == n
}

// short parses the commonest numbers: an optional minus sign and up to 18 digits, with perhaps a point between two of
// them. The number is unscaled / 10^scale.
func short(text []byte) (unscaled int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > vector.MaxPrecision64 {
		return 0, 0, false
	}
	for i, c := range text {
		if c-'0' <= 9 {
			unscaled = 10*unscaled + int64(c-'0')
		} else if c == '.' && scale == 0 && i > 0 && i < len(text)-1 {
			scale = len(text) - 1 - i
		} else {
			return 0, 0, false
		}
	}
	if negative {
		unscaled = -unscaled
	}
	return unscaled, scale, true
}

// Float parses a finite number in decimal or scientific notation, and rounds it correctly, as Java does.
func Float[T expr.Float](text []byte) (T, bool) {
	bits := 8 * int(unsafe.Sizeof(T(0)))
	// A division is correctly rounded if both of its operands are exact. Zero must keep its sign.
	const exactBelow = 1 << 53
	if n, scale, ok := short(text); ok && bits == 64 && n != 0 && -exactBelow < n && n < exactBelow {
		return T(float64(n) / float64(int64(vector.Pow10[scale].Lo))), true
	}
	if _, ok := Scale(text); !ok {
		return 0, false
	}
	x, err := strconv.ParseFloat(asString(text), bits)
	return T(x), err == nil
}

// Scale checks that text is a number in decimal or scientific notation, and returns its scale as a BigDecimal: the
// number of digits after the point, less the exponent.
func Scale(text []byte) (scale int, ok bool) {
	s := calendar.Scanner(text)
	s.Sign()
	whole := len(s.Digits())
	if s.Skip('.') {
		scale = len(s.Digits())
	}
	if ok = whole+scale > 0; ok && s.SkipWord("e") {
		sign, exponent := s.Sign(), 0
		exponent, ok = s.Number(1, 3)
		scale -= sign * exponent
	}
	return scale, ok && len(s) == 0 && len(text) <= longestNumber
}

// Decimals returns a parser of numbers without an exponent, which rounds them HALF_UP to a decimal type. It fails if
// the result does not fit.
func Decimals(t vector.Type) func(text []byte) (vector.Int128, bool) {
	return func(text []byte) (vector.Int128, bool) { return parseDecimal(text, t.Precision, t.Scale) }
}

// NarrowDecimals is like Decimals, for a type of up to 18 digits.
func NarrowDecimals(t vector.Type) func(text []byte) (int64, bool) {
	limit := int64(vector.Pow10[t.Precision].Lo)
	return func(text []byte) (int64, bool) {
		if n, scale, ok := short(text); ok && scale == t.Scale {
			return n, -limit < n && n < limit
		}
		x, ok := parseDecimal(text, t.Precision, t.Scale)
		return int64(x.Lo), ok
	}
}

func parseDecimal(text []byte, precision, scale int) (vector.Int128, bool) {
	n, written, ok := short(text)
	x := decimal.Of(vector.Int128Of(n), written)
	if !ok {
		s := calendar.Scanner(text)
		sign, whole := s.Sign(), s.Digits()
		s.Skip('.')
		fraction := s.Digits()
		if n := len(whole) + len(fraction); len(s) > 0 || n == 0 || n > vector.MaxPrecision {
			return vector.Int128{}, false
		}
		x = decimal.Of(withDigits(withDigits(vector.Int128{}, whole, sign), fraction, sign), len(fraction))
	}
	return decimal.Rescale(x, precision, scale)
}

func withDigits(x vector.Int128, digits []byte, sign int) vector.Int128 {
	for _, c := range digits {
		x = x.Mul(vector.Pow10[1]).Add(vector.Int128Of(int64(sign * int(c-'0'))))
	}
	return x
}

// Boolean parses true or false, in either case.
func Boolean(text []byte) (value, ok bool) {
	s := calendar.Scanner(text)
	value = s.SkipWord("true")
	return value, (value || s.SkipWord("false")) && len(s) == 0
}

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
