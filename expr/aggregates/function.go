package aggregates

import (
	"cmp"
	"maps"
	"slices"

	"accel/substrait"
)

// Function declares an aggregate function, with all that operators and rewrites need to know about it. The zero
// value of each property is the safe choice: it only forgoes a fast path.
type Function struct {
	// Name is the name that the plugin gives the function in AggregateFunctions.scala. Arguments and Summary are
	// shown in docs/functions.md.
	Name, Arguments, Summary string

	// Bind builds one call of the function. If it returns an error, Spark runs the operator, and the error is shown
	// to the user as the reason.
	Bind func(*Binder) (Outputs, error)

	// Options lists the options that Bind understands, with spaces between them. A call with any other option, "mode"
	// included, is not supported, so a field that a newer Spark adds to its class is never ignored.
	Options string

	// SerializedBuffer must be set if Spark's class is a TypedImperativeAggregate, whose buffer is one binary
	// column. That column's type says nothing about the values inside. So a call that merges such a buffer repeats
	// the original arguments after it, with a typed null in place of each one that is not a literal.
	SerializedBuffer bool

	// GrowsWithInput says that the state keeps every input value, as that of collect_list does. Grouping does not
	// shrink such data, so a partial aggregate emits its groups as soon as they outgrow the CPU cache.
	GrowsWithInput bool

	// KeepsValues says that the state holds input values, though perhaps only the distinct ones, and that the result is
	// the same however a group's rows are divided among buffers. See Set.IsWorthFlushing.
	KeepsValues bool

	// SkipsNulls says that a row in which the only argument is null has no effect on the state.
	SkipsNulls bool

	// OrderIndependent reports whether a call gives exactly the same result, and the same errors, in whatever
	// order its rows are added and its buffers are merged. If it is nil, the order always matters.
	OrderIndependent func(call *substrait.Call) bool

	// Running returns a fast way to compute a one-argument call over a growing window frame, as for a running total. It
	// returns nil if there is none for the argument's type.
	Running func(call *substrait.Call) *RunningForm

	// PicksRow says that the result is the argument's value in the first or last row. Over a window, the operator
	// can then look that row up without aggregating the frame.
	PicksRow RowPick

	// ResultChangesState says that Spark changes the buffer when it computes the result. Over a growing window
	// frame Spark keeps adding rows to that changed buffer, which the engine does not imitate, so Spark runs it.
	ResultChangesState bool
}

// RunningForm computes a function over a window frame that grows from the start of its partition, such as a
// running total, with one word of state. A word is an integer of any width, an unscaled decimal, or a double's bits.
type RunningForm struct {
	// Step adds a value that is not null. The state starts as zero, and first is true for a partition's first value. If
	// Step returns false, as on overflow, the window operator switches to the general implementation, from
	// Function.Bind, for the remaining rows.
	Step func(state, value int64, first bool) (next int64, ok bool)
	// CountsRows says that Step does not look at the value, and that a frame without values gives 0, not null.
	CountsRows bool
}

// RowPick says which row's value a function returns.
type RowPick uint8

// With the option ignore_nulls, only the rows in which the argument is not null count.
const (
	NoRow RowPick = iota
	FirstRow
	LastRow
)

var registry = map[string]Function{}

// Register adds a function. Call it from an init function.
func Register(f Function) { registry[f.Name] = f }

// Lookup returns the declaration of a function. For an unknown name, all its properties are zero.
func Lookup(name string) Function { return registry[name] }

// Functions returns all the declarations, sorted by name.
func Functions() []Function {
	return slices.SortedFunc(maps.Values(registry), func(f, g Function) int { return cmp.Compare(f.Name, g.Name) })
}

// IsOrderIndependent reports whether an aggregate call gives the same result in any order of its rows, according to its
// Function.OrderIndependent. The call's arguments must be the original ones, not the columns of a partial buffer.
func IsOrderIndependent(call *substrait.Call) bool {
	test := Lookup(call.Name).OrderIndependent
	return test != nil && len(call.Args) > 0 && test(call)
}

// RunningFormOf returns the running form of a call, or nil if it has none.
func RunningFormOf(call *substrait.Call) *RunningForm {
	if running := Lookup(call.Name).Running; running != nil && len(call.Args) == 1 {
		return running(call)
	}
	return nil
}
