package standard

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/substrait"
)

// This file lowers joins, and also set operations and subqueries, which are implemented as joins.

var joinTypes = map[pb.JoinRel_JoinType]substrait.JoinType{
	pb.JoinRel_JOIN_TYPE_INNER: substrait.Inner, pb.JoinRel_JOIN_TYPE_OUTER: substrait.FullOuter,
	pb.JoinRel_JOIN_TYPE_LEFT: substrait.LeftOuter, pb.JoinRel_JOIN_TYPE_RIGHT: substrait.RightOuter,
	pb.JoinRel_JOIN_TYPE_LEFT_SEMI: substrait.LeftSemi, pb.JoinRel_JOIN_TYPE_RIGHT_SEMI: substrait.LeftSemi,
	pb.JoinRel_JOIN_TYPE_LEFT_ANTI: substrait.LeftAnti, pb.JoinRel_JOIN_TYPE_RIGHT_ANTI: substrait.LeftAnti,
}

// beside returns references to the columns of a join's two inputs, numbered as in the join's condition: the right
// input's columns follow the left's.
func beside(left, right substrait.Rel) (ofLeft, ofRight []substrait.Expr) {
	all := substrait.Fields(slices.Concat(schemaOf(left), schemaOf(right)))
	return slices.Clip(all[:len(schemaOf(left))]), all[len(schemaOf(left)):]
}

// join returns a join of two relations. A nil condition matches every pair of rows.
func (s *scope) join(kind substrait.JoinType, left, right substrait.Rel, condition substrait.Expr) *substrait.Join {
	schema := schemaOf(left)
	if kind == substrait.Existence {
		schema = append(slices.Clip(schema), boolean)
	} else if kind < substrait.LeftSemi {
		schema = slices.Concat(schema, schemaOf(right))
	}
	join := &substrait.Join{Node: s.over(schema, left, right), Type: kind, Build: substrait.EitherSide}
	if condition == nil {
		return join
	}
	conjuncts := substrait.Conjuncts(s.used(condition)[0])
	for i, conjunct := range conjuncts {
		// Join keys never match on null, but a struct of a null is not null. Wrapping both sides in a struct therefore
		// turns a null-safe equality (<=>) into a plain one, which a hash join can use as a key.
		if call, ok := conjunct.(*substrait.Call); ok && call.Name == "equal_null_safe" {
			conjuncts[i] = s.equal(s.structOf(call.Args[0]), s.structOf(call.Args[1]))
		}
	}
	join.SplitCondition(substrait.And(conjuncts), len(schemaOf(left)))
	return join
}

func (s *scope) joinRel(rel *pb.JoinRel, left, right substrait.Rel) (outputs []substrait.Expr, typed bool) {
	kind, known := joinTypes[rel.GetType()]
	if !known {
		s.fail("%s is not supported", rel.GetType())
		return nil, false
	}
	if rel.GetType() == pb.JoinRel_JOIN_TYPE_RIGHT_SEMI || rel.GetType() == pb.JoinRel_JOIN_TYPE_RIGHT_ANTI {
		left, right = right, left
		second, first := beside(left, right)
		s.columns = slices.Concat(first, second)
	} else {
		s.columns = slices.Concat(beside(left, right))
	}
	product := s.join(substrait.Inner, left, right, nil)
	s.input = product
	var condition substrait.Expr
	if rel.GetExpression() != nil {
		condition = s.condition(rel.GetExpression())
	}
	join := s.join(kind, left, right, condition)
	if s.columns = columnsOf(join); s.input == substrait.Rel(product) {
		s.input = join
	} else if s.input = s.where(s.input, condition); kind != substrait.Inner {
		s.fail("only an inner join may have a subquery or a window in its condition")
	}
	if rel.GetPostJoinFilter() != nil {
		s.filter(rel.GetPostJoinFilter())
	}
	return s.columns, true
}

// matching returns the rows of left that also occur in right (LeftSemi), or that do not (LeftAnti). Nulls compare as
// equal.
func (s *scope) matching(kind substrait.JoinType, left, right substrait.Rel) substrait.Rel {
	a, b := beside(left, right)
	return s.join(kind, left, right, s.equal(s.structOf(a...), s.structOf(b...)))
}

func (s *scope) set(op pb.SetRel_SetOp, inputs []substrait.Rel) {
	if len(inputs) == 0 || len(s.columns) == 0 {
		s.fail("a set operation has no input or no column")
		return
	}
	for i, input := range inputs[1:] {
		if len(schemaOf(input)) != len(s.columns) {
			s.fail("the inputs of a set operation have %d and %d columns", len(s.columns), len(schemaOf(input)))
			return
		}
		typedLike := func(e, like substrait.Expr) substrait.Expr { return s.ofType(e, like.Type()) }
		inputs[i+1] = s.project(input, s.pairwise(columnsOf(input), s.columns, typedLike))
	}
	if len(inputs) == 1 && op != pb.SetRel_SET_OP_UNION_ALL && op != pb.SetRel_SET_OP_UNION_DISTINCT {
		s.fail("%s needs two inputs", op)
		return
	}
	distinct := func(rel substrait.Rel) substrait.Rel { return s.group(rel, columnsOf(rel)) }
	// Numbering the duplicates of each row makes all rows distinct, so that the ALL variants can use semi and anti
	// joins too.
	copies := func(rel substrait.Rel) substrait.Rel { return s.numberRows(rel, columnsOf(rel)) }
	common := func(rels []substrait.Rel) substrait.Rel {
		rows := rels[0]
		for _, rel := range rels[1:] {
			rows = s.matching(substrait.LeftSemi, rows, rel)
		}
		return rows
	}
	switch primary, others := inputs[0], inputs[1:]; op {
	case pb.SetRel_SET_OP_UNION_ALL:
		s.input = s.union(inputs)
	case pb.SetRel_SET_OP_UNION_DISTINCT:
		s.input = distinct(s.union(inputs))
	case pb.SetRel_SET_OP_MINUS_PRIMARY:
		s.input = distinct(s.matching(substrait.LeftAnti, primary, s.union(others)))
	case pb.SetRel_SET_OP_MINUS_PRIMARY_ALL:
		s.input = s.matching(substrait.LeftAnti, copies(primary), copies(s.union(others)))
	case pb.SetRel_SET_OP_MINUS_MULTISET:
		s.input = s.matching(substrait.LeftAnti, primary, common(others))
	case pb.SetRel_SET_OP_INTERSECTION_PRIMARY:
		s.input = distinct(s.matching(substrait.LeftSemi, primary, s.union(others)))
	case pb.SetRel_SET_OP_INTERSECTION_MULTISET:
		s.input = distinct(common(inputs))
	case pb.SetRel_SET_OP_INTERSECTION_MULTISET_ALL:
		s.input = common(mapped(inputs, copies))
	default:
		s.fail("%s is not supported", op)
	}
}

