package collection

import (
	"errors"

	"accel/expr"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
	"math"
)

func init() {
	sliceFails := func(call *substrait.Call) bool {
		start, _ := expr.LiteralOf[int32](call.Args[1])
		length, known := expr.LiteralOf[int32](call.Args[2])
		return start == 0 || !known || length < 0
	}
	expr.Register(
		expr.Function{Name: "concat", Signature: "T:array... -> T", Bind: bindConcat},
		expr.Function{Name: "reverse", Signature: "T:array -> T", Bind: bindReverse},
		expr.Function{Name: "flatten", Signature: "array -> array", Bind: bindFlatten},
		expr.Function{Name: "slice", Signature: "T:array, int, int -> T", Fails: sliceFails, Bind: bindSlice},
		expr.Function{Name: "arrays_zip", Signature: "array... -> array", Bind: bindZip},
		expr.Function{Name: "sort_array", Signature: "T:array, boolean -> T", Bind: bindSortArray},
		expr.Function{
			Name: "array_sort", Signature: "T:array -> T",
			Bind: func(b *expr.Binding) (expr.Body, error) { return bindSort(b, 1, 1) },
		},
	)
}

// concatenator concatenates arrays, or the entries of maps, row by row.
type concatenator struct {
	gather *gatherer
	out    *vector.Builder
	spans  []expr.Operand[vector.Span]
}

func newConcatenator(mem *memory.Consumer, t vector.Type, parts int) *concatenator {
	return &concatenator{newGatherer(mem, parts), vector.NewBuilder(mem, t), make([]expr.Operand[vector.Span], parts)}
}

func (j *concatenator) join(rows vector.Rows, parts ...*vector.Vector) *vector.Vector {
	j.gather.reset()
	for i, part := range parts {
		j.spans[i] = spansOf(part)
	}
	joined := vector.Values[vector.Span](j.out.Reset(rows.N))
	for _, row := range rows.Positions() {
		start := j.gather.n
		for i, spans := range j.spans {
			j.gather.takeSpan(i, spans.At(row))
		}
		joined[row] = vector.Span{Offset: start, Len: j.gather.n - start}
	}
	for i := range j.out.Children {
		j.gather.build(j.out.Child(i), childrenOf(parts, i)...)
	}
	return &j.out.Vector
}

func bindConcat(b *expr.Binding) (expr.Body, error) {
	joined := newConcatenator(b.Memory, b.Typ, len(b.Args))
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.Result = joined.join(inv.Rows, inv.Args...)
		return nil
	}), nil
}

func bindReverse(b *expr.Binding) (expr.Body, error) {
	gather := newGatherer(b.Memory, 1)
	return expr.Kernel(func(inv *expr.Invocation) error {
		spans := spansOf(inv.Args[0])
		return gather.arrays(inv, func(row int32) expr.Outcome {
			span := spans.At(row)
			for i := range span.Len {
				gather.take(0, span.Offset+span.Len-1-i)
			}
			return expr.OK
		}, inv.Args[0].Children[0])
	}), nil
}

func bindFlatten(b *expr.Binding) (expr.Body, error) {
	gather := newGatherer(b.Memory, 1)
	return ifTyped(b.Typ.Equal(elementOf(b.Args[0])), func(inv *expr.Invocation) error {
		inner := inv.Args[0].Children[0]
		outerSpans, innerSpans := spansOf(inv.Args[0]), spansOf(inner)
		return gather.arrays(inv, func(row int32) expr.Outcome {
			span := outerSpans.At(row)
			if hasNull(inner, span) {
				return expr.Null
			}
			for i := range span.Len {
				gather.takeSpan(0, innerSpans.At(span.Offset+i))
			}
			return expr.OK
		}, inner.Children[0])
	})
}

