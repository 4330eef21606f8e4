// Package query plans and runs a standard Substrait plan without Spark, for the Flight server and for `accel run`. A
// plan reads Parquet files in one folder, and Arrow batches that a client sends. A query runs only if all of it is
// supported, as one fragment.
package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	_ "accel/expr/standard" // Registers the kernels that lowered plans call.
	"accel/fallback"
	"accel/memory"
	"accel/operators"
	"accel/operators/op"
	"accel/proto/accelpb"
	"accel/rewrite"
	"accel/spill"
	"accel/substrait"
	"accel/substrait/standard"
	"accel/transition/arrowio"
	"accel/vector"
)

// Query is a prepared plan. It knows the files that the plan reads, and whether each node can run.
type Query struct {
	plan     *standard.Plan
	verdicts map[int32]*accelpb.Verdict
}

// Prepare reads a binary or a JSON plan. It succeeds even if parts of the plan cannot run; Refusal reports those.
func Prepare(plan []byte, catalog standard.Catalog) (*Query, error) {
	lowered, err := standard.Lower(plan, catalog)
	if err != nil {
		return nil, err
	}
	q := &Query{plan: lowered, verdicts: map[int32]*accelpb.Verdict{}}
	for _, verdict := range fallback.Choose(lowered.Nodes[0].Rel, rewrite.Standalone, nil) {
		q.verdicts[verdict.GetNode()] = verdict
	}
	return q, nil
}

// native reports whether a node can run. A subquery that nothing reads has no verdict, and counts as native.
func (q *Query) native(n *standard.Node) bool { return q.verdicts[n.ID].GetReason() == "" }

// Refusal returns nil if the whole plan can run. Otherwise the error names a node that cannot run and has no such node
// below it, so that its reason is a root cause.
func (q *Query) Refusal() error {
	for _, n := range slices.Backward(q.plan.Nodes) {
		if !q.native(n) {
			why := cmp.Or(n.Err, errors.New(q.verdicts[n.ID].GetReason()))
			return fmt.Errorf("node %d (%s) cannot run: %w", n.ID, title(n), why)
		}
	}
	return nil
}

// Adapters names the tables that the client must send.
func (q *Query) Adapters() (names []string) {
	for _, n := range q.plan.Nodes {
		if n.Adapter != nil {
			names = append(names, n.Adapter.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Row returns a struct type whose fields are the result's columns.
func (q *Query) Row() vector.Type { return q.plan.Row }

// Schema returns the Arrow schema of the result.
func (q *Query) Schema() *arrow.Schema { return arrowio.Schema(q.plan.Row) }

// Resources are what a query runs with.
type Resources struct {
	Memory memory.Source
	// Spill holds the query's spill files. The caller closes it.
	Spill *spill.Store
	// Input delivers the rows of the tables that the client sends. It is nil if there is no client.
	Input *arrowio.Reader
	// Parallelism is zero for a query that runs on one goroutine; see OnCores.
	Parallelism substrait.Parallelism
}

// OnCores returns the parallelism with which a query uses this many cores.
func OnCores(cores int) substrait.Parallelism {
	// Each morsel reads its file's footer and dictionaries again, and a dictionary may have a megabyte.
	return substrait.Parallelism{Workers: cores, MorselBytes: 4 << 20}
}

// Stream runs the query, and calls emit with each batch of the result. A batch is valid only until emit returns.
func (q *Query) Stream(ctx context.Context, with Resources, emit func(arrow.RecordBatch) error) error {
	var exporter *arrowio.Exporter
	return q.run(ctx, with, func(account *memory.Account, batch *vector.Batch) error {
		if exporter == nil {
			exporter = arrowio.NewExporter(account.NewConsumer("the result", nil), q.plan.Row)
		}
		return exporter.Export(batch, emit)
	})
}

// Collect runs the query, and returns all its rows as boxed values. It is meant for small results.
func (q *Query) Collect(ctx context.Context, with Resources) (rows [][]any, err error) {
	err = q.run(ctx, with, func(_ *memory.Account, batch *vector.Batch) error {
		for _, at := range batch.Positions() {
			row := make([]any, len(batch.Columns))
			for i, column := range batch.Columns {
				row[i] = column.Value(int(at))
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}

func (q *Query) run(ctx context.Context, with Resources, emit func(*memory.Account, *vector.Batch) error) error {
	if err := q.Refusal(); err != nil {
		return err
	}
	if names := q.Adapters(); len(names) > 0 && with.Input == nil {
		return fmt.Errorf("the plan reads %s.%s, which only a client of DoExchange can send",
			standard.InputSchema, names[0])
	}
	account := memory.NewAccount(with.Memory)
	defer account.Close()
	tree, err := q.build(ctx, with, account)
	defer tree.Close() //nolint:staticcheck // A tree that failed to build must be closed too.
	for err == nil {
		var batch *vector.Batch
		if batch, err = tree.Rows.Next(); batch == nil {
			break
		}
		err = emit(account, batch)
	}
	return err
}

// build rewrites the plan and makes its operators.
func (q *Query) build(ctx context.Context, with Resources, account *memory.Account) (*operators.Tree, error) {
	task := &op.Task{
		Context: ctx, Spec: &accelpb.Task{Inputs: map[int32]*accelpb.Input{}},
		Memory: account, Spill: with.Spill, BatchRows: vector.MaxRows,
	}
	task.Host = &host{
		task: task, plan: q.plan, client: with.Input, tables: len(q.Adapters()),
		mem: account.NewConsumer("the input", nil),
	}
	for _, n := range q.plan.Nodes {
		task.Spec.Inputs[n.ID] = &accelpb.Input{Splits: n.Splits}
	}
	root := rewrite.Apply(q.plan.Nodes[0].Rel, rewrite.Standalone, nil)
	return operators.Build(task, rewrite.Parallelize(root, with.Parallelism, q.scanBytes))
}

func (q *Query) scanBytes(scan *substrait.Scan) (bytes int64) {
	for _, split := range q.plan.Nodes[scan.ID-1].Splits {
		bytes += split.GetLength()
	}
	return bytes
}
