package expr

import (
	"errors"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// ElementCall is a one-argument call that a kernel applies to the elements or a field of its own argument. A cast from
// array<int> to array<string>, for example, applies a cast from int to string. Spark has no call site for the inner
// call, so the outer kernel must report the inner call's errors and Unsure rows as its own.
type ElementCall struct{ c kernelCall }

// BindElementCall binds a one-argument call. The function's body must be a Kernel, and its NullRule not SeesNulls.
func (s *Scope) BindElementCall(call *substrait.Call) (*ElementCall, error) {
	function := lookup(call)
	if function == nil {
		return nil, errors.New(unsupportedTypes(call))
	}
	body, err := function.Bind(&Binding{Call: call, Scope: s, Inputs: slices.Clone(call.Args)})
	if err != nil {
		return nil, err
	}
	return &ElementCall{kernelCall{
		call: call, kernel: body.(Kernel), args: make([]*vector.Vector, 1),
		invocation: newInvocation(s.Memory, call.Typ, 1),
		nonNull:    *s.NewSelectionBuffer(), selected: *s.NewSelectionBuffer(),
		null: constant{mem: s.Memory, typ: call.Typ}, flat: vector.NewBuilder(s.Memory, call.Typ),
	}}, nil
}

// BindElementCall binds a call that stands alone, outside any expression.
func (c *Compiler) BindElementCall(call *substrait.Call) (*ElementCall, error) {
	return c.newScope().BindElementCall(call)
}

// Apply evaluates the call on all rows of a flat vector. The results are valid until the next Apply.
func (p *ElementCall) Apply(arg *vector.Vector) (result *vector.Vector, unsure []int32, err error) {
	c, rows := &p.c, vector.All(arg.Len)
	nonNull := c.nonNull.NonNull(rows, arg)
	if nonNull.Count() == 0 {
		return c.null.repeat(arg.Len), nil, nil
	}
	c.args[0] = arg
	if result, err = c.run(c.args, nonNull); err == nil && nonNull.Count() < arg.Len {
		result = c.addNulls(result, rows, nonNull)
	}
	return result, c.invocation.unsure, err
}
