package collection_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/expr/exprtest"
	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// sparkArrayLimit is Spark's ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH.
const sparkArrayLimit = math.MaxInt32 - 15

// sequenceError evaluates sequence(1, stop) with 64 MiB of memory, and checks that it allocated next to none of that.
func sequenceError(t *testing.T, stop int64) error {
	account := memory.NewAccount(memory.NewLimit(64 << 20))
	defer account.Close()
	mem, long := account.NewConsumer("test", nil), vector.Int64.Type()
	list, err := (&expr.Compiler{Memory: mem}).Compile(exprtest.Call("sequence", vector.ListOf(long),
		&substrait.Literal{Value: int64(1), Typ: long}, &substrait.Field{Typ: long}))
	require.NoError(t, err)
	_, err = list.Eval(&vector.Batch{Columns: []*vector.Vector{vectortest.Flat(mem, long, stop)}, Rows: vector.All(1)})
	require.Less(t, mem.Peak(), int64(1<<20))
	return err
}

func TestASequenceLongerThanSparksLimitRaisesSparksError(t *testing.T) {
	for _, stop := range []int64{sparkArrayLimit + 1, 1 - sparkArrayLimit, math.MaxInt64} {
		var failure *fault.Query
		require.ErrorAs(t, sequenceError(t, stop), &failure)
		require.Equal(t, "COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", failure.Condition)
	}
}

func TestASequenceWithinSparksLimitIsBoundedOnlyByMemory(t *testing.T) {
	for _, stop := range []int64{1<<29 + 1, sparkArrayLimit} {
		require.ErrorAs(t, sequenceError(t, stop), new(*memory.ExhaustedError))
	}
}
