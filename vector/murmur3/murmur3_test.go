package murmur3

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/vectortest"
)

// The expected hashes come from Spark 4.1's hash() function.
func TestHashesAreSparks(t *testing.T) {
	wide, text, negativeZero := vector.DecimalOf(38, 0), vector.String.Type(), math.Copysign(0, -1)
	for _, c := range []struct {
		typ   vector.Type
		value any
		hash  int32
	}{
		{vector.Bool.Type(), true, -559580957},
		{vector.Int8.Type(), int8(-3), -1573329414},
		{vector.Int16.Type(), int16(-300), -1692660704},
		{vector.Int32.Type(), int32(-70000), -828351765},
		{vector.Int64.Type(), int64(-5000000000), 1755508969},
		{vector.Float32.Type(), float32(1.5), -221251528},
		{vector.Float32.Type(), float32(negativeZero), 933211791},
		{vector.Float32.Type(), math.Float32frombits(0xffc00001), -349261430},
		{vector.Float64.Type(), -2.25, 170083257},
		{vector.Float64.Type(), negativeZero, -1670924195},
		{vector.Float64.Type(), math.NaN(), -1281358385},
		{vector.DecimalOf(12, 2), int64(-1234), 180183791},
		{wide, vector.Int128Of(0), -783713497},
		{wide, vector.Int128Of(127), 1185089389},
		{wide, vector.Int128Of(128), -544401882},
		{wide, vector.Int128Of(-128), 775851899},
		{wide, vector.Int128Of(-129), -771458971},
		{wide, vector.Int128{Lo: 1 << 63}, 1479175736},
		{wide, vector.Int128Of(1).Sub(vector.Pow10[38]), 1400911110},
		{text, "", 142593372},
		{text, "é€", -470537149},
		{text, "a string of 23 bytes ..", -724513625},
		{vector.Binary.Type(), "\xff\x80\xfe", 992381231},
		{vector.Date.Type(), int32(10), -1401210078},
		{vector.Timestamp.Type(), int64(1000000), -1715802514},
		{vector.Null.Type(), nil, Seed},
		{vector.ListOf(text), []any{"a", nil, "bc"}, 204370463},
		{vector.MapOf(vector.Int32.Type(), vector.Int64.Type()),
			vector.Entries{Keys: []any{int32(1), int32(3)}, Values: []any{int64(2), int64(4)}}, -48357415},
		{vector.StructOf(vector.Int32.Type(), text), []any{int32(7), "x"}, -1387796086},
	} {
		mem := vectortest.Memory(t)
		for seed := range uint64(24) {
			// Repeat the value, with or without nulls between, in a random form and over more rows than one block
			// holds.
			r := rand.New(rand.NewPCG(seed, 0))
			rows := make([][]any, 1+r.IntN(300))
			want, got := make([]uint32, len(rows)), make([]uint32, len(rows))
			for i := range rows {
				rows[i], want[i], got[i] = []any{c.value}, uint32(c.hash), Seed
				if seed%2 == 0 && r.IntN(3) == 0 {
					rows[i][0], want[i] = nil, Seed
				}
			}
			b := vectortest.Batch(r, mem, []vector.Type{c.typ}, rows)
			Update(got, b.Columns[0], b.Positions())
			require.Equal(t, want, got, "%s %v, seed %d", c.typ, c.value, seed)
		}
	}
}
