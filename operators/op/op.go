// Package op defines what all operators share: the Operator interface, and the task that operators run in.
//
// An operator's constructor validates its plan node, and must not read data or allocate buffers. That is because
// planning calls every constructor just to see whether it succeeds. A constructor's error is shown to the user as the
// reason why the node stays on Spark.
package op

import "accel/vector"

// Operator is a running plan node. One goroutine drives a whole tree of them.
type Operator interface {
	// Next returns a batch with at least one selected row, or nil at the end, after which Next is not called again. The
	// batch and all the memory that it refers to are read-only, and are valid until the next call.
	//
	// Calling an input's Next may make any memory consumer of the task spill, including the caller's own, just as
	// calling Reserve may.
	Next() (*vector.Batch, error)
	// Close closes the operator's files and lets go of any state that it shares with other tasks. The tree calls Close
	// on every operator, so an operator does not close its inputs. The call may come at any point, and more than once.
	// Memory is freed with the task's account, but an operator that reaches its end should free its state right away.
	Close()
}

// KeyFilter is a runtime filter on one column: it describes the values that an operator further up can still use. A
// join makes one from the keys of its finished build side, and a top-k makes one from its current last row. Whether a
// filter accepts null never changes.
type KeyFilter interface {
	// Keep writes to out the positions of the selected rows whose value in v passes the filter, and returns them. It
	// may also keep rows that the operator further up turns out not to need. v may have any encoding (vector.Form). out
	// has room for rows.N positions, and may be rows.Sel itself.
	Keep(v *vector.Vector, rows vector.Rows, out []int32) []int32
	// Bounds returns the inclusive bounds of the wanted non-null values, as boxed values. A nil bound is unlimited. The
	// bounds may become tighter between calls.
	Bounds() (lowest, highest any)
}

// KeyLister is a KeyFilter that may know every value that it accepts.
type KeyLister interface {
	// Keys returns those values, boxed and perhaps with repeats, or nil if they are too many.
	Keys() []any
}

// Filterable is an operator that can apply a runtime filter, or forward it to one of its inputs.
type Filterable interface {
	// PushFilter allows the operator to drop the rows whose value in the given output column the filter rejects. The
	// operator is free to keep such rows. The call may come after the first Next.
	PushFilter(column int, filter KeyFilter)
}

// PushFilter offers a runtime filter to an operator, and does nothing if the operator is not Filterable.
func PushFilter(to Operator, column int, filter KeyFilter) {
	if filterable, ok := to.(Filterable); ok {
		filterable.PushFilter(column, filter)
	}
}

// Sized is an operator that can estimate the size of its output before it runs. A join uses the estimates to choose its
// build side.
type Sized interface {
	// SizeHint returns the estimate in bytes, as a shuffle would store the rows, or a negative number if there is none.
	SizeHint() int64
}

// SizeHint returns an operator's estimate of its output size, or a negative number if it has none.
func SizeHint(of Operator) int64 {
	if sized, ok := of.(Sized); ok {
		return sized.SizeHint()
	}
	return -1
}
