package cast

import (
	"errors"
	"slices"
	"sort"

	"accel/expr"
	"accel/fault"
	"accel/substrait"
	"accel/vector"
)

var nestedCasts = []expr.Function{
	bound("array -> array", partsFail, bindNested),
	bound("map -> map", partsFail, bindNested),
	bound("struct -> struct", partsFail, bindNested),
}

// partsOf returns the inner casts of a nested cast: that of an array's elements, those of a map's keys and values, or
// those of a struct's fields.
func partsOf(call *substrait.Call) (parts []*substrait.Call) {
	from, to := call.Args[0].Type().Children, call.Typ.Children
	for i := range min(len(from), len(to)) {
		parts = append(parts, &substrait.Call{
			Name: call.Name, Args: substrait.Fields(from[i : i+1]), Typ: to[i], Mode: call.Mode, Options: call.Options,
		})
	}
	return parts
}

func partsFail(call *substrait.Call) bool {
	return slices.ContainsFunc(partsOf(call), func(part *substrait.Call) bool { return expr.CanFail(part) })
}

// nested casts arrays, maps or structs by casting each of their child vectors.
type nested struct {
	parts []*expr.ElementCall
	flat  *vector.Builder
	// cast is the result. It has the offsets and lengths of the flattened input (the field flat), and its children are
	// the converted elements or fields.
	cast   vector.Vector
	unsure []int32
}

func bindNested(b *expr.Binding) (expr.Body, error) {
	from, to := b.Args[0].Type(), b.Typ
	if len(from.Children) != len(to.Children) {
		return nil, expr.ErrTypes
	}
	if to.Kind == vector.Map && b.Mode != substrait.ANSI && !from.Children[0].Equal(to.Children[0]) &&
		!keepsKeys(from.Children[0], to.Children[0]) {
		return nil, errors.New("outside ANSI mode a map key that cannot be converted would become null")
	}
	n := &nested{flat: vector.NewBuilder(b.Memory, from), cast: vector.Vector{Type: to}}
	for _, call := range partsOf(b.Call) {
		part, err := b.BindElementCall(call)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, part)
	}
	return expr.Kernel(n.kernel), nil
}

// keepsKeys reports whether casting a map key can never give null. That holds for casts that cannot fail in ANSI mode,
// apart from casts of a date, since Spark's Cast turns a date into a null number or boolean.
func keepsKeys(from, to vector.Type) bool {
	strict := &substrait.Call{Name: "cast", Args: substrait.Fields([]vector.Type{from}), Typ: to, Mode: substrait.ANSI}
	return !expr.CanFail(strict) && (from.Kind != vector.Date || to.Kind == vector.String)
}

func (n *nested) kernel(inv *expr.Invocation) error {
	rows := inv.Rows.Positions()
	values := n.flat.Compact(inv.Args[0], rows)
	inv.Out.Reset(inv.Rows.N)
	n.cast.Len, n.cast.Data, n.cast.Children, n.unsure = values.Len, values.Data, n.cast.Children[:0], n.unsure[:0]
	for i, part := range n.parts {
		child, unsure, err := part.Apply(values.Children[i])
		if failure := (*fault.Query)(nil); errors.As(err, &failure) {
			return inv.Report(rows[owner(values, failure.Row)], expr.Outcome(failure.Condition))
		} else if err != nil {
			return err
		}
		for _, element := range unsure {
			n.unsure = append(n.unsure, rows[owner(values, element)])
		}
		n.cast.Children = append(n.cast.Children, child)
	}
	inv.Out.Copy(rows, &n.cast, vector.Iota(len(rows)))
	slices.Sort(n.unsure)
	for _, row := range slices.Compact(n.unsure) {
		if err := inv.Report(row, expr.Unsure); err != nil {
			return err
		}
	}
	return nil
}

// owner returns the row of v that holds a given row of v's child vectors. v must be compact, which means that its
// elements are stored in row order with no gaps.
func owner(v *vector.Vector, element int32) int {
	if v.Type.Kind == vector.Struct {
		return int(element)
	}
	spans := vector.Values[vector.Span](v)
	return sort.Search(v.Len, func(row int) bool { return spans[row].Offset+spans[row].Len > element })
}
