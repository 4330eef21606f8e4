package inspect

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"accel/vector"
)

// number matches a numeric literal. The exponent has at most three digits, because big.Rat expands it in full.
var number = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$`)

// parseLiteral converts the text of a constant into a boxed value of the column's type. Timestamps are in UTC.
// exact is false for a number that the type cannot hold (see decimalOf).
func (c *column) parseLiteral(text string) (value any, exact bool, err error) {
	switch c.kind {
	case texts:
		return text, true, nil
	case numbers:
		if n := parseNumber(text); n != nil {
			value, exact = decimalOf(n, c.typ.Scale)
			return value, exact, nil
		}
	case floats:
		if number.MatchString(text) {
			x, _ := strconv.ParseFloat(text, 64) // A number that is out of range becomes an infinity.
			return x, true, nil
		}
	case booleans:
		if b, err := strconv.ParseBool(strings.ToLower(text)); err == nil {
			return b, true, nil
		}
	case dates:
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			return int32(day.Unix() / (24 * 60 * 60)), true, nil
		}
	case timestamps:
		for _, layout := range []string{time.DateTime, time.DateOnly, time.RFC3339, "2006-01-02T15:04:05"} {
			if instant, err := time.Parse(layout, text); err == nil {
				return instant.UnixMicro(), true, nil
			}
		}
	}
	return nil, false, fmt.Errorf("%q is not a %s", text, c.kind)
}

// parseNumber returns the exact value of a numeric literal, or nil if the text is not one.
func parseNumber(text string) *big.Rat {
	if !number.MatchString(text) {
		return nil
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// rationalOf returns the exact value of a boxed integer or decimal.
func rationalOf(unscaled any, scale int) *big.Rat {
	x, wide := unscaled.(vector.Int128)
	if !wide {
		x = vector.Int128Of(unscaled.(int64))
	}
	return new(big.Rat).SetFrac(x.Big(), pow10(scale))
}

// decimalOf converts n into an unscaled decimal, rounding down. If that has more than 38 digits, it returns 10^38 or
// -10^38, which compares with every decimal as n does. exact reports that neither change was needed.
func decimalOf(n *big.Rat, scale int) (unscaled vector.Int128, exact bool) {
	floor, remainder := new(big.Int).DivMod(new(big.Int).Mul(n.Num(), pow10(scale)), n.Denom(), new(big.Int))
	if limit := pow10(vector.MaxPrecision); floor.CmpAbs(limit) >= 0 {
		unscaled, _ = vector.Int128FromBig(limit.Mul(limit, big.NewInt(int64(floor.Sign()))))
		return unscaled, false
	}
	unscaled, _ = vector.Int128FromBig(floor)
	return unscaled, remainder.Sign() == 0
}

// fractionDigits returns how many digits n has after the decimal point.
func fractionDigits(n *big.Rat) int {
	digits, _ := n.FloatPrec()
	return digits
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
