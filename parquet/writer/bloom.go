package writer

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"accel/memory"
	"accel/parquet"
	"accel/proto/accelpb"
)

// bloomFilter is the split block Bloom filter of the chunk that a column is writing.
type bloomFilter struct {
	// size is the length of the bit set in bytes, or 0 if the column has no filter.
	size int
	bits []byte
}

func bloomFilterSize(options *accelpb.ParquetWrite, l *leaf) int {
	size, named := options.GetBloomFilterBytes()[strings.Join(l.names, ".")]
	// parquet-mr splits a setting's path at every dot, so no setting can name a field whose own name has one.
	if !named || slices.ContainsFunc(l.names, func(name string) bool { return strings.Contains(name, ".") }) {
		size = options.GetOtherBloomFilterBytes()
	}
	if l.physical == physicalBoolean || size <= 0 {
		return 0
	}
	return int(size) / parquet.BloomBlockBytes * parquet.BloomBlockBytes
}

// startBloomFilters gives each column that needs one an empty filter, for a new row group.
func (w *Writer) startBloomFilters() error {
	for _, c := range w.columns {
		if c.bloom.size > 0 && c.bloom.bits == nil {
			if err := w.mem.Reserve(memory.Footprint(c.bloom.size)); err != nil {
				return err
			}
			c.bloom.bits = memory.MakeZeroed[byte](w.mem, c.bloom.size)
		}
	}
	return nil
}

// fixedBytes is the memory that the writer holds however often it spills.
func (w *Writer) fixedBytes() int64 {
	total := zstdTableBytes[w.codec.level]
	for _, c := range w.columns {
		total += int64(len(c.bloom.bits))
	}
	return total
}

// addToBloomFilter adds values in the PLAIN encoding to the column's filter, if it has one.
func (c *column) addToBloomFilter(plain []byte) {
	if c.bloom.size == 0 {
		return
	}
	for len(plain) > 0 {
		start, end := 0, c.width
		if c.physical == physicalBytes {
			start, end = c.width, c.width+int(binary.LittleEndian.Uint32(plain))
		}
		parquet.BloomInsert(c.bloom.bits, xxhash.Sum64(plain[start:end]))
		plain = plain[end:]
	}
}

// endBloomFilter adds the chunk's filter to the page store, after all of the chunk's pages have ended. As in
// parquet-mr, a chunk whose dictionary has all its values gets no filter, since a reader can search the dictionary.
func (c *column) endBloomFilter() {
	isPlain := func(p page) bool { return p.encoding == encodingPlain }
	if c.bloom.bits != nil && slices.ContainsFunc(c.chunk.pages, isPlain) {
		header := &thrift{}
		header.fields(func() {
			header.int32(1, len(c.bloom.bits))
			// These are the unions for the algorithm, the hash and the compression. Each has only one member.
			for id := 2; id <= 4; id++ {
				header.object(id, func() { header.object(1, nil) })
			}
		})
		c.chunk.bloomFilter = c.w.pages.addPage(header.out, c.bloom.bits)
	}
	memory.Free(c.w.mem, c.bloom.bits)
	c.bloom.bits = nil
}
