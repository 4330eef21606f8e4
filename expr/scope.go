package expr

import (
	"errors"
	"fmt"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// Scope compiles expressions that are all evaluated on the same rows, in the order in which they were compiled. That
// makes common subexpression elimination safe: a repeated call reuses the result of its first occurrence in the same
// scope or an enclosing one, which has already been computed for every row that the repeat sees. A call inside one
// branch of a CASE is in its own scope, so it is never evaluated on rows that Spark would skip.
type Scope struct {
	*Compiler
	outer *Scope
	// nodes has the calls that were compiled in this scope, keyed by a number that equal expressions share
	// (properties.id).
	nodes map[int]*Node
	// analysis and states are common to a scope and all its branches. states holds what Shared has created.
	analysis *analysis
	states   map[string]any
}

func (c *Compiler) newScope() *Scope {
	return &Scope{Compiler: c, nodes: map[int]*Node{}, analysis: newAnalysis(), states: map[string]any{}}
}

// Branch returns a nested scope for expressions that see only a subset of this scope's rows.
func (s *Scope) Branch() *Scope {
	return &Scope{Compiler: s.Compiler, outer: s, nodes: map[int]*Node{}, analysis: s.analysis, states: s.states}
}

// CanFail is like the package-level CanFail, but caches its results.
func (s *Scope) CanFail(e substrait.Expr) bool { return s.analysis.of(e).canFail }

// Volatile is like the package-level Volatile, but caches its results.
func (s *Scope) Volatile(e substrait.Expr) bool { return s.analysis.of(e).volatile }

// Compile returns the evaluator of e.
func (s *Scope) Compile(e substrait.Expr) (*Node, error) {
	node := &Node{mem: s.Memory, typ: e.Type()}
	switch e := e.(type) {
	case *substrait.Field:
		node.body.Eval = func(b *vector.Batch, _ vector.Rows) (*vector.Vector, error) { return b.Columns[e.Index], nil }
	case *substrait.Literal:
		value := constant{mem: s.Memory, typ: e.Typ, value: e.Value}
		node.body.Eval = func(_ *vector.Batch, rows vector.Rows) (*vector.Vector, error) {
			return value.repeat(rows.N), nil
		}
	case *substrait.Call:
		props := s.analysis.of(e)
		if first := s.find(props.id); first != nil {
			first.shared = true
			node.body.Eval = func(*vector.Batch, vector.Rows) (*vector.Vector, error) { return first.result, nil }
			break
		}
		var err error
		if node.body, err = s.compileCall(e); err != nil {
			return nil, err
		}
		if !props.volatile {
			s.nodes[props.id] = node
		}
	}
	return node, nil
}

// CompileChain compiles expressions like the operands of AND or COALESCE. The first sees all the scope's rows, and each
// later one sees a subset of the rows that the previous one saw.
func (s *Scope) CompileChain(exprs []substrait.Expr) ([]*Node, error) {
	nodes := make([]*Node, len(exprs))
	for i, e := range exprs {
		var err error
		if nodes[i], err = s.Compile(e); err != nil {
			return nil, err
		}
		if i == 0 {
			s = s.Branch()
		}
	}
	return nodes, nil
}

// Alias compiles e, and returns it as the body of a function that is defined in terms of other functions.
func (s *Scope) Alias(e substrait.Expr) (Body, error) {
	node, err := s.Compile(e)
	if err != nil {
		return nil, err
	}
	return Lazy{Eval: node.Eval, Select: node.Select}, nil
}

// Shared returns state that all the calls of a List or a Predicate share, if they ask for the same type with equal
// expressions. The first of them creates it.
func Shared[T any](s *Scope, key []substrait.Expr, create func() *T) *T {
	name := fmt.Sprintf("%T", (*T)(nil))
	for _, e := range key {
		name += fmt.Sprint(" ", s.analysis.of(e).id)
	}
	if s.states[name] == nil {
		s.states[name] = create()
	}
	return s.states[name].(*T)
}

func (s *Scope) find(id int) *Node {
	for ; s != nil; s = s.outer {
		if node := s.nodes[id]; node != nil {
			return node
		}
	}
	return nil
}

// compileCall binds a call to a native function, or else compiles it as a host expression.
func (s *Scope) compileCall(call *substrait.Call) (Lazy, error) {
	function := overloadFor(call)
	switch {
	case call.Name == substrait.Host:
		return s.compileHostCall(call, unsupportedExpression(call))
	case slices.Contains(s.Disabled, call.Name):
		return s.compileHostCall(call, disabled(call))
	case function == nil:
		return s.compileHostCall(call, unsupportedTypes(call))
	}
	if err := function.checkOptions(call); err != nil {
		return s.compileHostCall(call, unsupportedBecause(call, err))
	}
	binding := &Binding{Call: call, Scope: s, Inputs: slices.Clone(call.Args)}
	body, err := function.Bind(binding)
	switch {
	case errors.As(err, new(unsupportedError)):
		return Lazy{}, err // The error is about an argument of a Lazy body, and already names that argument.
	case errors.Is(err, ErrTypes):
		return s.compileHostCall(call, unsupportedTypes(call))
	case err != nil:
		return s.compileHostCall(call, unsupportedBecause(call, err))
	}
	if lazy, ok := body.(Lazy); ok {
		return lazy, nil
	}
	return compileKernelCall(binding, function, body)
}
