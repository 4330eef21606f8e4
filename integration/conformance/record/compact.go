package main

import (
	"slices"
	"strings"

	"accel/integration/conformance/table"
	"accel/substrait"
)

// merger combines the recordings of all queries that read the same input into one table.
type merger []*merged

type merged struct {
	table.Table
	inputs string
	// columns maps the text of each recorded expression to the index of its column.
	columns map[string]int
}

func (m *merger) add(recorded table.Table) {
	first := slices.IndexFunc(recorded, func(c table.Column) bool { return c.Call != nil })
	if first < 0 {
		return
	}
	inputs := (&table.File{Tables: []table.Table{recorded[:first]}}).String()
	i := slices.IndexFunc(*m, func(t *merged) bool { return t.inputs == inputs })
	if i < 0 {
		i, *m = len(*m), append(*m, &merged{slices.Clone(recorded[:first]), inputs, map[string]int{}})
	}
	t := (*m)[i]
	for _, column := range recorded[first:] {
		whole := column.Call.String()
		if _, seen := t.columns[whole]; !seen && !slices.ContainsFunc(column.Call.Args, callsHost) {
			column.Call = t.overColumns(column.Call)
			t.columns[whole], t.Table = len(t.Table), append(t.Table, column)
		}
	}
}

// callsHost reports whether e contains a host expression. The values of host expressions are not recorded.
func callsHost(e substrait.Expr) (found bool) {
	substrait.Walk(e, func(e substrait.Expr) {
		call, ok := e.(*substrait.Call)
		found = found || ok && call.Name == substrait.Host
	})
	return found
}

// overColumns returns a copy of a call in which each argument whose values the table already has as a column is
// replaced by a reference to that column. For example, f(g(x)) becomes f(#2) if column 2 holds g(x).
func (t *merged) overColumns(whole *substrait.Call) *substrait.Call {
	call := *whole
	call.Args = slices.Clone(whole.Args)
	for i, arg := range call.Args {
		if column, ok := t.columns[arg.String()]; ok {
			call.Args[i] = &substrait.Field{Index: column, Typ: arg.Type()}
		} else if inner, ok := arg.(*substrait.Call); ok {
			call.Args[i] = t.overColumns(inner)
		}
	}
	return &call
}

// withoutUnread drops the inputs that no call reads.
func withoutUnread(t table.Table) (kept table.Table) {
	read, places := t.Reads(), make([]int, len(t))
	for i, column := range t {
		if column.Call != nil {
			column.Call = substrait.ReplaceFields(column.Call, func(f *substrait.Field) substrait.Expr {
				return &substrait.Field{Index: places[f.Index], Typ: f.Typ}
			}).(*substrait.Call)
		}
		if column.Call != nil || read[i] {
			places[i], kept = len(kept), append(kept, column)
		}
	}
	return kept
}

// A table larger than about tableBytes is sampled, but keeps at least fewestRows rows.
const (
	tableBytes = 100_000
	fewestRows = 24
)

// sample drops duplicate rows, and then enough rows to bring the table down to about tableBytes. Two thirds of the rows
// that it keeps are the first ones, where SQL cases put their edge values. The rest are evenly spaced.
func sample(t table.Table) table.Table {
	var rows []int
	seen, size := map[string]bool{}, 1
	for row := range t[0].Values {
		var text strings.Builder
		for _, column := range t {
			text.WriteString(table.Text(column.Type, column.Values[row]) + " ")
		}
		if !seen[text.String()] {
			seen[text.String()], rows, size = true, append(rows, row), size+text.Len()
		}
	}
	n := min(len(rows), max(fewestRows, len(rows)*tableBytes/size))
	head := n * 2 / 3
	for i := range t {
		values := make([]any, n)
		for j := range values {
			at := j
			if j > head {
				at = head + (j-head)*(len(rows)-head)/(n-head)
			}
			values[j] = t[i].Values[rows[at]]
		}
		t[i].Values = values
	}
	return t
}
