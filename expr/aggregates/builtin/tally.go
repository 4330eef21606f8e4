package builtin

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"accel/vector"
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

// bin is a value and a number of its occurrences.
type bin[T ordinal] struct {
	value T
	count int64
}

// tally is a multiset of numbers, in no particular order. A single stands for one occurrence, at half the size of a
// bin. Several entries may have the same value.
type tally[T ordinal] struct {
	singles []T
	bins    []bin[T]
}

// len is the number of entries.
func (t tally[T]) len() int { return len(t.singles) + len(t.bins) }

func (t tally[T]) at(i int) bin[T] {
	if i < len(t.singles) {
		return bin[T]{t.singles[i], 1}
	}
	return t.bins[i-len(t.singles)]
}

// total is the number of occurrences.
func (t tally[T]) total() int64 {
	total := int64(len(t.singles))
	for _, b := range t.bins {
		total += b.count
	}
	return total
}

// selectRanks sets out[i] to the value that would be at position ranks[i] if all occurrences were sorted. The ranks
// must ascend. It is a quickselect, which reorders the entries; before counts the occurrences of any smaller values
// that are not in the tally.
func (t tally[T]) selectRanks(before int64, ranks []int64, out []vector.Int128) {
	for len(ranks) > 0 {
		pivot := widened(t.at(rand.IntN(t.len())).value)
		low, high := t.partition(pivot)
		isLeast := low.len() == 0
		if isLeast {
			low, high = t.partition(pivot.Add(vector.Int128Of(1)))
		}
		end := before + low.total()
		within, _ := slices.BinarySearch(ranks, end)
		if high.len() == 0 {
			within = len(ranks)
		}
		if isLeast {
			vector.Fill(out[:within], pivot)
		} else {
			low.selectRanks(before, ranks[:within], out)
		}
		t, before, ranks, out = high, end, ranks[within:], out[within:]
	}
}

// partition divides the entries, in place, into those below a value and the others. Its loops have no branch that
// depends on the data.
func (t tally[T]) partition(value vector.Int128) (low, high tally[T]) {
	singles, bins := 0, 0
	for i, x := range t.singles {
		t.singles[i], t.singles[singles] = t.singles[singles], x
		singles += lessBit(widened(x), value)
	}
	for i, b := range t.bins {
		t.bins[i], t.bins[bins] = t.bins[bins], b
		bins += lessBit(widened(b.value), value)
	}
	return tally[T]{t.singles[:singles], t.bins[:bins]}, tally[T]{t.singles[singles:], t.bins[bins:]}
}

// lessBit is 1 if x < y, and otherwise 0.
func lessBit(x, y vector.Int128) int {
	_, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	_, borrow = bits.Sub64(uint64(x.Hi)^1<<63, uint64(y.Hi)^1<<63, borrow)
	return int(borrow)
}
