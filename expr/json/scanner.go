// Package json implements the functions that parse and generate JSON (Spark's jsonExpressions.scala).
//
// Spark parses with Jackson, which accepts more than the JSON standard does, and each function recovers from bad input
// in its own way. This package therefore handles only strictly valid documents of moderate size. It reports every other
// row as expr.Unsure, so that Spark evaluates it.
package json

import (
	"strconv"
	"unicode/utf8"

	"accel/expr"
	"accel/vector"
)

// A document that exceeds one of these limits is left to Spark. They are all below Jackson's own limits
// (StreamReadConstraints).
const (
	maxDocument = 10 << 20
	maxDepth    = 200
	maxKey      = 10_000
	maxNumber   = 100
)

// scanner parses one document. When it meets anything that it must leave to Spark, it sets unsure and jumps to the end
// of the text. Every loop then stops, so callers need to check unsure only once, at the end.
type scanner struct {
	text       []byte
	pos, depth int
	unsure     bool
	strings    Unquoter
}

// start begins a document, whose top-level value must be an object or an array. Like Spark's JacksonParser, the scanner
// ignores any text after that value.
func (s *scanner) start(text []byte) {
	s.text, s.pos, s.depth, s.unsure = text, 0, 0, false
	c := s.peek()
	s.require((c == '{' || c == '[') && len(text) <= maxDocument && utf8.Valid(text))
}

// require leaves the document to Spark unless ok is true. It returns ok.
func (s *scanner) require(ok bool) bool {
	if !ok {
		s.unsure, s.pos = true, len(s.text)
	}
	return ok
}

// outcome returns Unsure if the document was left to Spark, and otherwise OK or Null according to hasValue.
func (s *scanner) outcome(hasValue bool) expr.Outcome {
	if s.unsure {
		return expr.Unsure
	}
	return expr.Null.Unless(hasValue)
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	const whitespace uint64 = 1<<' ' | 1<<'\n' | 1<<'\t' | 1<<'\r'
	for ; uint(s.pos) < uint(len(s.text)); s.pos++ {
		if c := s.text[s.pos]; c > ' ' || whitespace>>c&1 == 0 {
			return c
		}
	}
	return 0
}

// accept consumes c if it is the next token.
func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// closerOf returns ']' for '[' and '}' for '{'.
func closerOf(opener byte) byte { return opener + 2 }

// enter consumes the opening bracket of an object or an array, and reports whether it has at least one item.
func (s *scanner) enter(opener byte) bool {
	if !s.require(s.accept(opener) && s.depth < maxDepth) || s.accept(closerOf(opener)) {
		return false
	}
	s.depth++
	return true
}

// next consumes the comma or the closing bracket after an item, and reports whether another item follows.
func (s *scanner) next(opener byte) bool {
	if s.accept(',') {
		return true
	}
	s.depth--
	s.require(s.accept(closerOf(opener)))
	return false
}

// key consumes an object member's name and the colon after it. The name is valid until the next string is read.
func (s *scanner) key() []byte {
	name := s.string()
	s.require(len(name) <= maxKey && s.accept(':'))
	return name
}

// acceptKey consumes the text of a member's name and colon, if that is next. The empty text is never accepted.
func (s *scanner) acceptKey(key string) bool {
	s.peek()
	rest := s.text[s.pos:]
	if key == "" || len(rest) < len(key) || string(rest[:len(key)]) != key {
		return false
	}
	s.pos += len(key)
	return true
}

// string consumes a string and returns its unescaped value, which is valid until the next string is read.
func (s *scanner) string() []byte {
	if !s.require(s.accept('"')) {
		return nil
	}
	value, n := s.strings.Unquote(s.text[s.pos:])
	s.pos += n
	s.require(n > 0)
	return value
}

func (s *scanner) word(word string) {
	if end := s.pos + len(word); s.require(end <= len(s.text) && string(s.text[s.pos:end]) == word) {
		s.pos = end
	}
}

// null consumes a null.
func (s *scanner) null() { s.word("null") }

func (s *scanner) boolean() bool {
	value := s.peek() == 't'
	s.word(strconv.FormatBool(value))
	return value
}

// number consumes a number and returns its text. whole reports whether it has neither a fraction nor an exponent.
func (s *scanner) number() (text []byte, whole bool) {
	s.peek()
	text = s.text[s.pos:]
	first := vector.Bit(len(text) > 0 && text[0] == '-')
	n := afterDigits(text, first)
	ok, wholeEnd := n == first+1 || n > first && text[first] != '0', n
	if n < len(text) && text[n] == '.' {
		n = afterDigits(text, n+1)
		ok = ok && n > wholeEnd+1
	}
	if n < len(text) && text[n]|0x20 == 'e' {
		first = n + 1 + vector.Bit(n+1 < len(text) && (text[n+1] == '+' || text[n+1] == '-'))
		n = afterDigits(text, first)
		ok = ok && n > first
	}
	// Jackson parses -0 as the integer 0 and loses the sign, so that number is left to Spark.
	if s.pos += n; !s.require(ok && n <= maxNumber && string(text[:n]) != "-0") {
		return nil, false
	}
	return text[:n], n == wholeEnd
}

// afterDigits returns the first position from i on that has no digit.
func afterDigits(text []byte, i int) int {
	for uint(i) < uint(len(text)) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// skip checks a value and passes over it.
func (s *scanner) skip() {
	switch c := s.peek(); c {
	case '{', '[':
		for more := s.enter(c); more; more = s.next(c) {
			if c == '{' {
				s.key()
			}
			s.skip()
		}
	case '"':
		s.string()
	case 't', 'f':
		s.boolean()
	case 'n':
		s.null()
	default:
		s.number()
	}
}
