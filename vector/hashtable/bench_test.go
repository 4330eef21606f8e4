package hashtable_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/vectortest"
)

func BenchmarkInsert(b *testing.B) {
	const batches = 256
	long, text := vector.Int64.Type(), vector.String.Type()
	for _, c := range []struct {
		name  string
		types []vector.Type
		value func(x int64) any
	}{
		{"dense", []vector.Type{long}, func(x int64) any { return x }},
		{"inline", []vector.Type{long, long}, func(x int64) any { return x }},
		{"tagged", []vector.Type{text}, func(x int64) any { return fmt.Sprint("Customer#", x) }},
	} {
		for _, distinct := range []int64{1000, 1 << 20} {
			b.Run(fmt.Sprint(c.name, "/", distinct), func(b *testing.B) {
				r, mem, input := rand.New(rand.NewPCG(1, 0)), vectortest.Memory(b), [][]*vector.Vector{}
				values, ids := make([]any, vector.MaxRows), make([]int32, vector.MaxRows)
				for range batches {
					for i := range values {
						values[i] = c.value(r.Int64N(distinct))
					}
					column := vectortest.Flat(mem, c.types[0], values...)
					input = append(input, []*vector.Vector{column, column}[:len(c.types)])
				}
				table := hashtable.New(mem, c.types)
				for b.Loop() {
					for _, keys := range input {
						table.Insert(keys, vector.All(len(ids)), ids)
					}
					table.Free()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batches*len(ids)), "ns/row")
			})
		}
	}
}
