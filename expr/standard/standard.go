// Package standard implements those of Substrait's standard functions that no Spark function matches. They serve plans
// that arrive over Flight. Package substrait/standard generates the calls, and passes options under Substrait's names
// for them.
package standard

import (
	"errors"
	"fmt"
	"math"

	"accel/expr"
	"accel/expr/maths/strict"
	"accel/substrait"
	"accel/vector"
)

const (
	divideByZero expr.Outcome = "DIVIDE_BY_ZERO"
	domainError  expr.Outcome = "ARGUMENT_OUT_OF_DOMAIN"
	manyRows     expr.Outcome = "SCALAR_SUBQUERY_TOO_MANY_ROWS"
)

func init() {
	const integers, doubles = "T:integral, T -> T", "double, double -> double"
	declare("divide", integers, expr.Always, divideIntegers)
	declare("modulus", integers, expr.Always, modulusOfIntegers)
	declare("divide", doubles, asksForErrors, ofDoubles(func(x, y float64) float64 { return x / y }))
	declare("modulus", doubles, asksForErrors, ofDoubles(math.Mod))
	declare("power", doubles, asksForErrors, ofDoubles(strict.Pow))
	declare("atan2", doubles, nil, ofDoubles(strict.Atan2))
	declare("elementary", "double -> double", asksForErrors, elementary)
	declare("power", "bigint, bigint -> bigint", expr.Always, fixed(expr.CheckedBinary(power)))
	declare("factorial", "decimal -> decimal", expr.Always, fixed(expr.CheckedUnary(factorial)))
	for name, op := range map[string]func(x, y uint64) uint64{
		"and": func(x, y uint64) uint64 { return x & y },
		"or":  func(x, y uint64) uint64 { return x | y },
		"xor": func(x, y uint64) uint64 { return x ^ y },
	} {
		declare("bitwise_"+name, "decimal, decimal -> decimal", expr.Always, func(b *expr.Binding) expr.Kernel {
			return expr.CheckedBinary(func(x, y vector.Int128) (vector.Int128, expr.Outcome) {
				bits := vector.Int128{Lo: op(x.Lo, y.Lo), Hi: int64(op(uint64(x.Hi), uint64(y.Hi)))}
				return bits, expr.ArithmeticOverflow.Unless(bits.Fits(b.Typ.Precision))
			})
		})
	}
	expr.Register(expr.Function{
		// The function is declared Volatile so that it sees every row, even when its arguments are constants.
		Name: "standard_room", Signature: "int, int -> int", Volatile: true, Unlisted: true,
		Bind: func(b *expr.Binding) (expr.Body, error) { return checkMemory(b), nil },
	}, expr.Function{
		Name: "standard_single", Signature: "T:any, bigint -> T", Nulls: expr.SeesNulls, Fails: expr.Always,
		Unlisted: true, Bind: expr.Stateless(expr.Kernel(single)),
	})
}

func declare(name, signature string, fails func(*substrait.Call) bool, kernel func(*expr.Binding) expr.Kernel) {
	expr.Register(expr.Function{
		Name: "standard_" + name, Signature: signature, Fails: fails, Unlisted: true,
		Bind: func(b *expr.Binding) (expr.Body, error) { return kernel(b), nil },
	})
}

func fixed(kernel expr.Kernel) func(*expr.Binding) expr.Kernel {
	return func(*expr.Binding) expr.Kernel { return kernel }
}

func asksForErrors(call *substrait.Call) bool {
	return call.Options["on_division_by_zero"] == "ERROR" || call.Options["on_domain_error"] == "ERROR" ||
		call.Options["on_log_zero"] == "ERROR"
}

// outcomeOf returns the outcome that a Substrait option such as on_division_by_zero asks for: condition for ERROR, and
// null for NULL. For any other value it returns OK, which keeps the IEEE 754 result.
func outcomeOf(b *expr.Binding, option string, condition expr.Outcome) expr.Outcome {
	return map[string]expr.Outcome{"ERROR": condition, "NULL": expr.Null}[b.Options[option]]
}

func divideIntegers(b *expr.Binding) expr.Kernel {
	onZero, smallest := outcomeOf(b, "on_division_by_zero", divideByZero), int64(-1)<<(8*b.Typ.Layout().Width()-1)
	return expr.CheckedBinary(func(x, y int64) (int64, expr.Outcome) {
		if y == 0 {
			return 0, onZero
		}
		return x / y, expr.ArithmeticOverflow.Unless(x != smallest || y != -1 || b.Mode == substrait.Legacy)
	})
}

