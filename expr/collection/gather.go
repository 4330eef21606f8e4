// Package collection implements the functions of arrays, maps and structs, including the higher-order functions
// (Spark's collectionOperations.scala, complexTypeCreator.scala and higherOrderFunctions.scala).
//
// An array or map vector holds one vector.Span for each row: the offset and length of the row's elements in the child
// vectors. Few functions need to look at the element values. Most only work out which elements make up the result,
// record their positions in a gatherer, and copy them all once per batch. That works for elements of any type and in
// any encoding (vector.Form).
package collection

import (
	"accel/expr"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// positions is a growing list of row positions, allocated from a memory consumer.
type positions struct {
	mem   *memory.Consumer
	items []int32
}

func (p *positions) add(position int32) {
	if len(p.items) == cap(p.items) {
		p.grow()
	}
	p.items = append(p.items, position)
}

func (p *positions) grow() {
	n := len(p.items)
	p.items = memory.Grow(p.mem, p.items, 2*n+1)[:n]
}

func (p *positions) reset() { p.items = p.items[:0] }

// gatherer records how to assemble a new vector, and then copies all its rows at once. Each row of the new vector is
// null or comes from one of several source vectors. To reverse an array at offset 5 with length 3, for example, a
// kernel takes rows 7, 6 and 5 of the elements.
type gatherer struct {
	// n counts the rows so far. Row from[s].items[i] of source s becomes row to[s].items[i] of the new vector.
	n        int32
	to, from []positions
	nulls    positions
}

func newGatherer(mem *memory.Consumer, sources int) *gatherer {
	p := &gatherer{to: make([]positions, sources), from: make([]positions, sources), nulls: positions{mem: mem}}
	for i := range sources {
		p.to[i].mem, p.from[i].mem = mem, mem
	}
	return p
}

func (p *gatherer) reset() {
	p.n = 0
	p.nulls.reset()
	for i := range p.to {
		p.to[i].reset()
		p.from[i].reset()
	}
}

func (p *gatherer) take(source int, row int32) {
	p.to[source].add(p.n)
	p.from[source].add(row)
	p.n++
}

func (p *gatherer) takeSpan(source int, span vector.Span) {
	for i := range span.Len {
		p.take(source, span.Offset+i)
	}
}

// pad adds n nulls, or none if n is negative.
func (p *gatherer) pad(n int32) {
	for range n {
		p.nulls.add(p.n)
		p.n++
	}
}

// build copies the recorded rows from sources into out. The result is flat, and its strings still point into the memory
// of the sources.
func (p *gatherer) build(out *vector.Builder, sources ...*vector.Vector) *vector.Vector {
	if len(sources) == 1 && len(p.nulls.items) == 0 && !out.Type.Nested() {
		return out.Compact(sources[0], p.from[0].items)
	}
	out.Reset(int(p.n))
	for i, source := range sources {
		out.Copy(p.to[i].items, source, p.from[i].items)
	}
	for _, row := range p.nulls.items {
		out.SetNull(int(row))
	}
	return &out.Vector
}

// spans resets the result of inv, and calls the function fill for each row, which records that row's elements in p. It
// then sets the row's offset and length (its vector.Span) to cover those elements.
func (p *gatherer) spans(inv *expr.Invocation, fill func(row int32) expr.Outcome) error {
	p.reset()
	spans := expr.Result[vector.Span](inv)
	for _, row := range inv.Rows.Positions() {
		start := p.n
		outcome := fill(row)
		spans[row] = vector.Span{Offset: start, Len: p.n - start}
		if err := inv.Report(row, outcome); err != nil {
			return err
		}
	}
	return nil
}

// arrays builds an array result for inv. For each row, the function fill records in p which elements of the source
// vectors make up the array.
func (p *gatherer) arrays(inv *expr.Invocation, fill func(row int32) expr.Outcome, sources ...*vector.Vector) error {
	err := p.spans(inv, fill)
	if err == nil {
		p.build(inv.Out.Child(0), sources...)
	}
	return err
}

// elementExtractor builds a result in which each row is one element of that row's collection, as for element_at.
type elementExtractor struct{ to, from positions }

func newElementExtractor(mem *memory.Consumer) *elementExtractor {
	return &elementExtractor{positions{mem: mem}, positions{mem: mem}}
}

func (c *elementExtractor) extract(
	inv *expr.Invocation, source *vector.Vector, find func(row int32) (int32, expr.Outcome),
) error {
	c.to.reset()
	c.from.reset()
	inv.Out.Reset(inv.Rows.N)
	for _, row := range inv.Rows.Positions() {
		if element, outcome := find(row); outcome == expr.OK {
			c.to.add(row)
			c.from.add(element)
		} else if err := inv.Report(row, outcome); err != nil {
			return err
		}
	}
	inv.Out.Copy(c.to.items, source, c.from.items)
	return nil
}

// spansOf returns the spans of an array or map vector, which is either flat or constant.
func spansOf(v *vector.Vector) expr.Operand[vector.Span] {
	if v.Form == vector.Constant {
		return expr.Scalar(vector.Values[vector.Span](v))
	}
	return expr.Column(vector.Values[vector.Span](v))
}

// childrenOf returns the i-th child of each vector.
func childrenOf(vectors []*vector.Vector, i int) []*vector.Vector {
	children := make([]*vector.Vector, len(vectors))
	for j, v := range vectors {
		children[j] = v.Children[i]
	}
	return children
}

// elementOf is the type of an array's elements or a map's keys.
func elementOf(e substrait.Expr) vector.Type { return e.Type().Children[0] }

// ifTyped returns body if right is true, and expr.ErrTypes otherwise. A signature cannot constrain element types, so
// Bind functions check them with this.
func ifTyped(right bool, body expr.Kernel) (expr.Body, error) {
	if !right {
		return nil, expr.ErrTypes
	}
	return body, nil
}

// maxArrayLength is the most elements that Spark allows in an array (ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH).
const maxArrayLength = 1<<31 - 16
