package csvtext

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// dialect quotes, escapes and trims fields as the CsvWriter of the univocity library does.
type dialect struct {
	separator, lineEnd []byte
	null, empty        []byte
	quote, escape      byte
	// escapeEscape is put before each escape character within quotes, unless it is 0.
	escapeEscape byte
	// A row that starts with the comment character is quoted, so that it is not read as a comment.
	comment                             byte
	quoteAll, trimLeading, trimTrailing bool
	// needsQuotes marks the bytes that make a field quoted wherever they occur.
	needsQuotes [256]bool
	// unusual marks those, the quote, and the first byte of the separator.
	unusual [256]bool
}

func newDialect(options map[string]string) (*dialect, error) {
	ascii := true
	char := func(name string) byte {
		ascii = ascii && len(options[name]) == 1 && options[name] != "\n"
		return (options[name] + "\x00")[0]
	}
	d := &dialect{
		separator: []byte(options["separator"]), lineEnd: []byte(options["line_end"]),
		null: []byte(options["null"]), empty: []byte(options["empty"]),
		quote: char("quote"), escape: char("escape"), escapeEscape: char("escape_escape"), comment: char("comment"),
		quoteAll:    options["quote_all"] == "true",
		trimLeading: options["trim_leading"] == "true", trimTrailing: options["trim_trailing"] == "true",
	}
	switch {
	case !ascii:
		return nil, errors.New("its quote, escape or comment character is a line feed, or is not ASCII")
	case len(d.separator) == 0 || bytes.IndexByte(d.separator, '\n') >= 0:
		return nil, errors.New("its separator is empty, or has a line feed")
	case len(d.lineEnd) == 0 || slices.Min(d.lineEnd) == 0 || slices.Max(d.lineEnd) >= utf8.RuneSelf:
		return nil, errors.New("its line separator is not ASCII text")
	}
	for c := range utf8.RuneSelf {
		d.needsQuotes[c] = strings.IndexByte("\r\n"+string(d.lineEnd), byte(c)) >= 0
	}
	d.needsQuotes[d.quote] = d.needsQuotes[d.quote] || options["escape_quotes"] == "true"
	d.unusual = d.needsQuotes
	d.unusual[d.quote], d.unusual[d.separator[0]] = true, true
	return d, nil
}

// isPlain reports whether a value is certain to be written as it is. It is a shortcut for appendValue.
func (d *dialect) isPlain(value []byte) bool {
	if d.quoteAll || len(value) == 0 || isBlank(value[0]) || isBlank(value[len(value)-1]) || value[0] == d.comment {
		return false
	}
	for _, c := range value {
		if d.unusual[c] {
			return false
		}
	}
	return true
}

func isBlank(c byte) bool { return c <= ' ' }

func withoutLeadingBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

// appendValue appends the field for a value that is not null. sure is false for a value of only blanks that is trimmed
// from its end alone, for which univocity's text depends on the leftovers in its buffer.
func (d *dialect) appendValue(out, value []byte, first bool) (_ []byte, sure bool) {
	onlyBlanks := len(withoutLeadingBlanks(value)) == 0
	if len(value) == 0 || onlyBlanks && d.trimLeading {
		return d.appendField(out, d.empty, first, true), true
	}
	return d.appendField(out, value, first, false), !onlyBlanks || !d.trimTrailing
}

// appendField appends one field. isMarker says that the text stands for a null or an empty value. A marker that comes
// with its own quotes, as the default "" for an empty value does, is not quoted again.
func (d *dialect) appendField(out, text []byte, first, isMarker bool) []byte {
	body := text
	if d.trimLeading {
		body = withoutLeadingBlanks(text)
	}
	mustQuote := d.quoteAll || len(body) > 0 && (body[0] == d.quote || first && text[0] == d.comment)
	if mustQuote && isMarker && len(text) >= 2 && text[0] == d.quote && text[len(text)-1] == d.quote {
		return append(out, text...)
	}
	if !mustQuote && !d.hasReasonToQuote(body) {
		return d.trimmed(append(out, body...), len(out), body)
	}
	out = append(out, d.quote)
	start := len(out)
	for _, c := range body {
		switch {
		case c == d.quote:
			out = append(out, d.escape, c)
		case c == d.escape && d.escapeEscape != 0:
			out = append(out, d.escapeEscape, c)
		case c == '\n' && len(d.lineEnd) > 1: // Only a line separator of two characters replaces a line feed.
			out = append(out, d.lineEnd...)
		default:
			out = append(out, c)
		}
	}
	return append(d.trimmed(out, start, body), d.quote)
}

func (d *dialect) hasReasonToQuote(text []byte) bool {
	for _, c := range text {
		if d.needsQuotes[c] {
			return true
		}
	}
	return bytes.Contains(text, d.separator)
}

// trimmed drops the blanks at the end of out[start:], which holds body after escaping, if body ends in a blank.
func (d *dialect) trimmed(out []byte, start int, body []byte) []byte {
	if d.trimTrailing && len(body) > 0 && isBlank(body[len(body)-1]) {
		for len(out) > start && isBlank(out[len(out)-1]) {
			out = out[:len(out)-1]
		}
	}
	return out
}
