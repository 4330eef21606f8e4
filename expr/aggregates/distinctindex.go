package aggregates

import (
	"bytes"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// distinctIndex is one hash table over the values of all the groups of a ValueLists. It is probed linearly and is
// at most half full.
//
// It is not a hashtable.Table, for two reasons. That table applies SQL's equality, in which 0.0 equals -0.0,
// whereas Spark's aggregates compare boxed values. It would also keep a second copy of each value, whereas a slot
// here only points into the group's list.
type distinctIndex struct {
	lists *ValueLists
	slots []distinctSlot
	used  int
}

// distinctSlot locates a value. The field after is the value's offset in its group's list plus one, so it is zero
// in an empty slot.
type distinctSlot struct {
	hash         uint32
	group, after int32
}

// find returns the slot of a group's value. If the value is new, it returns an empty slot to pass to addAtSlot.
func (g *ValueLists) find(group int32, value []byte) *distinctSlot {
	g.index.makeRoom()
	slots := g.index.slots
	hash := distinctHash(group, value)
	for i := int(hash); ; i++ {
		slot := &slots[i&(len(slots)-1)]
		if slot.after == 0 {
			slot.hash, slot.group = hash, group
			return slot
		}
		if slot.hash == hash && slot.group == group {
			if bytes.Equal(g.List(group).At(int(slot.after-1)), value) {
				return slot
			}
		}
	}
}

func distinctHash(group int32, value []byte) uint32 {
	return uint32(simd.HashWord(uint64(group), xxhash.Sum64(value)))
}

// cachedSlots is about the number of slots that fit in one core's cache.
const cachedSlots = 1 << 15

// IsLarge reports whether the distinct values have outgrown the CPU cache, so that PrefetchDistinct is worthwhile.
func (g *ValueLists) IsLarge() bool { return len(g.index.slots) > cachedSlots }

// PrefetchDistinct starts loading the slot at which AddDistinct will look for a value. IsLarge must be true.
func (g *ValueLists) PrefetchDistinct(group int32, value []byte) {
	slot := &g.index.slots[int(distinctHash(group, value))&(len(g.index.slots)-1)]
	simd.PrefetchAddresses([]uintptr{uintptr(unsafe.Pointer(slot))})
}

func (x *distinctIndex) makeRoom() {
	if 2*x.used < len(x.slots) {
		return
	}
	old := x.slots
	x.slots = memory.MakeZeroed[distinctSlot](x.lists.mem, max(2*len(old), 256))
	for _, slot := range old {
		if slot.after > 0 {
			i := int(slot.hash)
			for x.slots[i&(len(x.slots)-1)].after > 0 {
				i++
			}
			x.slots[i&(len(x.slots)-1)] = slot
		}
	}
	memory.Free(x.lists.mem, old)
}

// growth is the number of bytes to reserve in case the current batch makes the hash table grow. It assumes one new
// value for every 8 bytes that the batch brings. For values of variable size, a few long ones would then count as
// millions, so the estimate is capped at 16 for each row of a full batch.
func (x *distinctIndex) growth(int) int64 {
	if x.slots == nil {
		return 0
	}
	incoming := x.lists.incoming() / 8
	if x.lists.size == 0 {
		incoming = min(incoming, 16*vector.MaxRows)
	}
	most := x.used + incoming
	if 2*most < len(x.slots) {
		return 0
	}
	return memory.Footprint(4 * most * int(unsafe.Sizeof(distinctSlot{})))
}

func (x *distinctIndex) resize(int) {}

func (x *distinctIndex) free() {
	memory.Free(x.lists.mem, x.slots)
	x.slots, x.used = nil, 0
}
