package memory

const (
	minArenaChunk = 4 << 10
	maxArenaChunk = 2 << 20
)

// Arena is a bump allocator, for example for the bytes of strings. What it allocates never moves, and is freed all
// together, by Reset or Free.
type Arena struct {
	owner  *Consumer
	chunks [][]byte
	free   []byte
	size   int
}

// NewArena returns an empty arena that allocates from owner. owner.FreeAll frees the arena's memory without telling it,
// so the arena must then be replaced, not reused.
func NewArena(owner *Consumer) Arena { return Arena{owner: owner} }

// Alloc returns n unaligned bytes of arbitrary contents.
func (a *Arena) Alloc(n int) []byte {
	if n > len(a.free) {
		a.addChunk(n)
	}
	b := a.free[:n:n]
	a.free = a.free[n:]
	return b
}

// Size is the number of bytes that the arena holds.
func (a *Arena) Size() int { return a.size }

// Reset invalidates every slice that Alloc returned. It keeps the last chunk for reuse, unless that is oversized.
func (a *Arena) Reset() {
	if len(a.chunks) == 0 {
		return
	}
	last := a.chunks[len(a.chunks)-1]
	if len(last) > maxArenaChunk {
		a.Free()
		return
	}
	a.chunks = a.chunks[:len(a.chunks)-1]
	a.Free()
	poison(last)
	a.chunks, a.free, a.size = append(a.chunks, last), last, len(last)
}

// Free invalidates every slice that Alloc returned, and frees every chunk.
func (a *Arena) Free() {
	for _, chunk := range a.chunks {
		Free(a.owner, chunk)
	}
	a.chunks, a.free, a.size = a.chunks[:0], nil, 0
}

func (a *Arena) addChunk(atLeast int) {
	chunk := Make[byte](a.owner, max(atLeast, min(max(2*a.size, minArenaChunk), maxArenaChunk)))
	a.free = chunk[:cap(chunk)]
	a.chunks = append(a.chunks, a.free)
	a.size += len(a.free)
}
