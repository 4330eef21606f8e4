package builtin

import (
	"bytes"
	"fmt"

	"accel/expr/aggregates"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
	"accel/vector/simd"
)

// direction is 1 for max and max_by, and -1 for min and min_by.
type direction int

func init() {
	for name, d := range map[string]direction{"max": 1, "min": -1} {
		superlative := map[direction]string{1: "greatest", -1: "least"}[d]
		aggregates.Register(aggregates.Function{
			Name: name, Arguments: "orderable", Bind: d.bindExtreme, SkipsNulls: true,
			OrderIndependent: tiesAreIdentical, Running: d.running,
			Summary: "The " + superlative + " value. NaN is above all numbers, and of equal values the first is kept.",
		})
		aggregates.Register(aggregates.Function{
			Name: name + "_by", Arguments: "any, orderable", Bind: d.bindExtremeBy,
			Summary: "The first argument in the last row that has the " + superlative + " second argument.",
		})
	}
}

// tiesAreIdentical reports whether equal values of the argument are identical, so that it does not matter which one
// is kept. That is not so for floats, or for nested values that may hold them, because 0.0 equals -0.0.
func tiesAreIdentical(call *substrait.Call) bool {
	t := call.Args[0].Type()
	return !t.Nested() && !isFloating(t)
}

func (d direction) running(call *substrait.Call) *aggregates.RunningForm {
	t := call.Args[0].Type()
	if !isIntegral(t) && !isShortDecimal(t) && t.Kind != vector.Date && t.Kind != vector.Timestamp {
		return nil
	}
	return &aggregates.RunningForm{Step: func(best, value int64, first bool) (int64, bool) {
		if first || (value > best) == (d > 0) {
			return value, true
		}
		return best, true
	}}
}

// flip returns a mask to XOR with an int64. The results compare as unsigned integers so that the better value (the
// greater for max, the lesser for min) is higher, and zero, which a new group starts with, is the worst.
func (d direction) flip() uint64 {
	if d > 0 {
		return 1 << 63
	}
	return 1<<63 - 1
}

func (d direction) bindExtreme(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.Args) != 1 || !order.Orderable(b.Args[0].Type()) {
		return b.Unsupported()
	}
	x := b.Argument(0)
	if isInt64Like(x.Type) {
		return aggregates.BufferIsResult(d.extremeInteger(b, x)), nil
	}
	return aggregates.BufferIsResult(b.LastValue(x, d.newExtremes(b, x, false))), nil
}

// bindExtremeBy follows Spark's MaxMinBy, whose buffer is the value and the key by which it was chosen.
func (d direction) bindExtremeBy(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.Args) != 2 || !order.Orderable(b.Args[1].Type()) {
		return b.Unsupported()
	}
	extremes := d.newExtremes(b, b.Argument(1), true)
	value := b.LastValue(b.ArgumentAt(0, extremes), extremes)
	ordering := b.LastValue(b.Argument(1), extremes)
	return aggregates.Outputs{Buffer: []aggregates.Output{value, ordering}, Result: value}, nil
}

func (d direction) extremeInteger(b *aggregates.Binder, x *aggregates.Argument) aggregates.Output {
	f, best, flip := b.NonNull(x), aggregates.NewFixedState[uint64](b, 1), d.flip()
	b.OnUpdate(func() error {
		values, best, ids := x.Int64s(), best.Values, b.GroupIDs()
		if groups, few := f.ByGroup(); few {
			for _, r := range groups {
				lowest, highest := simd.Bounds(values, r.Sel)
				best[r.Group] = max(best[r.Group], uint64(lowest)^flip, uint64(highest)^flip)
			}
			return nil
		}
		aggregates.Prefetch(best, f)
		for _, row := range f.Rows {
			at := &best[ids[row]]
			*at = max(*at, uint64(values[row])^flip)
		}
		return nil
	})
	emit := func(out *vector.Builder, groups []int32) error {
		aggregates.SetIntegers(out, groups, func(group int32) int64 { return int64(best.Values[group] ^ flip) })
		return nil
	}
	return b.Presence(f).NullIfAbsent(aggregates.Output{Type: x.Type, Emit: emit, PassThrough: x.PassThrough})
}

