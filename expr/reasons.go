package expr

import (
	"cmp"
	"fmt"
	"strings"

	"accel/substrait"
	"accel/vector"
)

// This file words the reasons why a call does not run natively. EXPLAIN shows each one after "Spark evaluates part of
// Project:" if the call becomes a host expression, or after "Spark runs Project:" if the operator stays on Spark.

// unsupportedError is the error for a call that can run neither natively nor as a host expression.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// mayFailOnSkippedRows is added to the reason for a call whose arguments keep it from being a host expression.
const mayFailOnSkippedRows = "; the whole operator stays on Spark, " +
	"since computing the arguments natively could raise errors on rows where Spark skips them"

// unsupportedExpression is the reason for a call that the plugin could not translate.
func unsupportedExpression(call *substrait.Call) string {
	return cmp.Or(call.Options["reason"],
		fmt.Sprintf("the expression %s is not supported natively", call.Options["name"]))
}

func disabled(call *substrait.Call) string {
	return sqlName(call) + " is disabled by spark.accel.disabledFunctions"
}

// unsupportedTypes is the reason for a call that no overload accepts.
func unsupportedTypes(call *substrait.Call) string {
	if _, known := registry[call.Name]; !known || isCast(call) {
		return sqlName(call) + " is not supported natively"
	}
	return fmt.Sprintf("%s is not supported natively for arguments of type (%s) and a result of type %s",
		sqlName(call), vector.TypeList(substrait.TypesOf(call.Args)), call.Typ)
}

// unsupportedBecause is the reason for a call that Function.Bind has rejected.
func unsupportedBecause(call *substrait.Call, cause error) string {
	return fmt.Sprintf("%s is not supported natively here, because %v", sqlName(call), cause)
}

func isCast(call *substrait.Call) bool { return call.Name == "cast" && len(call.Args) == 1 }

// sqlName returns a phrase that names a call as its author wrote it, such as "the function upper" or "the SQL
// operator +".
func sqlName(call *substrait.Call) string {
	switch {
	case isCast(call):
		return fmt.Sprintf("the cast from %s to %s", call.Args[0].Type(), call.Typ)
	case sqlOperators[call.Name] != "":
		return "the SQL operator " + sqlOperators[call.Name]
	case sqlPhrases[call.Name] != "":
		return sqlPhrases[call.Name]
	}
	// Package standard registers Substrait's own functions with this prefix.
	return "the function " + strings.TrimPrefix(call.Name, "standard_")
}

// sqlOperators has the SQL spelling of each registered function that SQL writes as an operator.
var sqlOperators = map[string]string{
	"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "remainder": "%", "div": "DIV",
	"add_interval": "+ or - with an interval", "multiply_interval": "*", "divide_interval": "/",
	"subtract_dates": "-", "subtract_timestamps": "-",
	"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "bitwise_not": "~",
	"equal": "=", "equal_null_safe": "<=>", substrait.In: "IN",
	"less": "<", "less_or_equal": "<=", "greater": ">", "greater_or_equal": ">=",
	"and": "AND", "or": "OR", "not": "NOT", "isnull": "IS NULL", "isnotnull": "IS NOT NULL",
	"like": "LIKE", "like_any": "LIKE ANY", "like_all": "LIKE ALL",
	"not_like_any": "NOT LIKE ANY", "not_like_all": "NOT LIKE ALL",
}

// sqlPhrases describes the other registered functions whose names do not exist in SQL. Some have a syntax of their own,
// and Spark's analyzer or optimizer inserts the rest.
var sqlPhrases = map[string]string{
	substrait.Case:            "the CASE or IF expression",
	substrait.GetField:        "the field access struct.field",
	"get_struct_field":        "the field access struct.field",
	"get_array_struct_fields": "the field access array.field",
	"get_array_item":          "the subscript array[index]",
	"get_map_value":           "the subscript map[key]",

	"yearofweek":           "extract(YEAROFWEEK FROM date)",
	"second_with_fraction": "extract(SECOND FROM timestamp)",
	"interval_years":       "extract(YEAR FROM interval)",
	"interval_months":      "extract(MONTH FROM interval)",
	"interval_days":        "extract(DAY FROM interval)",
	"interval_hours":       "extract(HOUR FROM interval)",
	"interval_minutes":     "extract(MINUTE FROM interval)",
	"interval_seconds":     "extract(SECOND FROM interval)",

	"at_least_n_non_nulls":          "the test for nulls in DataFrame.na.drop",
	"to_pretty_string":              "the formatting of values in DataFrame.show",
	"read_side_padding":             "the padding of a CHAR column",
	"char_type_write_side_check":    "the length check of a CHAR column",
	"varchar_type_write_side_check": "the length check of a VARCHAR column",
	"check_overflow":                "Spark's overflow check of a decimal (check_overflow)",
	"unscaled_value":                "Spark's conversion of a decimal to its unscaled bigint (unscaled_value)",
	"make_decimal":                  "Spark's conversion of an unscaled bigint to a decimal (make_decimal)",
	"normalize_nan_and_zero":        "Spark's normalization of NaN and -0.0 in a key (normalize_nan_and_zero)",
	"precise_timestamp_conversion":  "Spark's timestamp conversion for window() (precise_timestamp_conversion)",
	"might_contain":                 "Spark's probe of a runtime Bloom filter (might_contain)",
}
