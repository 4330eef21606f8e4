package cast

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"unicode"
	"unsafe"

	"accel/expr"
	"accel/expr/calendar"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

const tooManyDigits expr.Outcome = "NUMERIC_OUT_OF_SUPPORTED_RANGE"

var stringCasts = []expr.Function{
	checked("string -> boolean", expr.InANSI, stringToBoolean),
	checked("string -> integral", expr.InANSI, stringToInteger),
	checked("string -> float", expr.InANSI, stringToFloat[float32]),
	checked("string -> double", expr.InANSI, stringToFloat[float64]),
	checked("string -> decimal", expr.InANSI, stringToDecimal),

	plain("string|binary -> string|binary", expr.Unary(func(text []byte) []byte { return text })),
	checked("integral -> binary", nil, func(call *substrait.Call) expr.Kernel {
		var buffer [8]byte
		width := call.Args[0].Type().Layout().Width()
		return expr.Unary(func(x int64) []byte {
			return binary.BigEndian.AppendUint64(buffer[:0], uint64(x))[8-width:]
		})
	}),
}

// isWord reports whether text is word, with its letters in either case.
func isWord(text calendar.Scanner, word string) bool {
	return len(text) == len(word) && text.SkipWord(word)
}

// stringToBoolean accepts the words of Spark's StringUtils.isTrueString and StringUtils.isFalseString.
func stringToBoolean(call *substrait.Call) expr.Kernel {
	onInvalid := invalidInput.InMode(call.Mode)
	return expr.CheckedUnary(func(text []byte) (bool, expr.Outcome) {
		text = calendar.Trim(text)
		for i, word := range [...]string{"true", "false", "t", "f", "1", "0", "yes", "no", "y", "n"} {
			if isWord(text, word) {
				return i%2 == 0, expr.OK
			}
		}
		return false, onInvalid
	})
}

// stringToInteger follows Spark's UTF8String.toLong. In legacy mode that ignores a fraction, and then needs no digit
// before the point: "1.9" gives 1, and "." gives 0.
func stringToInteger(call *substrait.Call) expr.Kernel {
	largest, onInvalid := uint64(largestOf(call.Typ)), invalidInput.InMode(call.Mode)
	legacy := call.Mode == substrait.Legacy
	return expr.CheckedUnary(func(text []byte) (int64, expr.Outcome) {
		s := calendar.Scanner(calendar.Trim(text))
		sign := int64(s.Sign())
		var magnitude uint64
		for i, c := range s {
			if c-'0' > 9 || magnitude > math.MaxInt64/10 {
				if fraction := s[i+1:]; !legacy || c != '.' || fraction.CountDigits() < len(fraction) {
					return 0, onInvalid
				}
				break
			}
			magnitude = 10*magnitude + uint64(c-'0')
		}
		valid := len(s) > 0 && magnitude <= largest+uint64(vector.Bit(sign < 0))
		return sign * int64(magnitude), onInvalid.Unless(valid)
	})
}

// javaTrim trims as Java's String.trim does. Unlike Spark's UTF8String.trimAll, that keeps the character DEL.
func javaTrim(text []byte) calendar.Scanner {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}

// longestFloat is the longest text that is parsed natively as a float. Go and Java limit exponents differently, but
// that affects only far longer texts.
const longestFloat = 1000

func stringToFloat[T expr.Float](call *substrait.Call) expr.Kernel {
	bits, onInvalid := 8*call.Typ.Layout().Width(), invalidInput.InMode(call.Mode)
	return expr.CheckedUnary(func(text []byte) (T, expr.Outcome) {
		x, ok := parseFloat(javaTrim(text), bits)
		if len(text) > longestFloat {
			return T(x), expr.Unsure
		}
		return T(x), onInvalid.Unless(ok)
	})
}

// IsFloat reports whether a cast to double accepts the text.
func IsFloat(text []byte) bool {
	_, ok := parseFloat(javaTrim(text), 64)
	return ok
}

