package sidecar

import (
	"context"
	"os"
	"sync/atomic"

	"accel/fault"
	"accel/memory"
	"accel/proto/accelpb"
)

// injectedExitCode is what Go's runtime exits with after a fatal error.
const injectedExitCode = 2

// faultyContext makes a fragment fail at a chosen step, for tests. Err is called before each batch of each operator to
// check for cancellation. Failing on the nth call of Err can therefore reach every point of a fragment, without any
// test code in the operators.
type faultyContext struct {
	context.Context
	cancel context.CancelCauseFunc
	fault  *accelpb.InjectedFault
	steps  atomic.Int64
}

// withFault returns a context that fails as injected describes. If injected is nil, it returns ctx itself.
func withFault(ctx context.Context, injected *accelpb.InjectedFault) (_ context.Context, stop func()) {
	if injected == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	return &faultyContext{Context: ctx, cancel: cancel, fault: injected}, func() { cancel(nil) }
}

func (c *faultyContext) Err() error {
	if c.steps.Add(1) == c.fault.GetStep() {
		switch c.fault.GetKind() {
		case accelpb.InjectedFault_KIND_ERROR:
			c.cancel(&fault.Query{Condition: "DIVIDE_BY_ZERO"})
		case accelpb.InjectedFault_KIND_MEMORY:
			c.cancel(&memory.ExhaustedError{})
		case accelpb.InjectedFault_KIND_PANIC:
			panic("an injected fault")
		case accelpb.InjectedFault_KIND_EXIT:
			os.Exit(injectedExitCode)
		}
	}
	return c.Context.Err()
}
