// Package csvtext prints rows as CSV, with the same text as Spark's UnivocityGenerator.
package csvtext

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"accel/expr"
	"accel/expr/cast"
	"accel/expr/timetext"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{Name: "to_csv", Signature: "struct -> string", Bind: bindToCSV},
		// csv_line is the text that a CSV file has for a row with these columns.
		expr.Function{
			Name: "csv_line", Signature: "any... -> string", Nulls: expr.SeesNulls, Unlisted: true, Bind: bindLine,
		},
	)
	expr.DeclareOptions(timetext.Options+" separator line_end null empty quote escape escape_escape comment quote_all "+
		"escape_quotes trim_leading trim_trailing null_is_text", "to_csv")
}

func bindToCSV(b *expr.Binding) (expr.Body, error) {
	flat := vector.NewBuilder(b.Memory, b.Args[0].Type())
	p, err := newRowPrinter(b.Call, flat.Type.Children)
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		columns, next := flat.Compact(inv.Args[0], inv.Rows.Positions()).Children, 0
		return expr.EachRow(inv, func(int32) ([]byte, expr.Outcome) {
			sure := p.print(columns, next)
			next++
			// For an empty row, univocity returns no string at all, and what follows depends on Spark's version.
			return p.text, expr.Unsure.Unless(sure && len(p.text) > 0)
		})
	}), err
}

func bindLine(b *expr.Binding) (expr.Body, error) {
	types := substrait.TypesOf(b.Args)
	flat, columns := vector.NewBuilders(b.Memory, types), make([]*vector.Vector, len(types))
	p, err := newRowPrinter(b.Call, types)
	return expr.Kernel(func(inv *expr.Invocation) error {
		for i, arg := range inv.Args {
			columns[i] = flat[i].Flatten(arg, inv.Rows)
		}
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			sure := p.print(columns, int(row))
			if len(p.text) > 0 { // An empty row gets no line.
				p.text = append(p.text, p.lineEnd...)
			}
			return p.text, expr.Unsure.Unless(sure)
		})
	}), err
}

// rowPrinter prints one row at a time into its field text.
type rowPrinter struct {
	*dialect
	columns []timetext.Printer
	// nullIsText is spark.sql.legacy.nullValueWrittenAsQuotedEmptyStringCsv: a null is like a string that holds the
	// text for nulls.
	nullIsText  bool
	text, value []byte
}

func newRowPrinter(call *substrait.Call, types []vector.Type) (*rowPrinter, error) {
	d, err := newDialect(call.Options)
	if err != nil {
		return nil, err
	}
	p := &rowPrinter{dialect: d, nullIsText: call.Options["null_is_text"] == "true"}
	p.columns = make([]timetext.Printer, len(types))
	for i, t := range types {
		if p.columns[i], err = valuePrinter(call, t); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// print prints a row of flat columns, and returns false if the row must be left to Spark.
func (p *rowPrinter) print(columns []*vector.Vector, row int) bool {
	out, allSure := p.text[:0], true
	for i, column := range columns {
		if i > 0 {
			out = append(out, p.separator...)
		}
		start, sure := len(out), true
		switch {
		case !column.IsNull(row):
			out, sure = p.columns[i](out, column, row)
		case p.nullIsText:
			out = append(out, p.null...)
		default:
			out = p.appendField(out, p.null, i == 0, true)
			continue
		}
		if allSure = allSure && sure; !p.isPlain(out[start:]) {
			p.value = append(p.value[:0], out[start:]...)
			out, sure = p.appendValue(out[:start], p.value, i == 0)
			allSure = allSure && sure
		}
	}
	p.text = out
	return allSure
}

func valuePrinter(call *substrait.Call, t vector.Type) (timetext.Printer, error) {
	switch t.Kind {
	case vector.Null:
		return nil, nil
	case vector.Bool:
		return func(out []byte, v *vector.Vector, row int) ([]byte, bool) {
			return strconv.AppendBool(out, vector.Values[bool](v)[row]), true
		}, nil
	case vector.Int8:
		return appendInteger[int8], nil
	case vector.Int16:
		return appendInteger[int16], nil
	case vector.Int32:
		return appendInteger[int32], nil
	case vector.Int64:
		return appendInteger[int64], nil
	case vector.Float32:
		return func(out []byte, v *vector.Vector, row int) ([]byte, bool) {
			return cast.AppendFloat(out, float64(vector.Values[float32](v)[row]), 32)
		}, nil
	case vector.Float64:
		return func(out []byte, v *vector.Vector, row int) ([]byte, bool) {
			return cast.AppendFloat(out, vector.Values[float64](v)[row], 64)
		}, nil
	case vector.Decimal:
		return appendDecimal, nil
	case vector.String:
		return appendString, nil
	case vector.Date, vector.Timestamp, vector.TimestampNTZ:
		return timetext.New(call, t)
	}
	return nil, fmt.Errorf("values of the type %s cannot be written as CSV natively", t)
}

func appendInteger[T expr.Integer](out []byte, v *vector.Vector, row int) ([]byte, bool) {
	return strconv.AppendInt(out, int64(vector.Values[T](v)[row]), 10), true
}

func appendDecimal(out []byte, v *vector.Vector, row int) ([]byte, bool) {
	if v.Type.Layout() == vector.LayoutInt64 {
		return cast.AppendDecimal(out, vector.Int128Of(vector.Values[int64](v)[row]), v.Type.Scale, false), true
	}
	return cast.AppendDecimal(out, vector.Values[vector.Int128](v)[row], v.Type.Scale, false), true
}

// appendString leaves invalid UTF-8 to Spark, since Java decides which bytes become a replacement character.
func appendString(out []byte, v *vector.Vector, row int) ([]byte, bool) {
	text := vector.Values[vector.View](v)[row].Bytes()
	return append(out, text...), utf8.Valid(text)
}
