package join

import (
	"context"
	"errors"

	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/substrait"
	"accel/vector"
)

const (
	// blockBatches is the most batches in a block, the part of the build side that a block nested-loop join holds in
	// memory at once. A block also ends at about vector.TargetBytes.
	blockBatches = 8
	// maxFailedSplits is how many times in a row partitioning may fail to shrink a pair of partitions before the join
	// gives up on partitioning it. It is more than one because two hot keys may share a partition by chance.
	maxFailedSplits = 2
	// maxLevels bounds the depth of recursive partitioning.
	maxLevels = 12
	// An input becomes the build side at once if its size hint is smaller than the other's by this factor.
	clearlySmaller = 2
	// cacheBytes is the size past which a table does not fit the processor's cache. Small probe batches are then
	// merged, so that the cache misses of many lookups overlap.
	cacheBytes = 2 << 20
)

// errSpilled tells the code that was building or probing to stop, because a spill has just moved its rows to disk. It
// never reaches the join's caller.
var errSpilled = errors.New("the join has spilled")

// passState says what a pass does in its next step.
//
//	building ──▶ probing ──▶ scanningTable ──▶ finished
//	   ▲                          │               ▲
//	   └───── switchingBlock ◀────┘               │
//	                                              │
//	a spill, in any of the first three ──▶ partitioning
type passState uint8

const (
	// building reads the build side, or its next block, and builds the table.
	building passState = iota
	// probing reads the probe side and looks each batch up in the table.
	probing
	// scanningTable outputs the build rows whose fate is known only after all probing, such as the unmatched rows of
	// an outer join. Other joins go straight through this state.
	scanningTable
	// switchingBlock drops the table and rewinds the probe side, for the next block of the build side.
	switchingBlock
	// partitioning follows a spill. It writes the unread rows of both sides to partitions, for later passes to join.
	partitioning
	finished
)

// pass joins two sources of rows: the join's inputs in the first pass, and a pair of spilled partitions in each later
// pass. See passState for its steps.
//
// As an example, take "orders LEFT JOIN items" on the order id. The build side, items, does not fit in memory, and
// order 7 is a hot key with millions of rows on both sides.
//
//  1. The first pass (level 0) buffers items until a reservation makes it spill. It writes the buffered rows to 16
//     partitions by the hash of the key, then the rest of items, then all of orders. It queues the 16 pairs of
//     partitions and finishes with no output. Had the spill come later, while probing, the pass would have written
//     the table's rows and only the orders that it had not finished with, each row with its rowProgress.
//  2. Each pair gets a pass at level 1, which builds on the smaller partition of the two. Fifteen of these fit in
//     memory, and go through building, probing and scanningTable. If orders is the build side, it is scanningTable
//     that outputs the orders without items.
//  3. The pair that holds order 7 spills again, and is split into 16 pairs at level 2 with a different hash. Nearly
//     all of its rows stay together, which counts as a failed split. The same happens from level 2 to level 3.
//  4. After maxFailedSplits, the pass joins that pair as a block nested-loop join, in bounded memory. It builds a
//     table from one block of the build side and probes it with the whole probe side, while it copies the probe rows
//     to the rescan run with a flag that says whether each has matched. Then it switches to the next block and
//     probes with that run. Only the last block outputs the probe rows that never matched.
//
// A pair whose build side is smaller than a block is also joined as in step 4, so that it is never spilled again.
type pass struct {
	*join
	partitionPair
	state passState
	mem   *memory.Consumer
	// build is the build side. It is EitherSide while p.load is still finding out which input is the smaller.
	build substrait.Side
	// Each source is set to nil once it has ended.
	sources [2]source
	readers [2]*spill.Reader
	// buffers hold the rows of each side that were read before the table was built. The probe side's buffered rows are
	// probed first, and then the rest of its input. replayed is the chunk of buffered rows that is being probed.
	buffers  [2]buffer
	replayed *chunk
	// coalesced merges the probe side's small batches. It is nil unless the table is larger than cacheBytes.
	coalesced *coalescer

	table *table
	// shared says that the table is a sharedTable, and does not belong to this task. See broadcast.go.
	shared bool
	// team is set while a divided join probes, and probeAccount then has its buffered probe rows. See team.go.
	team         *teamJoin
	probeAccount *memory.Account
	// tableMatched says for each table row whether it has had a match. It is nil if the output does not depend on that.
	// After probing, the scanningTable state outputs table rows by these flags, and has dealt with those below
	// p.scanned.
	tableMatched []bool
	scanned      int32
	// skips has, for a matched table row, how many of the next rows are known to be matched too. See skipMatched.
	skips []int32

	// inBlocks says that the table holds one block of the build side at a time, and never spills. unread is the number
	// of build rows that are left for later blocks. While there are any, rescan collects the probe rows that the next
	// block must see; for the last block, rescan is nil.
	inBlocks bool
	unread   int
	rescan   *run
	// rescanFailure is the latest error that the condition of a semi, anti or existence join has raised on a row saved
	// in p.rescan. It is raised for any such row that finds no match in any block of the build side.
	rescanFailure error

	// parts receives the rows of both sides once the pass has spilled.
	parts *partitions
	// retained is the memory of a dropped table that the last batch of output may still refer to.
	retained retainedMemory
}

