package search

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"google.golang.org/protobuf/proto"

	"accel/memory"
	"accel/parquet"
	"accel/proto/accelpb"
)

const (
	// tailBytes is the first read of an entry. It covers the directory for a data file of a few hundred megabytes.
	tailBytes         = 16 << 10
	maxDirectoryBytes = 16 << 20
	// maxSegmentBytes bounds the memory of a search. Only a single zone of very large values comes near it.
	maxSegmentBytes = 64 << 20
)

// These are the reasons for which an entry cannot be used.
var (
	ErrCorrupt = errors.New("the entry of the search index is corrupt")
	ErrNewer   = errors.New("the entry of the search index has a newer format")
	ErrStale   = errors.New("the entry of the search index was made from another file")
)

// Entry is the open entry of one data file.
type Entry struct {
	// BytesRead is the number of bytes that have been requested from the source.
	BytesRead int64
	// MergeGap is the largest gap between two buckets that is cheaper to read than to make a second request.
	MergeGap int

	source    parquet.Source
	size      int64
	mem       *memory.Consumer
	buffer    []byte
	directory accelpb.IndexDirectory
}

// NewEntry returns the entry that source holds in size bytes. Call Open first, and Close at the end.
func NewEntry(source parquet.Source, size int64, mem *memory.Consumer) *Entry {
	return &Entry{source: source, size: size, mem: mem}
}

// Open reads the directory, and checks that the entry was made from the given file. Nothing in the entry is trusted.
// Here and in the other methods, an error of the source or of a reservation is returned unchanged.
func (e *Entry) Open(file string) error {
	if e.size < trailerBytes {
		return ErrCorrupt
	}
	tail, err := e.readTail(min(e.size, tailBytes))
	if err != nil {
		return err
	}
	trailer, le := tail[len(tail)-trailerBytes:], binary.LittleEndian
	length, checksum, version := int64(le.Uint32(trailer)), le.Uint32(trailer[4:]), le.Uint32(trailer[8:])
	switch {
	case string(trailer[12:]) != magic || version < Version:
		return ErrCorrupt
	case version > Version:
		return ErrNewer
	case length > min(e.size-trailerBytes, maxDirectoryBytes):
		return ErrCorrupt
	case length+trailerBytes > int64(len(tail)):
		if tail, err = e.readTail(length + trailerBytes); err != nil {
			return err
		}
	}
	stored := tail[len(tail)-trailerBytes-int(length):][:length]
	if crc32.Checksum(stored, castagnoli) != checksum || proto.Unmarshal(stored, &e.directory) != nil || !e.isValid() {
		return ErrCorrupt
	}
	if e.directory.GetFile() != file {
		return ErrStale
	}
	return nil
}

// Close frees the entry's memory.
func (e *Entry) Close() {
	memory.Free(e.mem, e.buffer)
	e.buffer = nil
}

func (e *Entry) isValid() bool {
	for _, f := range e.directory.GetFilters() {
		for _, s := range f.GetSegments() {
			zones, buckets := len(s.GetRows()), uint64(s.GetBuckets())
			if zones == 0 || len(s.GetWidths()) != zones || len(s.GetProbes()) != zones || buckets == 0 ||
				slices.Max(s.GetWidths()) > maxLineBytes || slices.Max(s.GetProbes()) > maxProbes {
				return false
			}
			size := buckets * uint64(bucketBytes(s))
			if size > maxSegmentBytes || s.GetOffset() > uint64(e.size) || size > uint64(e.size)-s.GetOffset() {
				return false
			}
		}
	}
	return true
}

// Columns returns the names that the entry's columns were given when it was written.
func (e *Entry) Columns() (columns []string) {
	for _, f := range e.directory.GetFilters() {
		if f.GetTerms() == values {
			columns = append(columns, f.GetColumn())
		}
	}
	return columns
}

// Verify reads the whole entry, and checks all its checksums.
func (e *Entry) Verify() error {
	for _, f := range e.directory.GetFilters() {
		for _, s := range f.GetSegments() {
			all := make([]int, s.GetBuckets())
			for i := range all {
				all[i] = i
			}
			if _, err := e.readBuckets(s, all); err != nil {
				return err
			}
		}
	}
	return nil
}

