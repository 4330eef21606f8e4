package aggregates

import (
	"encoding/binary"

	"accel/vector"
)

// countSize is the size of the count that follows each value of ValueCounts.
const countSize = 8

// ValueCounts is state that counts how often each distinct value occurs in each group. Values are in the form of
// sparkbuffer.AppendValue, and are equal when their bytes are. A group's values stay in order of first appearance.
type ValueCounts struct {
	// lists stores each group's distinct values, and has a hash index to find them. Each stored value is followed by
	// its count.
	lists *ValueLists
}

// NewValueCounts returns state that counts values of the given type. The function incoming bounds the bytes that the
// current batch can add, as for NewValueLists.
func NewValueCounts(b *Binder, element vector.Type, incoming func() int) ValueCounts {
	return ValueCounts{NewValueLists(b, element, incoming)}
}

// Add counts n more occurrences of a value in a group.
func (c ValueCounts) Add(group int32, value []byte, n int64) error {
	slot := c.lists.find(group, value)
	if slot.after > 0 {
		count := countAfter(c.lists.List(group).At(int(slot.after - 1)))
		binary.LittleEndian.PutUint64(count, binary.LittleEndian.Uint64(count)+uint64(n))
		return nil
	}
	if err := c.lists.addAtSlot(slot, value); err != nil {
		return err
	}
	count, err := c.lists.Extend(group, countSize)
	if err == nil {
		binary.LittleEndian.PutUint64(count, uint64(n))
	}
	return err
}

// AppendCounted appends to out an entry for each distinct value of a group, in order of first appearance.
func (c ValueCounts) AppendCounted(out []Counted, group int32) []Counted {
	list := c.lists.List(group)
	for offset := 0; offset < len(list.Data); {
		value := list.At(offset)
		out = append(out, Counted{int64(binary.LittleEndian.Uint64(countAfter(value))), offset})
		offset += list.EntrySize(value) + countSize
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
	return c.lists.List(group).At(entry.offset)
}

// Len is the number of distinct values in a group.
func (c ValueCounts) Len(group int32) int { return c.lists.List(group).Len }

// Size is an upper bound on the total bytes of a group's distinct values.
func (c ValueCounts) Size(group int32) int { return len(c.lists.Get(group)) }

// countAfter returns the bytes of the count that is stored right behind a stored value.
func countAfter(value []byte) []byte { return value[len(value) : len(value)+countSize] }
