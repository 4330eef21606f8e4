package flightserver

import (
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"accel/memory"
)

const (
	// MinQueryMemory is the memory that a query is guaranteed once it has started.
	MinQueryMemory = 128 << 20
	// maxWaiting is the largest number of queries that may wait to start.
	maxWaiting = 128
	// idleBufferLifetime is how long the pool keeps its free buffers after the last query has ended.
	idleBufferLifetime = time.Second
)

// admission is the server's admission control. It starts queries in order of arrival, each as soon as a slot (one of
// the limited places for running queries) and MinQueryMemory are free, and divides the remaining memory among the
// running queries.
type admission struct {
	limit int64
	slots int

	mu      sync.Mutex
	free    int64
	running int
	waiting []chan struct{}
	// idle is the timer that returns the pool's buffers to the operating system when no query has run for
	// idleBufferLifetime.
	idle *time.Timer
}

func newAdmission(limit int64, maxQueries int) *admission {
	return &admission{
		limit: limit, free: limit, slots: int(min(int64(maxQueries), limit/MinQueryMemory)),
		idle: time.AfterFunc(idleBufferLifetime, func() { memory.TrimPool(0) }),
	}
}

// admit blocks until the query may start, and returns its share of the memory.
func (a *admission) admit(ctx context.Context) (*share, error) {
	turn := make(chan struct{})
	a.mu.Lock()
	if len(a.waiting) >= maxWaiting {
		a.mu.Unlock()
		return nil, status.Errorf(codes.ResourceExhausted,
			"the server is busy: %d queries are waiting, which is the limit", maxWaiting)
	}
	a.waiting = append(a.waiting, turn)
	a.startWaiting()
	a.mu.Unlock()
	select {
	case <-turn:
		return &share{admission: a}, nil
	case <-ctx.Done():
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := slices.Index(a.waiting, turn); at >= 0 {
		a.waiting = slices.Delete(a.waiting, at, at+1)
	} else {
		a.finish()
	}
	return nil, context.Cause(ctx)
}

func (a *admission) startWaiting() {
	for len(a.waiting) > 0 && a.running < a.slots && a.free >= MinQueryMemory {
		close(a.waiting[0])
		a.waiting, a.running, a.free = a.waiting[1:], a.running+1, a.free-MinQueryMemory
		a.idle.Stop()
	}
}

func (a *admission) finish() {
	a.running, a.free = a.running-1, a.free+MinQueryMemory
	if a.startWaiting(); a.running == 0 {
		a.idle.Reset(idleBufferLifetime)
	}
}

func (a *admission) load() (running, waiting int, reserved int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.running, len(a.waiting), a.limit - a.free
}

// share is one running query's part of the server's memory. It is the memory.Source from which the query reserves.
type share struct {
	*admission
	granted int64
}

// beyondMinimum returns how many bytes a query that has been granted this much memory takes beyond the MinQueryMemory
// that was set aside for it. A query may exceed its grant by memory.DefaultGrace, so that amount is counted too.
func beyondMinimum(granted int64) int64 { return max(granted+memory.DefaultGrace-MinQueryMemory, 0) }

// Acquire implements memory.Source. A query gets at most an equal share of the limit. A query that runs alone still
// leaves MinQueryMemory free, so that another can start.
func (s *share) Acquire(n int64) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	most := s.limit / int64(min(s.running+len(s.waiting), s.slots))
	if s.slots > 1 {
		most = min(most, s.limit-MinQueryMemory)
	}
	most = min(most, MinQueryMemory+beyondMinimum(s.granted)+s.free) - memory.DefaultGrace
	n = max(min(n, most-s.granted), 0)
	s.change(n)
	return n, nil
}

// Release implements memory.Source.
func (s *share) Release(n int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.change(-n)
	s.startWaiting()
}

func (s *share) change(n int64) {
	s.free -= beyondMinimum(s.granted+n) - beyondMinimum(s.granted)
	s.granted += n
}

// close gives up the query's place among the running queries, and all its memory.
func (s *share) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.change(-s.granted)
	s.finish()
}
