package json

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"accel/expr"
	"accel/expr/cast"
	"accel/expr/timetext"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(expr.Function{Name: "to_json", Signature: "struct|array|map -> string", Bind: bindToJSON})
	expr.DeclareOptions(timetext.Options+" names ignore_null_fields", "to_json")
	// json_line is the text that a JSON file has for a row with these columns.
	expr.Register(expr.Function{
		Name: "json_line", Signature: "any... -> string", Nulls: expr.SeesNulls, Unlisted: true, Bind: bindLine,
	})
}

// writer appends the JSON for one non-null row of v. v and all vectors nested in it must be flat.
type writer func(out []byte, v *vector.Vector, row int) []byte

// encoder builds the writers for one call of to_json, whose output matches that of Spark's JacksonGenerator.
type encoder struct {
	call  *substrait.Call
	names fieldNames
	// unsure is set if the current row must be left to Spark.
	unsure bool
}

func bindToJSON(b *expr.Binding) (expr.Body, error) {
	names, err := namesOf(b.Call)
	if err != nil {
		return nil, err
	}
	e, flat := &encoder{call: b.Call, names: names}, vector.NewBuilder(b.Memory, b.Args[0].Type())
	write, err := e.writer(flat.Type)
	var text []byte
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		v, next := flat.Compact(inv.Args[0], inv.Rows.Positions()), 0
		return expr.EachRow(inv, func(int32) ([]byte, expr.Outcome) {
			e.unsure = false
			text, next = write(text[:0], v, next), next+1
			return text, expr.Unsure.Unless(!e.unsure && utf8.Valid(text))
		})
	}), err
}

func bindLine(b *expr.Binding) (expr.Body, error) {
	names, err := namesOf(b.Call)
	if err != nil {
		return nil, err
	}
	types := substrait.TypesOf(b.Args)
	e, flat := &encoder{call: b.Call, names: names}, vector.NewBuilders(b.Memory, types)
	rows := &vector.Vector{Type: vector.Type{Kind: vector.Struct, Children: types}, Children: vector.Vectors(flat)}
	write, err := e.writer(rows.Type)
	lineEnd := b.Options["line_end"]
	var text []byte
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		for i, arg := range inv.Args {
			rows.Children[i] = flat[i].Compact(arg, inv.Rows.Positions())
		}
		next := 0
		return expr.EachRow(inv, func(int32) ([]byte, expr.Outcome) {
			e.unsure = false
			text, next = append(write(text[:0], rows, next), lineEnd...), next+1
			return text, expr.Unsure.Unless(!e.unsure && utf8.Valid(text))
		})
	}), err
}

func loading[T any](write func(out []byte, value T) []byte) writer {
	return func(out []byte, v *vector.Vector, row int) []byte { return write(out, vector.Values[T](v)[row]) }
}

func quoting(write writer) writer {
	return func(out []byte, v *vector.Vector, row int) []byte {
		return append(write(append(out, '"'), v, row), '"')
	}
}

func orNull(write writer, out []byte, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(out, "null"...)
	}
	return write(out, v, row)
}

func appendInteger[T expr.Integer](out []byte, n T) []byte {
	return strconv.AppendInt(out, int64(n), 10)
}

var integerWriters = map[vector.Kind]writer{
	vector.Int8: loading(appendInteger[int8]), vector.Int16: loading(appendInteger[int16]),
	vector.Int32: loading(appendInteger[int32]), vector.Int64: loading(appendInteger[int64]),
}

