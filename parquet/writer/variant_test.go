package writer

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/parquet/shredding"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/vector"
	"accel/vector/variant"
	"accel/vector/vectortest"
)

func boxed(b *variant.Builder) []any {
	value, metadata := b.Result()
	return []any{string(value), string(metadata)}
}

// randomObject has its rare field last, where rebuilding puts it, so its bytes survive shredding.
func randomObject(r *rand.Rand) any {
	if r.IntN(10) == 0 {
		return nil
	}
	var b variant.Builder
	object := b.Open()
	b.Field([]byte("list"))
	array := b.Open()
	for range r.IntN(4) {
		b.Element()
		b.Integer(r.Int64() >> r.IntN(64))
	}
	b.CloseArray(array)
	b.Field(fmt.Append(nil, "rare", r.IntN(100)))
	b.String(fmt.Append(nil, r.Int64()>>r.IntN(64)))
	b.CloseObject(object)
	return boxed(&b)
}

// The batches have any size and form, the row groups are smaller than the sample, and the writer spills at any moment.
func TestShreddedValuesAreRebuiltAsTheyWere(t *testing.T) {
	types := []vector.Type{vector.Variant.Type(), vector.Int64.Type()}
	options := defaults(types)
	options.GroupRows = 1500
	options.VariantShredding = &accelpb.ParquetWrite_VariantShredding{MaxColumns: 9, MaxDepth: 9}
	w, err := NewShredding(options, types, vectortest.Memory(t), spill.NewStore([]string{t.TempDir()}))
	require.NoError(t, err)
	defer w.Close()
	r, mem := rand.New(rand.NewPCG(1, 1)), vectortest.Memory(t)
	for _, count := range []int{sampleRows + 3000, 40, sampleRows} {
		var file []byte
		drain := func() {
			for buffer := make([]byte, 9000); ; {
				if r.IntN(3) == 0 {
					_, err := w.Spill()
					require.NoError(t, err)
				}
				if !w.Ready() {
					return
				}
				n, err := w.Read(buffer)
				require.NoError(t, err)
				file = append(file, buffer[:n]...)
			}
		}
		rows := make([][]any, count)
		for i := range rows {
			rows[i] = []any{randomObject(r), int64(i)}
		}
		for rest := rows; len(rest) > 0; mem.FreeAll() {
			n := min(len(rest), 1+r.IntN(1<<r.IntN(11)))
			batch := vectortest.Batch(r, mem, types, rest[:n])
			for positions := batch.Positions(); len(positions) > 0; drain() {
				taken, err := w.Write(batch.Columns, positions)
				require.NoError(t, err)
				positions = positions[taken:]
			}
			rest = rest[n:]
		}
		written, err := w.EndFile()
		require.NoError(t, err)
		require.EqualValues(t, count, written)
		drain()
		require.Equal(t, rows, rebuilt(t, file))
	}
}

// rebuilt reads a file with arrow-go, and joins the columns of its first field into VARIANT values.
func rebuilt(t *testing.T, file []byte) [][]any {
	table, err := parquettest.Read(file)
	require.NoError(t, err)
	schema, err := shredding.SchemaOf(table.Types[0])
	require.NoError(t, err)
	require.Equal(t, [][]byte{[]byte("list")}, schema.Keys)
	stored := vector.NewBuilder(vectortest.Memory(t), schema.Type)
	g := shredding.Group{Schema: schema, Vector: &stored.Vector}
	for i, row := range table.Rows {
		if stored.AppendValue(row[0]); row[0] != nil {
			var b variant.Builder
			metadata, _ := variant.MetadataOf(variant.BytesAt(g.Metadata(), i))
			g.Rebuild(&b, i, &metadata)
			row[0] = boxed(&b)
		}
	}
	return table.Rows
}
