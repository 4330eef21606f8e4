package calendar

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Pattern is a compiled datetime pattern, such as "yyyy-MM-dd". It follows java.time's DateTimeFormatter in the US
// locale, as Spark's DateTimeFormatterHelper configures it.
type Pattern []token

// token is one element of a pattern: a letter that is repeated count times, or literal text if letter is 0.
type token struct {
	letter  byte
	count   int
	literal string
	// reserve is the number of digits that a variable-width number must leave for the fields that follow it.
	reserve int
}

// mostRepeats maps each supported pattern letter to its longest supported run. A longer run has another meaning in
// Java, or is invalid.
var mostRepeats = map[byte]int{
	'y': 6, 'Q': 3, 'q': 2, 'M': 4, 'L': 2, 'd': 2, 'D': 3, 'E': 4,
	'a': 1, 'H': 2, 'h': 2, 'K': 2, 'k': 2, 'm': 2, 's': 2, 'S': 9, 'X': 3, 'x': 3, 'Z': 3,
}

// NewPattern compiles a pattern for formatting. The error says why the pattern is not supported.
func NewPattern(text string) (Pattern, error) {
	var p Pattern
	for rest := text; rest != ""; {
		c, n := rest[0], 1
		switch {
		case c == '\'':
			quoted, after, closed := strings.Cut(rest[1:], "'")
			if !closed || strings.Contains(rest, "''") {
				return nil, fmt.Errorf("the datetime pattern %q has an unclosed or doubled single quote", text)
			}
			p, n = append(p, token{literal: quoted}), len(rest)-len(after)
		case c|0x20-'a' <= 'z'-'a' || strings.IndexByte("[]{}#", c) >= 0:
			if n = len(rest) - len(strings.TrimLeft(rest, rest[:1])); n > mostRepeats[c] {
				return nil, fmt.Errorf("the datetime pattern %q has %q, which Accel does not implement", text, rest[:n])
			}
			p = append(p, token{letter: c, count: n})
		default:
			p = append(p, token{literal: rest[:1]})
		}
		rest = rest[n:]
	}
	return p, nil
}

// Append formats a local time, whose zone is offset seconds ahead of UTC, and appends it to text.
func (p Pattern) Append(text []byte, local EpochTime, offset int64) []byte {
	c := local.Civil()
	for i := range p {
		switch t := &p[i]; {
		case t.letter == 0:
			text = append(text, t.literal...)
		case t.letter == 'y':
			text = t.appendYear(text, c.Year)
		case t.letter == 'M' && t.count > 2:
			text = append(text, t.name(time.Month(c.Month).String())...)
		case t.letter == 'E':
			text = append(text, t.name(Weekday(local.Days()).String())...)
		case t.letter == 'a':
			text = append(text, "AP"[c.Hour/12], 'M')
		case t.letter == 'Q' && t.count == 3:
			text = append(text, 'Q', '0'+byte(c.number('Q')))
		case t.letter == 'S':
			text = AppendPadded(text, c.Micros*1000, 9)[:len(text)+t.count]
		case t.isOffset():
			text = t.appendOffset(text, int(offset))
		default:
			text = AppendPadded(text, c.number(t.letter), t.count)
		}
	}
	return text
}

func (c *Civil) number(letter byte) int {
	switch letter {
	case 'Q', 'q':
		return (c.Month + 2) / 3
	case 'M', 'L':
		return c.Month
	case 'd':
		return c.Day
	case 'D':
		return c.YearDay()
	case 'H':
		return c.Hour
	case 'h':
		return (c.Hour+11)%12 + 1
	case 'K':
		return c.Hour % 12
	case 'k':
		return (c.Hour+23)%24 + 1
	case 'm':
		return c.Minute
	}
	return c.Second
}

// name abbreviates the name of a month or a weekday to three letters, unless the token has four letters.
func (t *token) name(full string) string {
	if t.count < 4 {
		return full[:3]
	}
	return full
}

func (t *token) appendYear(text []byte, year int) []byte {
	magnitude := max(year, -year)
	switch {
	case t.count == 2:
		magnitude %= 100
	case year < 0:
		text = append(text, '-')
	case t.count >= 4 && year >= int(math.Pow10(t.count)):
		text = append(text, '+')
	}
	return AppendPadded(text, magnitude, t.count)
}

func (t *token) isOffset() bool { return t.letter == 'X' || t.letter == 'x' || t.letter == 'Z' }

func (t *token) offsetHasColon() bool { return t.letter != 'Z' && t.count == 3 }

func (t *token) offsetNeedsMinutes() bool { return t.letter == 'Z' || t.count > 1 }

// appendOffset appends an offset from UTC in hours and minutes. Any remaining seconds are dropped, as in Java.
func (t *token) appendOffset(text []byte, seconds int) []byte {
	sign, minutes := byte('+'), seconds/Minute
	switch {
	case minutes == 0 && t.letter == 'X':
		return append(text, 'Z')
	case minutes < 0:
		sign, minutes = '-', -minutes
	}
	text = appendPair(text, sign, minutes/60)
	switch {
	case t.offsetHasColon():
		return appendPair(text, ':', minutes%60)
	case t.offsetNeedsMinutes() || minutes%60 != 0:
		return AppendPadded(text, minutes%60, 2)
	}
	return text
}
