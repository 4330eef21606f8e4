package memory

import "unsafe"

// Consumer owns the buffers of one operator, and counts their bytes in an Account. The buffers are freed one by one,
// all at once, or when the Account is closed.
type Consumer struct {
	account    *Account
	name       string
	spill      func() error
	mappings   map[unsafe.Pointer][]byte
	used, peak int64

	// root is the top of the chain of parents that NewChild makes. A consumer with no parent is its own root.
	root, parent, exempt *Consumer
	children             []*Consumer
	// While Consumer.Attempt runs, the field admit is the function that approves each allocation. The field refused is
	// the error with which that function refused one.
	admit   func(bytes int64) error
	refused error
}

// NewConsumer adds a consumer to the account; spill is nil for one that cannot spill.
//
// spill frees some or all of the consumer's buffers, and is called again while that helps and more
// is needed. It may be called inside any Reserve or Settle of the account and during any wait for
// input from Spark: that is, whenever its operator is reserving, is waiting on an input, or is
// idle. It must leave intact the batch that the operator last returned.
func (a *Account) NewConsumer(name string, spill func() error) *Consumer {
	c := &Consumer{account: a, name: name, spill: spill}
	c.root = c
	a.consumers = append(a.consumers, c)
	return c
}

// Used is the number of bytes that the consumer holds.
func (c *Consumer) Used() int64 { return c.used }

// Peak is the most that the consumer has held.
func (c *Consumer) Peak() int64 { return c.peak }

// Reserve makes room to allocate n bytes before the next Reserve or Settle. It may spill any
// consumer, this one too. The error is an *ExhaustedError, or that of a spill or of the Source.
func (c *Consumer) Reserve(n int64) error {
	return c.account.reserve(c.name, func() int64 { return n })
}

// ReserveFor is like Reserve, but calls need again after each spill. For example, a hash table that has just spilled
// no longer needs the bytes to double in size.
func (c *Consumer) ReserveFor(need func() int64) error { return c.account.reserve(c.name, need) }

// TryReserve is like Reserve, but returns false where Reserve would make a consumer of this account spill.
func (c *Consumer) TryReserve(n int64) (bool, error) { return c.account.acquire(n) }

// Charge counts n bytes that the pool did not allocate, such as memory shared with the JVM, against the consumer.
// A negative n removes the charge.
func (c *Consumer) Charge(n int64) {
	c.used += n
	c.peak = max(c.peak, c.used)
	if root := c.root; root != c {
		root.used += n
		root.peak = max(root.peak, root.used)
	}
	c.account.used += n
}

// FreeAll frees every buffer, and removes the bytes that Charge added. The consumer stays usable.
func (c *Consumer) FreeAll() {
	for _, child := range c.children {
		child.FreeAll()
	}
	c.children, c.exempt = nil, nil
	for _, mapping := range c.mappings {
		buffers.put(mapping)
	}
	clear(c.mappings)
	c.Charge(-c.used)
}

// Make allocates n elements of a pointer-free type, with arbitrary contents. The slice is aligned to a page and its
// capacity is rounded up to one of the pool's buffer sizes (see Footprint).
func Make[T any](c *Consumer, n int) []T {
	s, _ := allocate[T](c, n)
	return s
}

// MakeZeroed is Make with the n elements set to zero.
func MakeZeroed[T any](c *Consumer, n int) []T {
	s, zeroed := allocate[T](c, n)
	if !zeroed {
		clear(s)
	}
	return s
}

// Free frees a slice that Make, Resize or Grow returned, even if its length has since been changed. A nil slice is
// ignored.
func Free[T any](c *Consumer, s []T) {
	if s == nil {
		return
	}
	address := unsafe.Pointer(unsafe.SliceData(s))
	mapping, ok := c.mappings[address]
	if !ok {
		panic("memory: " + c.name + " frees a buffer that it does not own")
	}
	delete(c.mappings, address)
	c.Charge(-int64(len(mapping)))
	buffers.put(mapping)
}

// Resize returns s with length n, or a replacement with arbitrary contents if s is too small or nil.
func Resize[T any](c *Consumer, s []T, n int) []T {
	if n <= cap(s) && s != nil {
		return s[:n]
	}
	Free(c, s)
	return Make[T](c, n)
}

// Grow is like Resize, but copies the elements of s into the replacement.
func Grow[T any](c *Consumer, s []T, n int) []T {
	if n <= cap(s) && s != nil {
		return s[:n]
	}
	grown := Make[T](c, n)
	copy(grown, s)
	Free(c, s)
	return grown
}

// Cast reads the memory of s as elements of another pointer-free type.
func Cast[To, From any](s []From) []To {
	var to To
	var from From
	have, want := int(unsafe.Sizeof(from)), int(unsafe.Sizeof(to))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), cap(s)*have/want)[:len(s)*have/want]
}

func allocate[T any](c *Consumer, n int) (s []T, zeroed bool) {
	var element T
	bytes := n * int(unsafe.Sizeof(element))
	c.Expect(Footprint(bytes))
	mapping, zeroed := buffers.get(bytes)
	if c.mappings == nil {
		c.mappings = map[unsafe.Pointer][]byte{}
	}
	c.mappings[unsafe.Pointer(unsafe.SliceData(mapping))] = mapping
	c.Charge(int64(len(mapping)))
	return Cast[T](mapping[:len(mapping):len(mapping)])[:n], zeroed
}
