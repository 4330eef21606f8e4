package substrait

import (
	"errors"
	"fmt"
	"strconv"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/vector"
)

// scope decodes the expressions of one relation.
type scope struct {
	*decoder
	schema []vector.Type
	// parameters are those of the lambdas around the expression, innermost first.
	parameters [][]vector.Type
}

func (s scope) expr(e *pb.Expression) (Expr, error) {
	switch k := e.GetRexType().(type) {
	case *pb.Expression_Literal_:
		return DecodeLiteral(k.Literal)
	case *pb.Expression_Selection:
		return s.reference(k.Selection)
	case *pb.Expression_ScalarFunction_:
		return s.call(k.ScalarFunction)
	case *pb.Expression_Lambda_:
		return s.lambda(k.Lambda)
	case *pb.Expression_IfThen_:
		return s.ifThen(k.IfThen)
	case *pb.Expression_SingularOrList_:
		in := k.SingularOrList
		args, err := each(append([]*pb.Expression{in.GetValue()}, in.GetOptions()...), s.expr)
		return &Call{Name: In, Args: withSet(args), Typ: vector.Bool.Type()}, err
	}
	return nil, unsupported("expression", e)
}

// condition decodes a boolean expression, which may be absent.
func (s scope) condition(e *pb.Expression) (Expr, error) {
	if e == nil {
		return nil, nil
	}
	condition, err := s.expr(e)
	if err == nil && condition.Type().Kind != vector.Bool {
		return nil, fmt.Errorf("a condition is %s, not boolean", condition.Type())
	}
	return condition, err
}

func (s scope) reference(ref *pb.Expression_FieldReference) (Expr, error) {
	if ref.GetDirectReference() == nil || ref.GetOuterReference() != nil {
		return nil, errors.New("only direct references to the input are supported")
	}
	var e Expr
	var err error
	segment := ref.GetDirectReference()
	if root := ref.GetExpression(); root != nil {
		e, err = s.expr(root)
	} else if ref.GetLambdaParameterReference() != nil {
		e, err = s.parameter(ref)
		segment = segment.GetStructField().GetChild()
	}
	if err != nil {
		return nil, err
	}
	for ; segment != nil; segment = segment.GetStructField().GetChild() {
		if segment.GetStructField() == nil {
			return nil, unsupported("reference", segment)
		}
		index, of := segment.GetStructField().GetField(), vector.StructOf(s.schema...)
		if e != nil {
			of = e.Type()
		}
		if of.Kind != vector.Struct || index < 0 || int(index) >= len(of.Children) {
			return nil, fmt.Errorf("there is no field %d in %s", index, of)
		}
		if t := of.Children[index]; e == nil {
			e = &Field{Index: int(index), Typ: t}
		} else {
			e = &Call{Name: GetField, Args: []Expr{e, &Literal{index, vector.Int32.Type()}}, Typ: t}
		}
	}
	return e, nil
}

func (s scope) ifThen(e *pb.Expression_IfThen) (Expr, error) {
	if len(e.GetIfs()) == 0 {
		return nil, errors.New("an if_then has no branch")
	}
	var parts []*pb.Expression
	for _, clause := range e.GetIfs() {
		parts = append(parts, clause.GetIf(), clause.GetThen())
	}
	if e.GetElse() != nil {
		parts = append(parts, e.GetElse())
	}
	args, err := each(parts, s.expr)
	if err != nil {
		return nil, err
	}
	if e.GetElse() == nil {
		args = append(args, &Literal{Typ: args[1].Type()})
	}
	return &Call{Name: Case, Args: args, Typ: args[1].Type()}, nil
}

// invocation has the getters that Substrait's messages for scalar, aggregate and window function calls all share.
type invocation interface {
	GetFunctionReference() uint32
	GetArguments() []*pb.FunctionArgument
	GetOptions() []*pb.FunctionOption
	GetOutputType() *pb.Type
}

func (s scope) call(f invocation) (*Call, error) {
	function, declared := s.functions[f.GetFunctionReference()]
	if !declared {
		return nil, fmt.Errorf("function anchor %d is not declared", f.GetFunctionReference())
	}
	if function.extension != SparkExtension {
		return nil, fmt.Errorf("the function %s of %q is not supported", function.name, function.extension)
	}
	args, err := each(f.GetArguments(), func(arg *pb.FunctionArgument) (Expr, error) { return s.expr(arg.GetValue()) })
	if err != nil {
		return nil, err
	}
	call := &Call{Name: function.name, Args: args}
	if call.Typ, err = DecodeType(f.GetOutputType()); err != nil {
		return nil, fmt.Errorf("the result of %s: %w", call.Name, err)
	}
	for _, option := range f.GetOptions() {
		if err := call.setOption(option); err != nil {
			return nil, fmt.Errorf("option %s of %s: %w", option.GetName(), call.Name, err)
		}
	}
	return call, nil
}

var modes = map[string]Mode{"LEGACY": Legacy, "ANSI": ANSI, "TRY": Try}

func (c *Call) setOption(option *pb.FunctionOption) error {
	if len(option.GetPreference()) == 0 {
		return errors.New("it has no value")
	}
	switch value := option.GetPreference()[0]; option.GetName() {
	case "site":
		site, err := strconv.ParseInt(value, 10, 32)
		c.Site = int32(site)
		return err
	case "mode":
		mode, known := modes[value]
		if !known {
			return fmt.Errorf("%q is not LEGACY, ANSI or TRY", value)
		}
		c.Mode, c.HasMode = mode, true
	default:
		if c.Options == nil {
			c.Options = map[string]string{}
		}
		c.Options[option.GetName()] = value
	}
	return nil
}

func (s scope) sortKey(field *pb.SortField) (SortKey, error) {
	e, err := s.expr(field.GetExpr())
	switch field.GetDirection() {
	case pb.SortField_SORT_DIRECTION_ASC_NULLS_FIRST:
		return SortKey{Expr: e, NullsFirst: true}, err
	case pb.SortField_SORT_DIRECTION_ASC_NULLS_LAST:
		return SortKey{Expr: e}, err
	case pb.SortField_SORT_DIRECTION_DESC_NULLS_FIRST:
		return SortKey{Expr: e, Descending: true, NullsFirst: true}, err
	case pb.SortField_SORT_DIRECTION_DESC_NULLS_LAST:
		return SortKey{Expr: e, Descending: true}, err
	}
	return SortKey{}, errors.New("a sort key is neither ascending nor descending")
}
