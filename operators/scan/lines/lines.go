// Package lines cuts a split of a text file into records, as Hadoop's LineRecordReader does.
//
// A line ends in "\n", "\r\n" or "\r". A split owns the lines that start after its first byte and no later than one
// past its last, and the first split also owns the first line. So a reader skips to the first line end, and finishes
// its last line beyond the end of its split:
//
//	file     aaa\nbbb\nccc\nddd\n
//	splits   [ aaa, bbb )[ ccc, ddd )
package lines

import (
	"bytes"
	"errors"

	"accel/expr/record"
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

const (
	// BlockBytes is how much is read at once. A block and the rows made from it fit in the processor's cache.
	BlockBytes = 512 << 10
	// overshoot is how much is read past the end of a split, in the hope that the last line ends there.
	overshoot = 16 << 10
)

var (
	// ErrTooLong is the error for a record of more than record.MaxBytes.
	ErrTooLong = errors.New("a record is longer than 8 MiB")
	// ErrUnclear is the error for a multi-line file in which the end of a record is in doubt.
	ErrUnclear = errors.New("the end of a multi-line record is unclear")
)

// Split is a byte range of a file.
type Split struct {
	// ReadAt fills a buffer from an offset in the file.
	ReadAt               func(into []byte, offset int64) error
	Start, End, FileSize int64
	// If Quoting is not nil, the split is a whole multi-line CSV file.
	Quoting *Quoting
}

// Reader reads the records of one split.
type Reader struct {
	split Split
	mem   *memory.Consumer
	// buffer holds the file's bytes from offset on, and marks has their line ends. The next record starts at pos.
	buffer []byte
	marks  simd.Marks
	offset int64
	pos    int
	// first is the position in the buffer of the latest block.
	first   int
	started bool
	block   record.Block
	// lineEnd is the line end of a multi-line file, once it is known.
	lineEnd string
	// BytesRead counts the bytes that have been read from the file.
	BytesRead int64
}

// NewReader returns a reader whose buffers belong to mem.
func NewReader(split Split, mem *memory.Consumer) *Reader {
	return &Reader{split: split, mem: mem, offset: split.Start}
}

// Next returns up to n records, which are valid until the next call. It returns nil at the end.
func (r *Reader) Next(n int) (*record.Block, error) {
	if !r.started {
		if err := r.start(); err != nil {
			return nil, err
		}
	}
	// Refilling early avoids a small batch at the end of each block.
	for refill := len(r.buffer)-r.pos < r.pos-r.first && !r.pastSplit(len(r.buffer)); ; refill = true {
		if refill && !r.atEOF() {
			if err := r.fill(); err != nil {
				return nil, err
			}
		}
		if err := r.cut(n); len(r.block.Spans) > 0 {
			return &r.block, nil
		} else if err != nil || r.atEOF() || r.pastSplit(r.pos) {
			return nil, err
		}
	}
}

// start moves past the byte-order mark, or past the line that belongs to the previous split.
func (r *Reader) start() error {
	r.started = true
	for {
		if err := r.fill(); err != nil {
			return err
		}
		if r.split.Start == 0 {
			r.pos = len(r.buffer) - len(bytes.TrimPrefix(r.buffer, []byte("\ufeff")))
			return nil
		}
		if _, next, found := r.endOfLine(0); found {
			r.pos = next
			return nil
		}
	}
}

func (r *Reader) atEOF() bool { return r.offset+int64(len(r.buffer)) >= r.split.FileSize }

// pastSplit reports whether a line that starts at this position in the buffer belongs to a later split.
func (r *Reader) pastSplit(pos int) bool { return r.offset+int64(pos) > r.split.End }

// fill drops the bytes before pos, and reads more.
func (r *Reader) fill() error {
	kept := copy(r.buffer, r.buffer[r.pos:])
	if kept > record.MaxBytes {
		return ErrTooLong
	}
	r.offset, r.pos, r.first = r.offset+int64(r.pos), 0, 0
	from := r.offset + int64(kept)
	wanted := min(int64(BlockBytes-kept), r.split.End+overshoot-from)
	// The buffer doubles for a long record, until that is known to be too long.
	wanted = min(max(wanted, int64(kept), overshoot), int64(record.MaxBytes+1-kept))
	n := int(max(min(wanted, r.split.FileSize-from), 0))
	if kept+n > cap(r.buffer) {
		if err := r.mem.Reserve(memory.Footprint(kept+n) * 9 / 8); err != nil {
			return err
		}
	}
	r.buffer = memory.Grow(r.mem, r.buffer[:kept], kept+n)
	if n > 0 {
		if err := r.split.ReadAt(r.buffer[kept:], from); err != nil {
			return err
		}
	}
	r.BytesRead += int64(n)
	r.marks = memory.Resize(r.mem, r.marks, simd.MarksLen(len(r.buffer)))
	r.marks.Find(r.buffer, [4]byte{'\n', '\r', '\r', '\r'})
	return nil
}

// endOfLine returns where the line that includes the position from ends, and where the next starts. It finds nothing
// if that depends on bytes that have not been read.
func (r *Reader) endOfLine(from int) (end, next int, found bool) {
	end = r.marks.Next(from)
	switch rest := r.buffer[end:]; {
	case len(rest) > 0 && rest[0] == '\n':
		return end, end + 1, true
	case len(rest) > 1:
		return end, end + 1 + vector.Bit(rest[1] == '\n'), true
	}
	return end, len(r.buffer), r.atEOF()
}

// cut makes a block of the next whole records in the buffer, up to n. An error concerns the record after them.
func (r *Reader) cut(n int) (err error) {
	spans := memory.Resize(r.mem, r.block.Spans, n)[:0]
	// The first line belongs to the first split even if a byte-order mark moves its start past the split's end.
	for r.first = r.pos; len(spans) < n && r.pos < len(r.buffer) && (!r.pastSplit(r.pos) || r.atFirstLine()); {
		end, next, found := r.endOfLine(r.pos)
		if found && r.split.Quoting != nil {
			end, next, found, err = r.endOfRecord()
		}
		if !found {
			break
		}
		spans = append(spans, vector.Span{Offset: int32(r.pos - r.first), Len: int32(end - r.pos)})
		r.pos = next
	}
	r.block = record.Block{Text: r.buffer[r.first:r.pos], Spans: spans, CRLF: r.lineEnd == "\r\n"}
	return err
}

func (r *Reader) atFirstLine() bool {
	return r.offset == 0 && r.split.Start == 0 && string(r.buffer[:r.pos]) == "\ufeff"
}
