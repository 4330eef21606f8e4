package text

import (
	"slices"

	"accel/expr"
	"accel/substrait"
)

// maxResult is the longest string, in bytes, that repeat, a pad or replace builds natively. A row with a longer result
// is left to Spark, which builds it or raises its own error.
const maxResult = 1 << 29

func stateless(name, signature string, kernel expr.Kernel) expr.Function {
	return expr.Function{Name: name, Signature: signature, Bind: expr.Stateless(kernel)}
}

// stateful declares a function whose kernel keeps state, such as a buffer, so that each call needs its own kernel.
func stateful(name, signature string, kernel func() expr.Kernel) expr.Function {
	return expr.Function{
		Name: name, Signature: signature, Bind: func(*expr.Binding) (expr.Body, error) { return kernel(), nil },
	}
}

func failing(fails func(*substrait.Call) bool, f expr.Function) expr.Function {
	f.Fails = fails
	return f
}

// appending1 and appending2 declare a function of one or two arguments that appends its result to an empty buffer.
// growth estimates the most result bytes for each input byte, and sets the buffer's capacity.
func appending1(name, signature string, growth int, fn func(out, s []byte) ([]byte, expr.Outcome)) expr.Function {
	return withWorkspace(name, signature, func(w *workspace) expr.Kernel {
		return expr.CheckedUnary(func(s []byte) ([]byte, expr.Outcome) { return fn(w.buffer(growth*len(s)+4), s) })
	})
}

func appending2(
	name, signature string, growth int, fn func(out, s []byte, flag bool) ([]byte, expr.Outcome),
) expr.Function {
	return withWorkspace(name, signature, func(w *workspace) expr.Kernel {
		return expr.CheckedBinary(func(s []byte, flag bool) ([]byte, expr.Outcome) {
			return fn(w.buffer(growth*len(s)+4), s, flag)
		})
	})
}

// withWorkspace declares a function whose result may be long. For each row, its kernel asks the workspace for a buffer
// of the result's size, so that a long result counts against the expr.Budget before it is built.
func withWorkspace(name, signature string, kernel func(*workspace) expr.Kernel) expr.Function {
	return stateful(name, signature, func() expr.Kernel {
		w := &workspace{}
		return w.bind(kernel(w))
	})
}

// workspace provides the buffers in which a kernel builds its result strings.
type workspace struct {
	invocation *expr.Invocation
	spare      []byte
}

// bind wraps a kernel so that it can call w.buffer.
func (w *workspace) bind(kernel expr.Kernel) expr.Kernel {
	return func(inv *expr.Invocation) error {
		w.invocation = inv
		return kernel(inv)
	}
}

// buffer returns an empty buffer with a capacity of at least n bytes.
func (w *workspace) buffer(n int) []byte {
	if n > cap(w.spare) && n < expr.LongText {
		w.spare = make([]byte, 0, 2*n)
	}
	return w.invocation.StringBuffer(w.spare, n)
}

func appendRepeated(out, s []byte, count int) []byte {
	if count <= 0 {
		return out
	}
	start, end := len(out), len(out)+count*len(s)
	out = append(slices.Grow(out, end-start), s...)
	for len(out) < end {
		out = append(out, out[start:start+min(len(out)-start, end-len(out))]...)
	}
	return out
}

// whenUnsupported returns the Function.Fails of a function whose native kernel never fails. A call that bind rejects is
// evaluated by Spark, which may raise an error, as for a malformed pattern. bind is called without a Scope, so it may
// use only the Call of its Binding.
func whenUnsupported(bind func(*expr.Binding) (expr.Body, error)) func(*substrait.Call) bool {
	return func(call *substrait.Call) bool {
		_, err := bind(&expr.Binding{Call: call})
		return err != nil
	}
}
