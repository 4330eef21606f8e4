package window

import (
	"accel/expr"
	"accel/expr/aggregates"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// running computes an aggregates.RunningForm, such as a running sum, in one loop. It is a fast path for window frames
// that grow from the start of their partition, for which frameAggregator would update and read the aggregate's state
// separately for each row.
type running struct {
	frame frameFunc
	form  *aggregates.RunningForm
	rows  nullScan
	// words holds the argument's values, as int64, for one buffered batch. The field loaded is the number of that
	// batch's first row.
	words     []int64
	loaded    int64
	mem       *memory.Consumer
	flat, out *vector.Builder
	// total is the aggregate's state so far for the current partition, and the field start is the number of that
	// partition's first row. The field empty says that the partition has had no value yet.
	start, total int64
	empty        bool
}

// runningOr returns a function that computes the call in one loop, with its aggregates.RunningForm. If no such form
// applies, it returns the argument general. At the first overflow the loop hands over to general for good, since only
// that function handles an overflow as Spark does.
func (w *window) runningOr(general function, frame frameFunc, call substrait.WindowCall) (_ function, err error) {
	r := &running{frame: frame, form: aggregates.RunningFormOf(call.Call), mem: w.env.Scratch, start: -1, loaded: -1}
	if r.form == nil || !call.Lower.Unbounded || call.Upper.Unbounded || expr.CanFail(call.Call.Args[0]) {
		return general, nil
	}
	r.flat, r.out = vector.NewBuilder(r.mem, call.Call.Args[0].Type()), vector.NewBuilder(r.mem, call.Call.Typ)
	if r.rows, err = w.newNullScan(call.Call.Args[0]); err != nil {
		return nil, err
	}
	ok := true
	return func(b *block, from int) (_ *vector.Vector, err error) {
		if ok {
			if ok, err = r.compute(b); ok || err != nil {
				return &r.out.Vector, err
			}
		}
		return general(b, from)
	}, nil
}

func (r *running) compute(b *block) (ok bool, err error) {
	starts, ends, err := r.frame(b)
	if err != nil {
		return false, err
	}
	out := r.out.Reset(b.N)
	for i, end := range ends {
		if starts[i] != r.start {
			r.start, r.rows.at, r.total, r.empty = starts[i], starts[i], 0, true
		}
		for ; r.rows.at < end; r.rows.at++ {
			nonNull, err := r.rows.nonNull()
			if err != nil {
				return false, err
			} else if nonNull == 0 {
				continue
			}
			if r.total, ok = r.form.Step(r.total, r.word(), r.empty); !ok {
				return false, nil
			}
			r.empty = false
		}
		if store(out, i, r.total); r.empty && !r.form.CountsRows {
			r.out.SetNull(i)
		}
	}
	return true, nil
}

// word returns, as an int64, the value of the aggregate's argument in the row that r.rows is on.
func (r *running) word() int64 {
	if r.form.CountsRows {
		return 0
	}
	source := r.rows.source
	if r.loaded != source.start {
		values := r.flat.Flatten(r.rows.values, source.rows.Rows)
		r.words, r.loaded = memory.Resize(r.mem, r.words, source.rows.N), source.start
		widenByWidth[values.Type.Layout().Width()](r.words, values)
	}
	return r.words[r.rows.at-source.start]
}

var widenByWidth = map[int]func([]int64, *vector.Vector){
	1: widen[int8], 2: widen[int16], 4: widen[int32], 8: widen[int64],
}

func widen[T expr.Integer](words []int64, from *vector.Vector) {
	for i, value := range vector.Values[T](from)[:len(words)] {
		words[i] = int64(value)
	}
}

func store(out *vector.Vector, row int, word int64) {
	switch out.Type.Layout().Width() {
	case 1:
		vector.Values[int8](out)[row] = int8(word)
	case 2:
		vector.Values[int16](out)[row] = int16(word)
	case 4:
		vector.Values[int32](out)[row] = int32(word)
	case 8:
		vector.Values[int64](out)[row] = word
	default:
		vector.Values[vector.Int128](out)[row] = vector.Int128Of(word)
	}
}
