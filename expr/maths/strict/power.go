package strict

import "math"

// Pow is StrictMath.pow.
func Pow(x, y float64) float64 {
	a := math.Abs(x)
	switch {
	case y == 2:
		return x * x
	case y == 0:
		return 1
	case y == 1:
		return x
	case y == -1:
		return 1 / x
	// Java gives NaN for a NaN exponent, and for 1 or -1 to an infinite power, where Go's math.Pow can give 1.
	case math.IsNaN(y) || a == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == 0.5 || a == 1 || !positiveFinite(a) || math.IsInf(y, 0):
		return math.Pow(x, y)
	case x > 0:
		return exp2(timesLog2(y, x))
	case y != math.Trunc(y):
		return math.NaN()
	case math.Abs(y) < 1<<53 && int64(y)&1 != 0:
		return -exp2(timesLog2(y, a))
	}
	return exp2(timesLog2(y, a))
}

// timesLog2 returns y * log2(x) as a sum of two doubles.
func timesLog2(y, x float64) (high, low float64) {
	log := log2
	if top(y) > 0x41e00000 {
		if top(x) < 0x3fefffff || top(x) > 0x3ff00000 {
			return math.Inf(1) * y * (x - 1), 0
		}
		log = log2NearOne
	}
	high, low = log(x)
	return mul(head(y), high), mul(y-head(y), high) + mul(y, low)
}

func log2NearOne(x float64) (high, low float64) {
	t := x - 1
	w := mul(t*t, 0.5-mul(t, 1.0/3-mul(t, 0.25)))
	u, v := mul(0x1.715476p0, t), mul(t, 0x1.4ae0bf85ddf44p-26)-mul(w, math.Log2E)
	high = head(u + v)
	return high, v - (high - u)
}

// log2 returns log2(x) as the sum of two doubles. It expands a series in s = (m-centre)/(m+centre), where m is x's
// mantissa and centre is 1 or 1.5.
func log2(x float64) (high, low float64) {
	m, k, leading := normalize(x)
	centre, centreHigh, centreLow, nudge := 1.0, 0.0, 0.0, 0
	switch {
	case leading >= 0xbb67a:
		m, k = mul(m, 0.5), k+1
	case leading > 0x3988e:
		centre, centreHigh, centreLow, nudge = 1.5, 0x1.2b8034p-1, 0x1.cfdeb43cfd006p-27, 1<<18
	}
	above, reciprocal := m-centre, 1/(m+centre)
	s := mul(above, reciprocal)
	sHigh := head(s)
	sumHigh := math.Float64frombits(uint64(top(m)>>1|1<<29+1<<19+nudge) << 32)
	sLow := mul(reciprocal, (above-mul(sHigh, sumHigh))-mul(sHigh, m-(sumHigh-centre)))

	z := s * s
	r := mul(z*z, horner(z, 5.99999999999994648725e-01, 4.28571428578550184252e-01, 3.33333329818377432918e-01,
		2.72728123808534006489e-01, 2.30660745775561754067e-01, 2.06975017800338417784e-01)) + mul(sLow, sHigh+s)
	square := mul(sHigh, sHigh)
	seriesHigh := head(3 + square + r)
	u, v := mul(sHigh, seriesHigh), mul(sLow, seriesHigh)+mul(r-((seriesHigh-3)-square), s)

	// u + v is 3/2 of a natural logarithm, so multiplying it by 2/(3 ln 2) gives the logarithm in base 2.
	const factor, factorHigh, factorLow = 0x1.ec709dc3a03fdp-1, 0x1.ec709ep-1, -0x1.e2fe0145b01f5p-28
	p := head(u + v)
	u, v = mul(factorHigh, p), mul(factorLow, p)+mul(v-(p-u), factor)+centreLow
	high = head(u + v + centreHigh + float64(k))
	return high, v - (high - float64(k) - centreHigh - u)
}

func exp2(high, low float64) float64 {
	sum, n := high+low, 0.0
	switch {
	case sum > 1024 || sum == 1024 && low+8.0085662595372944372e-17 > sum-high:
		return math.Inf(1)
	case sum < -1075 || sum == -1075 && low <= sum-high:
		return 0
	case top(sum) > 0x3fe00000:
		n = math.Round(sum)
		high -= n
	}
	t := head(low + high)
	u, v := mul(t, 0x1.62e43p-1), mul(low-(t-high), math.Ln2)+mul(t, -0x1.05c610ca86c39p-29)
	z := u + v
	w, c := v-(z-u), expTerm(z)
	return math.Ldexp(1-((z*c/(c-2)-(w+mul(z, w)))-z), int(n))
}
