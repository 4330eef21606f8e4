package expr

import (
	"errors"
	"slices"

	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// kernelCall evaluates a call whose body is a Kernel or a Selector. It evaluates the arguments first, and then runs the
// body on as few rows as it can: not on rows with a null argument, only once if all arguments are constants, and only
// once for each entry of a dictionary.
type kernelCall struct {
	call     *substrait.Call
	function *Function
	kernel   Kernel
	selector Selector
	// steps lists the arguments in the order in which Spark evaluates them.
	steps      []step
	args       []*vector.Vector
	invocation Invocation
	// host asks Spark for the rows that the kernel reports as Unsure. It is nil if there is no Spark to ask.
	host       *hostCall
	dictionary *dictionaryCache

	nonNull, selected SelectionBuffer
	null              constant
	nulls             []bool
	// scalars holds the constant arguments as flat vectors of one row, for runOnce.
	scalars []vector.Vector
	flat    *vector.Builder
	result  vector.Vector
}

// step is the evaluation of one argument.
type step struct {
	arg  int
	node *Node
	// guarded is set if the argument can fail, and Spark skips it on rows where an earlier argument is null. For
	// example, the division in a + b / c must not see the rows where a is null.
	guarded bool
}

func compileKernelCall(b *Binding, function *Function, body Body) (Lazy, error) {
	n := len(b.Inputs)
	c := &kernelCall{
		call: b.Call, function: function, args: make([]*vector.Vector, n), scalars: make([]vector.Vector, n),
		invocation: newInvocation(b.Memory, b.Typ, n),
		nonNull:    *b.NewSelectionBuffer(), selected: *b.NewSelectionBuffer(),
		null: constant{mem: b.Memory, typ: b.Typ}, flat: vector.NewBuilder(b.Memory, b.Typ),
	}
	if b.Host != nil && b.Site != 0 {
		c.host = newHostCall(b.Compiler, b.Call)
	}
	scope, nullable := b.Scope, false
	skips := function.Nulls <= LastFirst && b.Options["evaluate"] != "all"
	var columns []int
	for i := range n {
		if function.Nulls == LastFirst {
			i = n - 1 - i
		}
		input := b.Inputs[i]
		s := step{arg: i, guarded: nullable && skips && b.CanFail(input)}
		if s.guarded {
			scope = scope.Branch()
		}
		var err error
		if s.node, err = scope.Compile(input); err != nil {
			return Lazy{}, err
		}
		c.steps = append(c.steps, s)
		literal, isLiteral := input.(*substrait.Literal)
		nullable = nullable || !isLiteral || literal.Value == nil
		if !isLiteral {
			columns = append(columns, i)
		}
	}
	// A cache of results for a whole dictionary does not shrink when fewer rows are evaluated at once. So a call that
	// is compiled again, after its memory Budget has freed the scratch memory, does without the cache.
	if len(columns) == 1 && function.Nulls != SeesNulls && !callCanFail(b.Call) && !b.within.recompiling {
		c.dictionary = newDictionaryCache(b.Memory, b.Typ, columns[0])
	}
	if selector, ok := body.(Selector); ok {
		c.selector, c.kernel = selector, c.selectorKernel
		return Lazy{Eval: c.eval, Select: c.selectRows}, nil
	}
	c.kernel = body.(Kernel)
	return Lazy{Eval: c.eval}, nil
}

// evalArgs evaluates the arguments into c.args. It returns the rows that the body must compute, which are those with no
// null argument unless the function SeesNulls.
func (c *kernelCall) evalArgs(b *vector.Batch, rows vector.Rows) (vector.Rows, error) {
	nonNull, checked := rows, 0
	dropNulls := func(until int) {
		for ; checked < until; checked++ {
			nonNull = c.nonNull.NonNull(nonNull, c.args[c.steps[checked].arg])
		}
	}
	for i, s := range c.steps {
		if s.guarded {
			dropNulls(i)
		}
		var err error
		if c.args[s.arg], err = s.node.Eval(b, nonNull); err != nil {
			return nonNull, err
		}
	}
	if c.function.Nulls != SeesNulls {
		dropNulls(len(c.steps))
	}
	return nonNull, nil
}

func (c *kernelCall) eval(b *vector.Batch, rows vector.Rows) (*vector.Vector, error) {
	nonNull, err := c.evalArgs(b, rows)
	if err != nil {
		return nil, err
	}
	if v, err := c.shortcut(nonNull); v != nil || err != nil {
		return v, err
	}
	v, err := c.run(c.args, nonNull)
	if err != nil || nonNull.Count() == rows.Count() {
		return v, err
	}
	return c.addNulls(v, rows, nonNull), nil
}

func (c *kernelCall) selectRows(b *vector.Batch, rows vector.Rows) (vector.Rows, error) {
	nonNull, err := c.evalArgs(b, rows)
	if err != nil {
		return nonNull, err
	}
	v, err := c.shortcut(nonNull)
	if err != nil {
		return nonNull, err
	}
	out := c.selected.Scratch(rows.N)
	if v != nil {
		return selectTrue(v, nonNull, out), nil
	}
	c.invocation.start(c.args, nonNull)
	return rows.With(c.selector(&c.invocation, out)), nil
}

// shortcut returns the whole result if it can be computed without running the body on each row, and nil otherwise.
func (c *kernelCall) shortcut(nonNull vector.Rows) (*vector.Vector, error) {
	switch {
	case nonNull.Count() == 0:
		return c.null.repeat(nonNull.N), nil
	case !c.function.Volatile &&
		!slices.ContainsFunc(c.args, func(v *vector.Vector) bool { return v.Form != vector.Constant }):
		return c.runOnce(nonNull)
	case c.dictionary != nil:
		return c.dictionary.eval(c, nonNull)
	}
	return nil, nil
}

// runOnce runs the kernel on one row of constant arguments, and returns the result as a constant vector.
func (c *kernelCall) runOnce(nonNull vector.Rows) (*vector.Vector, error) {
	for i, arg := range c.args {
		c.scalars[i] = *arg
		c.scalars[i].Form, c.scalars[i].Len = vector.Flat, 1
		c.args[i] = &c.scalars[i]
	}
	v, err := c.run(c.args, vector.All(1))
	if err != nil {
		if query := (*fault.Query)(nil); errors.As(err, &query) {
			query.Row = nonNull.Positions()[0]
		}
		return nil, err
	}
	c.result = vector.Repeat(c.flat.Flatten(v, vector.All(1)), nonNull.N)
	return &c.result, nil
}

func (c *kernelCall) run(args []*vector.Vector, rows vector.Rows) (*vector.Vector, error) {
	inv := &c.invocation
	inv.start(args, rows)
	if err := c.kernel(inv); err != nil {
		if inv.failure != nil {
			c.describe(inv.failure, args)
		}
		return nil, err
	}
	inv.finish()
	if len(inv.unsure) > 0 && c.host != nil {
		if err := c.host.overwrite(inv, inv.unsure); err != nil {
			return nil, err
		}
	}
	return inv.Result, nil
}

// describe adds the call's number in the plan (substrait.Call.Site) and the failing row's operands to an error. Spark
// repeats the call on those operands in order to raise its own exception.
func (c *kernelCall) describe(failure *fault.Query, args []*vector.Vector) {
	failure.Site = c.call.Site
	for i, arg := range c.call.Args {
		operand := fault.Operand{Type: arg.Type()}
		if i < len(args) {
			operand.Value = args[i].Value(int(failure.Row))
		} else {
			operand.Value, _ = LiteralOf[any](arg)
		}
		failure.Operands = append(failure.Operands, operand)
	}
}

// selectorKernel adapts a Selector for a caller that wants a boolean vector.
func (c *kernelCall) selectorKernel(inv *Invocation) error {
	values := Result[bool](inv)
	clear(values)
	for _, row := range c.selector(inv, c.selected.Scratch(inv.Rows.N)) {
		values[row] = true
	}
	return nil
}

// addNulls takes v, which has values only at the rows in nonNull, and returns a vector that is null at the other
// positions in rows.
func (c *kernelCall) addNulls(v *vector.Vector, rows, nonNull vector.Rows) *vector.Vector {
	if v.Form == vector.Constant || v.Form == vector.Dictionary || v.Type.HasFields() {
		c.flat.Reset(rows.N)
		c.flat.Copy(nonNull.Sel, v, nonNull.Sel)
		for _, row := range c.selected.Without(rows, nonNull).Positions() {
			c.flat.SetNull(int(row))
		}
		return &c.flat.Vector
	}
	nulls := memory.Resize(c.invocation.mem, c.nulls, rows.N)
	vector.Fill(nulls, true)
	for _, row := range nonNull.Sel {
		nulls[row] = v.Nulls != nil && v.Nulls[row]
	}
	c.result = *v
	c.result.Nulls, c.nulls = nulls, nulls
	return &c.result
}
