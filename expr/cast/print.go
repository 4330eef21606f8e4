package cast

import (
	"strconv"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

var printers = []expr.Function{
	bound("any -> string", nil, func(b *expr.Binding) (expr.Body, error) {
		return bindPrinter(b, &printer{null: "null", plainDecimals: b.Mode != substrait.Legacy})
	}),
	{
		Name: "to_pretty_string", Signature: "any -> string", Nulls: expr.SeesNulls,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			return bindPrinter(b, &printer{null: "NULL", plainDecimals: true, hexBinary: true})
		},
	},
}

// printer formats values as text, as Spark's ToStringBase does for a cast to string and for Dataset.show.
type printer struct {
	null                     string
	plainDecimals, hexBinary bool
	zone                     *zone.Zone
	interval                 fields

	text    []byte
	outcome expr.Outcome
}

func bindPrinter(b *expr.Binding, p *printer) (_ expr.Body, err error) {
	from := b.Args[0].Type()
	if from.Holds(vector.Variant) {
		return nil, expr.ErrTypes
	}
	if holds(from, vector.Timestamp) {
		if p.zone, err = zone.Of(b.Call); err != nil {
			return nil, err
		}
	}
	if holds(from, vector.YearMonth, vector.DayTime) {
		if p.interval, err = fieldsOf(b.Call, "from_interval"); err != nil {
			return nil, err
		}
	}
	flat := vector.NewBuilder(b.Memory, from)
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		values, next := flat.Compact(inv.Args[0], inv.Rows.Positions()), 0
		return expr.EachRow(inv, func(int32) ([]byte, expr.Outcome) {
			p.text, p.outcome = p.text[:0], expr.OK
			p.value(values, next)
			next++
			return p.text, p.outcome
		})
	}), nil
}

func (p *printer) write(s string) { p.text = append(p.text, s...) }

// value formats one row of v. v and all vectors nested in it must be flat.
func (p *printer) value(v *vector.Vector, row int) {
	if v.Type.Kind == vector.Null || v.Nulls != nil && v.Nulls[row] {
		p.write(p.null)
		return
	}
	switch v.Type.Kind {
	case vector.Bool:
		p.text = strconv.AppendBool(p.text, vector.Values[bool](v)[row])
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64:
		p.text = strconv.AppendInt(p.text, integerAt(v, row), 10)
	case vector.Float32:
		p.float(float64(vector.Values[float32](v)[row]), 32)
	case vector.Float64:
		p.float(vector.Values[float64](v)[row], 64)
	case vector.Decimal:
		p.text = AppendDecimal(p.text, decimalAt(v, row), v.Type.Scale, p.plainDecimals)
	case vector.String, vector.Binary:
		p.bytes(vector.Values[vector.View](v)[row].Bytes(), p.hexBinary && v.Type.Kind == vector.Binary)
	case vector.Date:
		p.text = calendar.FromDays(vector.Values[int32](v)[row]).Append(p.text)
	case vector.Timestamp:
		p.text = p.zone.Local(integerAt(v, row)).Civil().Append(p.text)
	case vector.TimestampNTZ:
		p.text = calendar.At(integerAt(v, row)).Civil().Append(p.text)
	case vector.YearMonth, vector.DayTime:
		p.text = p.interval.append(p.text, integerAt(v, row))
	case vector.List:
		p.elements("[", "]", v, row)
	case vector.Map:
		p.elements("{", "}", v, row)
	default:
		p.write("{")
		p.children(v, row, ", ")
		p.write("}")
	}
}

func (p *printer) float(x float64, bits int) {
	var sure bool
	if p.text, sure = AppendFloat(p.text, x, bits); !sure {
		p.outcome = expr.Unsure
	}
}

func (p *printer) bytes(value []byte, hex bool) {
	if !hex {
		p.text = append(p.text, value...)
		return
	}
	const digits = "0123456789ABCDEF"
	p.write("[")
	for i, c := range value {
		if i > 0 {
			p.write(" ")
		}
		p.text = append(p.text, digits[c>>4], digits[c&15])
	}
	p.write("]")
}

func (p *printer) elements(left, right string, v *vector.Vector, row int) {
	span := vector.Values[vector.Span](v)[row]
	p.write(left)
	for i := range span.Len {
		if i > 0 {
			p.write(", ")
		}
		p.children(v, int(span.Offset+i), " -> ")
	}
	p.write(right)
}

func (p *printer) children(v *vector.Vector, row int, separator string) {
	for i, child := range v.Children {
		if i > 0 {
			p.write(separator)
		}
		p.value(child, row)
	}
}

func integerAt(v *vector.Vector, row int) int64 {
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		return int64(vector.Values[int8](v)[row])
	case vector.LayoutInt16:
		return int64(vector.Values[int16](v)[row])
	case vector.LayoutInt32:
		return int64(vector.Values[int32](v)[row])
	}
	return vector.Values[int64](v)[row]
}

func decimalAt(v *vector.Vector, row int) vector.Int128 {
	if v.Type.Layout() == vector.LayoutInt128 {
		return vector.Values[vector.Int128](v)[row]
	}
	return vector.Int128Of(vector.Values[int64](v)[row])
}
