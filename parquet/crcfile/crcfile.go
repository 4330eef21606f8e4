// Package crcfile verifies reads of a local file against the checksum file that Hadoop keeps beside it.
//
// When Spark writes DIR/NAME to a local disk, Hadoop's ChecksumFileSystem also writes DIR/.NAME.crc:
//
//	"crc\0" | the size of a chunk, usually 512 | the CRC-32 of each chunk of NAME
//
// The numbers have four bytes each, and are big-endian. Spark checks them on every read, so Accel must too,
// or it would miss damage that Spark notices. Unlike Parquet's page checksums, which Spark does not verify by
// default, they also cover footers, indexes and page headers.
package crcfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	magic                 = "crc\x00"
	headerBytes, sumBytes = 8, 4
	// maxChunkBytes bounds the buffers that a checksum file can make us allocate.
	maxChunkBytes = 1 << 20
	// stepChunks is how many chunks (the spans that each have a checksum, usually 512 bytes) are read at a time: few
	// enough to be verified while they are in the CPU cache.
	stepChunks = 512
)

// ErrMismatch says that a file, or its checksum file, has changed since it was written.
var ErrMismatch = errors.New("the file does not match its .crc file")

// Reader reads a file and verifies every chunk that it touches. It is not safe for concurrent use.
type Reader struct {
	data, sums       *os.File
	size, chunkBytes int64
	// A checksum covers a whole chunk, but a read may start or end within one. The buffers before and after receive the
	// bytes of the first and the last chunk that the caller did not ask for.
	before, after []byte
	stored        [stepChunks * sumBytes]byte
	computed      [stepChunks]uint32
}

// Open returns a verifying reader of data, a file of the given size. It returns nil if there is no checksum file. As in
// Hadoop's ChecksumFSInputChecker, one that cannot be opened or has no valid header counts as absent.
func Open(data *os.File, size int64) (*Reader, error) {
	dir, name := filepath.Split(data.Name())
	sums, err := os.Open(dir + "." + name + ".crc")
	if err != nil {
		return nil, nil //nolint:nilerr // Hadoop ignores it too.
	}
	var header [headerBytes]byte
	if _, err := sums.ReadAt(header[:], 0); err != nil || string(header[:len(magic)]) != magic {
		return nil, sums.Close()
	}
	chunk := int64(binary.BigEndian.Uint32(header[len(magic):]))
	if chunk == 0 || chunk > maxChunkBytes {
		return nil, errors.Join(fmt.Errorf("%s has chunks of %d bytes", sums.Name(), chunk), sums.Close())
	}
	edges := make([]byte, 2*chunk)
	return &Reader{
		data: data, sums: sums, size: size, chunkBytes: chunk, before: edges[:chunk], after: edges[chunk:],
	}, nil
}

// Close closes the checksum file. The data file stays open.
func (r *Reader) Close() error { return r.sums.Close() }

// ReadAt implements io.ReaderAt, for ranges that lie within the file.
func (r *Reader) ReadAt(into []byte, offset int64) (done int, err error) {
	if offset < 0 || int64(len(into)) > r.size-offset {
		return 0, io.EOF
	}
	for done < len(into) {
		at := offset + int64(done)
		n := int(min(int64(len(into)-done), stepChunks*r.chunkBytes-at%r.chunkBytes))
		if err := r.step(into[done:done+n], at); err != nil {
			return done, err
		}
		done += n
	}
	return done, nil
}

// step reads a range that touches at most stepChunks checksummed chunks. The same system call also reads the rest of
// those chunks, so that they can be verified. For example, with 512-byte chunks, a read of the bytes 700 to 1600 puts
// 512 to 700 in r.before, and 1600 to 2048 in r.after.
func (r *Reader) step(into []byte, offset int64) error {
	end := offset + int64(len(into))
	first, last := offset/r.chunkBytes, (end-1)/r.chunkBytes
	before, after := r.before[:offset%r.chunkBytes], r.after[:min((last+1)*r.chunkBytes, r.size)-end]
	if err := r.readParts(first*r.chunkBytes, before, into, after); err != nil {
		return err
	}
	stored := r.stored[:(last-first+1)*sumBytes]
	if _, err := r.sums.ReadAt(stored, headerBytes+first*sumBytes); errors.Is(err, io.EOF) {
		return ErrMismatch
	} else if err != nil {
		return err
	}
	for i, sum := range r.sumsOf(before, into, after) {
		if sum != binary.BigEndian.Uint32(stored[i*sumBytes:]) {
			return fmt.Errorf("%w at offset %d", ErrMismatch, (first+int64(i))*r.chunkBytes)
		}
	}
	return nil
}

// readParts fills buffers from consecutive bytes of the file.
func (r *Reader) readParts(offset int64, parts ...[]byte) error {
	n, err := unix.Preadv(int(r.data.Fd()), parts, offset)
	if err != nil {
		n = 0
	}
	// If preadv was interrupted or read too little, ReadAt reads the rest or returns a proper error.
	for _, part := range parts {
		have := min(n, len(part))
		if _, err := r.data.ReadAt(part[have:], offset+int64(have)); err != nil {
			return err
		}
		n, offset = n-have, offset+int64(len(part))
	}
	return nil
}

// sumsOf returns the checksum of each chunk in the concatenation of the three byte slices.
func (r *Reader) sumsOf(before, middle, after []byte) []uint32 {
	chunk, sums := int(r.chunkBytes), r.computed[:0]
	if len(before) > 0 {
		if len(before)+len(middle) < chunk {
			return append(sums, sumOf(before, middle, after))
		}
		sums, middle = append(sums, sumOf(before, middle[:chunk-len(before)])), middle[chunk-len(before):]
	}
	whole := len(middle) / chunk
	sumChunks(r.computed[len(sums):][:whole], middle, chunk)
	sums = sums[:len(sums)+whole]
	if rest := middle[whole*chunk:]; len(rest) > 0 {
		sums = append(sums, sumOf(rest, after))
	}
	return sums
}

func sumOf(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return sum
}

// sumEachChunk is the portable version of sumChunks, which needs no assembly of ours.
func sumEachChunk(sums []uint32, data []byte, chunk int) {
	for i := range sums {
		sums[i] = crc32.ChecksumIEEE(data[i*chunk:][:chunk])
	}
}
