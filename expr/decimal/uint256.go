package decimal

import (
	"math/bits"

	"accel/vector"
)

// uint256 is a magnitude, least significant word first. It holds the product of any two decimals.
type uint256 [4]uint64

// maxPower is the greatest power of ten in a uint256.
const maxPower = 77

var powers = func() (powers [maxPower + 1]uint256) {
	powers[0] = uint256{1}
	for i := 1; i <= maxPower; i++ {
		powers[i], _ = powers[i-1].mul(uint256{10})
	}
	return powers
}()

func magnitude(x vector.Int128) uint256 {
	x = x.Abs()
	return uint256{x.Lo, uint64(x.Hi)}
}

// words is the number of words without the leading zeros.
func (x *uint256) words() int {
	n := len(x)
	for n > 0 && x[n-1] == 0 {
		n--
	}
	return n
}

func (x uint256) less(y uint256) bool {
	_, borrow := x.sub(y)
	return borrow
}

func (x uint256) add(y uint256) uint256 {
	var carry uint64
	for i := range x {
		x[i], carry = bits.Add64(x[i], y[i], carry)
	}
	return x
}

func (x uint256) sub(y uint256) (difference uint256, borrowed bool) {
	var borrow uint64
	for i := range x {
		x[i], borrow = bits.Sub64(x[i], y[i], borrow)
	}
	return x, borrow != 0
}

func (x uint256) mul(y uint256) (product uint256, ok bool) {
	var wide [8]uint64
	n := y.words()
	for i := range x.words() {
		var carry uint64
		for j := range n {
			hi, lo := bits.Mul64(x[i], y[j])
			lo, c1 := bits.Add64(lo, carry, 0)
			lo, c2 := bits.Add64(lo, wide[i+j], 0)
			wide[i+j], carry = lo, hi+c1+c2
		}
		wide[i+n] = carry
	}
	return uint256(wide[:4]), wide[4]|wide[5]|wide[6]|wide[7] == 0
}

// shift multiplies by ten to the power of digits, which is at most maxPower.
func (x uint256) shift(digits int) (product uint256, ok bool) {
	if digits == 0 {
		return x, true
	}
	return x.mul(powers[digits])
}

// divMod is long division in base 2^64 (Knuth, algorithm 4.3.1 D). y is not zero.
func (x uint256) divMod(y uint256) (quotient, rest uint256) {
	m, n := x.words(), y.words()
	if n == 1 {
		for i := m - 1; i >= 0; i-- {
			quotient[i], rest[0] = bits.Div64(rest[0], x[i], y[0])
		}
		return quotient, rest
	}
	// Shift both numbers so that the divisor's top bit is set. An estimate of a quotient word from the top words is
	// then at most two too large.
	s := uint(bits.LeadingZeros64(y[n-1]))
	u, v := x.shiftedLeft(s), y.shiftedLeft(s)
	for j := m - n; j >= 0; j-- {
		guess := ^uint64(0)
		if u[j+n] < v[n-1] {
			guess, _ = bits.Div64(u[j+n], u[j+n-1], v[n-1])
		}
		var carry, borrow uint64
		for i := range n + 1 {
			hi, lo := bits.Mul64(guess, v[i])
			lo, c := bits.Add64(lo, carry, 0)
			u[j+i], borrow = bits.Sub64(u[j+i], lo, borrow)
			carry = hi + c
		}
		for ; borrow != 0; borrow -= carry {
			guess--
			carry = 0
			for i := range n + 1 {
				u[j+i], carry = bits.Add64(u[j+i], v[i], carry)
			}
		}
		quotient[j] = guess
	}
	for i := range rest {
		rest[i] = u[i]>>s | u[i+1]<<(64-s)
	}
	return quotient, rest
}

func (x uint256) shiftedLeft(s uint) (wide [5]uint64) {
	for i, word := range x {
		wide[i] |= word << s
		wide[i+1] = word >> (64 - s)
	}
	return wide
}

func (x uint256) divHalfUp(y uint256) uint256 {
	quotient, rest := x.divMod(y)
	if lacking, _ := y.sub(rest); !rest.less(lacking) {
		return quotient.add(uint256{1})
	}
	return quotient
}
