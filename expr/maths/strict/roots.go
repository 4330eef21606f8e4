package strict

import "math"

func fromTop(word int) float64 { return math.Float64frombits(uint64(word) << 32) }

// Cbrt is StrictMath.cbrt.
func Cbrt(x float64) float64 {
	a := math.Abs(x)
	if !positiveFinite(a) {
		return x
	}
	t := fromTop(top(a)/3 + 715094163)
	if a < 0x1p-1022 {
		t = fromTop(top(a*0x1p54)/3 + 696219795)
	}
	s := 19.0/35 + mul(t*t/a, t)
	t = fromTop(top(t*(5.0/14+45.0/28/(s+99.0/70-864.0/1225/s))) + 1)
	r := a / (t * t)
	return math.Copysign(t+mul(t, (r-t)/(t+t+r)), x)
}

// Hypot is StrictMath.hypot.
func Hypot(x, y float64) float64 {
	a, b, scale := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y)), 1.0
	switch {
	case !positiveFinite(a) || !positiveFinite(b):
		return math.Hypot(x, y)
	case top(a)-top(b) > 60<<20:
		return a + b
	case a > 0x1p500:
		scale = 0x1p600
	case b < 0x1p-1022:
		scale = 0x1p-1022
	case b < 0x1p-500:
		scale = 0x1p-600
	}
	a, b = a/scale, b/scale
	if a-b > b {
		return scale * math.Sqrt(mul(head(a), head(a))-(mul(b, -b)-mul(a-head(a), a+head(a))))
	}
	twice := a + a
	rest := mul(head(twice), b-head(b)) + mul(twice-head(twice), b)
	return scale * math.Sqrt(mul(head(twice), head(b))-(mul(a-b, b-a)-rest))
}