// parseFloat accepts what Java's Double.valueOf accepts, and the names for infinity and NaN that Spark adds in
// Cast.processFloatingPointSpecialLiterals.
func parseFloat(text calendar.Scanner, bits int) (float64, bool) {
	s := text
	sign := s.Sign()
	switch {
	case len(s) == 0 || bytes.IndexByte(s, '_') >= 0:
		return 0, false
	case s[0] != '.' && s[0]-'0' > 9:
		if isWord(s, "inf") || isWord(s, "infinity") {
			return math.Inf(sign), true
		}
		return order.JavaNaN, isWord(text, "nan") || string(s) == "NaN"
	}
	if suffix := s[len(s)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		text = text[:len(text)-1]
	}
	x, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), bits)
	return x, err == nil || errors.Is(err, strconv.ErrRange)
}

// decimalText is a number in the notation of java.math.BigDecimal.
type decimalText struct {
	negative bool
	// whole and fraction are the digits before and after the written point. Read as one number, they have no leading
	// zeros.
	whole, fraction []byte
	// point is the number of those digits that precede the point once the exponent is applied.
	point int
}

// scanDecimal splits a number into its parts. It returns Unsure for non-ASCII digits, which Java accepts, and for an
// exponent of more than four digits.
func scanDecimal(text []byte, onInvalid expr.Outcome) (d decimalText, _ expr.Outcome) {
	s := javaTrim(text)
	d.negative, d.whole = s.Sign() < 0, s.Digits()
	if s.Skip('.') {
		d.fraction = s.Digits()
	}
	ok, exponent := len(d.whole)+len(d.fraction) > 0, 0
	if ok && s.SkipWord("e") {
		sign := s.Sign()
		if exponent, ok = s.Number(1, 4); s.CountDigits() > 0 {
			return d, expr.Unsure
		}
		exponent *= sign
	}
	if !ok || len(s) > 0 {
		if bytes.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) }) {
			return d, expr.Unsure
		}
		return d, onInvalid
	}
	scale := len(d.fraction) - exponent
	if d.whole = bytes.TrimLeft(d.whole, "0"); len(d.whole) == 0 {
		d.fraction = bytes.TrimLeft(d.fraction, "0")
	}
	d.point = max(len(d.whole)+len(d.fraction), 1) - scale
	return d, expr.OK
}

func (d *decimalText) digit(i int) int64 {
	if i < len(d.whole) {
		return int64(d.whole[i] - '0')
	}
	if i -= len(d.whole); i < len(d.fraction) {
		return int64(d.fraction[i] - '0')
	}
	return 0
}

// unscaled rounds HALF_UP to a scale, and reports whether the result fits a precision.
func (d *decimalText) unscaled(precision, scale int) (x vector.Int128, fits bool) {
	n := d.point + scale
	if n < 0 || d.digit(0) == 0 {
		return x, true
	}
	if n > precision {
		return x, false
	}
	for i := 0; i < n; {
		var chunk int64
		count := min(n-i, vector.MaxPrecision64)
		for end := i + count; i < end; i++ {
			chunk = 10*chunk + d.digit(i)
		}
		x = x.Mul(vector.Pow10[count]).Add(vector.Int128Of(chunk))
	}
	if x = x.Add(vector.Int128Of(d.digit(n) / 5)); d.negative {
		x = x.Neg()
	}
	return x, x.Fits(precision)
}

func stringToDecimal(call *substrait.Call) expr.Kernel {
	to, onInvalid, onOverflow := call.Typ, invalidInput.InMode(call.Mode), expr.DecimalOutOfRange.InMode(call.Mode)
	return expr.CheckedUnary(func(text []byte) (vector.Int128, expr.Outcome) {
		d, outcome := scanDecimal(text, onInvalid)
		if outcome != expr.OK {
			return vector.Int128{}, outcome
		}
		if d.point > vector.MaxPrecision {
			if d.digit(0) == 0 {
				// Spark versions differ on whether a zero such as 0e40 has too many digits (Decimal.fromString), so the
				// row is left to Spark.
				return vector.Int128{}, expr.Unsure
			}
			return vector.Int128{}, tooManyDigits.InMode(call.Mode)
		}
		x, fits := d.unscaled(to.Precision, to.Scale)
		return x, onOverflow.Unless(fits)
	})
}
