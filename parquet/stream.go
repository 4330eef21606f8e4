package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"accel/parquet/snappy"
)

const (
	// streamBytes is how much of a page is read or decompressed at a time.
	streamBytes = 512 << 10
	// maxZstdWindow limits the history that a Zstandard stream keeps on Go's heap, where no reservation covers it.
	maxZstdWindow = 8 << 20
)

var errNoStream = errors.New("the page cannot be decompressed in parts")

// pageStream decompresses one very large page incrementally, using little memory. If that fails at any point, it
// decompresses the whole page in the usual way. Streaming therefore never rejects a page that is valid.
type pageStream struct {
	pages  *pages
	header header
	// done is the number of decompressed bytes that pageStream.fill has returned so far.
	done    int
	stored  storedReader
	decoder io.Reader
	zstd    *zstd.Decoder
	// The fields in and out are the input and output buffers for Snappy. The field unread is the end of the output that
	// has not been returned yet.
	in, out, unread []byte
	whole           []byte
}

// storedReader is an io.Reader of a page's compressed bytes. It keeps its own error in err, apart from those of the
// decompressor, because a failed read, or a failed spill that the read caused, does not mean that the page is bad.
type storedReader struct {
	file        *File
	readBuffer  extent
	offset, end int64
	err         error
}

// peek returns the next n bytes, or fewer at the end of the page, without consuming them.
func (r *storedReader) peek(n int) (data []byte) {
	size := min(int64(n), r.end-r.offset)
	if r.err == nil {
		data, r.err = r.file.view(&r.readBuffer, r.offset, size, min(2*streamBytes, r.end-r.offset)-size)
	}
	return data
}

func (r *storedReader) Read(into []byte) (int, error) {
	most := min(len(into), streamBytes)
	if held := int(r.readBuffer.end() - r.offset); held > 0 {
		most = min(most, held)
	}
	n := copy(into, r.peek(most))
	if r.offset += int64(n); n == 0 && len(into) > 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (p *pages) stream(h *header) *pageStream {
	return &pageStream{pages: p, header: *h, stored: storedReader{file: p.file, offset: h.body, end: h.end()}}
}

// fill reads the next len(into) decompressed bytes. In a v2 page, one call must not cover both levels and
// values, because only the values are compressed.
func (s *pageStream) fill(into []byte) error {
	if len(into) > s.header.decodedSize-s.done {
		return refuse("the page at offset %d ends too soon", s.header.body)
	}
	if s.whole == nil {
		err := s.decode(into)
		if s.stored.err != nil {
			return s.stored.err
		}
		if err != nil {
			s.close()
			if err := s.pages.load(&s.header, &s.whole); err != nil {
				return err
			}
		}
	}
	if s.whole != nil {
		copy(into, s.whole[s.done:])
	}
	s.done += len(into)
	return nil
}

func (s *pageStream) decode(into []byte) (err error) {
	h, codec := &s.header, s.pages.codec
	switch {
	case len(into) == 0:
		return nil
	case s.done < h.repBytes+h.defBytes || h.uncompressed || codec == compress.Codecs.Uncompressed:
		_, err = io.ReadFull(&s.stored, into)
		return err
	case codec == compress.Codecs.Snappy:
		return s.decodeSnappy(into)
	case s.decoder != nil:
	case codec == compress.Codecs.Gzip:
		s.decoder, err = gzip.NewReader(&s.stored)
	case codec == compress.Codecs.Zstd:
		s.zstd, err = zstd.NewReader(&s.stored,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		s.decoder = s.zstd
	default:
		return errNoStream
	}
	if err == nil {
		_, err = io.ReadFull(s.decoder, into)
	}
	return err
}

// decodeSnappy decompresses Snappy incrementally, although the format has no streaming mode. It relies on the
// encoder having compressed independent 64 KiB blocks (see snappy.Blocks). It takes a few whole blocks, puts
// their decompressed length in front, and decodes that as a complete Snappy buffer.
func (s *pageStream) decodeSnappy(into []byte) error {
	f, stored := s.pages.file, &s.stored
	if s.out == nil {
		_, n := binary.Uvarint(stored.peek(binary.MaxVarintLen32))
		if n <= 0 {
			return errNoStream
		}
		stored.offset += int64(n)
		s.in, s.out = f.allocate(streamBytes), f.allocate(streamBytes)
	}
	for done := 0; done < len(into); {
		if len(s.unread) == 0 {
			elements := stored.peek(streamBytes - binary.MaxVarintLen32)
			encoded, decoded := snappy.Blocks(elements, streamBytes, s.header.decodedSize-s.done-done)
			if decoded == 0 {
				return errNoStream
			}
			s.in = append(binary.AppendUvarint(s.in[:0], uint64(decoded)), elements[:encoded]...)
			s.unread = s.out[:decoded]
			if err := snappy.Decode(s.unread, s.in); err != nil {
				return err
			}
			stored.offset += int64(encoded)
		}
		n := copy(into[done:], s.unread)
		done, s.unread = done+n, s.unread[n:]
	}
	return nil
}

func (s *pageStream) close() {
	if s.zstd != nil {
		s.zstd.Close()
	}
	s.zstd, s.decoder = nil, nil
	for _, buffer := range []*[]byte{&s.stored.readBuffer.data, &s.in, &s.out, &s.whole} {
		s.pages.file.freeBuffer(buffer)
	}
}
