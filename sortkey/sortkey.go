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
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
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
	ends, nulls, nested, width := e.ends, v.Nulls, v.Type.Nested(), layout.Width()
	for i := range ends {
		switch {
		case nulls != nil && nulls[i]:
			ends[i]++
		case layout == vector.LayoutView && isShortAndPlain(&views[i]):
			ends[i] += 1 + views[i].Len() + 2
		case layout == vector.LayoutView:
			ends[i] += 1 + order.StringBodyLength(views[i].Bytes(), e.limit)
		case nested:
			ends[i] += 1 + order.KeyBodyLength(v, i, e.limit)
		default:
			ends[i] += 1 + width
		}
	}
}

// writeColumn appends one column to each row's key.
func (e *Encoder) writeColumn(v *vector.Vector, key substrait.SortKey) {
	null := byte(nullLastMarker)
	if key.NullsFirst {
		null = order.NullMarker
	}
	layout, invert := v.Type.Layout(), -uint64(vector.Bit(key.Descending))
	int32s, int64s, views := vector.Values[uint32](v), vector.Values[uint64](v), vector.Values[vector.View](v)
	data, ends, nulls := e.data, e.ends, v.Nulls
	for i, at := range ends {
		if nulls != nil && nulls[i] {
			data[at], ends[i] = null, at+1
			continue
		}
		data[at] = order.ValueMarker
		body, n := data[at+1:], 8
		switch {
		case layout == vector.LayoutInt32:
			binary.BigEndian.PutUint32(body, int32s[i]^1<<31^uint32(invert))
			n = 4
		case layout == vector.LayoutInt64:
			binary.BigEndian.PutUint64(body, int64s[i]^1<<63^invert)
		case layout == vector.LayoutFloat64:
			binary.BigEndian.PutUint64(body, uint64(order.FloatKey(math.Float64frombits(int64s[i])))^1<<63^invert)
		case layout == vector.LayoutView && isShortAndPlain(&views[i]):
			text := views[i].Bytes()
			for j, c := range text {
				body[j] = c ^ byte(invert)
			}
			n = len(text) + 2
			body[n-2], body[n-1] = byte(invert), byte(invert)
		default:
			n = len(order.AppendKeyBody(body[:0], v, i, e.limit))
			for j := 0; key.Descending && j < n; j++ {
				body[j] = ^body[j]
			}
		}
		ends[i] = at + 1 + n
	}
}

// isShortAndPlain reports whether a string lies within its view and has no zero byte, which its key would escape.
func isShortAndPlain(view *vector.View) bool {
	// A view is padded with zeros, so its bytes that are not zero must be as many as its length.
	return view.Inline() && nonZeroBytes(view.Head>>32)+nonZeroBytes(view.Tail) == view.Len()
}

func nonZeroBytes(word uint64) int {
	const lows = 0x7f7f7f7f7f7f7f7f
	return bits.OnesCount64((word&lows + lows | word) &^ lows)
}
