package vector

import (
	"sync/atomic"
	"unsafe"
)

// Form is how a vector arranges its values. Code with no fast path for a form calls
// Builder.Flatten.
type Form uint8

const (
	// Flat has a value per row in Data, in the type's Layout.
	Flat Form = iota
	// Constant is a flat vector of one row, which stands for all Len rows.
	Constant
	// Dictionary has an int32 per row in Data, an index into Dict. The index is in range for every
	// active row, null or not. Nested types never take this form.
	Dictionary
	// Narrow is a decimal of more than 18 digits whose values all fit, and are stored as, int64.
	Narrow
)

// Span is a list's or a map's range of rows in its children. Spans may overlap or leave gaps.
type Span struct{ Offset, Len int32 }

// Vector is one column of a batch.
type Vector struct {
	Type Type
	Form Form
	Len  int
	// Data is read with Values. Kernels may read memory.Slack bytes past its end.
	Data []byte
	// Nulls is true for a null row, and nil when no active row is null.
	Nulls []bool
	// Dict is flat and has no nulls; all its rows are valid, used or not.
	Dict *Vector
	// DictID is the same for two vectors only if their Dict holds the same values, so that work
	// on a dictionary can be kept from batch to batch.
	DictID uint64
	// Children, in any form, hold a list's elements, a map's keys and values, or a struct's
	// fields. The fields of a null struct are null.
	Children []*Vector
}

var lastDictID atomic.Uint64

// NewDictID returns a DictID that has not been used before. It is never zero.
func NewDictID() uint64 { return lastDictID.Add(1) }

// Values reads the vector's Data as the Go type of its layout and form.
func Values[T any](v *Vector) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(value)))
}

// IsNull reports whether a row is null, in any form. Loops read Nulls instead.
func (v *Vector) IsNull(row int) bool {
	if v.Form == Constant {
		row = 0
	}
	return v.Nulls != nil && v.Nulls[row]
}

// Resolve finds where the value of a row is stored: in row 0 of a constant, in an entry of a dictionary, or else in
// the row itself. Read the result as a Flat vector, unless it is Narrow. Check IsNull first, on the original vector.
func (v *Vector) Resolve(row int) (*Vector, int) {
	switch v.Form {
	case Constant:
		return v, 0
	case Dictionary:
		return v.Dict, int(Values[int32](v)[row])
	}
	return v, row
}

// Int128At reads a decimal of more than 18 digits from a vector and a row that Resolve has returned.
func (v *Vector) Int128At(row int) Int128 {
	if v.Form == Narrow {
		return Int128Of(Values[int64](v)[row])
	}
	return Values[Int128](v)[row]
}

// Repeat makes a constant of n rows from a flat vector of one, sharing its memory.
func Repeat(one *Vector, n int) Vector {
	v := *one
	v.Form, v.Len = Constant, n
	return v
}
