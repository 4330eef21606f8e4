package json

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// Unquoter reads JSON strings. Its zero value is ready for use.
type Unquoter struct{ unescaped []byte }

// Unquote reads the string that text begins with, from just after its opening quote. It returns the unescaped value,
// which is valid until the next call, and the number of bytes up to and including the closing quote. That number is 0
// if the string is not strictly valid, or has half a surrogate pair, whose fate depends on Spark's version.
func (u *Unquoter) Unquote(text []byte) (value []byte, n int) {
	n = plainPrefix(text)
	if value = text[:n]; n < len(text) && text[n] == '\\' {
		for value = append(u.unescaped[:0], value...); n < len(text) && text[n] == '\\'; {
			r, size := unescape(text[n:])
			if size == 0 {
				return nil, 0
			}
			plain := text[n+size:][:plainPrefix(text[n+size:])]
			value, n = append(utf8.AppendRune(value, r), plain...), n+size+len(plain)
		}
		u.unescaped = value
	}
	if n == len(text) || text[n] != '"' {
		return nil, 0
	}
	return value, n + 1
}

// plainPrefix counts the bytes before the first quote, backslash or control character.
func plainPrefix(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		// This tests eight bytes at once: a subtraction sets the high bit of each byte that matches. Its borrow can
		// also mark later bytes wrongly, but only the first match is used.
		quote, backslash, control := (word^'"'*ones)-ones, (word^'\\'*ones)-ones, word-' '*ones
		if found := (quote | backslash | control) &^ word & highs; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
		n++
	}
	return n
}

var unescapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

const codeUnitLen = len(`\u00e9`)

// unescape decodes the escape that text begins with. Its size is 0 if it is not valid.
func unescape(text []byte) (r rune, size int) {
	if len(text) > 1 && unescapes[text[1]] != 0 {
		return rune(unescapes[text[1]]), 2
	}
	if r = codeUnit(text); r >= 0 && !utf16.IsSurrogate(r) {
		return r, codeUnitLen
	}
	if r >= 0 {
		if r = utf16.DecodeRune(r, codeUnit(text[codeUnitLen:])); r != utf8.RuneError {
			return r, 2 * codeUnitLen
		}
	}
	return 0, 0
}

// codeUnit returns the value of the \u escape that text begins with, or -1.
func codeUnit(text []byte) rune {
	if len(text) < codeUnitLen || string(text[:2]) != `\u` {
		return -1
	}
	unit, err := strconv.ParseUint(string(text[2:codeUnitLen]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}
