package text

import (
	"slices"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

const invalidIndex expr.Outcome = "INVALID_ARRAY_INDEX"

func init() {
	expr.Register(
		expr.Function{
			Name: "concat_ws", Signature: "string, string|array... -> string", Nulls: expr.SeesNulls,
			Bind: bindConcatWs,
		},
		expr.Function{
			Name: "elt", Signature: "int, T:string|binary... -> T", Nulls: expr.SeesNulls, Fails: expr.InANSI,
			Bind: bindElt,
		},
	)
	expr.DeclareOptions("mode", "elt")
}

// textAt returns one row's string from a vector in any encoding (vector.Form), and false if the row is null.
func textAt(v *vector.Vector, row int32) (s []byte, present bool) {
	switch {
	case v.IsNull(int(row)):
		return nil, false
	case v.Form == vector.Constant:
		row = 0
	case v.Form == vector.Dictionary:
		v, row = v.Dict, vector.Values[int32](v)[row]
	}
	return vector.Values[vector.View](v)[row].Bytes(), true
}

func bindConcatWs(b *expr.Binding) (expr.Body, error) {
	if slices.ContainsFunc(b.Args, func(arg substrait.Expr) bool {
		return arg.Type().Nested() && arg.Type().Children[0].Kind != vector.String
	}) {
		return nil, expr.ErrTypes
	}
	var out []byte
	spans := make([]expr.Operand[vector.Span], len(b.Args))
	return expr.Kernel(func(inv *expr.Invocation) error {
		inv.ExpectText()
		for i, arg := range inv.Args {
			if arg.Type.Kind == vector.List {
				spans[i] = expr.Arg[vector.Span](inv, i)
			}
		}
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			separator, present := textAt(inv.Args[0], row)
			if !present {
				return nil, expr.Null
			}
			out = out[:0]
			for i := 1; i < len(inv.Args); i++ {
				texts, span := inv.Args[i], vector.Span{Offset: row, Len: 1}
				if texts.Type.Kind == vector.List {
					if texts.IsNull(int(row)) {
						continue
					}
					texts, span = texts.Children[0], spans[i].At(row)
				}
				for j := range span.Len {
					if s, present := textAt(texts, span.Offset+j); present {
						out = append(append(out, separator...), s...)
					}
				}
			}
			return out[min(len(separator), len(out)):], expr.OK
		})
	}), nil
}

func bindElt(b *expr.Binding) (expr.Body, error) {
	// Spark's Elt evaluates only the chosen argument. An argument that can fail is therefore wrapped in a CASE, so that
	// it sees only the rows that choose it.
	for i := 1; i < len(b.Args); i++ {
		if b.CanFail(b.Args[i]) {
			number := &substrait.Literal{Value: int32(i), Typ: vector.Int32.Type()}
			chosen := &substrait.Call{Name: "equal", Args: []substrait.Expr{b.Args[0], number}, Typ: vector.Bool.Type()}
			b.Inputs[i] = &substrait.Call{
				Name: substrait.Case, Args: []substrait.Expr{chosen, b.Args[i], &substrait.Literal{Typ: b.Typ}},
				Typ: b.Typ,
			}
		}
	}
	outOfRange := invalidIndex.InMode(b.Mode)
	return expr.Kernel(func(inv *expr.Invocation) error {
		numbers := expr.Arg[int32](inv, 0)
		return expr.EachRow(inv, func(row int32) ([]byte, expr.Outcome) {
			n := int(numbers.At(row))
			switch {
			case inv.Args[0].IsNull(int(row)):
				return nil, expr.Null
			case n < 1 || n >= len(inv.Args):
				return nil, outOfRange
			}
			s, present := textAt(inv.Args[n], row)
			return s, expr.Null.Unless(present)
		})
	}), nil
}
