// Package conformance checks the native scalar functions against results that were recorded from Spark. It needs no
// JVM.
//
// Each recorded call runs on the values that Spark computed for its arguments, so that a bug is reported under the
// function that has it. Each outermost call also runs as the whole nested expression. Every row is tested in many
// shapes of batch, and passes only if it gives Spark's value or Spark's error condition in all of them.
package conformance

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"accel/expr"
	_ "accel/expr/functions" // Registers the function library.
	"accel/integration/conformance/table"
	"accel/substrait"
	"accel/vector/simd"
)

// Recorded holds the tables that scripts/record-conformance wrote: those of the reference version of Spark, and in
// the folder "differences", the rows for which each other version has another result or another call.
//
//go:embed recorded/*.txt recorded/differences/*.txt
var Recorded embed.FS

// Run checks the tables in the folder "recorded" of files. It switches the SIMD level of the whole process, so nothing
// else may use the engine while it runs.
func Run(files fs.FS) (*Report, error) {
	names, err := fs.Glob(files, "recorded/*.txt")
	if err != nil {
		return nil, err
	}
	others, err := fs.Glob(files, "recorded/differences/*.txt")
	if err != nil {
		return nil, err
	}
	report, r := &Report{}, &runner{results: map[string]*Result{}, hadFullBatch: map[string]bool{}}
	for _, f := range expr.Functions() {
		r.results[f.Name] = &Result{Function: f.Name}
	}
	for _, name := range slices.Concat(names, others) {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		file, err := table.Parse(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if !slices.Contains(report.Sparks, file.Spark) {
			report.Sparks = append(report.Sparks, file.Spark)
		}
		for i, t := range file.Tables {
			if slices.Contains(others, name) {
				forgetConditions(t)
			}
			r.checkTable(t, fmt.Sprintf("%s, table %d", name, i+1))
		}
	}
	report.Levels = slices.Collect(simd.Levels())
	for _, name := range slices.Sorted(maps.Keys(r.results)) {
		report.Results = append(report.Results, *r.results[name])
	}
	return report, nil
}

type runner struct {
	results map[string]*Result
	// hadFullBatch records the kernels that have already been tested on a batch of vector.MaxRows rows.
	hadFullBatch map[string]bool
}

func (r *runner) checkTable(t table.Table, place string) {
	read := t.Reads()
	for i, column := range t {
		if column.Call == nil {
			continue
		}
		name := column.Call.Name
		if name == substrait.Host {
			name = column.Call.Options["name"]
		}
		r.results[name] = cmp.Or(r.results[name], &Result{Function: name})
		alone := r.check(t, column.Call, column.Values)
		if call, nested := wholeCall(t, column.Call); nested && !read[i] && alone.refusal == nil {
			alone.include(r.check(t, call, column.Values))
		}
		r.results[name].add(fmt.Sprintf("%s, #%d", place, i), alone)
	}
}

// wholeCall rebuilds a nested expression: it replaces each argument that refers to another recorded call with that
// call, recursively. nested is false if there was no such argument.
func wholeCall(t table.Table, call *substrait.Call) (whole *substrait.Call, nested bool) {
	var expand func(f *substrait.Field) substrait.Expr
	expand = func(f *substrait.Field) substrait.Expr {
		inner := t[f.Index].Call
		if inner == nil {
			return f
		}
		nested = true
		return substrait.ReplaceFields(inner, expand)
	}
	whole = substrait.ReplaceFields(call, expand).(*substrait.Call)
	return whole, nested
}
