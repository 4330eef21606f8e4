package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"accel/memory"
	"accel/vector"
)

const (
	// BloomBlockBytes is the size of one block of a Bloom filter.
	BloomBlockBytes  = 32
	bloomHeaderBytes = 64
	// To look up at most maxBloomReads values, we read one block of the Bloom filter for each. For more
	// values, we read the whole filter at once.
	maxBloomReads = 8
)

// bloomSalts are the constants of the split block Bloom filter in Parquet's specification.
var bloomSalts = [8]uint32{
	0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
}

// BloomExcludes reports whether the Bloom filter of the current row group proves that the column has none of
// the values. The values must not be null.
func (c *Column) BloomExcludes(values []any) (bool, error) {
	l, f := c.flat(), c.file
	if l == nil || !l.exact {
		return false, nil
	}
	start, size, err := l.bloomFilter()
	if size == 0 {
		return false, err
	}
	if len(values) > maxBloomReads {
		if size > l.chunk.size {
			// The filter is larger than the column chunk, so it is cheaper to read the data itself.
			return false, nil
		}
		if _, err := f.view(&f.scratch.index, start, size, 0); err != nil {
			return false, err
		}
	}
	for _, value := range values {
		hash := l.bloomHash(value)
		number := int64(hash >> 32 * uint64(size/BloomBlockBytes) >> 32)
		block, err := f.view(&f.scratch.index, start+number*BloomBlockBytes, BloomBlockBytes, 0)
		if err != nil || blockHolds(block, uint32(hash)) {
			return false, err
		}
	}
	return true, nil
}

// bloomFilter returns the offset and size of the bit set of the chunk's Bloom filter. The size is 0 if the
// chunk has no filter that we can use.
func (l *leaf) bloomFilter() (start, size int64, err error) {
	f := l.file
	offset := l.chunk.bloomOffset
	if offset <= 0 || offset >= f.size {
		return 0, 0, nil
	}
	header, err := f.view(&f.scratch.index, offset, min(bloomHeaderBytes, f.size-offset), 0)
	t := thrift{data: header}
	t.fields(func(id int64, _ byte) bool {
		if id == 1 {
			size = int64(t.size())
			return true
		}
		// The other fields are Thrift unions for the algorithm, the hash and the compression. We support only
		// the first member of each: split block, xxHash and uncompressed.
		t.fields(func(choice int64, _ byte) bool {
			if choice != 1 {
				t.fail()
			}
			return false
		})
		return true
	})
	start = offset + int64(len(header)-len(t.data))
	if t.failed || size%BloomBlockBytes != 0 || !f.holds(start, size) {
		return 0, 0, err
	}
	return start, size, nil
}

// bloomHash hashes a value's PLAIN encoding. A value that is too large for the stored type is truncated. That
// is harmless: it cannot be in the column, and at worst the row group is not skipped.
func (l *leaf) bloomHash(value any) uint64 {
	if l.views {
		return xxhash.Sum64String(value.(string))
	}
	var plain [8]byte
	binary.LittleEndian.PutUint64(plain[:], uint64(integerOf(value)))
	return xxhash.Sum64(plain[:l.rawWidth])
}

// BloomInsert adds the hash of a value to the bit set of a Bloom filter.
func BloomInsert(bits []byte, hash uint64) {
	block := bits[hash>>32*uint64(len(bits)/BloomBlockBytes)>>32*BloomBlockBytes:]
	for i, salt := range bloomSalts {
		bit := uint32(hash) * salt >> 27
		block[4*i+int(bit/8)] |= 1 << (bit % 8)
	}
}

func blockHolds(block []byte, key uint32) bool {
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(key*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}

// DictionaryExcludes reports whether the dictionary of the current row group proves that the column has none
// of the values. That needs every data page to be dictionary-encoded. The values must not be null. The
// dictionary stays loaded for Read.
func (c *Column) DictionaryExcludes(values []any) (bool, error) {
	l := c.flat()
	if l == nil || !l.chunk.allDictEncoded {
		return false, nil
	}
	if err := l.loadDictionary(); err != nil || l.dictionary.id == 0 {
		return false, err
	}
	d := &l.dictionary
	switch d.Type.Layout() {
	case vector.LayoutInt32:
		return excludes(vector.Values[int32](&d.Vector), values, func(x *int32) int32 { return *x }), nil
	case vector.LayoutInt64:
		return excludes(vector.Values[int64](&d.Vector), values, func(x *int64) int64 { return *x }), nil
	case vector.LayoutView:
		return excludes(memory.Cast[vector.View](d.Data), values, (*vector.View).Text), nil
	}
	return false, nil
}

// MaySkipOtherZero reports whether Spark's reader might skip the current row group when it filters on a
// floating-point zero of the given sign, although the group holds the zero of the other sign. The two are
// equal in SQL, but parquet-mr's DictionaryFilter and BloomFilterImpl treat them as different values.
func (c *Column) MaySkipOtherZero(negative bool) (bool, error) {
	l := c.flat()
	if l == nil || l.out.Type.Kind != vector.Float32 && l.out.Type.Kind != vector.Float64 {
		return false, nil
	}
	if _, size, err := l.bloomFilter(); size > 0 || err != nil || !l.chunk.allDictEncoded {
		return size > 0, err
	}
	if err := l.loadDictionary(); err != nil || l.dictionary.id == 0 {
		return false, err
	}
	if d := &l.dictionary.Vector; d.Type.Kind == vector.Float32 {
		return hasOnlyOtherZero(vector.Values[uint32](d), uint32(vector.Bit(negative))<<31, 1<<31), nil
	}
	return hasOnlyOtherZero(memory.Cast[uint64](l.dictionary.Data), uint64(vector.Bit(negative))<<63, 1<<63), nil
}

func hasOnlyOtherZero[T uint32 | uint64](floats []T, zero, sign T) bool {
	return slices.Contains(floats, zero^sign) && !slices.Contains(floats, zero)
}

func excludes[Entry any, Key int32 | int64 | string](entries []Entry, values []any, key func(*Entry) Key) bool {
	sorted := make([]Key, len(values))
	for i, value := range values {
		sorted[i] = value.(Key)
	}
	slices.Sort(sorted)
	for i := range entries {
		if _, found := slices.BinarySearch(sorted, key(&entries[i])); found {
			return false
		}
	}
	return true
}
