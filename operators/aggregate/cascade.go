package aggregate

import (
	"errors"

	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// cascade is a partial aggregate with substrait.Aggregate.Coarser. It is a tree of aggregates, one for each grouping
// set. Each batch that one of them emits is output, and is then fed to those that are computed from it:
//
//	input --> (a, b, c) --> (a, b) --> (a) --> ()
//	              |           |         |      |
//	              +-----------+---------+------+--> output
type cascade struct {
	levels []*level
	// ready is a stack of the levels that may have work to do. A level stays below those that still read its batch.
	ready []*level
}

type level struct {
	op.Operator
	feed    *feed
	coarser []*level
}

// errStarved is how a level says that it has used up its feed. Its state is intact, and Next may be called again.
var errStarved = errors.New("a grouping set waits for input")

// feed is the input of a level. Once filled, it yields its batch, which is nil at the end of the input.
type feed struct {
	batch  *vector.Batch
	filled bool
}

func (f *feed) Next() (*vector.Batch, error) {
	if !f.filled {
		return nil, errStarved
	}
	f.filled = false
	return f.batch, nil
}

func (f *feed) Close() {}

func newCascade(env *op.Env, rel *substrait.Aggregate, input op.Operator) (op.Operator, error) {
	finest := &level{Operator: input}
	c := &cascade{levels: []*level{finest}, ready: []*level{finest}}
	for _, set := range rel.Coarser {
		l, merge := &level{feed: &feed{}}, *rel
		merge.Keys, merge.Coarser = set.Keys, nil
		var err error
		if l.Operator, err = New(env, &merge, l.feed); err != nil {
			return nil, err
		}
		c.levels[set.From].coarser = append(c.levels[set.From].coarser, l)
		c.levels = append(c.levels, l)
	}
	return c, nil
}

// Next implements op.Operator.
func (c *cascade) Next() (*vector.Batch, error) {
	for len(c.ready) > 0 {
		top := c.ready[len(c.ready)-1]
		batch, err := top.Next()
		if batch == nil {
			c.ready = c.ready[:len(c.ready)-1]
		}
		if errors.Is(err, errStarved) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, l := range top.coarser {
			*l.feed = feed{batch: batch, filled: true}
			c.ready = append(c.ready, l)
		}
		if batch != nil {
			return batch, nil
		}
	}
	return nil, nil
}

// Close implements op.Operator.
func (c *cascade) Close() {
	for _, l := range c.levels[1:] {
		l.Close()
	}
}
