package strict

import "math"

// halfPiLow is the difference between π/2 and the double nearest to it.
const halfPiLow = 6.12323399573676603587e-17

// arcsineTerm is the r for which asin(x) = x + x*r, given the square of x.
func arcsineTerm(t float64) float64 {
	return t * horner(t, 1.66666666666666657415e-01, -3.25565818622400915405e-01, 2.01212532134862925881e-01,
		-4.00555345006794114027e-02, 7.91534994289814532176e-04, 3.47933107596021167570e-05) /
		horner(t, 1, -2.40339491173441421878e+00, 2.02094576023350569471e+00, -6.88283971605453293030e-01,
			7.70381505559019352791e-02)
}

// halfAngle returns three terms from which Asin and Acos are computed for large |x|: s = sqrt((1-|x|)/2); tail, by
// which the exact root exceeds s with its lower 32 bits cleared; and excess = asin(s) - s.
func halfAngle(x float64) (s, tail, excess float64) {
	t := mul(1-math.Abs(x), 0.5)
	s = math.Sqrt(t)
	return s, (t - mul(head(s), head(s))) / (s + head(s)), mul(s, arcsineTerm(t))
}

// Asin is StrictMath.asin.
func Asin(x float64) float64 {
	if math.Abs(x) < 0.5 {
		return x + mul(x, arcsineTerm(x*x))
	}
	s, tail, excess := halfAngle(x)
	if top(x) >= 0x3fef3333 {
		return math.Copysign(math.Pi/2-(mul(2, s+excess)-halfPiLow), x)
	}
	return math.Copysign(math.Pi/4-((mul(2, excess)-(halfPiLow-mul(2, tail)))-(math.Pi/4-mul(2, head(s)))), x)
}

// Acos is StrictMath.acos.
func Acos(x float64) float64 {
	switch {
	case x == 1:
		return 0
	case math.Abs(x) < 0.5:
		return math.Pi/2 - (x - (halfPiLow - mul(x, arcsineTerm(x*x))))
	}
	s, tail, excess := halfAngle(x)
	if x < 0 {
		return math.Pi - mul(2, s+(excess-halfPiLow))
	}
	return 2 * (head(s) + (excess + tail))
}

// Atan is StrictMath.atan.
func Atan(x float64) float64 {
	// The range of |x| is reduced so that atan(|x|) = high + low + atan(t), where t is small enough for a series.
	var t, high, low float64
	switch a := math.Abs(x); {
	case a < 7.0/16:
		t = a
	case a < 11.0/16:
		t, high, low = (mul(2, a)-1)/(2+a), 4.63647609000806093515e-01, 2.26987774529616870924e-17
	case a < 19.0/16:
		t, high, low = (a-1)/(a+1), math.Pi/4, halfPiLow/2
	case a < 39.0/16:
		t, high, low = (a-1.5)/(1+mul(1.5, a)), 9.82793723247329054082e-01, 1.39033110312309984516e-17
	default:
		t, high, low = -1/a, math.Pi/2, halfPiLow
	}
	z := t * t
	w := z * z
	series := mul(z, horner(w, 3.33333333333329318027e-01, 1.42857142725034663711e-01, 9.09088713343650656196e-02,
		6.66107313738753120669e-02, 4.97687799461593236017e-02, 1.62858201153657823623e-02)) +
		mul(w, horner(w, -1.99999999998764832476e-01, -1.11111104054623557880e-01, -7.69187620504482999495e-02,
			-5.83357013379057348645e-02, -3.65315727442169155270e-02))
	return math.Copysign(high-((mul(t, series)-low)-t), x)
}

// Atan2 is StrictMath.atan2.
func Atan2(y, x float64) float64 {
	if !positiveFinite(math.Abs(x)) || !positiveFinite(math.Abs(y)) {
		return math.Atan2(y, x)
	}
	angle := Atan(math.Abs(y / x))
	if x < 0 {
		angle = math.Pi - (angle - 2*halfPiLow)
	}
	return math.Copysign(angle, y)
}
