package aggregates

import (
	"fmt"
	"math"
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

const (
	// largeString is the capacity from which a group's bytes get their own allocation, which is freed when they outgrow
	// it. Smaller ones share an arena, which is freed only as a whole.
	largeString = 32 << 10
	// smallString is the capacity below which a group's bytes grow fourfold, not twofold, since each move to a larger
	// place costs a cache miss.
	smallString = 512
	// MaxGroupBytes is the most bytes that one group's state may take. A JVM array has about the same limit.
	MaxGroupBytes = math.MaxInt32 - 16
)

// ErrGroupTooLarge says that a group's state or output would exceed MaxGroupBytes.
var ErrGroupTooLarge = fmt.Errorf("the state of an aggregate function exceeds %d bytes for one group", MaxGroupBytes)

// byteString locates one group's bytes. It holds an address, not a pointer, because it lives outside Go's heap.
type byteString struct {
	address  uintptr
	len, cap int32
}

func (b *byteString) data() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&b.address)) }

func (b *byteString) bytes() []byte { return unsafe.Slice((*byte)(b.data()), b.cap)[:b.len] }

// BytesState is state that holds a growable string of bytes for each group, aligned to 8 bytes. A string's capacity
// at least doubles when it grows, so the old copies that it leaves in the arena take less space than the string
// itself.
type BytesState struct {
	groups *FixedState[byteString]
	mem    *memory.Consumer
	arena  memory.Arena
	// incoming returns an upper bound on the bytes that the current batch adds.
	incoming               func() int
	totalCapacity, largest int
}

// NewBytesState returns state in which each group starts with no bytes. The function incoming bounds the bytes that
// the current batch can add, so that the operator can reserve them. It is usually IncomingBytes of the arguments.
func NewBytesState(b *Binder, incoming func() int) *BytesState {
	mem := b.set.config.State
	s := &BytesState{groups: NewFixedState[byteString](b, 1), mem: mem, arena: memory.NewArena(mem), incoming: incoming}
	b.set.bytesStates = append(b.set.bytesStates, s)
	return s
}

// IncomingBytes returns a function that bounds the bytes needed to store the arguments' values in the current batch. An
// argument that is evaluated on only some rows (Binder.ArgumentAt) may count as zero, because its values are computed
// during the update, after the memory has been reserved.
func IncomingBytes(args ...*Argument) func() int {
	return func() (size int) {
		for _, x := range args {
			size += x.deepSize()
		}
		return size
	}
}

// Get returns a group's bytes. They are valid until the group next grows.
func (s *BytesState) Get(group int32) []byte { return s.groups.Values[group].bytes() }

// Size is the number of a group's bytes.
func (s *BytesState) Size(group int32) int { return int(s.groups.Values[group].len) }

// Truncate shortens a group's string to n bytes, and keeps its capacity.
func (s *BytesState) Truncate(group int32, n int) { s.groups.Values[group].len = int32(n) }

// Set replaces a group's bytes with a copy of value.
func (s *BytesState) Set(group int32, value []byte) error {
	s.Truncate(group, 0)
	tail, err := s.Extend(group, len(value))
	copy(tail, value)
	return err
}

// Extend adds n uninitialized bytes to a group's string, and returns them for the caller to fill.
func (s *BytesState) Extend(group int32, n int) ([]byte, error) {
	b := &s.groups.Values[group]
	old := int(b.len)
	if old+n > int(b.cap) {
		if err := s.grow(group, old+n); err != nil {
			return nil, err
		}
	}
	b.len += int32(n)
	return unsafe.Slice((*byte)(unsafe.Add(b.data(), old)), n), nil
}

// Prefetch starts loading the first kilobyte of a group's string into the CPU cache.
func (s *BytesState) Prefetch(group int32) {
	var lines [16]uintptr
	b := &s.groups.Values[group]
	n := min((int(b.len)+63)/64, len(lines))
	for i := range n {
		lines[i] = b.address + uintptr(64*i)
	}
	simd.PrefetchAddresses(lines[:n])
}

// grow moves a group's string to a place with a capacity of at least n bytes.
func (s *BytesState) grow(group int32, n int) error {
	if n > MaxGroupBytes {
		return ErrGroupTooLarge
	}
	b := &s.groups.Values[group]
	size := min((max(n, int(b.cap)<<(1+vector.Bit(b.cap < smallString)))+7)&^7, MaxGroupBytes)
	var moved []byte
	if size < largeString {
		moved = s.arena.Alloc(size)
	} else {
		moved = memory.Make[byte](s.mem, size)
	}
	copy(moved, b.bytes())
	s.freeLarge(b)
	s.totalCapacity, s.largest = s.totalCapacity+size-int(b.cap), max(s.largest, size)
	b.address, b.cap = uintptr(unsafe.Pointer(unsafe.SliceData(moved))), int32(size)
	return nil
}

func (s *BytesState) freeLarge(b *byteString) {
	if b.cap >= largeString {
		memory.Free(s.mem, b.bytes())
	}
}

// growth is the number of bytes to reserve for a batch. It assumes the worst: that every row makes its group's bytes
// move to a larger place, and that the arena which holds the small ones needs a new chunk.
func (s *BytesState) growth(rows int) int64 {
	incoming := s.incoming()
	return int64(2*incoming + 2*min(s.totalCapacity, rows*s.largest) +
		4*min(s.totalCapacity+incoming, rows*smallString) + min(2*s.arena.Size(), 2<<20) + largeString)
}

func (s *BytesState) free() {
	if s.largest >= largeString {
		for i := range s.groups.Values {
			s.freeLarge(&s.groups.Values[i])
		}
	}
	s.arena.Free()
	s.totalCapacity, s.largest = 0, 0
}
