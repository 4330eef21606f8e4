package vector

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a 128-bit two's complement integer, laid out little-endian. It holds the unscaled value of a wide decimal.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens x.
func Int128Of(x int64) Int128 { return Int128{uint64(x), x >> 63} }

// Pow10[i] is 10 to the power i, for i up to MaxPrecision.
var Pow10 = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128Of(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].Mul(Int128Of(10))
	}
	return powers
}()

// IsInt64 reports whether x fits an int64, which is then int64(x.Lo).
func (x Int128) IsInt64() bool { return x.Hi == int64(x.Lo)>>63 }

// Add returns x + y, wrapping around on overflow.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi, _ := bits.Add64(uint64(x.Hi), uint64(y.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub returns x - y, wrapping around on overflow.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi, _ := bits.Sub64(uint64(x.Hi), uint64(y.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Mul returns x * y, wrapping around on overflow.
func (x Int128) Mul(y Int128) Int128 {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Int128{lo, int64(hi + uint64(x.Hi)*y.Lo + x.Lo*uint64(y.Hi))}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// Less reports whether x < y.
func (x Int128) Less(y Int128) bool { return x.Hi < y.Hi || x.Hi == y.Hi && x.Lo < y.Lo }

// Compare returns -1, 0 or 1.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Fits reports whether x has at most precision digits.
func (x Int128) Fits(precision int) bool {
	x = x.Abs()
	return x.Hi >= 0 && x.Less(Pow10[precision])
}

// Big returns x as a big integer.
func (x Int128) Big() *big.Int {
	b := big.NewInt(x.Hi)
	return b.Add(b.Lsh(b, 64), new(big.Int).SetUint64(x.Lo))
}

// Int128FromBig converts b, and reports whether it fits.
func Int128FromBig(b *big.Int) (Int128, bool) {
	if b.BitLen() > 127 {
		return Int128{}, false
	}
	hi := new(big.Int).Rsh(b, 64)
	lo := new(big.Int).Sub(b, new(big.Int).Lsh(hi, 64))
	return Int128{lo.Uint64(), hi.Int64()}, true
}

func (x Int128) String() string { return x.Big().String() }
