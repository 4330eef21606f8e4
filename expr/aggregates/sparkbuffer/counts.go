package sparkbuffer

import (
	"encoding/binary"
	"iter"
	"math"

	"accel/vector"
)

// CountsCodec is the buffer format of Spark's TypedAggregateWithHashMapAsBuffer, a map from values to counts. Each
// entry is a length (a big-endian int32) followed by an UnsafeRow of that length, which holds the value and its count
// as a bigint. The length -1 ends the buffer.
type CountsCodec struct {
	// size is the FixedSize of the values.
	size        int
	wideDecimal bool
}

// NewCountsCodec returns the codec for values of a type.
func NewCountsCodec(t vector.Type) CountsCodec {
	return CountsCodec{size: FixedSize(t), wideDecimal: t.Layout() == vector.LayoutInt128}
}

// MaxSize is an upper bound on the size of a buffer with n values whose lengths add up to at most valueBytes.
func (c CountsCodec) MaxSize(n, valueBytes int) int {
	size := n*(4+rowOf(2).data) + 4
	switch {
	case c.wideDecimal:
		return size + n*wideDecimalSize
	case c.size == 0:
		return size + valueBytes + 7*n
	}
	return size
}

// AppendEntry appends one value and its count to a buffer.
func (c CountsCodec) AppendEntry(buf, value []byte, count int64) []byte {
	fields := rowOf(2)
	size := fields.data
	if c.size == 8 {
		buf = le.AppendUint64(binary.BigEndian.AppendUint32(buf, uint32(size)), 0)
		return le.AppendUint64(le.AppendUint64(buf, le.Uint64(value)), uint64(count))
	}
	if c.wideDecimal {
		size += wideDecimalSize
	} else if c.size == 0 {
		size += pad8(len(value))
	}
	buf = appendZeros(binary.BigEndian.AppendUint32(buf, uint32(size)), size)
	row := buf[len(buf)-size:]
	if c.size == 0 {
		fields.point(row, 0, fields.data, len(value))
	}
	copy(fields.value(row, 0, c.size), value)
	le.PutUint64(fields.slot(row, 1), uint64(count))
	return buf
}

// AppendEnd completes a buffer after its last entry.
func (CountsCodec) AppendEnd(buf []byte) []byte {
	return binary.BigEndian.AppendUint32(buf, math.MaxUint32)
}

// MaxEntries is an upper bound on the number of entries in a buffer.
func (CountsCodec) MaxEntries(buffer []byte) int { return len(buffer) / (4 + rowOf(2).data) }

// Decode yields the byte offset of each entry of a serialized aggregation buffer, in order, for use with Entry.
func (CountsCodec) Decode(buffer []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for offset := 0; ; {
			size := int32(binary.BigEndian.Uint32(buffer[offset:]))
			if size < 0 || !yield(offset) {
				return
			}
			offset += 4 + int(size)
		}
	}
}

// Entry returns the value and the count at an offset that Decode has yielded. The value points into the buffer.
func (c CountsCodec) Entry(buffer []byte, offset int) (value []byte, count int64) {
	fields, row := rowOf(2), buffer[offset+4:]
	return fields.value(row, 0, c.size), int64(le.Uint64(fields.slot(row, 1)))
}