// firstPass returns the pass (one round of building and probing) that reads the join's inputs. It builds on the side
// that the plan names, or else on the side that size hints show to be much smaller. Without either, pass.load builds on
// the input that ends first.
func (j *join) firstPass() *pass {
	p := &pass{join: j, mem: j.spillable, build: j.rel.Build}
	if j.rel.Divided {
		p.mem = j.fixed
	}
	for side, in := range j.inputs {
		p.sources[side], p.buffers[side] = in.next, buffer{mem: p.mem, types: in.types, chunkRows: j.env.BatchRows}
	}
	l, r := op.SizeHint(j.inputs[left].operator), op.SizeHint(j.inputs[right].operator)
	_, leftIsShared := j.inputs[left].operator.(broadcast)
	switch {
	case j.rel.NullAware, (leftIsShared || j.rel.Divided) && j.searchCanFail():
		p.build = right
	case p.build != substrait.EitherSide || l < 0 || r < 0:
	case l < r/clearlySmaller:
		p.build = left
	case r < l/clearlySmaller:
		p.build = right
	}
	return p
}

// newPass returns the pass (one round of building and probing) that joins a pair of spilled partitions. It builds on
// the smaller one, unless that has probe rows that were spilled partway through their matches, and so must stay the
// probe side.
func (j *join) newPass(pair partitionPair) *pass {
	p := &pass{join: j, partitionPair: pair, mem: j.spillable, build: right}
	l, r := pair.runs[left], pair.runs[right]
	unsplittable := pair.failedSplits >= maxFailedSplits || pair.level >= maxLevels || len(j.rel.Keys[left]) == 0
	// A semi, anti or existence join is done with a left row at its first match. So a hot key is best built on the
	// right: the first block of right rows may match all the left rows, and the other blocks need not be read.
	mustBeRight := l.resumed || unsplittable && j.outputsLeftOnly() || j.searchCanFail()
	if r.resumed || !mustBeRight && l.bytes < r.bytes {
		p.build = left
	}
	p.unread = pair.runs[p.build].rows
	if p.inBlocks = unsplittable || !p.fillsBlock(p.unread, pair.runs[p.build].bytes); p.inBlocks {
		p.mem = j.fixed
	}
	for side, in := range j.inputs {
		p.buffers[side] = buffer{mem: p.mem, types: in.spilledTypes(), chunkRows: j.env.BatchRows}
		p.open(in.side)
	}
	return p
}

// keysOnly reports whether the join only asks if a key occurs on a side, and needs nothing else of its rows.
func (j *join) keysOnly(side substrait.Side) bool {
	return side == right && j.outputsLeftOnly() && j.residual == nil
}

func (p *pass) fillsBlock(rows int, bytes int64) bool {
	return rows >= blockBatches*p.env.BatchRows || bytes >= vector.TargetBytes
}

func (p *pass) open(side substrait.Side) {
	if file := p.runs[side].file; file != nil {
		p.readers[side] = file.Open(p.env.Scratch)
		p.sources[side] = p.readers[side].Next
	}
}

// next returns the next batch of output, or nil once the pass has finished.
func (p *pass) next() (*vector.Batch, error) {
	for p.state != finished {
		b, err := p.step()
		if !errors.Is(err, errSpilled) && (b != nil || err != nil) {
			return b, err
		}
	}
	return nil, nil
}

// step does one piece of the work of the current state. It returns a batch if that piece gave output.
func (p *pass) step() (*vector.Batch, error) {
	switch {
	case p.state == partitioning:
		return nil, p.partitionRest()
	case p.env.Context.Err() != nil:
		return nil, context.Cause(p.env.Context)
	case p.failure != nil:
		return nil, p.failure
	case p.state == building:
		return nil, p.load()
	case p.state == probing:
		return p.probeStep()
	case p.state == scanningTable:
		return p.scanStep(), nil
	default: // switchingBlock
		return nil, p.nextBlock()
	}
}

