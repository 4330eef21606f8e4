package write

import (
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// deletes separates the rows of a merge-on-read change. Those that name a row to delete go to the JVM, where the table
// format writes its delete files, and the others are stored.
type deletes struct {
	columns []int
	scratch *memory.Consumer
	// nulls has a builder for each column of the output. Pieces and deletes are null in each other's columns.
	nulls []*vector.Builder
	// stored and passed list the two kinds of rows of the current batch. passed is emptied once it is output.
	stored, passed []int32
}

func newDeletes(env *op.Env, rel *substrait.Write) *deletes {
	return &deletes{columns: rel.Deletes, scratch: env.Scratch, nulls: vector.NewBuilders(env.Scratch, rel.Schema)}
}

// split returns the rows of a batch that are to be stored, and keeps the others for take.
func (d *deletes) split(batch *vector.Batch) []int32 {
	rows := batch.Positions()
	if len(d.columns) == 0 {
		return rows
	}
	d.stored = memory.Resize(d.scratch, d.stored, len(rows))[:0]
	d.passed = memory.Resize(d.scratch, d.passed, len(rows))[:0]
	first := batch.Columns[d.columns[0]]
	for _, row := range rows {
		if first.IsNull(int(row)) {
			d.stored = append(d.stored, row)
		} else {
			d.passed = append(d.passed, row)
		}
	}
	return d.stored
}

func (d *deletes) waiting() bool { return len(d.passed) > 0 }

// take returns the output for the deletes of the batch that was last split.
func (d *deletes) take(batch *vector.Batch) *vector.Batch {
	columns := nullColumns(d.nulls[:len(d.nulls)-len(d.columns)], batch.N)
	out := &vector.Batch{Columns: append(columns, pick(batch.Columns, d.columns)...), Rows: batch.With(d.passed)}
	d.passed = d.passed[:0]
	return out
}

// absent returns the last columns of a piece's row.
func (d *deletes) absent() []*vector.Vector {
	return nullColumns(d.nulls[len(d.nulls)-len(d.columns):], 1)
}

func nullColumns(builders []*vector.Builder, rows int) []*vector.Vector {
	for _, column := range builders {
		column.Constant(nil, rows)
	}
	return vector.Vectors(builders)
}
