package logic

import (
	"errors"
	"math"
	"strconv"

	"accel/expr"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		expr.Function{Name: "nanvl", Signature: "T:floating, T -> T", Nulls: expr.Conditional, Bind: bindNaNvl},
		expr.Function{
			Name: "at_least_n_non_nulls", Signature: "any... -> boolean", Nulls: expr.SeesNulls, Bind: bindAtLeast,
		},
	)
	expr.DeclareOptions("n", "at_least_n_non_nulls")
}

func bindNaNvl(b *expr.Binding) (expr.Body, error) {
	if b.Volatile(b.Args[0]) {
		return nil, errors.New("its first argument is nondeterministic, and Accel would have to evaluate it twice")
	}
	isNaN := &substrait.Call{Name: "isnan", Args: b.Args[:1], Typ: vector.Bool.Type()}
	return b.Alias(&substrait.Call{
		Name: substrait.Case, Args: []substrait.Expr{isNaN, b.Args[1], b.Args[0]}, Typ: b.Typ,
	})
}

// bindAtLeast binds Spark's AtLeastNNonNulls, which DataFrame.na.drop uses. It is true if at least n arguments are
// neither null nor NaN, where n is the call's option "n".
func bindAtLeast(b *expr.Binding) (expr.Body, error) {
	n, err := strconv.Atoi(b.Options["n"])
	if err != nil {
		return nil, errors.New("the plan does not say how many non-null values it requires")
	}
	var counts []int32
	present := b.NewSelectionBuffer()
	return expr.Selector(func(inv *expr.Invocation, out []int32) []int32 {
		counts = memory.Resize(b.Memory, counts, inv.Rows.N)
		clear(counts)
		for i, arg := range inv.Args {
			switch rows := present.NonNull(inv.Rows, arg).Positions(); arg.Type.Kind {
			case vector.Float32:
				countNumbers(counts, expr.Arg[float32](inv, i), rows)
			case vector.Float64:
				countNumbers(counts, expr.Arg[float64](inv, i), rows)
			default:
				for _, row := range rows {
					counts[row]++
				}
			}
		}
		return expr.Where(inv, out, func(row int32) bool { return int(counts[row]) >= n })
	}), nil
}

func countNumbers[T expr.Float](counts []int32, values expr.Operand[T], rows []int32) {
	for _, row := range rows {
		counts[row] += int32(vector.Bit(!math.IsNaN(float64(values.At(row)))))
	}
}
