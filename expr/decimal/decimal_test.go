package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"accel/vector"
)

func (x uint256) big() *big.Int {
	b := new(big.Int)
	for i := len(x) - 1; i >= 0; i-- {
		b.Or(b.Lsh(b, 64), new(big.Int).SetUint64(x[i]))
	}
	return b
}

// The decimal operations are tested through the SQL functions that use them. This test covers the correction steps of
// long division, which only extreme word values reach.
func TestWideArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	random := func() (x uint256) {
		for i := range 1 + r.IntN(len(x)) {
			x[i] = []uint64{
				0, 1, 1 << 63, 1<<63 - 1, ^uint64(0), ^uint64(1), r.Uint64(), r.Uint64() >> r.IntN(64),
			}[r.IntN(8)]
		}
		return x
	}
	for range 200_000 {
		x, y := random(), random()
		want := new(big.Int).Mul(x.big(), y.big())
		if got, ok := x.mul(y); ok != (want.BitLen() <= 256) || ok && got.big().Cmp(want) != 0 {
			t.Fatalf("%x * %x = %x, %t", x, y, got, ok)
		}
		if y == (uint256{}) {
			continue
		}
		wantQuotient, wantRest := new(big.Int).QuoRem(x.big(), y.big(), new(big.Int))
		if quotient, rest := x.divMod(y); quotient.big().Cmp(wantQuotient) != 0 || rest.big().Cmp(wantRest) != 0 {
			t.Fatalf("%x / %x = %x, rest %x", x, y, quotient, rest)
		}
	}
}

func TestAppendUnscaled(t *testing.T) {
	for _, power := range vector.Pow10[:vector.MaxPrecision] {
		for _, x := range []vector.Int128{
			power, power.Neg(), power.Sub(vector.Int128Of(1)), power.Add(vector.Int128Of(10)),
		} {
			if got := string(AppendUnscaled(nil, x)); got != x.String() {
				t.Errorf("got %s, want %s", got, x)
			}
		}
	}
}
