package substrait

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
	"accel/vector"
)

var joinTypes = map[pb.JoinRel_JoinType]JoinType{
	pb.JoinRel_JOIN_TYPE_INNER:     Inner,
	pb.JoinRel_JOIN_TYPE_LEFT:      LeftOuter,
	pb.JoinRel_JOIN_TYPE_RIGHT:     RightOuter,
	pb.JoinRel_JOIN_TYPE_OUTER:     FullOuter,
	pb.JoinRel_JOIN_TYPE_LEFT_SEMI: LeftSemi,
	pb.JoinRel_JOIN_TYPE_LEFT_ANTI: LeftAnti,
	pb.JoinRel_JOIN_TYPE_LEFT_MARK: Existence,
}

var buildSides = map[accelpb.JoinOptions_Side]Side{
	accelpb.JoinOptions_SIDE_UNSPECIFIED: EitherSide,
	accelpb.JoinOptions_SIDE_LEFT:        Left,
	accelpb.JoinOptions_SIDE_RIGHT:       Right,
}

func (s scope) join(node Node, rel *pb.JoinRel) (Rel, error) {
	var options accelpb.JoinOptions
	if err := enhancement(rel.GetAdvancedExtension(), &options); err != nil {
		return nil, err
	}
	joinType, known := joinTypes[rel.GetType()]
	if !known {
		return nil, fmt.Errorf("%s is not supported", rel.GetType())
	}
	condition, err := s.condition(rel.GetExpression())
	if err != nil {
		return nil, err
	}
	left := node.Inputs[Left].Common().Schema
	switch joinType {
	case LeftSemi, LeftAnti:
		node.Schema = left
	case Existence:
		node.Schema = append(slices.Clip(left), vector.Bool.Type())
	}
	join := &Join{Node: node, Type: joinType, Build: buildSides[options.GetBuild()], NullAware: options.GetNullAware()}
	join.SplitCondition(condition, len(left))
	if join.NullAware && (joinType != LeftAnti || len(join.Keys[Left]) != 1 || join.Residual != nil) {
		return nil, errors.New("a null-aware join must be a left anti join on one key")
	}
	if rel.GetPostJoinFilter() != nil {
		return scope{decoder: s.decoder, schema: node.Schema}.filter(over(join), rel.GetPostJoinFilter())
	}
	return join, nil
}

// SplitCondition divides a join condition into keys and a rest. Each conjunct that equates an expression of the left
// side with one of the right side is added to j.Keys. The other conjuncts replace j.Residual. leftWidth is the number
// of left columns.
func (j *Join) SplitCondition(condition Expr, leftWidth int) {
	var residual []Expr
	for _, conjunct := range Conjuncts(condition) {
		left, right, ok := equality(conjunct, leftWidth)
		if !ok {
			residual = append(residual, conjunct)
			continue
		}
		right = ReplaceFields(right, func(f *Field) Expr { return &Field{Index: f.Index - leftWidth, Typ: f.Typ} })
		j.Keys[Left], j.Keys[Right] = append(j.Keys[Left], left), append(j.Keys[Right], right)
	}
	j.Residual = And(residual)
}

func equality(e Expr, leftWidth int) (left, right Expr, ok bool) {
	call, isCall := e.(*Call)
	if !isCall || call.Name != "equal" || len(call.Args) != 2 || !call.Args[0].Type().Equal(call.Args[1].Type()) {
		return nil, nil, false
	}
	reads := func(e Expr) (sides [2]bool) {
		Walk(e, func(e Expr) {
			if field, ok := e.(*Field); ok {
				sides[vector.Bit(field.Index >= leftWidth)] = true
			}
		})
		return sides
	}
	onlyLeft, onlyRight := [2]bool{Left: true}, [2]bool{Right: true}
	a, b := call.Args[0], call.Args[1]
	if reads(a) == onlyRight {
		a, b = b, a
	}
	return a, b, reads(a) == onlyLeft && reads(b) == onlyRight
}
