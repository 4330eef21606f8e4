package memory

import "slices"

// NewChild returns a consumer whose buffers can be freed without freeing c's. They also count in the Used and Peak of
// the root consumer, the one that NewConsumer made, but not of any parent in between. c.FreeAll frees the child's
// buffers too, after which the child must not be used.
func (c *Consumer) NewChild() *Consumer {
	child := &Consumer{account: c.account, name: c.name, parent: c, root: c.root}
	c.children = append(c.children, child)
	return child
}

// Close frees the buffers of a consumer that NewChild made, and detaches it from its parent.
func (c *Consumer) Close() {
	c.FreeAll()
	c.parent.children = slices.DeleteFunc(c.parent.children, func(child *Consumer) bool { return child == c })
}

// Exempt returns a child consumer whose allocations c.Attempt never refuses. A refusal makes the caller retry with
// fewer rows, so the child is for buffers that would be no smaller then, such as those of a constant.
func (c *Consumer) Exempt() *Consumer {
	if c.exempt == nil {
		c.exempt = c.NewChild()
	}
	return c.exempt
}

// Excess returns the bytes that the consumer holds, not counting the first 4 KiB page of each buffer. Even a buffer for
// one row takes a page, so this is the most that the consumer could save by working on fewer rows.
func (c *Consumer) Excess() int64 { return c.used - int64(len(c.mappings))<<pageBits }

// Attempt calls the function work, and calls the function admit before each of c's allocations of more than a page. If
// admit returns an error, work is abandoned on the spot, before the memory is mapped, and Attempt returns that error.
// Loops that allocate therefore need no checks of their own. After work is abandoned, any object that uses c's buffers
// is in an unknown state: the caller must drop those objects and free all the buffers.
func (c *Consumer) Attempt(admit func(bytes int64) error, work func() error) (abandoned bool, err error) {
	c.admit = admit
	defer func() {
		if c.admit = nil; c.refused == nil {
			return // Any other panic goes on, with its stack.
		}
		_ = recover()
		abandoned, err, c.refused = true, c.refused, nil
	}()
	return false, work()
}

// Expect lets the call of Consumer.Attempt that is in progress, if any, refuse n bytes that the caller is about to
// allocate outside the pool, for example on Go's heap. The bytes are not charged to the consumer.
func (c *Consumer) Expect(n int64) {
	if c.admit == nil || n <= 1<<pageBits {
		return
	}
	if c.refused = c.admit(n); c.refused != nil {
		panic(c.refused)
	}
}

// Overdraw is like Reserve, for a caller that is in the middle of a batch and so cannot let any consumer spill. If the
// Source grants too little, the account uses more than it was granted until Account.Settle spills between batches.
// Overdraw fails if even spilling everything would leave the account more than Account.Grace bytes over.
func (c *Consumer) Overdraw(n int64) error {
	a := c.account
	if fits, err := a.acquire(n); fits || err != nil {
		return err
	}
	if a.used+n-a.granted > a.Grace+a.spillable() {
		return &ExhaustedError{Consumer: c.name, Needed: n, Used: a.used, Granted: a.granted}
	}
	return nil
}
