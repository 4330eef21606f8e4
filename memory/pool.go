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
	"math/bits"
	"slices"
	"sync"
)

// Slack is how many bytes past a buffer's capacity may be read or written, so that SIMD loops need no scalar tail.
const Slack = 64

const (
	pageBits = 12
	hugePage = 2 << 20
	classes  = 2 * (48 - pageBits)
	// maxMovedBytes is the size of the pool up to which it breaks buffers up. Each page that has moved may be a
	// mapping of its own, and by default Linux allows a process 65,530 of those.
	maxMovedBytes = 32 << 30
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
//
// A large buffer of a size that the pool lacks is given the pages of idle buffers of other sizes. Otherwise every query
// that needs new sizes would touch fresh memory, while the old sizes lay idle.
type pool struct {
	mu   sync.Mutex
	free [classes][][]byte
	// pages are idle huge pages that are left over from a buffer that was broken up.
	pages            [][]byte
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
	var idlePages [][]byte
	if size >= hugePage {
		idlePages = p.takePages(size / hugePage)
	}
	p.trim(p.limit - p.used)
	p.mu.Unlock()
	mapping = mapAnonymous(size)
	if len(idlePages) > 0 {
		_, places, _ := hugePagesOf(mapping)
		for i, page := range idlePages {
			if i >= len(places) || !movePage(places[i], page) {
				unmap(page)
			}
		}
	}
	return mapping, len(idlePages) == 0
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

// takePages removes up to n huge pages from the idle memory. It breaks up buffers for them, the smallest first.
func (p *pool) takePages(n int) [][]byte {
	for class, _ := sizeClass(hugePage); class < classes && p.used+p.idle < maxMovedBytes; class++ {
		for len(p.free[class]) > 0 && len(p.pages) < n {
			before, pages, after := hugePagesOf(p.pop(class))
			unmap(before)
			unmap(after)
			p.pages, p.idle = append(p.pages, pages...), p.idle+int64(len(pages))*hugePage
		}
	}
	taken := slices.Clone(p.pages[:min(n, len(p.pages))])
	p.pages, p.idle = p.pages[len(taken):], p.idle-int64(len(taken))*hugePage
	return taken
}

// trim unmaps idle memory: the loose pages, and then the largest buffers first.
func (p *pool) trim(keep int64) {
	for ; len(p.pages) > 0 && p.idle > keep; p.idle -= hugePage {
		unmap(p.pages[0])
		p.pages = p.pages[1:]
	}
	for class := classes - 1; class >= 0 && p.idle > keep; class-- {
		for len(p.free[class]) > 0 && p.idle > keep {
			unmap(p.pop(class))
		}
	}
}
