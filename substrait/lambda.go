package substrait

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/vector"
)

// Lambda is the name of the call that represents an anonymous function. The call's only argument is the body, and its
// type is the body's type. The body refers to input columns through Fields, and to the lambda's parameters through
// Parameters.
const Lambda = "lambda"

// Parameter refers to a parameter of an enclosing Lambda.
type Parameter struct {
	// StepsOut selects the lambda: 0 is the innermost, 1 the one around that. Index selects the parameter.
	StepsOut, Index int
	Typ             vector.Type
}

// Type implements Expr.
func (p *Parameter) Type() vector.Type { return p.Typ }

func (p *Parameter) String() string { return fmt.Sprintf("$%d.%d:%s", p.StepsOut, p.Index, p.Typ) }

// OpenLambda turns the body of an outermost lambda into an ordinary expression over a new batch. The parameters become
// that batch's first columns, and capture returns the new index of each input column that the body reads. For example,
// `x -> x + #3` becomes `#0 + #1` if capture maps #3 to 1.
//
// ok is false if e is not a lambda, or if the body reads a parameter that does not match the given types.
func OpenLambda(e Expr, parameters []vector.Type, capture func(*Field) int) (body Expr, ok bool) {
	lambda, ok := e.(*Call)
	if !ok || lambda.Name != Lambda || len(lambda.Args) != 1 {
		return nil, false
	}
	var open func(e Expr, depth int) Expr
	open = func(e Expr, depth int) Expr {
		switch e := e.(type) {
		case *Field:
			return &Field{Index: capture(e), Typ: e.Typ}
		case *Parameter:
			if e.StepsOut >= depth {
				ok = ok && e.StepsOut == depth && e.Index < len(parameters) && e.Typ.Equal(parameters[e.Index])
				return &Field{Index: e.Index, Typ: e.Typ}
			}
		case *Call:
			call := *e
			call.Args = make([]Expr, len(e.Args))
			for i, arg := range e.Args {
				call.Args[i] = open(arg, depth+vector.Bit(e.Name == Lambda))
			}
			return &call
		}
		return e
	}
	body = open(lambda.Args[0], 0)
	return body, ok
}

func (s scope) lambda(lambda *pb.Expression_Lambda) (Expr, error) {
	parameters, err := each(lambda.GetParameters().GetTypes(), DecodeType)
	if err != nil {
		return nil, err
	}
	s.parameters = slices.Concat([][]vector.Type{parameters}, s.parameters)
	body, err := s.expr(lambda.GetBody())
	if err != nil {
		return nil, err
	}
	return &Call{Name: Lambda, Args: []Expr{body}, Typ: body.Type()}, nil
}

// parameter decodes a reference to a parameter of an enclosing lambda. It reads only the first step of the reference's
// path, which says which parameter; later steps select fields inside it.
func (s scope) parameter(ref *pb.Expression_FieldReference) (Expr, error) {
	steps, segment := int(ref.GetLambdaParameterReference().GetStepsOut()), ref.GetDirectReference().GetStructField()
	index := int(segment.GetField())
	if segment == nil || steps >= len(s.parameters) || index < 0 || index >= len(s.parameters[steps]) {
		return nil, errors.New("an expression refers to a lambda parameter that does not exist")
	}
	return &Parameter{StepsOut: steps, Index: index, Typ: s.parameters[steps][index]}, nil
}
