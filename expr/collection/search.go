package collection

import (
	"accel/expr"
	"accel/vector"
	"accel/vector/order"
)

func init() {
	expr.Register(
		expr.Function{Name: "array_contains", Signature: "array, any -> boolean", Bind: bindContains},
		expr.Function{Name: "array_position", Signature: "array, any -> bigint", Bind: bindPosition},
		expr.Function{Name: "array_remove", Signature: "T:array, any -> T", Bind: bindRemove},
		expr.Function{Name: "array_min", Signature: "array -> any", Bind: bindExtreme(-1)},
		expr.Function{Name: "array_max", Signature: "array -> any", Bind: bindExtreme(1)},
		expr.Function{Name: "array_join", Signature: "array, string -> string", Bind: bindJoin},
		expr.Function{Name: "array_join", Signature: "array, string, string -> string", Bind: bindJoin},
	)
}

// searchable reports whether the second argument can be compared with the elements of the first.
func searchable(b *expr.Binding) bool {
	return elementOf(b.Args[0]).Equal(b.Args[1].Type()) && order.Orderable(b.Args[1].Type())
}

// bindContains follows Spark's ArrayContains, which gives null rather than false if the array has a null element.
func bindContains(b *expr.Binding) (expr.Body, error) {
	return ifTyped(searchable(b), func(inv *expr.Invocation) error {
		spans, elements := spansOf(inv.Args[0]), inv.Args[0].Children[0]
		search := searcher(elements, inv.Args[1])
		return expr.EachRow(inv, func(row int32) (bool, expr.Outcome) {
			found := search(spans.At(row), row) >= 0
			return found, expr.Null.Unless(found || !hasNull(elements, spans.At(row)))
		})
	})
}

func bindPosition(b *expr.Binding) (expr.Body, error) {
	return ifTyped(searchable(b), func(inv *expr.Invocation) error {
		spans, search := spansOf(inv.Args[0]), searcher(inv.Args[0].Children[0], inv.Args[1])
		return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) {
			span := spans.At(row)
			return int64(max(search(span, row)-span.Offset+1, 0)), expr.OK
		})
	})
}

func bindRemove(b *expr.Binding) (expr.Body, error) {
	gather := newGatherer(b.Memory, 1)
	return ifTyped(searchable(b), func(inv *expr.Invocation) error {
		spans, elements := spansOf(inv.Args[0]), inv.Args[0].Children[0]
		compare := comparator(elements, inv.Args[1])
		return gather.arrays(inv, func(row int32) expr.Outcome {
			span := spans.At(row)
			for i := span.Offset; i < span.Offset+span.Len; i++ {
				if elements.IsNull(int(i)) || compare(i, row) != 0 {
					gather.take(0, i)
				}
			}
			return expr.OK
		}, elements)
	})
}

func bindExtreme(sign int) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		extractor := newElementExtractor(b.Memory)
		return ifTyped(b.Typ.Equal(elementOf(b.Args[0])) && order.Orderable(b.Typ), func(inv *expr.Invocation) error {
			spans, elements := spansOf(inv.Args[0]), inv.Args[0].Children[0]
			if elements.Type.Layout() == vector.LayoutView && elements.Form == vector.Flat && elements.Nulls == nil {
				return extractor.extract(inv, elements, func(row int32) (int32, expr.Outcome) {
					span := spans.At(row)
					best := extremeText(vector.Values[vector.View](elements)[span.Offset:][:span.Len], sign)
					return span.Offset + int32(best), expr.Null.Unless(span.Len > 0)
				})
			}
			compare := comparator(elements, elements)
			return extractor.extract(inv, elements, func(row int32) (int32, expr.Outcome) {
				span, best := spans.At(row), int32(-1)
				for i := span.Offset; i < span.Offset+span.Len; i++ {
					if !elements.IsNull(int(i)) && (best < 0 || sign*compare(i, best) > 0) {
						best = i
					}
				}
				return best, expr.Null.Unless(best >= 0)
			})
		})
	}
}

// extremeText returns the index of the greatest string if sign is 1, and of the least if sign is -1. It rules out most
// strings by their first four bytes, without a full comparison.
func extremeText(views []vector.View, sign int) (best int) {
	flip, bound := uint32(sign>>1), uint32(0)
	for i := range views {
		if prefix := views[i].Prefix() ^ flip; prefix >= bound && sign*views[i].Compare(&views[best]) >= 0 {
			best, bound = i, prefix
		}
	}
	return best
}

func bindJoin(b *expr.Binding) (expr.Body, error) {
	replaces := len(b.Args) == 3
	var joined []byte
	return ifTyped(elementOf(b.Args[0]).Kind == vector.String, func(inv *expr.Invocation) error {
		inv.ExpectText()
		spans, elements, delimiters := spansOf(inv.Args[0]), inv.Args[0].Children[0], expr.Arg[vector.View](inv, 1)
		texts, replacements := columnOf[vector.View](elements), expr.Arg[vector.View](inv, len(inv.Args)-1)
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			span, delimiter := spans.At(row), delimiters.Ref(row).Bytes()
			joined = joined[:0]
			for i := span.Offset; i < span.Offset+span.Len; i++ {
				if !elements.IsNull(int(i)) {
					joined = append(append(joined, delimiter...), texts.at(i).Bytes()...)
				} else if replaces {
					joined = append(append(joined, delimiter...), replacements.Ref(row).Bytes()...)
				}
			}
			return joined[min(len(delimiter), len(joined)):], expr.OK
		})
	})
}
