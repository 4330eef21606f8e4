package query

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/substrait/standard"
	"accel/transition"
	"accel/transition/arrowio"
	"accel/vector"
)

// host is the transition.Host of a standalone query. It supplies the rows of virtual tables and of the tables that the
// client sends. There is no Spark behind it, so a request to evaluate an expression or to read a file fails.
type host struct {
	// TextHost stays nil, because a standalone plan reads no text files.
	transition.TextHost
	task   *op.Task
	plan   *standard.Plan
	mem    *memory.Consumer
	client *arrowio.Reader
	// tables is the number of distinct tables that the client sends. adapters has an entry for each read of such a
	// table.
	tables   int
	adapters []*adapter
}

// batches adapts a function that returns the next batch to the interface transition.Batches.
type batches func() (*vector.Batch, error)

func (b batches) Next() (*vector.Batch, error) { return b() }

// Input implements transition.Host. It is never asked for a split, since only Spark has a second Parquet reader.
func (h *host) Input(node int32, _ int, schema []vector.Type) transition.Batches {
	n := h.plan.Nodes[node-1]
	if n.Adapter == nil {
		return boxedRows(vector.NewBuilders(h.mem, schema), n.Rows)
	}
	a := &adapter{Adapter: n.Adapter, host: h, importer: arrowio.NewImporter(h.mem, n.Adapter.Row)}
	h.adapters = append(h.adapters, a)
	return a
}

func boxedRows(builders []*vector.Builder, rows [][]any) batches {
	return func() (*vector.Batch, error) {
		n := min(len(rows), vector.MaxRows)
		if n == 0 {
			return nil, nil
		}
		for i, b := range builders {
			b.Reset(0)
			for _, row := range rows[:n] {
				b.AppendValue(row[i])
			}
		}
		rows = rows[n:]
		return &vector.Batch{Columns: vector.Vectors(builders), Rows: vector.All(n)}, nil
	}
}

// Call implements transition.Host.
func (h *host) Call(site int32, _ *vector.Batch, _ *vector.Builder) error {
	return standard.Unanswered(site)
}

// Frames implements transition.Host. It is never called, because a standalone plan has no exchanges.
func (h *host) Frames(int32) transition.Chunks { return nil }

// ReadRanges implements transition.Host. It is never called, because a standalone plan reads only local files.
func (h *host) ReadRanges(int32, int, []transition.Range, []transition.Piece) error {
	return transition.ErrUnreadable
}

func (h *host) Marks(int32, int) ([]byte, error) { return nil, transition.ErrUnreadable }

func (h *host) IndexEntry(int32, int) (int64, string, error) { return 0, "", nil }

// adapter is one read of a table that the client sends. If the plan has only one such read, the rows stream straight
// through it. With several, the rows may not arrive in the order in which the operators ask for them, so all the input
// is first written to disk.
type adapter struct {
	*standard.Adapter
	host     *host
	importer *arrowio.Importer
	stored   *spill.Reader
}

func (a *adapter) Next() (*vector.Batch, error) {
	if len(a.host.adapters) > 1 {
		if a.stored == nil {
			if err := a.host.store(); err != nil {
				return nil, err
			}
		}
		return a.stored.Next()
	}
	for {
		if batch, err := a.importer.Next(); batch != nil || err != nil {
			return batch, a.describe(err)
		}
		record, err := a.host.client.Next()
		if record == nil || err != nil {
			return nil, err
		}
		if err := a.start(record); err != nil {
			return nil, err
		}
	}
}

// start begins to import the adapter's rows from an Arrow record batch that the client sent. If the client sends
// several tables, each table is a struct column of the record.
func (a *adapter) start(record arrow.RecordBatch) error {
	if a.host.tables == 1 {
		return a.describe(a.importer.Start(array.RecordToStructArray(record)))
	}
	for _, at := range record.Schema().FieldIndices(a.Name) {
		if rows, ok := record.Column(at).(*array.Struct); ok {
			return a.describe(a.importer.Start(rows))
		}
	}
	return a.describe(fmt.Errorf("%w: with several inputs, each must be a struct column of its name", arrowio.ErrInput))
}

func (a *adapter) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s.%s: %w", standard.InputSchema, a.Name, err)
}

// store reads all the client's input, and writes a spill file for each adapter.
func (h *host) store() error {
	writers := make([]*spill.Writer, len(h.adapters))
	for i, a := range h.adapters {
		writers[i] = h.task.Spill.NewWriter(h.mem, a.Row.Children)
	}
	for {
		record, err := h.client.Next()
		if err != nil {
			return err
		} else if record == nil {
			break
		}
		for i, a := range h.adapters {
			if err := a.write(record, writers[i]); err != nil {
				return err
			}
		}
	}
	for i, a := range h.adapters {
		run, err := writers[i].Finish()
		if err != nil {
			return err
		}
		a.stored = run.Open(h.mem)
	}
	return nil
}

func (a *adapter) write(record arrow.RecordBatch, to *spill.Writer) error {
	err := a.start(record)
	for err == nil {
		var batch *vector.Batch
		if batch, err = a.importer.Next(); batch == nil {
			return a.describe(err)
		}
		err = errors.Join(to.Write(batch), context.Cause(a.host.task.Context), a.host.task.Memory.Settle())
	}
	return err
}
