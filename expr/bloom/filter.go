package bloom

import (
	"encoding/binary"
	"math"

	"accel/vector/murmur3"
)

// Shape describes a filter in one of Spark's two formats: version 1 (BloomFilterImpl), or from Spark 4.1 on, version 2
// (BloomFilterImplV2).
//
// A serialized filter starts with 32-bit integers: the version, the number of hash functions, in version 2 the seed,
// and the number of 64-bit words of bits that follow. All numbers are big-endian.
type Shape struct {
	Version, Hashes, Seed, Words uint32
}

// Header returns the bytes that come before the words.
func (s Shape) Header() (header []byte) {
	fields := []uint32{s.Version, s.Hashes, s.Seed, s.Words}
	if s.Version == 1 {
		fields = []uint32{s.Version, s.Hashes, s.Words}
	}
	for _, field := range fields {
		header = binary.BigEndian.AppendUint32(header, field)
	}
	return header
}

// parse splits a serialized filter into its shape and its words. It fails for an unknown version.
func parse(filter []byte) (s Shape, words []byte, ok bool) {
	field := func(i int) uint32 { return binary.BigEndian.Uint32(filter[4*i:]) }
	switch {
	case len(filter) > 12 && field(0) == 1:
		s, words = Shape{Version: 1, Hashes: field(1), Words: field(2)}, filter[12:]
	case len(filter) > 16 && field(0) == 2:
		s, words = Shape{Version: 2, Hashes: field(1), Seed: field(2), Words: field(3)}, filter[16:]
	}
	return s, words, len(words) > 0 && len(words) == 8*int(s.Words)
}

// Probe steps through the bits that stand for one item. Call Next once for each of the filter's hash functions.
type Probe struct {
	at, step int64
	size     uint64
	// wrap is 32 in version 1, which computes with 32-bit integers, and otherwise 0.
	wrap uint8
}

// Probe starts on the bits of an item.
func (s Shape) Probe(item int64) Probe {
	first := murmur3.Int64(item, s.Seed)
	p := Probe{at: int64(int32(first)), step: int64(int32(murmur3.Int64(item, first))), size: 64 * uint64(s.Words)}
	if s.Version == 1 {
		p.wrap = 32
	} else {
		p.at *= math.MaxInt32
	}
	return p
}

// Next returns the number of the item's next bit.
func (p *Probe) Next() uint64 {
	p.at = (p.at + p.step) << p.wrap >> p.wrap
	return uint64(p.at^p.at>>63) % p.size
}
