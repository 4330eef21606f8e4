package search

import (
	"encoding/binary"
	"math"
	"slices"

	"accel/proto/accelpb"
	"accel/vector"
)

const (
	// A segment has as many buckets as make the lines of its first zone lineBytes wide. A zone whose lines would be
	// narrower than minLineBytes, and so would err too often, or wider than maxLineBytes, starts another segment.
	lineBytes, minLineBytes = 32, 8
	// A segment ends once it has this many bytes or zones.
	segmentBytes, segmentZones = 8 << 20, 1024
	// longString is the average length from which strings are taken for text, which is seldom looked up whole.
	longString = 48
	// With fewer bits for each term than leastBits, a filter would rule out too little, and the zone gets none.
	leastBits = 0.4
)

// priority is the order in which filters get their part of an entry's budget.
type priority int

const (
	essential priority = iota
	textGrams
	// identifierGrams are the long grams of strings that have one length and no space, such as UUIDs. They are nearly
	// all distinct, and so costly, and such a column is mostly searched for whole values.
	identifierGrams
	priorities
)

// gramSet has a bit for each term of a gram.
type gramSet [1 << gramBits / 64]uint64

// filter builds the Bloom filters for one kind of term in one column.
type filter struct {
	column *ColumnWriter
	stored *accelpb.IndexDirectory_Filter
	// terms are those of the current zone, and written counts those of earlier zones. Grams are listed only once, by
	// means of the bit set seen.
	terms, seen []uint64
	written     int
	// abandoned is set once the budget has had no room for identifierGrams, to save the work of collecting them.
	abandoned bool
	// segment is the current segment, or nil. lines has the Bloom filters of its zones, one after another.
	segment *accelpb.IndexDirectory_Segment
	lines   []byte
}

// demand returns the filter's priority, and the bits that it wants for each term. At 20 bits about one zone in 3,000
// seems to have a term that it lacks, at 10 bits one in 100, and at 6 bits one in 17, which is enough for long grams
// because a search needs several of them.
func (f *filter) demand() (priority, float64) {
	switch c, of := f.column, f.stored.GetTerms(); {
	case of == longGrams && c.stringBytes == c.strings*c.longest && !c.hasSpace:
		return identifierGrams, 6
	case of == longGrams:
		return textGrams, 6
	case of == shortGrams || c.stringBytes > c.strings*longString:
		return essential, 10
	}
	return essential, 20
}

func (f *filter) addValue(term uint64) error {
	n := len(f.terms)
	if err := extend(f.column.writer.mem, &f.terms, 1); err != nil {
		return err
	}
	f.terms[n] = term
	return nil
}

// addGrams adds the grams that start in the first count bytes of a text, which must have 7 bytes more.
func (f *filter) addGrams(text []byte, count int) error {
	n := len(f.terms)
	if err := extend(f.column.writer.mem, &f.terms, count); err != nil {
		return err
	}
	added, seen := f.terms[n:], (*gramSet)(f.seen)
	if f.stored.GetTerms() == shortGrams {
		f.terms = f.terms[:n+listRareNew(added, text, seen, gramShift(shortGrams))]
	} else {
		f.terms = f.terms[:n+listOftenNew(added, text, seen, gramShift(longGrams))]
	}
	return nil
}

// listRareNew takes len(into) grams of a text, and puts those that are not in seen there and at the start of into. It
// returns their number.
func listRareNew(into []uint64, text []byte, seen *gramSet, shift uint) (n int) {
	for i := range into {
		if term := gramTerm(text[i:i+8], shift); seen[term/64]>>(term%64)&1 == 0 {
			seen[term/64] |= 1 << (term % 64)
			into[n], n = term, n+1
		}
	}
	return n
}

// listOftenNew does the same without a branch. It has two loops, so that no store has to wait for a miss of the cache
// in order to know its address.
func listOftenNew(into []uint64, text []byte, seen *gramSet, shift uint) (n int) {
	for i := range into {
		term := gramTerm(text[i:i+8], shift)
		word := seen[term/64]
		into[i], seen[term/64] = term|^word>>(term%64)<<63, word|1<<(term%64)
	}
	for _, marked := range into {
		into[n] = marked &^ (1 << 63)
		n += int(marked >> 63)
	}
	return n
}

// endZone makes the Bloom filter of the current zone.
func (f *filter) endZone(rows uint32) error {
	if f.seen == nil {
		slices.Sort(f.terms)
		f.terms = slices.Compact(f.terms)
	} else {
		for _, term := range f.terms {
			f.seen[term/64] = 0
		}
	}
	size, probes := f.zoneSize()
	if !f.segmentTakes(size) {
		if err := f.endSegment(); err != nil {
			return err
		}
		f.segment = &accelpb.IndexDirectory_Segment{Buckets: uint32(max(size/lineBytes, 1))}
	}
	s, start := f.segment, len(f.lines)
	width := size / int(s.Buckets)
	s.Rows, s.Widths, s.Probes = append(s.Rows, rows), append(s.Widths, uint32(width)), append(s.Probes, probes)
	if err := extend(f.column.writer.mem, &f.lines, width*int(s.Buckets)); err != nil {
		return err
	}
	lines := f.lines[start:]
	clear(lines)
	for i := 0; width > 0 && i < len(f.terms); i++ {
		h := hashOf(f.terms[i])
		h.addTo(lines[h.bucket(s.Buckets)*width:][:width], probes)
	}
	f.written, f.terms = f.written+len(f.terms), f.terms[:0]
	return nil
}

// zoneSize returns the bytes and the probes of the current zone's Bloom filter.
func (f *filter) zoneSize() (size int, probes uint32) {
	if len(f.terms) == 0 {
		return 0, uint32(vector.Bit(!f.abandoned))
	}
	priority, bits := f.demand()
	if bits *= f.column.writer.affordable(priority); bits < leastBits {
		f.abandoned = priority == identifierGrams
		return 0, 0
	}
	probes = uint32(math.Round(bits * math.Ln2))
	return max(int(bits*float64(len(f.terms))/8), minLineBytes), min(max(probes, 1), maxProbes)
}

// segmentTakes reports whether the current segment can have another zone, with a Bloom filter of this size.
func (f *filter) segmentTakes(size int) bool {
	if f.segment == nil || len(f.segment.Rows) >= segmentZones || len(f.lines) >= segmentBytes {
		return false
	}
	width := size / int(f.segment.Buckets)
	return size == 0 || width >= minLineBytes && width <= maxLineBytes
}

// endSegment interleaves the lines of the current segment's zones, and writes them to the entry.
func (f *filter) endSegment() error {
	w, s := f.column.writer, f.segment
	if s == nil {
		return nil
	}
	s.Offset = uint64(w.size)
	size, buckets := bucketBytes(s), int(s.Buckets)
	out, err := w.append(size * buckets)
	if err != nil {
		return err
	}
	for number := range buckets {
		bucket, zones := out[number*size:][:0], f.lines
		for _, width := range s.Widths {
			bucket, zones = append(bucket, zones[number*int(width):][:width]...), zones[buckets*int(width):]
		}
		checksum := bucketChecksum(bucket, w.directory.GetSalt(), int64(s.Offset)+int64(number*size))
		binary.LittleEndian.PutUint32(out[(number+1)*size-checksumBytes:], checksum)
	}
	f.stored.Segments, f.segment, f.lines = append(f.stored.Segments, s), nil, f.lines[:0]
	return nil
}
