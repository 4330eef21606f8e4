package expr

import "accel/substrait"

// CanFail reports whether it matters which rows e is evaluated on. That is so if e may raise an error, is
// nondeterministic, or contains a host expression. Such an expression must see only the rows that it sees in Spark.
func CanFail(e substrait.Expr) bool { return anyCall(e, callCanFail) }

// Volatile reports whether e is nondeterministic: evaluating it twice on one row could give different results.
func Volatile(e substrait.Expr) bool { return anyCall(e, callIsVolatile) }

func anyCall(e substrait.Expr, test func(*substrait.Call) bool) (found bool) {
	substrait.Walk(e, func(e substrait.Expr) {
		if call, ok := e.(*substrait.Call); ok && !found {
			found = test(call)
		}
	})
	return found
}

// callCanFail is CanFail for one call, ignoring its arguments. A call with no native function is a host expression,
// which may raise any error.
func callCanFail(call *substrait.Call) bool {
	f := lookup(call)
	return f == nil || f.Volatile || f.Fails != nil && f.Fails(call)
}

// callIsVolatile is Volatile for one call, ignoring its arguments. A host expression is deterministic, because the
// plugin gives no call site (substrait.Call.Site) to a nondeterministic one.
func callIsVolatile(call *substrait.Call) bool {
	f := lookup(call)
	return f != nil && f.Volatile
}

// analysis caches the properties of each subexpression, so that compiling a deeply nested expression takes linear time.
type analysis struct {
	cache map[substrait.Expr]properties
	ids   map[string]int
}

// properties is what the compiler needs to know about an expression, including its arguments.
type properties struct {
	// id is the same for equal expressions, which is how common subexpressions are found.
	id                int
	canFail, volatile bool
}

func newAnalysis() *analysis {
	return &analysis{cache: map[substrait.Expr]properties{}, ids: map[string]int{}}
}

func (a *analysis) of(e substrait.Expr) properties {
	p, ok := a.cache[e]
	if ok {
		return p
	}
	// An expression is identified by its text. Each argument is replaced by its id first, which keeps the text short.
	shallow := e
	if call, ok := e.(*substrait.Call); ok {
		p.canFail, p.volatile = callCanFail(call), callIsVolatile(call)
		outline := *call
		outline.Args, shallow = nil, &outline
		for _, arg := range call.Args {
			inner := a.of(arg)
			p.canFail, p.volatile = p.canFail || inner.canFail, p.volatile || inner.volatile
			outline.Args = append(outline.Args, &substrait.Field{Index: inner.id})
		}
	}
	key := shallow.String()
	if p.id, ok = a.ids[key]; !ok {
		p.id = len(a.ids)
		a.ids[key] = p.id
	}
	a.cache[e] = p
	return p
}
