package builtin

import (
	"iter"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// firstSlots is the initial number of slots in a group's hash table of distinct values. It doubles whenever the table
// grows.
const firstSlots = 4

// bin is one distinct value and its count. The value is held as order, an integer that sorts as the value does.
type bin struct {
	order vector.Int128
	count int64
}

// histograms counts the distinct numbers of each group. Each group has its own hash table, which is probed linearly
// and is at most three quarters full. A slot starts with the count, which is zero in an empty slot. Then comes
// bin.order, in one int64 or, for a wide decimal, in two.
type histograms struct {
	tables   *aggregates.BytesState
	distinct *aggregates.FixedState[int32]
	// words is the size of one slot of a group's hash table, in int64s.
	words   int
	scratch *memory.Consumer
}

func newHistograms(b *aggregates.Binder, t vector.Type) *histograms {
	return &histograms{
		tables:   aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))),
		distinct: aggregates.NewFixedState[int32](b, 1),
		words:    2 + vector.Bit(t.Layout() == vector.LayoutInt128), scratch: b.Scratch(),
	}
}

func (h *histograms) table(group int32) []int64 { return memory.Cast[int64](h.tables.Get(group)) }

// add records b.count more occurrences of b's value in a group.
func (h *histograms) add(group int32, b bin) error {
	if b.count == 0 {
		return nil
	}
	if 4*int(h.distinct.Values[group])*h.words >= 3*len(h.table(group)) {
		if err := h.grow(group); err != nil {
			return err
		}
	}
	h.distinct.Values[group] += int32(vector.Bit(h.insert(h.table(group), b)))
	return nil
}

// insert adds a bin to a table, and reports whether its value is new. The table's size seeds the hash. Otherwise
// values that arrive in the slot order of a larger table, as they do when a buffer is merged, would all collide in
// one stretch of slots.
func (h *histograms) insert(table []int64, b bin) bool {
	slots, wide := len(table)/h.words, h.words == 3
	for i := int(simd.HashWord(uint64(b.order.Hi)+uint64(slots), b.order.Lo)); ; i++ {
		slot := table[(i&(slots-1))*h.words:][:h.words]
		if slot[0] == 0 {
			if slot[0], slot[1] = b.count, int64(b.order.Lo); wide {
				slot[2] = b.order.Hi
			}
			return true
		}
		if slot[1] == int64(b.order.Lo) && (!wide || slot[2] == b.order.Hi) {
			slot[0] += b.count
			return false
		}
	}
}

func (h *histograms) grow(group int32) error {
	var small [64]int64
	old, size := small[:0], len(h.table(group))
	if size > len(small) {
		large := memory.Make[int64](h.scratch, size)
		defer memory.Free(h.scratch, large)
		old = large[:0]
	}
	old = append(old, h.table(group)...)
	h.tables.Truncate(group)
	table, err := h.tables.Extend(group, 8*max(2*size, firstSlots*h.words))
	if err != nil {
		return err
	}
	clear(table)
	for b := range h.binsOf(old) {
		h.insert(memory.Cast[int64](table), b)
	}
	return nil
}

// binsOf yields the bins of a table, in no particular order.
func (h *histograms) binsOf(table []int64) iter.Seq[bin] {
	return func(yield func(bin) bool) {
		for i := 0; i < len(table); i += h.words {
			b := bin{vector.Int128Of(table[i+1]), table[i]}
			if h.words == 3 {
				b.order.Hi = table[i+2]
			}
			if b.count != 0 && !yield(b) {
				return
			}
		}
	}
}
