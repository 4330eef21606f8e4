package collection

import (
	"hash/maphash"
	"math/bits"

	"accel/memory"
	"accel/vector"
)

// duplicateFinder finds the equal elements within a span, the range of a child vector that holds one array. Nulls equal
// each other.
type duplicateFinder struct {
	mem      *memory.Consumer
	elements *vector.Vector
	compare  func(i, j int32) int
	// hash is nil if the elements' type has no hash function here.
	hash            func(i int32) uint64
	firsts, scratch []int32
}

// mostPairwise is the longest array in which duplicateFinder.match finds duplicates by comparing all pairs. At this
// length that takes about as long as sorting.
const mostPairwise = 24

var hashSeed = maphash.MakeSeed()

func (m *duplicateFinder) use(v *vector.Vector) {
	m.elements, m.compare, m.hash = v, withNulls(v, -1, comparator(v, v)), nil
	switch v.Type.Layout() {
	case vector.LayoutInt32:
		m.hash = integerHasher[int32](v)
	case vector.LayoutInt64:
		m.hash = integerHasher[int64](v)
	case vector.LayoutView:
		views := columnOf[vector.View](v)
		m.hash = func(i int32) uint64 { return maphash.Bytes(hashSeed, views.at(i).Bytes()) }
	}
}

func integerHasher[T int32 | int64](v *vector.Vector) func(i int32) uint64 {
	values := columnOf[T](v)
	return func(i int32) uint64 { return maphash.Comparable(hashSeed, *values.at(i)) }
}

// match returns, for each element of a span, the index within the span of the first element that equals it. For [a, b,
// a] it returns [0, 1, 0]. The caller may overwrite the result.
func (m *duplicateFinder) match(span vector.Span) []int32 {
	m.firsts = memory.Resize(m.mem, m.firsts, int(span.Len))
	switch {
	case span.Len <= mostPairwise:
		m.matchPairwise(span.Offset)
	case m.hash != nil:
		m.matchByHashing(span.Offset)
	default:
		m.matchBySorting(span.Offset)
	}
	return m.firsts
}

func (m *duplicateFinder) matchPairwise(base int32) {
	firsts := m.firsts
	for i := range int32(len(firsts)) {
		j := int32(0)
		for j < i && (firsts[j] != j || m.compare(base+i, base+j) != 0) {
			j++
		}
		firsts[i] = j
	}
}

// matchByHashing uses a hash set with linear probing. A slot holds an element's index plus one, or zero if it is empty.
func (m *duplicateFinder) matchByHashing(base int32) {
	m.scratch = memory.Resize(m.mem, m.scratch, 2<<bits.Len(uint(len(m.firsts))))
	clear(m.scratch)
	slots, mask := m.scratch, uint64(len(m.scratch)-1)
	for i := range int32(len(m.firsts)) {
		slot := uint64(0)
		if !m.elements.IsNull(int(base + i)) {
			slot = m.hash(base+i) & mask
		}
		for slots[slot] != 0 && m.compare(base+i, base+slots[slot]-1) != 0 {
			slot = (slot + 1) & mask
		}
		if slots[slot] == 0 {
			slots[slot] = i + 1
		}
		m.firsts[i] = slots[slot] - 1
	}
}

func (m *duplicateFinder) matchBySorting(base int32) {
	m.scratch = memory.Resize(m.mem, m.scratch, len(m.firsts))
	sorted := m.scratch
	for i := range sorted {
		sorted[i] = base + int32(i)
	}
	sortStably(sorted, m.compare)
	first := sorted[0]
	for _, element := range sorted {
		if m.compare(first, element) != 0 {
			first = element
		}
		m.firsts[element-base] = first - base
	}
}
