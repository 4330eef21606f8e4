package sparkbuffer

import (
	"math/bits"

	"accel/memory"
	"accel/vector"
	"accel/vector/murmur3"
)

// HashOrder works out the order in which one of the JVM's open-addressing hash tables iterates over its keys. That is
// the order of the table's slots, which depends on the keys' hashes and, where keys collide, on the order of insertion.
// So the only way to know it is to build the same table.
type HashOrder struct {
	layout tableLayout
	mem    *memory.Consumer
	// hashes has the scrambled hash of each key. A slot holds a key's number plus one, or zero if it is empty.
	hashes       []uint32
	slots, spare []int32
}

type tableLayout struct {
	initialCapacity int
	// isFull reports whether the table doubles once it holds this many keys.
	isFull   func(keys, capacity int) bool
	scramble func(hashCode uint32) uint32
	// home is the first slot to try for a scrambled hash, in a table of 1<<log slots.
	home func(hash uint32, log int) uint32
	// stride is what the step between the slots tried grows by: 0 for linear probing, and 1 for quadratic.
	stride uint32
}

// NewOpenHashMapOrder returns the HashOrder of Spark's OpenHashMap. It keeps its tables in mem.
func NewOpenHashMapOrder(mem *memory.Consumer) *HashOrder {
	return &HashOrder{mem: mem, layout: tableLayout{
		initialCapacity: 64, stride: 1,
		isFull:   func(keys, capacity int) bool { return keys > int(0.7*float64(capacity)) },
		scramble: func(hashCode uint32) uint32 { return murmur3.Int32(int32(hashCode), 0) },
		home:     func(hash uint32, log int) uint32 { return hash & (1<<log - 1) },
	}}
}

// NewFlatHashOrder returns the HashOrder of Scala 2.12's mutable.HashSet, a FlatHashTable. It keeps its tables in mem.
func NewFlatHashOrder(mem *memory.Consumer) *HashOrder {
	const multiplier = 0x9e3775cd // That of scala.util.hashing.byteswap32.
	return &HashOrder{mem: mem, layout: tableLayout{
		initialCapacity: 32,
		isFull:          func(keys, capacity int) bool { return keys >= capacity*450/1000 },
		scramble:        func(hashCode uint32) uint32 { return bits.ReverseBytes32(hashCode*multiplier) * multiplier },
		home:            func(hash uint32, log int) uint32 { return bits.RotateLeft32(hash, -log) >> (32 - log) },
	}}
}

// Of inserts n distinct keys, numbered from zero, in that order. It returns their numbers in the order of iteration,
// in a slice that is valid until the next call. The function hashCode returns a key's HashCode.
func (o *HashOrder) Of(n int, hashCode func(key int) uint32) []int32 {
	if n < 2 {
		return vector.Iota(n)
	}
	o.hashes = memory.Resize(o.mem, o.hashes, n)
	o.startTable(o.layout.initialCapacity)
	for key := range n {
		o.hashes[key] = o.layout.scramble(hashCode(key))
		o.insert(int32(key))
		if o.layout.isFull(key+1, len(o.slots)) {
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

func (o *HashOrder) startTable(capacity int) {
	o.slots = memory.Resize(o.mem, o.slots, capacity)
	clear(o.slots)
}

func (o *HashOrder) insert(key int32) {
	mask := uint32(len(o.slots) - 1)
	position := o.layout.home(o.hashes[key], bits.Len32(mask))
	for step := uint32(1); o.slots[position] > 0; step += o.layout.stride {
		position = (position + step) & mask
	}
	o.slots[position] = key + 1
}

// rehash doubles the table, and moves the keys in the order of their old slots, as both tables do.
func (o *HashOrder) rehash() {
	o.slots, o.spare = o.spare, o.slots
	o.startTable(2 * len(o.spare))
	for _, slot := range o.spare {
		if slot > 0 {
			o.insert(slot - 1)
		}
	}
}
