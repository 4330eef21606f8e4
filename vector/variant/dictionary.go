package variant

import (
	"hash/maphash"
	"slices"
	"unicode/utf8"

	"accel/vector"
)

var seed = maphash.MakeSeed()

// dictionary numbers the keys of one value in the order in which they first occur, and encodes them as its metadata.
//
// The values of a column tend to have the same keys in the same order. So the keys of earlier values are kept as a
// guess at the keys to come, and a key that was guessed costs one comparison.
type dictionary struct {
	// n is the number of keys that the current value has used. The entries after those are the guess.
	n       int
	entries []entry
	text    []byte
	// buckets is a hash table of chains. Each holds the id of its latest entry plus one, or 0 if it is empty.
	buckets []int32
	// encoded is the metadata of the first encodedKeys entries, or is empty.
	encoded     []byte
	encodedKeys int
}

type entry struct {
	start, end int32
	// next is what the entry's bucket held before it.
	next int32
	hash uint32
	// prefix orders keys as CompareKeys does, unless they start with the same seven bytes.
	prefix uint64
}

func (d *dictionary) key(id int) []byte { return d.text[d.entries[id].start:d.entries[id].end] }

// id returns the id of a key, which it adds if it is new. It fails if the key is not valid UTF-8, or does not fit.
func (d *dictionary) id(key []byte) (_ int, ok bool) {
	if d.n < len(d.entries) && string(d.key(d.n)) == string(key) {
		d.n++
		return d.n - 1, true
	}
	if len(d.buckets) <= d.n {
		d.rehash(max(256, 4*len(d.buckets)))
	}
	hash := uint32(maphash.Bytes(seed, key))
	for next := *d.bucket(hash); next != 0; next = d.entries[next-1].next {
		if id := int(next - 1); id < d.n && d.entries[id].hash == hash && string(d.key(id)) == string(key) {
			return id, true
		}
	}
	d.dropGuess()
	if !utf8.Valid(key) || len(d.text)+len(key)+4*d.n > MaxBytes {
		return 0, false
	}
	added := entry{start: int32(len(d.text)), end: int32(len(d.text) + len(key)), next: *d.bucket(hash), hash: hash}
	for i, c := range key[:min(len(key), 7)] {
		added.prefix |= uint64(rankOf(c)) << (9 * (6 - i))
	}
	d.entries, d.text = append(d.entries, added), append(d.text, key...)
	d.n++
	*d.bucket(hash) = int32(d.n)
	return d.n - 1, true
}

func (d *dictionary) bucket(hash uint32) *int32 { return &d.buckets[int(hash)&(len(d.buckets)-1)] }

func (d *dictionary) rehash(buckets int) {
	d.buckets = make([]int32, buckets)
	for id := range d.entries {
		bucket := d.bucket(d.entries[id].hash)
		d.entries[id].next, *bucket = *bucket, int32(id+1)
	}
}

// dropGuess removes the entries that the current value has not used. Each is in its turn the head of its chain.
func (d *dictionary) dropGuess() {
	for id := len(d.entries) - 1; id >= d.n; id-- {
		e := &d.entries[id]
		*d.bucket(e.hash), d.text = e.next, d.text[:e.start]
	}
	if d.entries = d.entries[:d.n]; d.encodedKeys > d.n {
		d.encoded = d.encoded[:0]
	}
}

// compare is CompareKeys for two ids.
func (d *dictionary) compare(a, b int32) int {
	if x, y := d.entries[a].prefix, d.entries[b].prefix; x != y {
		return 1 - 2*vector.Bit(x < y)
	}
	return CompareKeys(d.key(int(a)), d.key(int(b)))
}

// metadata encodes the keys of the current value. The result is valid until the next call.
func (d *dictionary) metadata() []byte {
	if len(d.encoded) > 0 && d.encodedKeys == d.n {
		return d.encoded
	}
	size := 0
	if d.n > 0 {
		size = int(d.entries[d.n-1].end)
	}
	width := widthFor(max(size, d.n))
	out := append(slices.Grow(d.encoded[:0], vector.InlineLen), byte(version|(width-1)<<6))
	out = appendUnsigned(out, d.n, width)
	for _, e := range d.entries[:d.n] {
		out = appendUnsigned(out, int(e.start), width)
	}
	d.encoded, d.encodedKeys = append(appendUnsigned(out, size, width), d.text[:size]...), d.n
	return d.encoded
}
