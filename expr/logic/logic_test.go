package logic

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"accel/expr/exprtest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// AND, OR and the skipping of arguments are tested on random expression trees, in package expr.
func TestChoicesOfEveryType(t *testing.T) {
	truth := vector.Bool.Type()
	for _, typ := range vectortest.Types {
		exprtest.Case{
			Name: substrait.Case, Args: []vector.Type{truth, typ, truth, typ, typ}, Result: typ,
			Want: func(row []any) any {
				return row[cmp.Or(vector.Bit(row[0] == true), 3*vector.Bit(row[2] == true), 4)]
			},
		}.Check(t)
		exprtest.Case{Name: "coalesce", Args: []vector.Type{typ, typ, typ}, Result: typ, Want: func(row []any) any {
			for _, value := range row {
				if value != nil {
					return value
				}
			}
			return nil
		}}.Check(t)
		for name, null := range map[string]bool{"isnull": true, "isnotnull": false} {
			exprtest.Case{
				Name: name, Args: []vector.Type{typ}, Result: truth,
				Want: func(row []any) any { return (row[0] == nil) == null },
			}.Check(t)
		}
	}
}

func TestGetField(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	types := []vector.Type{vector.StructOf(vectortest.Types...)}
	for i, field := range vectortest.Types {
		call := exprtest.Call(substrait.GetField, field, substrait.Fields(types)[0],
			&substrait.Literal{Value: int32(i), Typ: vector.Int32.Type()})
		exprtest.Check(t, r, call, types, vectortest.RandomRows(r, types, 30), exprtest.Strict(func(row []any) any {
			return row[0].([]any)[i]
		}))
	}
}