func modulusOfIntegers(b *expr.Binding) expr.Kernel {
	onZero, floored := outcomeOf(b, "on_division_by_zero", divideByZero), b.Options["division_type"] == "FLOOR"
	return expr.CheckedBinary(func(x, y int64) (int64, expr.Outcome) {
		if y == 0 {
			return 0, onZero
		}
		rest := x % y
		if floored && rest != 0 && rest^y < 0 {
			rest += y
		}
		return rest, expr.OK
	})
}

func ofDoubles(fn func(x, y float64) float64) func(*expr.Binding) expr.Kernel {
	return func(b *expr.Binding) expr.Kernel {
		onZero := outcomeOf(b, "on_division_by_zero", divideByZero)
		onDomain := outcomeOf(b, "on_domain_error", domainError)
		return expr.CheckedBinary(func(x, y float64) (float64, expr.Outcome) {
			result := fn(x, y)
			if y == 0 && onZero != expr.OK {
				return result, onZero
			}
			return result, onDomain.Unless(!math.IsNaN(result) || math.IsNaN(x) || math.IsNaN(y))
		})
	}
}

var elementaries = map[string]func(float64) float64{
	"sqrt": math.Sqrt, "exp": strict.Exp, "ceil": math.Ceil, "floor": math.Floor,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": strict.Asin, "acos": strict.Acos, "atan": strict.Atan,
	"sinh": strict.Sinh, "cosh": strict.Cosh, "tanh": strict.Tanh,
	"asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"ln": strict.Log, "log10": strict.Log10, "log2": math.Log2, "log1p": math.Log1p,
	"degrees": func(x float64) float64 { return x * (180 / math.Pi) },
	"radians": func(x float64) float64 { return x * (math.Pi / 180) },
}

func elementary(b *expr.Binding) expr.Kernel {
	fn, onDomain := elementaries[b.Options["function"]], outcomeOf(b, "on_domain_error", domainError)
	onZero, zeroIsNaN := outcomeOf(b, "on_log_zero", domainError), b.Options["on_log_zero"] == "NAN"
	return expr.CheckedUnary(func(x float64) (float64, expr.Outcome) {
		switch result := fn(x); {
		case !math.IsInf(result, -1):
			return result, onDomain.Unless(!math.IsNaN(result) || math.IsNaN(x))
		case zeroIsNaN:
			return math.NaN(), expr.OK
		default:
			return result, onZero
		}
	})
}

func power(base, exponent int64) (int64, expr.Outcome) {
	if exponent < 0 {
		return 0, domainError
	}
	if base >= -1 && base <= 1 {
		exponent = min(exponent, 2+exponent%2)
	}
	result := vector.Int128Of(1)
	for ; exponent > 0 && result.IsInt64(); exponent-- {
		result = result.Mul(vector.Int128Of(base))
	}
	return int64(result.Lo), expr.ArithmeticOverflow.Unless(result.IsInt64())
}

func factorial(n vector.Int128) (vector.Int128, expr.Outcome) {
	// 34! has 39 digits, one more than a decimal can hold.
	const largest = 33
	if n.Hi < 0 {
		return n, domainError
	} else if vector.Int128Of(largest).Less(n) {
		return n, expr.ArithmeticOverflow
	}
	result := vector.Int128Of(1)
	for i := range int64(n.Lo) {
		result = result.Mul(vector.Int128Of(i + 1))
	}
	return result, expr.OK
}

// single returns the value of a scalar subquery, which is its first argument. It fails if the second argument, the
// subquery's row count, is more than one.
func single(inv *expr.Invocation) error {
	if row := inv.Rows.Positions()[0]; expr.Arg[int64](inv, 1).At(row) > 1 {
		return inv.Report(row, manyRows)
	}
	inv.Result = inv.Args[0]
	return nil
}

// ErrNoRoom reports that the results of a repeat or a pad would not fit in memory.
var ErrNoRoom = errors.New("out of memory")

// checkMemory guards the count of a repeat or a pad. It returns its first argument, the count, after checking that the
// task can reserve count times size bytes for every row, where size is the second argument. The check is needed because
// results are allocated without a reservation, and a client's plan can ask for any count.
func checkMemory(b *expr.Binding) expr.Kernel {
	const modest = 16 << 20
	return func(inv *expr.Invocation) error {
		counts, sizes := expr.Arg[int32](inv, 0), expr.Arg[int32](inv, 1)
		var total float64
		for _, row := range inv.Rows.Positions() {
			total += max(float64(counts.At(row)), 0) * float64(sizes.At(row))
		}
		if total > modest {
			if fits, err := b.Memory.TryReserve(int64(min(total, 1<<60))); !fits {
				return errors.Join(err,
					fmt.Errorf("%w: a batch of repeated or padded strings needs %.0f bytes", ErrNoRoom, total))
			}
		}
		inv.Result = inv.Args[0]
		return nil
	}
}
