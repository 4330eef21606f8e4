package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"accel/integration/conformance/table"
	"accel/substrait"
)

// mostDifferences is the most rows that are kept of one call.
const mostDifferences = 40

// reference holds the recorded results of the reference version: for each call, its result for each row of arguments.
type reference map[string]map[string]string

func readReference(folder string) (reference, error) {
	names, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	results := reference{}
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		file, err := table.Parse(string(text))
		if err != nil {
			return nil, err
		}
		for _, t := range file.Tables {
			for _, call := range eachCall(t) {
				results.add(call)
			}
		}
	}
	return results, err
}

func (r reference) add(t table.Table) {
	key := callOf(t)
	if r[key] == nil {
		r[key] = map[string]string{}
	}
	for row := range t[0].Values {
		r[key][argumentsOf(t, row)] = resultOf(t, row)
	}
}

// differences returns a table for each call in t of which the reference has another result, with just those rows. A
// call that the reference lacks, as one with another option does, keeps its first rows. Each row is returned only once.
func (r reference) differences(t table.Table) (tables []table.Table) {
	for _, call := range eachCall(t) {
		known, isKnown := r[callOf(call)]
		seen := map[string]bool{}
		kept := withRows(call, func(row int) bool {
			arguments := argumentsOf(call, row)
			result, hasRow := known[arguments]
			differs := !isKnown || hasRow && result != resultOf(call, row)
			if !differs || seen[arguments] || len(seen) == mostDifferences {
				return false
			}
			seen[arguments] = true
			return true
		})
		if len(seen) > 0 {
			tables = append(tables, kept)
			r.add(kept)
		}
	}
	return tables
}

// eachCall returns a table for each native call in t that reads a column. It has the call's arguments as its inputs,
// and leaves out the rows on which one of them is an error.
func eachCall(t table.Table) (calls []table.Table) {
	for _, column := range t {
		if column.Call == nil || callsHost(column.Call) {
			continue
		}
		var inputs table.Table
		var read []int
		column.Call = substrait.ReplaceFields(column.Call, func(f *substrait.Field) substrait.Expr {
			if !slices.Contains(read, f.Index) {
				read = append(read, f.Index)
				inputs = append(inputs, table.Column{Type: f.Typ, Values: t[f.Index].Values})
			}
			return &substrait.Field{Index: slices.Index(read, f.Index), Typ: f.Typ}
		}).(*substrait.Call)
		if len(inputs) > 0 {
			calls = append(calls, withRows(append(slices.Clip(inputs), column), func(row int) bool {
				return !slices.ContainsFunc(inputs, func(input table.Column) bool { return raises(input, row) })
			}))
		}
	}
	return calls
}

func withRows(t table.Table, keep func(row int) bool) table.Table {
	kept := slices.Clone(t)
	for i := range kept {
		kept[i].Values = nil
	}
	for row := range t[0].Values {
		if keep(row) {
			for i := range kept {
				kept[i].Values = append(kept[i].Values, t[i].Values[row])
			}
		}
	}
	return kept
}

func raises(column table.Column, row int) bool {
	_, isError := column.Values[row].(table.Raises)
	return isError
}

// callOf identifies the call of a table from eachCall, with the types of its arguments.
func callOf(t table.Table) string {
	return (&table.File{Tables: []table.Table{withRows(t, func(int) bool { return false })}}).String()
}

func argumentsOf(t table.Table, row int) string {
	var text strings.Builder
	for _, input := range t[:len(t)-1] {
		text.WriteString(table.Text(input.Type, input.Values[row]) + " ")
	}
	return text.String()
}

// resultOf is the same for all errors. Versions of Spark name them differently, and in a query Spark raises its own.
func resultOf(t table.Table, row int) string {
	if call := t[len(t)-1]; !raises(call, row) {
		return table.Text(call.Type, call.Values[row])
	}
	return "!"
}
