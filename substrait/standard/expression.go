package standard

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/proto"

	"accel/substrait"
	"accel/vector"
)

func (s *scope) expr(e *pb.Expression) substrait.Expr {
	if !s.spend(0) {
		return null(void)
	}
	switch k := e.GetRexType().(type) {
	case *pb.Expression_Literal_:
		return s.literal(k.Literal)
	case *pb.Expression_Selection:
		return s.reference(k.Selection)
	case *pb.Expression_Cast_:
		return s.explicitCast(k.Cast)
	case *pb.Expression_ScalarFunction_:
		return s.newCall(k.ScalarFunction).lower(scalars)
	case *pb.Expression_WindowFunction_:
		return s.windowFunction(k.WindowFunction,
			s.ordering(k.WindowFunction.GetPartitions(), k.WindowFunction.GetSorts()))
	case *pb.Expression_Subquery_:
		return s.known(s.subquery(k.Subquery))
	case *pb.Expression_IfThen_:
		return s.ifThen(k.IfThen)
	case *pb.Expression_SwitchExpression_:
		var conditions, results []substrait.Expr
		value := s.expr(k.SwitchExpression.GetMatch())
		for _, clause := range k.SwitchExpression.GetIfs() {
			conditions = append(conditions, s.equal(value, s.literal(clause.GetIf())))
			results = append(results, s.expr(clause.GetThen()))
		}
		return s.branches(conditions, results, k.SwitchExpression.GetElse())
	case *pb.Expression_SingularOrList_:
		in := k.SingularOrList
		values := mapped(append([]*pb.Expression{in.GetValue()}, in.GetOptions()...), s.expr)
		if len(values) == 1 {
			return constant(false)
		}
		return s.test(substrait.In, s.unify(values...)...)
	case *pb.Expression_MultiOrList_:
		values, matches := mapped(k.MultiOrList.GetValue(), s.expr), []substrait.Expr{constant(false)}
		for _, option := range k.MultiOrList.GetOptions() {
			matches = append(matches, s.test("and", s.pairwise(values, mapped(option.GetFields(), s.expr), s.equal)...))
		}
		return s.test("or", matches...)
	case *pb.Expression_Nested_:
		return s.known(s.nested(k.Nested))
	case *pb.Expression_DynamicParameter:
		if value, bound := s.parameters[k.DynamicParameter.GetParameterReference()]; bound {
			s.spend(1 + proto.Size(value)/64) // Each reference to the parameter copies its value.
			return s.cast(s.literal(value), s.typeOf(k.DynamicParameter.GetType()))
		}
		return s.fail("the plan binds no value to parameter %d", k.DynamicParameter.GetParameterReference())
	}
	return s.unsupported("expression", e)
}

// known returns e, or a null literal as a placeholder if translating the current relation has already failed. After a
// failure, e's type may have been derived from another placeholder and so be wrong.
func (s *scope) known(e substrait.Expr) substrait.Expr {
	if s.err != nil {
		return null(void)
	}
	return e
}

func (s *scope) condition(e *pb.Expression) substrait.Expr { return s.ofType(s.expr(e), boolean) }

// ofType refuses the relation unless e has type t. An untyped null is accepted and given that type.
func (s *scope) ofType(e substrait.Expr, t vector.Type) substrait.Expr {
	if e.Type().Kind != vector.Null && !e.Type().Equal(t) {
		s.fail("an expression has type %s, but %s is needed", e.Type(), t)
		return null(t)
	}
	return s.cast(e, t)
}

func (s *scope) equal(a, b substrait.Expr) substrait.Expr { return s.test("equal", s.unify(a, b)...) }

// pairwise compares two rows column by column.
func (s *scope) pairwise(a, b []substrait.Expr, compare func(a, b substrait.Expr) substrait.Expr) []substrait.Expr {
	if len(a) != len(b) || len(a) == 0 {
		return []substrait.Expr{s.fail("a row of %d values is compared with one of %d", len(a), len(b))}
	}
	tests := make([]substrait.Expr, len(a))
	for i := range a {
		tests[i] = compare(a[i], b[i])
	}
	return tests
}

func (s *scope) ifThen(e *pb.Expression_IfThen) substrait.Expr {
	clauses, condition := e.GetIfs(), s.condition
	// DataFusion writes the x of CASE x WHEN as a first clause with no result.
	if len(clauses) > 0 && clauses[0].GetThen() == nil {
		value := s.expr(clauses[0].GetIf())
		clauses, condition = clauses[1:], func(candidate *pb.Expression) substrait.Expr {
			return s.equal(value, s.expr(candidate))
		}
	}
	var conditions, results []substrait.Expr
	for _, clause := range clauses {
		conditions, results = append(conditions, condition(clause.GetIf())), append(results, s.expr(clause.GetThen()))
	}
	return s.branches(conditions, results, e.GetElse())
}

func (s *scope) branches(conditions, results []substrait.Expr, otherwise *pb.Expression) substrait.Expr {
	last := null(void)
	if otherwise != nil {
		last = s.expr(otherwise)
	}
	results = s.unify(append(results, last)...)
	var args []substrait.Expr
	for i, condition := range conditions {
		args = append(args, condition, results[i])
	}
	return s.known(s.choose(append(args, results[len(conditions)])...))
}

