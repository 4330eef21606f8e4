package writer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/spill"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestALargeValueLeavesNoBuffersBehind(t *testing.T) {
	const size = 12<<20 - 1000
	types := []vector.Type{vector.String.Type()}
	w, rows := start(t, 1, defaults(types), types), rowsOf("a", strings.Repeat("x", size), "b")
	requireRows(t, rows, w.all(types, rows))
	require.Less(t, w.mem.Peak(), int64(3*size))
	require.Less(t, w.mem.Used(), int64(2<<20))
}

func TestAPageWithNoShortUpperBoundHasNoIndex(t *testing.T) {
	types := []vector.Type{vector.Binary.Type()}
	data := start(t, 1, defaults(types), types).all(types, rowsOf(strings.Repeat("\xff", 2*maxChunkBounds)))
	chunk := open(t, data).MetaData().RowGroups[0].Columns[0]
	require.False(t, chunk.IsSetColumnIndexOffset())
	require.Nil(t, chunk.MetaData.Statistics.MaxValue)
}

func TestManyColumnsSpillWithinABatch(t *testing.T) {
	types := slices.Repeat([]vector.Type{vector.String.Type()}, 300)
	account := memory.NewAccount(memory.NewLimit(20 << 20))
	defer account.Close()
	w := &writing{t: t, r: start(t, 1, defaults(types), types).r}
	mem := account.NewConsumer("writer", func() error {
		_, err := w.Spill()
		return err
	})
	var err error
	w.Writer, err = New(defaults(types), types, mem, spill.NewStore([]string{t.TempDir()}))
	require.NoError(t, err)
	values, rows := make([]any, 2000), make([][]any, 2000)
	for i := range rows {
		values[i] = fmt.Sprintf("%040d", i)
		rows[i] = slices.Repeat(values[i:i+1], len(types))
	}
	column := vectortest.Flat(vectortest.Memory(t), types[0], values...)
	w.batch(&vector.Batch{Columns: slices.Repeat([]*vector.Vector{column}, len(types)), Rows: vector.All(len(rows))})
	requireRows(t, rows, w.end())
	require.Less(t, mem.Peak(), int64(24<<20))
}
