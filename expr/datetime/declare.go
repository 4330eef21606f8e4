package datetime

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
)

// Names of types in signatures.
const (
	anyTimestamp = "timestamp|timestamp_ntz"
	yearMonth    = "interval_year_to_month"
	dayTime      = "interval_day_to_second"
)

// Lengths of time in microseconds.
const (
	millisecond = 1000
	second      = calendar.Micros
	minute      = calendar.Minute * second
	hour        = calendar.Hour * second
	day         = calendar.Day * second
)

// infallible declares a function that cannot fail.
func infallible(name, signature string, kernel expr.Kernel) expr.Function {
	return expr.Function{Name: name, Signature: signature, Bind: expr.Stateless(kernel)}
}

// fallible declares a function that can fail, even outside ANSI mode.
func fallible(name, signature string, kernel expr.Kernel) expr.Function {
	return expr.Function{Name: name, Signature: signature, Fails: expr.Always, Bind: expr.Stateless(kernel)}
}

// inZoneOf returns a Function.Bind that passes bind the time zone for the given argument: UTC if the argument is a
// timestamp_ntz, and the session time zone otherwise.
func inZoneOf(
	arg int, bind func(*expr.Binding, *zone.Zone) (expr.Kernel, error),
) func(*expr.Binding) (expr.Body, error) {
	return func(b *expr.Binding) (expr.Body, error) {
		z, err := zone.For(b.Call, b.Args[arg].Type())
		if err != nil {
			return nil, err
		}
		return bind(b, z)
	}
}

// same is the kernel of a function that keeps each value's bits and changes only the type.
func same[T int32 | int64](inv *expr.Invocation) error {
	copy(expr.Result[T](inv), expr.Arg[T](inv, 0).Values)
	return nil
}

// constant returns the value of a string literal. role names the argument in the error, as in "time zone".
func constant(e substrait.Expr, role string) (string, error) {
	text, ok := expr.LiteralOf[string](e)
	if !ok {
		return "", fmt.Errorf("its %s is not a constant", role)
	}
	return text, nil
}

// choice looks up a string literal in choices, ignoring case.
func choice[T any](e substrait.Expr, choices map[string]T) (chosen T, _ error) {
	word, err := constant(e, "unit")
	if err != nil {
		return chosen, err
	}
	return choose(word, choices)
}

func choose[T any](word string, choices map[string]T) (T, error) {
	chosen, ok := choices[strings.ToUpper(word)]
	if !ok {
		return chosen, fmt.Errorf("%q is not a unit that Accel implements for this function", word)
	}
	return chosen, nil
}

// zoneNamedBy returns the zone that an argument names.
func zoneNamedBy(call *substrait.Call, arg int) (*zone.Zone, error) {
	name, err := constant(call.Args[arg], "time zone")
	if err != nil {
		return nil, err
	}
	return zone.Named(call, name)
}

func fitsInt32(x int64) bool { return math.MinInt32 <= x && x <= math.MaxInt32 }

func exactDate(days int64) (int32, expr.Outcome) {
	return int32(days), expr.ArithmeticOverflow.Unless(fitsInt32(days))
}

func exactTimestamp(m calendar.EpochTime) (int64, expr.Outcome) {
	micros, fits := m.Timestamp()
	return micros, expr.ArithmeticOverflow.Unless(fits)
}

func multiply(x, y int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return int64(low), int64(high)-x>>63&y-y>>63&x == int64(low)>>63
}

func add(x, y int64) (sum int64, fits bool) { return x + y, x+y < x == (y < 0) }

func subtract(x, y int64) (difference int64, fits bool) { return x - y, x-y > x == (y < 0) }
