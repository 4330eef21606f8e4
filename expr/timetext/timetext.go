// Package timetext prints dates and timestamps as Spark's writers of CSV and JSON do, with the patterns of their
// options dateFormat, timestampFormat and timestampNTZFormat.
package timetext

import (
	"cmp"
	"fmt"
	"strings"

	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

// Options lists the options of a call that New reads.
const Options = "timezone zone: date_format timestamp_format timestamp_ntz_format offset_seconds"

const (
	isoDate = "yyyy-MM-dd"
	isoTime = isoDate + "'T'HH:mm:ss.SSS"
	// withSeconds is the pattern of an offset from UTC such as -07:52:58. It is supported at the end of a pattern.
	withSeconds = "XXXXX"
)

// Printer appends the text of one non-null row of a flat vector. sure is false if the row must be left to Spark.
type Printer func(out []byte, v *vector.Vector, row int) (_ []byte, sure bool)

// New returns the printer for values of a date or timestamp type. The error says why their pattern is not supported.
func New(call *substrait.Call, t vector.Type) (Printer, error) {
	switch t.Kind {
	case vector.Date:
		return datePrinter(cmp.Or(call.Options["date_format"], isoDate))
	case vector.TimestampNTZ:
		return timestampPrinter(call, t, cmp.Or(call.Options["timestamp_ntz_format"], isoTime), "XxZ")
	}
	standard := isoTime + withSeconds
	if call.Options["offset_seconds"] == "false" { // Spark 3.5 prints -07:52:58 as -07:52.
		standard = isoTime + "XXX"
	}
	return timestampPrinter(call, t, cmp.Or(call.Options["timestamp_format"], standard), "")
}

func datePrinter(source string) (Printer, error) {
	source, err := withoutBrackets(source, "aHhKkmsSXxZ")
	if err != nil {
		return nil, err
	}
	pattern, err := calendar.NewPattern(source)
	isISO := source == isoDate
	return func(out []byte, v *vector.Vector, row int) ([]byte, bool) {
		days := vector.Values[int32](v)[row]
		switch {
		case isISO:
			out = calendar.FromDays(days).Append(out)
		case isOrdinary(days):
			out = pattern.Append(out, calendar.At(int64(days)*microsPerDay), 0)
		}
		return out, isOrdinary(days)
	}, err
}

func timestampPrinter(call *substrait.Call, t vector.Type, source, lacked string) (Printer, error) {
	source, err := withoutBrackets(source, lacked)
	if err != nil {
		return nil, err
	}
	source, endsInOffset := strings.CutSuffix(source, withSeconds)
	pattern, err := calendar.NewPattern(source)
	if err != nil {
		return nil, err
	}
	z, err := zone.For(call, t)
	return func(out []byte, v *vector.Vector, row int) ([]byte, bool) {
		instant := calendar.At(vector.Values[int64](v)[row])
		offset := z.Offset(instant)
		local := instant.AddSeconds(offset)
		if out = pattern.Append(out, local, offset); endsInOffset {
			out = appendOffset(out, int(offset))
		}
		return out, isOrdinary(local.Days())
	}, err
}

const microsPerDay = 86_400_000_000

// isOrdinary reports whether a day is in the years from 1 to 9999.
func isOrdinary(days int32) bool { return -719162 <= days && days <= 2932896 }

// withoutBrackets makes a pattern's optional sections, such as [.SSS], mandatory. Java prints such a section unless the
// value lacks one of its fields, so this refuses a pattern with any of the letters that the type lacks.
func withoutBrackets(pattern, lacked string) (string, error) {
	var out []byte
	quoted, joins := false, false
	for _, c := range []byte(pattern) {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '[' || c == ']':
			joins = true
			continue
		case strings.IndexByte(lacked, c) >= 0:
			return "", fmt.Errorf("the datetime pattern %q has %q, which its type has no value for", pattern, c)
		}
		// Without its bracket, ss[s] would be read as one field.
		if joins && len(out) > 0 && out[len(out)-1] == c {
			return "", fmt.Errorf("the datetime pattern %q repeats %q across a bracket", pattern, c)
		}
		out, joins = append(out, c), false
	}
	return string(out), nil
}

// appendOffset appends an offset from UTC as Java's pattern XXXXX does: Z, +01:00, or +01:00:30 if it has seconds.
func appendOffset(out []byte, seconds int) []byte {
	sign := byte('+')
	switch {
	case seconds == 0:
		return append(out, 'Z')
	case seconds < 0:
		sign, seconds = '-', -seconds
	}
	pair := func(before byte, n int) { out = append(out, before, byte('0'+n/10), byte('0'+n%10)) }
	pair(sign, seconds/3600)
	pair(':', seconds/60%60)
	if seconds%60 != 0 {
		pair(':', seconds%60)
	}
	return out
}
