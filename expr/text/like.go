package text

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

const (
	escapeAtEnd    expr.Outcome = "INVALID_FORMAT.ESC_AT_THE_END"
	escapeInMiddle expr.Outcome = "INVALID_FORMAT.ESC_IN_THE_MIDDLE"
)

func init() {
	expr.Register(expr.Function{
		Name: "like", Signature: "string, string -> boolean", Bind: bindLike,
		Fails: func(call *substrait.Call) bool { return literalPattern(call) == nil },
	})
	expr.DeclareOptions("escape emoji_patterns", "like")
}

// escapeOf reads the option "escape".
func escapeOf(call *substrait.Call) (escape rune, ok bool) {
	text, given := call.Options["escape"]
	if !given {
		return '\\', true
	}
	escape, size := utf8.DecodeRuneInString(text)
	return escape, size > 0 && size == len(text)
}

// literalPattern returns the call's parsed pattern, or nil if the pattern is not a valid constant.
func literalPattern(call *substrait.Call) pattern {
	text, ok := expr.LiteralOf[string](call.Args[1])
	if !ok || !utf8.ValidString(text) {
		return nil
	}
	escape, _ := escapeOf(call)
	p, _ := parsePattern(text, escape)
	return p
}

// LiteralParts returns the texts around the wildcards of a pattern of a call of like, like_any or like_all: "a%b_"
// gives "a", "b" and "". A string that matches starts with the first, ends with the last, and contains the others. The
// result is empty if the pattern is invalid.
func LiteralParts(call *substrait.Call, source string) (parts []string) {
	escape, ok := escapeOf(call)
	p, outcome := parsePattern(source, escape)
	if !ok || outcome != expr.OK || !utf8.ValidString(source) {
		return nil
	}
	for i, r := range p {
		if r == anyChar || r == utf8.RuneError { // The replacement character also matches invalid UTF-8.
			p[i] = anyRun
		}
	}
	for _, piece := range p.pieces() {
		parts = append(parts, string(piece))
	}
	return parts
}

func bindLike(b *expr.Binding) (expr.Body, error) {
	escape, ok := escapeOf(b.Call)
	if !ok {
		return nil, errors.New("its ESCAPE clause is not exactly one character")
	}
	if p := literalPattern(b.Call); p != nil && !slices.Contains(p, anyChar) && !slices.Contains(p, utf8.RuneError) {
		pieces := p.pieces()
		return expr.Selector(func(inv *expr.Invocation, out []int32) []int32 {
			texts := expr.Arg[vector.View](inv, 0)
			return expr.Where(inv, out, func(row int32) bool { return pieces.match(texts.Ref(row).Bytes()) })
		}), nil
	}
	// In older releases, a pattern with a character above U+FFFF matches nothing (SPARK-55453).
	avoidsEmoji := b.Options["emoji_patterns"] == "unsure"
	var (
		source  string
		p       pattern
		outcome expr.Outcome
	)
	return expr.CheckedBinary(func(s, text []byte) (bool, expr.Outcome) {
		if source != string(text) {
			source = string(text)
			p, outcome = parsePattern(source, escape)
			if outcome == expr.OK && avoidsEmoji && int(utf16Length(text)) > utf8.RuneCount(text) {
				outcome = expr.Unsure
			}
		}
		if outcome != expr.OK {
			return false, outcome
		}
		// Java and Go replace invalid UTF-8 with different numbers of replacement characters, so such rows are left to
		// Spark.
		return p.match(s), expr.Unsure.Unless(utf8.Valid(s) && utf8.Valid(text))
	}), nil
}

// pattern is a parsed LIKE pattern: literal characters, anyChar for _, and anyRun for %.
type pattern []rune

const (
	anyChar rune = -1 - iota
	anyRun
)

// parsePattern parses a LIKE pattern, and rejects the same escapes as Spark's StringUtils.escapeLikeRegex.
func parsePattern(text string, escape rune) (pattern, expr.Outcome) {
	p, escaped := pattern{}, false
	for _, r := range text {
		switch {
		case escaped && r != '_' && r != '%' && r != escape:
			return nil, escapeInMiddle
		case escaped:
			p, escaped = append(p, r), false
		case r == escape:
			escaped = true
		case r == '_':
			p = append(p, anyChar)
		case r == '%':
			p = append(p, anyRun)
		default:
			p = append(p, r)
		}
	}
	if escaped {
		return nil, escapeAtEnd
	}
	return p, expr.OK
}

// match reports whether s matches. On a mismatch it backtracks only to the latest %, since that can absorb anything
// that an earlier % could.
func (p pattern) match(s []byte) bool {
	i, at, retryI, retryAt := 0, 0, -1, 0
	for at < len(s) {
		r, size := utf8.DecodeRune(s[at:])
		switch {
		case i < len(p) && p[i] == anyRun:
			i++
			retryI, retryAt = i, at
		case i < len(p) && (p[i] == r || p[i] == anyChar):
			i, at = i+1, at+size
		case retryI >= 0:
			_, size = utf8.DecodeRune(s[retryAt:])
			retryAt += size
			i, at = retryI, retryAt
		default:
			return false
		}
	}
	return !slices.ContainsFunc(p[i:], func(r rune) bool { return r != anyRun })
}

// pieces holds the literal texts around the % wildcards of a pattern with no _. For "a%b%" they are "a", "b" and "".
type pieces [][]byte

func (p pattern) pieces() pieces {
	all := pieces{nil}
	for _, r := range p {
		if r == anyRun {
			all = append(all, nil)
		} else {
			all[len(all)-1] = utf8.AppendRune(all[len(all)-1], r)
		}
	}
	return all
}

func (p pieces) match(s []byte) bool {
	prefix, suffix := p[0], p[len(p)-1]
	if len(p) == 1 {
		return bytes.Equal(s, prefix)
	}
	if len(s) < len(prefix)+len(suffix) || len(prefix) > 0 && !bytes.HasPrefix(s, prefix) ||
		len(suffix) > 0 && !bytes.HasSuffix(s, suffix) {
		return false
	}
	s = s[len(prefix) : len(s)-len(suffix)]
	for _, piece := range p[1 : len(p)-1] {
		at := index(s, piece)
		if at < 0 {
			return false
		}
		s = s[at+len(piece):]
	}
	return true
}
