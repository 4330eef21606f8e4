// Package strict computes the functions of Java's StrictMath, whose results are specified to the last bit as those of
// the fdlibm algorithms.
//
// The constants and the order of operations are part of that specification, so any rearrangement can change the last
// bit. Every product that feeds an addition goes through mul, which stops the compiler from using a fused multiply-add.
package strict

import "math"

const ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10

func mul(x, y float64) float64 { return float64(x * y) }

// horner evaluates the polynomial c[0] + x*(c[1] + x*(...)) by Horner's rule.
func horner(x float64, c ...float64) float64 {
	sum := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		sum = c[i] + mul(x, sum)
	}
	return sum
}

// top returns the upper 32 bits of |x|, which fdlibm compares with constants to choose a case.
func top(x float64) int { return int(math.Float64bits(x) >> 32 & math.MaxInt32) }

// head returns x with its lower 32 bits cleared, so that the product of two such values is exact.
func head(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32) }

// normalize splits a positive finite x into m * 2^k with m in [1, 2). leading is the top 20 bits of m's fraction.
func normalize(x float64) (m float64, k, leading int) {
	m, k = math.Frexp(x)
	return 2 * m, k - 1, top(m) & (1<<20 - 1)
}

func positiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// Log is StrictMath.log.
func Log(x float64) float64 {
	if !positiveFinite(x) {
		return math.Log(x)
	}
	m, k, leading := normalize(x)
	if leading >= 0x6a09c {
		m, k = mul(m, 0.5), k+1
	}
	f, high, low := m-1, mul(float64(k), ln2High), mul(float64(k), ln2Low)
	if (leading+2)&(1<<20-1) < 3 {
		return high - ((mul(f*f, 0.5-mul(1.0/3, f)) - low) - f)
	}
	s := f / (2 + f)
	z := s * s
	w := z * z
	odd := horner(w, 6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01,
		1.479819860511658591e-01)
	even := horner(w, 3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)
	r := mul(z, odd) + mul(w, even)
	if 0x6147a <= leading && leading <= 0x6b851 {
		halfSquare := mul(0.5*f, f)
		return high - ((halfSquare - (mul(s, halfSquare+r) + low)) - f)
	}
	return high - ((mul(s, f-r) - low) - f)
}

// Log10 is StrictMath.log10.
func Log10(x float64) float64 {
	if !positiveFinite(x) {
		return math.Log(x)
	}
	m, k, _ := normalize(x)
	if k < 0 {
		m, k = m/2, k+1
	}
	return mul(float64(k), 3.69423907715893078616e-13) + mul(math.Log10E, Log(m)) +
		mul(float64(k), 3.01029995663611771306e-01)
}

// expTerm is the c for which exp(r) = 1 + r + r*c/(2-c).
func expTerm(r float64) float64 {
	return r - mul(r*r, horner(r*r, 1.66666666666666019037e-01, -2.77777777770155933842e-03,
		6.61375632143793436117e-05, -1.65339022054652515390e-06, 4.13813679705723846039e-08))
}

// Exp is StrictMath.exp.
func Exp(x float64) float64 {
	k := math.Copysign(1, x)
	switch {
	case math.IsNaN(x) || math.Abs(x) > 746:
		return math.Exp(x)
	case top(x) < 0x3e300000:
		return 1 + x
	case top(x) <= 0x3fd62e42:
		c := expTerm(x)
		return 1 - (x*c/(c-2) - x)
	case top(x) >= 0x3ff0a2b2:
		k = math.Trunc(mul(math.Log2E, x) + mul(k, 0.5))
	}
	high, low := x-mul(k, ln2High), mul(k, ln2Low)
	c := expTerm(high - low)
	return math.Ldexp(1-((low-(high-low)*c/(2-c))-high), int(k))
}

// halfExp returns exp(x)/2, which equals sinh(x) and cosh(x) once x is so large that exp(-x) is negligible.
func halfExp(x float64) float64 {
	switch {
	case top(x) < 0x40862e42:
		return 0.5 * Exp(x)
	case x <= 710.4758600739439:
		root := Exp(0.5 * x)
		return 0.5 * root * root
	}
	return x * math.MaxFloat64
}

// Sinh is StrictMath.sinh.
func Sinh(x float64) float64 {
	a, half := math.Abs(x), math.Copysign(0.5, x)
	switch {
	case a < 0x1p-28:
		return x
	case a < 1:
		t := math.Expm1(a)
		return half * (mul(2, t) - t*t/(t+1))
	case a < 22:
		t := math.Expm1(a)
		return half * (t + t/(t+1))
	}
	return math.Copysign(halfExp(a), x)
}

// Cosh is StrictMath.cosh.
func Cosh(x float64) float64 {
	switch x = math.Abs(x); {
	case top(x) < 0x3fd62e43:
		t := math.Expm1(x)
		return 1 + t*t/mul(2, 1+t)
	case x < 22:
		t := Exp(x)
		return mul(0.5, t) + 0.5/t
	}
	return halfExp(x)
}

// Tanh is StrictMath.tanh.
func Tanh(x float64) float64 {
	switch a := math.Abs(x); {
	case a >= 22:
		return math.Copysign(1, x)
	case a >= 1:
		return math.Copysign(1-2/(math.Expm1(2*a)+2), x)
	case a >= 0x1p-55:
		t := math.Expm1(-2 * a)
		return math.Copysign(t/(t+2), x)
	}
	return x
}
