package collection

import (
	"strconv"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

func init() {
	elementAtFails := func(call *substrait.Call) bool { return expr.InANSI(call) || unlessSmall(1, 1)(call) }
	expr.Register(
		expr.Function{
			Name: "get_array_item", Signature: "array, integral -> any", Fails: expr.InANSI, Bind: bindItem(fromZero),
		},
		expr.Function{
			Name: "element_at", Signature: "array, int -> any", Fails: elementAtFails, Bind: bindItem(fromOne),
		},
		expr.Function{Name: "element_at", Signature: "map, any -> any", Bind: bindMapValue},
		expr.Function{Name: "get_map_value", Signature: "map, any -> any", Bind: bindMapValue},
		expr.Function{
			Name: "get_struct_field", Signature: "struct -> any", Nulls: expr.SeesNulls, Bind: bindStructField,
		},
		expr.Function{Name: "get_array_struct_fields", Signature: "array -> array", Bind: bindStructFields},
		expr.Function{Name: "size", Signature: "array|map -> int", Nulls: expr.SeesNulls, Bind: bindSize},
		expr.Function{Name: "map_keys", Signature: "map -> array", Bind: bindMapPart(0)},
		expr.Function{Name: "map_values", Signature: "map -> array", Bind: bindMapPart(1)},
		expr.Function{Name: "map_entries", Signature: "map -> array", Bind: bindMapEntries},
	)
	expr.DeclareOptions("mode", "get_array_item", "element_at")
	expr.DeclareOptions("ordinal", "get_struct_field", "get_array_struct_fields")
	expr.DeclareOptions("legacy_size_of_null", "size")
}

// indexing turns an index as written in SQL into an offset in an array of n elements.
type indexing func(index, n int32, mode substrait.Mode) (int32, expr.Outcome)

// fromZero is the indexing of array[i] (Spark's GetArrayItem).
func fromZero(index, n int32, mode substrait.Mode) (int32, expr.Outcome) {
	return index, expr.Outcome("INVALID_ARRAY_INDEX").InMode(mode).Unless(index >= 0 && index < n)
}

// fromOne is the indexing of element_at (Spark's ElementAt), where a negative index counts from the end.
func fromOne(index, n int32, mode substrait.Mode) (int32, expr.Outcome) {
	switch {
	case index > n || index < -n:
		return 0, expr.Outcome("INVALID_ARRAY_INDEX_IN_ELEMENT_AT").InMode(mode)
	case index < 0:
		return n + index, expr.OK
	}
	return index - 1, indexOfZero.Unless(index != 0)
}

func bindItem(locate indexing) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		extractor := newElementExtractor(b.Memory)
		return ifTyped(b.Typ.Equal(elementOf(b.Args[0])), func(inv *expr.Invocation) error {
			spans, indexes := spansOf(inv.Args[0]), expr.Arg[int64](inv, 1)
			return extractor.extract(inv, inv.Args[0].Children[0], func(row int32) (int32, expr.Outcome) {
				span := spans.At(row)
				offset, outcome := locate(int32(indexes.At(row)), span.Len, b.Mode)
				return span.Offset + offset, outcome
			})
		})
	}
}

func bindMapValue(b *expr.Binding) (expr.Body, error) {
	extractor, key := newElementExtractor(b.Memory), b.Args[1].Type()
	typed := order.Orderable(key) && b.Args[0].Type().Equal(vector.MapOf(key, b.Typ))
	return ifTyped(typed, func(inv *expr.Invocation) error {
		spans, search := spansOf(inv.Args[0]), searcher(inv.Args[0].Children[0], inv.Args[1])
		return extractor.extract(inv, inv.Args[0].Children[1], func(row int32) (int32, expr.Outcome) {
			entry := search(spans.At(row), row)
			return entry, expr.Null.Unless(entry >= 0)
		})
	})
}

// withElements returns a kernel whose result has its argument's offsets and lengths but other elements, as with
// map_keys. Nothing is copied.
func withElements(t vector.Type, elements func(arg *vector.Vector) *vector.Vector) expr.Kernel {
	var result vector.Vector
	children := make([]*vector.Vector, 1)
	return func(inv *expr.Invocation) error {
		result, children[0] = *inv.Args[0], elements(inv.Args[0])
		result.Type, result.Children, inv.Result = t, children, &result
		return nil
	}
}

// ordinalIn returns the call's option "ordinal", and whether t is a struct whose field at that index has the type
// wanted.
func ordinalIn(b *expr.Binding, t, wanted vector.Type) (int, bool) {
	i, err := strconv.Atoi(b.Options["ordinal"])
	return i, err == nil && t.Kind == vector.Struct && i >= 0 && i < len(t.Children) && t.Children[i].Equal(wanted)
}

func bindStructField(b *expr.Binding) (expr.Body, error) {
	i, typed := ordinalIn(b, b.Args[0].Type(), b.Typ)
	if !typed {
		return nil, expr.ErrTypes
	}
	index := &substrait.Literal{Value: int32(i), Typ: vector.Int32.Type()}
	return b.Alias(&substrait.Call{Name: substrait.GetField, Args: []substrait.Expr{b.Args[0], index}, Typ: b.Typ})
}

func bindStructFields(b *expr.Binding) (expr.Body, error) {
	t := elementOf(b.Args[0])
	i, typed := ordinalIn(b, t, b.Typ.Children[0])
	flat := vector.NewBuilder(b.Memory, t)
	return ifTyped(typed, withElements(b.Typ, func(arg *vector.Vector) *vector.Vector {
		structs := arg.Children[0]
		return flat.Flatten(structs, vector.All(structs.Len)).Children[i]
	}))
}

func bindMapPart(i int) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		return ifTyped(b.Typ.Children[0].Equal(b.Args[0].Type().Children[i]),
			withElements(b.Typ, func(arg *vector.Vector) *vector.Vector { return arg.Children[i] }))
	}
}

func bindMapEntries(b *expr.Binding) (expr.Body, error) {
	entries := vector.Vector{Type: b.Typ.Children[0]}
	return ifTyped(entries.Type.Equal(vector.StructOf(b.Args[0].Type().Children...)),
		withElements(b.Typ, func(arg *vector.Vector) *vector.Vector {
			entries.Len, entries.Children = arg.Children[0].Len, arg.Children
			return &entries
		}))
}

// bindSize follows Spark's Size, which gives -1 for null if the legacy behavior is on.
func bindSize(b *expr.Binding) (expr.Body, error) {
	ofNull := expr.Null.Unless(b.Options["legacy_size_of_null"] == "true")
	return expr.Kernel(func(inv *expr.Invocation) error {
		spans := spansOf(inv.Args[0])
		return expr.EachRow(inv, func(row int32) (int32, expr.Outcome) {
			if inv.Args[0].IsNull(int(row)) {
				return -1, ofNull
			}
			return spans.At(row).Len, expr.OK
		})
	}), nil
}
