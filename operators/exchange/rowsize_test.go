package exchange

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/vectortest"
)

func TestSizeOfListsOfStrings(t *testing.T) {
	lists := vector.NewBuilder(vectortest.Memory(t), vector.ListOf(vector.String.Type()))
	lists.Reset(0)
	for _, list := range []any{[]any{"a", "nine long"}, nil, []any{}} {
		lists.AppendValue(list)
	}
	size := func(rows ...int32) int { return unsafeRowsSize([]*vector.Vector{&lists.Vector}, rows) }
	// An UnsafeRow of one column has 16 fixed bytes. An array adds its length, its null bits, an 8-byte slot
	// for each element, and the strings, each padded to a multiple of 8.
	require.Equal(t, 16+(8+8+2*8+8+16), size(0))
	require.Equal(t, 16, size(1))
	require.Equal(t, 16+8, size(2))
	whole := size(0, 1, 2)
	lists.AppendValue([]any{nil})
	require.Equal(t, whole, size(0, 1, 2), "with a null element somewhere")
}
