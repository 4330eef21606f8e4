package stream_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/stream"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestSlicesOfASequenceCoverItOnce(t *testing.T) {
	rel := &substrait.Sequence{
		Node: substrait.Node{Schema: longs}, Start: math.MaxInt64, Step: -1 << 62, Count: 4, Slices: 3,
	}
	for slice, want := range [][]int64{{math.MaxInt64}, {1<<62 - 1}, {-1, -1<<62 - 1}} {
		optest.Check(t, func(r *optest.Run) op.Operator {
			r.Spec.Partition = int32(slice)
			return stream.NewSequence(r.Env, rel)
		}, expect(want...))
	}
}

func TestExpandKeepsARowsCopiesTogetherWhenAsked(t *testing.T) {
	rel := &substrait.Expand{Node: substrait.Node{Schema: longs}, Projections: [][]substrait.Expr{
		substrait.Fields(longs), {twelveOver}, {&substrait.Literal{Value: int64(0), Typ: longs[0]}},
	}}
	want := rowsOf(1, 12, 0, 2, 6, 0, 3, 4, 0, 4, 3, 0, 6, 2, 0, 12, 1, 0)
	for _, ordered := range []bool{true, false} {
		rel.Unordered = !ordered
		optest.Check(t, func(r *optest.Run) op.Operator {
			expand, err := stream.NewExpand(r.Env, rel, r.Source(longs, rowsOf(1, 2, 3, 4, 6, 12)))
			require.NoError(t, err)
			return expand
		}, func(t testing.TB, rows [][]any) {
			require.ElementsMatch(t, want, rows)
			if ordered {
				require.Equal(t, want, rows)
			}
		})
	}
}

func TestGenerateInlinesWithPositions(t *testing.T) {
	text := vector.String.Type()
	types := []vector.Type{text, vector.ListOf(vector.StructOf(text, longs[0]))}
	rows := vectortest.RandomRows(rand.New(rand.NewPCG(2, 0)), types, 60)
	for _, outer := range []bool{false, true} {
		var want [][]any
		for _, row := range rows {
			elements, _ := row[1].([]any)
			if len(elements) == 0 && outer {
				want = append(want, []any{row[0], nil, nil, nil, nil})
			}
			for i, element := range elements {
				fields, _ := element.([]any)
				want = append(want, append([]any{row[0], nil, int32(i)}, append(fields, nil, nil)[:2]...))
			}
		}
		rel := &substrait.Generate{
			Node:       substrait.Node{Schema: []vector.Type{text, types[1], vector.Int32.Type(), text, longs[0]}},
			Collection: substrait.Fields(types)[1], Position: true, Inline: true, Outer: outer,
		}
		optest.Check(t, func(r *optest.Run) op.Operator {
			needed := []bool{true, false, true, true, true}
			generate, err := stream.NewGenerate(r.Env, rel, r.Source(types, rows), needed)
			require.NoError(t, err)
			return generate
		}, func(t testing.TB, got [][]any) { require.Equal(t, want, got) })
	}
}
