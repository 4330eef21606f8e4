// Package exprtest tests an expression against a reference implementation, which is a plain Go function of one row.
// Values are boxed, which means held in an any as vector.Vector.Value returns them. The checks run the expression on
// flat, constant, dictionary and narrow vectors, with and without a selection vector.
package exprtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"accel/expr"
	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// Modes lists the evaluation modes.
var Modes = []substrait.Mode{substrait.Legacy, substrait.ANSI, substrait.Try}

// Raises is what a Reference returns for a row that must fail with the given Spark error condition.
type Raises string

// Reference computes one row: a boxed value, or Raises.
type Reference func(row []any) any

// Strict returns a reference that gives null for any null argument.
func Strict(reference Reference) Reference {
	return func(row []any) any {
		if slices.ContainsFunc(row, func(value any) bool { return value == nil }) {
			return nil
		}
		return reference(row)
	}
}

// Fail returns the expected result of a row that raises condition in ANSI mode and gives null in the other modes.
func Fail(mode substrait.Mode, condition string) any {
	if mode == substrait.ANSI {
		return Raises(condition)
	}
	return nil
}

// Call returns a call in ANSI mode.
func Call(name string, result vector.Type, args ...substrait.Expr) *substrait.Call {
	return &substrait.Call{Name: name, Typ: result, Args: args, Mode: substrait.ANSI}
}

// Case is a function to check.
type Case struct {
	Name    string
	Args    []vector.Type
	Result  vector.Type
	Mode    substrait.Mode
	Options map[string]string
	// Rows has the argument values to test. If it is nil, random rows are used.
	Rows [][]any
	Want Reference
}

// Check tests the function on columns in random forms, and with each argument in turn as a literal. The random seed is
// derived from the case, so a failure can be reproduced.
func (c Case) Check(t *testing.T) {
	t.Helper()
	const rounds, mostRows = 6, 90
	r := rand.New(rand.NewPCG(uint64(len(c.Args)+c.Result.Precision), uint64(c.Result.Kind)<<8|uint64(c.Mode)))
	for round := range rounds * (len(c.Args) + 1) {
		rows := c.Rows
		if rows == nil {
			rows = vectortest.RandomRows(r, c.Args, 1+r.IntN(mostRows))
		}
		call := &substrait.Call{
			Name: c.Name, Args: substrait.Fields(c.Args), Typ: c.Result, Mode: c.Mode, Options: c.Options, Site: 1,
		}
		if i := round % (len(c.Args) + 1); i < len(c.Args) {
			value := rows[r.IntN(len(rows))][i]
			call.Args[i], rows = &substrait.Literal{Value: value, Typ: c.Args[i]}, withColumn(rows, i, value)
		}
		Check(t, r, call, c.Args, rows, c.Want)
	}
}

func withColumn(rows [][]any, i int, value any) [][]any {
	changed := make([][]any, len(rows))
	for j, row := range rows {
		changed[j] = slices.Clone(row)
		changed[j][i] = value
	}
	return changed
}

// Check evaluates e on batches in random vector forms, and compares the results with want. If some rows fail, it first
// checks the error of a batch of all rows. It then checks batches of the rows that succeed, and a batch that repeats
// one of those rows.
func Check(t *testing.T, r *rand.Rand, e substrait.Expr, types []vector.Type, rows [][]any, want Reference) {
	t.Helper()
	account := memory.NewAccount(memory.NewLimit(0))
	defer account.Close()
	mem := account.NewConsumer("test", nil)
	compiler := &expr.Compiler{Memory: mem}
	list, err := compiler.Compile(e)
	if err != nil {
		t.Fatal(err)
	}
	succeeding := slices.DeleteFunc(slices.Clone(rows), func(row []any) bool {
		_, fails := want(row).(Raises)
		return fails
	})
	if len(succeeding) < len(rows) {
		batch := vectortest.Batch(r, mem, types, rows)
		_, err := list.Eval(batch)
		checkFailure(t, e, err, batch, want)
	}
	if len(succeeding) == 0 {
		return
	}
	// A Predicate skips the rest of a conjunction after a null, and so raises fewer errors than the reference. It is
	// therefore checked only on the rows that succeed.
	var predicate *expr.Predicate
	if e.Type().Kind == vector.Bool {
		if predicate, err = compiler.Predicate(e); err != nil {
			t.Fatal(err)
		}
	}
	one := r.IntN(len(succeeding))
	for _, rows := range [][][]any{succeeding, slices.Repeat(succeeding[one:one+1], 3), succeeding} {
		batch := vectortest.Batch(r, mem, types, rows)
		if r.IntN(3) == 0 {
			batch.Rows, rows = thinOut(batch.Rows, rows)
		}
		checkValues(t, e, list, batch, rows, want)
		if predicate != nil {
			checkSelection(t, e, predicate, batch, rows, want)
		}
	}
}

// thinOut keeps every fifth row, which is few enough that expr.Dense is false and kernels use their scalar loops.
func thinOut(active vector.Rows, rows [][]any) (_ vector.Rows, kept [][]any) {
	var sel []int32
	for i := 0; i < len(rows); i += 5 {
		sel, kept = append(sel, active.Positions()[i]), append(kept, rows[i])
	}
	return active.With(sel), kept
}

func checkFailure(t *testing.T, e substrait.Expr, err error, batch *vector.Batch, want Reference) {
	t.Helper()
	var failure *fault.Query
	if !errors.As(err, &failure) || !expr.CanFail(e) {
		t.Fatalf("%s: got %v where Spark fails, and CanFail is %t", e, err, expr.CanFail(e))
	}
	i := slices.Index(batch.Positions(), failure.Row)
	if i < 0 {
		t.Fatalf("%s: %v on the inactive row %d", e, err, failure.Row)
	}
	row := vectortest.Rows(batch)[i]
	if want(row) != Raises(failure.Condition) {
		t.Fatalf("%s of %v: got %v, want %v", e, row, err, want(row))
	}
}

func checkValues(t *testing.T, e substrait.Expr, list *expr.List, batch *vector.Batch, rows [][]any, want Reference) {
	t.Helper()
	results, err := list.Eval(batch)
	if err != nil {
		t.Fatalf("%s: %v", e, err)
	}
	if v := results[0]; v.Len != batch.N || !v.Type.Equal(e.Type()) {
		t.Fatalf("%s: got %d rows of %s for %d rows", e, v.Len, v.Type, batch.N)
	}
	for i, position := range batch.Positions() {
		got, want := results[0].Value(int(position)), want(rows[i])
		if fmt.Sprintf("%T %#[1]v", got) != fmt.Sprintf("%T %#[1]v", want) {
			t.Fatalf("%s of %q: got %T %[3]v, want %T %[4]v", e, fmt.Sprint(rows[i]), got, want)
		}
	}
}

func checkSelection(
	t *testing.T, e substrait.Expr, p *expr.Predicate, batch *vector.Batch, rows [][]any, want Reference,
) {
	t.Helper()
	var wanted []int32
	for i, position := range batch.Positions() {
		if want(rows[i]) == true {
			wanted = append(wanted, position)
		}
	}
	before := slices.Clone(batch.Positions())
	got, err := p.Select(batch)
	if err != nil || got.N != batch.N || !slices.Equal(got.Positions(), wanted) ||
		!slices.Equal(batch.Positions(), before) {
		t.Fatalf("%s on %v: selected %v, %v, want %v", e, rows, got, err, wanted)
	}
}
