package standard

import (
	"maps"
	"math"
	"slices"

	"accel/substrait"
	"accel/vector"
)

// This file has the boolean, comparison and list functions.

func init() {
	maps.Copy(scalars, map[string]function{
		"and": connective(true), "or": connective(false),
		"not":     {1, 1, func(c *call) substrait.Expr { return c.not(c.truth(0)) }},
		"and_not": {2, 2, func(c *call) substrait.Expr { return c.test("and", c.truth(0), c.not(c.truth(1))) }},
		"xor":     {2, 2, func(c *call) substrait.Expr { return c.not(c.equal(c.truth(0), c.truth(1))) }},

		"equal": comparison("equal"), "not_equal": negated(comparison("equal")),
		"lt": comparison("less"), "lte": comparison("less_or_equal"),
		"gt": comparison("greater"), "gte": comparison("greater_or_equal"),
		"is_not_distinct_from": comparison("equal_null_safe"),
		"is_distinct_from":     negated(comparison("equal_null_safe")),
		"between":              {3, 3, between},
		"is_true":              is(true), "is_not_true": negated(is(true)),
		"is_false": is(false), "is_not_false": negated(is(false)),
		"is_null":     {1, 1, func(c *call) substrait.Expr { return c.test("isnull", c.args[0]) }},
		"is_not_null": {1, 1, func(c *call) substrait.Expr { return c.test("isnotnull", c.args[0]) }},
		// is_nan, is_infinite and is_finite compare the absolute value with infinity. The engine, like Spark, orders
		// NaN above infinity.
		"is_nan": comparedWithInfinity("greater"), "is_infinite": comparedWithInfinity("equal"),
		"is_finite": comparedWithInfinity("less"),
		"nullif": {2, 2, func(c *call) substrait.Expr {
			return c.choose(c.equal(c.args[0], c.args[1]), null(c.args[0].Type()), c.args[0])
		}},
		"coalesce": {1, many, func(c *call) substrait.Expr { return c.coalesce(c.unify(c.args...)...) }},
		"least":    leastOrGreatest("least", false), "least_skip_null": leastOrGreatest("least", true),
		"greatest": leastOrGreatest("greatest", false), "greatest_skip_null": leastOrGreatest("greatest", true),

		"cardinality": {1, 1, func(c *call) substrait.Expr {
			if c.elementType().Nested() && c.bare {
				return c.refuse() // DataFusion's cardinality counts the innermost elements, unlike Spark's size.
			}
			return c.cast(c.apply("size", i32, c.args[0]), i64)
		}},
		"sort": {1, 1, sortList},
		"transform": {1, 1, func(c *call) substrait.Expr {
			body := c.overElements()
			return c.apply("transform", vector.ListOf(body.Type()), c.args[0], body)
		}},
		"filter": {1, 1, func(c *call) substrait.Expr {
			return c.apply("filter", c.args[0].Type(), c.args[0], c.overElements())
		}},
		"any_match": {1, 1, func(c *call) substrait.Expr { return c.test("exists", c.args[0], c.overElements()) }},
		"all_match": {1, 1, func(c *call) substrait.Expr { return c.test("forall", c.args[0], c.overElements()) }},
	})
}

func connective(ofNone bool) function {
	return function{0, many, func(c *call) substrait.Expr {
		if len(c.args) == 0 {
			return constant(ofNone)
		}
		return c.test(c.name, c.all(c.truth)...)
	}}
}

func comparison(name string) function {
	return function{2, 2, func(c *call) substrait.Expr { return c.test(name, c.unify(c.args...)...) }}
}

func negated(f function) function {
	return function{f.minArgs, f.maxArgs, func(c *call) substrait.Expr { return c.not(f.lower(c)) }}
}

// between is null if either bound is null, even if the other bound alone would make it false.
func between(c *call) substrait.Expr {
	args := c.unify(c.args...)
	within := c.test("and", c.test("greater_or_equal", args[0], args[1]), c.test("less_or_equal", args[0], args[2]))
	if !slices.ContainsFunc(c.args[1:], mayBeNull) {
		return within
	}
	return c.unlessNull(within, args[1:]...)
}

func mayBeNull(e substrait.Expr) bool {
	if call, ok := e.(*substrait.Call); ok && call.Name == "cast" && call.Mode == substrait.ANSI {
		e = call.Args[0]
	}
	_, known := valueOf[any](e)
	return !known
}

func is(value bool) function {
	return function{1, 1, func(c *call) substrait.Expr {
		return c.test("equal_null_safe", c.truth(0), constant(value))
	}}
}

func comparedWithInfinity(comparison string) function {
	return function{1, 1, func(c *call) substrait.Expr {
		return c.test(comparison, c.apply("abs", fp64, c.double(0)), constant(math.Inf(1)))
	}}
}

func leastOrGreatest(name string, skipsNulls bool) function {
	return function{2, many, func(c *call) substrait.Expr {
		args := c.unify(c.args...)
		result := c.apply(name, args[0].Type(), args...)
		if skipsNulls {
			return result
		}
		return c.unlessNull(result, args...)
	}}
}

// elementType returns the element type of the first argument, and refuses the call if that argument is not a list.
func (c *call) elementType() vector.Type {
	if t := c.args[0].Type(); t.Kind == vector.List {
		return t.Children[0]
	}
	return c.refuse().Type()
}

func sortList(c *call) substrait.Expr {
	list := c.args[0]
	c.elementType()
	direction := c.option("direction", "ASC_NULLS_LAST", "ASC_NULLS_FIRST", "DESC_NULLS_LAST", "DESC_NULLS_FIRST")
	switch direction {
	case "ASC_NULLS_LAST":
		return c.apply("array_sort", list.Type(), list)
	case "DESC_NULLS_FIRST":
		return c.apply("reverse", list.Type(), c.apply("array_sort", list.Type(), list))
	}
	return c.apply("sort_array", list.Type(), list, constant(direction == "ASC_NULLS_FIRST"))
}

// overElements translates the lambda that is passed to a list function, and marks it as handled. The lambda's only
// parameter is an element of the list, which is the call's first argument.
func (c *call) overElements() substrait.Expr {
	lambda, outer := c.lambda, c.lambdas
	if c.lambda = nil; len(lambda.GetParameters().GetTypes()) != 1 {
		return c.refuse()
	}
	c.lambdas = slices.Concat([][]vector.Type{{c.elementType()}}, outer)
	body := c.expr(lambda.GetBody())
	c.lambdas = outer
	return c.apply(substrait.Lambda, body.Type(), body)
}
