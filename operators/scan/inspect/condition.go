package inspect

import (
	"fmt"

	"accel/substrait"
	"accel/vector"
)

// condition is a parsed SQL condition, whose constants have no types yet. It is an AND or an OR of other conditions, a
// comparison of a column with a literal, or a test of a column for null.
type condition struct {
	operator string
	parts    []*condition
	column   string
	literal  string
}

// The operators other than the comparisons.
const (
	and, or         = "AND", "OR"
	isNull, notNull = "IS NULL", "IS NOT NULL"
)

// functions maps SQL's operators to the functions that Spark's plans call for them. "<>" is the negation of "=".
var functions = map[string]string{
	and: "and", or: "or", isNull: "isnull", notNull: "isnotnull",
	"=": "equal", "<": "less", "<=": "less_or_equal", ">": "greater", ">=": "greater_or_equal",
}

// columns lists the columns that the condition refers to. c may be nil.
func (c *condition) columns() (names []string) {
	switch {
	case c == nil:
		return nil
	case c.parts == nil:
		return []string{c.column}
	}
	for _, part := range c.parts {
		names = append(names, part.columns()...)
	}
	return names
}

// bind converts the condition into the kind of filter that a scan receives. The filter refers to each column by its
// index in t.columns.
func (c *condition) bind(t *table) (substrait.Expr, error) {
	if c.parts != nil {
		args := make([]substrait.Expr, len(c.parts))
		for i, part := range c.parts {
			var err error
			if args[i], err = part.bind(t); err != nil {
				return nil, err
			}
		}
		return call(functions[c.operator], args...), nil
	}
	index := t.indexOf(c.column)
	column := t.columns[index]
	field := &substrait.Field{Index: index, Typ: column.typ}
	if c.operator == isNull || c.operator == notNull {
		return call(functions[c.operator], field), nil
	}
	value, exact, err := column.parseLiteral(c.literal)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.column, err)
	}
	return comparison(field, c.operator, value, exact), nil
}

// comparison compares a column with a value of its type. If exact is false, the user's constant lies between that
// value and the next one of the type, and the operator is adjusted to suit: on integers, `a >= 1.5` becomes `a > 1`.
// Spark's optimizer does the like before a filter reaches a scan (UnwrapCastInBinaryComparison).
func comparison(field *substrait.Field, operator string, value any, exact bool) substrait.Expr {
	compare := func(operator string) substrait.Expr {
		return call(functions[operator], field, &substrait.Literal{Value: value, Typ: field.Typ})
	}
	switch {
	case exact && operator == "<>":
		return call("not", compare("="))
	case exact:
		return compare(operator)
	case operator == "<" || operator == "<=":
		return compare("<=")
	case operator == ">" || operator == ">=":
		return compare(">")
	case operator == "=":
		return call(functions[and], compare("<="), compare(">"))
	}
	return call(functions[notNull], field)
}

func call(name string, args ...substrait.Expr) substrait.Expr {
	return &substrait.Call{Name: name, Args: args, Typ: vector.Bool.Type()}
}
