package rewrite

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/substrait"
	"accel/vector"
)

func deferred(root substrait.Rel) substrait.Rel { return deferColumns(root, nil) }

func TestADroppedRowRaisesNoError(t *testing.T) {
	quotients := selecting(numbers(0, 3), column(0), call("div", long, number(6), column(0)))
	root := filter(quotients, greater(column(0), number(0)), greater(column(1), number(3)))
	_, err := run(t, root)
	require.ErrorContains(t, err, "DIVIDE_BY_ZERO")
	rows, err := run(t, deferred(root))
	require.NoError(t, err)
	require.Equal(t, []string{"[1 6]"}, rows)

	_, err = run(t, deferred(filter(quotients, greater(number(2), column(0)))))
	require.ErrorContains(t, err, "DIVIDE_BY_ZERO")
}

func TestAColumnOfAnInterpretedNodeIsNotComputedForEachMatch(t *testing.T) {
	quotients := selecting(numbers(1, 3), call("div", long, number(6), column(0)))
	join := &substrait.Join{Node: node(2, quotients, numbers(0, 9)), Build: substrait.Right}
	require.IsType(t, &substrait.Project{}, deferred(join))
	quotients.Common().Pipelined = false
	require.Same(t, join, deferred(join))
}

// randomPipeline returns a stack of depth operators. Its ANSI arithmetic counts as able to fail, and so is deferred,
// but the values are too small to overflow.
func randomPipeline(r *rand.Rand, depth int) substrait.Rel {
	if depth == 0 {
		return numbers(1, 12)
	}
	input := randomPipeline(r, depth-1)
	n := width(input)
	value := func() substrait.Expr {
		if r.IntN(2) == 0 {
			return column(r.IntN(n))
		}
		return call([]string{"add", "subtract", "remainder"}[r.IntN(3)], long, column(r.IntN(n)), number(1+r.IntN(7)))
	}
	values := func(count int) (exprs []substrait.Expr) {
		for range count {
			exprs = append(exprs, value())
		}
		return exprs
	}
	var rel substrait.Rel
	switch r.IntN(7) {
	case 0, 1:
		notNull := call("isnotnull", vector.Bool.Type(), column(r.IntN(n)))
		rel = filter(input, greater(value(), number(1)), notNull, greater(number(11), value()))
	case 2:
		rel = &substrait.Fetch{Node: node(n, input), Offset: 1, Count: substrait.NoLimit}
	case 3:
		rel = randomJoin(r, input)
	default:
		rel = selecting(input, values(1+r.IntN(4))...)
	}
	rel.Common().Pipelined = r.IntN(6) > 0
	return rel
}

func randomJoin(r *rand.Rand, streamed substrait.Rel) substrait.Rel {
	join := &substrait.Join{
		Type: substrait.JoinType(r.IntN(int(substrait.Existence))), Build: substrait.Side(r.IntN(2)),
	}
	inputs := []substrait.Rel{streamed, streamed}
	inputs[join.Build] = selecting(numbers(0, 6), call("remainder", long, column(0), number(4)), column(0))
	left, right := width(inputs[substrait.Left]), width(inputs[substrait.Right])
	join.Keys = [2][]substrait.Expr{{column(r.IntN(left))}, {column(r.IntN(right))}}
	if r.IntN(2) == 0 {
		join.Residual = greater(column(r.IntN(left)), column(left+r.IntN(right)))
	}
	if join.Type >= substrait.LeftSemi {
		right = 0
	}
	join.Node = node(left+right, inputs...)
	return join
}

func TestDeferringKeepsTheRows(t *testing.T) {
	changed := 0
	for seed := range uint64(600) {
		root := randomPipeline(rand.New(rand.NewPCG(seed, 0)), 6)
		rewritten := deferred(root)
		changed += vector.Bit(rewritten != root)
		want, err := run(t, root)
		require.NoError(t, err, "seed %d", seed)
		got, err := run(t, rewritten)
		require.NoError(t, err, "seed %d", seed)
		require.Equal(t, want, got, "seed %d", seed)
	}
	require.Greater(t, changed, 200)
}
