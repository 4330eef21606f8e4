package shredding

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/variant"
)

// rowBytes is the most memory that one column takes for a row: a view and a null flag.
const rowBytes = 17

// Shredder splits VARIANT values into the columns of an inferred Schema, as Spark's VariantShreddingWriter does.
//
// It works on one group at a time. The group's column value first refers to all its parts, whatever they are. Those
// that have the expected type then move to typed_value, where the items of an object or an array land in the column
// value of the inner groups, whose turn is next.
type Shredder struct {
	schema *Schema
	mem    *memory.Consumer
	out    *vector.Builder
	rest   variant.Builder
	scalar variant.Scalar
}

// NewShredder returns a Shredder that reserves and allocates from mem.
func NewShredder(schema *Schema, mem *memory.Consumer) *Shredder {
	return &Shredder{schema: schema, mem: mem, out: vector.NewBuilder(mem, schema.Type)}
}

// Shred converts a VARIANT vector that is flat at every depth. The result refers to v's memory, and is valid until the
// next call. It is fit only for Parquet's writer, since the groups inside a null are not marked as null themselves.
func (s *Shredder) Shred(v *vector.Vector) (*vector.Vector, error) {
	if err := s.reserve(s.out, v.Len); err != nil {
		return nil, err
	}
	s.out.Reset(v.Len)
	values := s.out.Child(s.schema.value)
	copy(values.Data, v.Children[0].Data)
	copy(s.out.Children[s.schema.metadata].Data, v.Children[1].Data)
	if nulls := values.NullMask(); v.Nulls != nil {
		copy(nulls, v.Nulls)
		copy(s.out.NullMask(), v.Nulls)
	}
	for row, null := range values.Nulls {
		if null {
			continue
		}
		if value, _ := variant.At(v, row); value == nil {
			return nil, ErrMalformed
		}
	}
	return &s.out.Vector, s.split(s.schema, s.out, vector.Iota(v.Len))
}

// reserve makes room for a builder to have the given number of rows.
func (s *Shredder) reserve(b *vector.Builder, rows int) error {
	return s.mem.Reserve(int64(max(rows*rowBytes*columnsOf(b.Type)-b.Size(), 0)))
}

// columnsOf counts the vectors that have a row for each row of a vector of the type.
func columnsOf(t vector.Type) int {
	n := 1
	for i := 0; t.Kind == vector.Struct && i < len(t.Children); i++ {
		n += columnsOf(t.Children[i])
	}
	return n
}

// split fills a group's typed_value. For each row of the group, owners has the row of the VARIANT that it is part of.
func (s *Shredder) split(schema *Schema, group *vector.Builder, owners []int32) error {
	if schema.typed < 0 {
		return nil
	}
	values, typed := group.Child(schema.value), group.Child(schema.typed)
	vector.Fill(typed.NullMask(), true)
	switch schema.Kind {
	case variant.Object:
		return s.splitObjects(schema, values, typed, owners)
	case variant.Array:
		return s.splitArrays(schema.Parts[0], values, typed, owners)
	}
	views := vector.Values[vector.View](&values.Vector)
	for row, null := range values.Nulls {
		if null {
			continue
		}
		v := variant.Value(views[row].Bytes())
		if kind := v.Kind(); kind != schema.Kind && (!isNumber(kind) || !isNumber(schema.Kind)) {
			continue
		}
		if !s.scalar.Decode(v) {
			return ErrMalformed
		}
		if !isNumber(schema.Kind) || rescale(&s.scalar, &typed.Type) {
			s.scalar.Store(&typed.Vector, row)
			values.Nulls[row], typed.Nulls[row] = true, false
		}
	}
	return nil
}

func isNumber(kind vector.Kind) bool { return kind == vector.Int64 || kind == vector.Decimal }

// rescale gives a number the scale of a BIGINT or a decimal type, and reports whether the type holds it exactly.
func rescale(x *variant.Scalar, t *vector.Type) bool {
	if x.Scale > t.Scale {
		if x.StripZeros(t.Scale); x.Scale > t.Scale {
			return false
		}
	}
	if t.Kind == vector.Int64 {
		return x.Number.IsInt64()
	}
	shift := t.Scale - x.Scale
	fits := x.Number.Fits(t.Precision - shift)
	x.Number = x.Number.Mul(vector.Pow10[shift])
	return fits
}

