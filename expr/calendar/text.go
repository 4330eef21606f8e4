package calendar

import (
	"bytes"
	"strconv"
)

// AppendPadded appends a non-negative number, padded with leading zeros to the given width.
func AppendPadded(text []byte, value, width int) []byte {
	if width == 2 && value < 100 {
		return append(text, '0'+byte(value/10), '0'+byte(value%10))
	}
	for place := 10; width > 1; place, width = 10*place, width-1 {
		if value < place {
			text = append(text, '0')
		}
	}
	return strconv.AppendInt(text, int64(value), 10)
}

// AppendFraction appends microseconds as a fraction without trailing zeros, such as ".25". It appends nothing for 0.
func AppendFraction(text []byte, micros int) []byte {
	if micros == 0 {
		return text
	}
	return bytes.TrimRight(AppendPadded(append(text, '.'), micros, 6), "0")
}

// Append appends the date as Spark prints it, with a sign unless the year is from 0 to 9999.
func (d Date) Append(text []byte) []byte {
	switch {
	case d.Year < 0:
		text, d.Year = append(text, '-'), -d.Year
	case d.Year > 9999:
		text = append(text, '+')
	}
	text = AppendPadded(AppendPadded(text, d.Year/100, 2), d.Year%100, 2)
	return appendPair(appendPair(text, '-', d.Month), '-', d.Day)
}

// Append appends the date and the time as a cast to string prints them.
func (c Civil) Append(text []byte) []byte {
	text = appendPair(appendPair(appendPair(c.Date.Append(text), ' ', c.Hour), ':', c.Minute), ':', c.Second)
	return AppendFraction(text, c.Micros)
}

func appendPair(text []byte, separator byte, value int) []byte {
	return append(text, separator, '0'+byte(value/10), '0'+byte(value%10))
}

// Parse parses a date as SparkDateTimeUtils.stringToDate does, and returns days since 1970. The format is
// [+-]yyyy[yyy][-m[m][-d[d]]], with any blanks around it. After a full date, a space or a T and everything that follows
// it are ignored.
func Parse(text []byte) (days int32, ok bool) {
	s := Scanner(Trim(text))
	d, ok := s.date(7)
	if !ok || !d.Valid() {
		return 0, false
	}
	return int32(d.Days()), int64(int32(d.Days())) == d.Days()
}

// date consumes a date. The date must either end the text, or be complete and followed by a space or a T.
func (s *Scanner) date(yearDigits int) (d Date, ok bool) {
	d = Date{Month: 1, Day: 1}
	sign := s.Sign()
	d.Year, ok = s.Number(4, yearDigits)
	d.Year *= sign
	ok = ok && s.field('-', &d.Month) && s.field('-', &d.Day)
	return d, ok && (len(*s) == 0 || (*s)[0] == ' ' || (*s)[0] == 'T')
}

// field consumes a separator and one or two digits, unless the text has ended.
func (s *Scanner) field(separator byte, value *int) (ok bool) {
	if len(*s) == 0 {
		return true
	}
	if s.Skip(separator) {
		*value, ok = s.Number(1, 2)
	}
	return ok
}

// ParseStatus says whether a text is a timestamp, and whether it has its own offset from UTC.
type ParseStatus uint8

const (
	// Invalid is text that Spark rejects.
	Invalid ParseStatus = iota
	// Local is a time with no zone of its own.
	Local
	// Offset is a time with an offset from UTC.
	Offset
	// Unknown is text that only Spark can decide on, such as one with a zone name or a time without a date.
	Unknown
)

// ParsedTimestamp is the result of parsing a timestamp.
type ParsedTimestamp struct {
	Status ParseStatus
	// Time is the local time as written. If Status is Offset, that time is Offset seconds ahead of UTC.
	Time   EpochTime
	Offset int64
}

// ParseTimestamp parses as SparkDateTimeUtils.parseTimestampString does: a date whose year has up to six digits,
// optionally followed by [ T]h[h][:m[m][:s[s][.fraction][zone]]].
func ParseTimestamp(text []byte) ParsedTimestamp {
	s := Scanner(Trim(text))
	if timeAlone(s) {
		return ParsedTimestamp{Status: Unknown}
	}
	var c Civil
	var ok bool
	if c.Date, ok = s.date(6); ok && len(s) > 0 {
		ok = s.field(s[0], &c.Hour) && s.field(':', &c.Minute) && s.field(':', &c.Second) && s.CountDigits() == 0
	}
	if !ok || !c.Valid() {
		return ParsedTimestamp{}
	}
	if s.Skip('.') {
		c.Micros = FractionMicros(s.Digits())
	}
	if len(s) == 0 {
		return ParsedTimestamp{Status: Local, Time: c.EpochTime()}
	}
	if offset, ok := ParseOffset(bytes.TrimLeft(s, " ")); ok {
		return ParsedTimestamp{Offset, c.EpochTime(), offset}
	}
	return ParsedTimestamp{Status: Unknown, Time: c.EpochTime()}
}

func timeAlone(s Scanner) bool {
	marked := s.Skip('T')
	_, ok := s.Number(1, 2)
	return ok && (marked || s.Skip(':'))
}

// ParseOffset parses the common names of a zone with a fixed offset, and returns the seconds ahead of UTC. It accepts
// Z, UTC and GMT, and a sign followed by h, hh, hhmm, h:mm or hh:mm. UTC or GMT may precede the sign.
func ParseOffset(name []byte) (seconds int64, ok bool) {
	s := Scanner(name)
	if bytes.HasPrefix(s, []byte("UTC")) || bytes.HasPrefix(s, []byte("GMT")) {
		s = s[3:]
	}
	if len(s) == 0 || s[0] != '+' && s[0] != '-' {
		return 0, len(s) == 0 && len(name) > 0 || string(name) == "Z"
	}
	sign := s.Sign()
	hours, ok := s.Number(1, 2)
	minutes := 0
	if ok && len(s) > 0 {
		s.Skip(':')
		minutes, ok = s.Number(2, 2)
	}
	return offsetOf(sign, hours, minutes, ok && len(s) == 0)
}

func offsetOf(sign, hours, minutes int, ok bool) (int64, bool) {
	seconds := hours*Hour + minutes*Minute
	return int64(sign * seconds), ok && minutes < 60 && seconds <= 18*Hour
}
