package json

import (
	"slices"
	"strconv"

	"accel/expr/cast"
)

// asText consumes any value and appends it as Spark's JacksonParser does for a string column: the content of a JSON
// string, and the JSON text of any other value.
func (s *scanner) asText(out []byte) []byte {
	if s.peek() == '"' {
		return append(out, s.string()...)
	}
	return s.copy(out)
}

// copy consumes a value and appends it as Jackson's JsonGenerator.copyCurrentStructure would: without whitespace, and
// with escapes and floating-point numbers normalized.
func (s *scanner) copy(out []byte) []byte {
	switch c := s.peek(); c {
	case '{', '[':
		out = append(out, c)
		for more := s.enter(c); more; {
			if c == '{' {
				out = append(s.requote(out, s.key()), ':')
			}
			out = s.copy(out)
			if more = s.next(c); more {
				out = append(out, ',')
			}
		}
		return append(out, closerOf(c))
	case '"':
		return s.requote(out, s.string())
	case 't', 'f':
		return strconv.AppendBool(out, s.boolean())
	case 'n':
		s.null()
		return append(out, "null"...)
	}
	text, whole := s.number()
	if whole {
		return append(out, text...)
	}
	out, sure := cast.AppendFloat(out, s.float(text, 64), 64)
	s.require(sure)
	return out
}

// float converts the text of a number.
func (s *scanner) float(text []byte, bits int) float64 {
	x, err := strconv.ParseFloat(string(text), bits)
	s.require(err == nil)
	return x
}

// requote appends text as a JSON string. Text with a four-byte UTF-8 character is left to Spark, because some of
// Jackson's generators escape such characters and others do not.
func (s *scanner) requote(out, text []byte) []byte {
	s.require(!slices.ContainsFunc(text, func(c byte) bool { return c >= 0xF0 }))
	return AppendQuoted(out, text)
}

var escapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// AppendQuoted appends text as a JSON string, with the escapes that Jackson uses.
func AppendQuoted(out, text []byte) []byte {
	const hex = "0123456789ABCDEF"
	out = append(out, '"')
	for {
		n := plainPrefix(text)
		if out = append(out, text[:n]...); n == len(text) {
			return append(out, '"')
		}
		if c := text[n]; escapes[c] != 0 {
			out = append(out, '\\', escapes[c])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		text = text[n+1:]
	}
}
