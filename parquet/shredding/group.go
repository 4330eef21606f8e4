package shredding

import (
	"accel/vector"
	"accel/vector/variant"
)

// Group is the rows of one group, as they were read from a file. Its vector must be flat, though its leaves need not.
type Group struct {
	*Schema
	Vector *vector.Vector
}

// Metadata returns the column metadata of the outermost group.
func (g Group) Metadata() *vector.Vector { return g.Vector.Children[g.metadata] }

// Encoded returns the column value, or nil if the group has none.
func (g Group) Encoded() *vector.Vector { return g.column(g.value) }

// Typed returns the column typed_value, or nil if the group has none.
func (g Group) Typed() *vector.Vector { return g.column(g.typed) }

func (g Group) column(i int) *vector.Vector {
	if i < 0 {
		return nil
	}
	return g.Vector.Children[i]
}

// IsEncoded reports whether a row has something in value.
func (g Group) IsEncoded(row int) bool {
	return g.value >= 0 && !g.Vector.Children[g.value].IsNull(row)
}

// IsTyped reports whether a row has something in typed_value.
func (g Group) IsTyped(row int) bool { return g.typed >= 0 && !g.Vector.Children[g.typed].IsNull(row) }

// Has reports whether a row has anything. If not, its object lacks this field.
func (g Group) Has(row int) bool { return g.IsTyped(row) || g.IsEncoded(row) }

// IsUnshredded reports whether the group stores whole values, and nothing else.
func (s *Schema) IsUnshredded() bool { return s.typed < 0 && !s.partial }

// Value returns what a row has in value. It is nil if that is malformed or null.
func (g Group) Value(row int) variant.Value {
	if !g.IsEncoded(row) {
		return nil
	}
	return variant.ValueOf(variant.BytesAt(g.Encoded(), row))
}

// Inner returns the group of a shredded field, or that of the elements. No row of it may be null in a valid file,
// unless the row's object is.
func (g Group) Inner(part int) Group { return Group{g.Parts[part], g.Typed().Children[part]} }

// Span returns the rows of the elements of a row's shredded array.
func (g Group) Span(row int) (first, end int) {
	span := vector.Values[vector.Span](g.Typed())[row]
	return int(span.Offset), int(span.Offset + span.Len)
}

// Rest returns the fields of a row's shredded object that are not shredded. It fails if they are malformed.
func (g Group) Rest(row int) (_ variant.Items, ok bool) {
	if !g.IsEncoded(row) {
		return variant.Items{}, true
	}
	rest := g.Value(row)
	if rest == nil || rest.Kind() != variant.Object {
		return variant.Items{}, false
	}
	return rest.Items(), true
}

// Rebuild appends a row as one value, with the bytes that Spark's ShreddingUtils.rebuild gives it.
func (g Group) Rebuild(b *variant.Builder, row int, metadata *variant.Metadata) {
	switch {
	case g.partial && !g.Has(row):
		b.Null()
	case !g.IsTyped(row):
		b.Value(g.Value(row), metadata)
	case g.Kind == variant.Array:
		array, elements := b.Open(), g.Inner(0)
		for i, end := g.Span(row); i < end && b.Sound(); i++ {
			b.Element()
			elements.Rebuild(b, i, metadata)
		}
		b.CloseArray(array)
	case g.Kind == variant.Object:
		g.rebuildObject(b, row, metadata)
	default:
		b.Row(g.Typed(), row)
	}
}

func (g Group) rebuildObject(b *variant.Builder, row int, metadata *variant.Metadata) {
	object := b.Open()
	for i, key := range g.Keys {
		if field := g.Inner(i); b.Require(!field.Vector.IsNull(row)) && field.Has(row) {
			b.Field(key)
			field.Rebuild(b, row, metadata)
		}
	}
	rest, ok := g.Rest(row)
	for i := 0; b.Require(ok) && i < rest.N; i++ {
		key, known := metadata.Key(rest.ID(i))
		ok = known && !g.Shreds(key)
		b.Field(key)
		b.Value(rest.At(i), metadata)
	}
	b.CloseObject(object)
}
