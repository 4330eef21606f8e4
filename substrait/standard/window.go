package standard

import (
	"fmt"
	"maps"
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/substrait"
	"accel/vector"
)

var windowFunctions = map[string]function{
	"row_number": ranking(i32, i64), "rank": ranking(i32, i64), "dense_rank": ranking(i32, i64),
	"percent_rank": ranking(fp64, fp64), "cume_dist": ranking(fp64, fp64),
	"ntile": {1, 1, func(c *call) substrait.Expr {
		return c.cast(c.measure(c.apply("ntile", i32, c.integer(0))), c.args[0].Type())
	}},
	"first_value": extreme("first"), "last_value": extreme("last"),
	"nth_value": {2, 2, func(c *call) substrait.Expr {
		return c.measure(c.apply("nth_value", c.args[0].Type(), c.args[0], c.integer(1)))
	}},
	"lead": {1, 3, neighbour}, "lag": {1, 3, neighbour},
}

func init() { maps.Copy(windowFunctions, aggregates) }

func ranking(made, standard vector.Type) function {
	return function{0, 0, func(c *call) substrait.Expr { return c.cast(c.measure(c.apply(c.name, made)), standard) }}
}

func neighbour(c *call) substrait.Expr {
	t := c.args[0].Type()
	c.args = append(c.args, []substrait.Expr{constant[int32](1), null(t)}[len(c.args)-1:]...)
	return c.measure(c.apply(c.name, t, c.args[0], c.integer(1), c.cast(c.args[2], t)))
}

// framed has the getters, including the frame's bounds, that Substrait's two messages for a window function call share.
// One message is used in an expression, and the other in a window relation.
type framed interface {
	aggregation
	GetBoundsType() pb.Expression_WindowFunction_BoundsType
	GetLowerBound() *pb.Expression_WindowFunction_Bound
	GetUpperBound() *pb.Expression_WindowFunction_Bound
}

func (s *scope) ordering(partition []*pb.Expression, order []*pb.SortField) substrait.Ordering {
	return substrait.Ordering{Partition: s.used(mapped(partition, s.expr)...), Order: mapped(order, s.sortKey)}
}

// windowFunction adds the window columns that a function needs to s.input, and returns the function's value as an
// expression over those columns.
func (s *scope) windowFunction(f framed, ordering substrait.Ordering) substrait.Expr {
	if s.input == nil || len(s.lambdas) > 0 {
		return s.fail("a window function is not supported in a lambda or a virtual table")
	}
	frame := substrait.WindowCall{Range: f.GetBoundsType() != pb.Expression_WindowFunction_BOUNDS_TYPE_ROWS}
	frame.Lower, frame.Upper = s.bound(f.GetLowerBound(), f, ordering), s.bound(f.GetUpperBound(), f, ordering)
	c := s.newAggregation(f)
	c.measure = func(call *substrait.Call) substrait.Expr {
		if s.used(call); c.distinct {
			s.fail("%s(DISTINCT ...) is not supported as a window function", c.name)
		}
		if s.err != nil {
			return null(call.Typ)
		}
		frame.Call = call
		s.input = s.windowed(s.input, ordering, frame)
		return lastColumn(s.input)
	}
	return c.lower(windowFunctions)
}

func (s *scope) bound(
	bound *pb.Expression_WindowFunction_Bound, f framed, ordering substrait.Ordering,
) substrait.FrameBound {
	offset := bound.GetFollowing().GetOffset() - bound.GetPreceding().GetOffset()
	switch {
	case offset == 0 || f.GetBoundsType() == pb.Expression_WindowFunction_BOUNDS_TYPE_ROWS:
		return substrait.FrameBound{Unbounded: bound.GetKind() == nil || bound.GetUnbounded() != nil, Offset: offset}
	case f.GetBoundsType() != pb.Expression_WindowFunction_BOUNDS_TYPE_RANGE || len(ordering.Order) != 1 ||
		!isIntegral(ordering.Order[0].Expr.Type()):
		s.fail("a frame with a distance must be ROWS, or RANGE over one integer key")
		return substrait.FrameBound{}
	}
	key := ordering.Order[0]
	if key.Descending {
		offset = -offset
	}
	t := key.Expr.Type()
	return substrait.FrameBound{Value: s.used(s.apply("add", t, key.Expr, s.cast(constant(offset), t)))[0]}
}

// windowed appends the column of one window function to a relation. It sorts the relation first, unless the relation is
// a window with the same ordering.
func (s *scope) windowed(input substrait.Rel, ordering substrait.Ordering, call substrait.WindowCall) substrait.Rel {
	keys := mapped(ordering.Partition, func(e substrait.Expr) substrait.SortKey { return substrait.SortKey{Expr: e} })
	keys = append(keys, ordering.Order...)
	for _, key := range keys {
		s.spend(s.sizeOf(key.Expr))
	}
	if s.err != nil {
		return &substrait.Window{Node: substrait.Node{Schema: []vector.Type{call.Call.Typ}}}
	}
	sorted := input == substrait.Rel(s.window) && fmt.Sprint(s.window.Ordering) == fmt.Sprint(ordering)
	if !sorted && len(keys) > 0 {
		input = &substrait.Sort{Node: s.over(schemaOf(input), input), Keys: keys, Limit: substrait.NoLimit}
	}
	schema := append(slices.Clip(schemaOf(input)), call.Call.Typ)
	s.window = &substrait.Window{Node: s.over(schema, input), Ordering: ordering, Calls: []substrait.WindowCall{call}}
	return s.window
}

// numberRows appends a column of row_number() OVER (PARTITION BY keys).
func (s *scope) numberRows(input substrait.Rel, keys []substrait.Expr) substrait.Rel {
	call := substrait.WindowCall{Call: s.apply("row_number", i32), Lower: substrait.FrameBound{Unbounded: true}}
	return s.windowed(input, substrait.Ordering{Partition: keys}, call)
}
