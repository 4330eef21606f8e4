package csv

import (
	"bytes"
	"math"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"accel/expr/calendar"
	"accel/expr/cast"
	"accel/expr/record"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// class is a set of texts that have the same effect on the type that Spark's CSVInferSchema has inferred so far.
type class uint8

const (
	integer class = iota
	long
	// fraction is a number that is not whole, and so makes its column a double.
	fraction
	date
	timestamp
	boolean
	// prose is text that no parser accepts, and so makes its column a string.
	prose
	// other is any other text. Its effect is not known.
	other
)

// family gives the classes that widen to one another the same number.
var family = [other + 1]uint8{integer: 1, long: 1, fraction: 1, date: 2, timestamp: 2, boolean: 3}

// evidence is what Spark has been shown of one column.
type evidence struct {
	// settled is set for a class once further texts of that class cannot change the column's type.
	settled [other + 1]bool
	// witness has the hash of the first line that had each class, or 0. Spark ignores every line that equals the
	// header, so only a second, different line settles a class.
	witness [other + 1]uint64
	// family is that of the column's texts. mixed is set once there has been a text of another family, or of none.
	family uint8
	mixed  bool
}

// show records that Spark sees a text of a class, in the line with this hash.
func (e *evidence) show(c class, line uint64) {
	if c != prose {
		e.mixed = e.mixed || c == other || e.family != 0 && e.family != family[c]
		if e.family = family[c]; e.mixed {
			return
		}
	}
	if e.witness[c] == 0 {
		e.witness[c] = line
	}
	e.settled[c] = e.settled[c] || e.witness[c] != line
}

// mostExampleColumns is the most columns that examples tracks. It keeps every line that has more.
const mostExampleColumns = 4096

// examples is the record.Decoder that NewExamples returns.
type examples struct {
	splitter
	nullValue, emptyValue string
	specialNumbers        [3]string
	columns               []evidence
	// fields has room for one row.
	fields []fields
	// unknown is set once Spark has been shown a line that could not be split.
	unknown bool
}

// NewExamples returns a decoder for the lines from which Spark infers a schema. It skips each line that cannot change
// the result, such as a third line of small integers. It leaves the rows of out to its caller.
func NewExamples(call *substrait.Call, mem *memory.Consumer) record.Decoder {
	options := call.Options
	return &examples{
		splitter: newSplitter(call, mem), nullValue: options["null_value"], emptyValue: options["empty_value"],
		specialNumbers: [3]string{options["nan_value"], options["positive_inf"], options["negative_inf"]},
	}
}

func (e *examples) Decode(block *record.Block, _ *vector.Builder, verdicts []record.Verdict) {
	clear(verdicts)
	block.RejectInvalidUTF8(verdicts)
	one := *block
	e.start(&one)
	for row := range verdicts {
		one.Spans = block.Spans[row:]
		n, verdict := e.split(0, e.fields)
		if n > len(e.fields) && n <= mostExampleColumns {
			e.widen(n)
			n, verdict = e.split(0, e.fields)
		}
		switch {
		case verdict == record.Skipped:
			verdicts[row] = verdict
		case verdict != record.Decoded || verdicts[row] != record.Decoded || n > len(e.fields):
			verdicts[row], e.unknown = record.Decoded, true
		case !e.isExample(block.At(row), n):
			verdicts[row] = record.Skipped
		}
	}
}

func (e *examples) widen(n int) {
	for len(e.fields) < n {
		e.fields = append(e.fields, fields{make([]vector.View, 1), make([]bool, 1)})
		e.columns = append(e.columns, evidence{})
	}
}

// isExample reports whether the line that has just been split into n fields may change the schema.
func (e *examples) isExample(line []byte, n int) (example bool) {
	for i, f := range e.fields[:n] {
		column, text := &e.columns[i], f.values[0].Bytes()
		if column.settled[prose] || f.absent[0] || len(text) == 0 && e.emptyValue == "" {
			continue
		}
		if len(text) == 0 {
			text = []byte(e.emptyValue)
		}
		if string(text) == e.nullValue {
			continue
		}
		c := e.classOf(text)
		if column.settled[c] || column.settled[fraction] && isNumber(text) {
			continue
		}
		column.mixed, example = column.mixed || e.unknown, true
		column.show(c, xxhash.Sum64(line)|1)
	}
	return example
}

func isNumber(text []byte) bool {
	_, ok := record.Scale(text)
	return ok
}

func (e *examples) classOf(text []byte) class {
	if _, ok := record.ISODate(text); ok && !e.isSpecial(text) {
		return date
	}
	if scale, ok := record.Scale(text); ok {
		if scale > 0 {
			return fraction
		}
		n, ok := record.Integer[int64](text)
		switch {
		case !ok:
			return other
		case n < math.MinInt32 || n > math.MaxInt32:
			return long
		}
		return integer
	}
	if e.isSpecial(text) {
		return other
	}
	if _, ok := record.Boolean(text); ok {
		return boolean
	}
	switch calendar.ParseTimestamp(text).Status {
	case calendar.Local, calendar.Offset:
		if _, ok := record.ISODate(text[:min(len(text), len("2024-01-31"))]); ok {
			return timestamp
		}
	case calendar.Invalid:
		// Java accepts the digits of every script, and folds the case of letters such as the long s.
		foreign := bytes.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsDigit(r) })
		_, isDate := calendar.Parse(text)
		if !foreign && !isDate && !cast.IsFloat(text) && !bytes.EqualFold(text, []byte("false")) {
			return prose
		}
	}
	return other
}

func (e *examples) isSpecial(text []byte) bool {
	s := &e.specialNumbers
	return string(text) == s[0] || string(text) == s[1] || string(text) == s[2]
}
