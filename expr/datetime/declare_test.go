package datetime

import (
	"math"
	"math/big"
	"testing"
)

func TestExactArithmetic(t *testing.T) {
	edges := []int64{
		math.MinInt64, -1 << 32, -3037000500, -2, -1, 0, 1, 2, 1 << 31, 3037000499, 3037000500, math.MaxInt64,
	}
	for name, operation := range map[string]struct {
		fast  func(x, y int64) (int64, bool)
		plain func(z, x, y *big.Int) *big.Int
	}{"add": {add, (*big.Int).Add}, "subtract": {subtract, (*big.Int).Sub}, "multiply": {multiply, (*big.Int).Mul}} {
		for _, x := range edges {
			for _, y := range edges {
				want := operation.plain(new(big.Int), big.NewInt(x), big.NewInt(y))
				if got, fits := operation.fast(x, y); fits != want.IsInt64() || fits && got != want.Int64() {
					t.Errorf("%s(%d, %d) = %d, %t", name, x, y, got, fits)
				}
			}
		}
	}
}
