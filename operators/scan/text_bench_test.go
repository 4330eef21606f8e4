package scan_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/parquet/parquettest"
	"accel/proto/accelpb"
	"accel/vector"
)

func BenchmarkText(b *testing.B) {
	long, text, double := vector.Int64.Type(), vector.String.Type(), vector.Float64.Type()
	moment := vector.Timestamp.Type()
	benchmarks := []struct {
		format  accelpb.TextScan_Format
		line    string
		types   []vector.Type
		options map[string]string
	}{{
		accelpb.TextScan_FORMAT_CSV,
		`%d,%d,2024-01-17T05:11:42.000Z,2024-01-17,view,/shop/%d,171.25,%d.125,DE,"seen, liked 8B3A17F0C2D94E65"`,
		[]vector.Type{long, long, moment, vector.Date.Type(), text, text, vector.DecimalOf(10, 2), double, text, text},
		map[string]string{
			"separator": "44", "quote": "34", "escape": "92", "most_bytes": "999", "most_fields": "99",
			"positions": "0 1 2 3 4 5 6 7 8 9", "timezone": "UTC", "nan_value": "NaN",
		},
	}, {
		accelpb.TextScan_FORMAT_JSON,
		`{"id":%d,"at":"2024-01-17T05:11:42.000Z","customer":{"id":%d,"name":"Zoë Smith-Jones"},` +
			`"items":[{"sku":"sku-%d","price":12.5},{"sku":"sku-7","price":%d.25}],"tags":["new","mobile"]}`,
		[]vector.Type{
			long, moment, vector.StructOf(long, text),
			vector.ListOf(vector.StructOf(text, double)), vector.ListOf(text),
		},
		map[string]string{
			"names": `["id","at","customer","items","tags","id","name","sku","price"]`, "corrupt_column": "-1",
			"timezone": "UTC",
		},
	}}
	for _, bench := range benchmarks {
		b.Run(bench.format.String(), func(b *testing.B) {
			var file []byte
			for i := range 200_000 {
				file = fmt.Appendf(file, bench.line+"\n", i, rand.IntN(1e6), rand.IntN(5000), rand.IntN(100))
			}
			f := newFixture(b, parquettest.Table{Types: bench.types, Names: make([]string, len(bench.types))})
			f.rel.Options, f.rel.Text = nil, &accelpb.TextScan{Format: bench.format, Options: bench.options}
			f.addLocal(file)
			start := cpuTime(b)
			for b.Loop() {
				exhaust(b, f.build(nil))
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N*len(file)), "cpu-ns/byte")
			require.Zero(b, f.Metrics["host_records"])
		})
	}
}
