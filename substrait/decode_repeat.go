package substrait

import (
	"errors"
	"fmt"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
	"accel/vector"
)

// This file decodes the relations that turn one input row into several: expand and generate.

func (s scope) expand(node Node, rel *pb.ExpandRel) (Rel, error) {
	count := 1
	for _, field := range rel.GetFields() {
		count = max(count, len(field.GetSwitchingField().GetDuplicates()))
	}
	expand := &Expand{Node: node}
	for i := range count {
		projection, err := each(rel.GetFields(), func(field *pb.ExpandRel_ExpandField) (Expr, error) {
			if duplicates := field.GetSwitchingField().GetDuplicates(); i < len(duplicates) {
				return s.expr(duplicates[i])
			}
			return s.expr(field.GetConsistentField())
		})
		if err != nil {
			return nil, err
		}
		projection = append(projection, &Literal{int32(i), vector.Int32.Type()})
		if i > 0 && !sameTypes(TypesOf(projection), expand.Schema) {
			return nil, errors.New("the projections of an expand differ in their types")
		}
		expand.Projections, expand.Schema = append(expand.Projections, projection), TypesOf(projection)
	}
	return expand, nil
}

// narrowed returns a copy of the expand that outputs only the listed columns, for Substrait's emit mapping (a
// relation's choice of output columns). A separate projection would come between the expand and the aggregate above it,
// and so keep the GroupBeforeExpand rewrite from applying.
func (e *Expand) narrowed(columns []int32) *Expand {
	narrow := &Expand{Node: e.Node}
	for _, projection := range e.Projections {
		kept := make([]Expr, len(columns))
		for i, column := range columns {
			kept[i] = projection[column]
		}
		narrow.Projections, narrow.Schema = append(narrow.Projections, kept), TypesOf(kept)
	}
	return narrow
}

func (s scope) generate(node Node, detail *accelpb.Generate) (Rel, error) {
	collection, err := s.expr(detail.GetCollection())
	if err != nil {
		return nil, err
	}
	t := collection.Type()
	if t.Kind == vector.Int64 && !detail.GetPosition() && !detail.GetInline() {
		return &Generate{Node: node, Collection: collection, Outer: detail.GetOuter()}, nil
	}
	if t.Layout() != vector.LayoutSpan ||
		detail.GetInline() && (t.Kind != vector.List || t.Children[0].Kind != vector.Struct) {
		return nil, fmt.Errorf("explode and inline are not supported on a value of type %s", t)
	}
	if detail.GetPosition() {
		node.Schema = append(node.Schema, vector.Int32.Type())
	}
	if detail.GetInline() {
		t = t.Children[0]
	}
	node.Schema = append(node.Schema, t.Children...)
	return &Generate{
		Node: node, Collection: collection, Position: detail.GetPosition(), Inline: detail.GetInline(),
		Outer: detail.GetOuter(),
	}, nil
}
