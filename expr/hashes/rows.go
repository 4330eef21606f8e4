// Package hashes implements hash and xxhash64, which hash any number of values, and the digests of binary values such
// as md5 (Spark's hash.scala).
package hashes

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"accel/expr"
	"accel/memory"
	"accel/vector"
	"accel/vector/murmur3"
	"accel/vector/order"
)

func init() {
	expr.Register(rowHash("hash", "int", murmur3.Update), rowHash("xxhash64", "bigint", updateXX))
	expr.DeclareOptions("seed", "hash", "xxhash64")
}

// rowHash declares a hash of several arguments. As in Spark's HashExpression, the hash starts as the seed (the option
// "seed"), and the hash of each non-null argument is the seed for the next.
func rowHash[H uint32 | uint64](
	name, result string, update func(hashes []H, v *vector.Vector, rows []int32),
) expr.Function {
	return expr.Function{
		Name: name, Signature: "any, any... -> " + result, Nulls: expr.SeesNulls,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			seed, err := strconv.ParseInt(b.Options["seed"], 10, 64)
			if err != nil {
				return nil, errors.New("the plan does not give its seed")
			}
			var hashes []H
			return expr.Kernel(func(inv *expr.Invocation) error {
				rows := inv.Rows.Positions()
				hashes = memory.Resize(b.Memory, hashes, len(rows))
				vector.Fill(hashes, H(seed))
				for _, arg := range inv.Args {
					update(hashes, arg, rows)
				}
				out := expr.Result[H](inv)
				for i, row := range rows {
					out[row] = hashes[i]
				}
				return nil
			}), nil
		},
	}
}

func updateXX(hashes []uint64, v *vector.Vector, rows []int32) {
	var buffer [vector.MaxRows]int32
	values, at := v, rows
	if v.Form == vector.Dictionary && v.Nulls == nil && len(rows) <= len(buffer) {
		values, at = v.Dict, buffer[:len(rows)]
		for i, row := range rows {
			at[i] = vector.Values[int32](v)[row]
		}
	}
	layout, nulls := v.Type.Layout(), values.Nulls
	switch {
	case layout == vector.LayoutInt32 && values.Form == vector.Flat:
		words := vector.Values[uint32](values)
		for i, row := range at {
			if nulls == nil || !nulls[row] {
				hashes[i] = xx32(words[row], hashes[i])
			}
		}
	case layout == vector.LayoutInt64 && values.Form == vector.Flat:
		words := vector.Values[uint64](values)
		for i, row := range at {
			if nulls == nil || !nulls[row] {
				hashes[i] = xx64(words[row], hashes[i])
			}
		}
	case layout == vector.LayoutFloat64 && values.Form == vector.Flat:
		floats := vector.Values[float64](values)
		for i, row := range at {
			if nulls == nil || !nulls[row] {
				hashes[i] = xx64(math.Float64bits(order.NormalizeFloat(floats[row])), hashes[i])
			}
		}
	case layout == vector.LayoutView && values.Form == vector.Flat:
		views := vector.Values[vector.View](values)
		for i, row := range at {
			if nulls == nil || !nulls[row] {
				hashes[i] = xxBytes(views[row].Bytes(), hashes[i])
			}
		}
	default:
		for i, row := range rows {
			hashes[i] = xxValue(v, int(row), hashes[i])
		}
	}
}

