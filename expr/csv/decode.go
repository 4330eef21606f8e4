package csv

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"accel/expr"
	"accel/expr/record"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

// decoderOptions names the options of a call that a decoder reads, besides those of its splitter:
//
//	positions   for each field of the result, the index of its field in a record, or -1 if it is always null
//	width       how many fields a record must have, or 0 if it may have any number
//
// The others are the texts that stand for special values.
const decoderOptions = "positions width null_value empty_value nan_value positive_inf negative_inf"

// decoder is the record.Decoder of CSV. It follows Spark's UnivocityParser: it first splits all the records into
// strings, and then converts one column at a time.
type decoder struct {
	splitter
	width   int
	columns []column
	// fields has an element for each field of a record, up to the last that a column reads.
	fields                []fields
	nullValue, emptyValue string
}

type column struct {
	position int
	// convert is nil for a string column.
	convert converter
	// texts holds the fields of a column that is converted.
	texts *vector.Builder
}

// converter parses each text that is not null into out. It sets the verdict Unusual for a text that it cannot parse.
type converter func(texts []vector.View, out *vector.Builder, verdicts []record.Verdict)

// NewDecoder returns the decoder of records into structs of the call's type, under the call's options.
func NewDecoder(call *substrait.Call, mem *memory.Consumer) (record.Decoder, error) {
	d := &decoder{
		splitter: newSplitter(call, mem), width: number(call, "width"),
		nullValue: call.Options["null_value"], emptyValue: call.Options["empty_value"],
	}
	positions := strings.Fields(call.Options["positions"])
	if len(positions) != len(call.Typ.Children) {
		return nil, fmt.Errorf("the plan gives %d positions for %d columns", len(positions), len(call.Typ.Children))
	}
	for i, t := range call.Typ.Children {
		c := column{texts: vector.NewBuilder(mem, vector.String.Type())}
		var err error
		if c.position, err = strconv.Atoi(positions[i]); err != nil {
			return nil, err
		}
		if c.convert, err = newConverter(call, t); err != nil {
			return nil, err
		}
		d.columns = append(d.columns, c)
		d.fields = append(d.fields, make([]fields, max(c.position+1-len(d.fields), 0))...)
	}
	return d, nil
}

func (d *decoder) Decode(block *record.Block, out *vector.Builder, verdicts []record.Verdict) {
	out.Reset(len(verdicts))
	for i, c := range d.columns {
		nulls, texts := out.Child(i).NullMask(), &out.Child(i).Vector
		if c.convert != nil {
			texts = c.texts.Reset(len(verdicts))
		}
		if c.position < 0 {
			vector.Fill(nulls, true)
		} else {
			d.fields[c.position] = fields{vector.Values[vector.View](texts), nulls}
		}
	}
	d.start(block)
	for row := range verdicts {
		n, verdict := d.split(row, d.fields)
		if verdict == record.Decoded && d.width != 0 && n != d.width {
			verdict = record.Unusual
		}
		verdicts[row] = verdict
	}
	block.RejectInvalidUTF8(verdicts)
	for i, c := range d.columns {
		if c.position < 0 {
			continue
		}
		f, values := d.fields[c.position], out.Child(i)
		anyNull := d.markNulls(f, verdicts)
		if c.convert != nil {
			c.convert(f.values, values, verdicts)
		}
		if !anyNull {
			values.Nulls = nil
		}
	}
}

// markNulls turns f.absent into the column's null mask, and reports whether it has a null. It also gives a quoted
// empty field its value.
func (d *decoder) markNulls(f fields, verdicts []record.Verdict) (anyNull bool) {
	var empty vector.View
	if d.emptyValue != "" {
		empty = vector.CopyView(&d.unescaped, []byte(d.emptyValue))
	}
	for row, verdict := range verdicts {
		value := &f.values[row]
		if value.Len() == 0 {
			*value = empty
		}
		null := verdict != record.Decoded || f.absent[row] ||
			value.Len() == len(d.nullValue) && string(value.Bytes()) == d.nullValue
		f.absent[row], anyNull = null, anyNull || null
	}
	return anyNull
}

func newConverter(call *substrait.Call, t vector.Type) (converter, error) {
	switch t.Kind {
	case vector.String:
		return nil, nil
	case vector.Bool:
		return converting(record.Boolean), nil
	case vector.Int8:
		return converting(record.Integer[int8]), nil
	case vector.Int16:
		return converting(record.Integer[int16]), nil
	case vector.Int32:
		return converting(record.Integer[int32]), nil
	case vector.Int64:
		return converting(record.Integer[int64]), nil
	case vector.Float32:
		return floats[float32](call), nil
	case vector.Float64:
		return floats[float64](call), nil
	case vector.Decimal:
		if t.Layout() == vector.LayoutInt64 {
			return converting(record.NarrowDecimals(t)), nil
		}
		return converting(record.Decimals(t)), nil
	case vector.Date:
		parse, err := record.Dates(call)
		return converting(parse), err
	case vector.Timestamp, vector.TimestampNTZ:
		parse, err := record.Timestamps(call, t)
		return converting(parse), err
	}
	return nil, fmt.Errorf("values of the type %s cannot be read from CSV natively", t)
}

func converting[T any](parse func(text []byte) (T, bool)) converter {
	return func(texts []vector.View, out *vector.Builder, verdicts []record.Verdict) {
		values := vector.Values[T](&out.Vector)
		for row, null := range out.Nulls {
			if null {
				continue
			}
			var ok bool
			if values[row], ok = parse(texts[row].Bytes()); !ok {
				verdicts[row] = record.Unusual
			}
		}
	}
}

func floats[T expr.Float](call *substrait.Call) converter {
	nan, negative, positive := call.Options["nan_value"], call.Options["negative_inf"], call.Options["positive_inf"]
	return converting(func(text []byte) (T, bool) {
		switch string(text) {
		case nan:
			return T(order.JavaNaN), true
		case negative:
			return T(math.Inf(-1)), true
		case positive:
			return T(math.Inf(1)), true
		}
		return record.Float[T](text)
	})
}

func number(call *substrait.Call, option string) int {
	n, _ := strconv.Atoi(call.Options[option])
	return n
}

func flag(call *substrait.Call, option string) bool { return call.Options[option] == "true" }
