// Package sortkey encodes the ORDER BY values of each row as one binary key (a normalized key), so that comparing two
// keys as bytes orders their rows as Spark does.
//
// A key is the concatenation of one order.AppendKey for each column, with two changes. A column with NULLS LAST marks a
// null with a byte that sorts after all values. A descending column inverts every byte after its marker. For ORDER BY
// a, b DESC, the smallints (5, 1) give 02 80 05  02 7F FE. No key is a prefix of another.
//
// A sort usually needs only the start of a long key. A prefix encoder cuts its keys to PrefixBytes, so that a large
// value is not copied. Rows whose cut keys are equal must then be ordered with Compare.
package sortkey

import (
	"fmt"
	"math"
	"unsafe"

	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

// nullLastMarker replaces order.NullMarker in a column whose nulls sort last.
const nullLastMarker = order.ValueMarker + 1

// PrefixBytes is the longest key that a prefix encoder makes.
const PrefixBytes = 256

// IsCut reports whether a key from a prefix encoder may have been cut short.
func IsCut(key *vector.View) bool { return key.Len() == PrefixBytes }

// Check returns an error if a key has a type that cannot be sorted.
func Check(keys []substrait.SortKey) error {
	for _, key := range keys {
		if !order.Orderable(key.Expr.Type()) {
			return fmt.Errorf("values of type %s cannot be sorted, because maps have no order", key.Expr.Type())
		}
	}
	return nil
}

// Exprs returns the expression of each key. Encode takes the values of these expressions.
func Exprs(keys []substrait.SortKey) []substrait.Expr {
	exprs := make([]substrait.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// Encoder makes the binary keys for one ORDER BY list.
type Encoder struct {
	mem  *memory.Consumer
	keys []substrait.SortKey
	flat []*vector.Builder
	// limit is the length to which keys are cut.
	limit int
	// ends has an element for each row. Encode first adds up the length of the row's key in it, and then uses it as the
	// row's write position in data.
	ends  []int
	data  []byte
	views []vector.View
}

// NewEncoder returns an encoder whose keys live in mem.
func NewEncoder(mem *memory.Consumer, keys []substrait.SortKey) *Encoder {
	flat := vector.NewBuilders(mem, substrait.TypesOf(Exprs(keys)))
	return &Encoder{mem: mem, keys: keys, flat: flat, limit: math.MaxInt}
}

// NewPrefixEncoder returns an encoder that cuts keys to PrefixBytes.
func NewPrefixEncoder(mem *memory.Consumer, keys []substrait.SortKey) *Encoder {
	e := NewEncoder(mem, keys)
	e.limit = PrefixBytes
	return e
}

// Free gives the encoder's memory back and leaves it usable.
func (e *Encoder) Free() {
	for _, flat := range e.flat {
		flat.Free()
	}
	memory.Free(e.mem, e.ends)
	memory.Free(e.mem, e.data)
	memory.Free(e.mem, e.views)
	e.ends, e.data, e.views = nil, nil, nil
}

// Encode returns the key of each active row, in the order of the selection vector. columns has the values of the key
// expressions. The keys are valid until the next call.
func (e *Encoder) Encode(columns []*vector.Vector, rows vector.Rows) []vector.View {
	n := rows.Count()
	e.ends = memory.Resize(e.mem, e.ends, n)
	clear(e.ends)
	for i, column := range columns {
		e.addLengths(e.flat[i].Compact(column, rows.Positions()))
	}
	total := 0
	for i, length := range e.ends {
		e.ends[i] = total
		total += length
	}
	if cap(e.data) > vector.MaxBytes && total < cap(e.data)/4 {
		memory.Free(e.mem, e.data)
		e.data = nil
	}
	e.data = memory.Resize(e.mem, e.data, total)
	for i, key := range e.keys {
		if e.writeColumn(&e.flat[i].Vector, key); e.flat[i].Size() > vector.MaxBytes {
			e.flat[i].Free()
		}
	}
	e.views = memory.Resize(e.mem, e.views, n)
	start := 0
	for i, end := range e.ends {
		key := unsafe.Add(unsafe.Pointer(unsafe.SliceData(e.data)), start)
		e.views[i] = vector.ViewAt(key, min(end-start, e.limit))
		start = end
	}
	return e.views
}

// addLengths adds to e.ends the number of bytes that one column takes in each row's key.
func (e *Encoder) addLengths(v *vector.Vector) {
	layout, views := v.Type.Layout(), vector.Values[vector.View](v)
	for i := range e.ends {
		switch {
		case v.Nulls != nil && v.Nulls[i]:
			e.ends[i]++
		case layout == vector.LayoutView:
			e.ends[i] += 1 + order.StringBodyLength(views[i].Bytes(), e.limit)
		case v.Type.Nested():
			e.ends[i] += 1 + order.KeyBodyLength(v, i, e.limit)
		default:
			e.ends[i] += 1 + layout.Width()
		}
	}
}

// writeColumn appends one column to each row's key.
func (e *Encoder) writeColumn(v *vector.Vector, key substrait.SortKey) {
	null := byte(nullLastMarker)
	if key.NullsFirst {
		null = order.NullMarker
	}
	layout, int32s, int64s := v.Type.Layout(), vector.Values[int32](v), vector.Values[int64](v)
	for i, at := range e.ends {
		if v.Nulls != nil && v.Nulls[i] {
			e.data[at], e.ends[i] = null, at+1
			continue
		}
		e.data[at] = order.ValueMarker
		value := e.data[at+1 : at+1]
		switch layout {
		case vector.LayoutInt32:
			value = order.AppendInt32(value, int32s[i])
		case vector.LayoutInt64:
			value = order.AppendInt64(value, int64s[i])
		default:
			value = order.AppendKeyBody(value, v, i, e.limit)
		}
		if key.Descending {
			for j := range value {
				value[j] = ^value[j]
			}
		}
		e.ends[i] = at + 1 + len(value)
	}
}
