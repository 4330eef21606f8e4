// Package expr evaluates expressions one batch at a time, with Spark's answers and Spark's errors.
//
// A Compiler turns expressions into a tree of Nodes. It binds each call to a Function that one of the packages below
// this one has registered; package functions imports them all. A function's body takes one of three forms:
//   - A Kernel computes a result vector from argument vectors. Unary, Binary, Ternary and their Checked variants make a
//     Kernel from a Go function of single values.
//   - A Selector is a boolean function that returns the selection vector of the rows for which it is true.
//   - A Lazy body evaluates its own arguments, and so can skip them on some rows, as CASE and AND do.
//
// For a Kernel or a Selector, the evaluator handles constants, dictionaries and nulls. It also bounds the scratch
// memory of an evaluation, without the help of any function: see Budget.
//
// Spark takes part in evaluation in three ways, all through transition.Host. Each call carries a call site, the number
// by which the plugin finds Spark's own Expression for the call.
//   - A host expression is a call with no native implementation, such as a UDF. Spark evaluates it for every row.
//   - A kernel may report a rare row as Unsure, and Spark then evaluates the call for that row alone.
//   - A kernel that fails returns the operands of the row, on which Spark repeats the call to raise its own exception.
//
// An expression that can fail is evaluated only on the rows on which Spark would evaluate it. Nothing in this package
// is safe for concurrent use, apart from reading the function registry after initialization.
package expr

import (
	"context"

	"accel/memory"
	"accel/transition"
)

// Compiler turns expressions into evaluators. Compiling allocates no bulk memory, so the planner can compile an
// expression just to learn whether it is supported. A Compiler's errors are shown to users as fallback reasons.
type Compiler struct {
	// Context is canceled when the task is stopped. A function that may spend a long time on one value checks it. It
	// may be nil.
	Context context.Context
	// Memory is the consumer from which results and scratch buffers are allocated.
	Memory *memory.Consumer
	// Partition is the index of the task's partition, which functions such as rand depend on.
	Partition int32
	// Metrics holds the operator's counters by name, to which count_rows adds.
	Metrics map[string]int64
	// Disabled names functions to treat as unsupported.
	Disabled []string
	// HostCalls allows host expressions: Spark evaluates, through Host, the calls that have no native implementation.
	HostCalls bool
	Host      transition.Host
	// HostReasons collects one reason for each call that was compiled as a host expression.
	HostReasons []string
	// HasVariableSizeResults is set once a compiled List computes strings, arrays or maps, whose size is not known in
	// advance, unless that List shares an operator's memory Budget. RowBytes is then the largest average size per row
	// that such a result has had. The code that feeds the operator reads both to choose a batch size, and may reset
	// RowBytes to zero.
	HasVariableSizeResults bool
	RowBytes               int
	// OutOfOrder is set while compiling expressions that will not see rows in input order. The lambda of aggregate() is
	// one: it sees the first element of every array, then the second element of every array, and so on.
	OutOfOrder bool

	// within is the memory Budget of the expression that is being compiled. The field shared, if set, is an operator's
	// Budget, which new Lists and Predicates use instead of making their own.
	within, shared *Budget
}
