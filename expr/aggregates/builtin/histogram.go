package builtin

import (
	"errors"
	"math/bits"
	"unsafe"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/vector/simd"
)

const (
	// Between two compactions, a group gets at least minNewEntries entries and at most maxNewEntries.
	minNewEntries, maxNewEntries = 256, 1 << 24
	// cachedEntries is about how many entries can be compacted within the CPU cache.
	cachedEntries = 1 << 16
	// sampleEntries is about how many entries are looked at to learn whether a compaction is worthwhile.
	sampleEntries = 1 << 12
)

// histograms keeps a tally of the numbers of each group. A row only appends to its group's tally, since a lookup in one
// of many hash tables would miss the cache. If values repeat, a tally is now and then compacted to one bin for each, so
// its length stays proportional to the number of distinct values. Unlike aggregates.ValueCounts, it need not find
// every duplicate in order to give its result.
type histograms[T ordinal] struct {
	binder        *aggregates.Binder
	singles, bins *aggregates.BytesState
	// limits has the length at which each tally is next looked at, less minNewEntries.
	limits *aggregates.FixedState[int32]
	// repeats says that the last tally that was looked at shrank, and so the next one probably will.
	repeats bool
	// counted is the sum of the counts of all the bins that have been added.
	counted int64
	slots   []int32
	merged  []bin[T]
}

func newHistograms[T ordinal](b *aggregates.Binder) *histograms[T] {
	return &histograms[T]{
		binder:  b,
		singles: aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))),
		bins:    aggregates.NewBytesState(b, aggregates.IncomingBytes(b.Argument(0))),
		limits:  aggregates.NewFixedState[int32](b, 1),
	}
}

// tally returns a group's values. They are valid until the group next changes.
func (h *histograms[T]) tally(group int32) tally[T] {
	return tally[T]{memory.Cast[T](h.singles.Get(group)), memory.Cast[bin[T]](h.bins.Get(group))}
}

// add records b.count more occurrences of b's value in a group.
func (h *histograms[T]) add(group int32, b bin[T]) error {
	switch b.count {
	case 0:
		return nil
	case 1:
		added, err := h.singles.Extend(group, int(unsafe.Sizeof(b.value)))
		if err != nil {
			return err
		}
		*(*T)(unsafe.Pointer(&added[0])) = b.value
	default:
		added, err := h.bins.Extend(group, int(unsafe.Sizeof(b)))
		if err != nil {
			return err
		}
		*(*bin[T])(unsafe.Pointer(&added[0])) = b
		if err := h.count(b); err != nil {
			return err
		}
	}
	n := h.singles.Size(group)/int(unsafe.Sizeof(b.value)) + h.bins.Size(group)/int(unsafe.Sizeof(b))
	if n < minNewEntries+int(h.limits.Values[group]) {
		return nil
	}
	return h.makeRoom(group)
}

// packedSize is the size of what appendPacked writes.
func (h *histograms[T]) packedSize(group int32) int {
	return 4 + h.singles.Size(group) + h.bins.Size(group)
}

// appendPacked writes the buffer of the plugin's PackedPercentile, which is a tally as it lies in memory: the bytes of
// the singles as a little-endian int32, the singles, and the bins.
func (h *histograms[T]) appendPacked(buf []byte, group int32) []byte {
	buf = le.AppendUint32(buf, uint32(h.singles.Size(group)))
	return append(append(buf, h.singles.Get(group)...), h.bins.Get(group)...)
}

// mergePacked adds a buffer from appendPacked to a group.
func (h *histograms[T]) mergePacked(group int32, buffer []byte) error {
	end := 4 + int(le.Uint32(buffer))
	singles, err := h.singles.Extend(group, end-4)
	if err != nil {
		return err
	}
	copy(singles, buffer[4:end])
	bins, err := h.bins.Extend(group, len(buffer)-end)
	if err != nil {
		return err
	}
	copy(bins, buffer[end:])
	err = h.count(memory.Cast[bin[T]](bins)...)
	if err != nil || h.tally(group).len() < minNewEntries+int(h.limits.Values[group]) {
		return err
	}
	return h.makeRoom(group)
}

// maxCounted keeps every rank within an int64. Spark's own sums wrap around, so past this only Spark has its answer.
const maxCounted = 1 << 62

var errTooFrequent = errors.New("the frequencies of a percentile add up to more than 2^62")

func (h *histograms[T]) count(bins ...bin[T]) error {
	for _, b := range bins {
		if uint64(b.count) > uint64(maxCounted-h.counted) {
			return errTooFrequent
		}
		h.counted += b.count
	}
	return nil
}

// makeRoom compacts a group's tally if that is likely to shrink it, and raises its limit.
func (h *histograms[T]) makeRoom(group int32) error {
	t := h.tally(group)
	left := t.len()
	if h.repeats && left <= cachedEntries || h.sampleShrinks(t) {
		if bins := h.distinct(t); shrank(left, len(bins)) {
			h.binder.CountDuplicates(left - len(bins))
			left = len(bins)
			h.singles.Truncate(group, 0)
			if err := h.bins.Set(group, memory.Cast[byte](bins)); err != nil {
				return err
			}
		}
	}
	// A tally that did not shrink is left alone for longer.
	growth := 15
	if h.repeats = left < t.len(); h.repeats {
		growth = 2
	}
	h.limits.Values[group] = int32(left + min(growth*left, maxNewEntries))
	return nil
}

func shrank(before, after int) bool { return 4*after <= 3*before }

// sampleShrinks estimates whether compaction would shrink a tally, from two samples. Evenly spaced entries reveal a few
// frequent values. All the entries of the values with the lowest hashes reveal many values that each repeat a little.
func (h *histograms[T]) sampleShrinks(t tally[T]) bool {
	n := t.len()
	step := max(n/sampleEntries, 8)
	sample := memory.Make[T](h.binder.Scratch(), 4*n/step)[:0]
	defer memory.Free(h.binder.Scratch(), sample)
	shrinks := func() bool { return len(sample) > 0 && shrank(len(sample), len(h.distinct(tally[T]{singles: sample}))) }
	for i := 0; i < n; i += step {
		sample = append(sample, t.at(i).value)
	}
	if shrinks() {
		return true
	}
	sample = sample[:0]
	below := ^uint64(0) / uint64(step)
	for i := range n {
		if value := t.at(i).value; hashOf(value) < below && len(sample) < cap(sample) {
			sample = append(sample, value)
		}
	}
	return shrinks()
}

func hashOf[T ordinal](o T) uint64 { return simd.HashWord(uint64(o[0]), uint64(o[len(o)-1])<<1) }

// distinct returns one bin for each distinct value of a tally. The result is valid until the next call.
func (h *histograms[T]) distinct(t tally[T]) []bin[T] {
	n := t.len()
	// slots is a hash table that is probed linearly. A slot holds a bin's index plus one, or 0 if it is empty.
	h.slots = memory.Resize(h.binder.Scratch(), h.slots, 2<<bits.Len(uint(n+n/2)))
	h.merged = memory.Resize(h.binder.Scratch(), h.merged, n)
	clear(h.slots)
	slots, mask, merged := h.slots, uint64(len(h.slots)-1), h.merged[:0]
	for i := range n {
		b := t.at(i)
		at := hashOf(b.value) & mask
		for slots[at] != 0 && merged[slots[at]-1].value != b.value {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			merged = append(merged, b)
			slots[at] = int32(len(merged))
		} else {
			merged[slots[at]-1].count += b.count
		}
	}
	return merged
}
