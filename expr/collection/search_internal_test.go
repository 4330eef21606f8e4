package collection

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestExtremeTextAgreesWithByteOrder(t *testing.T) {
	r, arena := rand.New(rand.NewPCG(1, 0)), memory.NewArena(vectortest.Memory(t))
	for range 2000 {
		texts := make([]string, 1+r.IntN(9))
		views := make([]vector.View, len(texts))
		for i := range texts {
			for range r.IntN(16) {
				texts[i] += []string{"a", "a", "a", "\x00", "\xff"}[r.IntN(5)]
			}
			views[i] = vector.CopyView(&arena, []byte(texts[i]))
		}
		require.Equal(t, slices.Max(texts), texts[extremeText(views, 1)])
		require.Equal(t, slices.Min(texts), texts[extremeText(views, -1)])
	}
}
