package vector

import "fmt"

// A boxed value is one SQL value held in an any, on Go's heap. Boxing is slow, so it is for literals, error messages
// and tests, and never for a loop over rows. The Go types are:
//
//	null             nil
//	string, binary   string
//	list, struct     []any
//	map              Entries
//	any other        the Go type of its Layout

// Entries is a boxed map.
type Entries struct{ Keys, Values []any }

// Value boxes one row of a vector in any encoding (Form).
func (v *Vector) Value(row int) any {
	if v.IsNull(row) {
		return nil
	}
	v, row = v.Resolve(row)
	switch v.Type.Layout() {
	case LayoutBool:
		return Values[bool](v)[row]
	case LayoutInt8:
		return Values[int8](v)[row]
	case LayoutInt16:
		return Values[int16](v)[row]
	case LayoutInt32:
		return Values[int32](v)[row]
	case LayoutInt64:
		return Values[int64](v)[row]
	case LayoutInt128:
		return v.Int128At(row)
	case LayoutFloat32:
		return Values[float32](v)[row]
	case LayoutFloat64:
		return Values[float64](v)[row]
	case LayoutView:
		return string(Values[View](v)[row].Bytes())
	case LayoutSpan:
		span := Values[Span](v)[row]
		if v.Type.Kind == Map {
			return Entries{v.Children[0].values(span), v.Children[1].values(span)}
		}
		return v.Children[0].values(span)
	}
	fields := make([]any, len(v.Children))
	for i, field := range v.Children {
		fields[i] = field.Value(row)
	}
	return fields
}

func (v *Vector) values(span Span) []any {
	values := make([]any, span.Len)
	for i := range values {
		values[i] = v.Value(int(span.Offset) + i)
	}
	return values
}

// AppendValue adds a boxed value to a flat vector.
func (b *Builder) AppendValue(value any) { b.SetValue(b.Extend(1), value) }

// SetValue sets a row of a flat vector to a boxed value. The row must not have been made null before.
func (b *Builder) SetValue(row int, value any) {
	switch x := value.(type) {
	case nil:
		b.SetNull(row)
	case bool:
		store(b, LayoutBool, row, x)
	case int8:
		store(b, LayoutInt8, row, x)
	case int16:
		store(b, LayoutInt16, row, x)
	case int32:
		store(b, LayoutInt32, row, x)
	case int64:
		store(b, LayoutInt64, row, x)
	case Int128:
		store(b, LayoutInt128, row, x)
	case float32:
		store(b, LayoutFloat32, row, x)
	case float64:
		store(b, LayoutFloat64, row, x)
	case string:
		store(b, LayoutView, row, b.NewView([]byte(x)))
	case Entries:
		b.children[1].appendValues(x.Values)
		store(b, LayoutSpan, row, b.children[0].appendValues(x.Keys))
	case []any:
		if b.Type.Kind == List {
			store(b, LayoutSpan, row, b.children[0].appendValues(x))
			return
		}
		for i, field := range b.children {
			field.SetValue(row, x[i])
		}
	default:
		panic(fmt.Sprintf("vector: %T is not a boxed value", value))
	}
}

// Constant builds a Constant vector of n rows from a boxed value. The caller may change its Len afterwards.
func (b *Builder) Constant(value any, n int) *Vector {
	b.Reset(1)
	b.SetValue(0, value)
	b.Form, b.Len = Constant, n
	return &b.Vector
}

func (b *Builder) appendValues(values []any) Span {
	first := b.Extend(len(values))
	for i, value := range values {
		b.SetValue(first+i, value)
	}
	return Span{int32(first), int32(len(values))}
}

func store[T any](b *Builder, layout Layout, row int, value T) {
	if b.Type.Layout() != layout {
		panic(fmt.Sprintf("vector: a %T is not a value of %s", value, b.Type))
	}
	Values[T](&b.Vector)[row] = value
}
