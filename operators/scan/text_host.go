package scan

import (
	"accel/expr/record"
	"accel/memory"
	"accel/operators/op"
	"accel/transition"
	"accel/vector"
)

// hostParser has Spark parse single records of a split.
type hostParser struct {
	env   *op.Env
	split int
	// The arguments are the records, and a flag for the split's first. The result is a list of rows for each.
	records, first, result *vector.Builder
}

func newHostParser(env *op.Env, mem *memory.Consumer, split int, row vector.Type) hostParser {
	return hostParser{
		env: env, split: split, records: vector.NewBuilder(mem, vector.Binary.Type()),
		first: vector.NewBuilder(mem, vector.Bool.Type()), result: vector.NewBuilder(mem, vector.ListOf(row)),
	}
}

// parse returns the rows of each record whose verdict is Unusual or Unclear. The result ends before a record on which
// Spark's parser throws. first is the index of the split's first record that is not skipped, or -1.
func (p *hostParser) parse(block *record.Block, verdicts []record.Verdict, first int) (*vector.Vector, error) {
	records := vector.Values[vector.View](p.records.Reset(len(verdicts)))[:0]
	flags := vector.Values[bool](p.first.Reset(len(verdicts)))[:0]
	for row, verdict := range verdicts {
		if verdict >= record.Unusual {
			records, flags = append(records, vector.ViewOf(block.At(row))), append(flags, row == first)
		}
	}
	args := &vector.Batch{Columns: []*vector.Vector{&p.records.Vector, &p.first.Vector}}
	p.result.Reset(0)
	for before := -1; before < p.result.Len && p.result.Len < len(records); {
		before = p.result.Len
		args.Rows = vector.Rows{N: len(verdicts), Sel: vector.Iota(len(records))[before:]}
		if err := p.env.Host.Parse(p.env.Node, p.split, args, p.result); err != nil {
			return nil, err
		}
	}
	return &p.result.Vector, nil
}

// resumedText has Spark's reader read the rest of a split of a text file, and applies the scan's filters to the rows.
type resumedText struct {
	*scan
	batches transition.Batches
}

func (r *resumedText) next() (*vector.Batch, error) {
	for {
		batch, err := r.batches.Next()
		if batch == nil || err != nil {
			return nil, err
		}
		if err := r.filters.apply(batch, nil); err != nil {
			return nil, err
		}
		if batch.Count() > 0 {
			return batch, nil
		}
	}
}

func (r *resumedText) close() {}
