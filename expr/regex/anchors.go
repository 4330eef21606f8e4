package regex

import (
	"bytes"
	"unicode/utf8"
)

// assertion is a zero-width test of a position in the text, such as ^, $ or \b.
type assertion interface{ at(re *Regex, at int) bool }

// atStart is the anchor ^ or \A. It has its own type so that Find can recognize it and try only the first position.
type atStart struct{}

func (atStart) at(_ *Regex, at int) bool { return at == 0 }

// ending is an assertion that can hold only before a line terminator or at the end.
type ending func(text []byte, at int) bool

func (e ending) at(re *Regex, at int) bool { return e(re.text, at) }

type condition func(re *Regex, at int) bool

func (c condition) at(re *Regex, at int) bool { return c(re, at) }

var (
	atEnd         = ending(func(text []byte, at int) bool { return at == len(text) })
	atLineEnd     = ending(func(text []byte, at int) bool { return at == len(text) || terminator(text, at) > 0 })
	atLastLineEnd = ending(func(text []byte, at int) bool {
		return at == len(text) || at+terminator(text, at) == len(text)
	})
	atLineStart = condition(func(re *Regex, at int) bool {
		last, _ := utf8.DecodeLastRune(re.text[:at])
		return at < len(re.text) && (at == 0 || lineTerminators.has(last) && !insideCRLF(re.text, at))
	})
	atBoundary    = condition(func(re *Regex, at int) bool { return re.inWord(at-1) != re.inWord(at) })
	notAtBoundary = condition(func(re *Regex, at int) bool { return re.inWord(at-1) == re.inWord(at) })

	wordBytes = word.firstBytes()
)

func insideCRLF(text []byte, at int) bool { return at > 0 && text[at-1] == '\r' && text[at] == '\n' }

// terminator returns the size in bytes of the line terminator at a position, or 0 if none starts there. The position
// must be before the end of the text.
func terminator(text []byte, at int) int {
	switch r, size := utf8.DecodeRune(text[at:]); {
	case !lineTerminators.has(r) || insideCRLF(text, at):
		return 0
	case bytes.HasPrefix(text[at:], []byte("\r\n")):
		return 2
	default:
		return size
	}
}

// inWord reports whether the byte at a position is a word character, for \b. A non-ASCII character makes the search
// Unsure, because Java 19 changed which characters \b treats as word characters.
func (re *Regex) inWord(at int) bool {
	if at < 0 || at == len(re.text) {
		return false
	}
	re.unsure = re.unsure || re.text[at] >= utf8.RuneSelf
	return wordBytes[re.text[at]]
}
