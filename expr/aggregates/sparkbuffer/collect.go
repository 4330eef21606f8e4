package sparkbuffer

import (
	"iter"

	"accel/vector"
)

// CollectCodec is the buffer format of Spark's class Collect and its subclasses (see Collect.serialize): an
// UnsafeRow whose one field is an array of the collected values.
type CollectCodec struct {
	// Element is the type of the values, which Spark calls bufferElementType.
	Element vector.Type
	// BinaryAsArray says that each value is a binary that is stored as an array of tinyint, as CollectSet does.
	BinaryAsArray bool
}

// Size is the number of bytes that Encode writes for a list.
func (c CollectCodec) Size(list List) int {
	size := rowOf(1).data + arrayOf(list.ValueSize, list.Len).data
	if list.ValueSize == 0 {
		for _, value := range list.All() {
			if size += pad8(len(value)); c.BinaryAsArray {
				size += arrayOf(1, len(value)).slots
			}
		}
	}
	return size
}

// Encode serializes a list as Spark's aggregation buffer, and appends the bytes to buf, which must be empty.
func (c CollectCodec) Encode(buf []byte, list List) []byte {
	row, array := rowOf(1), arrayOf(list.ValueSize, list.Len)
	buf = appendZeros(buf, row.data+array.data)
	le.PutUint64(buf[row.data:], uint64(list.Len))
	if list.ValueSize > 0 {
		copy(buf[row.data+array.slots:], list.Data)
	} else {
		i := 0
		for _, value := range list.All() {
			start := len(buf)
			if c.BinaryAsArray {
				buf = appendZeros(le.AppendUint64(buf, uint64(len(value))), arrayOf(1, len(value)).slots-8)
			}
			buf = append(buf, value...)
			size := len(buf) - start
			if buf = appendZeros(buf, pad8(size)-size); c.BinaryAsArray {
				size = pad8(size)
			}
			array.point(buf[row.data:], i, start-row.data, size)
			i++
		}
	}
	row.point(buf, 0, row.data, len(buf)-row.data)
	return buf
}

// Decode yields the values in a serialized aggregation buffer, in order. They point into that buffer.
func (c CollectCodec) Decode(buffer []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		data := rowOf(1).value(buffer, 0, 0)
		n, size := int(le.Uint64(data)), FixedSize(c.Element)
		array := arrayOf(size, n)
		for i := range n {
			value := array.value(data, i, size)
			if c.BinaryAsArray {
				length := int(le.Uint64(value))
				value = value[arrayOf(1, length).slots:][:length]
			}
			if !yield(value) {
				return
			}
		}
	}
}

// CanEncodeSingletons reports whether EncodeSingletons supports the element type.
func (c CollectCodec) CanEncodeSingletons() bool {
	return !c.BinaryAsArray && (FixedSize(c.Element) > 0 || c.Element.Layout() == vector.LayoutView)
}

// EncodeSingletons builds, for each active row, the aggregation buffer of a list that holds just that row's value. None
// of those values may be null.
func (c CollectCodec) EncodeSingletons(out *vector.Builder, values *vector.Vector, rows vector.Rows) *vector.Vector {
	size := FixedSize(c.Element)
	views, outer, array := vector.Values[vector.View](out.Reset(rows.N)), rowOf(1), arrayOf(size, 1)
	for _, row := range rows.Positions() {
		v, at := values.Resolve(int(row))
		var text []byte
		if size == 0 {
			text = vector.Values[vector.View](v)[at].Bytes()
		}
		buf := out.Arena.Alloc(outer.data + array.data + pad8(len(text)))
		clear(buf)
		list := buf[outer.data:]
		outer.point(buf, 0, outer.data, len(list))
		le.PutUint64(list, 1)
		if size == 0 {
			array.point(list, 0, array.data, copy(list[array.data:], text))
		} else {
			copy(array.slot(list, 0), v.Data[at*size:])
		}
		views[row] = vector.ViewOf(buf)
	}
	return &out.Vector
}
