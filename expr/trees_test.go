package expr_test

import (
	"math/rand/v2"
	"testing"

	"accel/expr/exprtest"
	_ "accel/expr/functions"
	"accel/substrait"
	"accel/vector"
)

var long, truth = vector.Int64.Type(), vector.Bool.Type()

// exprGenerator makes random expressions over small bigints, which often share subexpressions. The only error that they
// can raise is a division by zero.
type exprGenerator struct {
	r    *rand.Rand
	made map[vector.Kind][]substrait.Expr
}

var columns = []vector.Type{long, long, long, truth}

func (f *exprGenerator) value(t vector.Type) any {
	switch {
	case f.r.IntN(6) == 0:
		return nil
	case t.Kind == vector.Bool:
		return f.r.IntN(2) == 0
	}
	return int64(f.r.IntN(6) - 2)
}

func (f *exprGenerator) generate(t vector.Type, depth int) substrait.Expr {
	switch made := f.made[t.Kind]; {
	case len(made) > 0 && f.r.IntN(4) == 0:
		return made[f.r.IntN(len(made))]
	case depth == 0 && f.r.IntN(4) == 0:
		return &substrait.Literal{Value: f.value(t), Typ: t}
	case depth == 0 && t.Kind == vector.Bool:
		return &substrait.Field{Index: 3, Typ: t}
	case depth == 0:
		return &substrait.Field{Index: f.r.IntN(3), Typ: t}
	}
	shapes := map[vector.Kind][]string{
		vector.Int64: {"add", "div", "div", "case", "coalesce"},
		vector.Bool:  {"and", "or", "not", "less", "less", "isnull", "in", "case"},
	}[t.Kind]
	call := exprtest.Call(shapes[f.r.IntN(len(shapes))], t)
	if call.Name == "div" && f.r.IntN(3) == 0 {
		call.Mode = substrait.Legacy
	}
	args, special := map[string][]vector.Type{
		"case": {truth, t, truth, t, t}, "not": {t}, "less": {long, long}, "isnull": {long}, "in": {long, long, long},
	}[call.Name]
	if !special {
		args = []vector.Type{t, t}
	}
	for _, arg := range args {
		call.Args = append(call.Args, f.generate(arg, max(depth-1-f.r.IntN(2), 0)))
	}
	f.made[t.Kind] = append(f.made[t.Kind], call)
	return call
}

// interpret evaluates one row in the same order as Spark's generated code. On an error it panics with exprtest.Raises.
func interpret(e substrait.Expr, row []any) any {
	switch e := e.(type) {
	case *substrait.Field:
		return row[e.Index]
	case *substrait.Literal:
		return e.Value
	}
	call := e.(*substrait.Call)
	arg := func(i int) any { return interpret(call.Args[i], row) }
	switch call.Name {
	case "case":
		for i := 0; i < len(call.Args)-1; i += 2 {
			if arg(i) == true {
				return arg(i + 1)
			}
		}
		return arg(len(call.Args) - 1)
	case "coalesce":
		if first := arg(0); first != nil {
			return first
		}
		return arg(1)
	case "isnull":
		return arg(0) == nil
	case "and", "or":
		return either(call.Name == "or", arg)
	case "div":
		return divide(call.Mode, arg)
	}
	x := arg(0)
	switch {
	case x == nil:
		return nil
	case call.Name == "not":
		return x == false
	case call.Name == "in":
		return either(true, func(i int) any {
			if y := arg(i + 1); y != nil {
				return x == y
			}
			return nil
		})
	}
	switch y := arg(1); {
	case y == nil:
		return nil
	case call.Name == "less":
		return x.(int64) < y.(int64)
	default:
		return x.(int64) + y.(int64)
	}
}

func either(decisive bool, arg func(int) any) any {
	x := arg(0)
	if x == decisive {
		return x
	}
	if y := arg(1); y != !decisive {
		return y
	}
	return x
}

func divide(mode substrait.Mode, arg func(int) any) any {
	y := arg(1)
	if y == nil || y == int64(0) && mode != substrait.ANSI {
		return nil
	}
	x := arg(0)
	switch {
	case x == nil:
		return nil
	case y == int64(0):
		panic(exprtest.Raises("DIVIDE_BY_ZERO"))
	}
	return x.(int64) / y.(int64)
}

func TestRandomTreesFailExactlyWhereSparkDoes(t *testing.T) {
	for seed := range uint64(3000) {
		f := exprGenerator{rand.New(rand.NewPCG(seed, 9)), map[vector.Kind][]substrait.Expr{}}
		e, rows := f.generate(columns[2+seed%2], 4), make([][]any, 1+f.r.IntN(24))
		for i := range rows {
			for _, typ := range columns {
				rows[i] = append(rows[i], f.value(typ))
			}
		}
		exprtest.Check(t, f.r, e, columns, rows, func(row []any) (result any) {
			defer func() {
				if raised := recover(); raised != nil {
					result = raised.(exprtest.Raises)
				}
			}()
			return interpret(e, row)
		})
	}
}
