// Package spec runs the function test cases that ship with the Substrait specification. Each case becomes a Substrait
// plan, and runs through the same code as a plan from a Flight client.
package spec

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"

	specification "github.com/substrait-io/substrait"

	"accel/fault"
	"accel/integration/conformance"
	"accel/memory"
	"accel/server/query"
	"accel/spill"
)

// errata lists the cases whose expected result contradicts the function's definition, each with the correct result.
//
//go:embed errata.txt
var errata string

// Report has a result for each file of cases.
type Report struct {
	conformance.Report
	// Corrected counts the cases that gave the result listed in errata. They are not counted as passed or failed.
	Corrected int
}

// Run runs every case.
func Run() (*Report, error) { return run(specification.GetSubstraitTestsFS()) }

func run(files fs.FS) (*Report, error) {
	names, err := fs.Glob(files, "tests/cases/*/*.test")
	if err != nil {
		return nil, err
	}
	corrections := map[string]string{}
	for _, line := range casesIn(errata) {
		call, _, _ := strings.Cut(line, " = ")
		corrections[call] = line
	}
	report := &Report{}
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		_, included, _ := strings.Cut(string(text), "SUBSTRAIT_INCLUDE: '")
		included, _, _ = strings.Cut(included, ".yaml'")
		result := conformance.Result{Function: strings.TrimSuffix(strings.TrimPrefix(name, "tests/cases/"), ".test")}
		for _, line := range casesIn(string(text)) {
			call, _, _ := strings.Cut(line, " = ")
			switch refusal, failure := check(path.Base(included), cmp.Or(corrections[call], line)); {
			case refusal != nil:
				result.Unsupported++
				result.Refusals = append(result.Refusals, fmt.Sprint(line, ": ", refusal))
			case failure != nil:
				result.Failed++
				result.Failures = append(result.Failures, fmt.Sprint(line, ": ", failure))
			case corrections[call] != "":
				report.Corrected++
			default:
				result.Passed++
			}
		}
		report.Results = append(report.Results, result)
	}
	return report, nil
}

func casesIn(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

// check runs one case. It returns refusal if the case is not supported, and failure if the result is wrong.
func check(family, line string) (refusal, failure error) {
	c, err := parseCase(family, line)
	if errors.Is(err, errNoSuchType) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	q, err := query.Prepare(c.plan, query.Folder{})
	if err != nil {
		return nil, err
	} else if err := q.Refusal(); err != nil {
		return err, nil
	}
	with := query.Resources{Memory: memory.NewLimit(1 << 30), Spill: spill.NewStore(nil)}
	defer with.Spill.Close()
	rows, err := q.Collect(context.Background(), with)
	switch {
	case errors.As(err, new(*fault.Query)) && c.special != "":
		return nil, nil
	case err != nil:
		return nil, err
	case c.special == undefined, c.special == "" && len(rows) == 1 && same(rows[0][0], c.want):
		return nil, nil
	}
	return nil, fmt.Errorf("got %v", rows)
}

// same compares two values. Floats may differ by a few units in the last place, because the expected values were
// computed with other math libraries.
func same(got, want any) bool {
	near := func(x, y, tolerance float64) bool {
		return x == y || math.IsNaN(x) && math.IsNaN(y) || !math.IsInf(y, 0) && math.Abs(x-y) <= tolerance*math.Abs(y)
	}
	switch y := want.(type) {
	case float32:
		x, ok := got.(float32)
		return ok && near(float64(x), float64(y), 0x1p-22)
	case float64:
		x, ok := got.(float64)
		return ok && near(x, y, 0x1p-50)
	}
	return reflect.DeepEqual(got, want)
}

// Cases returns the total number of cases.
func (r *Report) Cases() int {
	total := r.Total()
	return total.Passed + total.Failed + total.Unsupported + r.Corrected
}

// String returns a table of cases by file, and then the failures.
func (r *Report) String() string {
	var text strings.Builder
	columns, total := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), r.Total()
	fmt.Fprintln(columns, "Substrait's cases\tpassed\tfailed\tunsupported")
	for _, result := range append(slices.Clone(r.Results), total) {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\n", result.Function, result.Passed, result.Failed, result.Unsupported)
	}
	columns.Flush()
	fmt.Fprintf(&text, "\nOf Substrait's %d cases %.1f%% pass. "+
		"Another %d contradict their function's definition, and gave what that says.\n",
		r.Cases(), 100*float64(total.Passed)/float64(r.Cases()), r.Corrected)
	for _, failure := range total.Failures {
		fmt.Fprintf(&text, "\nFAILED %s\n", failure)
	}
	return text.String()
}