// bindSlice binds slice, whose result shares the argument's elements instead of copying them. A row whose start plus
// length overflows an int is left to Spark: Slice.eval gives an empty array for it but Slice's generated code does not,
// and only Spark knows which of the two would run.
func bindSlice(b *expr.Binding) (expr.Body, error) {
	sliced := vector.NewBuilder(b.Memory, b.Typ)
	return expr.Kernel(func(inv *expr.Invocation) error {
		spans, starts, lengths := spansOf(inv.Args[0]), expr.Arg[int32](inv, 1), expr.Arg[int32](inv, 2)
		out, overflows := expr.Result[vector.Span](inv), false
		for _, row := range inv.Rows.Positions() {
			span, start, length := spans.At(row), starts.At(row), lengths.At(row)
			switch {
			case start == 0:
				return inv.Report(row, "INVALID_PARAMETER_VALUE.START")
			case length < 0:
				return inv.Report(row, "INVALID_PARAMETER_VALUE.LENGTH")
			}
			out[row] = vector.Span{}
			if first, outcome := fromOne(start, span.Len, substrait.Legacy); outcome == expr.OK {
				out[row] = vector.Span{Offset: span.Offset + first, Len: min(length, span.Len-first)}
				if length > math.MaxInt32-first {
					// Report never returns an error for Unsure.
					overflows, _ = true, inv.Report(row, expr.Unsure)
				}
			}
		}
		if !overflows {
			inv.Out.Children[0] = inv.Args[0].Children[0]
			return nil
		}
		// Spark's answers will be appended to the result's elements, so the result needs its own copy of them.
		copy(vector.Values[vector.Span](sliced.Reset(inv.Rows.N)), out)
		sliced.Children[0] = inv.Args[0].Children[0]
		inv.Out.Copy(inv.Rows.Positions(), &sliced.Vector, inv.Rows.Positions())
		return nil
	}), nil
}

// zipper lines up the elements of arrays, and pads the shorter ones with nulls.
type zipper []*gatherer

func newZipper(mem *memory.Consumer, arrays int) zipper {
	z := make(zipper, arrays)
	for i := range z {
		z[i] = newGatherer(mem, 1)
	}
	return z
}

// zip records which elements, and which padding nulls, make up each row of arrays_zip. It writes each result array's
// offset and length to the slice zipped, and returns the total number of elements.
func (z zipper) zip(rows vector.Rows, arrays []*vector.Vector, zipped []vector.Span) int {
	spans := make([]expr.Operand[vector.Span], len(z))
	for i, gather := range z {
		gather.reset()
		spans[i] = spansOf(arrays[i])
	}
	var span vector.Span
	for _, row := range rows.Positions() {
		span = vector.Span{Offset: span.Offset + span.Len}
		for i := range z {
			span.Len = max(span.Len, spans[i].At(row).Len)
		}
		for i, gather := range z {
			gather.takeSpan(0, spans[i].At(row))
			gather.pad(span.Len - spans[i].At(row).Len)
		}
		zipped[row] = span
	}
	return int(span.Offset + span.Len)
}

func bindZip(b *expr.Binding) (expr.Body, error) {
	var fields []vector.Type
	for _, arg := range b.Args {
		fields = append(fields, elementOf(arg))
	}
	z := newZipper(b.Memory, len(b.Args))
	return ifTyped(b.Typ.Children[0].Equal(vector.StructOf(fields...)), func(inv *expr.Invocation) error {
		structs := inv.Out.Child(0)
		structs.Reset(z.zip(inv.Rows, inv.Args, expr.Result[vector.Span](inv)))
		for i, gather := range z {
			gather.build(structs.Child(i), inv.Args[i].Children[0])
		}
		return nil
	})
}

func bindSortArray(b *expr.Binding) (expr.Body, error) {
	switch ascending, ok := expr.LiteralOf[bool](b.Args[1]); {
	case !ok:
		return nil, errors.New("its sort direction is not a constant")
	case ascending:
		return bindSort(b, 1, -1)
	}
	return bindSort(b, -1, 1)
}

// bindSort binds a sort of each array. direction is 1 for ascending and -1 for descending. nulls is 1 to put nulls last
// and -1 to put them first.
func bindSort(b *expr.Binding, direction, nulls int) (expr.Body, error) {
	gather := newGatherer(b.Memory, 1)
	return ifTyped(order.Orderable(b.Typ), func(inv *expr.Invocation) error {
		spans, elements := spansOf(inv.Args[0]), inv.Args[0].Children[0]
		ascending, hasNegativeZero := comparator(elements, elements), negativeZeros(elements)
		compare := withNulls(elements, nulls, func(i, j int32) int { return direction * ascending(i, j) })
		return gather.arrays(inv, func(row int32) expr.Outcome {
			start := gather.n
			gather.takeSpan(0, spans.At(row))
			sortStably(gather.from[0].items[start:], compare)
			// For an ascending sort_array, the only sort with nulls first, Spark's SortArray may sort a primitive Java
			// array. That puts -0.0 before 0.0, whereas its other sorts treat them as equal. So in that sort, an array
			// that contains -0.0 is left to Spark.
			return expr.Unsure.Unless(nulls > 0 || !hasNegativeZero(spans.At(row)))
		}, elements)
	})
}
