package csv

import (
	"bytes"
	"unsafe"

	"accel/expr/record"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/simd"
)

// splitter finds the fields of records, as the univocity parser does under Spark's settings.
type splitter struct {
	// A quote, an escape or a comment of 0 means that there is none.
	separator, quote, escape, comment byte
	trimsLeft, trimsRight, multiLine  bool
	// A record is Unclear if it is longer than mostBytes, or has mostFields fields or more.
	mostBytes, mostFields int

	mem *memory.Consumer
	// marks has the separators and the line ends of the block.
	marks     simd.Marks
	block     *record.Block
	unescaped memory.Arena
}

// splitterOptions names the options of a call that a splitter reads.
const splitterOptions = "separator quote escape comment trims_left trims_right multi_line most_bytes most_fields"

func newSplitter(call *substrait.Call, mem *memory.Consumer) splitter {
	char := func(name string) byte { return byte(number(call, name)) }
	return splitter{
		separator: char("separator"), quote: char("quote"), escape: char("escape"), comment: char("comment"),
		trimsLeft: flag(call, "trims_left"), trimsRight: flag(call, "trims_right"), multiLine: flag(call, "multi_line"),
		mostBytes: number(call, "most_bytes"), mostFields: number(call, "most_fields"),
		mem: mem, unescaped: memory.NewArena(mem),
	}
}

// fields is where a splitter puts one field of every record.
type fields struct {
	// values is nil for a field that Spark's parser skips.
	values []vector.View
	// absent is true where the field has no text and no quotes, or the record is too short.
	absent []bool
}

// start makes block the current block, and frees the values of the previous one.
func (s *splitter) start(block *record.Block) {
	s.block = block
	s.unescaped.Reset()
	s.marks = memory.Resize(s.mem, s.marks, simd.MarksLen(len(block.Text)))
	s.marks.Find(block.Text, [4]byte{s.separator, '\n', '\r', '\r'})
}

var byteOrderMark = []byte("\ufeff")

// split stores the first fields of a record in that row of out, and returns how many fields the record has.
func (s *splitter) split(row int, out []fields) (n int, _ record.Verdict) {
	line := s.block.At(row)
	if verdict := s.screen(line); verdict != record.Decoded {
		return 0, verdict
	}
	text, marks, trims := s.block.Text, s.marks, s.trimsLeft || s.trimsRight
	base, start := unsafe.Pointer(unsafe.SliceData(text)), int(s.block.Spans[row].Offset)
	for end := start + len(line); start <= end; n++ {
		var value vector.View
		stop := min(marks.Next(start), end)
		absent := stop == start
		if absent || !trims && text[start] != s.quote {
			value = vector.ViewAt(unsafe.Add(base, start), stop-start)
		} else if value, absent, stop = s.field(start, stop, end, n >= len(out) || out[n].values == nil); stop < 0 {
			return 0, record.Unclear
		}
		if stop < end && text[stop] != s.separator {
			return 0, record.Unclear
		}
		if n < len(out) && out[n].values != nil {
			out[n].values[row], out[n].absent[row] = value, absent
		}
		start = stop + 1
	}
	for _, missing := range out[min(n, len(out)):] {
		if missing.values != nil {
			missing.values[row], missing.absent[row] = vector.View{}, true
		}
	}
	if n >= s.mostFields {
		return 0, record.Unclear
	}
	return n, record.Decoded
}

// screen returns Decoded for a record that can be split, and otherwise the record's verdict.
func (s *splitter) screen(line []byte) record.Verdict {
	switch {
	case len(line) == 0 || s.comment != 0 && line[0] == s.comment:
		return record.Skipped
	case line[0] <= ' ' && leadingBlanks(line) == len(line):
		if s.multiLine {
			return record.Unclear
		}
		return record.Skipped
	case len(line) > s.mostBytes || line[0] >= 0x80 && bytes.HasPrefix(line, byteOrderMark):
		return record.Unclear
	}
	return record.Decoded
}

func leadingBlanks(text []byte) (n int) {
	for n < len(text) && text[n] <= ' ' {
		n++
	}
	return n
}

