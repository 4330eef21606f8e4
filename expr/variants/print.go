package variants

import (
	"math"
	"strconv"
	"unicode/utf8"

	"accel/expr/cast"
	"accel/expr/json"
	"accel/vector"
	"accel/vector/variant"
)

// printer writes a value as JSON, as Spark's Variant.toJson does. It handles the types that JSON has, and leaves the
// others to Spark: they are in no value that parse_json makes.
type printer struct {
	text   []byte
	scalar variant.Scalar
}

// json returns the text of a value, which may be nil. The text is valid until the next call.
func (p *printer) json(v variant.Value, metadata *variant.Metadata) (_ []byte, ok bool) {
	p.text = p.text[:0]
	ok = p.value(v, metadata, 0)
	return p.text, ok && utf8.Valid(p.text)
}

func (p *printer) value(v variant.Value, metadata *variant.Metadata, depth int) (ok bool) {
	if v == nil || len(p.text)+len(v) > variant.MaxBytes {
		return false
	}
	if kind := v.Kind(); kind == variant.Object || kind == variant.Array {
		return depth < variant.MaxDepth && p.items(v, metadata, depth+1)
	}
	s := &p.scalar
	switch ok = s.Decode(v); {
	case !ok:
	case s.Kind == vector.Null:
		p.text = append(p.text, "null"...)
	case s.Kind == vector.Bool:
		p.text = strconv.AppendBool(p.text, s.Int64() != 0)
	case s.Kind == vector.Int64:
		p.text = strconv.AppendInt(p.text, s.Int64(), 10)
	case s.Kind == vector.Decimal:
		p.text = appendDecimal(p.text, s)
	case s.Kind == vector.String:
		p.quote(s.Bytes)
	case s.Kind == vector.Float64 && !math.IsNaN(s.Float()) && !math.IsInf(s.Float(), 0):
		p.text, ok = cast.AppendFloat(p.text, s.Float(), 64)
	default:
		return false
	}
	return ok
}

// appendDecimal prints a decimal of a VARIANT, which loses the zeros at the end of its fraction.
func appendDecimal(text []byte, s *variant.Scalar) []byte {
	s.StripZeros(0)
	return cast.AppendDecimal(text, s.Number, s.Scale, true)
}

func (p *printer) items(v variant.Value, metadata *variant.Metadata, depth int) (ok bool) {
	items, brackets := v.Items(), "[]"
	if v.Kind() == variant.Object {
		brackets = "{}"
	}
	p.text = append(p.text, brackets[0])
	for i := range items.N {
		if i > 0 {
			p.text = append(p.text, ',')
		}
		if v.Kind() == variant.Object {
			key, ok := metadata.Key(items.ID(i))
			if !ok {
				return false
			}
			p.quote(key)
			p.text = append(p.text, ':')
		}
		if !p.value(items.At(i), metadata, depth) {
			return false
		}
	}
	p.text = append(p.text, brackets[1])
	return true
}

func (p *printer) quote(text []byte) { p.text = json.AppendQuoted(p.text, text) }
