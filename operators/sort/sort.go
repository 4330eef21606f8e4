// Package sort is the stable external sort. With a limit it is a top-k.
//
// Input rows collect in a buffer, each with a binary sort key from package sortkey, and the buffer is radix-sorted by
// those keys. When memory runs out, a spill sorts the buffer and writes it to disk as a run. At the end of the input
// the runs are merged. Runs are kept in input order and a tie goes to the earlier run, so the sort stays stable.
//
// A top-k cuts its buffer back to the best k rows whenever it holds 2k. The last of those rows is the threshold, and
// later input rows that do not sort before the threshold are dropped at once.
package sort

import (
	"math"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// maxBufferBytes is the size at which the buffer spills even if there is more memory. It keeps row numbers and list
// offsets within an int32, and the time to sort one buffer within a few seconds.
const maxBufferBytes = 2 << 30

type sorter struct {
	env           *op.Env
	rel           *substrait.Sort
	input         op.Operator
	mem, mergeMem *memory.Consumer
	keyExprs      *expr.List
	encoder       *sortkey.Encoder
	layout        *layout
	// limit is the number of rows still to output.
	limit int64

	buffer *buffer
	// sorted says that the input has ended, and buffer.order lists the rows not yet output.
	sorted bool
	runs   []run
	merger *merger

	// threshold is the key of the last row that a top-k would output if its input ended now.
	threshold     []byte
	filter        *thresholdFilter
	keyRows, rows []int32

	out, spilled []*vector.Builder
	batch        vector.Batch
}

// New returns a sort, or a top-k if rel has a limit.
func New(env *op.Env, rel *substrait.Sort, input op.Operator) (op.Operator, error) {
	if err := sortkey.Check(rel.Keys); err != nil {
		return nil, err
	}
	keyExprs, err := env.Exprs.Compile(sortkey.Exprs(rel.Keys)...)
	s := &sorter{
		env: env, rel: rel, input: input, keyExprs: keyExprs, limit: rel.Limit, mergeMem: env.NewConsumer(nil),
		encoder: sortkey.NewPrefixEncoder(env.Scratch, rel.Keys), layout: newLayout(env, rel),
	}
	s.out, s.spilled = vector.NewBuilders(env.Scratch, s.layout.types), vector.NewBuilders(env.Scratch, s.layout.types)
	if rel.Limit == substrait.NoLimit {
		s.limit = math.MaxInt64
	}
	s.mem = env.NewConsumer(s.spill)
	s.buffer = s.newBuffer()
	return s, err
}

func (s *sorter) Next() (*vector.Batch, error) {
	batch, err := s.next()
	if batch == nil {
		s.Close()
		return nil, err
	}
	s.limit -= int64(batch.N)
	s.batch = vector.Batch{Columns: s.layout.packer.Unpack(batch.Columns, batch.N), Rows: batch.Rows}
	return &s.batch, nil
}

// next returns the next sorted rows, as stored columns (see layout).
func (s *sorter) next() (*vector.Batch, error) {
	if s.limit == 0 {
		return nil, nil
	}
	if !s.sorted {
		if err := s.consume(); err != nil {
			return nil, err
		}
	}
	maxRows := int(min(s.limit, int64(min(s.env.BatchRows, s.layout.packer.MaxRows()))))
	if len(s.runs) > 0 {
		free(s.out)
		if err := s.startMerge(); err != nil {
			return nil, err
		}
		return s.merger.next(maxRows, vector.TargetBytes)
	}
	if len(s.buffer.order) == 0 {
		return nil, nil
	}
	rows := s.buffer.take(maxRows, vector.TargetBytes)
	for i, out := range s.out {
		if out.Size() > 2*vector.MaxBytes {
			out.Free()
		}
		out.Reset(0)
		out.Append(&s.buffer.columns[i].Vector, rows) // A deep copy stays valid if the buffer is spilled.
	}
	s.batch = vector.Batch{Columns: vector.Vectors(s.out), Rows: vector.All(len(rows))}
	return &s.batch, nil
}

// consume reads the whole input, and sorts the rows that are still in the buffer at its end.
func (s *sorter) consume() error {
	for {
		batch, err := s.input.Next()
		if err != nil {
			return err
		}
		if batch == nil {
			break
		}
		if err := s.add(batch); err != nil {
			return err
		}
	}
	s.sorted = true
	s.layout.packer.Free()
	return s.buffer.sort(s.env.Context, s.limit)
}

func (s *sorter) add(batch *vector.Batch) error {
	columns, err := s.keyExprs.Eval(batch)
	if err != nil {
		return err
	}
	views := s.encoder.Encode(columns, batch.Rows)
	keys := &vector.Vector{Type: vector.Binary.Type(), Len: len(views), Data: memory.Cast[byte](views)}
	keyRows, rows := s.belowThreshold(views, columns, batch.Positions())
	if len(rows) == 0 {
		return nil
	}
	stored := vector.Batch{Columns: s.layout.store(batch.Columns, columns, batch.With(rows)), Rows: batch.With(rows)}
	size := keys.DeepSize(keyRows) + stored.DeepSize()
	if err := s.mem.ReserveFor(func() int64 { return s.buffer.growth(len(rows), size) }); err != nil {
		return err
	}
	if err := s.buffer.presize(len(rows), size); err != nil {
		return err
	}
	s.buffer.add(stored.Columns, rows, keys, keyRows)
	switch {
	case int64(s.buffer.rows()/2) >= s.limit && len(s.rel.Keys) > 0:
		return s.keepTopK()
	case s.mem.Used() > maxBufferBytes:
		return s.spill()
	}
	return nil
}

func (s *sorter) Close() {
	if s.merger != nil {
		s.merger.close()
	}
	remove(s.runs)
	s.buffer.free()
	s.runs = nil
	s.encoder.Free()
	s.layout.packer.Free()
	free(s.out)
}

func free(builders []*vector.Builder) {
	for _, builder := range builders {
		builder.Free()
	}
}
