package record

import (
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

// TimeOptions names the options of a call that Dates and Timestamps read.
const TimeOptions = "timezone zone: date_format timestamp_format timestamp_ntz_format"

// Dates returns the parser of dates. It follows the option date_format, and without one reads as a cast does.
func Dates(call *substrait.Call) (func(text []byte) (int32, bool), error) {
	parse := calendar.Parse
	pattern, given := call.Options["date_format"]
	if given {
		parser, err := calendar.NewParser(pattern)
		if err != nil {
			return nil, err
		}
		parse = func(text []byte) (int32, bool) {
			parsed := parser.Parse(text)
			return parsed.Time.Days(), parsed.Status == calendar.Local
		}
	}
	if given && pattern != "yyyy-MM-dd" {
		return parse, nil
	}
	return func(text []byte) (int32, bool) {
		if days, ok := ISODate(text); ok {
			return days, true
		}
		return parse(text)
	}, nil
}

// ISODate parses exactly the form 2024-01-31.
func ISODate(text []byte) (days int32, ok bool) {
	if len(text) != len("2024-01-31") || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	century, year, month, day := pair(text[0:]), pair(text[2:]), pair(text[5:]), pair(text[8:])
	date := calendar.Date{Year: 100*century + year, Month: month, Day: day}
	if century|year < 0 || !date.Valid() {
		return 0, false
	}
	return int32(date.Days()), true
}

// pair returns the value of the first two bytes, or -1 if they are not both digits.
func pair(text []byte) int {
	tens, ones := text[0]-'0', text[1]-'0'
	if max(tens, ones) > 9 {
		return -1
	}
	return int(10*tens + ones)
}

// parseTimestamp is calendar.ParseTimestamp, with a shortcut for forms such as 2024-01-31T10:20:30.123Z.
func parseTimestamp(text []byte) calendar.ParsedTimestamp {
	const date, seconds = len("2024-01-31"), len("2024-01-31T10:20:30")
	if len(text) < seconds || text[date] != 'T' && text[date] != ' ' || text[13] != ':' || text[16] != ':' {
		return calendar.ParseTimestamp(text)
	}
	days, ok := ISODate(text[:date])
	hour, minute, second := pair(text[11:]), pair(text[14:]), pair(text[17:])
	parsed, rest := calendar.ParsedTimestamp{Status: calendar.Local}, calendar.Scanner(text[seconds:])
	parsed.Time.Seconds = int64(days)*calendar.Day + int64(hour*calendar.Hour+minute*calendar.Minute+second)
	if rest.Skip('.') {
		parsed.Time.Micros = int64(calendar.FractionMicros(rest.Digits()))
	}
	if rest.Skip('Z') {
		parsed.Status = calendar.Offset
	}
	if !ok || uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || len(rest) > 0 {
		return calendar.ParseTimestamp(text)
	}
	return parsed
}

// Timestamps returns the parser of timestamps of a type. It follows the option timestamp_format or
// timestamp_ntz_format, and without one reads as a cast does.
func Timestamps(call *substrait.Call, t vector.Type) (func(text []byte) (int64, bool), error) {
	z, err := zone.For(call, t)
	if err != nil {
		return nil, err
	}
	parse, zoned, option := parseTimestamp, t.Kind == vector.Timestamp, "timestamp_ntz_format"
	if zoned {
		option = "timestamp_format"
	}
	if pattern, given := call.Options[option]; given {
		parser, err := calendar.NewParser(pattern)
		if err != nil {
			return nil, err
		}
		parse = parser.Parse
	}
	return func(text []byte) (int64, bool) {
		parsed := parse(text)
		if parsed.Status == calendar.Local || zoned && parsed.Status == calendar.Offset {
			return z.Resolve(parsed).Timestamp()
		}
		return 0, false
	}, nil
}
