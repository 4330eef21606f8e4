package builtin

import (
	"fmt"

	"accel/expr/aggregates"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
	"accel/vector/simd"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "pivot_first", Arguments: "pivot, value, literal, ...", Bind: bindPivot,
		Summary: "An array with an element for each literal: the last non-null value whose pivot equals that literal.",
	})
}

// bindPivot follows Spark's PivotFirst, which the optimizer writes for a PIVOT clause. The arguments are the pivot
// column, the value, and a literal for each output column. The buffer has a column for each literal.
func bindPivot(b *aggregates.Binder) (aggregates.Outputs, error) {
	var cells []aggregates.Output
	if b.Merging {
		for _, x := range b.Arguments() {
			cells = append(cells, b.LastValue(x, b.NonNull(x)))
		}
	} else if len(b.Args) > 2 {
		for _, f := range pivotSelections(b) {
			cells = append(cells, b.LastValue(b.Argument(1), f))
		}
	}
	if len(cells) == 0 {
		return b.Unsupported()
	}
	cell := vector.NewBuilder(b.Scratch(), cells[0].Type)
	var targets []int32
	emit := func(out *vector.Builder, groups []int32) error {
		spans := vector.Values[vector.Span](out.Reset(len(groups)))
		out.Child(0).Extend(len(groups) * len(cells))
		targets = memory.Resize(b.Scratch(), targets, len(groups))
		for i := range spans {
			spans[i] = vector.Span{Offset: int32(i * len(cells)), Len: int32(len(cells))}
		}
		for j, column := range cells {
			if err := column.Emit(cell, groups); err != nil {
				return err
			}
			for i, span := range spans {
				targets[i] = span.Offset + int32(j)
			}
			out.Child(0).Copy(targets, &cell.Vector, vector.Iota(len(groups)))
		}
		return nil
	}
	return aggregates.Outputs{Buffer: cells, Result: aggregates.Output{Type: vector.ListOf(cell.Type), Emit: emit}}, nil
}

// pivotSelections returns, for each literal, the rows with a non-null value whose pivot equals that literal. It
// returns nil if the arguments are not supported.
func pivotSelections(b *aggregates.Binder) []*aggregates.Selection {
	pivot, value, literals := b.Argument(0), b.Argument(1), b.Args[2:]
	// Spark looks the pivot up in a Scala map of boxed literals, which compares floats and binaries unlike SQL.
	if isFloating(pivot.Type) || pivot.Type.Kind == vector.Binary || !order.Orderable(pivot.Type) ||
		value.Type.Nested() || value.Type.Layout() == vector.LayoutView {
		return nil
	}
	for _, e := range literals {
		if _, ok := e.(*substrait.Literal); !ok || !e.Type().Equal(pivot.Type) {
			return nil
		}
	}
	var numbers map[string]int32
	var cellOf []int32
	var key []byte
	known := b.NonNull(value)
	matched := b.NewSelection(fmt.Sprint("pivot", b.Args), func([]int32) []int32 {
		if numbers == nil {
			numbers = numberLiterals(b.Scratch(), literals)
		}
		cellOf = memory.Resize(b.Scratch(), cellOf, b.Batch().N)
		for _, row := range known.Rows {
			key = order.AppendKey(key[:0], pivot.Vector, int(row))
			cellOf[row] = numbers[string(key)] - 1
		}
		return known.Rows
	})
	selections := make([]*aggregates.Selection, len(literals))
	for i := range selections {
		selections[i] = b.NewSelection(fmt.Sprint(matched, i), func(buf []int32) []int32 {
			if len(matched.Rows) == 0 {
				return nil
			}
			return simd.SelectConst(simd.Equal, cellOf, int32(i), matched.Rows, buf)
		})
	}
	return selections
}

// numberLiterals maps the sort key of each literal to its index plus one.
func numberLiterals(mem *memory.Consumer, literals []substrait.Expr) map[string]int32 {
	numbers, builder := map[string]int32{}, vector.NewBuilder(mem, literals[0].Type())
	defer builder.Free()
	for i, e := range literals {
		literal := builder.Constant(e.(*substrait.Literal).Value, 1)
		numbers[string(order.AppendKey(nil, literal, 0))] = int32(i + 1)
	}
	return numbers
}