// newExtremes selects each row whose value is better than that of all earlier rows in its group. If ties is set, it
// also selects a row that equals the best. For max over 3, 1, 3, 5 it selects the first and last rows, and with
// ties also the third. It may leave out a row that a later row of the batch beats.
func (d direction) newExtremes(b *aggregates.Binder, x *aggregates.Argument, ties bool) *aggregates.Selection {
	name := fmt.Sprint("new extremes of ", x, d, ties)
	return aggregates.Share(b, func() *aggregates.Selection {
		if isInt64Like(x.Type) || isFloating(x.Type) {
			return b.NewStatefulSelection(name, d.newNumberExtremes(b, x, ties))
		}
		var err error
		f := b.NewStatefulSelection(name, d.newBytesExtremes(b, x, ties, &err))
		b.OnUpdate(func() error { return err })
		return f
	}, name)
}

// newNumberExtremes selects the rows that set a new maximum or minimum (see newExtremes), for values that map to a
// 64-bit key. A new group's state is the worst possible key, and needs no flag to say that it is empty, because its
// first row always wins: no float maps to that key, and integers come here only with ties set, which also selects a row
// that equals the best.
func (d direction) newNumberExtremes(b *aggregates.Binder, x *aggregates.Argument, ties bool) func([]int32) []int32 {
	f, best, flip := b.NonNull(x), aggregates.NewFixedState[uint64](b, 1), d.flip()
	return func(buf []int32) []int32 {
		var ints []int64
		var floats []float64
		if isFloating(x.Type) {
			floats = x.Float64s()
		} else {
			ints = x.Int64s()
		}
		best, ids, n := best.Values, b.GroupIDs(), 0
		for _, row := range f.Rows {
			var key uint64
			if floats != nil {
				key = uint64(order.FloatKey(floats[row])) ^ flip
			} else {
				key = uint64(ints[row]) ^ flip
			}
			if at := &best[ids[row]]; key > *at || ties && key == *at {
				*at, buf[n] = key, row
				n++
			}
		}
		return buf[:n]
	}
}

// firstExtreme returns the first of the rows that has their best string. The first eight bytes rule out most others.
func (d direction) firstExtreme(views []vector.View, rows []int32) int32 {
	flip := d.flip() ^ 1<<63
	best := rows[0]
	view, bound := views[best], views[best].LongPrefix()^flip
	for _, row := range rows {
		v := &views[row]
		prefix := v.LongPrefix() ^ flip
		if vector.Bit(prefix >= bound)&vector.Bit((v.Head^view.Head)|(v.Tail^view.Tail) != 0) == 1 &&
			int(d)*v.Compare(&view) > 0 {
			best, view, bound = row, *v, prefix
		}
	}
	return best
}

// newBytesExtremes selects the rows that set a new maximum or minimum (see newExtremes). It compares strings as bytes,
// and wide decimals and nested values by their sort keys (order.AppendKey). The function that it returns has no error
// result, and so stores any error in *err.
func (d direction) newBytesExtremes(
	b *aggregates.Binder, x *aggregates.Argument, ties bool, err *error,
) func(buf []int32) []int32 {
	f, best := b.NonNull(x), aggregates.NewBytesState(b, aggregates.IncomingBytes(x))
	seen := aggregates.NewFixedState[bool](b, 1)
	var encoded []byte
	return func(buf []int32) []int32 {
		v, ids, n := x.Flat(), b.GroupIDs(), 0
		isString := x.Type.Layout() == vector.LayoutView
		rows := f.Rows
		if isString && !ties {
			if groups, _ := f.ByGroup(); len(groups) == 1 {
				rows = append(buf[:0], d.firstExtreme(vector.Values[vector.View](v), rows))
			}
		}
		for _, row := range rows {
			var key []byte
			if isString {
				key = vector.Values[vector.View](v)[row].Bytes()
			} else {
				encoded = order.AppendKey(encoded[:0], v, int(row))
				key = encoded
			}
			group := ids[row]
			if seen.Values[group] && int(d)*bytes.Compare(key, best.Get(group))+vector.Bit(ties) <= 0 {
				continue
			}
			if *err = best.Set(group, key); *err != nil {
				break
			}
			seen.Values[group], buf[n] = true, row
			n++
		}
		return buf[:n]
	}
}
