package stream

import (
	"errors"

	"accel/expr"
	"accel/fault"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type expand struct {
	slicedInput
	env         *op.Env
	projections []*expr.List
	// interleave keeps the order of Spark's ExpandExec, in which all the copies of a row come together. If it is false,
	// each projection outputs a batch of its own.
	interleave bool

	batch *vector.Batch
	// results has the output columns of each projection for the current batch. emitted counts the rows that have been
	// output from them.
	results [][]*vector.Vector
	emitted int
	// failure is the error that one projection raised on the current input row. As in Spark, it is returned only after
	// the earlier projections' output for that row.
	failure  error
	out      []*vector.Builder
	from, to []int32
}

// NewExpand returns an operator that outputs each input row once for each projection. If rel.Unordered is set, the
// operator copies no data.
func NewExpand(env *op.Env, rel *substrait.Expand, input op.Operator) (op.Operator, error) {
	e := &expand{
		slicedInput: newSlicedInput(env, input), env: env, interleave: !rel.Unordered,
		out: vector.NewBuilders(env.Scratch, rel.Schema),
	}
	for _, projection := range rel.Projections {
		list, err := e.budget.Compiler().Compile(projection...)
		if err != nil {
			return nil, err
		}
		e.projections = append(e.projections, list)
	}
	return e, nil
}

func (e *expand) Next() (*vector.Batch, error) {
	if e.batch == nil || e.emitted == e.batch.Count()*len(e.results) {
		if err := e.advance(); e.batch == nil {
			return nil, err
		}
	}
	if e.interleave {
		return e.nextInterleaved(), nil
	}
	columns := e.results[e.emitted/e.batch.Count()]
	e.emitted += e.batch.Count()
	return &vector.Batch{Columns: columns, Rows: e.batch.Rows}, nil
}

// advance evaluates the projections on the next slice of input. If a projection fails on the slice's first row, the
// slice shrinks to that row and to the projections before the failing one, because Spark outputs those copies before it
// fails. For example, stack(2, a, 1 / 0) under LIMIT 1 returns a.
func (e *expand) advance() (err error) {
	if e.batch, e.emitted = nil, 0; e.failure != nil {
		return e.failure
	}
	e.batch, err = e.next(e.evaluate)
	if _, isQuery := errors.AsType[*fault.Query](err); !isQuery || e.rows.Done() || len(e.results) == 0 {
		return err
	}
	var row vector.Cursor
	first, _ := e.rows.Peek(1)
	row.Start(first)
	e.failure, e.projections = err, e.projections[:len(e.results)]
	e.batch, err = e.budget.Next(&row, e.evaluate)
	return err
}

func (e *expand) evaluate(b *vector.Batch) error {
	e.results = e.results[:0]
	copied := 0
	for _, projection := range e.projections {
		columns, err := projection.Eval(b)
		if err != nil {
			return err
		}
		e.results = append(e.results, columns)
		for _, column := range columns {
			if e.interleave && column.Type.Nested() {
				copied += column.DeepSize(b.Positions())
			}
		}
	}
	e.budget.Expect(copied)
	return nil
}

func (e *expand) nextInterleaved() *vector.Batch {
	copies, positions := len(e.results), e.batch.Positions()
	n := min(e.env.BatchRows, len(positions)*copies-e.emitted)
	for _, out := range e.out {
		out.Reset(n)
	}
	for first := range min(copies, n) {
		e.from, e.to = e.from[:0], e.to[:0]
		for row := first; row < n; row += copies {
			e.from, e.to = append(e.from, positions[(e.emitted+row)/copies]), append(e.to, int32(row))
		}
		for i, column := range e.results[(e.emitted+first)%copies] {
			e.out[i].Copy(e.to, column, e.from)
		}
	}
	e.emitted += n
	return &vector.Batch{Columns: vector.Vectors(e.out), Rows: vector.All(n)}
}

// SizeHint gives no estimate. It overrides slicedInput.SizeHint, which gives the input's size, because an expand's
// output is larger than its input.
func (e *expand) SizeHint() int64 { return -1 }
