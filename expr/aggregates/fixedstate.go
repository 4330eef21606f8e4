package aggregates

import (
	"unsafe"

	"accel/memory"
	"accel/vector/simd"
)

// cachedGroups is the number of groups up to which state is assumed to fit in the CPU cache.
const cachedGroups = 1 << 17

// groupState is state that a Set reserves memory for, resizes and frees.
type groupState interface {
	// growth is the number of bytes to reserve for a batch that brings the groups up to the given number.
	growth(groups int) int64
	resize(groups int)
	free()
}

// FixedState is state of a fixed size for each group. A new group's elements are zero. T must hold no pointers.
type FixedState[T any] struct {
	// Values has width elements for each group. It may move between batches, and is nil until lazy state is
	// allocated.
	Values []T
	set    *Set
	width  int
	lazy   bool
}

// NewFixedState returns state of width elements for each group.
func NewFixedState[T any](b *Binder, width int) *FixedState[T] {
	c := &FixedState[T]{set: b.set, width: width}
	b.set.states = append(b.set.states, c)
	return c
}

// NewLazyFixedState returns state of one element for each group that takes no memory until Allocate is called. It
// suits state that only rare input needs, such as a flag for overflow.
func NewLazyFixedState[T any](b *Binder) *FixedState[T] {
	c := NewFixedState[T](b, 1)
	c.lazy = true
	return c
}

// Allocate returns Values, after allocating them if the state is lazy and has none yet.
func (c *FixedState[T]) Allocate() []T {
	if c.Values == nil {
		c.Values = memory.MakeZeroed[T](c.set.config.State, c.set.groups*c.width)
	}
	return c.Values
}

// At returns a group's value in state of width 1. It returns zero if lazy state has not been allocated.
func (c *FixedState[T]) At(group int32) (value T) {
	if c.Values != nil {
		value = c.Values[group]
	}
	return value
}

// Group returns all of a group's elements.
func (c *FixedState[T]) Group(group int32) []T { return c.Values[int(group)*c.width:][:c.width] }

func (c *FixedState[T]) capacity(groups int) int { return max(groups*c.width, 2*cap(c.Values)) }

// growth also counts lazy state that has not been allocated, since any batch may allocate it.
func (c *FixedState[T]) growth(groups int) int64 {
	if groups*c.width <= cap(c.Values) {
		return 0
	}
	var element T
	return memory.Footprint(c.capacity(groups) * int(unsafe.Sizeof(element)))
}

func (c *FixedState[T]) resize(groups int) {
	if c.lazy && c.Values == nil {
		return
	}
	old, n := len(c.Values), groups*c.width
	if n > cap(c.Values) {
		c.Values = memory.Grow(c.set.config.State, c.Values, c.capacity(groups))
	}
	c.Values = c.Values[:n]
	clear(c.Values[old:])
}

func (c *FixedState[T]) free() {
	memory.Free(c.set.config.State, c.Values)
	c.Values = nil
}

// Prefetch starts loading the state that the selected rows are about to update, if it is too large for the CPU
// cache.
func Prefetch[T any](state []T, f *Selection) {
	if n := f.set.batch.N; len(state) > cachedGroups && 2*len(f.Rows) > n {
		simd.Prefetch(state, f.set.ids[:n])
	}
}

// Gather sets out[i] to the state of groups[i].
func Gather[T any](out, state []T, groups []int32) {
	out = out[:len(groups)]
	for i, group := range groups {
		out[i] = state[group]
	}
}
