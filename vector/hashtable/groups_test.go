package hashtable_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/vectortest"
)

// The first batch after each Free decides which columns are interned, and later batches come in any form.
func TestGroupsAgreeWithATable(t *testing.T) {
	text := vector.String.Type()
	types := []vector.Type{text, vector.Int64.Type(), text, text}
	r, mem, scratch := rand.New(rand.NewPCG(3, 0)), vectortest.Memory(t), vectortest.Memory(t)
	groups, table := hashtable.NewGroups(mem, types), hashtable.New(scratch, types)
	value := func(x any) any { return []any{x, nil}[vector.Bit(r.IntN(9) == 0)] }
	name := func() any { return value(fmt.Sprintf("%0*d", 1+r.IntN(2)*20, r.IntN(4))) }
	stored := func(keys func([]int32, []*vector.Builder)) [][]any {
		out := vector.NewBuilders(scratch, types)
		keys(vector.Iota(table.Len())[:3], out)
		keys(vector.Iota(table.Len())[3:], out)
		return vectortest.Rows(&vector.Batch{Columns: vector.Vectors(out), Rows: vector.All(table.Len())})
	}
	for range 60 {
		for range 6 {
			rows := make([][]any, 20+r.IntN(60))
			for i := range rows {
				rows[i] = []any{name(), value(r.Int64N(3)), name(), name()}
			}
			b := vectortest.Batch(r, scratch, types, rows)
			want, got := make([]int32, b.N), make([]int32, b.N)
			require.GreaterOrEqual(t, groups.Growth(b.Columns, b.Rows), int64(0))
			groups.Insert(b.Columns, b.Rows, got)
			table.Insert(b.Columns, b.Rows, want)
			for _, row := range b.Positions() {
				require.Equal(t, want[row], got[row])
			}
		}
		require.Equal(t, stored(table.Keys), stored(groups.Keys))
		groups.Free()
		table.Free()
		require.Zero(t, mem.Used())
	}
}

func TestAStringFromADictionaryIsStoredOnce(t *testing.T) {
	const length, n = 200, vector.MaxRows
	mem, scratch, text := vectortest.Memory(t), vectortest.Memory(t), vector.String.Type()
	names, numbers := vector.NewBuilder(scratch, text), vector.NewBuilder(scratch, vector.Int64.Type())
	clear(names.ResetDictionary(n, vectortest.Flat(scratch, text, fmt.Sprintf("%0*d", length, 1)), vector.NewDictID()))
	groups := hashtable.NewGroups(mem, []vector.Type{text, numbers.Type})
	defer groups.Free()
	for range 20 {
		values := vector.Values[int64](numbers.Reset(n))
		for i := range values {
			values[i] = int64(groups.Len() + i)
		}
		groups.Insert([]*vector.Vector{&names.Vector, &numbers.Vector}, vector.All(n), make([]int32, n))
	}
	require.Equal(t, 20*n, groups.Len())
	require.Less(t, mem.Used(), int64(groups.Len()*length*2/3))
}
