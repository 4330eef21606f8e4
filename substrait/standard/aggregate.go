package standard

import (
	"fmt"
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/substrait"
	"accel/vector"
)

// aggregates maps names to the aggregate functions, which can also be used as window functions. Each is translated to
// an expression over one or more of the engine's own aggregate functions, such as sum / count for a decimal avg.
var aggregates = map[string]function{
	"count": {0, many, func(c *call) substrait.Expr {
		c.cannotOverflow()
		return c.count(c.args...)
	}},
	"approx_count_distinct": {1, 1, func(c *call) substrait.Expr {
		c.distinct = true
		return c.count(c.args...)
	}},
	"sum":  {1, 1, sum},
	"sum0": {1, 1, func(c *call) substrait.Expr { return c.coalesce(c.unify(sum(c), constant[int32](0))...) }},
	"avg":  {1, 1, average},
	"min":  extreme("min"), "max": extreme("max"), "bool_and": extreme("min"), "bool_or": extreme("max"),
	"any_value": {1, 1, func(c *call) substrait.Expr {
		c.option("ignore_nulls", "TRUE", "FALSE") // Skipping nulls is a valid result under both values.
		return c.measure(with(c.apply("first", c.args[0].Type(), c.args[0]), "ignore_nulls", "true"))
	}},
	"std_dev": spread("stddev"), "variance": spread("var"),
	"corr": {2, 2, func(c *call) substrait.Expr {
		correlation := c.apply("corr", fp64, c.double(0), c.double(1))
		correlation.Mode = substrait.Try
		return c.measure(correlation)
	}},
}

func (c *call) count(args ...substrait.Expr) substrait.Expr {
	if len(args) == 0 {
		args = []substrait.Expr{constant(true)}
	}
	return c.measure(c.apply("count", i64, args...))
}

func sum(c *call) substrait.Expr {
	x, total := c.args[0], i64
	if t := x.Type(); t.Kind == vector.Decimal {
		total = vector.DecimalOf(min(t.Precision+10, vector.MaxPrecision), t.Scale)
	} else if !isIntegral(t) {
		x, total = c.double(0), fp64
	}
	return c.measure(c.overflowing(c.apply("sum", total, x)))
}

// average translates avg. For a decimal or an integer result, it divides the sum by the count directly in the result
// type that the plan declares, so that the result is rounded or truncated only once.
func average(c *call) substrait.Expr {
	t := c.args[0].Type()
	switch {
	case isIntegral(t) && isIntegral(c.declared):
		c.cannotOverflow() // The decimal sum has ten more digits than the values, so it cannot overflow.
		c.args[0] = c.cast(c.args[0], asDecimal(t))
		return c.apply("div", i64, sum(c), c.cast(c.count(c.args[0]), asDecimal(i64)))
	case t.Kind == vector.Decimal:
		mean := vector.DecimalOf(min(t.Precision+4, vector.MaxPrecision), min(t.Scale+4, vector.MaxPrecision))
		return c.apply("divide", c.decimalResult(mean), sum(c), c.cast(c.count(c.args[0]), asDecimal(i64)))
	}
	return c.measure(c.apply("avg", fp64, c.double(0)))
}

func extreme(name string) function {
	return function{1, 1, func(c *call) substrait.Expr { return c.measure(c.apply(name, c.args[0].Type(), c.args[0])) }}
}

func spread(name string) function {
	return function{1, 1, func(c *call) substrait.Expr {
		distribution := c.option("distribution", "SAMPLE", "POPULATION")
		if len(c.enums) > 0 {
			distribution = c.enum("SAMPLE", "POPULATION")
		}
		suffix := map[string]string{"SAMPLE": "_samp", "POPULATION": "_pop"}[distribution]
		return c.likeArgument(c.measure(c.apply(name+suffix, fp64, c.double(0))))
	}}
}

// aggregation has the getters that Substrait's messages for aggregate and window function calls share.
type aggregation interface {
	invocation
	GetPhase() pb.AggregationPhase
	GetInvocation() pb.AggregateFunction_AggregationInvocation
}

func (s *scope) newAggregation(f aggregation) *call {
	c := s.newCall(f)
	c.distinct = f.GetInvocation() == pb.AggregateFunction_AGGREGATION_INVOCATION_DISTINCT
	c.checkPhase(f.GetPhase())
	return c
}

// selfMerging lists the functions for which merging intermediate values is the same as aggregating inputs. A sum of
// sums is a sum, but a count of counts is not a count.
var selfMerging = []string{"sum", "sum0", "min", "max", "any_value", "bool_and", "bool_or"}

