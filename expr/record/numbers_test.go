package record_test

import (
	"math"
	"math/big"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"accel/expr/calendar"
	"accel/expr/record"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

// FuzzValues checks that whatever a parser accepts has the value that Go's library, or a cast, gives it.
func FuzzValues(f *testing.F) {
	for _, text := range []string{
		"0", "-0.0", "+7", "128", "1.", ".5", "1.005", "-99999.995", "9007199254740993", "0.1e-3", "1e400", "1_0",
		"-9223372036854775808", "123456789012345678.5", "2024-02-29", "2023-02-29", "0x10", "-", "1.2.3",
		"2024-01-31T10:20:30.123Z", "1969-12-31 23:59:59.9999999", "2024-01-31T24:00:00", "2024-01-31T10:20:30+02:00",
	} {
		f.Add(text)
	}
	timestamp := vector.Timestamp.Type()
	f.Fuzz(func(t *testing.T, text string) {
		want, err := strconv.ParseInt(text, 10, 16)
		n, ok := record.Integer[int16]([]byte(text))
		require.Equal(t, err == nil, ok)
		require.True(t, !ok || int64(n) == want)

		if x, ok := record.Float[float64]([]byte(text)); ok {
			want, err := strconv.ParseFloat(text, 64)
			require.NoError(t, err)
			require.Equal(t, math.Float64bits(want), math.Float64bits(x))
		}
		if x, ok := record.NarrowDecimals(vector.DecimalOf(7, 2))([]byte(text)); ok {
			exact, _ := new(big.Rat).SetString(text)
			want, err := strconv.ParseInt(exact.Mul(exact, big.NewRat(100, 1)).FloatString(0), 10, 64)
			require.NoError(t, err)
			require.Equal(t, want, x)
			require.Less(t, max(x, -x), int64(10_000_000))
		}
		parse, _ := record.Timestamps(&substrait.Call{Options: map[string]string{"timezone": "UTC"}}, timestamp)
		if micros, ok := parse([]byte(text)); ok {
			want, _ := zone.UTC.Resolve(calendar.ParseTimestamp([]byte(text))).Timestamp()
			require.Equal(t, want, micros)
			require.Contains(t, []calendar.ParseStatus{calendar.Local, calendar.Offset},
				calendar.ParseTimestamp([]byte(text)).Status)
		}
		day, err := time.Parse(time.DateOnly, text)
		days, ok := record.ISODate([]byte(text))
		require.Equal(t, err == nil, ok)
		require.True(t, !ok || day.Unix() == int64(days)*86400)
	})
}
