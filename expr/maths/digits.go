package maths

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"accel/expr"
	"accel/expr/decimal"
	"accel/vector"
)

func init() {
	for name, base := range map[string]int{"bin": 2, "hex": 16} {
		expr.Register(expr.Function{
			Name: name, Signature: "bigint -> string",
			Bind: func(*expr.Binding) (expr.Body, error) {
				out := make([]byte, 0, 64)
				return expr.Unary(func(x int64) []byte { return appendInBase(out, uint64(x), base) }), nil
			},
		})
	}
	expr.Register(
		expr.Function{Name: "conv", Signature: "string, int, int -> string", Fails: expr.InANSI, Bind: bindConv},
		formatNumber("float", floatDigits[float32]),
		formatNumber("double", floatDigits[float64]),
		formatNumber("integral|decimal", exactDigits),
	)
	expr.DeclareOptions("mode", "conv")
}

func appendInBase(out []byte, x uint64, base int) []byte {
	out = strconv.AppendUint(out, x, base)
	for i, digit := range out {
		out[i] -= byte(vector.Bit(digit >= 'a')) * ('a' - 'A')
	}
	return out
}

// bindConv follows Spark's NumberConverter: numbers are unsigned, unless the new base is negative.
func bindConv(b *expr.Binding) (expr.Body, error) {
	buffer, strict := make([]byte, 0, 65), expr.InANSI(b.Call)
	return expr.CheckedTernary(func(s []byte, from, to int32) ([]byte, expr.Outcome) {
		base := max(to, -to)
		if s = bytes.Trim(s, " "); len(s) == 0 || min(from, base) < 2 || max(from, base) > 36 {
			return nil, expr.Null
		}
		s, negative := bytes.CutPrefix(s, []byte("-"))
		x, fits := leadingDigits(s, uint64(from))
		out, large := buffer, int64(x) < 0
		switch {
		case to == -2 && x == 1<<63:
			return nil, expr.Unsure // The sign and 64 digits overflow a buffer in Spark 3.5.0.
		case to < 0 && large:
			out, x = append(out, '-'), -x
		case to < 0 && negative:
			out = append(out, '-')
		case negative && large:
			x = math.MaxUint64
		case negative:
			x = -x
		}
		return appendInBase(out, x, int(base)), expr.ArithmeticOverflow.Unless(fits || !strict)
	}), nil
}

// leadingDigits parses s up to the first byte that is not a digit in the base. On overflow it returns math.MaxUint64.
func leadingDigits(s []byte, base uint64) (x uint64, fits bool) {
	for _, char := range s {
		digit := base
		if letter := char | ('a' - 'A'); '0' <= char && char <= '9' {
			digit = uint64(char - '0')
		} else if 'a' <= letter && letter <= 'z' {
			digit = uint64(letter-'a') + 10
		}
		if digit >= base {
			break
		}
		high, low := bits.Mul64(x, base)
		if x = low + digit; high != 0 || x < low {
			return math.MaxUint64, false
		}
	}
	return x, true
}

// formatNumber declares format_number (Spark's FormatNumber) for the given types. digits rounds the absolute value
// half-even to at most the given number of decimal places. It returns the digits without a point, and how many of them
// are decimal places. formatNumber adds the sign, the thousands separators, the point and any trailing zeros.
func formatNumber[T expr.Value](
	types string, digits func(out []byte, x T, scale, places int) (_ []byte, has int, negative bool, _ expr.Outcome),
) expr.Function {
	return expr.Function{
		Name: "format_number", Signature: types + ", int -> string",
		Bind: func(b *expr.Binding) (expr.Body, error) {
			var plain, out []byte
			scale := b.Args[0].Type().Scale
			return expr.CheckedBinary(func(x T, places int32) ([]byte, expr.Outcome) {
				const mostPlaces = 300
				if places < 0 {
					return nil, expr.Null
				} else if places > mostPlaces {
					return nil, expr.Unsure
				}
				text, has, negative, outcome := digits(plain[:0], x, scale, int(places))
				plain, out = text, append(out[:0], "-"[:vector.Bit(negative)]...)
				// units is the index in text of the units digit, so the digit for 10^power is at units - power.
				units := len(text) - has - 1
				for power := max(units, 0); power >= -int(places); power-- {
					if power == -1 {
						out = append(out, '.')
					}
					if i := units - power; 0 <= i && i < len(text) {
						out = append(out, text[i])
					} else {
						out = append(out, '0')
					}
					if power > 0 && power%3 == 0 {
						out = append(out, ',')
					}
				}
				return out, outcome
			}), nil
		},
	}
}

func exactDigits(out []byte, x vector.Int128, scale, places int) ([]byte, int, bool, expr.Outcome) {
	places = min(places, scale)
	return decimal.AppendUnscaled(out, halfEven.dropDigits(x, scale-places).Abs()), places, x.Hi < 0, expr.OK
}

func floatDigits[T expr.Float](out []byte, value T, _, places int) ([]byte, int, bool, expr.Outcome) {
	x := math.Abs(float64(value))
	out = strconv.AppendFloat(out, x, 'f', -1, 64)
	whole, fraction, _ := bytes.Cut(out, []byte("."))
	// Java's DecimalFormat does not always start from the shortest digits of very large or very small values, and it
	// rounds some ties among the small ones wrongly. Such rows are left to Spark.
	sure := x == 0 || 1e-3 <= x && x < 1<<53 ||
		x < 1e-3 && places < 10 && (len(fraction) != places+1 || fraction[places] != '5')
	if len(fraction) > places {
		out = strconv.AppendFloat(out[:0], x, 'f', places, 64)
		whole, fraction, _ = bytes.Cut(out, []byte("."))
	}
	return append(whole, fraction...), len(fraction), math.Signbit(float64(value)), expr.Unsure.Unless(sure)
}
