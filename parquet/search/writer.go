package search

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"

	"google.golang.org/protobuf/proto"

	"accel/memory"
	"accel/proto/accelpb"
	"accel/vector"
)

const (
	// An entry's filters take at most this share of the data file's size. That leaves room within a fifth for the
	// checksums and the directory. The filters of a tiny file may still take leastBudget bytes.
	budgetShare, leastBudget = 0.175, 16 << 10
	// essentialShare is the most of that budget that the filters of the first priority get if there are others.
	essentialShare = 0.6
)

// ErrTooLarge reports a file with so many zones that a reader would refuse the entry's directory.
var ErrTooLarge = errors.New("the file has too many pages to index")

// Writer makes the entry of one file, from the values of its columns in the order of their rows.
type Writer struct {
	mem *memory.Consumer
	// bitsPerRow is the budget of all the filters together.
	bitsPerRow float64
	columns    []*ColumnWriter
	directory  accelpb.IndexDirectory
	// pending is the part of the entry that has not been taken, and size counts all its bytes so far.
	pending []byte
	size    int64
	// text holds a string while its grams are collected.
	text []byte
}

// NewWriter returns the writer for a file of this many bytes and rows. A reader must give the same identity of the file
// to Entry.Open. The writer's memory is freed with mem.
func NewWriter(mem *memory.Consumer, file string, bytes, rows int64) *Writer {
	w := &Writer{mem: mem, bitsPerRow: 8 * max(budgetShare*float64(bytes), leastBudget) / float64(max(rows, 1))}
	w.directory.File, w.directory.Salt = file, rand.Uint32()
	return w
}

// Column adds a column of a supported type, under the name by which queries will ask for it.
func (w *Writer) Column(name string, t vector.Type) (*ColumnWriter, error) {
	c := &ColumnWriter{writer: w}
	kinds := []kind{values}
	if t.Kind == vector.String {
		kinds = append(kinds, shortGrams, longGrams)
	}
	for _, of := range kinds {
		f := &filter{column: c, stored: &accelpb.IndexDirectory_Filter{Column: name, Terms: of}}
		if of != values {
			if err := extend(w.mem, &f.seen, len(gramSet{})); err != nil {
				return nil, err
			}
			clear(f.seen)
		}
		c.filters, w.directory.Filters = append(c.filters, f), append(w.directory.Filters, f.stored)
	}
	w.columns = append(w.columns, c)
	return c, nil
}

// Take returns the bytes of the entry that have been written since the last call. They lie in the writer's memory, and
// are valid until it is next used.
func (w *Writer) Take() []byte {
	taken := w.pending
	w.pending = w.pending[:0]
	return taken
}

// Finish writes the rest of the entry.
func (w *Writer) Finish() error {
	for _, c := range w.columns {
		if err := c.finish(); err != nil {
			return err
		}
	}
	stored, err := proto.Marshal(&w.directory)
	if err != nil {
		return err
	}
	if len(stored) > maxDirectoryBytes {
		return ErrTooLarge
	}
	for _, field := range []uint32{uint32(len(stored)), crc32.Checksum(stored, castagnoli), Version} {
		stored = binary.LittleEndian.AppendUint32(stored, field)
	}
	end, err := w.append(len(stored) + len(magic))
	copy(end, append(stored, magic...))
	return err
}

// append adds n bytes to the entry, and returns them for the caller to fill.
func (w *Writer) append(n int) ([]byte, error) {
	if err := extend(w.mem, &w.pending, n); err != nil {
		return nil, err
	}
	w.size += int64(n)
	return w.pending[len(w.pending)-n:], nil
}

// affordable returns the part of the bits that it wants which the budget allows a filter of some priority, judging by
// the rows so far.
func (w *Writer) affordable(of priority) float64 {
	var wanted [priorities]float64
	for _, c := range w.columns {
		for _, f := range c.filters {
			p, bits := f.demand()
			wanted[p] += bits * float64(f.written+len(f.terms)) / float64(max(c.row, 1))
		}
	}
	if wanted[textGrams]+wanted[identifierGrams] > 0 {
		others := min(wanted[textGrams]+wanted[identifierGrams], (1-essentialShare)*w.bitsPerRow)
		if allowed := w.bitsPerRow - others; wanted[essential] > allowed {
			if of == essential {
				return allowed / wanted[essential]
			}
			wanted[essential] = allowed
		}
	}
	left := w.bitsPerRow
	for _, earlier := range wanted[:of] {
		left = max(left-earlier, 0)
	}
	return min(left/wanted[of], 1)
}

// extend makes a slice longer by n elements with arbitrary values, and first reserves any memory that it needs.
func extend[T byte | uint64](mem *memory.Consumer, s *[]T, n int) error {
	length := len(*s) + n
	if length > cap(*s) {
		capacity := max(length, cap(*s)*3/2)
		if err := mem.Reserve(memory.Footprint(capacity * binary.Size(T(0)))); err != nil {
			return err
		}
		larger := memory.Make[T](mem, capacity)
		copy(larger, *s)
		memory.Free(mem, *s)
		*s = larger
	}
	*s = (*s)[:length]
	return nil
}
