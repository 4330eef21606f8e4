package sort

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"accel/sortkey"
	"accel/vector"
	"accel/vector/simd"
)

// entry stands for one row while it is sorted.
type entry struct {
	// word is the eight bytes of the row's key that are being sorted on, as a big-endian number.
	word uint64
	row  int32
}

const (
	entryBytes = 16
	// insertionRows is the number of rows up to which an insertion sort is faster than a radix pass.
	insertionRows = 24
)

// radixSorter is a stable, most-significant-digit radix sort of binary keys. It copies eight bytes of each key into the
// row's entry and sorts the entries by that word. Only rows whose words tie go on to the next eight bytes. Bits that
// all the rows of a group have in common are skipped.
type radixSorter struct {
	// keys are cut to sortkey.PrefixBytes, which bounds the depth of recursion. The field compare orders two rows by
	// their values, for keys that were cut short and are equal.
	keys    []vector.View
	compare func(i, j int) int
	// Once ctx is cancelled, the sorter leaves large groups unsorted so that it returns soon.
	ctx context.Context
	// addresses is scratch space.
	addresses *[128]uint64
}

// sort orders entries whose keys are all equal in their first depth bytes. scratch is as long as entries.
func (s radixSorter) sort(entries, scratch []entry, depth int) {
	if len(entries) < 2 || s.stopped(entries) {
		return
	}
	// No key is a prefix of another, so if one has ended they are all equal.
	if first := &s.keys[entries[0].row]; first.Len() <= depth {
		if sortkey.IsCut(first) {
			s.sortByValues(entries)
		}
		return
	}
	s.loadWords(entries, depth)
	s.sortWords(entries, scratch)
	for start, end := 0, 1; start < len(entries); start, end = end, end+1 {
		for end < len(entries) && entries[end].word == entries[start].word {
			end++
		}
		if end-start > 1 {
			next := depth + 8
			if end-start == len(entries) {
				next = s.commonPrefix(entries, next)
			}
			s.sort(entries[start:end], scratch[start:end], next)
		}
	}
}

// loadWords sets each entry's word to the bytes of its key from depth on. After the first pass the keys are scattered
// in memory, so it finds a block of them and starts to load them all before it reads any.
func (s radixSorter) loadWords(entries []entry, depth int) {
	for block := range slices.Chunk(entries, len(s.addresses)) {
		if depth > 0 {
			for i, e := range block {
				s.addresses[i] = s.keys[e.row].Tail + uint64(depth) // For a short key this is a harmless prefetch.
			}
			simd.PrefetchAddresses(s.addresses[:len(block)])
		}
		for i := range block {
			block[i].word = wordAt(s.keys[block[i].row].Bytes(), depth)
		}
	}
}

// commonPrefix returns a depth, no less than the given one, up to which the keys of all the entries are equal. It reads
// each key once, where sorting a long common prefix would read each key once for every eight bytes.
func (s radixSorter) commonPrefix(entries []entry, depth int) int {
	first := s.keys[entries[0].row].Bytes()
	end := len(first)
	for i := 1; i < len(entries) && end >= depth+8; i++ {
		key := s.keys[entries[i].row].Bytes()
		for end = min(end, len(key)); end >= depth+8 && string(key[depth:end]) != string(first[depth:end]); {
			end = depth + (end-depth)/2
		}
	}
	if end < depth+8 {
		return depth
	}
	return end
}

func (s radixSorter) sortByValues(entries []entry) {
	slices.SortFunc(entries, func(x, y entry) int {
		if s.ctx.Err() != nil {
			return 0
		}
		return cmp.Or(s.compare(int(x.row), int(y.row)), int(x.row-y.row))
	})
}

func (s radixSorter) stopped(group []entry) bool {
	return len(group) > vector.MaxRows && s.ctx.Err() != nil
}

// wordAt returns the eight bytes of key from depth on, padded with zeros.
func wordAt(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	var padded [8]byte
	copy(padded[:], key[depth:])
	return binary.BigEndian.Uint64(padded[:])
}

// sortWords sorts entries by their words. It does a counting sort on the highest eight bits in which the words differ,
// and then sorts each bucket in the same way.
func (s radixSorter) sortWords(entries, scratch []entry) {
	if len(entries) <= insertionRows {
		insertionSort(entries)
		return
	}
	if s.stopped(entries) {
		return
	}
	var varying uint64
	ascending := true
	for i := 1; i < len(entries); i++ {
		varying |= entries[i].word ^ entries[0].word
		ascending = ascending && entries[i-1].word <= entries[i].word
	}
	if ascending {
		return
	}
	shift := max(bits.Len64(varying)-8, 0)
	var ends [256]int32
	for _, e := range entries {
		ends[byte(e.word>>shift)]++
	}
	var total int32
	for digit, count := range ends {
		ends[digit] = total
		total += count
	}
	for _, e := range entries {
		digit := byte(e.word >> shift)
		scratch[ends[digit]] = e
		ends[digit]++
	}
	copy(entries, scratch)
	var start int32
	for _, end := range ends {
		if end-start > 1 && shift > 0 {
			s.sortWords(entries[start:end], scratch[start:end])
		}
		start = end
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
