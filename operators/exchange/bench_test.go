package exchange

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// replay yields the same batches several times.
type replay struct {
	batches []*vector.Batch
	left    int
}

func (r *replay) Close() {}

func (r *replay) Next() (*vector.Batch, error) {
	if r.left--; r.left < 0 {
		return nil, nil
	}
	return r.batches[r.left%len(r.batches)], nil
}

func BenchmarkShuffle(b *testing.B) {
	const distinctBatches, batches = 64, 512
	words, key := strings.Fields("the quick final deposits sleep among regular pending accounts"), int64(0)
	types := []vector.Type{
		vector.Int64.Type(), vector.Int64.Type(), vector.DecimalOf(12, 2),
		vector.Date.Type(), vector.String.Type(), vector.String.Type(),
	}
	word := func() string { return words[rand.IntN(len(words))] + " " }
	var data []*vector.Batch
	for range distinctBatches {
		builders := vector.NewBuilders(vectortest.Memory(b), types)
		for range vector.MaxRows {
			key += rand.Int64N(2)
			comment := word() + word() + word() + word()
			row := []any{key, rand.Int64N(2e6), rand.Int64N(1e7), 8000 + rand.Int32N(2500), word(), comment}
			for i, value := range row {
				builders[i].AppendValue(value)
			}
		}
		data = append(data, &vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(vector.MaxRows)})
	}
	for name, columns := range map[string]int{"numbers": 4, "categories": 5, "text": 6} {
		rel := exchangeOf(substrait.Hash, 200, types[:columns])
		rel.Keys = substrait.Fields(types[:1])
		perRow := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batches*vector.MaxRows), "ns/row")
		}
		b.Run(name+"/write", func(b *testing.B) {
			for b.Loop() {
				r := optest.NewRun(b, 1, optest.Unlimited)
				_, err := write(r, rel, &replay{data, batches})
				require.NoError(b, err)
				b.ReportMetric(float64(r.Metrics["bytes_written"])/(batches*vector.MaxRows), "bytes/row")
			}
			perRow(b)
		})
		b.Run(name+"/read", func(b *testing.B) {
			r := optest.NewRun(b, 1, optest.Unlimited)
			blocks, err := write(r, rel, &replay{data, batches})
			require.NoError(b, err)
			for b.Loop() {
				reader := open(r, rel.Schema, blocks...)
				for batch, err := reader.Next(); batch != nil || err != nil; batch, err = reader.Next() {
					require.NoError(b, err)
				}
			}
			perRow(b)
		})
	}
}
