package comparison

import (
	"errors"
	"math"
	"reflect"
	"slices"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
	"accel/vector/order"
)

// maxScanned is the longest IN list that is searched linearly. A longer list uses a hash set.
const maxScanned = 8

func init() {
	expr.Register(expr.Function{
		Name: substrait.In, Signature: "T:any, T, T... -> boolean", Nulls: expr.Conditional, Bind: bindIn,
	})
}

func bindIn(b *expr.Binding) (expr.Body, error) {
	value, candidates := b.Args[0], b.Args[1:]
	if set, ok := candidates[0].(*substrait.Set); ok {
		// An argument after the set stands for a NULL in the IN list, which makes the result null for a value that is
		// not in the set.
		if len(candidates) > 1 {
			return b.Alias(boolean("or", boolean(substrait.In, value, set), unknown))
		}
		b.Inputs = b.Inputs[:1]
		return set.Index(func() any { return inLiterals(set.Typ, set.Values) }).(expr.Selector), nil
	}
	var literals []any
	present := []substrait.Expr{value}
	for _, candidate := range candidates {
		literal, ok := candidate.(*substrait.Literal)
		if !ok || literal.Typ.Nested() {
			return bindEqualities(b)
		}
		if literal.Value != nil {
			literals, present = append(literals, literal.Value), append(present, literal)
		}
	}
	switch len(literals) {
	case 0:
		return bindEqualities(b)
	case len(candidates):
		b.Inputs = b.Inputs[:1]
		return inLiterals(value.Type(), literals), nil
	}
	return b.Alias(boolean("or", boolean(substrait.In, present...), unknown))
}

var unknown = &substrait.Literal{Typ: vector.Bool.Type()}

func boolean(name string, args ...substrait.Expr) substrait.Expr {
	return &substrait.Call{Name: name, Args: args, Typ: vector.Bool.Type()}
}

// bindEqualities rewrites IN as a chain of equalities. Like Spark's In, it evaluates no candidate if the value is null,
// and no further candidate after a match.
func bindEqualities(b *expr.Binding) (expr.Body, error) {
	value := b.Args[0]
	if b.Volatile(value) {
		return nil, errors.New("the tested value is nondeterministic, and Accel would have to evaluate it twice")
	}
	var equalities []substrait.Expr
	for _, candidate := range b.Args[1:] {
		equalities = append(equalities, boolean("equal", value, candidate))
	}
	return b.Alias(boolean(substrait.Case, boolean("isnull", value), unknown, boolean("or", equalities...)))
}

// inLiterals returns a selector for the rows whose value is among the literals. The selector is immutable, so the tasks
// of a stage can share the one for a long IN list.
func inLiterals(t vector.Type, literals []any) expr.Selector {
	switch t.Layout() {
	case vector.LayoutView:
		return members(literals, func(x any) string { return x.(string) }, (*vector.View).Text)
	case vector.LayoutInt128:
		return members(literals, func(x any) vector.Int128 { return x.(vector.Int128) },
			func(x *vector.Int128) vector.Int128 { return *x })
	case vector.LayoutFloat32:
		return floatMembers[float32](literals)
	case vector.LayoutFloat64:
		return floatMembers[float64](literals)
	}
	return members(literals, func(x any) int64 {
		if flag, ok := x.(bool); ok {
			return int64(vector.Bit(flag))
		}
		return reflect.ValueOf(x).Int()
	}, func(x *int64) int64 { return *x })
}

func floatMembers[T expr.Float](literals []any) expr.Selector {
	bits := func(x T) uint64 { return math.Float64bits(order.NormalizeFloat(float64(x))) }
	return members(literals, func(x any) uint64 { return bits(x.(T)) }, func(x *T) uint64 { return bits(*x) })
}

// members returns a selector for the rows whose value is one of the literals. The functions keyOf and keyOfLiteral
// convert both to a Go type that == can compare.
func members[T any, K comparable](literals []any, keyOfLiteral func(any) K, keyOf func(*T) K) expr.Selector {
	keys, set := make([]K, len(literals)), make(map[K]bool, len(literals))
	for i, literal := range literals {
		keys[i] = keyOfLiteral(literal)
		set[keys[i]] = true
	}
	return func(inv *expr.Invocation, out []int32) []int32 {
		values := expr.Arg[T](inv, 0)
		if len(keys) <= maxScanned {
			return expr.Where(inv, out, func(row int32) bool { return slices.Contains(keys, keyOf(values.Ref(row))) })
		}
		return expr.Where(inv, out, func(row int32) bool { return set[keyOf(values.Ref(row))] })
	}
}
