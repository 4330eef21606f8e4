package json

import (
	"fmt"
	"slices"
	"strconv"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/decimal"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{Name: "from_json", Signature: "string -> struct|array|map", Bind: bindFromJSON})
	expr.DeclareOptions("timezone zone: names", "from_json")
}

// reader consumes one JSON value and stores it in a row of out. The row must not already be marked null.
type reader func(out *vector.Builder, row int)

// decoder builds the readers for one call of from_json. A document with a value of the wrong type is left to Spark,
// because how much of it Spark's JacksonParser keeps depends on settings.
type decoder struct {
	scanner
	call  *substrait.Call
	names fieldNames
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
	if d.null() {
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
		return integerReader[int8](d), nil
	case vector.Int16:
		return integerReader[int16](d), nil
	case vector.Int32:
		return integerReader[int32](d), nil
	case vector.Int64:
		return integerReader[int64](d), nil
	case vector.Float32:
		return floatReader[float32](d, 32), nil
	case vector.Float64:
		return floatReader[float64](d, 64), nil
	case vector.Decimal:
		if t.Layout() == vector.LayoutInt64 {
			return storing(func() int64 { return int64(d.decimal(t).Lo) }), nil
		}
		return storing(func() vector.Int128 { return d.decimal(t) }), nil
	case vector.String:
		var text []byte
		return func(out *vector.Builder, row int) {
			text = d.asText(text[:0])
			set(out, row, out.NewView(text))
		}, nil
	case vector.Date:
		return storing(func() int32 {
			days, ok := calendar.Parse(d.string())
			d.require(ok)
			return days
		}), nil
	case vector.Timestamp, vector.TimestampNTZ:
		return d.timestampReader(t)
	case vector.List, vector.Map:
		return d.collectionReader(t)
	case vector.Struct:
		return d.structReader(t)
	}
	return nil, fmt.Errorf("values of the type %s cannot be read from JSON natively", t)
}

func integerReader[T expr.Integer](d *decoder) reader {
	return storing(func() T {
		text, _ := d.number()
		n, err := strconv.ParseInt(string(text), 10, 64)
		d.require(err == nil && int64(T(n)) == n)
		return T(n)
	})
}

func floatReader[T expr.Float](d *decoder, bits int) reader {
	return storing(func() T {
		text, _ := d.number()
		return T(d.float(text, bits))
	})
}

func (d *decoder) decimal(t vector.Type) vector.Int128 {
	var x decimal.Value
	text, _ := d.number()
	if !d.require(len(text) <= vector.MaxPrecision) {
		return x.Unscaled
	}
	for i, c := range text {
		if c == '.' {
			x.Scale = len(text) - i - 1
		} else if (i > 0 || c != '-') && d.require(c-'0' <= 9) {
			x.Unscaled = x.Unscaled.Mul(vector.Pow10[1]).Add(vector.Int128Of(int64(c - '0')))
		}
	}
	if len(text) > 0 && text[0] == '-' {
		x.Unscaled = x.Unscaled.Neg()
	}
	unscaled, fits := decimal.Rescale(x, t.Precision, t.Scale)
	d.require(fits)
	return unscaled
}

func (d *decoder) timestampReader(t vector.Type) (reader, error) {
	z, err := zone.For(d.call, t)
	zoned := t.Kind == vector.Timestamp
	return storing(func() int64 {
		if zoned && d.peek() != '"' {
			text, _ := d.number()
			seconds, err := strconv.ParseInt(string(text), 10, 64)
			d.require(err == nil)
			// This may wrap around on overflow, as it does in Spark's JacksonParser.
			return seconds * calendar.Micros
		}
		parsed := calendar.ParseTimestamp(d.string())
		if !d.require(parsed.Status == calendar.Local || zoned && parsed.Status == calendar.Offset) {
			return 0
		}
		micros, fits := z.Resolve(parsed).Timestamp()
		d.require(fits)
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

func (d *decoder) structReader(t vector.Type) (reader, error) {
	names, err := d.names.take(len(t.Children))
	if err != nil {
		return nil, err
	}
	readers, seen, indexes := make([]reader, len(names)), make([]bool, len(names)), map[string]int{}
	for i, name := range names {
		if slices.Index(names, name) < i {
			return nil, fmt.Errorf("a struct in its schema has two fields named %q", name)
		}
		if readers[i], err = d.reader(t.Children[i]); err != nil {
			return nil, err
		}
		indexes[name] = i
	}
	return func(out *vector.Builder, row int) {
		clear(seen)
		// Members usually come in the order of the struct's fields, so try the next field before the map lookup.
		expected := 0
		for more := d.enter('{'); more; more = d.next('{') {
			key, i, known := d.key(), expected, true
			if i == len(names) || names[i] != string(key) {
				i, known = indexes[string(key)]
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
