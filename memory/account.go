package memory

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// minChunk is the smallest request that an account makes of its Source, since each may be a round trip to Spark.
	minChunk = 8 << 20
	// DefaultGrace is how far an account may exceed its grant (the bytes that Spark has allowed it) once nothing is
	// left to spill, so that a few batches in flight never fail a task that Spark would finish.
	DefaultGrace = 32 << 20
	// DefaultLeastSpill avoids tiny spill files: an account that exceeds its granted memory by no more than
	// Account.Grace spills only if it has at least this many bytes that can be spilled.
	DefaultLeastSpill = 2 << 20
)

// ExhaustedError says that memory was needed, none was granted and nothing was left to spill.
type ExhaustedError struct {
	Consumer              string
	Needed, Used, Granted int64
}

func (e *ExhaustedError) Error() string {
	return fmt.Sprintf(
		"out of memory: %s needs %d more bytes; its task uses %d, was granted %d and has nothing left to spill",
		e.Consumer, e.Needed, e.Used, e.Granted)
}

// Account tracks the bytes that one running fragment uses against the bytes that its Source has granted. It is not
// safe for concurrent use.
type Account struct {
	// Grace starts as DefaultGrace, and LeastSpill as DefaultLeastSpill.
	Grace, LeastSpill int64
	// ForceSpill is for tests. It is asked at every point where a spill can occur, and every
	// consumer spills when it answers true.
	ForceSpill func() bool

	source        Source
	consumers     []*Consumer
	used, granted int64
	spilling      bool
}

// NewAccount returns an empty account that draws on source.
func NewAccount(source Source) *Account {
	return &Account{source: source, Grace: DefaultGrace, LeastSpill: DefaultLeastSpill}
}

// Used is the number of bytes allocated.
func (a *Account) Used() int64 { return a.used }

// Settle brings the bytes that the Source has granted in line with the bytes in use, and is called between batches. It
// reserves whatever was allocated without a reservation, which may make any consumer spill, and returns a large unused
// grant to the Source.
func (a *Account) Settle() error {
	if a.granted-a.used > 4*a.chunk() {
		a.releaseSurplus(a.chunk())
	}
	return a.reserve("a batch", func() int64 { return 0 })
}

// Yield answers Spark's request that the fragment free n bytes for another memory consumer. It spills until that many
// are free or nothing is left to spill. It then gives up the whole unused part of the grant and returns its size, which
// the caller must report to Spark.
func (a *Account) Yield(n int64) (int64, error) {
	if _, err := a.spillUntil(func() int64 { return a.used + n - a.granted }); err != nil {
		return 0, err
	}
	surplus := max(a.granted-a.used, 0)
	a.granted -= surplus
	return surplus, nil
}

// Close frees every consumer's buffers and releases the grant. It may be called again.
func (a *Account) Close() {
	for _, c := range a.consumers {
		c.FreeAll()
	}
	a.consumers = nil
	a.Trim()
}

// Grant adds n bytes that the Source has granted without being asked.
func (a *Account) Grant(n int64) { a.granted += n }

// Trim releases to the Source all the bytes that it granted and that are not in use.
func (a *Account) Trim() { a.releaseSurplus(0) }

func (a *Account) releaseSurplus(keep int64) {
	if surplus := a.granted - a.used - keep; surplus > 0 {
		a.granted -= surplus
		a.source.Release(surplus)
	}
}

func (a *Account) chunk() int64 { return max(minChunk, a.used/8) }

// acquire asks the source to extend the grant if n more bytes would not fit in it, and reports whether they now fit.
func (a *Account) acquire(n int64) (bool, error) {
	if short := a.used + n - a.granted; short > 0 {
		if a.spilling {
			return false, nil // Spark may be blocked on this spill, so asking it for memory could deadlock.
		}
		got, err := a.source.Acquire(max(short, a.chunk()))
		a.granted += got
		return got >= short, err
	}
	return true, nil
}

func (a *Account) reserve(who string, need func() int64) error {
	if a.spilling {
		return nil // A spill allocates little, and the next Settle reserves it.
	}
	if a.ForceSpill != nil && a.ForceSpill() {
		if _, err := a.spillUntil(func() int64 { return 1 }); err != nil {
			return err
		}
	}
	if fits, err := a.acquire(need()); fits || err != nil {
		return err
	}
	// Tolerate a small shortfall while there is little to spill. Otherwise, once memory that cannot be spilled exceeds
	// what was granted, every batch would cause a tiny spill file.
	if a.used+need()-a.granted <= a.Grace && a.spillable() < a.LeastSpill {
		return nil
	}
	short, err := a.spillUntil(func() int64 { return a.used + need() - a.granted })
	if err == nil && short > a.Grace {
		return &ExhaustedError{Consumer: who, Needed: need(), Used: a.used, Granted: a.granted}
	}
	return err
}

func (a *Account) spillable() (bytes int64) {
	for _, c := range a.consumers {
		if c.spill != nil {
			bytes += c.used
		}
	}
	return bytes
}

// spillUntil makes consumers spill until short, the number of missing bytes, is no longer positive or no consumer can
// free more. It returns the last value of short. A consumer is asked again for as long as its spills free something.
func (a *Account) spillUntil(short func() int64) (int64, error) {
	a.spilling = true
	defer func() { a.spilling = false }()
	candidates := slices.Clone(a.consumers)
	for short() > 0 {
		candidates = slices.DeleteFunc(candidates, func(c *Consumer) bool { return c.spill == nil || c.used == 0 })
		if len(candidates) == 0 {
			break
		}
		i := victim(candidates, short())
		before := a.used
		if err := candidates[i].spill(); err != nil {
			return 0, err
		}
		if a.used >= before {
			candidates = slices.Delete(candidates, i, i+1)
		}
	}
	return short(), nil
}

// victim chooses the consumer to spill, as Spark's TaskMemoryManager does. That is the smallest one that holds at least
// n bytes, so that no more is spilled than needed. If none holds that much, it is the largest, for the fewest spills.
func victim(consumers []*Consumer, n int64) int {
	slices.SortStableFunc(consumers, func(x, y *Consumer) int { return cmp.Compare(x.used, y.used) })
	if i := slices.IndexFunc(consumers, func(c *Consumer) bool { return c.used >= n }); i >= 0 {
		return i
	}
	return len(consumers) - 1
}
