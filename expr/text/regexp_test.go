package text

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/expr/exprtest"
	"accel/expr/regex"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

func search(ctx context.Context, t *testing.T, pattern, s string) error {
	typ, mem := vector.String.Type(), vectortest.Memory(t)
	call := exprtest.Call("rlike", vector.Bool.Type(),
		&substrait.Field{Typ: typ}, &substrait.Literal{Value: pattern, Typ: typ})
	require.False(t, expr.CanFail(call))
	list, err := (&expr.Compiler{Context: ctx, Memory: mem}).Compile(call)
	require.NoError(t, err)
	_, err = list.Eval(&vector.Batch{Columns: []*vector.Vector{vectortest.Flat(mem, typ, s)}, Rows: vector.All(1)})
	return err
}

func TestACancelStopsASearchThatWouldNotEnd(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := search(ctx, t, strings.Repeat(".*", 12)+"[bc]a", strings.Repeat("a", 500)+"b")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAStringThatIsTooLongIsAnErrorWithoutSpark(t *testing.T) {
	require.ErrorIs(t, search(t.Context(), t, "(a|b)*", strings.Repeat("ab", 1<<20)), regex.ErrTooLong)
}
