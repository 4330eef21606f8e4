package op

import (
	"context"
	"errors"
	"sync"
	"time"

	"accel/memory"
)

// Shared is a reference-counted cache of the values that one task builds and the other tasks of its stage reuse, namely
// the hash tables of broadcast joins. Spark does not tell an executor when a stage is over, so a value is evicted once
// no task has used it for Linger.
type Shared struct {
	// Linger is how long an unused value is kept. It should cover the gap between one task and the next.
	Linger time.Duration
	// MaxWait is how long a task waits for another task to build a value. The limit prevents a deadlock in which the
	// builder waits for memory that the waiting task holds.
	MaxWait time.Duration

	source  memory.Source
	mu      sync.Mutex
	entries map[string]*sharedEntry
}

type sharedEntry struct {
	built   chan struct{}
	value   any
	err     error
	account *memory.Account
	users   int
	// generation increases whenever a task finishes with the entry. An eviction timer compares it to see whether the
	// entry was used again after the timer was set.
	generation int
}

// ErrStillBuilding is returned by Get after MaxWait. The caller should then build a private copy of the value.
var ErrStillBuilding = errors.New("another task is still building the shared value")

// NewShared returns an empty cache whose values are charged to source.
func NewShared(source memory.Source) *Shared {
	return &Shared{
		Linger: 300 * time.Millisecond, MaxWait: 20 * time.Second, source: source, entries: map[string]*sharedEntry{},
	}
}

// Get returns the value for key, and a function that the caller must call once when it has finished with the value.
//
// The first task to ask calls build, with a memory account that is never asked to spill. The other tasks wait, and if
// that build fails, one of them tries in its turn. The value must be safe to read from many goroutines.
func (s *Shared) Get(ctx context.Context, key string, build func(*memory.Account) (any, error)) (any, func(), error) {
	for {
		entry, mustBuild := s.ref(key)
		done := func() { s.unref(key, entry) }
		if mustBuild {
			s.build(key, entry, build)
		}
		select {
		case <-entry.built:
		case <-time.After(s.MaxWait):
			done()
			return nil, nil, ErrStillBuilding
		case <-ctx.Done():
			done()
			return nil, nil, context.Cause(ctx)
		}
		if entry.err == nil {
			return entry.value, done, nil
		}
		if mustBuild {
			return nil, nil, entry.err
		}
	}
}

// DropUnused evicts the values that no task is using, without waiting for Linger. It reports whether there were any.
func (s *Shared) DropUnused() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := len(s.entries)
	for key, entry := range s.entries {
		if entry.users == 0 {
			s.drop(key, entry)
		}
	}
	return len(s.entries) < before
}

func (s *Shared) ref(key string) (entry *sharedEntry, mustBuild bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, found := s.entries[key]
	if !found {
		entry = &sharedEntry{built: make(chan struct{}), account: memory.NewAccount(s.source)}
		entry.account.Grace = 0
		s.entries[key] = entry
	}
	entry.users++
	return entry, !found
}

func (s *Shared) build(key string, entry *sharedEntry, build func(*memory.Account) (any, error)) {
	entry.err = context.Canceled // If build panics, the waiting tasks see this error.
	defer func() {
		if entry.err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.drop(key, entry)
		}
		close(entry.built)
	}()
	value, err := build(entry.account)
	if err == nil {
		err = entry.account.Settle()
	}
	entry.account.Trim()
	entry.value, entry.err = value, err
}

func (s *Shared) unref(key string, entry *sharedEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry.users--
	entry.generation++
	generation := entry.generation
	time.AfterFunc(s.Linger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if entry.users == 0 && entry.generation == generation {
			s.drop(key, entry)
		}
	})
}

func (s *Shared) drop(key string, entry *sharedEntry) {
	if s.entries[key] == entry {
		delete(s.entries, key)
		entry.account.Close()
	}
}
