package collection_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"accel/expr/exprtest"
	_ "accel/expr/functions"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

var (
	integer = vector.Int32.Type()
	text    = vector.String.Type()
	// elements has one element type for each code path that compares or copies elements.
	elements = []vector.Type{
		integer, text, vector.DecimalOf(30, 2), vector.StructOf(text, integer), vector.ListOf(text),
	}
)

func holds(array []any, x any) bool {
	return slices.ContainsFunc(array, func(y any) bool { return fmt.Sprintf("%#v", x) == fmt.Sprintf("%#v", y) })
}

func distinctWhere(array []any, keep func(any) bool) any {
	kept := []any{}
	for _, x := range array {
		if keep(x) && !holds(kept, x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// arrayPairs returns pairs of arrays with many duplicates. Their lengths fall on both sides of mostPairwise, so that
// both algorithms for finding duplicates run.
func arrayPairs(r *rand.Rand, t vector.Type) (rows [][]any) {
	values := vectortest.RandomRows(r, []vector.Type{t}, 12)
	array := func() any {
		picked := make([]any, r.IntN(5)*r.IntN(9))
		for i := range picked {
			picked[i] = values[r.IntN(len(values))][0]
		}
		return picked
	}
	for range 10 {
		rows = append(rows, []any{array(), array()})
	}
	return append(rows, []any{nil, array()}, []any{array(), nil})
}

func TestPairsOfArrays(t *testing.T) {
	references := map[string]func(a, b []any) any{
		"concat": func(a, b []any) any { return append(append([]any{}, a...), b...) },
		"array_union": func(a, b []any) any {
			return distinctWhere(slices.Concat(a, b), func(any) bool { return true })
		},
		"array_intersect": func(a, b []any) any { return distinctWhere(a, func(x any) bool { return holds(b, x) }) },
		"array_except":    func(a, b []any) any { return distinctWhere(a, func(x any) bool { return !holds(b, x) }) },
	}
	for _, element := range elements {
		array, rows := vector.ListOf(element), arrayPairs(rand.New(rand.NewPCG(1, 2)), element)
		for name, reference := range references {
			want := exprtest.Strict(func(row []any) any { return reference(row[0].([]any), row[1].([]any)) })
			exprtest.Case{Name: name, Args: []vector.Type{array, array}, Result: array, Rows: rows, Want: want}.Check(t)
		}
	}
}

func lambda(body substrait.Expr) substrait.Expr {
	return exprtest.Call(substrait.Lambda, body.Type(), body)
}

// TestLambdas runs on every form of the array and of a column that the body reads.
func TestLambdas(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, element := range elements {
		array, pair := vector.ListOf(element), vector.ListOf(element)
		types := []vector.Type{array, element}
		columns, x := substrait.Fields(types), &substrait.Parameter{Typ: element}
		state, second := &substrait.Parameter{Typ: array}, &substrait.Parameter{Index: 1, Typ: element}
		withOuter := lambda(exprtest.Call("array", pair, x, columns[1]))
		prepend := lambda(exprtest.Call("concat", array, exprtest.Call("array", array, second), state))
		present := lambda(exprtest.Call("isnotnull", vector.Bool.Type(), x))
		start := exprtest.Call("array", array, columns[1])
		reversed := exprtest.Call("aggregate", array, columns[0], start, prepend, lambda(state))
		for call, reference := range map[*substrait.Call]func(array []any, outer any) any{
			exprtest.Call("transform", vector.ListOf(pair), columns[0], withOuter): func(array []any, outer any) any {
				pairs := []any{}
				for _, x := range array {
					pairs = append(pairs, []any{x, outer})
				}
				return pairs
			},
			exprtest.Call("filter", array, columns[0], present): func(array []any, _ any) any {
				return slices.DeleteFunc(append([]any{}, array...), func(x any) bool { return x == nil })
			},
			exprtest.Call("forall", vector.Bool.Type(), columns[0], present): func(array []any, _ any) any {
				return !holds(array, nil)
			},
			reversed: func(array []any, outer any) any {
				all := append([]any{outer}, array...)
				slices.Reverse(all)
				return all
			},
		} {
			for range 10 {
				exprtest.Check(t, r, call, types, vectortest.RandomRows(r, types, 30), func(row []any) any {
					if row[0] == nil {
						return nil
					}
					return reference(row[0].([]any), row[1])
				})
			}
		}
	}
}

func TestLambdaKeepsOuterColumnsVisible(t *testing.T) {
	array := vector.ListOf(integer)
	body := exprtest.Call("add", integer, &substrait.Parameter{Typ: integer}, &substrait.Field{Index: 1, Typ: integer})
	call := exprtest.Call("transform", array, &substrait.Field{Typ: array}, lambda(body))
	moved := substrait.ReplaceFields(call, func(f *substrait.Field) substrait.Expr {
		return &substrait.Field{Index: f.Index + 2, Typ: f.Typ}
	})
	used := make([]bool, 4)
	if substrait.MarkColumns(used, moved); !slices.Equal(used, []bool{false, false, true, true}) {
		t.Errorf("%s reads the columns %v", moved, used)
	}
}
