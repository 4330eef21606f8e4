package memory

import "sync"

// Source grants the right to use memory: Spark's task memory manager, or a local Limit.
type Source interface {
	// Acquire grants at most n bytes. It may block, and may make Spark's own operators spill.
	Acquire(n int64) (int64, error)
	// Release gives back n bytes that were granted.
	Release(n int64)
}

// Limit is a Source of a fixed size, safe for concurrent use.
type Limit struct {
	mu            sync.Mutex
	size, granted int64
}

// NewLimit returns a Source of size bytes.
func NewLimit(size int64) *Limit { return &Limit{size: size} }

// Acquire implements Source.
func (l *Limit) Acquire(n int64) (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n = min(n, l.size-l.granted)
	l.granted += n
	return n, nil
}

// Release implements Source.
func (l *Limit) Release(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.granted -= n
}

// Granted is the number of bytes acquired and not yet released.
func (l *Limit) Granted() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.granted
}
