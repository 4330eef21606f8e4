package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
)

// randomRuns returns values and their hybrid encoding. The lengths of the runs vary from call to call.
func randomRuns(r *rand.Rand, width int) (values []int32, encoded []byte) {
	longest, alternates := []int{12, 40, 300, 20000}[r.IntN(4)], r.IntN(2) == 0
	for run := 0; len(values) < 3*vector.MaxRows; run++ {
		value := func() uint64 { return r.Uint64() & (1<<width - 1) }
		if alternates && run%2 == 1 || !alternates && r.IntN(2) == 0 {
			count, repeated := 1+r.IntN(longest), value()|uint64(vector.Bit(width == 1 && r.IntN(9) > 0))
			encoded = binary.AppendUvarint(encoded, uint64(count<<1))
			encoded = append(encoded, binary.LittleEndian.AppendUint64(nil, repeated)[:(width+7)/8]...)
			values = append(values, slices.Repeat([]int32{int32(repeated)}, count)...)
			continue
		}
		groups := 1 + r.IntN(min(longest/4, 70))
		packed := make([]byte, groups*width)
		for i := range 8 * groups {
			x := value()
			for bit := range width {
				packed[(i*width+bit)/8] |= byte(x>>bit&1) << ((i*width + bit) % 8)
			}
			values = append(values, int32(x))
		}
		encoded = append(binary.AppendUvarint(encoded, uint64(groups<<1|1)), packed...)
	}
	return values, encoded
}

func TestRunsOfEveryWidthAndLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 33 * 8 {
		want, encoded := randomRuns(r, i%33)
		for h := (hybrid{data: encoded, width: i % 33}); len(want) > 0; {
			got := make([]int32, min(1+r.IntN(vector.MaxRows), len(want)))
			require.True(t, h.read(got))
			require.Equal(t, want[:len(got)], got)
			want = want[len(got):]
		}
	}
}

func TestNullsInRunsOfEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		levels, encoded := randomRuns(r, 1)
		for h := (hybrid{data: encoded, width: 1}); len(levels) > 0; {
			n, count := min(1+r.IntN(vector.MaxRows), len(levels)), 0
			want, got := make([]bool, n), make([]bool, n, n+64)
			for row := range want {
				want[row] = levels[row] == 0
				count += vector.Bit(want[row])
			}
			var nulls nullBits
			counted, ok := nulls.read(&h, n)
			nulls.expand(got)
			require.True(t, ok)
			require.Equal(t, count, counted)
			require.True(t, slices.Equal(want, got))
			levels = levels[n:]
		}
	}
}