// checkPhase refuses a call unless its phase gives the same result as INITIAL_TO_RESULT, the only phase that is
// implemented.
//
// Substrait defines an unspecified phase as INTERMEDIATE_TO_RESULT, in which count would add up its arguments.
// DataFusion omits the phase when it means INITIAL_TO_RESULT. Its calls are accepted because they name no extension,
// and so have no intermediate type that they could be merging.
func (c *call) checkPhase(phase pb.AggregationPhase) {
	const unspecified = pb.AggregationPhase_AGGREGATION_PHASE_UNSPECIFIED
	const merging = pb.AggregationPhase_AGGREGATION_PHASE_INTERMEDIATE_TO_RESULT
	switch {
	case phase == pb.AggregationPhase_AGGREGATION_PHASE_INITIAL_TO_RESULT, phase == unspecified && c.bare:
	case (phase == unspecified || phase == merging) && slices.Contains(selfMerging, c.name):
	case phase == unspecified:
		c.fail("%s has no phase, which means %s and is not supported: say INITIAL_TO_RESULT", c.name, merging)
	default:
		c.fail("%s of %s is not supported", phase, c.name)
	}
}

type measure struct {
	substrait.Measure
	distinct bool
}

// aggregate translates an aggregate relation to a union with one aggregate for each grouping set. Each of these
// aggregates reads the whole input.
func (s *scope) aggregate(rel *pb.AggregateRel) []substrait.Expr {
	keys, sets := s.groupings(rel)
	var measures []measure
	results := mapped(rel.GetMeasures(), func(m *pb.AggregateRel_Measure) substrait.Expr {
		var filter substrait.Expr
		if m.GetFilter() != nil {
			filter = s.condition(m.GetFilter())
		}
		c := s.newAggregation(m.GetMeasure())
		c.measure = func(call *substrait.Call) substrait.Expr {
			measures = append(measures, measure{substrait.Measure{Call: call, Filter: filter}, c.distinct})
			return &substrait.Field{Index: len(keys) + len(measures) - 1, Typ: call.Typ}
		}
		return c.lower(aggregates) // The measure's sorts are ignored: no function here depends on row order.
	})
	outputs := slices.Concat(substrait.Fields(substrait.TypesOf(keys)), results)
	if len(sets) > 1 {
		outputs = append(outputs, &substrait.Field{Index: len(keys) + len(measures), Typ: i32})
	}
	if len(outputs) == 0 {
		s.fail("an aggregate has neither keys nor measures")
	}
	for _, input := range s.node.Inputs {
		s.spend((len(sets) - 1) * input.terms)
	}
	var parts []substrait.Rel
	for number, set := range sets {
		if s.err != nil {
			return outputs
		}
		groups := s.groupOnce(mapped(set, func(key int) substrait.Expr { return keys[key] }), measures)
		made, columns := columnsOf(groups), mapped(substrait.TypesOf(keys), null)
		for at, key := range set {
			columns[key] = made[at]
		}
		if columns = append(columns, made[len(set):]...); len(sets) > 1 {
			columns = append(columns, constant(int32(number)))
		}
		parts = append(parts, s.project(groups, columns))
	}
	s.input = s.union(parts)
	return outputs
}

// groupings returns all the grouping keys, and the grouping sets as lists of indexes into the keys. There is always at
// least one set.
func (s *scope) groupings(rel *pb.AggregateRel) (keys []substrait.Expr, sets [][]int) {
	keys = s.used(mapped(rel.GetGroupingExpressions(), s.expr)...)
	listed := map[string]int{}
	for _, grouping := range rel.GetGroupings() {
		var set []int
		for _, key := range grouping.GetExpressionReferences() {
			if s.column(keys, int(key)); s.err == nil {
				set = append(set, int(key))
			}
		}
		if len(rel.GetGroupingExpressions()) == 0 {
			inline := grouping.GetGroupingExpressions() //nolint:staticcheck // Old plans use this field.
			for _, key := range s.used(mapped(inline, s.expr)...) {
				if _, seen := listed[key.String()]; !seen {
					listed[key.String()], keys = len(keys), append(keys, key)
				}
				set = append(set, listed[key.String()])
			}
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		sets = [][]int{nil}
	}
	return keys, sets
}

// groupOnce returns the aggregate for one grouping set. It implements DISTINCT by numbering the rows that have the same
// keys and argument values, and giving the aggregate function only the rows with number 1.
func (s *scope) groupOnce(keys []substrait.Expr, measures []measure) substrait.Rel {
	input, firsts := s.input, map[string]substrait.Expr{}
	plain := mapped(measures, func(m measure) substrait.Measure {
		conditions := substrait.Conjuncts(nil)
		if m.Filter != nil {
			conditions = s.used(m.Filter)
		}
		if m.distinct && s.spend(s.sizeOf(m.Call)) {
			values := slices.Clone(m.Call.Args)
			for i := range len(values) * len(conditions) {
				// The rows that the aggregate function's FILTER clause rejects must not raise errors from the
				// function's arguments, so the arguments are evaluated only where it holds.
				values[i] = s.choose(m.Filter, values[i], null(values[i].Type()))
			}
			name := fmt.Sprint(values)
			if firsts[name] == nil {
				input = s.numberRows(input, slices.Concat(keys, values))
				firsts[name] = s.equal(lastColumn(input), constant[int32](1))
			}
			conditions = append(conditions, firsts[name])
		}
		return substrait.Measure{Call: m.Call, Filter: substrait.And(conditions)}
	})
	return s.group(input, keys, plain...)
}