// enter moves the pass to its next state, unless a spill has interrupted the current step.
func (p *pass) enter(state passState) {
	if p.state != partitioning {
		p.state = state
	}
}

// probeStep continues the current probe batch, or starts the next one.
func (p *pass) probeStep() (b *vector.Batch, err error) {
	switch probe := other(p.build); {
	case p.prober.pending():
		p.busy = true
		b, err = p.prober.next()
		p.busy = false
	case p.sources[probe] != nil || p.buffers[probe].rows > 0:
		err = p.startBatch(probe)
	default:
		if p.enter(scanningTable); p.team != nil {
			p.freeReplayed()
			p.leaveTeam()
		}
	}
	return b, err
}

// scanStep returns the output for the next rows of the table, or nil if they have none.
func (p *pass) scanStep() *vector.Batch {
	switch {
	case int(p.scanned) < len(p.tableMatched)-1: // The last flag is the null row's.
		return p.prober.scanTable()
	case p.rescan != nil:
		p.enter(switchingBlock)
	default:
		p.enter(finished)
	}
	return nil
}

// read returns the next batch of a source, or nil at its end. If the pass has spilled, before or during the read, the
// batch goes to the partitions and read returns errSpilled.
func (p *pass) read(side substrait.Side) (*vector.Batch, error) {
	if p.env.Context.Err() != nil {
		return nil, context.Cause(p.env.Context)
	}
	var b *vector.Batch
	if p.sources[side] != nil {
		var err error
		if b, err = p.sources[side](); err != nil {
			return nil, err
		}
	}
	if b == nil {
		p.sources[side] = nil
	}
	if p.state == partitioning {
		return nil, p.sendToPartitions(side, b)
	}
	return b, nil
}

// sendToPartitions adds a batch, unless it is nil, to the partitions. It returns errSpilled if it succeeds.
func (p *pass) sendToPartitions(side substrait.Side, b *vector.Batch) error {
	if b != nil {
		if err := p.parts.add(side, b); err != nil {
			return err
		}
	}
	return errSpilled
}

// reserve reserves n bytes. If that makes the pass spill, the bytes are not needed, and it returns errSpilled.
func (p *pass) reserve(n int64) error {
	if p.env.Context.Err() != nil {
		return context.Cause(p.env.Context)
	}
	err := p.mem.ReserveFor(func() int64 { return n * int64(vector.Bit(p.state != partitioning)) })
	if err == nil && p.state == partitioning {
		return errSpilled
	}
	return err
}

// startBatch hands the prober its next batch: a buffered chunk if one is left, or else a batch from the source.
func (p *pass) startBatch(probe substrait.Side) error {
	p.freeReplayed()
	if p.replayed = p.buffers[probe].take(); p.replayed != nil {
		p.prober.start(&p.replayed.Batch)
		return nil
	}
	b, err := p.read(probe)
	if b != nil {
		p.prober.start(b)
	}
	return err
}

func (p *pass) freeReplayed() {
	if p.replayed != nil {
		p.replayed.free()
		p.replayed = nil
	}
}

// nextBlock moves a block nested-loop join on to the next block of build rows. It drops the current block's table, and
// the probe rows that were saved in p.rescan become the new probe side. If no rows were saved, the remaining blocks are
// read only if the join outputs build rows that have no match.
func (p *pass) nextBlock() error {
	probe := other(p.build)
	p.dropTable()
	p.retained.free(p.mem)
	if p.readers[probe] != nil {
		p.readers[probe].Close()
	}
	p.runs[probe].remove()
	p.runs[probe], p.readers[probe], p.rescan = p.rescan, nil, nil
	if err := p.runs[probe].finish(); err != nil {
		return err
	}
	p.open(probe)
	if p.runs[probe].rows == 0 && !p.tracksMatches(p.build) {
		p.sources[p.build], p.unread = nil, 0
	}
	p.enter(building)
	return nil
}

func (p *pass) dropTable() {
	p.prober.detach()
	if p.table != nil && !p.shared {
		p.retained = p.table.free()
	}
	freeBuffers(p.mem, &p.tableMatched)
	freeBuffers(p.mem, &p.skips)
	p.table, p.scanned = nil, 0
}

func (p *pass) close() {
	p.dropTable()
	p.retained.free(p.mem)
	p.freeReplayed()
	for side, reader := range p.readers {
		if reader != nil {
			reader.Close()
		}
		p.buffers[side].free()
	}
	if p.parts != nil {
		p.parts.free()
	}
	if p.coalesced != nil {
		p.coalesced.free()
	}
	p.remove()
}
