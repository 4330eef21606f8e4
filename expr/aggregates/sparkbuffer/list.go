package sparkbuffer

import (
	"iter"

	"accel/vector"
)

// List is a sequence of values that are packed one after another. It is the engine's own compact form of a list.
type List struct {
	// Data holds the entries. If ValueSize is zero, each value is preceded by its length as a little-endian uint32.
	Data []byte
	// Len is the number of values, and ValueSize is the FixedSize of their type.
	Len, ValueSize int
}

// At returns the value whose entry starts at a byte offset in Data.
func (l List) At(offset int) []byte {
	if l.ValueSize > 0 {
		return l.Data[offset:][:l.ValueSize]
	}
	return l.Data[offset+4:][:le.Uint32(l.Data[offset:])]
}

// EntrySize is the number of bytes that a value takes in Data.
func (l List) EntrySize(value []byte) int { return len(value) + 4*vector.Bit(l.ValueSize == 0) }

// All yields the byte offset and the value of each entry, in order.
func (l List) All() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for offset := 0; offset < len(l.Data); {
			value := l.At(offset)
			if !yield(offset, value) {
				return
			}
			offset += l.EntrySize(value)
		}
	}
}
