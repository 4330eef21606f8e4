package variants

import (
	"strconv"
	"unicode/utf8"

	"accel/expr/json"
	"accel/vector"
	"accel/vector/variant"
)

// A document with a longer key or number is left to Spark. Both limits are below Jackson's (StreamReadConstraints).
const (
	maxKey    = 10_000
	maxNumber = 100
)

// parser builds a VARIANT from one strictly valid JSON document. Anything else fails the Builder, and then every loop
// stops at its next item.
type parser struct {
	variant.Builder
	text    []byte
	pos     int
	strings json.Unquoter
}

func (p *parser) parse(text []byte) {
	p.Reset()
	if p.text, p.pos = text, 0; p.Require(len(text) <= variant.MaxBytes && utf8.Valid(text)) {
		p.value()
		p.peek()
		p.Require(p.pos == len(text))
	}
}

// peek returns the first byte of the next token, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// accept consumes c if it is the next token.
func (p *parser) accept(c byte) bool { return p.next(c) || p.peek() == c && p.next(c) }

// next consumes c if it is the next byte.
func (p *parser) next(c byte) bool {
	if uint(p.pos) >= uint(len(p.text)) || p.text[p.pos] != c {
		return false
	}
	p.pos++
	return true
}

// word consumes the given text if it comes next.
func (p *parser) word(word string) bool {
	if rest := p.text[p.pos:]; len(rest) < len(word) || string(rest[:len(word)]) != word {
		return false
	}
	p.pos += len(word)
	return true
}

// more consumes the comma or the closing bracket after an item, and reports whether another item follows.
func (p *parser) more(closer byte) bool {
	if p.accept(',') {
		return true
	}
	p.Require(p.accept(closer))
	return false
}

func (p *parser) value() {
	switch p.peek() {
	case '{':
		p.pos++
		object := p.Open()
		for more := !p.accept('}'); more && p.Sound(); more = p.more('}') {
			key := p.string()
			if p.Field(key); p.Require(len(key) <= maxKey && p.accept(':')) {
				p.value()
			}
		}
		p.CloseObject(object)
	case '[':
		p.pos++
		array := p.Open()
		for more := !p.accept(']'); more && p.Sound(); more = p.more(']') {
			p.Element()
			p.value()
		}
		p.CloseArray(array)
	case '"':
		p.String(p.string())
	case 't':
		p.Bool(p.Require(p.word("true")))
	case 'f':
		p.Bool(!p.Require(p.word("false")))
	case 'n':
		p.Require(p.word("null"))
		p.Null()
	default:
		p.number()
	}
}

// string consumes a string and returns its unescaped value, which is valid until the next string is read.
func (p *parser) string() []byte {
	if !p.Require(p.accept('"')) {
		return nil
	}
	value, n := p.strings.Unquote(p.text[p.pos:])
	p.pos += n
	p.Require(n > 0)
	return value
}

// number follows Spark's VariantBuilder.buildJson. A number is an integer if it is written as one and fits 64 bits,
// else a decimal if it has no exponent and fits 38 digits, and else a double.
func (p *parser) number() {
	start := p.pos
	negative := p.next('-')
	var small uint64
	whole, scale := 1, 0
	if !p.next('0') {
		small, whole = p.digits(0)
	}
	if p.next('.') {
		small, scale = p.digits(small)
	}
	exponent := p.next('e') || p.next('E')
	if exponent {
		_ = p.next('+') || p.next('-')
		p.digits(0)
	}
	text, unscaled, fits := p.text[start:p.pos], vector.Int128{Lo: small}, !exponent && scale <= vector.MaxPrecision
	if !p.Require(len(text) <= maxNumber) {
		return
	}
	if fits && whole+scale > vector.MaxPrecision64 {
		unscaled, fits = longDigits(text)
	}
	if negative {
		unscaled = unscaled.Neg()
	}
	switch {
	case !fits:
		x, err := strconv.ParseFloat(string(text), 64)
		p.Require(err == nil)
		p.Double(x)
	case scale == 0 && unscaled.IsInt64():
		p.Integer(int64(unscaled.Lo))
	default:
		p.Decimal(unscaled, scale)
	}
}

// digits consumes one or more digits. It appends them to x, which may overflow, and counts them.
func (p *parser) digits(x uint64) (_ uint64, n int) {
	for rest := p.text[p.pos:]; n < len(rest) && rest[n]-'0' <= 9; n++ {
		x = 10*x + uint64(rest[n]-'0')
	}
	p.pos += n
	p.Require(n > 0)
	return x, n
}

// longDigits reads all the digits of a number as one integer, and reports whether a decimal can hold that.
func longDigits(text []byte) (x vector.Int128, fits bool) {
	for _, c := range text {
		if c < '0' {
			continue
		}
		if !x.Fits(vector.MaxPrecision - 1) {
			return x, false
		}
		x = x.Mul(vector.Pow10[1]).Add(vector.Int128Of(int64(c - '0')))
	}
	return x, true
}
