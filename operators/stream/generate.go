package stream

import (
	"math"
	"slices"

	"accel/expr"
	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

type generate struct {
	slicedInput
	env        *op.Env
	rel        *substrait.Generate
	collection *expr.List
	needed     []bool
	flat       *vector.Builder
	flatItems  *vector.Builder
	out        []*vector.Builder

	batch       *vector.Batch
	collections *vector.Vector
	// The field left lists the input rows that are not yet fully output. The field done counts the elements of the
	// first such row's collection that are already output.
	left []int32
	done int32
	// These lists describe the next output batch. parents has the input row of each output row. filled lists the output
	// rows that have an element, which is all of them except the null rows of an outer generate, and elements has the
	// position of that element in the collection's children.
	parents, filled, elements []int32
}

// NewGenerate returns the operator for explode, posexplode, inline and their outer forms. An input column that needed
// does not flag is output as nulls.
func NewGenerate(env *op.Env, rel *substrait.Generate, input op.Operator, needed []bool) (op.Operator, error) {
	t := rel.Collection.Type()
	g := &generate{
		slicedInput: newSlicedInput(env, input), env: env, rel: rel, needed: needed,
		flat: vector.NewBuilder(env.Scratch, t), out: vector.NewBuilders(env.Scratch, rel.Schema),
	}
	if rel.Inline {
		g.flatItems = vector.NewBuilder(env.Scratch, t.Children[0])
	}
	var err error
	g.collection, err = g.budget.Compiler().Compile(rel.Collection)
	return g, err
}

func (g *generate) Next() (_ *vector.Batch, err error) {
	for g.parents = g.parents[:0]; len(g.parents) == 0; g.pick() {
		if len(g.left) > 0 {
			continue
		}
		if g.batch, err = g.next(g.evaluate); g.batch == nil {
			return nil, err
		}
		g.left = g.batch.Positions()
	}
	n, width := len(g.parents), len(g.batch.Columns)
	for i, column := range g.batch.Columns {
		if g.needed[i] {
			g.out[i].Gather(column, g.parents)
		} else {
			g.out[i].Constant(nil, n)
		}
	}
	generated := g.out[width:]
	if g.rel.Position {
		g.writePositions(generated[0])
		generated = generated[1:]
	}
	sources := g.collections.Children
	if g.rel.Inline {
		sources = g.flatItems.Flatten(sources[0], vector.All(sources[0].Len)).Children
	}
	for i, out := range generated {
		if len(g.filled) == n {
			out.Gather(sources[i], g.elements)
		} else {
			g.startNull(out)
			out.Copy(g.filled, sources[i], g.elements)
		}
	}
	return &vector.Batch{Columns: vector.Vectors(g.out), Rows: vector.All(n)}, nil
}

func (g *generate) evaluate(b *vector.Batch) error {
	columns, err := g.collection.Eval(b)
	if err != nil {
		return err
	}
	g.collections = g.flat.Flatten(columns[0], b.Rows)
	if g.rel.Outer && slices.ContainsFunc(g.collections.Type.Children, vector.Type.Nested) {
		// An outer generate copies the elements in order to put null rows between them. Many input rows may share one
		// collection, so the copies of nested elements can be large and must count against g.budget, which limits the
		// memory used for one batch.
		g.budget.Expect(g.collections.DeepSize(b.Positions()))
	}
	return nil
}

// pick chooses the input row and the collection element of each row of the next output batch. It lists them in
// g.parents, g.filled and g.elements.
func (g *generate) pick() {
	limit := g.env.BatchRows
	room := func(list []int32) []int32 { return memory.Resize(g.env.Scratch, list, limit)[:0] }
	g.parents, g.filled, g.elements = room(g.parents), room(g.filled), room(g.elements)
	if g.done == 0 && g.collections.Type.Kind != vector.Int64 {
		g.pickSingles(limit)
	}
	for len(g.left) > 0 && len(g.parents) < limit {
		row, span := g.left[0], g.span(g.left[0])
		if span.Len == 0 && g.rel.Outer {
			g.parents = append(g.parents, row)
		}
		g.take(row, span.Offset+g.done, min(int(span.Len-g.done), limit-len(g.parents)))
		if g.done == span.Len {
			g.left, g.done = g.left[1:], 0
		}
	}
}

// take adds n output rows for one input row, with consecutive elements that start at the given position.
func (g *generate) take(row, element int32, n int) {
	at, known := len(g.parents), len(g.filled)
	g.parents, g.filled, g.elements = g.parents[:at+n], g.filled[:known+n], g.elements[:known+n]
	parents, filled, elements := g.parents[at:][:n], g.filled[known:][:n], g.elements[known:][:n]
	for i := range parents {
		parents[i], filled[i], elements[i] = row, int32(at+i), element+int32(i)
	}
	g.done += int32(n)
}

// pickSingles is a fast path for collections of exactly one element. It takes input rows until it meets any other
// collection.
func (g *generate) pickSingles(limit int) {
	spans, nulls := vector.Values[vector.Span](g.collections), g.collections.Nulls
	elements, n := g.elements[:limit], 0
	for _, row := range g.left[:min(len(g.left), limit)] {
		if spans[row].Len != 1 || nulls != nil && nulls[row] {
			break
		}
		elements[n] = spans[row].Offset
		n++
	}
	g.parents, g.filled = append(g.parents, g.left[:n]...), append(g.filled, vector.Iota(n)...)
	g.elements, g.left = elements[:n], g.left[n:]
}

func (g *generate) span(row int32) vector.Span {
	switch {
	case g.collections.IsNull(int(row)):
		return vector.Span{}
	case g.collections.Type.Kind == vector.Int64:
		// An integer in place of a collection is the number of times to repeat the row. Spark's ReplicateRows holds all
		// the copies of a row in one sequence, so Spark cannot exceed MaxInt32 copies either.
		return vector.Span{Len: int32(max(0, min(vector.Values[int64](g.collections)[row], math.MaxInt32)))}
	}
	return vector.Values[vector.Span](g.collections)[row]
}

func (g *generate) writePositions(out *vector.Builder) {
	g.startNull(out)
	positions, spans := vector.Values[int32](&out.Vector), vector.Values[vector.Span](g.collections)
	for i, row := range g.filled {
		positions[row], out.Nulls[row] = g.elements[i]-spans[g.parents[row]].Offset, false
	}
	if len(g.filled) == len(g.parents) {
		out.Nulls = nil
	}
}

func (g *generate) startNull(out *vector.Builder) {
	out.Reset(len(g.parents))
	for row := range g.parents {
		out.SetNull(row)
	}
}