// xxValue hashes one value of any type. As in Spark's HashExpression, a null leaves the seed unchanged, and
// floats are normalized so that -0.0 hashes like 0.0.
func xxValue(v *vector.Vector, row int, seed uint64) uint64 {
	switch {
	case v.IsNull(row):
		return seed
	case v.Form == vector.Dictionary:
		return xxValue(v.Dict, int(vector.Values[int32](v)[row]), seed)
	case v.Form == vector.Narrow:
		return xxDecimal(vector.Int128Of(vector.Values[int64](v)[row]), seed)
	case v.Form == vector.Constant:
		row = 0
	}
	first, count := row, 1
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		return xx32(uint32(vector.Values[int8](v)[row]), seed)
	case vector.LayoutInt16:
		return xx32(uint32(vector.Values[int16](v)[row]), seed)
	case vector.LayoutInt32:
		return xx32(vector.Values[uint32](v)[row], seed)
	case vector.LayoutInt64:
		return xx64(vector.Values[uint64](v)[row], seed)
	case vector.LayoutInt128:
		return xxDecimal(vector.Values[vector.Int128](v)[row], seed)
	case vector.LayoutFloat32:
		return xx32(math.Float32bits(order.NormalizeFloat(vector.Values[float32](v)[row])), seed)
	case vector.LayoutFloat64:
		return xx64(math.Float64bits(order.NormalizeFloat(vector.Values[float64](v)[row])), seed)
	case vector.LayoutView:
		return xxBytes(vector.Values[vector.View](v)[row].Bytes(), seed)
	case vector.LayoutSpan:
		span := vector.Values[vector.Span](v)[row]
		first, count = int(span.Offset), int(span.Len)
	}
	for i := first; i < first+count; i++ {
		for _, child := range v.Children {
			seed = xxValue(child, i, seed)
		}
	}
	return seed
}

// xxDecimal hashes a decimal of more than 18 digits as Spark's HashExpression does, by the bytes of
// BigInteger.toByteArray: the shortest big-endian two's complement form of the unscaled value.
func xxDecimal(x vector.Int128, seed uint64) uint64 {
	var buffer [16]byte
	bytes := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer[:0], uint64(x.Hi)), x.Lo)
	for len(bytes) > 1 && int8(bytes[0]) == int8(bytes[1])>>7 {
		bytes = bytes[1:]
	}
	return xxBytes(bytes, seed)
}

// xxBytes hashes short values itself, because the library's only seeded hash buffers its input first.
func xxBytes(bytes []byte, seed uint64) uint64 {
	if len(bytes) >= stripe {
		return xxLibrary(bytes, seed)
	}
	h := seed + prime5 + uint64(len(bytes))
	for ; len(bytes) >= 8; bytes = bytes[8:] {
		h = mix64(h, binary.LittleEndian.Uint64(bytes))
	}
	if len(bytes) >= 4 {
		h, bytes = mix32(h, binary.LittleEndian.Uint32(bytes)), bytes[4:]
	}
	for _, b := range bytes {
		h = bits.RotateLeft64(h^uint64(b)*prime5, 11) * prime1
	}
	return avalanche(h)
}

func xxLibrary(bytes []byte, seed uint64) uint64 {
	var digest xxhash.Digest
	digest.ResetWithSeed(seed)
	_, _ = digest.Write(bytes)
	return digest.Sum64()
}

// The constants of the XXH64 algorithm.
const (
	stripe = 32
	prime1 = 0x9e3779b185ebca87
	prime2 = 0xc2b2ae3d27d4eb4f
	prime3 = 0x165667b19e3779f9
	prime4 = 0x85ebca77c2b2ae63
	prime5 = 0x27d4eb2f165667c5
)

// xx32 and xx64 give the same hash as xxBytes does for the little-endian bytes of x, but faster.
func xx32(x uint32, seed uint64) uint64 { return avalanche(mix32(seed+prime5+4, x)) }
func xx64(x, seed uint64) uint64        { return avalanche(mix64(seed+prime5+8, x)) }

func mix32(h uint64, x uint32) uint64 {
	return bits.RotateLeft64(h^uint64(x)*prime1, 23)*prime2 + prime3
}

func mix64(h, x uint64) uint64 {
	return bits.RotateLeft64(h^bits.RotateLeft64(x*prime2, 31)*prime1, 27)*prime1 + prime4
}

func avalanche(h uint64) uint64 {
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}
