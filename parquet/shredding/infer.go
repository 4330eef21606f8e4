package shredding

import (
	"errors"
	"slices"
	"unicode/utf8"

	"accel/vector"
	"accel/vector/variant"
)

const (
	// maxFields is the most fields that Spark's InferVariantShreddingSchema tracks for one object. It keeps the first.
	maxFields = 1000
	// maxShapes bounds the memory of an Inference. Fields that first occur after so many others are not shredded.
	maxShapes = 1 << 18
	// int64Digits is the number of digits of the longest integers.
	int64Digits = 19
)

// ErrMalformed reports a value that cannot be shredded. Spark either fails on it too, or alters it.
var ErrMalformed = errors.New("a VARIANT value is malformed, is too large, or has text that is not valid UTF-8")

// Inference chooses how to shred a column from some of its values, as Spark's InferVariantShreddingSchema does. The
// choice is not only a matter of speed: the 1 in a field of decimals is read back as 1.00.
type Inference struct {
	root           shape
	values, shapes int
	scalar         variant.Scalar
}

// shape is what all the values at one path have in common.
type shape struct {
	// kind is Null as long as they are all null, and mixed if they have nothing in common.
	kind vector.Kind
	// whole and scale are the most digits before and after a decimal's point.
	whole, scale int
	// fields are in the order of their keys.
	fields  []*field
	element *shape
}

const mixed = vector.Variant

type field struct {
	shape
	key   string
	count int
}

// Add takes account of the listed rows of a VARIANT vector, down to a depth.
func (in *Inference) Add(v *vector.Vector, rows []int32, depth int) error {
	for _, row := range rows {
		if v.IsNull(int(row)) {
			continue
		}
		in.values++
		if value, metadata := variant.At(v, int(row)); !in.merge(&in.root, value, &metadata, depth) {
			return ErrMalformed
		}
	}
	return nil
}

func (in *Inference) merge(s *shape, v variant.Value, metadata *variant.Metadata, depth int) (ok bool) {
	if v == nil {
		return false
	}
	switch kind := v.Kind(); {
	case kind == vector.Null || s.kind == mixed:
	case kind == vector.Int64 || kind == vector.Decimal:
		if !in.scalar.Decode(v) {
			return false
		}
		s.mergeNumber(&in.scalar)
	case s.kind != vector.Null && s.kind != kind, depth <= 0 && (kind == variant.Object || kind == variant.Array):
		*s = shape{kind: mixed}
	case kind == variant.Object:
		s.kind = kind
		return in.mergeFields(s, v.Items(), metadata, depth-1)
	case kind == variant.Array:
		if s.kind == vector.Null {
			s.kind, s.element = kind, &shape{}
		}
		for i, elements := 0, v.Items(); i < elements.N; i++ {
			if !in.merge(s.element, elements.At(i), metadata, depth-1) {
				return false
			}
		}
	default:
		s.kind = kind
	}
	return true
}

func (s *shape) mergeNumber(x *variant.Scalar) {
	whole := max(x.Digits()-x.Scale, 0)
	// The shape stays one of integers unless it meets a fraction, or a decimal of as many digits as the longest.
	fitsInt64 := x.Kind == vector.Int64 || x.Scale == 0 && whole < int64Digits
	switch {
	case s.kind != vector.Null && s.kind != vector.Int64 && s.kind != vector.Decimal:
		*s = shape{kind: mixed}
		return
	case fitsInt64 && s.kind != vector.Decimal:
		s.kind = vector.Int64
	default:
		s.kind = vector.Decimal
	}
	if s.whole, s.scale = max(s.whole, whole), max(s.scale, x.Scale); s.whole+s.scale > vector.MaxPrecision {
		*s = shape{kind: mixed}
	}
}

func (in *Inference) mergeFields(s *shape, fields variant.Items, metadata *variant.Metadata, depth int) (ok bool) {
	var previous []byte
	for i, at := 0, 0; i < fields.N; i++ {
		key, ok := metadata.Key(fields.ID(i))
		if !ok || i > 0 && variant.CompareKeys(previous, key) >= 0 {
			return false
		}
		if previous = key; at == len(s.fields) || s.fields[at].key != string(key) {
			var known bool
			at, known = slices.BinarySearchFunc(s.fields, key, func(f *field, key []byte) int {
				return variant.CompareKeys(f.key, key)
			})
			if !known && (at == maxFields || in.shapes == maxShapes) {
				continue
			} else if !known && !utf8.Valid(key) {
				return false
			} else if !known {
				in.shapes++
				s.fields = slices.Insert(s.fields[:min(len(s.fields), maxFields-1)], at, &field{key: string(key)})
			}
		}
		if s.fields[at].count++; !in.merge(&s.fields[at].shape, fields.At(i), metadata, depth) {
			return false
		}
		at++
	}
	return true
}

// Schema returns the choice. It shreds the fields that at least a tenth of the values have, as long as columns remain.
// All the VARIANT columns of a file share that count, from which Schema subtracts what it uses.
func (in *Inference) Schema(columns *int) (*Schema, error) {
	group := vector.StructOf()
	addField(&group, MetadataName, vector.Binary.Type())
	return SchemaOf(in.group(group, &in.root, columns))
}

// group adds value to a group, and typed_value if the shape is worth it.
func (in *Inference) group(group vector.Type, s *shape, columns *int) vector.Type {
	addField(&group, valueName, vector.Binary.Type())
	if *columns--; *columns <= 0 {
		return group
	}
	typed := s.kind.Type()
	switch s.kind {
	case vector.Null, mixed:
		return group
	case variant.Object:
		for _, f := range s.fields {
			if 10*f.count >= in.values && *columns > 0 {
				addField(&typed, f.key, in.group(vector.StructOf(), &f.shape, columns))
			}
		}
		if len(typed.Children) == 0 {
			return group
		}
	case variant.Array:
		typed = vector.ListOf(in.group(vector.StructOf(), s.element, columns))
	case vector.Decimal:
		if typed = vector.DecimalOf(vector.MaxPrecision64, s.scale); s.whole+s.scale > vector.MaxPrecision64 {
			typed.Precision = vector.MaxPrecision
		}
		fallthrough
	default:
		*columns--
	}
	addField(&group, typedName, typed)
	return group
}
