package cast

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"accel/expr/calendar"
	"accel/substrait"
)

// field is a field of an interval type.
type field struct {
	name string
	// unit is the length of one unit of the field, in months or in microseconds.
	unit int64
	// separator is printed before the field, unless the field comes first. width is the minimum number of digits.
	separator byte
	width     int
}

var (
	yearMonthFields = fields{{"YEAR", 12, 0, 1}, {"MONTH", 1, '-', 1}}
	dayTimeFields   = fields{
		{"DAY", calendar.Day * calendar.Micros, 0, 1},
		{"HOUR", calendar.Hour * calendar.Micros, ' ', 2},
		{"MINUTE", calendar.Minute * calendar.Micros, ':', 2},
		{"SECOND", calendar.Micros, ':', 2},
	}
)

// fields lists the fields of an interval type from first to last, such as DAY, HOUR and MINUTE for DAY TO MINUTE.
type fields []field

func fieldsOf(call *substrait.Call, option string) (fields, error) {
	words := strings.Split(strings.ToUpper(call.Options[option]), " TO ")
	for _, all := range []fields{yearMonthFields, dayTimeFields} {
		index := func(name string) int { return slices.IndexFunc(all, func(f field) bool { return f.name == name }) }
		if first, last := index(words[0]), index(words[len(words)-1]); 0 <= first && first <= last {
			return all[first : last+1], nil
		}
	}
	return nil, fmt.Errorf("the plan's option %s does not name one range of interval fields, such as DAY TO SECOND",
		option)
}

// unit returns the unit of the last field, which is what a number counts when it is cast to or from the interval.
func (f fields) unit() int64 { return f[len(f)-1].unit }

func (f fields) hasFraction() bool { return f.unit() == calendar.Micros }

// append formats an interval as Spark's IntervalUtils does, such as INTERVAL '-1 02:03' DAY TO MINUTE.
func (f fields) append(text []byte, value int64) []byte {
	text = append(text, "INTERVAL '"...)
	rest := uint64(value)
	if value < 0 {
		text, rest = append(text, '-'), -rest
	}
	for i, field := range f {
		if i > 0 {
			text = append(text, field.separator)
		}
		count := rest / uint64(field.unit)
		if rest %= uint64(field.unit); count < 10 && field.width == 2 {
			text = append(text, '0')
		}
		text = strconv.AppendUint(text, count, 10)
	}
	if f.hasFraction() {
		text = calendar.AppendFraction(text, int(rest))
	}
	return f.appendNames(append(text, "' "...))
}

func (f fields) appendNames(text []byte) []byte {
	if text = append(text, f[0].name...); len(f) > 1 {
		text = append(append(text, " TO "...), f[len(f)-1].name...)
	}
	return text
}

// parse reads an interval as Spark prints it, such as INTERVAL '1 02' DAY TO HOUR, or just the part between the quotes,
// if the first field has at most six digits. Spark accepts more forms, so the caller leaves any other text to Spark.
func (f fields) parse(text []byte) (value int64, ok bool) {
	s := calendar.Scanner(text)
	quoted := s.SkipWord("INTERVAL '")
	sign := int64(s.Sign())
	for i, field := range f {
		if i > 0 && !s.Skip(field.separator) {
			return 0, false
		}
		most := 2
		if i == 0 {
			most = 6
		}
		count, ok := s.Number(1, most)
		if !ok || i > 0 && int64(count)*field.unit >= f[i-1].unit {
			return 0, false
		}
		value += int64(count) * field.unit
	}
	if f.hasFraction() && s.Skip('.') {
		digits := s.Digits()
		if len(digits) == 0 || len(digits) > 6 {
			return 0, false
		}
		value += int64(calendar.FractionMicros(digits))
	}
	if quoted {
		var buffer [24]byte
		return sign * value, s.SkipWord("' ") && string(s) == string(f.appendNames(buffer[:0]))
	}
	return sign * value, len(s) == 0
}
