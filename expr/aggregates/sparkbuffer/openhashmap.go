package sparkbuffer

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/murmur3"
)

// The constants of Spark's OpenHashSet, as a new OpenHashMap uses it.
const (
	initialCapacity = 64
	loadFactor      = 0.7
)

// OpenHashMapOrder works out the order in which Spark's OpenHashMap iterates over its keys. That is the order of
// the table's slots, which depends on the keys' hashes and, where keys collide, on the order of insertion. So the
// only way to know it is to build the same table.
type OpenHashMapOrder struct {
	mem *memory.Consumer
	// hashes has the scrambled hash of each key. A slot holds a key's number plus one, or zero if it is empty.
	hashes       []uint32
	slots, spare []int32
}

// NewOpenHashMapOrder returns an OpenHashMapOrder that keeps its tables in mem.
func NewOpenHashMapOrder(mem *memory.Consumer) *OpenHashMapOrder { return &OpenHashMapOrder{mem: mem} }

// Of inserts n distinct keys, numbered from zero, in that order. It returns their numbers in the order of iteration,
// in a slice that is valid until the next call. The function hashCode returns a key's HashCode.
func (o *OpenHashMapOrder) Of(n int, hashCode func(key int) uint32) []int32 {
	if n < 2 {
		return vector.Iota(n)
	}
	o.hashes = memory.Resize(o.mem, o.hashes, n)
	o.startTable(initialCapacity)
	for key := range n {
		// OpenHashSet.hashcode scrambles a hash with Murmur3, with a seed of zero.
		o.hashes[key] = murmur3.Int32(int32(hashCode(key)), 0)
		o.insert(int32(key))
		if key+1 > int(loadFactor*float64(len(o.slots))) {
			o.rehash()
		}
	}
	order := o.slots[:0]
	for _, slot := range o.slots {
		if slot > 0 {
			order = append(order, slot-1)
		}
	}
	return order
}

func (o *OpenHashMapOrder) startTable(capacity int) {
	o.slots = memory.Resize(o.mem, o.slots, capacity)
	clear(o.slots)
}

// insert probes quadratically, as OpenHashSet.addWithoutResize does.
func (o *OpenHashMapOrder) insert(key int32) {
	mask := uint32(len(o.slots) - 1)
	position := o.hashes[key] & mask
	for step := uint32(1); o.slots[position] > 0; step++ {
		position = (position + step) & mask
	}
	o.slots[position] = key + 1
}

// rehash doubles the table, and moves the keys in the order of their old slots, as OpenHashSet.rehash does.
func (o *OpenHashMapOrder) rehash() {
	o.slots, o.spare = o.spare, o.slots
	o.startTable(2 * len(o.spare))
	for _, slot := range o.spare {
		if slot > 0 {
			o.insert(slot - 1)
		}
	}
}