// field reads a field that may be quoted or need trimming. It begins at start, the next mark is at mark, and the record
// ends at end. The result stop is the position after the field, or -1 if the field is unclear.
func (s *splitter) field(start, mark, end int, skipped bool) (value vector.View, absent bool, stop int) {
	text := s.block.Text
	if s.trimsLeft {
		// At the end of a record, univocity may take a blank field for a quoted empty one.
		if start += leadingBlanks(text[start:mark]); start == end {
			return value, false, -1
		}
	}
	if start < mark && text[start] == s.quote {
		content, stop := s.quoted(start+1, end, skipped)
		return vector.ViewOf(content), false, stop
	}
	last := mark
	for s.trimsRight && last > start && text[last-1] <= ' ' {
		last--
	}
	// A NUL is blank, but is also the quote if there is none.
	if last == start && start < mark || s.quote == 0 && bytes.IndexByte(text[:mark][max(start-1, 0):], 0) >= 0 {
		return value, false, -1
	}
	return vector.ViewOf(text[start:last]), last == start, mark
}

// quoted reads the content of a quoted field, which begins at start. The result stop is the position after the closing
// quote, or -1 if the field is unclear.
func (s *splitter) quoted(start, end int, skipped bool) (content []byte, stop int) {
	text := s.block.Text[:end]
	closing, escaped := s.closingQuote(text, start)
	if closing < 0 || s.quote == 0 || s.escape == 0 && closing == start {
		return nil, -1
	}
	content = text[start:closing]
	if skipped && (escaped || len(content) == 0) && s.skipsElsewhere(text, start, closing) {
		return nil, -1
	}
	// With trimming, univocity fails on a blank value in the first record that it reads.
	if s.trimsRight && len(content) > 0 && leadingBlanks(content) == len(content) {
		return nil, -1
	}
	hasBreak := (s.block.CRLF || !s.multiLine) && s.hasLineBreak(start, closing)
	switch {
	case hasBreak && !s.multiLine:
		return nil, -1
	case hasBreak || escaped:
		content = s.unescape(content)
	}
	return content, closing + 1
}

// closingQuote returns the position of the first quote from start on that is not escaped, or -1.
func (s *splitter) closingQuote(text []byte, start int) (closing int, escaped bool) {
	n := bytes.IndexByte(text[start:], s.quote)
	if n < 0 {
		return -1, false
	}
	if s.escape == 0 || s.escape != s.quote && bytes.IndexByte(text[start:start+n], s.escape) < 0 {
		return start + n, false
	}
	if s.escape == s.quote {
		start += n
	}
	for i := start; i < len(text); i++ {
		if s.isEscapeAt(text, i) {
			i, escaped = i+1, true
		} else if text[i] == s.quote {
			return i, escaped
		}
	}
	return -1, false
}

// isEscapeAt reports whether the byte at i escapes the next. Only a quote or another escape can be escaped.
func (s *splitter) isEscapeAt(text []byte, i int) bool {
	return s.escape != 0 && text[i] == s.escape && i+1 < len(text) && (text[i+1] == s.quote || text[i+1] == s.escape)
}

// skipsElsewhere reports whether univocity would pass the closing quote of a field that it need not return. Its
// shortcut for such fields (skipQuotedString) takes every quote that follows an escape for an escaped one, even in
// "a\\".
func (s *splitter) skipsElsewhere(text []byte, start, closing int) bool {
	for i := start; i < len(text); i++ {
		if text[i] == s.quote && text[i-1] != s.escape {
			return i != closing && i+1 < len(text) && text[i+1] == s.separator
		}
	}
	return false
}

func (s *splitter) hasLineBreak(start, end int) bool {
	for at := s.marks.Next(start); at < end; at = s.marks.Next(at + 1) {
		if s.block.Text[at] != s.separator {
			return true
		}
	}
	return false
}

// unescape removes the escapes from a quoted field. In a file whose lines end in "\r\n", those become "\n".
func (s *splitter) unescape(content []byte) []byte {
	out := s.unescaped.Alloc(len(content))[:0]
	for i := 0; i < len(content); i++ {
		if s.isEscapeAt(content, i) || s.block.CRLF && bytes.HasPrefix(content[i:], []byte("\r\n")) {
			i++
		}
		out = append(out, content[i])
	}
	return out
}
