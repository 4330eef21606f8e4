// Package bloom implements might_contain (Spark's BloomFilterMightContain), which probes the Bloom filters that Spark
// builds as runtime filters for joins. It probes the serialized form that bloom_filter_agg writes, without decoding it.
package bloom

import (
	"encoding/binary"
	"math"

	"accel/expr"
	"accel/vector"
	"accel/vector/murmur3"
)

func init() {
	expr.Register(expr.Function{
		Name: "might_contain", Signature: "binary, bigint -> boolean", Bind: expr.Stateless(expr.Kernel(mightContain)),
	})
}

// A serialized filter starts with four 32-bit integers: the version, the number of hash functions, the seed, and the
// number of 64-bit words of bits that follow. All numbers are big-endian.
const version, headerSize = 2, 16

func mightContain(inv *expr.Invocation) error {
	filters, items := expr.Arg[vector.View](inv, 0), expr.Arg[int64](inv, 1)
	return expr.EachRow(inv, func(row int32) (bool, expr.Outcome) {
		return probe(filters.Ref(row).Bytes(), items.At(row))
	})
}

// probe matches Spark's BloomFilterImplV2. It leaves filters of any other version to Spark.
func probe(filter []byte, item int64) (bool, expr.Outcome) {
	field := func(i int) uint32 { return binary.BigEndian.Uint32(filter[4*i:]) }
	if len(filter) <= headerSize || field(0) != version || len(filter) != headerSize+8*int(field(3)) {
		return false, expr.Unsure
	}
	words, size := filter[headerSize:], 64*uint64(field(3))
	first := murmur3.Int64(item, field(2))
	at, step := int64(int32(first))*math.MaxInt32, int64(int32(murmur3.Int64(item, first)))
	for range int32(field(1)) {
		at += step
		if bit := uint64(at^at>>63) % size; words[bit/8^7]>>(bit%8)&1 == 0 {
			return false, expr.OK
		}
	}
	return true, expr.OK
}