// subquery joins an uncorrelated subquery to the input, and returns its value for each row.
func (s *scope) subquery(q *pb.Expression_Subquery) substrait.Expr {
	if s.input == nil || len(s.lambdas) > 0 {
		return s.fail("a subquery is not supported in a lambda or a virtual table")
	}
	count := substrait.Measure{Call: s.apply("count", i64, constant(true))}
	switch comparison := q.GetSetComparison(); {
	case q.GetScalar() != nil:
		rows := s.firstRows(s.child(q.GetScalar().GetInput()), 2)
		if len(schemaOf(rows)) != 1 {
			return s.fail("a scalar subquery has %d columns", len(schemaOf(rows)))
		}
		value := lastColumn(rows)
		summary := s.summarise(rows, substrait.Measure{Call: s.apply("first", value.Type(), value)}, count)
		return s.apply("standard_single", value.Type(), summary...)
	case q.GetSetPredicate().GetPredicateOp() == pb.Expression_Subquery_SetPredicate_PREDICATE_OP_EXISTS:
		rows := s.firstRows(s.child(q.GetSetPredicate().GetTuples()), 1)
		return s.test("greater", s.summarise(rows, count)[0], constant[int64](0))
	case len(q.GetInPredicate().GetNeedles()) == 1:
		return s.inSubquery(q.GetInPredicate().GetNeedles()[0], q.GetInPredicate().GetHaystack(), count)
	case comparison.GetReductionOp() == pb.Expression_Subquery_SetComparison_REDUCTION_OP_ANY &&
		comparison.GetComparisonOp() == pb.Expression_Subquery_SetComparison_COMPARISON_OP_EQ:
		return s.inSubquery(comparison.GetLeft(), comparison.GetRight(), count)
	}
	return s.fail("the only subqueries supported are scalar ones, EXISTS, and IN of one column")
}

func (s *scope) firstRows(rel substrait.Rel, count int64) substrait.Rel {
	return &substrait.Fetch{Node: s.over(schemaOf(rel), rel), Count: count}
}

// summarise aggregates all the rows of a subquery into one, and joins that row to every row of the input. It returns
// references to the columns that hold the aggregate functions' results.
func (s *scope) summarise(rows substrait.Rel, measures ...substrait.Measure) []substrait.Expr {
	summary := s.group(rows, nil, measures...)
	_, added := beside(s.input, summary)
	join := s.join(substrait.Inner, s.input, summary, nil)
	s.input, join.Build = join, substrait.Right
	return added
}

// inSubquery lowers `needle IN (subquery)`. The result is null if there is no match and either the needle or some
// candidate is null. The subquery runs twice: once to look for a match, and once to count its rows and nulls.
func (s *scope) inSubquery(needle *pb.Expression, haystack *pb.Rel, count substrait.Measure) substrait.Expr {
	value, rows := s.expr(needle), s.child(haystack)
	if len(schemaOf(rows)) != 1 {
		return s.fail("a value is looked for in a subquery of %d columns", len(schemaOf(rows)))
	}
	// A filter or a projection must keep the order of a sorted input, but the join does not. So sort again after it.
	var order []substrait.SortKey
	if isSorted(s.input) {
		s.input = s.numberRows(s.input, nil)
		order = []substrait.SortKey{{Expr: lastColumn(s.input)}}
	}
	_, candidates := beside(s.input, rows)
	s.input = s.join(substrait.Existence, s.input, rows, s.equal(value, candidates[0]))
	found := lastColumn(s.input)
	s.sort(order)
	s.spend(s.node.Inputs[len(s.node.Inputs)-1].terms)
	counts := s.summarise(rows, count, substrait.Measure{Call: s.apply("count", i64, lastColumn(rows))})
	return s.choose(found, constant(true), s.equal(counts[0], constant[int64](0)), constant(false),
		s.test("or", s.test("isnull", value), s.test("less", counts[1], counts[0])), null(boolean), constant(false))
}

// isSorted reports whether the rows of rel may come in the order of a sort below it.
func isSorted(rel substrait.Rel) bool {
	switch rel := rel.(type) {
	case *substrait.Sort:
		return true
	case *substrait.Join:
		return rel.Build == substrait.Right && isSorted(rel.Inputs[0])
	case *substrait.Filter, *substrait.Project, *substrait.Fetch, *substrait.Window:
		return isSorted(rel.Common().Inputs[0])
	}
	return false
}
