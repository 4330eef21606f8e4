// Package querytest writes Substrait plans in JSON, for tests.
package querytest

import (
	"fmt"
	"slices"
	"strings"
)

// functions lists the names that Call accepts. A function's anchor is its index in the list.
var functions = strings.Fields(`equal lt add divide sum count row_number lag avg substring repeat
	is_not_distinct_from regexp_count_substring no_such and multiply`)

// Plan returns a whole plan with rel as its root. It declares all the functions by URN.
func Plan(rel string) []byte {
	var declarations []string
	for anchor, name := range functions {
		declarations = append(
			declarations,
			fmt.Sprintf(`{"extensionFunction": {"extensionUrnReference": 1, "functionAnchor": %d, "name": "%s:any"}}`,
				anchor, name),
		)
	}
	return fmt.Appendf(nil, `{
		"extensionUrns": [{"extensionUrnAnchor": 1, "urn": "extension:io.substrait:functions_arithmetic"}],
		"extensions": [%s], "relations": [{"root": {"input": %s}}]}`, list(declarations), rel)
}

func list(items []string) string { return strings.Join(items, ", ") }

// Field refers to a column.
func Field(i int) string {
	return fmt.Sprintf(`{"selection": {"directReference": {"structField": {"field": %d}}, "rootReference": {}}}`, i)
}

// Int is an i64 literal of an int or of nil.
func Int(n any) string {
	if n == nil {
		return `{"literal": {"null": {"i64": {}}}}`
	}
	return fmt.Sprintf(`{"literal": {"i64": %d}}`, n)
}

// Text is a string literal.
func Text(s string) string { return fmt.Sprintf(`{"literal": {"string": %q}}`, s) }

// Invoke returns the JSON fields that scalar, aggregate and window calls have in common.
func Invoke(name string, args ...string) string {
	for i, arg := range args {
		args[i] = `{"value": ` + arg + `}`
	}
	return fmt.Sprintf(`"functionReference": %d, "arguments": [%s]`, slices.Index(functions, name), list(args))
}

// Call is a scalar function.
func Call(name string, args ...string) string {
	return `{"scalarFunction": {` + Invoke(name, args...) + `}}`
}

// Read reads a source, such as `"namedTable": {...}`, with the given number of i64 columns, named c0, c1 and so on.
func Read(columns int, source string) string {
	var names, types []string
	for i := range columns {
		names, types = append(names, fmt.Sprintf(`"c%d"`, i)), append(types, `{"i64": {}}`)
	}
	return fmt.Sprintf(`{"read": {"baseSchema": {"names": [%s], "struct": {"types": [%s]}}, %s}}`,
		list(names), list(types), source)
}

// Table reads the column c0 of a named table.
func Table(names ...string) string {
	return Read(1, `"namedTable": {"names": ["`+strings.Join(names, `", "`)+`"]}`)
}

// Values is a virtual table with the given number of i64 columns. The values are listed row by row.
func Values(columns int, values ...any) string {
	var rows []string
	for row := range slices.Chunk(values, columns) {
		var fields []string
		for _, value := range row {
			fields = append(fields, Int(value))
		}
		rows = append(rows, `{"fields": [`+list(fields)+`]}`)
	}
	return Read(columns, `"virtualTable": {"expressions": [`+list(rows)+`]}`)
}

// Project appends columns to its input.
func Project(input string, exprs ...string) string {
	return `{"project": {"input": ` + input + `, "expressions": [` + list(exprs) + `]}}`
}

// Filter keeps some rows.
func Filter(input, condition string) string {
	return `{"filter": {"input": ` + input + `, "condition": ` + condition + `}}`
}

// Cross is a cross product.
func Cross(left, right string) string {
	return `{"cross": {"left": ` + left + `, "right": ` + right + `}}`
}

// Sort orders rows by the first column.
func Sort(input string) string {
	return `{"sort": {"input": ` + input + `,
		"sorts": [{"expr": ` + Field(0) + `, "direction": "SORT_DIRECTION_ASC_NULLS_LAST"}]}}`
}
