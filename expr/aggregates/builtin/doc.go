// Package builtin holds Spark's aggregate functions, one file for each function or family. Each file registers its
// functions with package aggregates, whose comment has a worked example. Import this package for that effect.
//
// Each function follows the Spark class that its comments name. It has the same buffer, does floating-point
// operations in the same order, and overflows on the same row. For arguments on which it cannot match Spark, its Bind
// returns an error, and Spark runs the operator.
package builtin
