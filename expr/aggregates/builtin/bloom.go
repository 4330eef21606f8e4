package builtin

import (
	"errors"
	"math"
	"slices"

	"accel/expr/aggregates"
	"accel/vector"
	"accel/vector/murmur3"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "bloom_filter_agg", Arguments: "integer, items, bits", SerializedBuffer: true, Bind: bindBloom,
		Summary: "The Bloom filter (version 2) that Spark builds as a runtime filter. Only without GROUP BY.",
	})
}

const bloomVersion, bloomHeaderSize = 2, 16

var errBloomShape = errors.New("bloom_filter_agg cannot merge a filter of another version or size")

// bloom follows Spark's BloomFilterImplV2. The buffer and the result have the same big-endian format: four int32s
// (the version, the number of hash functions, the seed and the number of words), and then the 64-bit words of the
// bit array.
type bloom struct {
	hashes int
	words  *aggregates.FixedState[uint64]
	header []byte
}

func bindBloom(b *aggregates.Binder) (aggregates.Outputs, error) {
	args := b.OriginalArgs()
	if len(args) != 3 || !isIntegral(args[0].Type()) || !b.Config().Ungrouped {
		return b.Unsupported()
	}
	items, bits := positiveLiteral(args[1]), positiveLiteral(args[2])
	if items == 0 || bits == 0 || bits/8 > aggregates.MaxGroupBytes/2 {
		return b.Unsupported()
	}
	words := int(bits+63) / 64
	hashes := max(1, int(math.Round(float64(bits)/float64(items)*math.Ln2)))
	f := &bloom{hashes: hashes, words: aggregates.NewFixedState[uint64](b, words)}
	for _, field := range []int{bloomVersion, f.hashes, 0, words} {
		f.header = be.AppendUint32(f.header, uint32(field))
	}
	if b.Merging {
		b.EachValue(func(_, _ int32, buffer []byte) error { return f.merge(buffer) })
	} else {
		x := b.Argument(0)
		known := b.NonNull(x)
		b.OnUpdate(func() error { f.add(x.Int64s(), known.Rows); return nil })
	}
	buffer := aggregates.SerializedBuffer(func(int32) int { return bloomHeaderSize + 8*words }, f.write)
	emit := func(out *vector.Builder, groups []int32) error {
		if slices.Max(f.words.Values) == 0 {
			out.Constant(nil, len(groups))
			return nil
		}
		return buffer[0].Emit(out, groups)
	}
	return aggregates.Outputs{Buffer: buffer, Result: aggregates.Output{Type: buffer[0].Type, Emit: emit}}, nil
}

func (f *bloom) add(values []int64, rows []int32) {
	words := f.words.Values
	size := uint64(64 * len(words))
	for _, row := range rows {
		first := murmur3.Int64(values[row], 0)
		probe, step := int64(int32(first))*math.MaxInt32, int64(int32(murmur3.Int64(values[row], first)))
		for range f.hashes {
			probe += step
			bit := uint64(probe^probe>>63) % size
			words[bit/64] |= 1 << (bit % 64)
		}
	}
}

func (f *bloom) merge(buffer []byte) error {
	if len(buffer) != bloomHeaderSize+8*len(f.words.Values) || !slices.Equal(buffer[:bloomHeaderSize], f.header) {
		return errBloomShape
	}
	for i := range f.words.Values {
		f.words.Values[i] |= be.Uint64(buffer[bloomHeaderSize+8*i:])
	}
	return nil
}

func (f *bloom) write(buf []byte, _ int32) []byte {
	buf = append(buf, f.header...)
	for _, word := range f.words.Values {
		buf = be.AppendUint64(buf, word)
	}
	return buf
}
