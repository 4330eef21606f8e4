package builtin

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
)

func TestFirstExtremeOfStringsThatShareTheirStart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		start := bytes.Repeat([]byte{'a'}, r.IntN(14))
		texts, views := make([][]byte, 1+r.IntN(20)), []vector.View{}
		for i := range texts {
			texts[i] = slices.Clone(start)
			for range r.IntN(5) {
				texts[i] = append(texts[i], []byte{0, 'a', 0xff}[r.IntN(3)])
			}
			views = append(views, vector.ViewOf(texts[i]))
		}
		least, greatest := slices.MinFunc(texts, bytes.Compare), slices.MaxFunc(texts, bytes.Compare)
		for d, want := range map[direction][]byte{-1: least, 1: greatest} {
			first := slices.IndexFunc(texts, func(text []byte) bool { return bytes.Equal(text, want) })
			require.EqualValues(t, first, d.firstExtreme(views, vector.Iota(len(views))), "%q", texts)
		}
		runtime.KeepAlive(texts)
	}
}
