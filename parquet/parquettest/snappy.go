package parquettest

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/stretchr/testify/require"
)

// UseSnappyBlocks makes Write compress independent 64 KiB blocks until the test ends, as the Snappy library of Spark
// and of most other writers does. By default, arrow-go lets a back-reference reach through the whole page.
func UseSnappyBlocks(t testing.TB) {
	own, err := compress.GetCodec(compress.Codecs.Snappy)
	require.NoError(t, err)
	compress.RegisterCodec(compress.Codecs.Snappy, snappyBlocks{own})
	t.Cleanup(func() { compress.RegisterCodec(compress.Codecs.Snappy, own) })
}

type snappyBlocks struct{ compress.Codec }

func (c snappyBlocks) EncodeLevel(dst, src []byte, _ int) []byte { return c.Encode(dst, src) }

func (c snappyBlocks) Encode(dst, src []byte) []byte {
	dst = binary.AppendUvarint(dst[:0], uint64(len(src)))
	for block := range slices.Chunk(src, 64<<10) {
		encoded := c.Codec.Encode(nil, block)
		_, n := binary.Uvarint(encoded)
		dst = append(dst, encoded[n:]...)
	}
	return dst
}
