package json

import (
	"fmt"
	"slices"
	"unsafe"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/record"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{Name: "from_json", Signature: "string -> struct|array|map", Bind: bindFromJSON})
	expr.DeclareOptions("timezone zone: names", "from_json")
}

// reader consumes one JSON value and stores it in a row of out. The row must not already be marked null.
type reader func(out *vector.Builder, row int)

// decoder builds the readers for one call of from_json, or for a scan.
// A document with a value of the wrong type is left to Spark, because how much of it Spark's JacksonParser keeps
// depends on settings.
type decoder struct {
	scanner
	call  *substrait.Call
	names fieldNames
	// borrows is set if a string in the result may point into the document. NewDecoder explains exactStrings.
	borrows, exactStrings bool
	copied                []byte
}

func bindFromJSON(b *expr.Binding) (expr.Body, error) {
	names, err := namesOf(b.Call)
	if err != nil {
		return nil, err
	}
	d := &decoder{call: b.Call, names: names}
	read, err := d.reader(b.Typ)
	return expr.Kernel(func(inv *expr.Invocation) error {
		return eachDocument(inv, &d.scanner, func(row int) bool {
			read(inv.Out, row)
			return true
		})
	}), err
}

// value consumes a JSON null and marks the row null, or else calls read.
func (d *decoder) value(read reader, out *vector.Builder, row int) {
	if d.peek() == 'n' {
		d.null()
		out.SetNull(row)
	} else {
		read(out, row)
	}
}

func storing[T any](read func() T) reader {
	return func(out *vector.Builder, row int) { set(out, row, read()) }
}

func (d *decoder) reader(t vector.Type) (reader, error) {
	switch t.Kind {
	case vector.Bool:
		return storing(d.boolean), nil
	case vector.Int8:
		return numbers(d, record.Integer[int8]), nil
	case vector.Int16:
		return numbers(d, record.Integer[int16]), nil
	case vector.Int32:
		return numbers(d, record.Integer[int32]), nil
	case vector.Int64:
		return numbers(d, record.Integer[int64]), nil
	case vector.Float32:
		return numbers(d, record.Float[float32]), nil
	case vector.Float64:
		return numbers(d, record.Float[float64]), nil
	case vector.Decimal:
		if t.Layout() == vector.LayoutInt64 {
			return numbers(d, record.NarrowDecimals(t)), nil
		}
		return numbers(d, record.Decimals(t)), nil
	case vector.String:
		return d.readString, nil
	case vector.Date:
		return d.dateReader()
	case vector.Timestamp, vector.TimestampNTZ:
		return d.timestampReader(t)
	case vector.List, vector.Map:
		return d.collectionReader(t)
	case vector.Struct:
		return d.structReader(t, -1)
	}
	return nil, fmt.Errorf("values of the type %s cannot be read from JSON natively", t)
}

// numbers returns a reader of JSON numbers.
func numbers[T any](d *decoder, parse func(text []byte) (T, bool)) reader {
	return func(out *vector.Builder, row int) {
		text, _ := d.number()
		value, ok := parse(text)
		d.require(ok)
		set(out, row, value)
	}
}

// readString reads any value as a string.
func (d *decoder) readString(out *vector.Builder, row int) {
	quoted, start := d.peek() == '"', d.pos
	var text []byte
	switch {
	case quoted:
		text = d.string()
	case d.exactStrings:
		d.skip()
		text = d.text[start:d.pos]
	default:
		d.copied = d.copy(d.copied[:0])
		set(out, row, out.NewView(d.copied))
		return
	}
	// Every escape is longer than its character, so a string that has kept its length is still in the document.
	if d.borrows && !d.unsure && (!quoted || len(text) == d.pos-start-len(`""`)) {
		set(out, row, vector.ViewAt(unsafe.Pointer(&d.text[start+vector.Bit(quoted)]), len(text)))
	} else {
		set(out, row, out.NewView(text))
	}
}

func (d *decoder) dateReader() (reader, error) {
	parse, err := record.Dates(d.call)
	return storing(func() int32 {
		text := d.string()
		days, ok := parse(text)
		d.require(ok && len(text) > 0)
		return days
	}), err
}

func (d *decoder) timestampReader(t vector.Type) (reader, error) {
	parse, err := record.Timestamps(d.call, t)
	return storing(func() int64 {
		if t.Kind == vector.Timestamp && d.peek() != '"' {
			text, _ := d.number()
			seconds, ok := record.Integer[int64](text)
			d.require(ok)
			// This may wrap around on overflow, as it does in Spark's JacksonParser.
			return seconds * calendar.Micros
		}
		text := d.string()
		micros, ok := parse(text)
		d.require(ok && len(text) > 0)
		return micros
	}), err
}

// collectionReader returns the reader of an array or a map. Like Spark's JacksonParser, it keeps duplicate map keys.
func (d *decoder) collectionReader(t vector.Type) (reader, error) {
	opener, last := byte('['), len(t.Children)-1
	if t.Kind == vector.Map {
		if opener = '{'; t.Children[0].Kind != vector.String {
			return nil, expr.ErrTypes
		}
	}
	read, err := d.reader(t.Children[last])
	return func(out *vector.Builder, row int) {
		keys, values := out.Child(0), out.Child(last)
		first := values.Len
		for more := d.enter(opener); more; more = d.next(opener) {
			if opener == '{' {
				set(keys, keys.Extend(1), keys.NewView(d.key()))
			}
			d.value(read, values, values.Extend(1))
		}
		set(out, row, vector.Span{Offset: int32(first), Len: int32(values.Len - first)})
	}, err
}

// structReader returns the reader of a struct. No member fills the field with the index ignored.
func (d *decoder) structReader(t vector.Type, ignored int) (reader, error) {
	names, err := d.names.take(len(t.Children))
	if err != nil {
		return nil, err
	}
	readers, seen, indexes := make([]reader, len(names)), make([]bool, len(names)), map[string]int{}
	// keys has each name as it is usually written, with its quotes and its colon.
	keys := make([]string, len(names)+1)
	for i, name := range names {
		if slices.Index(names, name) < i {
			return nil, fmt.Errorf("a struct in its schema has two fields named %q", name)
		}
		if readers[i], err = d.reader(t.Children[i]); err != nil {
			return nil, err
		}
		if i != ignored && len(name) <= maxKey {
			indexes[name], keys[i] = i, string(append(AppendQuoted(nil, []byte(name)), ':'))
		}
	}
	return func(out *vector.Builder, row int) {
		clear(seen)
		// Members usually come in the order of the struct's fields, so try the next field before the map lookup.
		expected := 0
		for more := d.enter('{'); more; more = d.next('{') {
			i, known := expected, true
			if !d.acceptKey(keys[i]) {
				i, known = indexes[string(d.key())]
			}
			if !known {
				d.skip()
			} else if d.require(!seen[i]) {
				d.value(readers[i], out.Child(i), row)
				seen[i], expected = true, i+1
			}
		}
		for i, present := range seen {
			if !present {
				out.Child(i).SetNull(row)
			}
		}
	}, nil
}
