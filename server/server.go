// Package server has the error handling that the engine's two network servers share. Each way of running a plan has
// a package below it:
//
//   - sidecar is the gRPC service that plans and runs fragments for the Spark plugin.
//   - flightserver serves standard Substrait plans to other clients, over Arrow Flight and Flight SQL.
//   - query plans and runs a standard plan without Spark, for flightserver and for `accel run`.
package server

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
)

// ErrPanic is wrapped by the error that CatchPanic returns for a panic.
var ErrPanic = errors.New("panic")

// CatchPanic runs work, and turns a panic or a fault on mapped memory into an error that includes the stack. A bug
// then fails one request instead of the whole process.
func CatchPanic(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return work()
}

// ValidUTF8 replaces invalid bytes in text. An error message may quote any bytes from a user's data, but a protobuf
// string must be valid UTF-8.
func ValidUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
