package parquet

import (
	"math/bits"

	"accel/memory"
)

const (
	// largeBytes is the size above which a buffer is freed right after use, instead of being kept for reuse.
	largeBytes = 4 << 20
	// maxHeadroom is the most memory that a scan reserves beyond its own needs, to leave room for other operators.
	maxHeadroom = 16 << 20
	// Package memory allocates at least 4 KiB at a time. That is wasteful for a table with thousands of
	// columns, where each column has about six buffers and a batch has few rows. So buffers of up to 2 KiB
	// are cut from an arena instead, with sizes that are powers of two.
	minSmallBits, maxSmallBits = 7, 11
)

// smallBuffers recycles the buffers of up to 1<<maxSmallBits bytes.
type smallBuffers struct {
	arena memory.Arena
	free  [maxSmallBits + 1][][]byte
}

// reserve reserves n bytes for a buffer whose size comes from the file. Once the reader holds a lot of memory, it asks
// for some headroom as well. The reader cannot spill, so it must not take the memory that the operators above it need.
// It is better for the reservation to fail, which hands the split to Spark's reader.
func (f *File) reserve(n int64) error {
	held := f.mem.Used()
	switch {
	case n < 0 || n > maxBytes:
		return refuse("the file needs a buffer of %d bytes, but the limit is %d", n, maxBytes)
	case held+n < largeBytes:
		return nil // A small buffer needs no reservation in advance: it is accounted for after the batch.
	}
	return f.mem.Reserve(memory.Footprint(int(n)) + min(held/2, maxHeadroom))
}

// resize sets a buffer's length to n, and allocates a new one if necessary. The contents are not kept.
func (f *File) resize(buffer *[]byte, n int64) error {
	if *buffer != nil && n >= 0 && n <= int64(cap(*buffer)) && !oversized(cap(*buffer), int(n)) {
		*buffer = (*buffer)[:n]
		return nil
	}
	f.freeBuffer(buffer)
	if err := f.reserve(n); err != nil {
		return err
	}
	*buffer = f.allocate(int(n))
	return nil
}

// oversized reports whether a buffer is large and less than a quarter used, so that it is not worth keeping.
func oversized(capacity, used int) bool { return capacity > largeBytes && used < capacity/4 }

// grow sets a buffer's length to n, and keeps its contents.
func (f *File) grow(buffer *[]byte, n int) {
	if *buffer == nil || n > cap(*buffer) {
		grown := f.allocate(n)
		copy(grown, *buffer)
		f.freeBuffer(buffer)
		*buffer = grown
	}
	*buffer = (*buffer)[:n]
}

func (f *File) allocate(n int) []byte {
	if n > 1<<maxSmallBits {
		return memory.Make[byte](f.mem, n)
	}
	class := max(bits.Len(uint(max(n, 1)-1)), minSmallBits)
	free := f.small.free[class]
	if len(free) == 0 {
		return f.small.arena.Alloc(1<<class + memory.Slack)[: n : 1<<class]
	}
	f.small.free[class] = free[:len(free)-1]
	return free[len(free)-1][:n]
}

// freeBuffer frees a buffer, which may be nil, and sets it to nil.
func (f *File) freeBuffer(buffer *[]byte) {
	if size := cap(*buffer); size > 1<<maxSmallBits {
		memory.Free(f.mem, *buffer)
	} else if size > 0 {
		class := bits.Len(uint(size - 1))
		f.small.free[class] = append(f.small.free[class], *buffer)
	}
	*buffer = nil
}

// freeIfLarge frees a buffer if it is too large to keep for reuse.
func (f *File) freeIfLarge(buffer *[]byte) {
	if cap(*buffer) > largeBytes {
		f.freeBuffer(buffer)
	}
}
