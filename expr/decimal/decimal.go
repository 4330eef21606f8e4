// Package decimal implements the arithmetic of Spark's Decimal on single values, without allocating.
//
// Operands have scales from 0 to 38. An operation computes the exact result, rounds it HALF_UP to the requested scale,
// and returns the unscaled value. It also reports whether that value fits in the requested precision.
package decimal

import (
	"math"
	"strconv"

	"accel/vector"
)

// Value is Unscaled divided by ten to the power of Scale.
type Value struct {
	Unscaled vector.Int128
	Scale    int
}

// Of returns the Value with the given unscaled value and scale.
func Of(unscaled vector.Int128, scale int) Value { return Value{unscaled, scale} }

func (x Value) negative() bool { return x.Unscaled.Hi < 0 }

// at returns the absolute unscaled value of x at a scale that is at least x.Scale.
func (x Value) at(scale int) uint256 {
	m, _ := magnitude(x.Unscaled).shift(scale - x.Scale)
	return m
}

// Rescale converts x to another decimal type.
func Rescale(x Value, precision, scale int) (vector.Int128, bool) {
	return round(magnitude(x.Unscaled), x.negative(), x.Scale, precision, scale)
}

// Add returns x + y.
func Add(x, y Value, precision, scale int) (vector.Int128, bool) {
	common := max(x.Scale, y.Scale)
	a, b := x.at(common), y.at(common)
	if x.negative() == y.negative() {
		return round(a.add(b), x.negative(), common, precision, scale)
	}
	if a.less(b) {
		a, b, x = b, a, y
	}
	difference, _ := a.sub(b)
	return round(difference, x.negative(), common, precision, scale)
}

// Subtract returns x - y.
func Subtract(x, y Value, precision, scale int) (vector.Int128, bool) {
	return Add(x, Of(y.Unscaled.Neg(), y.Scale), precision, scale)
}

// Multiply returns x * y.
func Multiply(x, y Value, precision, scale int) (vector.Int128, bool) {
	product, _ := magnitude(x.Unscaled).mul(magnitude(y.Unscaled))
	return round(product, x.negative() != y.negative(), x.Scale+y.Scale, precision, scale)
}

// Divide returns x / y, for y other than zero.
func Divide(x, y Value, precision, scale int) (vector.Int128, bool) {
	digits := scale - x.Scale + y.Scale
	// The divisor fits in 128 bits, so if the dividend overflows 256 bits, the quotient is too large for any decimal.
	dividend, ok := magnitude(x.Unscaled).shift(max(digits, 0))
	if !ok {
		return vector.Int128{}, false
	}
	return signed(dividend.divHalfUp(y.at(y.Scale+max(-digits, 0))), x.negative() != y.negative(), precision)
}

// Quotient returns the integer part of x / y, for y other than zero.
func Quotient(x, y Value, precision int) (vector.Int128, bool) {
	common := max(x.Scale, y.Scale)
	quotient, _ := x.at(common).divMod(y.at(common))
	return signed(quotient, x.negative() != y.negative(), precision)
}

// Remainder returns x % y, which has the sign of x, for y other than zero.
func Remainder(x, y Value, precision, scale int) (vector.Int128, bool) {
	common := max(x.Scale, y.Scale)
	_, rest := x.at(common).divMod(y.at(common))
	return round(rest, x.negative(), common, precision, scale)
}

// Pmod is like Remainder, but adds y to a negative remainder if y is positive (Spark's Pmod).
func Pmod(x, y Value, precision, scale int) (vector.Int128, bool) {
	common := max(x.Scale, y.Scale)
	divisor := y.at(common)
	_, rest := x.at(common).divMod(divisor)
	if x.negative() && !y.negative() && rest != (uint256{}) {
		rest, _ = divisor.sub(rest)
	}
	return round(rest, x.negative() && y.negative(), common, precision, scale)
}

// Truncate returns the integer part of x.
func Truncate(x Value) vector.Int128 {
	whole, _ := Quotient(x, Of(vector.Int128Of(1), 0), vector.MaxPrecision)
	return whole
}

// Float returns the float of 32 or 64 bits that is nearest to x.
func Float(x Value, bits int) float64 {
	// If the unscaled value and the power of ten are both exact as floats, a single division gives the nearest float.
	if small := int64(x.Unscaled.Lo); x.Unscaled.IsInt64() {
		switch {
		case bits == 64 && -1<<53 < small && small < 1<<53 && x.Scale <= 22:
			return float64(small) / math.Pow10(x.Scale)
		case bits == 32 && -1<<24 < small && small < 1<<24 && x.Scale <= 10:
			return float64(float32(small) / float32(math.Pow10(x.Scale)))
		}
	}
	var buffer [48]byte
	text := append(AppendUnscaled(buffer[:0], x.Unscaled), 'e')
	f, _ := strconv.ParseFloat(string(strconv.AppendInt(text, int64(-x.Scale), 10)), bits)
	return f
}

// AppendUnscaled appends the sign and digits of x, which has at most 38.
func AppendUnscaled(text []byte, x vector.Int128) []byte {
	const lowDigits = 19
	if x.Hi < 0 {
		text = append(text, '-')
	}
	high, low := magnitude(x).divMod(powers[lowDigits])
	if high[0] != 0 {
		text = strconv.AppendUint(text, high[0], 10)
		for digits := lowDigits - 1; digits > 0 && low[0] < powers[digits][0]; digits-- {
			text = append(text, '0')
		}
	}
	return strconv.AppendUint(text, low[0], 10)
}

// FromFloat converts a finite double by way of the shortest decimal digits that parse back to it.
func FromFloat(f float64, precision, scale int) (vector.Int128, bool) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64)
	var unscaled uint64
	digits, i := 0, 0
	for ; text[i] != 'e'; i++ {
		if text[i] != '.' {
			unscaled, digits = unscaled*10+uint64(text[i]-'0'), digits+1
		}
	}
	exponent, _ := strconv.Atoi(string(text[i+1:]))
	// Clamp the scale to the table of powers. Beyond these bounds, every value overflows or rounds to zero anyway.
	from := min(max(digits-1-exponent, scale-maxPower), scale+maxPower)
	return round(uint256{unscaled}, f < 0, from, precision, scale)
}

func round(m uint256, negative bool, from, precision, scale int) (vector.Int128, bool) {
	if from > scale {
		return signed(m.divHalfUp(powers[from-scale]), negative, precision)
	}
	m, ok := m.shift(scale - from)
	if !ok {
		return vector.Int128{}, false
	}
	return signed(m, negative, precision)
}

func signed(m uint256, negative bool, precision int) (vector.Int128, bool) {
	x := vector.Int128{Lo: m[0], Hi: int64(m[1])}
	if negative {
		x = x.Neg()
	}
	return x, m.less(powers[precision])
}
