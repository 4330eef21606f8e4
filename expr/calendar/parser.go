package calendar

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Parser parses timestamps with a datetime pattern, as Spark's Iso8601TimestampFormatter does: strictly, except that
// letters may be in either case. A field that the pattern lacks takes its value from 1970-01-01 00:00:00.
type Parser struct{ tokens Pattern }

// parsedFields maps each pattern letter that can be parsed to the fields that it sets. A pattern may set each field
// only once. H, the hour of the day, also sets the AM/PM field a.
var parsedFields = map[byte]string{
	'y': "y", 'M': "M", 'L': "M", 'd': "d",
	'H': "Ha", 'h': "H", 'a': "a", 'm': "m", 's': "s", 'S': "S",
	'X': "X", 'x': "X", 'Z': "X",
}

// NewParser compiles a pattern for parsing. The error says why the pattern is not supported.
func NewParser(text string) (Parser, error) {
	p, err := NewPattern(text)
	if err != nil {
		return Parser{}, err
	}
	unsupported := fmt.Errorf(
		"the datetime pattern %q has a field that is repeated, ambiguous or not supported for parsing", text)
	set := ""
	// When numbers follow each other with no separator, as in yyyyMMdd, a variable-width number must leave enough
	// digits for the fixed-width numbers after it. java.time calls this adjacent value parsing. The token named
	// variable is the variable-width number that starts the current series of adjacent numbers.
	var variable *token
	for i := range p {
		t := &p[i]
		fields := parsedFields[t.letter]
		if t.letter != 0 && fields == "" || strings.ContainsAny(set, fields) || t.letter == 'x' && t.count == 1 {
			return Parser{}, unsupported
		}
		set += fields
		switch fixed := t.count == 2 && t.letter != 'S'; {
		case t.letter == 0 || t.letter == 'a' || t.isOffset() || t.letter == 'M' && t.count > 2:
			variable = nil
		case variable != nil && (!fixed || variable.letter == 'S'):
			return Parser{}, unsupported
		case variable != nil:
			variable.reserve += t.count
		case !fixed:
			variable = t
		}
	}
	if strings.Contains(set, "a") && !strings.Contains(set, "H") {
		return Parser{}, unsupported
	}
	return Parser{p}, nil
}

// parse is the state of one call of Parser.Parse.
type parse struct {
	Scanner
	Civil
	afternoon bool
	// unsure is set if Java might accept the text even though this parser rejects it.
	unsure bool
	result ParsedTimestamp
}

// Parse parses text, all of which must match the pattern.
func (p Parser) Parse(text []byte) ParsedTimestamp {
	s := parse{Scanner: text, Civil: Civil{Date: Date{1970, 1, 1}}, result: ParsedTimestamp{Status: Local}}
	ok := true
	for i := 0; ok && i < len(p.tokens); i++ {
		ok = s.token(&p.tokens[i])
	}
	if s.afternoon {
		s.Hour += 12
	}
	switch {
	case ok && len(s.Scanner) == 0 && s.Valid():
		s.result.Time = s.EpochTime()
		return s.result
	case s.unsure || slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf }):
		return ParsedTimestamp{Status: Unknown}
	}
	return ParsedTimestamp{}
}

func (s *parse) token(t *token) (ok bool) {
	switch t.letter {
	case 0:
		ok = s.SkipWord(t.literal)
	case 'y':
		ok = s.year(t)
	case 'M', 'L':
		ok = s.month(t)
	case 'd':
		s.Day, ok = s.number(t)
	case 'H':
		s.Hour, ok = s.number(t)
	case 'h':
		s.Hour, ok = s.number(t)
		s.Hour, ok = s.Hour%12, ok && 1 <= s.Hour && s.Hour <= 12
	case 'a':
		s.afternoon = s.SkipWord("PM")
		ok = s.afternoon || s.SkipWord("AM")
	case 'm':
		s.Minute, ok = s.number(t)
	case 's':
		s.Second, ok = s.number(t)
	case 'S':
		n := min(s.CountDigits(), t.count)
		s.Micros, s.Scanner, ok = FractionMicros(s.Scanner[:n]), s.Scanner[n:], n > 0
	default:
		s.unsure, s.result.Status = true, Offset
		s.result.Offset, ok = s.offset(t)
	}
	return ok
}

// number parses a numeric field. Two pattern letters take exactly two digits. Any other count takes all digits except
// those that are reserved for the following fields.
func (s *parse) number(t *token) (int, bool) {
	if t.count == 2 {
		return s.Number(2, 2)
	}
	n := max(s.CountDigits()-t.reserve, t.count)
	if n > 4 && t.count < 4 {
		s.unsure = true
		return 0, false
	}
	// With four or more pattern letters, Java accepts extra digits only after a plus sign (SignStyle.EXCEEDS_PAD).
	value, ok := s.Number(n, n)
	return value, ok && (t.count < 4 || n == t.count)
}

func (s *parse) year(t *token) (ok bool) {
	signed := s.Skip('+') || s.Skip('-')
	if s.Year, ok = s.number(t); t.count == 2 {
		s.Year += 2000
	}
	if signed || s.Year > 9999 {
		s.unsure = true
		return false
	}
	return ok
}

func (s *parse) month(t *token) (ok bool) {
	if t.count <= 2 {
		s.Month, ok = s.number(t)
		return ok
	}
	for s.Month = 1; s.Month <= 12; s.Month++ {
		if s.SkipWord(t.name(time.Month(s.Month).String())) {
			return true
		}
	}
	return false
}

func (s *parse) offset(t *token) (int64, bool) {
	if t.letter == 'X' && s.SkipWord("Z") {
		return 0, true
	}
	if len(s.Scanner) == 0 || s.CountDigits() > 0 {
		return 0, false
	}
	sign, minutes := s.Sign(), 0
	hours, ok := s.Number(2, 2)
	if ok = ok && (!t.offsetHasColon() || s.Skip(':')); ok && (t.offsetNeedsMinutes() || s.CountDigits() > 0) {
		minutes, ok = s.Number(2, 2)
	}
	return offsetOf(sign, hours, minutes, ok)
}
