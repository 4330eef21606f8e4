package aggregate

import (
	"cmp"
	"slices"

	"accel/expr"
	"accel/expr/aggregates"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
)

// teamPartitions is the number of partitions that workers merge one at a time. Many small ones keep the workers evenly
// busy, and their tables in the cache.
const teamPartitions = 64

// Phases splits an aggregate in two: a partial one over the same input, and above it a final one that merges the
// partial one's buffers. It fails only for an aggregate that the engine cannot run.
func Phases(rel *substrait.Aggregate) (partial, final *substrait.Aggregate, ok bool) {
	account := memory.NewAccount(memory.NewLimit(0))
	defer account.Close()
	mem := account.NewConsumer("planning", nil)
	config := aggregates.Config{Exprs: &expr.Compiler{Memory: mem}, State: mem, Ungrouped: len(rel.Keys) == 0}
	set, err := aggregates.NewSet(config, rel.Measures)
	if err != nil || len(rel.Coarser) > 0 {
		return nil, nil, false
	}
	keys := substrait.TypesOf(rel.Keys)
	partial = substrait.WithInputs(rel, rel.Inputs...)
	partial.Measures, partial.Schema, partial.Partial = set.ToBuffers(), slices.Concat(keys, set.BufferTypes()), true
	final = substrait.WithInputs(rel, partial)
	final.Keys, final.Measures = substrait.Fields(keys), set.FromBuffers(len(keys))
	return partial, final, true
}

// teamGroups is the state that the copies of a divided aggregate share; see op.Team.
type teamGroups struct {
	// filling counts the workers that are still partitioning their input, and merging those that have entered and have
	// not run out of partitions. filled says that the partitions are complete.
	filling, merging int
	filled           bool
	partitions       [teamPartitions][]*output
	accounts         []*memory.Account
	// taken is the number of partitions that workers have taken to merge.
	taken int
}

// teamInput is the input of a divided aggregate. It adds its worker's partial results to the team's partitions, and
// then reads whole partitions. Unlike other operators, it goes on after returning nil if nextPartition finds another.
type teamInput struct {
	op.Operator
	env    *op.Env
	schema []vector.Type
	keys   int
	shared *teamGroups
	// unread is the rest of the current partition.
	unread []*output
}

// Next returns the next batch of the current partition.
func (in *teamInput) Next() (*vector.Batch, error) {
	if len(in.unread) == 0 {
		return nil, nil
	}
	batch := &in.unread[0].batch
	in.unread = in.unread[1:]
	return batch, in.env.Context.Err()
}

func (in *teamInput) PushFilter(column int, filter op.KeyFilter) {
	op.PushFilter(in.Operator, column, filter)
}

// nextPartition takes a partition that no worker has merged, and reports whether there was one. The last worker to find
// none frees them all.
func (in *teamInput) nextPartition() (found bool, err error) {
	if in.shared == nil {
		if err := in.fill(); err != nil {
			return false, err
		}
	}
	var unused []*memory.Account
	in.env.Team.Change(func() {
		shared := in.shared
		if found = shared.taken < teamPartitions; found {
			in.unread, shared.taken = shared.partitions[shared.taken], shared.taken+1
		} else if shared.merging--; shared.merging == 0 {
			unused, shared.accounts = shared.accounts, nil
		}
	})
	for _, account := range unused {
		account.Close()
	}
	return found, nil
}

// fill partitions this worker's input, and waits until the other workers have partitioned theirs.
func (in *teamInput) fill() error {
	team, shared := in.env.Team, op.TeamState[teamGroups](in.env)
	in.shared = shared
	var late bool
	team.Change(func() { late, shared.filling, shared.merging = shared.filled, shared.filling+1, shared.merging+1 })
	if late {
		return nil
	}
	account := team.NewAccount()
	own, err := in.partition(account.NewConsumer("an aggregate's partial results", nil))
	if err != nil {
		return err
	}
	account.Trim()
	team.Change(func() {
		for p := range own {
			shared.partitions[p] = append(shared.partitions[p], own[p]...)
		}
		shared.accounts, shared.filling = append(shared.accounts, account), shared.filling-1
		shared.filled = shared.filling == 0
	})
	return team.Await(func() bool { return shared.filled })
}

// partition copies all of this worker's input into mem, as batches for each partition.
func (in *teamInput) partition(mem *memory.Consumer) (parts [teamPartitions][]*output, err error) {
	partitioner := hashtable.NewPartitioner(in.env.Scratch, in.schema[:in.keys])
	defer partitioner.Free()
	// The aggregate's own spills partition at the levels from 0 up, and must get an independent hash.
	const level = -1
	var lastBytes [teamPartitions]int
	for {
		batch, err := in.Operator.Next()
		if batch == nil || err != nil {
			return parts, cmp.Or(err, mem.Reserve(0))
		}
		bytes := batch.DeepSize()
		if err := mem.Reserve(2 * int64(bytes)); err != nil {
			return parts, err
		}
		for p, rows := range partitioner.Split(batch.Columns[:in.keys], batch.Rows, level, teamPartitions) {
			if len(rows) == 0 {
				continue
			}
			last := len(parts[p]) - 1
			if last < 0 || parts[p][last].batch.N+len(rows) > in.env.BatchRows || lastBytes[p] > vector.TargetBytes {
				next := newOutput(mem, in.schema)
				if last >= 0 {
					next.expect(parts[p][last].batch.N)
				}
				parts[p], lastBytes[p], last = append(parts[p], next), 0, last+1
			}
			parts[p][last].add(batch.Columns, rows)
			lastBytes[p] += bytes * len(rows) / batch.Count()
		}
	}
}
