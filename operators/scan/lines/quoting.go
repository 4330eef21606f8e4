package lines

import "bytes"

// Quoting has the characters with which a multi-line CSV file keeps line ends inside a field.
//
// The reader takes a record to end at the first line end after an even number of quotes. That is wrong if an unquoted
// field has a quote in it, but then the decoder finds that the record's fields are unclear.
type Quoting struct{ Quote, Escape byte }

// detectedWithin is how far into a file univocity is sure to look for the first line end, which it then takes for the
// only kind. If it finds none, it assumes "\n".
const detectedWithin = 8000

// endOfRecord is like endOfLine, for the multi-line record that starts at pos.
func (r *Reader) endOfRecord() (end, next int, found bool, err error) {
	for from, quoted := r.pos, false; ; from = next {
		if end, next, found = r.endOfLine(from); !found {
			return 0, 0, false, nil
		}
		lineEnd := r.buffer[end:next]
		if r.lineEnd == "" {
			r.lineEnd = string(lineEnd)
			if r.lineEnd == "\r" || r.lineEnd == "\r\n" && r.offset+int64(end) > detectedWithin {
				r.lineEnd = ""
				return 0, 0, false, ErrUnclear
			}
		}
		quoted = quoted != r.split.Quoting.hasOddQuotes(r.buffer[from:end])
		switch atEOF := len(lineEnd) == 0; {
		case !quoted && (atEOF || string(lineEnd) == r.lineEnd):
			return end, next, true, nil
		case !quoted || atEOF:
			return 0, 0, false, ErrUnclear
		}
	}
}

func (q *Quoting) hasOddQuotes(line []byte) (odd bool) {
	if q.Escape == q.Quote || bytes.IndexByte(line, q.Escape) < 0 {
		return bytes.Count(line, []byte{q.Quote})%2 == 1
	}
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case q.Escape:
			i++
		case q.Quote:
			odd = !odd
		}
	}
	return odd
}

// ResumeOffset returns the offset from which Spark's parser must read a multi-line file, in order to start with a given
// record of the latest block, or with the one after them. That is the offset of the line end before the record, from
// which the parser learns the file's kind of line end.
func (r *Reader) ResumeOffset(row int) int64 {
	pos := r.pos
	if row < len(r.block.Spans) {
		pos = r.first + int(r.block.Spans[row].Offset)
	}
	return r.offset + int64(pos-len(r.lineEnd))
}
