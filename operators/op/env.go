package op

import (
	"context"

	"accel/expr"
	"accel/memory"
	"accel/proto/accelpb"
	"accel/spill"
	"accel/transition"
)

// Task is one run of a fragment. While planning it has only Context, Settings, Memory and BatchRows.
type Task struct {
	// Context ends when the task is stopped. It is checked around every Next; only a loop that may
	// run for long without one needs to look.
	Context  context.Context
	Spec     *accelpb.Task
	Settings *accelpb.Settings
	Host     transition.Host
	Memory   *memory.Account
	Spill    *spill.Store
	Shared   *Shared
	// ReadAsSpark makes a scan give exactly the rows or the error that Spark's Parquet reader would. The scan then hands
	// any split that it is unsure of to Spark's reader, through Host. It is set for the sidecar's fragments only.
	ReadAsSpark bool
	// BatchRows is the most rows to put in a batch, from 1 to vector.MaxRows.
	BatchRows int
}

// Env is one operator's view of its task.
type Env struct {
	*Task
	// Node is the host's id of the operator's plan node.
	Node int32
	// Metrics are the node's counters. Rows, batches, time and peak memory are counted for it.
	Metrics Metrics
	// Scratch is for memory that is bounded by the size of a batch. It needs no Reserve.
	Scratch *memory.Consumer
	// Exprs compiles the operator's expressions, whose results live in Scratch.
	Exprs *expr.Compiler

	name      string
	consumers []*memory.Consumer
}

// Metrics are counters by name; NodeMetrics in sidecar.proto lists the common ones.
type Metrics map[string]int64

// NewEnv returns the environment of one operator, which error messages call name.
func (t *Task) NewEnv(node int32, name string) *Env {
	env := &Env{Task: t, Node: node, Metrics: Metrics{}, name: name}
	env.Scratch = env.NewConsumer(nil)
	env.Exprs = &expr.Compiler{
		Context: t.Context, Memory: env.Scratch, Partition: t.Spec.GetPartition(), Disabled: t.Settings.GetDisabled(),
		HostCalls: t.Settings.GetHostExpressions(), Host: t.Host,
	}
	return env
}

// Input is what the task lists for the operator's node. Its getters allow nil.
func (e *Env) Input() *accelpb.Input { return e.Spec.GetInputs()[e.Node] }

// NewConsumer returns a consumer for state that grows with the data; see memory.Account.NewConsumer
// for the duties of spill. Spills that free memory are counted in the metrics.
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

// PeakMemory adds up the peaks of the operator's consumers.
func (e *Env) PeakMemory() int64 {
	var peak int64
	for _, consumer := range e.consumers {
		peak += consumer.Peak()
	}
	return peak
}
