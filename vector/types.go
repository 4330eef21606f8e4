package vector

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a Spark SQL type without its parameters.
type Kind uint8

// The kinds. Date counts days since 1970, and Timestamp and TimestampNTZ count microseconds. The intervals YearMonth
// and DayTime count months and microseconds. Every row of a vector of kind Null is null.
const (
	Null Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Float32
	Float64
	Decimal
	String
	Binary
	Date
	Timestamp
	TimestampNTZ
	YearMonth
	DayTime
	List
	Map
	Struct
	// Variant is stored as a struct of two binaries: the value and the metadata. See package variant.
	Variant
)

var kindNames = [...]string{"void", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal",
	"string", "binary", "date", "timestamp", "timestamp_ntz", "interval year to month", "interval day to second",
	"array", "map", "struct", "variant"}

func (k Kind) String() string { return kindNames[k] }

// Layout is how a flat vector stores one value.
type Layout uint8

// The layouts, each named after the Go type of its values. Structs and the null type have LayoutNone, and no Data.
const (
	LayoutNone Layout = iota
	LayoutBool
	LayoutInt8
	LayoutInt16
	LayoutInt32
	LayoutInt64
	LayoutInt128
	LayoutFloat32
	LayoutFloat64
	LayoutView
	LayoutSpan
)

// Width is the number of bytes in one value.
func (l Layout) Width() int { return [...]int{0, 1, 1, 2, 4, 8, 16, 4, 8, 16, 8}[l] }

// MaxPrecision is the most digits that a decimal can have. A decimal of up to MaxPrecision64 digits is stored as an
// int64, and one with more, a "wide" decimal, as an Int128.
const (
	MaxPrecision   = 38
	MaxPrecision64 = 18
)

// Type is a Spark SQL type. Any value may be null.
type Type struct {
	Kind             Kind
	Precision, Scale int
	// Children are a list's element, a map's key and value, or a struct's fields.
	Children []Type
	// Names are a struct's field names, where they are known. Equal ignores them.
	Names []string
}

// Type returns the type of a kind that has no parameters.
func (k Kind) Type() Type {
	if k == Variant {
		return Type{Kind: k, Children: []Type{{Kind: Binary}, {Kind: Binary}}}
	}
	return Type{Kind: k}
}

// DecimalOf returns a decimal type.
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ListOf returns an array type.
func ListOf(element Type) Type { return Type{Kind: List, Children: []Type{element}} }

// MapOf returns a map type.
func MapOf(key, value Type) Type { return Type{Kind: Map, Children: []Type{key, value}} }

// StructOf returns a struct type without field names.
func StructOf(fields ...Type) Type { return Type{Kind: Struct, Children: fields} }

var kindLayouts = [...]Layout{Bool: LayoutBool, Int8: LayoutInt8, Int16: LayoutInt16, Int32: LayoutInt32,
	Int64: LayoutInt64, Float32: LayoutFloat32, Float64: LayoutFloat64, Decimal: LayoutInt64, String: LayoutView,
	Binary: LayoutView, Date: LayoutInt32, Timestamp: LayoutInt64, TimestampNTZ: LayoutInt64, YearMonth: LayoutInt32,
	DayTime: LayoutInt64, List: LayoutSpan, Map: LayoutSpan, Struct: LayoutNone, Variant: LayoutNone}

// Layout is how a flat vector of the type stores its values.
func (t Type) Layout() Layout {
	if t.Precision > MaxPrecision64 {
		return LayoutInt128
	}
	return kindLayouts[t.Kind]
}

// Nested reports whether the type has children: whether it is a list, a map, a struct or a VARIANT.
func (t Type) Nested() bool { return t.Kind >= List }

// HasFields reports whether the type is stored as a struct, with a row in each child for each of its own.
func (t Type) HasFields() bool { return t.Kind >= Struct }

// Holds reports whether the type, or any type nested in it, is of the kind.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Children, func(child Type) bool { return child.Holds(kind) })
}

// Equal reports whether the types are the same, ignoring field names.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale &&
		slices.EqualFunc(t.Children, u.Children, Type.Equal)
}

func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Nested() && t.Kind != Variant:
		return t.Kind.String() + "<" + TypeList(t.Children) + ">"
	}
	return t.Kind.String()
}

// TypeList prints types with commas between them.
func TypeList(types []Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}

// FixedSize reports whether all values of the type take the same number of bytes.
func (t Type) FixedSize() bool {
	for _, field := range t.Children {
		if !field.FixedSize() {
			return false
		}
	}
	return t.Layout() != LayoutView && t.Layout() != LayoutSpan
}
