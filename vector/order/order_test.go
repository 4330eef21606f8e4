package order_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/order"
	"accel/vector/vectortest"
)

// A test in package sortkey checks Compare and AppendKey on random values of every type.

func TestFloatsInAscendingGroupsOfEqualValues(t *testing.T) {
	groups := [][]float64{
		{math.Inf(-1)}, {-math.MaxFloat64}, {-math.SmallestNonzeroFloat64}, {math.Copysign(0, -1), 0},
		{math.SmallestNonzeroFloat64}, {math.MaxFloat64}, {math.Inf(1)},
		{math.NaN(), math.Float64frombits(0xfff8 << 48), math.Float64frombits(math.MaxUint64)},
	}
	normalized := func(x float64) uint64 { return math.Float64bits(order.NormalizeFloat(x)) }
	for i, xs := range groups {
		for _, x := range xs {
			require.NotContains(t, []int64{math.MinInt64, math.MaxInt64}, order.FloatKey(x))
			for j, ys := range groups {
				for _, y := range ys {
					require.Equal(t, cmp.Compare(i, j), order.CompareFloats(x, y), "%v, %v", x, y)
					require.Equal(t, cmp.Compare(i, j), cmp.Compare(order.FloatKey(x), order.FloatKey(y)))
					require.Equal(t, i == j, normalized(x) == normalized(y), "%v, %v", x, y)
				}
			}
		}
	}
}

func TestNormalizedNaNIsJavas(t *testing.T) {
	require.Equal(t, uint64(0x7ff8000000000000), math.Float64bits(order.NormalizeFloat(math.NaN())))
	require.Equal(t, uint32(0x7fc00000), math.Float32bits(order.NormalizeFloat(math.Float32frombits(0xffc00001))))
}

func TestKeyOfAList(t *testing.T) {
	list := vectortest.Flat(vectortest.Memory(t), vector.ListOf(vector.Int16.Type()), []any{int16(5), nil})
	require.Equal(t, []byte{2, 2, 0x80, 5, 1, 0}, order.AppendKey(nil, list, 0))
}
