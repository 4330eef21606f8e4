package window

import (
	"accel/expr"
	"accel/memory"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// frame gives, for each row of a block, the number of the first row that a call sees and of one past
// the last. Both lie within the partition, and never move back from one row to the next. A frame is
// empty if its start is not before its end.
type frame func(*block) (starts, ends []int64, err error)

// edge gives the starts or the ends of a frame. One that searches for them stops at each row's limit.
type edge func(b *block, limits []int64) ([]int64, error)

// newFrame follows Spark's SlidingWindowFunctionFrame, whose start never passes its end. That matters
// where a bound goes back. Without ANSI, 1 PRECEDING from the largest int, in descending order, wraps
// to the smallest. Every row comes before that, but the start only gets as far as the end, and the
// next row's frame begins there.
func (w *window) newFrame(call substrait.WindowCall) (frame, error) {
	lower, err := w.newEdge(call.Lower, call.Range, false)
	if err != nil {
		return nil, err
	}
	upper, err := w.newEdge(call.Upper, call.Range, true)
	return oncePerBlock(func(b *block) (starts, ends []int64, err error) {
		if ends, err = upper(b, b.partitionEnd); err == nil {
			starts, err = lower(b, ends)
		}
		return starts, ends, err
	}), err
}

// oncePerBlock lets a frame, whose edges only move on, be asked about the same block again.
func oncePerBlock(f frame) frame {
	var starts, ends []int64
	known := int64(-1)
	return func(b *block) (_, _ []int64, err error) {
		if known != b.first {
			known = b.first
			starts, ends, err = f(b)
		}
		return starts, ends, err
	}
}

func (w *window) newEdge(bound substrait.FrameBound, isRange, upper bool) (edge, error) {
	side := vector.Bit(upper)
	switch {
	case bound.Unbounded:
		return func(b *block, _ []int64) ([]int64, error) {
			return [][]int64{b.partitionStart, b.partitionEnd}[side], nil
		}, nil
	case bound.Value != nil:
		return w.valueEdge(bound.Value, upper)
	case isRange:
		return func(b *block, _ []int64) ([]int64, error) { return [][]int64{b.peerStart, b.peerEnd}[side], nil }, nil
	}
	var rows []int64
	offset := min(max(bound.Offset, -1<<60), 1<<60) + int64(side)
	return func(b *block, _ []int64) ([]int64, error) {
		rows = memory.Resize(w.env.Scratch, rows, b.N)
		for i := range rows {
			rows[i] = min(max(b.first+int64(i)+offset, b.partitionStart[i]), b.partitionEnd[i])
		}
		return rows, nil
	}, nil
}

// orderKeys encodes an expression in the window's order.
type orderKeys struct {
	expr    *expr.List
	encoder *sortkey.Encoder
}

func (k orderKeys) of(b *vector.Batch) ([]vector.View, error) {
	columns, err := k.expr.Eval(b)
	if err != nil {
		return nil, err
	}
	return k.encoder.Encode(columns, b.Rows), nil
}

// valueEdge moves to the first row whose order key is not before the bound, or for an upper edge,
// is after it. A null key has a null bound, so its frame is the other nulls.
func (w *window) valueEdge(value substrait.Expr, upper bool) (edge, error) {
	bounds, order := orderKeys{}, orderKeys{}
	for keys, e := range map[*orderKeys]substrait.Expr{&bounds: value, &order: w.rel.Order[0].Expr} {
		list, err := w.env.Exprs.Compile(e)
		if err != nil {
			return nil, err
		}
		*keys = orderKeys{list, sortkey.NewEncoder(w.env.Scratch, w.rel.Order)}
	}
	source, stop := w.newCursor(), vector.Bit(upper)
	var at int64
	var rows []int64
	var keys []vector.View
	return func(b *block, limits []int64) ([]int64, error) {
		targets, err := bounds.of(b.Batch)
		// Spark computes no bound once the edge is at its limit, so that one cannot overflow.
		oneByOne := isQueryError(err)
		if err != nil && !oneByOne {
			return nil, err
		}
		rows = memory.Resize(w.env.Scratch, rows, b.N)
		for i := 0; i < b.N; i++ {
			target := i
			if at = max(at, b.partitionStart[i]); oneByOne && at < limits[i] {
				targets, err = bounds.of(&vector.Batch{Columns: b.Columns, Rows: b.With(b.Positions()[i : i+1])})
				if isQueryError(err) {
					b.failAt(i, err)
					for ; i < b.N; i++ {
						rows[i] = max(at, b.partitionStart[i])
					}
					break
				} else if err != nil {
					return nil, err
				}
				target = 0
			}
			for ; at < limits[i]; at++ {
				moved, err := source.seek(at)
				if moved && err == nil {
					keys, err = order.of(source.rows)
				}
				if err != nil {
					return nil, err
				}
				if keys[at-source.start].Compare(&targets[target]) >= stop {
					break
				}
			}
			rows[i] = at
		}
		return rows, nil
	}, nil
}
