package aggregates

import (
	"encoding/binary"

	"accel/vector"
)

// ValueCounts is DistinctValues that also counts how often each value occurs in its group.
type ValueCounts struct{ values *DistinctValues }

// NewValueCounts returns state that counts values of the given type. The function incoming bounds the bytes that the
// current batch can add, as for NewValueLists.
func NewValueCounts(b *Binder, element vector.Type, incoming func() int) ValueCounts {
	values := NewDistinctValues(b, element, incoming)
	values.trailer = countSize
	return ValueCounts{values}
}

// Add counts n more occurrences of a value in a group.
func (c ValueCounts) Add(group int32, value []byte, n int64) error {
	count, err := c.values.append(group, value)
	if err == nil {
		binary.LittleEndian.PutUint64(count, uint64(n))
	}
	return err
}

// AppendCounted appends to out an entry for each distinct value of a group, in order of first appearance.
func (c ValueCounts) AppendCounted(out []Counted, group int32) []Counted {
	list := c.values.List(group)
	for offset := 0; offset < len(list.Data); {
		end := offset + list.EntrySize(list.At(offset))
		out = append(out, Counted{int64(binary.LittleEndian.Uint64(list.Data[end:])), offset})
		offset = end + countSize
	}
	return out
}

// Counted is one distinct value of a group, and its number of occurrences. ValueCounts.Value returns the value.
type Counted struct {
	Count  int64
	offset int
}

// Value returns the value of one of a group's entries. It is valid until the group next changes.
func (c ValueCounts) Value(group int32, entry Counted) []byte {
	return c.values.lists.List(group).At(entry.offset)
}

// MaxLen is an upper bound on the number of distinct values in a group.
func (c ValueCounts) MaxLen(group int32) int { return c.values.lists.List(group).Len }

// MaxSize is an upper bound on the total bytes of a group's distinct values.
func (c ValueCounts) MaxSize(group int32) int { return c.values.lists.Size(group) }
