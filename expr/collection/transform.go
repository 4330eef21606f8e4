package collection

import (
	"accel/expr"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "transform", Signature: "array, any -> array", Nulls: expr.Conditional, Bind: bindTransform,
		},
		expr.Function{
			Name: "transform_values", Signature: "map, any -> map", Nulls: expr.Conditional, Bind: bindTransform,
		},
		expr.Function{Name: "filter", Signature: "T:array, boolean -> T", Nulls: expr.Conditional, Bind: bindFilter},
		expr.Function{Name: "map_filter", Signature: "T:map, boolean -> T", Nulls: expr.Conditional, Bind: bindFilter},
		expr.Function{
			Name: "zip_with", Signature: "array, array, any -> array", Nulls: expr.Conditional, Bind: bindZipWith,
		},
	)
}

// mapping applies the lambda in a call's second argument to each array element and its index, or to each map key and
// its value.
type mapping struct {
	*elementList
	lambda  *lambda
	indexes *vector.Builder
}

func newMapping(b *expr.Binding) (_ *mapping, err error) {
	m, parameters := &mapping{elementList: newElementList(b)}, b.Args[0].Type().Children
	if len(parameters) == 1 {
		m.indexes = vector.NewBuilder(b.Memory, vector.Int32.Type())
		parameters = []vector.Type{parameters[0], m.indexes.Type}
	}
	m.lambda, err = compileLambda(b, 1, parameters...)
	return m, err
}

// apply returns a vector with the lambda's value for every element, and sets results[row] to the range of that vector
// that belongs to the row.
func (m *mapping) apply(
	batch *vector.Batch, rows vector.Rows, collection *vector.Vector, results []vector.Span,
) (*vector.Vector, error) {
	m.reset()
	spans := spansOf(collection)
	for _, row := range rows.Positions() {
		results[row] = vector.Span{Offset: int32(len(m.from.items)), Len: spans.At(row).Len}
		m.add(row, spans.At(row))
	}
	if m.indexes == nil {
		return m.lambda.apply(batch, m.owners.items, m.part(collection, 0), m.part(collection, 1))
	}
	indexes := vector.Values[int32](m.indexes.Reset(len(m.owners.items)))
	for i, row := range m.owners.items {
		indexes[i] = int32(i) - results[row].Offset
	}
	return m.lambda.apply(batch, m.owners.items, m.part(collection, 0), &m.indexes.Vector)
}

func bindTransform(b *expr.Binding) (expr.Body, error) {
	last := len(b.Typ.Children) - 1
	if !b.Typ.Children[last].Equal(b.Args[1].Type()) || last > 0 && !b.Typ.Children[0].Equal(elementOf(b.Args[0])) {
		return nil, expr.ErrTypes
	}
	m, err := newMapping(b)
	if err != nil {
		return nil, err
	}
	run := func(out *vector.Builder, batch *vector.Batch, rows vector.Rows, args []*vector.Vector) (err error) {
		// transform_values keeps the map's keys. For an array, the next line overwrites this child.
		out.Children[0] = &m.parts[0].Vector
		out.Children[last], err = m.apply(batch, rows, args[0], vector.Values[vector.Span](&out.Vector))
		return err
	}
	return higherOrder(b, 1, run)
}

func bindFilter(b *expr.Binding) (expr.Body, error) {
	m, err := newMapping(b)
	if err != nil {
		return nil, err
	}
	run := func(out *vector.Builder, batch *vector.Batch, rows vector.Rows, args []*vector.Vector) error {
		spans := vector.Values[vector.Span](&out.Vector)
		tests, err := m.apply(batch, rows, args[0], spans)
		if err != nil {
			return err
		}
		passed, from, n := columnOf[bool](tests), m.from.items, int32(0)
		for _, row := range rows.Positions() {
			span, start := spans[row], n
			for i := span.Offset; i < span.Offset+span.Len; i++ {
				from[n] = from[i]
				n += int32(vector.Bit(!tests.IsNull(int(i)) && *passed.at(i)))
			}
			spans[row] = vector.Span{Offset: start, Len: n - start}
		}
		for i, child := range args[0].Children {
			out.Child(i).Gather(child, from[:n])
		}
		return nil
	}
	return higherOrder(b, 1, run)
}

func bindZipWith(b *expr.Binding) (expr.Body, error) {
	if !b.Typ.Children[0].Equal(b.Args[2].Type()) {
		return nil, expr.ErrTypes
	}
	parameters := []vector.Type{elementOf(b.Args[0]), elementOf(b.Args[1])}
	combine, err := compileLambda(b, 2, parameters...)
	if err != nil {
		return nil, err
	}
	z, sides, owners := newZipper(b.Memory, 2), vector.NewBuilders(b.Memory, parameters), positions{mem: b.Memory}
	run := func(out *vector.Builder, batch *vector.Batch, rows vector.Rows, args []*vector.Vector) (err error) {
		spans := vector.Values[vector.Span](&out.Vector)
		z.zip(rows, args, spans)
		owners.reset()
		for _, row := range rows.Positions() {
			for range spans[row].Len {
				owners.add(row)
			}
		}
		left, right := z[0].build(sides[0], args[0].Children[0]), z[1].build(sides[1], args[1].Children[0])
		out.Children[0], err = combine.apply(batch, owners.items, left, right)
		return err
	}
	return higherOrder(b, 2, run)
}
