package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"accel/fault"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
)

// hostCallFailed is the error condition for an exception that Spark caught while it evaluated a host expression. The
// JVM keeps the exception, and throws it if the query really needs the failing row.
const hostCallFailed = "HOST_CALL_FAILED"

// hostCall sends the argument columns of a call to Spark, which evaluates the call and sends back the results.
type hostCall struct {
	host     transition.Host
	callSite int32
	answers  *vector.Builder
	sizer    vector.Sizer
	// most is the largest number of rows to send in one request. Spark may answer only the first rows of a request when
	// results are large, so the limit adapts to twice the number of rows that Spark answered.
	most int
}

func newHostCall(c *Compiler, call *substrait.Call) *hostCall {
	return &hostCall{
		host: c.Host, callSite: call.Site, answers: vector.NewBuilder(c.Memory, call.Typ), most: math.MaxInt32,
	}
}

// compileHostCall compiles a call as a host expression, and records the reason. If Spark cannot evaluate the call
// inside the fragment, compileHostCall returns the reason as an error, and the whole operator stays on Spark.
func (s *Scope) compileHostCall(call *substrait.Call, reason string) (Lazy, error) {
	if !s.HostCalls || call.Site == 0 || slices.ContainsFunc(call.Args, isLambda) {
		return Lazy{}, unsupportedError(reason)
	}
	// The arguments are evaluated natively before Spark sees them, which must not raise an error that Spark would skip.
	// There are three cases:
	//   - The name is registered, and not Conditional. All overloads of a name have the same NullRule, so that applies.
	//   - The call is a substrait.Host. The plugin has chosen arguments that Spark would compute in any case.
	//   - Otherwise only the first argument is sure to be evaluated, so the other arguments must not be able to fail.
	function := &Function{Nulls: SeesNulls, Volatile: true}
	if overloads := registry[call.Name]; overloads != nil && overloads[0].Nulls != Conditional {
		function.Nulls = overloads[0].Nulls
	} else if call.Name != substrait.Host && len(call.Args) > 1 && slices.ContainsFunc(call.Args[1:], s.CanFail) {
		return Lazy{}, unsupportedError(reason + mayFailOnSkippedRows)
	}
	host := newHostCall(s.Compiler, call)
	kernel := Kernel(host.kernel)
	if !s.OutOfOrder {
		kernel = s.replayKernel(call.Typ, host.request)
	}
	body, err := compileKernelCall(&Binding{Call: call, Scope: s, Inputs: call.Args}, function, kernel)
	if err == nil {
		s.HostReasons = append(s.HostReasons, reason)
	}
	return body, err
}

func isLambda(e substrait.Expr) bool {
	call, ok := e.(*substrait.Call)
	return ok && call.Name == substrait.Lambda
}

// kernel evaluates a host expression that sees rows out of order, as in the lambda of aggregate(). Its results cannot
// be queued for a retry (see replayBuffer), so if the Budget retries an evaluation with fewer rows, Spark is asked for
// the same rows again.
func (h *hostCall) kernel(inv *Invocation) error {
	inv.Out.Reset(inv.Rows.N)
	return h.overwrite(inv, inv.Rows.Positions())
}

// overwrite replaces the listed rows of inv.Out with Spark's results.
func (h *hostCall) overwrite(inv *Invocation, rows []int32) error {
	for h.answers.Reset(0); h.answers.Len < len(rows); {
		if err := h.request(inv.Args, inv.Rows.With(rows[h.answers.Len:]), h.answers); err != nil {
			return err
		}
	}
	inv.Out.Copy(rows, &h.answers.Vector, vector.Iota(len(rows)))
	return nil
}

// request asks Spark to evaluate the first few of the given rows, at least one, and appends the results to out. Neither
// the arguments nor the results of one request are much larger than vector.MaxBytes, unless a single row is.
func (h *hostCall) request(args []*vector.Vector, rows vector.Rows, out *vector.Builder) error {
	if h.host == nil {
		return errors.New("an expression must be evaluated by Spark, but this query does not run in a Spark task")
	}
	sent := rows.Positions()[:min(rows.Count(), h.most)]
	sent = sent[:h.sizer.Fit(args, sent)]
	before := out.Len
	if err := h.host.Call(h.callSite, &vector.Batch{Columns: args, Rows: rows.With(sent)}, out); err != nil {
		return err
	}
	answered := out.Len - before
	if answered == 0 {
		return &fault.Query{Condition: hostCallFailed, Row: sent[0], Site: h.callSite}
	}
	if answered > len(sent) {
		return fmt.Errorf("a host expression returned %d results for %d rows", answered, len(sent))
	}
	if answered < len(sent) || answered == h.most {
		h.most = 2 * answered
	}
	return nil
}
