package collection

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/vectortest"
)

func TestEachElementIsMatchedWithItsFirstEqual(t *testing.T) {
	for kind, valueOf := range map[vector.Kind]func(int) any{
		vector.Int16:  func(n int) any { return int16(n) },
		vector.Int32:  func(n int) any { return int32(n << 16) },
		vector.Int64:  func(n int) any { return int64(n) << 40 },
		vector.String: func(n int) any { return fmt.Sprintf("%*d", n%30, n) },
	} {
		r, mem := rand.New(rand.NewPCG(1, 2)), vectortest.Memory(t)
		finder := duplicateFinder{mem: mem}
		for range 100 {
			values := make([]any, 5+r.IntN(300))
			for i := range values {
				if r.IntN(10) > 0 {
					values[i] = valueOf(r.IntN(len(values)))
				}
			}
			finder.use(vectortest.Flat(mem, kind.Type(), values...))
			array := values[3:]
			for i, first := range finder.match(vector.Span{Offset: 3, Len: int32(len(array))}) {
				require.EqualValues(t, slices.Index(array, array[i]), first, "element %d of %v", i, array)
			}
		}
	}
}
