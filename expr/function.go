package expr

import (
	"errors"
	"maps"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// Function declares one overload of a scalar function, with Spark's name and semantics.
type Function struct {
	Name string
	// Signature lists the argument types and the result type, as in "string, int -> string". A type is a name from
	// TypeNames, or several names joined by "|". "T:numeric" declares a type variable, and every later "T" must be the
	// same type. A last argument that ends in "..." may occur any number of times, including zero.
	Signature string
	Nulls     NullRule
	// Fails reports whether a call can raise an error, not counting errors in its arguments. It is nil if no call can.
	// The evaluator relies on it to keep a call away from the rows that Spark would skip.
	Fails func(*substrait.Call) bool
	// Volatile marks a nondeterministic function such as rand, whose result depends on more than its arguments.
	Volatile bool
	// Unlisted marks an internal function, which Functions and the generated documentation leave out.
	Unlisted bool
	// Bind returns the body for one call that matches Signature. The body may keep state between batches.
	//
	// An error means that the call is not supported natively. Users see its text after the word "because", so write a
	// clause such as "its pattern is not a constant". Bind must return such an error before it compiles any argument.
	Bind func(*Binding) (Body, error)

	signature signature
}

// NullRule says what a null argument does to the result, and which other arguments Spark still evaluates.
type NullRule uint8

const (
	// ShortCircuit gives null at the first null argument, and evaluates no later argument. It is the default, and
	// matches Spark's BinaryExpression.nullSafeCodeGen.
	ShortCircuit NullRule = iota
	// LastFirst is ShortCircuit with the arguments evaluated from right to left, as in Spark's DivModLike.
	LastFirst
	// EvaluateAll evaluates all arguments, and gives null if any of them is null.
	EvaluateAll
	// SeesNulls evaluates all arguments, and passes rows with null arguments to the body too.
	SeesNulls
	// Conditional always evaluates the first argument, and leaves it to the body which rows the other arguments see.
	Conditional
)

// Binding is what Function.Bind receives: the call that is being compiled, and the Scope that compiles it.
type Binding struct {
	*substrait.Call
	*Scope
	// Inputs are the expressions whose values a Kernel or a Selector receives as Invocation.Args. They start as a copy
	// of Args. Bind may replace them, or drop trailing literals that it has already read.
	Inputs []substrait.Expr
}

// Body is a Kernel, a Selector or a Lazy.
type Body interface{ isBody() }

// Kernel computes the result for inv.Rows, which is never empty.
type Kernel func(inv *Invocation) error

// Selector is the body of a boolean function that never fails and never turns non-null arguments into null. It returns
// the positions in inv.Rows for which the result is true. It may write them to out, which has one slot for each
// physical row (active or not).
type Selector func(inv *Invocation, out []int32) []int32

// Lazy is the body of a function that compiles its own arguments and chooses the rows that each argument sees. A
// higher-order function compiles its lambda as a List, and runs that on a batch whose rows are array elements.
type Lazy struct {
	// Eval returns the result for the given rows of b, of which there is at least one.
	Eval func(b *vector.Batch, rows vector.Rows) (*vector.Vector, error)
	// Select, if not nil, returns the rows for which Eval would give true, without building a boolean vector.
	Select func(b *vector.Batch, rows vector.Rows) (vector.Rows, error)
}

func (Kernel) isBody()   {}
func (Selector) isBody() {}
func (Lazy) isBody()     {}

// ErrTypes is the error that Bind returns when it does not support a call's argument or result types.
var ErrTypes = errors.New("unsupported types")

// Stateless returns a Function.Bind that gives every call the same body.
func Stateless(body Body) func(*Binding) (Body, error) {
	return func(*Binding) (Body, error) { return body, nil }
}

// InANSI is the Function.Fails of a function that raises errors only in ANSI mode.
func InANSI(call *substrait.Call) bool { return call.Mode == substrait.ANSI }

// Always is the Function.Fails of a function that can raise errors in every mode.
func Always(*substrait.Call) bool { return true }

// LiteralOf returns the value of e, if e is a non-null literal whose value has the Go type T.
func LiteralOf[T any](e substrait.Expr) (value T, ok bool) {
	if literal, isLiteral := e.(*substrait.Literal); isLiteral {
		value, ok = literal.Value.(T)
	}
	return value, ok
}

var registry = map[string][]*Function{}

// Register adds functions to the registry. Call it from a package's init. A call is bound to the first registered
// overload that it matches.
func Register(functions ...Function) {
	for _, f := range functions {
		f.signature = parseSignature(f.Signature)
		registry[f.Name] = append(registry[f.Name], &f)
	}
}

// Functions lists every overload of Spark's functions, ordered by name.
func Functions() []Function {
	var functions []Function
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		for _, f := range registry[name] {
			if !f.Unlisted {
				functions = append(functions, *f)
			}
		}
	}
	return functions
}

// lookup returns nil for a call that no function matches, or that has an option which its function lacks.
func lookup(call *substrait.Call) *Function {
	if f := overloadFor(call); f != nil && f.checkOptions(call) == nil {
		return f
	}
	return nil
}

func overloadFor(call *substrait.Call) *Function {
	for _, f := range registry[call.Name] {
		if f.signature.matches(call) {
			return f
		}
	}
	return nil
}
