// Package variant reads and builds VARIANT values, in the binary encoding that Spark and Parquet share.
//
// A VARIANT is two byte strings. The metadata lists the keys of all its objects, and the value refers to each key by
// its position there, its id. This is {"b": 1, "a": "x"}:
//
//	metadata   01       02       00 01 02   "ba"
//	           version  2 keys   offsets    the keys, in the order in which they first occur
//
//	value      02       02         01 00    02 00 04   0c 01   05 "x"
//	           object   2 fields   ids      offsets    1       "x"
//
// An object lists its ids and offsets in the order of the keys, but its data may lie in any order. An array is an
// object without ids.
//
// Nothing in the bytes is trusted. Whatever is malformed, or beyond the limits of this package, is reported as such.
// The caller then leaves the value to Spark, which gives the answer or raises its own error.
package variant

import (
	"encoding/binary"
	"unsafe"

	"accel/vector"
)

// The limits of what is built or printed. Spark's own are higher: 128 MiB, and the 1,000 levels that Jackson parses.
const (
	MaxBytes = 8 << 20
	MaxDepth = 200
)

// A value's kind is a vector.Kind: one of these three, Null, or that of a Scalar.
const (
	Object = vector.Struct
	Array  = vector.List
	// UUID has no SQL type, and is only ever copied.
	UUID = vector.Variant
)

// The low two bits of a value's first byte, its header, say what the other six mean.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray

	maxShortString = 63
)

// The headers of the primitive types.
const (
	headerNull = iota << 2
	headerTrue
	headerFalse
	headerInt8
	headerInt16
	headerInt32
	headerInt64
	headerDouble
	headerDecimal32
	headerDecimal64
	headerDecimal128
	headerDate
	headerTimestamp
	headerTimestampNTZ
	headerFloat
	headerBinary
	headerLongString
	headerUUID = 20 << 2
)

// header is what the first byte tells of a value. size is 0 if that is not enough to tell it.
type header struct {
	kind vector.Kind
	size uint8
}

var headers = func() [256]header {
	all := [256]header{
		headerNull: {vector.Null, 1}, headerTrue: {vector.Bool, 1}, headerFalse: {vector.Bool, 1},
		headerInt8: {vector.Int64, 2}, headerInt16: {vector.Int64, 3},
		headerInt32: {vector.Int64, 5}, headerInt64: {vector.Int64, 9},
		headerFloat: {vector.Float32, 5}, headerDouble: {vector.Float64, 9},
		headerDecimal32: {vector.Decimal, 6}, headerDecimal64: {vector.Decimal, 10},
		headerDecimal128: {vector.Decimal, 18}, headerDate: {vector.Date, 5},
		headerTimestamp: {vector.Timestamp, 9}, headerTimestampNTZ: {vector.TimestampNTZ, 9},
		headerBinary: {vector.Binary, 0}, headerLongString: {vector.String, 0}, headerUUID: {UUID, 17},
	}
	for rest := range uint8(maxShortString + 1) {
		all[rest<<2|basicShortString] = header{vector.String, 1 + rest}
		all[rest<<2|basicObject].kind, all[rest<<2|basicArray].kind = Object, Array
	}
	return all
}()

// Value is exactly the bytes of one value of a known type. A nil Value stands for one that is malformed. The items of
// an object or an array are checked only when they are read.
type Value []byte

// ValueOf returns data as a Value, or nil unless it is one whole value.
func ValueOf(data []byte) Value {
	if v := leading(data); len(v) == len(data) {
		return v
	}
	return nil
}

// leading returns the value at the start of data.
func leading(data []byte) Value {
	if len(data) == 0 {
		return nil
	}
	size := int(headers[data[0]].size)
	if size == 0 {
		size = declaredSize(data)
	}
	if size == 0 || size > len(data) {
		return nil
	}
	return data[:size]
}

// declaredSize returns the size of a value that has a length or offsets after its header, and 0 for any other.
func declaredSize(data []byte) int {
	switch headers[data[0]].kind {
	case vector.String, vector.Binary:
		if len(data) >= 5 {
			return 5 + int(binary.LittleEndian.Uint32(data[1:]))
		}
	case Object, Array:
		if countSize, _, _ := widthsOf(data[0]); len(data) > countSize {
			if items := Value(data).Items(); items.data <= len(data) {
				return items.data + unsigned(data, items.data-items.offsetSize, items.offsetSize)
			}
		}
	}
	return 0
}

// Kind returns the kind of a value that is not nil.
func (v Value) Kind() vector.Kind { return headers[v[0]].kind }

// View is vector.ViewOf for a value that lies in a vector's memory.
func (v Value) View() vector.View { return vector.ViewAt(unsafe.Pointer(&v[0]), len(v)) }

// Items reads the fields of an object, or the elements of an array.
type Items struct {
	// N is their number.
	N     int
	value Value
	// ids, offsets and data are positions in value.
	ids, offsets, data int
	idSize, offsetSize int
	// read is the size of the items that At has returned.
	read int
}

// widthsOf returns the bytes that an object or an array uses for its count, for an id and for an offset.
func widthsOf(header byte) (countSize, idSize, offsetSize int) {
	h := int(header)
	if h&3 == basicArray {
		return 1 + 3*(h>>4&1), 0, 1 + h>>2&3
	}
	return 1 + 3*(h>>6&1), 1 + h>>4&3, 1 + h>>2&3
}

// Items opens an object or an array.
func (v Value) Items() Items {
	countSize, idSize, offsetSize := widthsOf(v[0])
	n := unsigned(v, 1, countSize)
	offsets := 1 + countSize + n*idSize
	return Items{
		N: n, value: v, ids: 1 + countSize, offsets: offsets, data: offsets + (n+1)*offsetSize,
		idSize: idSize, offsetSize: offsetSize,
	}
}

// At returns an item, or nil if it is malformed. No item may be read twice: items that add up to more than the data
// count as malformed, because with overlapping items a few bytes could take years to walk.
func (c *Items) At(i int) Value {
	data := c.value[c.data:]
	item := leading(data[min(unsigned(c.value, c.offsets+i*c.offsetSize, c.offsetSize), len(data)):])
	if c.read += len(item); c.read > len(data) {
		return nil
	}
	return item
}

// ID returns the id of the key of an object's field.
func (c *Items) ID(i int) int { return unsigned(c.value, c.ids+i*c.idSize, c.idSize) }

// unsigned reads a little-endian number of one to four bytes.
func unsigned(data []byte, at, size int) int {
	n := int(data[at])
	for i := 1; i < size; i++ {
		n |= int(data[at+i]) << (8 * i & 31)
	}
	return n
}

// BytesAt returns a row of a vector of strings or binaries, in any form.
func BytesAt(v *vector.Vector, row int) []byte {
	v, row = v.Resolve(row)
	return vector.Values[vector.View](v)[row].Bytes()
}

// At returns a row, which is not null, of a VARIANT vector in any form. The value is nil if either part is malformed.
func At(v *vector.Vector, row int) (Value, Metadata) {
	v, row = v.Resolve(row)
	metadata, ok := MetadataOf(BytesAt(v.Children[1], row))
	if !ok {
		return nil, metadata
	}
	return ValueOf(BytesAt(v.Children[0], row)), metadata
}
