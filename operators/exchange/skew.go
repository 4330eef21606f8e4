package exchange

import (
	"cmp"
	"slices"

	"accel/memory"
	"accel/proto/accelpb"
)

const (
	// sampleStride is the distance between the rows whose keys are counted. It is prime, so that keys which repeat with
	// a round period are sampled fairly.
	sampleStride = 61
	// A block is heavy if it has half as many rows again as the mean block, and heavyMargin more. The margin keeps
	// chance from making small blocks heavy.
	heavyMargin = 32
	// maxHeavyBlocks bounds what the driver keeps for each map task.
	maxHeavyBlocks = 16
)

// skewCounter finds the heavy blocks of a hash shuffle: the partitions to which this task wrote far more rows than to
// the others. It also finds the key that fills such a block, by a Boyer-Moore majority vote among a sample of the
// block's rows. Keys are told apart by their hashes, since the counts only guide the choice of a plan.
type skewCounter struct {
	mem        *memory.Consumer
	partitions int
	blocks     []blockCount
	// skip is the position in the next batch of the next row to sample.
	skip int
}

type blockCount struct {
	rows int64
	// leader is the hash that leads the vote, by lead votes. It has had votes of them since it took the lead.
	leader, lead, votes uint32
}

// sample lets some rows of a batch vote. hashes are those of the rows' keys.
func (c *skewCounter) sample(hashes []uint32, partitionOf func(hash uint32) uint32) {
	if c.blocks == nil {
		c.blocks = memory.Make[blockCount](c.mem, c.partitions)
		clear(c.blocks)
	}
	for ; c.skip < len(hashes); c.skip += sampleStride {
		hash := hashes[c.skip]
		switch block := &c.blocks[partitionOf(hash)]; {
		case block.leader == hash:
			block.lead, block.votes = block.lead+1, block.votes+1
		case block.lead > 0:
			block.lead--
		default:
			block.leader, block.lead, block.votes = hash, 1, 1
		}
	}
	c.skip -= len(hashes)
}

// addRows counts the rows of a sorted buffer, in which partition p runs from starts[p] to starts[p+1].
func (c *skewCounter) addRows(starts []int32) {
	for p := range c.blocks {
		c.blocks[p].rows += int64(starts[p+1] - starts[p])
	}
}

// heavyBlocks returns the heaviest block first.
func (c *skewCounter) heavyBlocks() (heavy []*accelpb.HeavyBlock) {
	var total int64
	for _, block := range c.blocks {
		total += block.rows
	}
	least := 3*total/int64(2*c.partitions) + heavyMargin
	for p, block := range c.blocks {
		if block.rows >= least {
			heavy = append(heavy, &accelpb.HeavyBlock{
				Partition: int32(p), Rows: block.rows,
				KeyHash: int32(block.leader), KeyRows: min(int64(block.votes)*sampleStride, block.rows),
			})
		}
	}
	slices.SortStableFunc(heavy, func(a, b *accelpb.HeavyBlock) int { return cmp.Compare(b.GetRows(), a.GetRows()) })
	return heavy[:min(len(heavy), maxHeavyBlocks)]
}
