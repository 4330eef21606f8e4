package writer

import (
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"accel/memory"
)

type codec struct {
	id compress.Compression
	compress.Codec
	level zstd.EncoderLevel
	// uncharged is the memory of the compressor that has not been charged to the writer yet.
	uncharged int64
}

var codecs = map[string]compress.Compression{
	"UNCOMPRESSED": compress.Codecs.Uncompressed, "SNAPPY": compress.Codecs.Snappy, "GZIP": compress.Codecs.Gzip,
	"ZSTD": compress.Codecs.Zstd, "LZ4_RAW": compress.Codecs.Lz4Raw,
}

// zstdEncoders has a pool for each of the library's four levels.
var zstdEncoders [zstd.SpeedBestCompression + 1]sync.Pool

// zstdTableBytes has the memory that the encoders of the slower levels take on Go's heap.
var zstdTableBytes = map[zstd.EncoderLevel]int64{
	zstd.SpeedBetterCompression: 8 << 20, zstd.SpeedBestCompression: 40 << 20,
}

// zstdEncoder takes an encoder from its pool. As in Spark's files, a frame has no checksum of its own, which every
// reader would have to compute again.
func zstdEncoder(level zstd.EncoderLevel) *zstd.Encoder {
	if encoder, ok := zstdEncoders[level].Get().(*zstd.Encoder); ok {
		return encoder
	}
	encoder, _ := zstd.NewWriter(nil, // It fails only for invalid options.
		zstd.WithEncoderLevel(level), zstd.WithWindowSize(zstdWindow), zstd.WithEncoderCRC(false),
		zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true))
	return encoder
}

// zstdWindow covers a page of twice the default size.
const zstdWindow = 2 << 20

// codecNamed takes a level of Zstandard, or 0 for the fastest. That takes two thirds of the default level's time, and
// on lineitem its output is 7% larger than Spark's.
func codecNamed(name string, zstdLevel int) (codec, error) {
	id, ok := codecs[name]
	if !ok {
		return codec{}, fmt.Errorf("the codec %s is not supported by the native Parquet writer", name)
	}
	library, err := compress.GetCodec(id)
	c := codec{id: id, Codec: library}
	if id == compress.Codecs.Zstd {
		c.level = zstd.EncoderLevelFromZstd(zstdLevel)
		c.uncharged = zstdTableBytes[c.level]
	}
	return c, err
}

// compress compresses a page's body. The result is valid until the next call.
func (w *Writer) compress(body []byte) []byte {
	if w.codec.id == compress.Codecs.Uncompressed {
		return body
	}
	w.compressed = memory.Resize(w.mem, w.compressed, int(w.codec.CompressBound(int64(len(body)))))
	switch w.codec.id {
	case compress.Codecs.Snappy:
		// On TPC-H's lineitem, this encoder is 1.8 times as fast as the one that arrow-go uses, and its
		// output is still 1% smaller than Spark's.
		return s2.EncodeSnappy(w.compressed, body)
	case compress.Codecs.Zstd:
		encoder := zstdEncoder(w.codec.level)
		defer zstdEncoders[w.codec.level].Put(encoder)
		return encoder.EncodeAll(body, w.compressed[:0])
	default:
		return w.codec.Encode(w.compressed, body)
	}
}
