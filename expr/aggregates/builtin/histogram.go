package builtin

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// Between two compactions, a group gets at least minNewBins bins and at most maxNewBins.
const minNewBins, maxNewBins = 64, 1 << 24

// bin is a value and a number of its occurrences. The value is held as order, an integer that sorts as the value does.
type bin struct {
	order vector.Int128
	count int64
}

const binSize = int(unsafe.Sizeof(bin{}))

// histograms counts the numbers of each group. A row only appends a bin to its group's list, since a lookup in one of
// many hash tables would miss the cache. Now and then a list is compacted, which merges the bins of equal values, so
// its length stays proportional to the number of distinct values.
type histograms struct {
	lists *aggregates.BytesState
	// limits has the length at which each list is next compacted, less minNewBins.
	limits  *aggregates.FixedState[int32]
	scratch *memory.Consumer
	slots   []int32
}

func newHistograms(b *aggregates.Binder) *histograms {
	return &histograms{
		lists:  aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))),
		limits: aggregates.NewFixedState[int32](b, 1), scratch: b.Scratch(),
	}
}

// bins returns a group's bins, in no particular order. Several may have the same value.
func (h *histograms) bins(group int32) []bin { return memory.Cast[bin](h.lists.Get(group)) }

// add records b.count more occurrences of b's value in a group.
func (h *histograms) add(group int32, b bin) error {
	if b.count == 0 {
		return nil
	}
	if len(h.lists.Get(group)) >= (minNewBins+int(h.limits.Values[group]))*binSize {
		h.compact(group)
	}
	added, err := h.lists.Extend(group, binSize)
	if err == nil {
		*(*bin)(unsafe.Pointer(&added[0])) = b
	}
	return err
}

// compact leaves a group with one bin for each distinct value, and returns those bins.
func (h *histograms) compact(group int32) []bin {
	bins := h.bins(group)
	// slots is a hash table that is probed linearly. A slot holds a bin's index plus one, or 0 if it is empty.
	h.slots = memory.Resize(h.scratch, h.slots, 2<<bits.Len(uint(len(bins))))
	clear(h.slots)
	slots, mask, distinct := h.slots, uint64(len(h.slots)-1), bins[:0]
	for _, b := range bins {
		at := simd.HashWord(uint64(b.order.Hi), b.order.Lo) & mask
		for slots[at] != 0 && distinct[slots[at]-1].order != b.order {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			distinct = append(distinct, b)
			slots[at] = int32(len(distinct))
		} else {
			distinct[slots[at]-1].count += b.count
		}
	}
	// A list that hardly shrank is left alone for longer.
	growth := 2 + 13*vector.Bit(4*len(distinct) > 3*len(bins))
	h.limits.Values[group] = int32(len(distinct) + min(growth*len(distinct), maxNewBins))
	h.lists.Truncate(group, len(distinct)*binSize)
	return distinct
}

// selectRanks sets out[i] to the value that would be at position ranks[i] if each bin were repeated count times and all
// were sorted. The ranks must ascend. It is a quickselect, which reorders the bins; before is the total count of any
// smaller values that are not among them.
func selectRanks(bins []bin, before int64, ranks []int64, out []vector.Int128) {
	for len(ranks) > 0 {
		pivot := bins[rand.IntN(len(bins))].order
		n, count := partition(bins, pivot)
		isLeast := n == 0
		if isLeast {
			n, count = partition(bins, pivot.Add(vector.Int128Of(1)))
		}
		within, _ := slices.BinarySearch(ranks, before+count)
		if n == len(bins) {
			within = len(ranks)
		}
		if isLeast {
			vector.Fill(out[:within], pivot)
		} else {
			selectRanks(bins[:n], before, ranks[:within], out)
		}
		bins, before, ranks, out = bins[n:], before+count, ranks[within:], out[within:]
	}
}

// partition moves the bins below a value to the front, and returns their number and their total count. Its loop has no
// branch that depends on the data.
func partition(bins []bin, value vector.Int128) (n int, count int64) {
	for i, b := range bins {
		_, borrow := bits.Sub64(b.order.Lo, value.Lo, 0)
		_, borrow = bits.Sub64(uint64(b.order.Hi)^1<<63, uint64(value.Hi)^1<<63, borrow)
		less := int(borrow)
		bins[i], bins[n] = bins[n], b
		n, count = n+less, count+b.count&int64(-less)
	}
	return n, count
}
