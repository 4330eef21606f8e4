// Package bloom implements might_contain (Spark's BloomFilterMightContain), which probes the Bloom filters that Spark
// builds as runtime filters for joins. It probes the serialized form that bloom_filter_agg writes, without decoding it.
package bloom

import (
	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{
		Name: "might_contain", Signature: "binary, bigint -> boolean", Bind: expr.Stateless(expr.Kernel(mightContain)),
	})
}

func mightContain(inv *expr.Invocation) error {
	filters, items := expr.Arg[vector.View](inv, 0), expr.Arg[int64](inv, 1)
	return expr.EachRow(inv, func(row int32) (bool, expr.Outcome) {
		return probe(filters.Ref(row).Bytes(), items.At(row))
	})
}

// probe leaves a filter of an unknown version to Spark.
func probe(filter []byte, item int64) (bool, expr.Outcome) {
	shape, words, ok := parse(filter)
	if !ok {
		return false, expr.Unsure
	}
	bits := shape.Probe(item)
	for range int32(shape.Hashes) {
		if bit := bits.Next(); words[bit/8^7]>>(bit%8)&1 == 0 {
			return false, expr.OK
		}
	}
	return true, expr.OK
}
