package comparison

import (
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"accel/expr/exprtest"
	_ "accel/expr/logic"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
	"accel/vector/vectortest"
)

var truth = vector.Bool.Type()

func orderedTypes() []vector.Type {
	types := append(slices.Clone(vectortest.Types), vector.ListOf(vector.Float64.Type()),
		vector.StructOf(vector.Int8.Type(), vector.Float32.Type()))
	return slices.DeleteFunc(types, func(t vector.Type) bool { return t.Kind == vector.Map })
}

func orderBoxed(x, y any) int {
	if x == nil || y == nil {
		return vector.Bit(y == nil) - vector.Bit(x == nil)
	}
	switch x := x.(type) {
	case []any:
		return slices.CompareFunc(x, y.([]any), orderBoxed)
	case string:
		return cmp.Compare(x, y.(string))
	case float32, float64:
		// Go's cmp.Compare puts NaN first and Spark puts it last. Negating and swapping the values moves only the NaN.
		return cmp.Compare(-reflect.ValueOf(y).Float(), -reflect.ValueOf(x).Float())
	}
	return exprtest.Exact(x, truth).Cmp(exprtest.Exact(y, truth))
}

func TestOperators(t *testing.T) {
	for _, typ := range orderedTypes() {
		args := []vector.Type{typ, typ}
		for name, orders := range map[string][]int{
			"equal": {0}, "less": {-1}, "less_or_equal": {-1, 0}, "greater": {1}, "greater_or_equal": {0, 1},
		} {
			exprtest.Case{Name: name, Args: args, Result: truth, Want: exprtest.Strict(func(row []any) any {
				return slices.Contains(orders, orderBoxed(row[0], row[1]))
			})}.Check(t)
		}
		exprtest.Case{Name: "equal_null_safe", Args: args, Result: truth, Want: func(row []any) any {
			return orderBoxed(row[0], row[1]) == 0
		}}.Check(t)
		for name, extreme := range map[string]func([]any, func(x, y any) int) any{
			"greatest": slices.MaxFunc[[]any], "least": slices.MinFunc[[]any],
		} {
			exprtest.Case{Name: name, Args: append(args, typ), Result: typ, Want: func(row []any) any {
				if present := slices.DeleteFunc(slices.Clone(row), isNull); len(present) > 0 {
					return extreme(present, orderBoxed)
				}
				return nil
			}}.Check(t)
		}
	}
}

func isNull(x any) bool { return x == nil }

func in(value any, candidates []any) any {
	switch {
	case value == nil:
		return nil
	case slices.ContainsFunc(candidates, func(x any) bool { return orderBoxed(value, x) == 0 }):
		return true
	case slices.ContainsFunc(candidates, isNull):
		return nil
	}
	return false
}

func TestIn(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, typ := range orderedTypes() {
		types := []vector.Type{typ}
		exprtest.Case{
			Name: substrait.In, Args: slices.Repeat(types, 3), Result: truth,
			Want: func(row []any) any { return in(row[0], row[1:]) },
		}.Check(t)
		for range 12 {
			candidates := vectortest.Column(vectortest.RandomRows(r, types, 1+r.IntN(3*maxScanned)), 0)
			call := exprtest.Call(substrait.In, truth, substrait.Fields(types)...)
			for _, candidate := range candidates {
				call.Args = append(call.Args, &substrait.Literal{Value: candidate, Typ: typ})
			}
			exprtest.Check(t, r, call, types, vectortest.RandomRows(r, types, 60), func(row []any) any {
				return in(row[0], candidates)
			})
		}
	}
}

func TestNaN(t *testing.T) {
	doubles := []vector.Type{vector.Float64.Type()}
	exprtest.Case{Name: "isnan", Args: doubles, Result: truth, Want: func(row []any) any {
		return row[0] != nil && math.IsNaN(row[0].(float64))
	}}.Check(t)
	exprtest.Case{
		Name: "normalize_nan_and_zero", Args: doubles, Result: doubles[0],
		Want: exprtest.Strict(func(row []any) any {
			return row[0].(float64) + 0
		}),
	}.Check(t)
	if bits := math.Float64bits(order.NormalizeFloat(math.NaN())); bits != 0x7ff8000000000000 {
		t.Errorf("a normal NaN has the bits %x", bits)
	}
}
