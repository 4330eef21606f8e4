// Package table reads and writes the text files that hold inputs and Spark's results for them:
//
//	version 1
//	spark 4.1.2
//	table
//	#0 int = 1 2147483647 null
//	#1 int add(#0, int 1, mode="ANSI") = 2 !ARITHMETIC_OVERFLOW null
//
// Each line that starts with # is a column: either an input, or a call over earlier columns followed by Spark's result
// for each row. A result that starts with ! is an error. An argument is a column, or a type followed by a literal, a
// call or a lambda parameter (such as $0.1).
//
// Dates, timestamps and intervals are written as the integers that vectors store. Strings are quoted as in Go, arrays
// and structs are written as [a b], and maps as {key value key value}. A line `text @0 "..."` gives a name to an option
// value that is too long to repeat. Commas count as spaces.
package table

import (
	"accel/substrait"
	"accel/vector"
)

// Version is the version of the file format.
const Version = 1

// File holds what was recorded from one SQL case.
type File struct {
	// Spark is the version that gave the results.
	Spark  string
	Tables []Table
}

// Table is a list of columns that all have the same number of rows.
type Table []Column

// Column is an input, or a call with Spark's results.
type Column struct {
	Type vector.Type
	// Call is nil for an input column. Its column references (substrait.Field) point to earlier columns of the table.
	Call *substrait.Call
	// Values has one entry for each row: a value as vector.Vector.Value returns it, or a Raises.
	Values []any
}

// Raises is the result of a row that fails. It holds Spark's error condition, or the exception's class if it has none.
type Raises string

// Reads returns a flag for each column of the table, which is true if some call has that column as an argument.
func (t Table) Reads() []bool {
	read := make([]bool, len(t))
	for _, column := range t {
		if column.Call != nil {
			substrait.MarkColumns(read, column.Call)
		}
	}
	return read
}
