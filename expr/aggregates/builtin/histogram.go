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

const (
	// Between two compactions, a group gets at least minNewBins bins and at most maxNewBins.
	minNewBins, maxNewBins = 64, 1 << 24
	// A list of more than cachedBins is compacted only if that would shrink a sample of about sampleBins.
	cachedBins, sampleBins = 1 << 16, 1 << 12
)

// ordinal is a signed integer that sorts as a value does. It has two words, the low one first, for a wide decimal.
type ordinal interface{ [1]int64 | [2]int64 }

func ordinalOf[T ordinal](x vector.Int128) (o T) {
	o[len(o)-1] = x.Hi
	o[0] = int64(x.Lo)
	return o
}

func widened[T ordinal](o T) vector.Int128 {
	if len(o) == 1 {
		return vector.Int128Of(o[0])
	}
	return vector.Int128{Lo: uint64(o[0]), Hi: o[len(o)-1]}
}

func hashOf[T ordinal](o T) uint64 { return simd.HashWord(uint64(o[0]), uint64(o[len(o)-1])<<1) }

// bin is a value and a number of its occurrences.
type bin[T ordinal] struct {
	value T
	count int64
}

// histograms counts the numbers of each group. A row only appends a bin to its group's list, since a lookup in one of
// many hash tables would miss the cache. Now and then a list is compacted, which merges the bins of equal values, so
// its length stays proportional to the number of distinct values. Unlike aggregates.ValueCounts, it need not find
// every duplicate in order to give its result.
type histograms[T ordinal] struct {
	binder *aggregates.Binder
	lists  *aggregates.BytesState
	// limits has the length at which each list is next compacted, less minNewBins.
	limits *aggregates.FixedState[int32]
	slots  []int32
}

func newHistograms[T ordinal](b *aggregates.Binder) *histograms[T] {
	return &histograms[T]{
		binder: b,
		lists:  aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))),
		limits: aggregates.NewFixedState[int32](b, 1),
	}
}

// bins returns a group's bins, in no particular order. Several may have the same value.
func (h *histograms[T]) bins(group int32) []bin[T] { return memory.Cast[bin[T]](h.lists.Get(group)) }

// add records b.count more occurrences of b's value in a group.
func (h *histograms[T]) add(group int32, b bin[T]) error {
	if b.count == 0 {
		return nil
	}
	size := int(unsafe.Sizeof(b))
	if h.lists.Size(group) >= (minNewBins+int(h.limits.Values[group]))*size {
		h.makeRoom(group)
	}
	added, err := h.lists.Extend(group, size)
	if err == nil {
		*(*bin[T])(unsafe.Pointer(&added[0])) = b
	}
	return err
}

func (h *histograms[T]) makeRoom(group int32) {
	bins := h.bins(group)
	left := len(bins)
	if len(bins) <= cachedBins || h.sampleShrinks(bins) {
		left = len(h.compact(group))
	}
	// A list that hardly shrank is left alone for longer.
	growth := 2 + 13*vector.Bit(!shrank(len(bins), left))
	h.limits.Values[group] = int32(left + min(growth*left, maxNewBins))
}

func shrank(before, after int) bool { return 4*after <= 3*before }

// sampleShrinks estimates whether compaction would shrink the bins, from two samples. Evenly spaced bins reveal a few
// frequent values. All the bins of the values with the lowest hashes reveal many values that each repeat a little.
func (h *histograms[T]) sampleShrinks(bins []bin[T]) bool {
	sample := memory.Make[bin[T]](h.binder.Scratch(), 4*sampleBins)[:0]
	defer memory.Free(h.binder.Scratch(), sample)
	for i := 0; i < len(bins); i += len(bins) / sampleBins {
		sample = append(sample, bins[i])
	}
	if shrank(len(sample), len(h.merged(sample))) {
		return true
	}
	sample = sample[:0]
	below := ^uint64(0) / uint64(len(bins)) * sampleBins
	for _, b := range bins {
		if hashOf(b.value) < below && len(sample) < cap(sample) {
			sample = append(sample, b)
		}
	}
	return shrank(len(sample), len(h.merged(sample)))
}

// compact leaves a group with one bin for each distinct value, and returns those bins.
func (h *histograms[T]) compact(group int32) []bin[T] {
	bins := h.bins(group)
	distinct := h.merged(bins)
	h.binder.CountDuplicates(len(bins) - len(distinct))
	h.lists.Truncate(group, len(memory.Cast[byte](distinct)))
	return distinct
}

// merged adds up the bins of equal values, in place.
func (h *histograms[T]) merged(bins []bin[T]) []bin[T] {
	// slots is a hash table that is probed linearly. A slot holds a bin's index plus one, or 0 if it is empty.
	h.slots = memory.Resize(h.binder.Scratch(), h.slots, 2<<bits.Len(uint(len(bins)+len(bins)/2)))
	clear(h.slots)
	slots, mask, distinct := h.slots, uint64(len(h.slots)-1), bins[:0]
	for _, b := range bins {
		at := hashOf(b.value) & mask
		for slots[at] != 0 && distinct[slots[at]-1].value != b.value {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			distinct = append(distinct, b)
			slots[at] = int32(len(distinct))
		} else {
			distinct[slots[at]-1].count += b.count
		}
	}
	return distinct
}

// selectRanks sets out[i] to the value that would be at position ranks[i] if each bin were repeated count times and all
// were sorted. The ranks must ascend. It is a quickselect, which reorders the bins; before is the total count of any
// smaller values that are not among them.
func selectRanks[T ordinal](bins []bin[T], before int64, ranks []int64, out []vector.Int128) {
	for len(ranks) > 0 {
		pivot := widened(bins[rand.IntN(len(bins))].value)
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
func partition[T ordinal](bins []bin[T], value vector.Int128) (n int, count int64) {
	for i, b := range bins {
		x := widened(b.value)
		_, borrow := bits.Sub64(x.Lo, value.Lo, 0)
		_, borrow = bits.Sub64(uint64(x.Hi)^1<<63, uint64(value.Hi)^1<<63, borrow)
		less := int(borrow)
		bins[i], bins[n] = bins[n], b
		n, count = n+less, count+b.count&int64(-less)
	}
	return n, count
}
