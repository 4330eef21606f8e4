// Package search writes and reads the entries of a search index. An entry tells which rows of one Parquet file may have
// a value, or may contain a text. It can be wrong only by keeping too many rows.
//
// The rows of each indexed column are divided into zones, usually one for each of its pages. A zone has a Bloom filter
// for each kind of term: whole values, and in a string every run of 3 bytes and of 6 bytes (the grams). A zone can hold
// "timeout" only if it has "timeou" and "imeout", and "tim" to "out".
//
// A search would make a read for each zone if the filters lay one after another. So the filters of many zones, a
// segment, are cut into the same number of lines and interleaved. All the bits of a term lie in one line, and a single
// read of a bucket then answers for all the zones:
//
//	            zone 0   zone 1       zone 2
//	bucket 0    line     line         line     checksum
//	bucket 1    line     line         line     checksum     <- "timeou"
//	bucket 2    line     line         line     checksum
//
// docs/search-index.md specifies the format.
package search

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/cespare/xxhash/v2"

	"accel/proto/accelpb"
	"accel/vector"
)

const (
	// Version is that of the format. It changes with the layout, and with the way in which terms are made or hashed.
	Version = 1
	magic   = "ACSI"
	// An entry ends in the length of its directory, the directory's checksum, the version and the magic number.
	trailerBytes  = 16
	checksumBytes = 4
	// maxLineBytes and maxProbes limit a zone's width and its number of probes.
	maxLineBytes, maxProbes = 256, 10

	// Edge stands for the start or the end of a string, in the text that is given to Containing.
	Edge = "\x00"
	// A gram becomes a term of gramBits bits. Grams that share a term are rare beside the filters' own errors.
	gramBits = 24
)

// kind is a kind of term.
type kind = accelpb.IndexDirectory_Terms

const (
	values     = accelpb.IndexDirectory_TERMS_VALUES
	shortGrams = accelpb.IndexDirectory_TERMS_SHORT_GRAMS
	longGrams  = accelpb.IndexDirectory_TERMS_LONG_GRAMS
)

var gramBytes = [...]int{shortGrams: 3, longGrams: 6}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Supports reports whether values of a type can be indexed. Two such values are equal only if their bytes are.
func Supports(t vector.Type) bool {
	switch t.Kind {
	case vector.String, vector.Binary, vector.Int8, vector.Int16, vector.Int32, vector.Int64, vector.Decimal,
		vector.Date, vector.Timestamp, vector.TimestampNTZ:
		return true
	}
	return false
}

// valueTerm returns the term of a boxed value of a supported type.
func valueTerm(value any) uint64 {
	switch value := value.(type) {
	case int8:
		return uint64(value)
	case int16:
		return uint64(value)
	case int32:
		return uint64(value)
	case int64:
		return uint64(value)
	case vector.Int128:
		return value.Lo
	}
	return xxhash.Sum64String(value.(string))
}

// termAt returns the same as valueTerm, for a row that vector.Vector.Resolve has returned.
func termAt(v *vector.Vector, row int) uint64 {
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		return uint64(vector.Values[int8](v)[row])
	case vector.LayoutInt16:
		return uint64(vector.Values[int16](v)[row])
	case vector.LayoutInt32:
		return uint64(vector.Values[int32](v)[row])
	case vector.LayoutInt64:
		return uint64(vector.Values[int64](v)[row])
	case vector.LayoutInt128:
		return v.Int128At(row).Lo
	}
	return xxhash.Sum64(vector.Values[vector.View](v)[row].Bytes())
}

// gramTerm returns the term of the gram with which a text starts. The text must have 8 bytes, of which shift is the
// number of bits that are not in the gram.
func gramTerm(text []byte, shift uint) uint64 {
	return binary.LittleEndian.Uint64(text) << (shift & 63) * 0x9e3779b97f4a7c15 >> (64 - gramBits)
}

func gramShift(of kind) uint { return uint(64 - 8*gramBytes[of]) }

// foldCase lowers the ASCII letters of a text, whose length must be a multiple of 8.
func foldCase(text []byte) {
	const each, high = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word &^ high
		upper := (low + (0x80-'A')*each) &^ (low + (0x7f-'Z')*each) &^ word & high
		binary.LittleEndian.PutUint64(text, word|upper>>2)
	}
}

// hash is a term after mixing. Its upper half chooses the bucket, and its lower half the bits in a line.
type hash uint64

// hashOf is the finalizer of SplitMix64.
func hashOf(term uint64) hash {
	term += 0x9e3779b97f4a7c15
	term = (term ^ term>>30) * 0xbf58476d1ce4e5b9
	term = (term ^ term>>27) * 0x94d049bb133111eb
	return hash(term ^ term>>31)
}

func (h hash) bucket(buckets uint32) int { return int(uint64(h) >> 32 * uint64(buckets) >> 32) }

// probe returns the next of a term's bits in a line, and the state from which to get the one after it.
func probe(state uint32, line []byte) (bit, next uint32) {
	return uint32(uint64(state) * uint64(8*len(line)) >> 32), state*0x915f77f5 + 1
}

func (h hash) addTo(line []byte, probes uint32) {
	for bit, state := uint32(0), uint32(h); probes > 0; probes-- {
		bit, state = probe(state, line)
		line[bit/8] |= 1 << (bit % 8)
	}
}

func (h hash) mayBeIn(line []byte, probes uint32) bool {
	for bit, state := uint32(0), uint32(h); probes > 0; probes-- {
		if bit, state = probe(state, line); len(line) == 0 || line[bit/8]>>(bit%8)&1 == 0 {
			return false
		}
	}
	return true
}

// bucketChecksum covers the lines of a bucket, and also ties them to their entry and to their place in it.
func bucketChecksum(lines []byte, salt uint32, offset int64) uint32 {
	return crc32.Update(salt^uint32(offset), castagnoli, lines)
}

// bucketBytes returns the size of each bucket of a segment, with its checksum.
func bucketBytes(s *accelpb.IndexDirectory_Segment) int {
	size := checksumBytes
	for _, width := range s.GetWidths() {
		size += int(width)
	}
	return size
}
