package standard

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"github.com/substrait-io/substrait-protobuf/go/substraitpb/extensions"
	"google.golang.org/protobuf/proto"

	"accel/substrait"
	"accel/vector"
)

// relation translates one of the producer's relations, and all below it, to the engine's relations.
func (l *lowering) relation(r *pb.Rel) *Node {
	n, before := &Node{ID: int32(len(l.Nodes) + 1), source: r}, l.terms
	l.Nodes, l.depth = append(l.Nodes, n), l.depth+1
	s := &scope{lowering: l, node: n}
	outputs, typed := s.outputs(r)
	if s.err == nil {
		n.Rel = s.project(s.input, outputs)
	}
	if n.Err = s.err; s.err != nil {
		typed = typed && !slices.ContainsFunc(outputs, func(e substrait.Expr) bool {
			return e.Type().Kind == vector.Null
		})
		inputs := mapped(n.Inputs, func(input *Node) substrait.Rel { return input.Rel })
		if !typed || l.terms > maxTerms {
			outputs = nil
		}
		n.Rel = &substrait.Opaque{
			Node: s.over(substrait.TypesOf(outputs), inputs...), Reason: s.err.Error(), Typed: typed, Columnar: true,
		}
	}
	n.terms, l.depth = l.terms-before, l.depth-1
	return n
}

// child translates an input or a subquery of the current relation to the engine's relations.
func (s *scope) child(r *pb.Rel) substrait.Rel {
	n := s.relation(r)
	s.node.Inputs = append(s.node.Inputs, n)
	if opaque, refused := n.Rel.(*substrait.Opaque); refused && !opaque.Typed {
		s.fail("%w", substrait.ErrInputUntyped)
	}
	return n.Rel
}

// outputs translates one of the producer's relations. It returns the relation's output columns as expressions over
// s.input, the engine's relation that it leaves there. The result typed is false if the relation's schema could not be
// determined.
func (s *scope) outputs(r *pb.Rel) (outputs []substrait.Expr, typed bool) {
	s.inline(r)
	if s.depth > substrait.MaxPlanDepth/2 {
		s.fail("references nest relations deeper than %d, which is the limit", substrait.MaxPlanDepth/2)
	}
	var body proto.Message
	if s.node.Kind, body = choiceOf(r); !s.spend(1) || s.err != nil {
		return nil, false
	}
	common, sources := substrait.Parts(r)
	inputs := mapped(sources, s.child)
	if s.err != nil {
		return nil, false
	}
	if len(inputs) > 0 {
		s.input, s.columns = inputs[0], columnsOf(inputs[0])
	}
	if outputs, typed = s.body(r, inputs); !typed {
		return nil, false
	}
	if name := unknownField(body.ProtoReflect()); name != "" {
		s.fail("its %s has a field of a later version of Substrait", name)
	}
	for _, part := range []any{body, common} {
		if extended, ok := part.(interface {
			GetAdvancedExtension() *extensions.AdvancedExtension
		}); ok && extended.GetAdvancedExtension().GetEnhancement() != nil {
			s.fail("the enhancement %q is not supported", extended.GetAdvancedExtension().GetEnhancement().GetTypeUrl())
			typed = false
		}
	}
	mapping := vector.Iota(len(outputs))
	if common.GetEmit() != nil {
		mapping = common.GetEmit().GetOutputMapping()
	}
	return mapped(mapping, func(i int32) substrait.Expr { return s.column(outputs, int(i)) }), typed
}

// inline replaces a ReferenceRel, by which a Substrait plan reuses one of its other relation trees, with a copy of that
// tree.
func (s *scope) inline(r *pb.Rel) {
	for trees := s.source.GetRelations(); r.GetReference() != nil; {
		ordinal := int(r.GetReference().GetSubtreeOrdinal())
		if ordinal < 0 || ordinal >= len(trees) || trees[ordinal].GetRel() == nil {
			s.fail("a reference names tree %d, which is not a plain relation of the plan", ordinal)
			return
		}
		if !s.spend(1 + proto.Size(trees[ordinal])/8) {
			return
		}
		r.RelType = proto.CloneOf(trees[ordinal].GetRel()).RelType
	}
}

func (s *scope) body(r *pb.Rel, inputs []substrait.Rel) (outputs []substrait.Expr, typed bool) {
	switch k := r.GetRelType().(type) {
	case *pb.Rel_Read:
		return s.read(k.Read)
	case *pb.Rel_Filter:
		s.filter(k.Filter.GetCondition())
	case *pb.Rel_Project:
		return slices.Concat(s.columns, mapped(k.Project.GetExpressions(), s.expr)), true
	case *pb.Rel_Sort:
		s.sort(mapped(k.Sort.GetSorts(), s.sortKey))
	case *pb.Rel_Fetch:
		s.fetch(k.Fetch)
	case *pb.Rel_Aggregate:
		return s.aggregate(k.Aggregate), true
	case *pb.Rel_Window:
		ordering := s.ordering(k.Window.GetPartitionExpressions(), k.Window.GetSorts())
		lower := func(f *pb.ConsistentPartitionWindowRel_WindowRelFunction) substrait.Expr {
			return s.windowFunction(f, ordering)
		}
		return slices.Concat(s.columns, mapped(k.Window.GetWindowFunctions(), lower)), true
	case *pb.Rel_Cross:
		s.input = s.join(substrait.Inner, inputs[0], inputs[1], nil)
		return columnsOf(s.input), true
	case *pb.Rel_Join:
		return s.joinRel(k.Join, inputs[0], inputs[1])
	case *pb.Rel_Set:
		s.set(k.Set.GetOp(), inputs)
		return s.columns, len(inputs) > 0
	default:
		s.unsupported("relation", r)
		return nil, false
	}
	return s.columns, true
}

func (s *scope) filter(condition *pb.Expression) {
	lowered := s.condition(condition) // This may replace s.input, so it must run before s.input is read.
	s.input = s.where(s.input, lowered)
}

func (s *scope) sort(keys []substrait.SortKey) {
	if len(keys) > 0 {
		s.input = &substrait.Sort{Node: s.over(schemaOf(s.input), s.input), Keys: keys, Limit: substrait.NoLimit}
	}
}

//nolint:staticcheck // Old plans give the offset and the count in deprecated integer fields.
func (s *scope) fetch(rel *pb.FetchRel) {
	number := func(e *pb.Expression, otherwise int64) int64 {
		if e == nil {
			return otherwise
		}
		value := s.expr(e)
		if n, ok := integerOf(value); ok && n >= 0 {
			return n
		} else if !isNull(value) {
			s.fail("an offset or a count is not an integer literal of at least 0")
		}
		return otherwise
	}
	offset, count := number(rel.GetOffsetExpr(), rel.GetOffset()), number(rel.GetCountExpr(), substrait.NoLimit)
	if plain, ok := rel.GetCountMode().(*pb.FetchRel_Count); ok {
		count = plain.Count
	}
	if offset < 0 || count < substrait.NoLimit {
		s.fail("an offset or a count is negative")
	}
	s.input = &substrait.Fetch{Node: s.over(schemaOf(s.input), s.input), Offset: offset, Count: count}
}