// Rows returns those of the wanted rows of the file that may satisfy a query. columns has the name of each of the
// query's columns. A column that the entry lacks rules out nothing.
func (e *Entry) Rows(q *Query, columns []string, wanted parquet.RowRanges) (_ parquet.RowRanges, err error) {
	switch {
	case q == nil || len(wanted) == 0:
		return wanted, nil
	case q.parts == nil:
		return e.lookUp(q, columns[q.column], wanted)
	case !q.either:
		for i := 0; err == nil && i < len(q.parts); i++ {
			wanted, err = e.Rows(q.parts[i], columns, wanted)
		}
		return wanted, err
	}
	left := wanted
	for _, part := range q.parts {
		found, err := e.Rows(part, columns, left)
		if err != nil {
			return nil, err
		}
		left = left.Without(found)
	}
	return wanted.Without(left), nil
}

func (e *Entry) lookUp(q *Query, column string, wanted parquet.RowRanges) (parquet.RowRanges, error) {
	at := slices.IndexFunc(e.directory.GetFilters(), func(f *accelpb.IndexDirectory_Filter) bool {
		return f.GetColumn() == column && f.GetTerms() == q.kind
	})
	if at < 0 {
		return wanted, nil
	}
	hashes := make([]hash, len(q.terms))
	for i, term := range q.terms {
		hashes[i] = hashOf(term)
	}
	slices.Sort(hashes)
	var ruledOut parquet.RowRanges
	var first int64
	for _, s := range e.directory.GetFilters()[at].GetSegments() {
		row := first
		for _, rows := range s.GetRows() {
			first += int64(rows)
		}
		if !wanted.Overlaps(row, first) {
			continue
		}
		matches, err := e.matchingZones(s, hashes, q.either)
		if err != nil {
			return nil, err
		}
		for zone, rows := range s.GetRows() {
			if !matches[zone] {
				ruledOut = ruledOut.With(row, row+int64(rows))
			}
			row += int64(rows)
		}
	}
	return wanted.Without(ruledOut), nil
}

// matchingZones tells for each zone of a segment whether it may have all the terms, or else one of them. Their hashes
// must be sorted.
func (e *Entry) matchingZones(s *accelpb.IndexDirectory_Segment, hashes []hash, either bool) ([]bool, error) {
	numbers := make([]int, len(hashes))
	for i, h := range hashes {
		numbers[i] = h.bucket(s.GetBuckets())
	}
	buckets, err := e.readBuckets(s, numbers)
	if err != nil {
		return nil, err
	}
	matches := slices.Repeat([]bool{!either}, len(s.GetRows()))
	for i, lines := range buckets {
		for zone, width := range s.GetWidths() {
			if matches[zone] != either {
				matches[zone] = hashes[i].mayBeIn(lines[:width], s.GetProbes()[zone])
			}
			lines = lines[width:]
		}
	}
	return matches, nil
}

// readBuckets returns the verified lines of a segment's buckets, whose numbers are in ascending order and may repeat.
// They are valid until the next read.
func (e *Entry) readBuckets(s *accelpb.IndexDirectory_Segment, numbers []int) ([][]byte, error) {
	size, total := bucketBytes(s), 0
	offsetOf := func(number int) int64 { return int64(s.GetOffset()) + int64(number*size) }
	var spans []parquet.Span
	ends := make([]int, len(numbers))
	for i, number := range numbers {
		more := size
		if i > 0 && (number-numbers[i-1]-1)*size <= e.MergeGap {
			more *= number - numbers[i-1]
		} else {
			spans = append(spans, parquet.Span{Offset: offsetOf(number)})
		}
		spans[len(spans)-1].Length += int64(more)
		total += more
		ends[i] = total
	}
	data, err := e.read(spans, total)
	if err != nil {
		return nil, err
	}
	buckets := make([][]byte, len(numbers))
	for i, end := range ends {
		buckets[i] = data[end-size : end-checksumBytes]
		stored := binary.LittleEndian.Uint32(data[end-checksumBytes:])
		if stored != bucketChecksum(buckets[i], e.directory.GetSalt(), offsetOf(numbers[i])) {
			return nil, ErrCorrupt
		}
	}
	return buckets, nil
}

func (e *Entry) readTail(n int64) ([]byte, error) {
	return e.read([]parquet.Span{{Offset: e.size - n, Length: n}}, int(n))
}

// read returns the bytes of the spans, one after another. total is the sum of their lengths.
func (e *Entry) read(spans []parquet.Span, total int) ([]byte, error) {
	e.buffer = e.buffer[:0]
	if err := extend(e.mem, &e.buffer, total); err != nil {
		return nil, err
	}
	ranges, rest := make([]parquet.Range, len(spans)), e.buffer
	for i, span := range spans {
		ranges[i], rest = parquet.Range{Offset: span.Offset, Into: rest[:span.Length]}, rest[span.Length:]
	}
	e.BytesRead += int64(total)
	return e.buffer, e.source.ReadRanges(ranges)
}