func (s *scope) explicitCast(cast *pb.Expression_Cast) substrait.Expr {
	input, t := s.expr(cast.GetInput()), cast.GetType()
	if p, tz := t.GetPrecisionTimestamp(), t.GetPrecisionTimestampTz(); (p != nil || tz != nil) &&
		p.GetPrecision()+tz.GetPrecision() < microsDigits && input.Type().Kind != vector.Date {
		s.fail("a cast to a timestamp coarser than microseconds is not supported")
	}
	result := s.cast(input, s.storedType(t))
	if call, ok := result.(*substrait.Call); ok && result != input &&
		cast.GetFailureBehavior() == pb.Expression_Cast_FAILURE_BEHAVIOR_RETURN_NULL {
		call.Mode = substrait.Try
	}
	return result
}

func (s *scope) reference(ref *pb.Expression_FieldReference) substrait.Expr {
	segment := ref.GetDirectReference()
	if ref.GetOuterReference() != nil {
		return s.fail("correlated subqueries are not supported")
	} else if segment == nil {
		return s.unsupported("reference", ref)
	}
	var e substrait.Expr
	if root := ref.GetExpression(); root != nil {
		e = s.expr(root)
	} else {
		e, segment = s.rootField(ref), segment.GetStructField().GetChild()
	}
	for ; segment != nil; segment = segment.GetStructField().GetChild() {
		index, t := segment.GetStructField().GetField(), e.Type()
		if segment.GetStructField() == nil {
			return s.unsupported("reference", segment)
		} else if t.Kind != vector.Struct || index < 0 || int(index) >= len(t.Children) {
			return s.fail("there is no field %d in %s", index, t)
		}
		e = s.counted(substrait.StructField(e, int(index)))
	}
	return e
}

// rootField returns the column or the lambda parameter at which a field reference starts. It ignores the rest of the
// reference's path, which selects parts of that value.
func (s *scope) rootField(ref *pb.Expression_FieldReference) substrait.Expr {
	field := ref.GetDirectReference().GetStructField()
	if field == nil {
		return s.unsupported("reference", ref.GetDirectReference())
	}
	index := int(field.GetField())
	if lambda := ref.GetLambdaParameterReference(); lambda != nil {
		steps := int(lambda.GetStepsOut())
		if steps >= len(s.lambdas) || index < 0 || index >= len(s.lambdas[steps]) {
			return s.fail("an expression refers to a lambda parameter that does not exist")
		}
		return &substrait.Parameter{StepsOut: steps, Index: index, Typ: s.lambdas[steps][index]}
	}
	return s.column(s.columns, index)
}

// unreadable takes the place of a table column that the engine cannot read. The relation is refused only if it uses
// that column.
type unreadable struct {
	*substrait.Literal
	err error
}

func (s *scope) column(columns []substrait.Expr, index int) substrait.Expr {
	if index < 0 || index >= len(columns) {
		return s.fail("there is no column %d among %d", index, len(columns))
	}
	if bad, ok := columns[index].(unreadable); ok {
		s.fail("%w", bad.err)
		return bad.Literal
	}
	return columns[index]
}

func (s *scope) nested(nested *pb.Expression_Nested) substrait.Expr {
	var made substrait.Expr
	if values := nested.GetList().GetValues(); len(values) > 0 {
		items := s.unify(mapped(values, s.expr)...)
		made = s.apply("array", vector.ListOf(items[0].Type()), items...)
	} else if nested.GetStruct() != nil {
		made = s.structOf(mapped(nested.GetStruct().GetFields(), s.expr)...)
	} else {
		return s.unsupported("nested expression", nested)
	}
	if depthOf(made.Type()) > maxTypeDepth {
		return s.fail("a value nests deeper than %d levels, which is the limit", maxTypeDepth)
	}
	return made
}

func (s *scope) structOf(fields ...substrait.Expr) substrait.Expr {
	var args []substrait.Expr
	for _, field := range fields {
		args = append(args, constant(""), field)
	}
	return s.apply("named_struct", vector.StructOf(substrait.TypesOf(fields)...), args...)
}

func (s *scope) sortKey(field *pb.SortField) substrait.SortKey {
	direction := field.GetDirection()
	if direction < pb.SortField_SORT_DIRECTION_ASC_NULLS_FIRST || direction > pb.SortField_SORT_DIRECTION_CLUSTERED {
		s.fail("a sort key has no direction")
	}
	is := func(directions ...pb.SortField_SortDirection) bool { return slices.Contains(directions, direction) }
	return substrait.SortKey{
		Expr:       s.used(s.expr(field.GetExpr()))[0],
		Descending: is(pb.SortField_SORT_DIRECTION_DESC_NULLS_FIRST, pb.SortField_SORT_DIRECTION_DESC_NULLS_LAST),
		NullsFirst: is(pb.SortField_SORT_DIRECTION_ASC_NULLS_FIRST, pb.SortField_SORT_DIRECTION_DESC_NULLS_FIRST),
	}
}
