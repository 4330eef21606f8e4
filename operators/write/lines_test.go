package write

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/proto/accelpb"
	"accel/vector"
)

func TestTextFilesAreTheirLinesJoined(t *testing.T) {
	type file struct {
		key, rows int64
		text      string
	}
	long, exact := strings.Repeat("x", 3*pieceBytes+1), strings.Repeat("y", pieceBytes)
	rows := [][]any{
		{int64(1), "a\n"}, {int64(1), long}, {int64(1), "b\n"}, {int64(1), "c\n"},
		{int64(2), ""}, {int64(2), ""},
		{int64(3), exact},
	}
	want := []file{{1, 3, "a\n" + long + "b\n"}, {1, 1, "c\n"}, {2, 2, ""}, {3, 1, exact}}
	rel := writeOf([]vector.Type{vector.Int64.Type(), vector.String.Type()}, 0)
	rel.Options, rel.Text = nil, &accelpb.TextWrite{FileRows: 3}
	optest.Check(t, func(r *optest.Run) op.Operator { return build(r, rel, rows) }, func(t testing.TB, pieces [][]any) {
		var files []file
		text := ""
		for _, piece := range pieces {
			if text += piece[1].(string); piece[2].(int64) > 0 {
				files, text = append(files, file{piece[0].(int64), piece[2].(int64), text}), ""
			}
		}
		require.Empty(t, text, "a file has no end")
		require.Equal(t, want, files)
	})
}
