package window

import (
	"accel/expr"
	"accel/memory"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// frameFunc computes a call's window frame for each row of the batch being output (the block), as the number of the
// frame's first row and the number just past its last row. Both lie within the partition, and neither decreases from
// one row to the next. A frame is empty if its start is not before its end.
type frameFunc func(*block) (starts, ends []int64, err error)

// boundFunc computes either the starts or the ends of the window frames for the batch being output (the block). If it
// has to search for a row's bound, as in a RANGE frame, it searches no further than that row's entry in limits.
type boundFunc func(b *block, limits []int64) ([]int64, error)

// newFrame follows Spark's SlidingWindowFunctionFrame, in which a frame's start never moves past its end. That
// matters when a RANGE bound overflows. For example, outside ANSI mode and in descending order, 1 PRECEDING from
// the largest int wraps around to the smallest. Every row sorts before that bound, but the start advances only as
// far as the frame's end, and the next row's frame begins there.
func (w *window) newFrame(call substrait.WindowCall) (frameFunc, error) {
	lower, err := w.newBound(call.Lower, call.Range, false)
	if err != nil {
		return nil, err
	}
	upper, err := w.newBound(call.Upper, call.Range, true)
	return oncePerBlock(func(b *block) (starts, ends []int64, err error) {
		if ends, err = upper(b, b.partitionEnd); err == nil {
			starts, err = lower(b, ends)
		}
		return starts, ends, err
	}), err
}

// oncePerBlock wraps f to cache the window frames of the batch being output (the block). A frameFunc's search positions
// only move forward, so it cannot compute the same block twice.
func oncePerBlock(f frameFunc) frameFunc {
	var starts, ends []int64
	computedFor := int64(-1)
	return func(b *block) (_, _ []int64, err error) {
		if computedFor != b.first {
			computedFor = b.first
			starts, ends, err = f(b)
		}
		return starts, ends, err
	}
}

func (w *window) newBound(bound substrait.FrameBound, isRange, upper bool) (boundFunc, error) {
	side := vector.Bit(upper)
	switch {
	case bound.Unbounded:
		return func(b *block, _ []int64) ([]int64, error) {
			return [][]int64{b.partitionStart, b.partitionEnd}[side], nil
		}, nil
	case bound.Value != nil:
		return w.rangeBound(bound.Value, upper)
	case isRange:
		return func(b *block, _ []int64) ([]int64, error) {
			return [][]int64{b.peerStart, b.peerEnd}[side], nil
		}, nil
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

// orderKeys evaluates an expression and encodes its values as sort keys, in the window's order.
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

// rangeBound computes a RANGE bound such as 5 PRECEDING, where value is the order key at the bound. A lower bound
// is the first row whose order key is not before that value, and an upper bound is the first row whose key is after
// it. A row with a null key has a null value, so its frame is the rows whose keys are null.
func (w *window) rangeBound(value substrait.Expr, upper bool) (boundFunc, error) {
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
		// The search for row i's bound moves forward through the partition, up to limits[i]. If the search has already
		// reached that limit, Spark does not evaluate the bound's expression, so row i cannot raise an overflow. After
		// an error, the bounds are therefore evaluated again one row at a time.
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
