package collection

import (
	"accel/expr"
	"accel/vector"
	"accel/vector/order"
)

func init() {
	expr.Register(
		expr.Function{Name: "array_distinct", Signature: "T:array -> T", Bind: bindSet(union)},
		expr.Function{Name: "array_union", Signature: "T:array, T -> T", Bind: bindSet(union)},
		expr.Function{Name: "array_intersect", Signature: "T:array, T -> T", Bind: bindSet(intersection)},
		expr.Function{Name: "array_except", Signature: "T:array, T -> T", Bind: bindSet(difference)},
		expr.Function{Name: "arrays_overlap", Signature: "T:array, T -> boolean", Bind: bindOverlap},
	)
}

// setOperation chooses the elements of a set function's result. The two arrays are concatenated, and firsts[i] is the
// index of the first element that equals element i. The parameter left is the length of the first array. Afterwards,
// firsts[i] == i for exactly the elements that belong to the result.
type setOperation func(firsts []int32, left int32)

const dropped = -1

func union([]int32, int32) {}

func difference(firsts []int32, left int32) {
	for i, first := range firsts[left:] {
		firsts[first], firsts[int(left)+i] = dropped, dropped
	}
}

func intersection(firsts []int32, left int32) {
	difference(firsts, left)
	for i := range left {
		if firsts[i] == dropped {
			firsts[i] = i
		} else {
			firsts[i] = dropped
		}
	}
}

// sets holds the arguments of a set function such as array_union. It concatenates each row's arrays, so that one search
// for duplicates finds the equal elements within and between them.
type sets struct {
	duplicateFinder
	concatenator *concatenator

	left, joined    expr.Operand[vector.Span]
	elements        *vector.Vector
	hasNegativeZero func(vector.Span) bool
}

func newSets(b *expr.Binding) *sets {
	return &sets{
		duplicateFinder: duplicateFinder{mem: b.Memory},
		concatenator:    newConcatenator(b.Memory, b.Args[0].Type(), len(b.Args)),
	}
}

func (s *sets) load(inv *expr.Invocation) {
	joined := inv.Args[0]
	if len(inv.Args) > 1 {
		joined = s.concatenator.join(inv.Rows, inv.Args...)
	}
	s.left, s.joined, s.elements = spansOf(inv.Args[0]), spansOf(joined), joined.Children[0]
	s.hasNegativeZero = nestedNegativeZeros(s.elements)
	s.use(s.elements)
}

func bindSet(operation setOperation) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		s, gather := newSets(b), newGatherer(b.Memory, 1)
		return ifTyped(order.Orderable(b.Typ), func(inv *expr.Invocation) error {
			s.load(inv)
			return gather.arrays(inv, func(row int32) expr.Outcome {
				span := s.joined.At(row)
				firsts := s.match(span)
				operation(firsts, s.left.At(row).Len)
				for i := range span.Len {
					if firsts[i] == i {
						gather.take(0, span.Offset+i)
					}
				}
				return expr.Unsure.Unless(!s.hasNegativeZero(span))
			}, s.elements)
		})
	}
}

// bindOverlap follows Spark's ArraysOverlap. If two non-empty arrays share no element, the result is null when either
// of them has a null element.
func bindOverlap(b *expr.Binding) (expr.Body, error) {
	s := newSets(b)
	return ifTyped(order.Orderable(b.Args[0].Type()), func(inv *expr.Invocation) error {
		s.load(inv)
		return expr.EachRow(inv, func(row int32) (bool, expr.Outcome) {
			span, left, found := s.joined.At(row), s.left.At(row).Len, false
			if left == 0 || left == span.Len {
				return false, expr.OK
			}
			for _, first := range s.match(span)[left:] {
				found = found || first < left && !s.elements.IsNull(int(span.Offset+first))
			}
			if s.hasNegativeZero(span) {
				return found, expr.Unsure
			}
			return found, expr.Null.Unless(found || !hasNull(s.elements, span))
		})
	})
}
