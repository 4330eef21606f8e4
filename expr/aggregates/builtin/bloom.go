package builtin

import (
	"errors"
	"math"
	"slices"

	"accel/expr/aggregates"
	"accel/expr/bloom"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "bloom_filter_agg", Arguments: "integer, items, bits",
		Options:          "version",
		SerializedBuffer: true, Bind: bindBloom,
		Summary: "The Bloom filter that Spark builds as a runtime filter. Only without GROUP BY.",
	})
}

var errBloomShape = errors.New("bloom_filter_agg cannot merge a filter of another version or size")

// bloomFilter follows Spark's BloomFilterAggregate. The buffer and the result have the same format: see bloom.Shape.
type bloomFilter struct {
	shape  bloom.Shape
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
	shape := bloom.Shape{Version: 2, Hashes: uint32(hashes), Words: uint32(words)}
	if b.Options["version"] == "1" {
		shape.Version = 1
	}
	f := &bloomFilter{shape: shape, words: aggregates.NewFixedState[uint64](b, words), header: shape.Header()}
	if b.Merging {
		b.EachValue(func(_, _ int32, buffer []byte) error { return f.merge(buffer) })
	} else {
		x := b.Argument(0)
		known := b.NonNull(x)
		b.OnUpdate(func() error { f.add(x.Int64s(), known.Rows); return nil })
	}
	buffer := aggregates.SerializedBuffer(func(int32) int { return len(f.header) + 8*words }, f.write)
	emit := func(out *vector.Builder, groups []int32) error {
		if slices.Max(f.words.Values) == 0 {
			out.Constant(nil, len(groups))
			return nil
		}
		return buffer[0].Emit(out, groups)
	}
	return aggregates.Outputs{Buffer: buffer, Result: aggregates.Output{Type: buffer[0].Type, Emit: emit}}, nil
}

func (f *bloomFilter) add(values []int64, rows []int32) {
	words := f.words.Values
	for _, row := range rows {
		bits := f.shape.Probe(values[row])
		for range f.shape.Hashes {
			bit := bits.Next()
			words[bit/64] |= 1 << (bit % 64)
		}
	}
}

func (f *bloomFilter) merge(buffer []byte) error {
	if len(buffer) != len(f.header)+8*len(f.words.Values) || !slices.Equal(buffer[:len(f.header)], f.header) {
		return errBloomShape
	}
	for i := range f.words.Values {
		f.words.Values[i] |= be.Uint64(buffer[len(f.header)+8*i:])
	}
	return nil
}

func (f *bloomFilter) write(buf []byte, _ int32) []byte {
	buf = append(buf, f.header...)
	for _, word := range f.words.Values {
		buf = be.AppendUint64(buf, word)
	}
	return buf
}