func (e *encoder) writer(t vector.Type) (writer, error) {
	switch t.Kind {
	case vector.Null:
		return nil, nil
	case vector.Bool:
		return loading(strconv.AppendBool), nil
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64:
		return integerWriters[t.Kind], nil
	case vector.Float32:
		return loading(func(out []byte, x float32) []byte { return e.float(out, float64(x), 32) }), nil
	case vector.Float64:
		return loading(func(out []byte, x float64) []byte { return e.float(out, x, 64) }), nil
	case vector.Decimal:
		if t.Layout() == vector.LayoutInt64 {
			return loading(func(out []byte, x int64) []byte {
				return cast.AppendDecimal(out, vector.Int128Of(x), t.Scale, false)
			}), nil
		}
		return loading(func(out []byte, x vector.Int128) []byte {
			return cast.AppendDecimal(out, x, t.Scale, false)
		}), nil
	case vector.String:
		return loading(func(out []byte, text vector.View) []byte { return AppendQuoted(out, text.Bytes()) }), nil
	case vector.Binary:
		return quoting(func(out []byte, v *vector.Vector, row int) []byte {
			return base64.StdEncoding.AppendEncode(out, vector.Values[vector.View](v)[row].Bytes())
		}), nil
	case vector.Date, vector.Timestamp, vector.TimestampNTZ:
		return e.timeWriter(t)
	case vector.List, vector.Map:
		return e.collectionWriter(t)
	case vector.Struct:
		return e.structWriter(t)
	}
	return nil, fmt.Errorf("values of the type %s cannot be written as JSON natively", t)
}

func (e *encoder) float(out []byte, x float64, bits int) []byte {
	start := len(out)
	out, sure := cast.AppendFloat(out, x, bits)
	e.unsure = e.unsure || !sure
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(slices.Insert(out, start, '"'), '"')
	}
	return out
}

func (e *encoder) timeWriter(t vector.Type) (writer, error) {
	printTime, err := timetext.New(e.call, t)
	var text []byte
	return func(out []byte, v *vector.Vector, row int) []byte {
		var sure bool
		text, sure = printTime(text[:0], v, row)
		e.unsure = e.unsure || !sure
		return AppendQuoted(out, text)
	}, err
}

// closeWith closes an object or an array. Every item was written with a comma after it, so it removes the last comma.
func closeWith(out []byte, opener byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, closerOf(opener))
}

func (e *encoder) keyWriter(t vector.Type) (writer, error) {
	if write, ok := integerWriters[t.Kind]; ok {
		return quoting(write), nil
	}
	if t.Kind != vector.String {
		return nil, fmt.Errorf("map keys of the type %s cannot be written as JSON natively", t)
	}
	return e.writer(t)
}

func (e *encoder) collectionWriter(t vector.Type) (_ writer, err error) {
	var writeKey writer
	opener, last := byte('['), len(t.Children)-1
	if t.Kind == vector.Map {
		opener = '{'
		if writeKey, err = e.keyWriter(t.Children[0]); err != nil {
			return nil, err
		}
	}
	write, err := e.writer(t.Children[last])
	return func(out []byte, v *vector.Vector, row int) []byte {
		span := vector.Values[vector.Span](v)[row]
		out = append(out, opener)
		for i := int(span.Offset); i < int(span.Offset+span.Len); i++ {
			if writeKey != nil {
				out = append(writeKey(out, v.Children[0], i), ':')
			}
			out = append(orNull(write, out, v.Children[last], i), ',')
		}
		return closeWith(out, opener)
	}, err
}

func (e *encoder) structWriter(t vector.Type) (writer, error) {
	names, err := e.names.take(len(t.Children))
	if err != nil {
		return nil, err
	}
	keys, writers := make([][]byte, len(names)), make([]writer, len(names))
	for i, name := range names {
		keys[i] = append(AppendQuoted(nil, []byte(name)), ':')
		if writers[i], err = e.writer(t.Children[i]); err != nil {
			return nil, err
		}
	}
	writesNulls := e.call.Options["ignore_null_fields"] == "false"
	return func(out []byte, v *vector.Vector, row int) []byte {
		out = append(out, '{')
		for i, field := range v.Children {
			if writesNulls || !field.IsNull(row) {
				out = append(orNull(writers[i], append(out, keys[i]...), field, row), ',')
			}
		}
		return closeWith(out, '{')
	}, nil
}
