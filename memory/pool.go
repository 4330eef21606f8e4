// Package memory holds the engine's bulk memory: reservations, consumers, the spill policy and the
// buffer pool.
//
// Buffers are mapped outside Go's heap, so they must hold no Go pointers, and they never move. Three layers count them:
//
//	Source    grants bytes: Spark's task memory manager, or a fixed Limit
//	Account   holds the grant of one fragment (the native part of a task), and chooses what to spill
//	Consumer  owns the buffers of one operator, and may have a function that spills them
//
// An operator first reserves and then allocates. Reserving may fail, or make any consumer of the account spill.
// Allocating does neither, so it is safe in the middle of an update:
//
//	if err := consumer.Reserve(memory.Footprint(8 * n)); err != nil {
//		return err
//	}
//	sums := memory.Make[int64](consumer, n)
//
// Work that cannot know its need beforehand, such as evaluating repeat(s, n), runs inside Consumer.Attempt, which
// checks each allocation.
package memory

import (
	"fmt"
	"math/bits"
	"sync"

	"golang.org/x/sys/unix"
)

// Slack is how many bytes past a buffer's capacity may be read or written, so that SIMD loops need no scalar tail.
const Slack = 64

const (
	pageBits = 12
	hugePage = 2 << 20
	classes  = 2 * (48 - pageBits)
)

// sizeClass rounds n up to a page times 1, 2, 3, 4, 6, 8, 12, 16, ...
func sizeClass(n int) (class, size int) {
	pages := (max(n, 1)-1)>>pageBits + 1
	if pages <= 2 {
		return pages - 1, pages << pageBits
	}
	log := bits.Len(uint(pages - 1))
	if threeQuarters := 3 << (log - 2); pages <= threeQuarters {
		return 2*log - 2, threeQuarters << pageBits
	}
	return 2*log - 1, 1 << (log + pageBits)
}

// Footprint rounds n bytes up to the next buffer size that the pool offers. That is what an allocation is charged, and
// so what to reserve.
func Footprint(n int) int64 {
	_, size := sizeClass(n)
	return int64(size)
}

// pool keeps freed buffers for reuse, since page faults make writing to freshly mapped memory 15 times slower than a
// plain copy. Each buffer is a slice whose length is one of the sizes that sizeClass gives. The slice's capacity also
// covers the padding after it, which SIMD loops may overrun (see Slack).
type pool struct {
	mu               sync.Mutex
	free             [classes][][]byte
	used, idle       int64
	limit, idleLimit int64
}

var buffers = pool{limit: 1 << 62, idleLimit: 1 << 30}

// SetPoolLimit makes the pool unmap idle buffers whenever the idle and the used ones together would exceed limit. Idle
// buffers alone may take half of limit, so that when two tasks share the memory and one spills, all that it frees can
// be kept for reuse.
func SetPoolLimit(limit int64) {
	buffers.mu.Lock()
	defer buffers.mu.Unlock()
	buffers.limit, buffers.idleLimit = limit, limit/2
	buffers.trim(buffers.idleLimit)
}

// PoolBytes reports the memory in use and the memory kept for reuse, over the whole process.
func PoolBytes() (used, idle int64) {
	buffers.mu.Lock()
	defer buffers.mu.Unlock()
	return buffers.used, buffers.idle
}

// TrimPool returns idle buffers to the system until at most keep bytes are left.
func TrimPool(keep int64) {
	buffers.mu.Lock()
	defer buffers.mu.Unlock()
	buffers.trim(keep)
}

func (p *pool) get(n int) (mapping []byte, zeroed bool) {
	class, size := sizeClass(n)
	p.mu.Lock()
	p.used += int64(size)
	if len(p.free[class]) > 0 {
		mapping = p.pop(class)
		p.mu.Unlock()
		return mapping, false
	}
	p.trim(p.limit - p.used)
	p.mu.Unlock()
	return mapAnonymous(size), true
}

func (p *pool) put(mapping []byte) {
	poison(mapping)
	class, size := sizeClass(len(mapping))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= int64(size)
	p.idle += int64(size)
	p.free[class] = append(p.free[class], mapping)
	p.trim(p.idleLimit)
}

func (p *pool) pop(class int) []byte {
	last := len(p.free[class]) - 1
	mapping := p.free[class][last]
	p.free[class] = p.free[class][:last]
	p.idle -= int64(len(mapping))
	return mapping
}

// trim unmaps idle buffers, the largest first.
func (p *pool) trim(keep int64) {
	for class := classes - 1; class >= 0 && p.idle > keep; class-- {
		for len(p.free[class]) > 0 && p.idle > keep {
			mapping := p.pop(class)
			if err := unix.Munmap(mapping[:cap(mapping)]); err != nil {
				panic(fmt.Sprintf("unmapping a buffer: %v", err))
			}
		}
	}
}

// mapAnonymous maps size bytes, followed by padding that SIMD loops may overrun (see Slack). A large mapping is padded
// to a multiple of the huge page size, because Linux aligns it for huge pages only then. Untouched padding costs
// nothing.
func mapAnonymous(size int) []byte {
	length := size + 1<<pageBits
	if size >= hugePage {
		length = (size/hugePage + 1) * hugePage
	}
	mapping, err := unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Sprintf("the system refused %d bytes of memory: %v", length, err))
	}
	if size >= hugePage {
		adviseHugePages(mapping[:size])
	}
	return mapping[:size]
}
