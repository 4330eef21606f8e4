package vector

import (
	"sync/atomic"
	"unsafe"
)

// Form is a vector's encoding; the package comment draws each one. Code that has no fast path for a form calls
// Builder.Flatten.
type Form uint8

const (
	// Flat has a value per row in Data, in the type's Layout.
	Flat Form = iota
	// Constant stores one row, as Flat would, and that row stands for all Len rows.
	Constant
	// Dictionary has an int32 per row in Data, an index into Dict. The index is in range for every
	// active row, null or not. Nested types never take this form.
	Dictionary
	// Narrow is for a wide decimal column (more than 18 digits) whose values all happen to fit an int64. Data has an
	// int64 per row instead of an Int128.
	Narrow
)

// Span is the range of rows in the child vectors that holds the elements of one list or map. The spans of a vector may
// overlap or leave gaps.
type Span struct{ Offset, Len int32 }

// Vector is one column of a batch.
type Vector struct {
	Type Type
	Form Form
	Len  int
	// Data holds the values; read it with Values. It is safe to read up to memory.Slack bytes past its end.
	Data []byte
	// Nulls has true for each null row. It may be nil if no active row is null.
	Nulls []bool
	// Dict holds the entries of a Dictionary vector. It is flat and has no nulls, and every entry is a valid value even
	// if no row uses it.
	Dict *Vector
	// Two vectors have the same DictID only if their Dicts hold the same values. So a result that was computed for each
	// entry can be reused for later batches with that DictID.
	DictID uint64
	// Children, in any encoding (Form), hold a list's elements, a map's keys and values, or a struct's fields. The
	// fields of a null struct are null.
	Children []*Vector
}

var lastDictID atomic.Uint64

// NewDictID returns a DictID that has not been used before. It is never zero.
func NewDictID() uint64 { return lastDictID.Add(1) }

// Values returns the vector's Data as a slice of T, with no copy. T must suit the vector's layout and form: for
// example, int32 for the indices of a Dictionary.
func Values[T any](v *Vector) []T {
	var value T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(value)))
}

// IsNull reports whether a row is null, in a vector of any encoding (Form). A hot loop should read Nulls directly.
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