func (s *Shredder) splitArrays(element *Schema, values, typed *vector.Builder, owners []int32) error {
	views, spans, total := vector.Values[vector.View](&values.Vector), vector.Values[vector.Span](&typed.Vector), 0
	for row, null := range values.Nulls {
		if spans[row] = (vector.Span{Offset: int32(total)}); null {
			continue
		}
		if v := variant.Value(views[row].Bytes()); v.Kind() == variant.Array {
			spans[row].Len, values.Nulls[row], typed.Nulls[row] = int32(v.Items().N), true, false
			total += int(spans[row].Len)
		}
	}
	elements := typed.Child(0)
	if err := s.reserve(elements, total); err != nil {
		return err
	}
	elements.Extend(total)
	elements.Child(element.value).NullMask()
	inner, innerOwners := vector.Values[vector.View](elements.Children[element.value]), memory.Make[int32](s.mem, total)
	defer memory.Free(s.mem, innerOwners)
	for row, span := range spans {
		if span.Len == 0 {
			continue
		}
		items := variant.Value(views[row].Bytes()).Items()
		for i := range items.N {
			item := items.At(i)
			if item == nil {
				return ErrMalformed
			}
			inner[int(span.Offset)+i], innerOwners[int(span.Offset)+i] = item.View(), owners[row]
		}
	}
	return s.split(element, elements, innerOwners)
}

func (s *Shredder) splitObjects(schema *Schema, values, typed *vector.Builder, owners []int32) error {
	fields := make([]*vector.Vector, len(schema.Parts))
	for i, part := range schema.Parts {
		field := typed.Child(i).Child(part.value)
		vector.Fill(field.NullMask(), true)
		fields[i] = &field.Vector
	}
	views := vector.Values[vector.View](&values.Vector)
	metadatas := vector.Values[vector.View](s.out.Children[s.schema.metadata])
	for row, null := range values.Nulls {
		if null || variant.Value(views[row].Bytes()).Kind() != variant.Object {
			continue
		}
		metadata, _ := variant.MetadataOf(metadatas[owners[row]].Bytes())
		rest, ok := s.splitObject(schema, variant.Value(views[row].Bytes()).Items(), &metadata, fields, row)
		if !ok {
			return ErrMalformed
		}
		views[row], values.Nulls[row], typed.Nulls[row] = values.NewView(rest), rest == nil, false
	}
	for i, part := range schema.Parts {
		if err := s.split(part, typed.Child(i), owners); err != nil {
			return err
		}
	}
	return nil
}

// splitObject puts each shredded field of an object into a row of its vector. It returns an object of the other
// fields, or nil if there are none.
func (s *Shredder) splitObject(
	schema *Schema, items variant.Items, metadata *variant.Metadata, fields []*vector.Vector, row int,
) (_ variant.Value, ok bool) {
	s.rest.Reset()
	object, others, next := s.rest.Open(), 0, 0
	var previous []byte
	for i := range items.N {
		id, item := items.ID(i), items.At(i)
		key, ok := metadata.Key(id)
		if !ok || item == nil {
			return nil, false
		}
		// The schema's fields are in order too, so the one after the last match is the likeliest.
		at, shredded := next, true
		if at == len(fields) || string(schema.Keys[at]) != string(key) {
			at, shredded = schema.ordinals[string(key)]
		}
		switch {
		case shredded && fields[at].Nulls[row]:
			vector.Values[vector.View](fields[at])[row], fields[at].Nulls[row], next = item.View(), false, at+1
		case shredded || others > 0 && variant.CompareKeys(previous, key) >= 0:
			return nil, false
		default:
			s.rest.KeptField(id, item)
			previous, others = key, others+1
		}
	}
	if others == 0 {
		return nil, true
	}
	s.rest.CloseKept(object)
	rest, _ := s.rest.Result()
	return rest, rest != nil
}
