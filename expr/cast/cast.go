// Package cast implements the conversions of Spark's Cast, as overloads of the function "cast". A conversion that fails
// in ANSI mode gives null in TRY mode.
//
// A vector.Type does not say which fields an interval has. A cast of intervals therefore names them in its options
// "from_interval" and "to_interval", with a value such as "day to second".
package cast

import (
	"slices"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

const (
	overflow     expr.Outcome = "CAST_OVERFLOW"
	invalidInput expr.Outcome = "CAST_INVALID_INPUT"
)

// A call is bound to the first overload that matches, so all casts are registered here, in a fixed order.
func init() {
	expr.Register(bound("T:any -> T", nil, bindSameType))
	// Every value of the type void is null, so the evaluator never runs this kernel.
	expr.Register(plain("void -> any", identity))
	expr.Register(numberCasts...)
	expr.Register(decimalCasts...)
	expr.Register(stringCasts...)
	expr.Register(printers...)
	expr.Register(timeCasts...)
	expr.Register(intervalCasts...)
	expr.Register(nestedCasts...)
	expr.DeclareOptions("mode timestamp_overflow timestamp_digits", "cast")
	expr.DeclareOptions("timezone zone: from_interval to_interval", "cast", "to_pretty_string")
	expr.DeclareOptions("mode", "check_overflow", "make_decimal")
}

// plain declares a cast that cannot fail.
func plain(signature string, kernel expr.Kernel) expr.Function {
	return expr.Function{Name: "cast", Signature: signature, Bind: expr.Stateless(kernel)}
}

// checked declares a cast whose kernel depends on the types or the mode.
func checked(
	signature string, fails func(*substrait.Call) bool, kernel func(*substrait.Call) expr.Kernel,
) expr.Function {
	return expr.Function{
		Name: "cast", Signature: signature, Fails: fails,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			return kernel(b.Call), nil
		},
	}
}

// bound declares a cast with its own Bind function, which may reject a call as unsupported.
func bound(
	signature string, fails func(*substrait.Call) bool, bind func(*expr.Binding) (expr.Body, error),
) expr.Function {
	return expr.Function{Name: "cast", Signature: signature, Fails: fails, Bind: bind}
}

// unlessTry is the Function.Fails of a cast that raises errors in both ANSI and legacy mode.
func unlessTry(call *substrait.Call) bool { return call.Mode != substrait.Try }

// raised returns the outcome of a failing row of a cast that raises errors in both ANSI and legacy mode.
func raised(condition expr.Outcome, call *substrait.Call) expr.Outcome {
	if call.Mode == substrait.Try {
		return expr.Null
	}
	return condition
}

func bindSameType(b *expr.Binding) (expr.Body, error) {
	switch {
	case !holds(b.Typ, vector.YearMonth, vector.DayTime):
		return expr.Kernel(identity), nil
	case b.Typ.Nested():
		return bindNested(b)
	}
	return bindIntervalToInterval(b)
}

// holds reports whether t, or any type nested in t, is of one of the kinds.
func holds(t vector.Type, kinds ...vector.Kind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Children, func(child vector.Type) bool {
		return holds(child, kinds...)
	})
}

func identity(inv *expr.Invocation) error {
	inv.Result = inv.Args[0]
	return nil
}
