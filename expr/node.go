package expr

import (
	"accel/memory"
	"accel/vector"
)

// Node is a compiled expression. For each batch, the caller may call either Eval or Select, once. The result is valid
// until the next batch.
type Node struct {
	mem  *memory.Consumer
	typ  vector.Type
	body Lazy
	// shared is set if a later occurrence of the same subexpression reuses the field result. Select must then store a
	// boolean vector there too, and not only return the rows.
	shared bool
	result *vector.Vector
	null   *constant
	sel    []int32
}

// Eval returns the values of the given rows of b, in any encoding (vector.Form).
func (n *Node) Eval(b *vector.Batch, rows vector.Rows) (_ *vector.Vector, err error) {
	if rows.Count() == 0 {
		if n.null == nil {
			n.null = &constant{mem: n.mem, typ: n.typ}
		}
		return n.null.repeat(rows.N), nil
	}
	n.result, err = n.body.Eval(b, rows)
	return n.result, err
}

// Select returns the subset of rows for which a boolean expression is true.
func (n *Node) Select(b *vector.Batch, rows vector.Rows) (vector.Rows, error) {
	if rows.Count() == 0 {
		return rows, nil
	}
	if n.body.Select != nil && !n.shared {
		return n.body.Select(b, rows)
	}
	v, err := n.Eval(b, rows)
	if err != nil {
		return vector.Rows{}, err
	}
	n.sel = memory.Resize(n.mem, n.sel, rows.N)
	return selectTrue(v, rows, n.sel), nil
}

// SelectAll returns the rows that pass all conditions. Each condition sees only the rows that passed the earlier ones.
func SelectAll(conditions []*Node, b *vector.Batch, rows vector.Rows) (_ vector.Rows, err error) {
	for _, condition := range conditions {
		if rows, err = condition.Select(b, rows); err != nil {
			break
		}
	}
	return rows, err
}

// constant is a literal value that becomes a vector when it is first needed. Evaluating fewer rows would not make it
// smaller, so it does not count against a Budget.
type constant struct {
	mem    *memory.Consumer
	typ    vector.Type
	value  any
	vector *vector.Vector
}

func (c *constant) repeat(n int) *vector.Vector {
	if c.vector == nil {
		c.vector = vector.NewBuilder(c.mem.Exempt(), c.typ).Constant(c.value, n)
	}
	c.vector.Len = n
	return c.vector
}
