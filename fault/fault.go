// Package fault defines the errors that the plugin must tell apart, because it turns each into a different
// Spark exception. Two other failures are not defined here: running out of memory is a memory.ExhaustedError,
// and a panic is always a bug.
package fault

import (
	"fmt"

	"accel/vector"
)

// Query is an error in the user's query or data that Spark would raise too, such as a division by zero.
type Query struct {
	// Condition is the name of Spark's error condition, such as DIVIDE_BY_ZERO. Parameters fill the
	// placeholders in that condition's message.
	Condition  string
	Parameters map[string]string
	// Row is the position of the failing row in the batch that was being evaluated.
	Row int32
	// Site is the number that the plugin gave to the failing Spark expression, or 0 if there is none. The
	// plugin evaluates that expression on Operands to get Spark's own exception, so an error that has a site
	// does not need Parameters.
	Site     int32
	Operands []Operand
}

// Operand is the value of one argument of the function call that failed.
type Operand struct {
	Type  vector.Type
	Value any
}

func (e *Query) Error() string {
	text := "[" + e.Condition + "]"
	if len(e.Parameters) > 0 {
		text += fmt.Sprint(" ", e.Parameters)
	}
	for _, operand := range e.Operands {
		text += fmt.Sprintf(" %s %v", operand.Type, operand.Value)
	}
	return text
}

// File reports an input file that cannot be read. If the file is missing, Err wraps fs.ErrNotExist.
type File struct {
	URI string
	Err error
}

func (e *File) Error() string { return fmt.Sprintf("reading %s: %v", e.URI, e.Err) }
func (e *File) Unwrap() error { return e.Err }

// Fetch reports a shuffle block that is missing or corrupt. The plugin raises it as Spark's
// FetchFailedException, so that Spark runs the map task again.
type Fetch struct {
	Node  int32
	Block int64
	Err   error
}

func (e *Fetch) Error() string { return fmt.Sprintf("fetching a shuffle block: %v", e.Err) }
func (e *Fetch) Unwrap() error { return e.Err }
