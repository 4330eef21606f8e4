package aggregates_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/expr/aggregates"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// This is the function of the worked example in the package comment.
func init() {
	aggregates.Register(aggregates.Function{
		Name: "total", Arguments: "bigint", Summary: "The sum of the values.",
		Bind: func(b *aggregates.Binder) (aggregates.Outputs, error) {
			if len(b.Args) != 1 || !b.AllOfKind(vector.Int64) {
				return b.Unsupported()
			}
			x := b.Argument(0)
			nonNull, sums := b.NonNull(x), aggregates.NewFixedState[int64](b, 1)
			b.OnUpdate(func() error {
				values, groups := x.Int64s(), b.GroupIDs()
				for _, row := range nonNull.Rows {
					sums.Values[groups[row]] += values[row]
				}
				return nil
			})
			sum := aggregates.Int64Output(sums.At)
			return aggregates.BufferIsResult(b.Presence(nonNull).NullIfAbsent(sum)), nil
		},
	})
}

func TestTheWorkedExample(t *testing.T) {
	mem, long := vectortest.Memory(t), []vector.Type{vector.Int64.Type()}
	// aggregate adds values, each in a batch of its own, to the groups a (0) and b (1), and emits both groups.
	aggregate := func(set *aggregates.Set, groups []int32, values ...any) []any {
		defer set.Clear()
		for i, value := range values {
			batch := vectortest.Batch(rand.New(rand.NewPCG(1, 2)), mem, long, [][]any{{value}})
			require.NoError(t, set.Evaluate(batch))
			set.Resize(int(groups[i]) + 1)
			ids := make([]int32, batch.N)
			vector.Fill(ids, groups[i])
			require.NoError(t, set.Update(ids))
		}
		out := vector.NewBuilders(mem, long)
		require.NoError(t, set.Emit([]int32{0, 1}, out))
		return []any{out[0].Value(0), out[0].Value(1)}
	}
	call := &substrait.Call{Name: "total", Args: substrait.Fields(long), Typ: long[0]}
	config := aggregates.Config{Exprs: &expr.Compiler{Memory: mem}, State: mem}
	set, err := aggregates.NewSet(config, []substrait.Measure{{Call: call}})
	require.NoError(t, err)

	first := aggregate(set, []int32{0, 1, 0}, int64(1), nil, int64(2))
	require.Equal(t, []any{int64(3), nil}, first)
	second := aggregate(set, []int32{0, 1}, int64(4), int64(8))
	merger, err := set.Merger(0)
	require.NoError(t, err)
	require.Equal(t, []any{int64(7), int64(8)}, aggregate(merger, []int32{0, 1, 0, 1}, append(first, second...)...))
}
