package op

import (
	"context"
	"crypto/cipher"

	"accel/expr"
	"accel/memory"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/transition"
)

// Task is what all the operators of one running fragment share. During planning, only Context, Settings, Memory and
// BatchRows are set.
type Task struct {
	// Context is cancelled when the task is stopped. The wrapper that package operators puts around every operator
	// checks it before every Next, so an operator needs to check it only in a loop that may run for long without
	// calling an input's Next.
	Context  context.Context
	Spec     *accelpb.Task
	Settings *accelpb.Settings
	Host     transition.Host
	Memory   *memory.Account
	Spill    *spill.Store
	Shared   *Shared
	// ShuffleKey, if set, is the AES key with which shuffle files are encrypted.
	ShuffleKey cipher.Block
	// ReadAsSpark makes a scan give exactly the rows or the error that Spark's Parquet reader would. The scan then
	// hands any split that it is unsure of to Spark's reader, through Host. It is set for the sidecar's fragments only.
	ReadAsSpark bool
	// BatchRows is the largest number of rows to put in a batch, from 1 to vector.MaxRows.
	BatchRows int
	// Team is set if the task is one of the workers of a substrait.Gather.
	Team *Team

	// envs counts the calls of NewEnv.
	envs int
}

// ForWorker returns the task of a new worker of team, which does a part of t's work.
func (t *Task) ForWorker(ctx context.Context, team *Team) *Task {
	worker := *t
	worker.Context, worker.Team, worker.envs = ctx, team, 0
	worker.Memory, worker.Spill = team.NewAccount(), t.Spill.NewSibling()
	return &worker
}

// Env is one operator's view of its task.
type Env struct {
	*Task
	// Node is the id of the plan node that the operator belongs to.
	Node int32
	// Metrics holds the counters that are specific to the operator. It need not count its output rows, batches, time or
	// peak memory: the wrapper that package operators puts around every operator does that.
	Metrics Metrics
	// Scratch is for buffers whose size is bounded by the size of a batch. The operator allocates from it without
	// calling Reserve.
	Scratch *memory.Consumer
	// Exprs compiles the operator's expressions, whose results live in Scratch.
	Exprs *expr.Compiler

	name string
	// ordinal numbers the operators of a task, and so is the same for an operator's copies in a Team.
	ordinal   int
	consumers []*memory.Consumer
}

// Metrics are counters by name; NodeMetrics in sidecar.proto lists the common ones.
type Metrics map[string]int64

// NewEnv returns the environment of one operator. name identifies the operator in out-of-memory errors.
func (t *Task) NewEnv(node int32, name string) *Env {
	env := &Env{Task: t, Node: node, Metrics: Metrics{}, name: name, ordinal: t.envs}
	t.envs++
	env.Scratch = env.NewConsumer(nil)
	env.Exprs = &expr.Compiler{
		Context: t.Context, Memory: env.Scratch, Partition: t.Spec.GetPartition(), Disabled: t.Settings.GetDisabled(),
		HostCalls: t.Settings.GetHostExpressions(), Host: t.Host, Metrics: env.Metrics,
	}
	return env
}

// Input returns the splits, shuffle blocks or broadcast that the task lists for the operator's node. The result may be
// nil, on which its getters return zero values.
func (e *Env) Input() *accelpb.Input { return e.Spec.GetInputs()[e.Node] }

// NewConsumer returns a memory consumer for state that grows with the data, such as a hash table. See
// memory.Account.NewConsumer for what the spill function must do. Each spill that frees memory is counted in the
// metrics.
func (e *Env) NewConsumer(spill func() error) *memory.Consumer {
	counted := spill
	if spill != nil {
		counted = func() error {
			before := e.Memory.Used()
			err := spill()
			if freed := before - e.Memory.Used(); freed > 0 {
				e.Metrics["spill_count"]++
				e.Metrics["spilled_memory_bytes"] += freed
			}
			return err
		}
	}
	consumer := e.Memory.NewConsumer(e.name, counted)
	e.consumers = append(e.consumers, consumer)
	return consumer
}

// PeakMemory adds up the peak bytes of each of the operator's memory consumers.
func (e *Env) PeakMemory() int64 {
	var peak int64
	for _, consumer := range e.consumers {
		peak += consumer.Peak()
	}
	return peak
}
