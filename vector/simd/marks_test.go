package simd_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector/simd"
)

func TestMarksFindEveryWantedByte(t *testing.T) {
	random, set := rand.New(rand.NewPCG(1, 2)), [4]byte{',', '"', 0, 0xff}
	for level := range simd.Levels() {
		for n := range 400 {
			text := bytes.Repeat([]byte{'a'}, n)
			for range random.IntN(n/8 + 1) {
				text[random.IntN(n)] = set[random.IntN(4)]
			}
			marks := make(simd.Marks, simd.MarksLen(n))
			for i := range marks {
				marks[i] = random.Uint64()
			}
			marks.Find(text, set)
			for from, want := n, n; from >= 0; from-- {
				if from < n && text[from] != 'a' {
					want = from
				}
				require.Equal(t, want, marks.Next(from), "%s, %d bytes", level, n)
			}
		}
	}
}
