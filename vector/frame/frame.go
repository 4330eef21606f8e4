// Package frame serializes batches for shuffles, broadcasts and spills. A frame is one serialized batch.
//
// A frame starts with its own size and depends on no other frame, so streams of frames can be concatenated. It does not
// record its column types; the reader must know them. The encoder picks an encoding for each column from its data. The
// plugin has a second reader and writer of this format, in Scala, which must be kept in step.
//
// In the grammar below, "|" separates consecutive parts, and a number in brackets is a size in bytes. Fixed-size
// numbers are little-endian, and the others are signed varints. An empty sequence of values takes no bytes.
//
//	frame     version (2) | rows (2) | body size (4) | CRC32C of body (4) | CRC32C of these 12 (4) | columns
//	column    0 if no row is null, 2 if all are, or 1 and a bit per row | values of the rows that are not null
//	values    booleans, integers, floats   integers (a float's bits)
//	          wide decimals                0 and integers, or 1 and the low and the high words as integers
//	          strings                      0 | texts of all the values, or
//	                                       size of a dictionary | texts of its entries | indices as integers
//	          lists, maps                  number of elements | lengths as integers | a column per child
//	          structs                      a column per field, with all the rows
//	texts     number of bytes | lengths as integers | size of a prefix that all share | that prefix |
//	          size of the rest after S2 compression, or 0 if uncompressed | the rest of each
//	integers  bit width (1) | base | the low 32 bits or fewer of each value - base | any higher bits of each, or
//	          254 | the first value | the differences between neighbours as integers, or
//	          255 | the values in full
//
// For example, the int column 10, null, 13, 11 is the five bytes 1, 0b0010 (row 1 is null), 2 (bit width), 20 (the
// varint for base 10) and 0b01_11_00 (the offsets 0, 3 and 1, from the low bits up).
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"accel/memory"
	"accel/vector"
)

const (
	// HeaderSize is the size of a frame's header, which is all that Size needs to read.
	HeaderSize = 16

	version = 1
	// maxSize bounds a frame's bytes, and the string bytes and the elements of each of its columns.
	maxSize = math.MaxInt32 - HeaderSize

	noNulls, someNulls, onlyNulls = 0, 1, 2

	tagDelta = 254
	tagPlain = 255
)

var (
	// ErrCorrupt is wrapped by every error about a frame's contents.
	ErrCorrupt = errors.New("corrupt frame")
	// ErrTooLarge is the only error that encoding can return.
	ErrTooLarge = errors.New("a batch of more than 2 GiB cannot be stored")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	le         = binary.LittleEndian
)

// Size checks the header that data starts with, and returns the size of its whole frame.
func Size(data []byte) (int, error) {
	if len(data) < HeaderSize {
		return 0, corrupt("its header is cut short")
	}
	if crc32.Checksum(data[:12], castagnoli) != le.Uint32(data[12:]) {
		return 0, corrupt("its header fails its checksum")
	}
	if v := le.Uint16(data); v != version {
		return 0, corrupt(fmt.Sprintf("it has version %d, not %d", v, version))
	}
	size := HeaderSize + int(le.Uint32(data[4:]))
	if rows := Rows(data); rows == 0 || rows > vector.MaxRows || size > maxSize {
		return 0, corrupt("its size is out of range")
	}
	return size, nil
}

// Rows is the number of rows in a frame whose header Size has accepted.
func Rows(data []byte) int { return int(le.Uint16(data[2:])) }

// writeHeader fills in the header of a frame whose body has been written.
func writeHeader(frame []byte, rows int) {
	le.PutUint16(frame, version)
	le.PutUint16(frame[2:], uint16(rows))
	le.PutUint32(frame[4:], uint32(len(frame)-HeaderSize))
	le.PutUint32(frame[8:], crc32.Checksum(frame[HeaderSize:], castagnoli))
	le.PutUint32(frame[12:], crc32.Checksum(frame[:12], castagnoli))
}

func corrupt(why string) error { return fmt.Errorf("%w: %s", ErrCorrupt, why) }

// temporary allocates n uninitialized elements, which are valid until the arena is reset. It rounds the size up to
// whole cache lines, so that the next allocation is aligned too.
func temporary[T any](arena *memory.Arena, n int) []T {
	return memory.Cast[T](arena.Alloc((n*sizeOf[T]() + 64) &^ 63))[:n]
}
