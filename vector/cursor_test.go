package vector_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/vector"
	"accel/vector/vectortest"
)

func TestPiecesHaveTheRowsOfTheirBatch(t *testing.T) {
	text := vector.String.Type()
	types := []vector.Type{
		text, vector.DecimalOf(30, 2), vector.ListOf(text), vector.StructOf(text, vector.Int8.Type()),
	}
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		batch := vectortest.Batch(r, vectortest.Memory(t), types, vectortest.RandomRows(r, types, 1+r.IntN(40)))
		var rows [][]any
		var cursor vector.Cursor
		for cursor.Start(batch); !cursor.Done(); {
			most := 1 + r.IntN(9)
			piece, first := cursor.Peek(most)
			require.LessOrEqual(t, piece.N, most)
			require.Equal(t, cursor.Left()[0], first+piece.Positions()[0])
			rows = append(rows, vectortest.Rows(piece)...)
			cursor.Skip(piece.Count())
		}
		require.Equal(t, vectortest.Print(vectortest.Rows(batch)), vectortest.Print(rows))
	}
}

func TestASharedValueCountsForEachRow(t *testing.T) {
	mem, text, rows := vectortest.Memory(t), vector.String.Type(), vector.Iota(vector.MaxRows)
	for length, fits := range map[int]bool{100: true, 100_000: false} {
		value, zeros := strings.Repeat("a", length), make([]int32, len(rows))
		one, list := vectortest.Flat(mem, text, value), vectortest.Flat(mem, vector.ListOf(text), []any{value})
		dictionary := vector.NewBuilder(mem, text)
		clear(dictionary.ResetDictionary(len(rows), one, vector.NewDictID()))
		for _, v := range []*vector.Vector{
			new(vector.Repeat(one, len(rows))), new(vector.Repeat(list, len(rows))), &dictionary.Vector,
			vector.NewBuilder(mem, text).Gather(one, zeros), vector.NewBuilder(mem, list.Type).Gather(list, zeros),
		} {
			n := new(vector.Sizer).Fit([]*vector.Vector{v}, rows)
			require.Equal(t, fits, n == len(rows))
			require.LessOrEqual(t, v.DeepSize(rows[:n]), vector.MaxBytes)
			require.True(t, fits || n*length > vector.MaxBytes/3)
		}
	}
}

func TestACopyKeepsSharedElementsShared(t *testing.T) {
	mem, list := vectortest.Memory(t), vector.ListOf(vector.String.Type())
	src := vectortest.Flat(mem, list, []any{"a", nil, "it is not inline"}, []any{"gap"}, nil, []any{"b"}, []any{})
	from, out := []int32{3, 0, 2, 0, 4, 3, 0}, vector.NewBuilder(mem, list)
	out.Reset(len(from))
	out.CopyDeep(vector.Iota(len(from)), src, from)
	for i, row := range from {
		require.Equal(t, src.Value(int(row)), out.Value(i))
	}
	require.Equal(t, 4, out.Children[0].Len)
}
