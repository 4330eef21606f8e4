package frame

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/vectortest"
)

func encode(t testing.TB, b *vector.Batch) []byte {
	data, err := NewEncoder(vectortest.Memory(t)).Encode(b.Columns, b.Positions())
	require.NoError(t, err)
	return slices.Clone(data)
}

// column makes a batch of one flat column.
func column(t testing.TB, typ vector.Type, n int, value func(i int) any) *vector.Batch {
	values := make([]any, n)
	for i := range values {
		values[i] = value(i)
	}
	v := vectortest.Flat(vectortest.Memory(t), typ, values...)
	return &vector.Batch{Columns: []*vector.Vector{v}, Rows: vector.All(n)}
}

func roundTrip(t *testing.T, b *vector.Batch) (size int) {
	data, d := encode(t, b), NewDecoder(vectortest.Memory(t), []vector.Type{b.Columns[0].Type})
	require.NoError(t, d.Append(data))
	require.Equal(t, vectortest.Rows(b), vectortest.Rows(d.Batch()))
	return len(data)
}

func TestFramesOfEveryTypeAndFormAppend(t *testing.T) {
	mem := vectortest.Memory(t)
	d := NewDecoder(mem, vectortest.Types)
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		var want [][]any
		d.Reset()
		for range 1 + r.IntN(4) {
			rows := vectortest.RandomRows(r, vectortest.Types, 1+r.IntN(1<<r.IntN(9)))
			batch := vectortest.Batch(r, vectortest.Memory(t), vectortest.Types, rows)
			require.NoError(t, d.Append(encode(t, batch)), "seed %d", seed)
			want = append(want, rows...)
		}
		require.Equal(t, vectortest.Print(want), vectortest.Print(vectortest.Rows(d.Batch())), "seed %d", seed)
	}
	d.Free()
	require.Zero(t, mem.Used())
}

func TestIntegersOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for width := range 65 {
		base, sum := int64(r.Uint64()), int64(0)
		offset := func() int64 { return int64(r.Uint64() >> (64 - width)) }
		roundTrip(t, column(t, vector.Int64.Type(), 100+width, func(int) any { return base + offset() }))
		roundTrip(t, column(t, vector.Int32.Type(), 100+width, func(int) any { return int32(base + offset()) }))
		roundTrip(t, column(t, vector.Int64.Type(), 100+width, func(int) any { sum -= offset(); return sum }))
		roundTrip(t, column(t, vector.Int32.Type(), 100+width, func(int) any { sum += offset(); return int32(sum) }))
	}
}

func TestEncodingFollowsTheData(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for name, c := range map[string]struct {
		typ        vector.Type
		value      func(i int) any
		bitsPerRow int
	}{
		"constant":    {vector.Float64.Type(), func(int) any { return 1.5 }, 0},
		"all null":    {vector.String.Type(), func(int) any { return nil }, 0},
		"dates":       {vector.Date.Type(), func(int) any { return 8000 + r.Int32N(2500) }, 12},
		"sorted keys": {vector.Int64.Type(), func(i int) any { return int64(1e12 + 1000*i + r.IntN(8)) }, 4},
		"wide decimals": {vector.DecimalOf(38, 2), func(int) any {
			return vector.Int128Of(r.Int64N(1<<40) - 1<<39)
		}, 40},
		"few strings": {vector.String.Type(), func(int) any { return fmt.Sprint("a long category ", r.IntN(4)) }, 2},
		"text": {vector.String.Type(), func(i int) any {
			return fmt.Sprint(strings.Repeat("some words ", 9), i)
		}, 80},
	} {
		size := roundTrip(t, column(t, c.typ, vector.MaxRows, c.value))
		require.LessOrEqual(t, size, 100+vector.MaxRows*c.bitsPerRow/8, name)
	}
}

func TestACommonPrefixIsStoredOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	random := func(n int) string {
		bytes := make([]byte, n)
		for i := range bytes {
			bytes[i] = byte(r.Uint32())
		}
		return string(bytes)
	}
	for shared := range 2 * maxPrefix {
		for _, longest := range []int{0, 3, 40} {
			prefix := random(shared)
			roundTrip(t, column(t, vector.Binary.Type(), 2+r.IntN(30), func(int) any {
				return prefix + random(r.IntN(longest+1))
			}))
		}
	}
	size := roundTrip(t, column(t, vector.Binary.Type(), 1000, func(int) any { return "customer-" + random(7) }))
	require.Less(t, size, 7*1000+50)
}

func TestTextThatCompressedPoorlyIsTriedAgainLater(t *testing.T) {
	r, e := rand.New(rand.NewPCG(4, 0)), NewEncoder(vectortest.Memory(t))
	size := func(value func(i int) any) int {
		b := column(t, vector.String.Type(), 1000, value)
		data, err := e.Encode(b.Columns, b.Positions())
		require.NoError(t, err)
		return len(data)
	}
	prose := func(i int) any { return fmt.Sprint(i, strings.Repeat(" some words", 9)) }
	compressed := size(prose)
	size(func(int) any { return fmt.Sprint(r.Uint64()) })
	for range retryFrames {
		require.Greater(t, size(prose), 5*compressed)
	}
	require.Equal(t, compressed, size(prose))
}

func TestWideDecimalsStayNarrowWhileTheyFit(t *testing.T) {
	typ := vector.DecimalOf(38, 0)
	small := column(t, typ, 2, func(i int) any { return []any{nil, vector.Int128Of(-7)}[i] })
	large := column(t, typ, 1, func(int) any { return vector.Pow10[30] })
	d := NewDecoder(vectortest.Memory(t), []vector.Type{typ})
	for range 2 {
		d.Reset()
		var want [][]any
		for i, b := range []*vector.Batch{small, small, large, small} {
			require.NoError(t, d.Append(encode(t, b)))
			want = append(want, vectortest.Rows(b)...)
			require.Equal(t, want, vectortest.Rows(d.Batch()))
			require.Equal(t, i < 2, d.Batch().Columns[0].Form == vector.Narrow)
		}
	}
}

func TestLayout(t *testing.T) {
	values := []any{int32(10), nil, int32(13), int32(11)}
	data := encode(t, column(t, vector.Int32.Type(), len(values), func(i int) any { return values[i] }))
	require.Equal(t, []byte{1, 0, 4, 0, 5, 0, 0, 0}, data[:8])
	require.Equal(t, []byte{1, 0b0010, 2, 20, 0b01_11_00}, data[HeaderSize:])
}

func TestDamageIsAnError(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	const rows = 40
	mem := vectortest.Memory(t)
	data := encode(t, vectortest.Batch(r, mem, vectortest.Types, vectortest.RandomRows(r, vectortest.Types, rows)))
	d := NewDecoder(mem, vectortest.Types)
	decode := func(data []byte) error { d.Reset(); return d.Append(data) }
	for at := range data {
		damaged := slices.Clone(data)
		damaged[at] ^= byte(1 + r.IntN(255))
		require.ErrorIs(t, decode(damaged), ErrCorrupt)
		require.ErrorIs(t, decode(data[:at]), ErrCorrupt)
		// With a matching checksum, a damaged frame may decode as other data. That data must still be safe to read.
		writeHeader(damaged, rows)
		if err := decode(damaged); err == nil {
			require.Len(t, vectortest.Rows(d.Batch()), rows)
		} else {
			require.ErrorIs(t, err, ErrCorrupt)
		}
		if at >= HeaderSize {
			cut := slices.Clone(data[:at])
			writeHeader(cut, rows)
			require.ErrorIs(t, decode(cut), ErrCorrupt)
		}
	}
}
