package text

import (
	"context"
	"math/rand/v2"
	"regexp"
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

func TestExtractsThatShareMatchesGiveTheirOwnGroups(t *testing.T) {
	const pattern = `(a+)(b)?(c*)`
	typ, r := vector.String.Type(), rand.New(rand.NewPCG(1, 2))
	var extracts []substrait.Expr
	for group := range int32(4) {
		extracts = append(extracts, exprtest.Call("regexp_extract", typ, &substrait.Field{Typ: typ},
			&substrait.Literal{Value: pattern, Typ: typ}, &substrait.Literal{Value: group, Typ: vector.Int32.Type()}))
	}
	rows := make([][]any, 300)
	for i := range rows {
		text := make([]byte, r.IntN(16)+maxRememberedText*vector.Bit(i%50 == 0))
		for j := range text {
			text[j] = "abc "[r.IntN(4)]
		}
		rows[i] = []any{string(text)}
	}
	reference := regexp.MustCompile(pattern)
	exprtest.Check(t, r, exprtest.Call("concat", typ, extracts...), []vector.Type{typ}, rows, func(row []any) any {
		return strings.Join(reference.FindStringSubmatch(row[0].(string)), "")
	})
}
