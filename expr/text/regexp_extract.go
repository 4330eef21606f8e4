package text

import (
	"bytes"

	"accel/expr"
	"accel/expr/regex"
	"accel/memory"
	"accel/vector"
)

// maxRememberedText is the length of the longest text whose match is remembered.
const maxRememberedText = 1 << 10

// matches lets the calls of regexp_extract with the same string and pattern search each row only once, as when a line
// of a log is split into columns. It remembers a copy of the text with each match, so a call can tell whether that
// match is still the one it needs, whichever rows the other calls saw.
type matches struct {
	mem   *memory.Consumer
	calls int
	// width is the number of spans for a row: one for its text in the field texts, and one for each group in that text.
	width int
	spans []vector.Span
	texts []byte
}

func bindRegexpExtract(b *expr.Binding, re *regex.Regex) (expr.Kernel, error) {
	group, err := groupOf(b, re)
	alone := searching(re, func([]byte) []byte {
		if !re.Find() {
			return nil
		}
		return re.Group(group)
	})
	if err != nil || b.Scope == nil {
		return alone, err
	}
	m := expr.Shared(b.Scope, b.Args[:2], func() *matches { return &matches{mem: b.Memory, width: re.Groups() + 2} })
	m.calls++
	return func(inv *expr.Invocation) error {
		if m.calls == 1 {
			return alone(inv)
		}
		texts := expr.Arg[vector.View](inv, 0)
		if first := inv.Rows.Positions()[0]; !m.has(first, texts.Ref(first).Bytes()) {
			m.forget(inv.Rows.N)
		}
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			text := texts.Ref(row).Bytes()
			if m.has(row, text) {
				span := m.of(row)[1+group]
				return text[span.Offset:][:span.Len], expr.OK
			}
			re.Reset(text)
			found := re.Find()
			if m.remember(row, text, re, found); !found {
				return nil, expr.Unsure.Unless(!re.Unsure())
			}
			return re.Group(group), expr.Unsure.Unless(!re.Unsure())
		})
	}, nil
}

func (m *matches) of(row int32) []vector.Span { return m.spans[int(row)*m.width:][:m.width] }

// has reports whether a row has a remembered match for this text. The empty text never has.
func (m *matches) has(row int32, text []byte) bool {
	if int(row)*m.width >= len(m.spans) || len(text) == 0 {
		return false
	}
	span := m.of(row)[0]
	return bytes.Equal(m.texts[span.Offset:][:span.Len], text)
}

func (m *matches) forget(rows int) {
	m.spans, m.texts = memory.Resize(m.mem, m.spans, rows*m.width), m.texts[:0]
	clear(m.spans)
}

// remember keeps the result of the search that re has just made, if it is sure and there is room.
func (m *matches) remember(row int32, text []byte, re *regex.Regex, found bool) {
	start := len(m.texts)
	if re.Unsure() || len(text) > maxRememberedText || start > vector.MaxBytes || int(row)*m.width >= len(m.spans) {
		return
	}
	m.texts = memory.Grow(m.mem, m.texts, start+len(text))
	spans := m.of(row)
	clear(spans)
	spans[0] = vector.Span{Offset: int32(start), Len: int32(copy(m.texts[start:], text))}
	for group := 0; found && group < m.width-1; group++ {
		if from, to := re.Span(group); from >= 0 && to > from {
			spans[1+group] = vector.Span{Offset: int32(from), Len: int32(to - from)}
		}
	}
}
