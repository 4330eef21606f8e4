package datetime

import (
	"math"

	"accel/expr"
	"accel/expr/decimal"
	"accel/vector"
)

const (
	intervalOverflow    expr.Outcome = "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION"
	intervalSumOverflow expr.Outcome = "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION"
	dividedByZero       expr.Outcome = "INTERVAL_DIVIDED_BY_ZERO"
)

func init() {
	expr.Register(
		infallible("interval_years", yearMonth+" -> int", expr.Unary(func(months int32) int32 { return months / 12 })),
		infallible("interval_months", yearMonth+" -> tinyint", expr.Unary(func(months int32) int8 {
			return int8(months % 12)
		})),
		infallible("interval_days", dayTime+" -> int", expr.Unary(func(micros int64) int32 {
			return int32(micros / day)
		})),
		infallible("interval_hours", dayTime+" -> tinyint", expr.Unary(func(micros int64) int8 {
			return int8(micros % day / hour)
		})),
		infallible("interval_minutes", dayTime+" -> tinyint", expr.Unary(func(micros int64) int8 {
			return int8(micros % hour / minute)
		})),
		infallible("interval_seconds", dayTime+" -> decimal", expr.Unary(func(micros int64) int64 {
			return micros % minute
		})),

		fallible("make_ym_interval", "int, int -> "+yearMonth,
			expr.CheckedBinary(func(years, months int64) (int64, expr.Outcome) {
				if !fitsInt32(12*years) && fitsInt32(12*years+months) {
					return 0, expr.Unsure // This is an error, except in the interpreter of Spark 3.5.
				}
				return 12*years + months, intervalOverflow.Unless(fitsInt32(12*years + months))
			})),
		expr.Function{
			Name: "make_dt_interval", Signature: "int, int, int, decimal -> " + dayTime, Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				return expr.Kernel(makeDayTime), checkSeconds(b.Args[3].Type())
			},
		},
	)
	expr.Register(intervalType{yearMonth, math.MaxInt32}.arithmetic()...)
	expr.Register(intervalType{dayTime, math.MaxInt64}.arithmetic()...)
}

func makeDayTime(inv *expr.Invocation) error {
	counts := [...]expr.Operand[int64]{expr.Arg[int64](inv, 0), expr.Arg[int64](inv, 1), expr.Arg[int64](inv, 2)}
	seconds := expr.Arg[int64](inv, 3)
	return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) {
		micros := seconds.At(row)
		for i, unit := range [...]int64{day, hour, minute} {
			term, termFits := multiply(counts[i].At(row), unit)
			sum, fits := add(micros, term)
			if !termFits || !fits {
				return 0, intervalOverflow
			}
			micros = sum
		}
		return micros, expr.OK
	})
}

// intervalType is one of the two kinds of interval, whose values are computed as int64.
type intervalType struct {
	name    string
	largest int64
}

func (t intervalType) exact(x int64, fits bool, onOverflow expr.Outcome) (int64, expr.Outcome) {
	return x, onOverflow.Unless(fits && ^t.largest <= x && x <= t.largest)
}

// arithmetic declares the operators of the interval type. Products and quotients round HALF_UP, as in Spark's
// MultiplyDTInterval and DivideDTInterval and their year-month counterparts.
func (t intervalType) arithmetic() []expr.Function {
	with := func(operand string) string { return "T:" + t.name + ", " + operand + " -> T" }
	unary := "T:" + t.name + " -> T"
	return []expr.Function{
		fallible("add", with("T"), t.checked(add, intervalSumOverflow)),
		fallible("subtract", with("T"), t.checked(subtract, intervalSumOverflow)),
		fallible("negative", unary, expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
			return -x, intervalOverflow.Unless(x != ^t.largest)
		})),
		fallible("abs", unary, expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
			return max(x, -x), expr.ArithmeticOverflow.Unless(x != ^t.largest)
		})),

		fallible("multiply_interval", with("integral"), t.checked(multiply, expr.ArithmeticOverflow)),
		fallible("multiply_interval", with("float"), multiplyByFloat[float32](t)),
		fallible("multiply_interval", with("double"), multiplyByFloat[float64](t)),
		t.byDecimal("multiply_interval", with("decimal"), decimal.Multiply, expr.OK),

		fallible("divide_interval", with("float"), divideByFloat[float32](t)),
		fallible("divide_interval", with("double"), divideByFloat[float64](t)),
		t.byDecimal("divide_interval", with("integral|decimal"), decimal.Divide, dividedByZero),
	}
}

func (t intervalType) checked(operation func(x, y int64) (int64, bool), onOverflow expr.Outcome) expr.Kernel {
	return expr.CheckedBinary(func(x, y int64) (int64, expr.Outcome) {
		result, fits := operation(x, y)
		return t.exact(result, fits, onOverflow)
	})
}

type decimalOperation func(x, y decimal.Value, precision, scale int) (vector.Int128, bool)

func (t intervalType) byDecimal(name, signature string, operation decimalOperation, onZero expr.Outcome) expr.Function {
	return expr.Function{
		Name: name, Signature: signature, Fails: expr.Always,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			scale := b.Args[1].Type().Scale
			return expr.CheckedBinary(func(x, y vector.Int128) (int64, expr.Outcome) {
				if y == (vector.Int128{}) {
					return 0, onZero
				}
				result, fits := operation(decimal.Of(x, 0), decimal.Of(y, scale), vector.MaxPrecision, 0)
				return t.exact(int64(result.Lo), fits && result.IsInt64(), expr.ArithmeticOverflow)
			}), nil
		},
	}
}

func (t intervalType) round(x float64) (int64, expr.Outcome) {
	x = math.Round(x)
	return t.exact(int64(x), -1<<63 <= x && x < 1<<63, expr.ArithmeticOverflow)
}

func multiplyByFloat[T expr.Float](t intervalType) expr.Kernel {
	return expr.CheckedBinary(func(x int64, y T) (int64, expr.Outcome) {
		return t.round(float64(float64(x) * float64(y)))
	})
}

func divideByFloat[T expr.Float](t intervalType) expr.Kernel {
	return expr.CheckedBinary(func(x int64, y T) (int64, expr.Outcome) {
		if y == 0 {
			return 0, dividedByZero
		}
		return t.round(float64(x) / float64(y))
	})
}
