package conformance

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
)

// Report is the result of a run.
type Report struct {
	// Sparks are the versions of Spark that gave the recorded results. Levels lists the SIMD instruction sets that were
	// tested.
	Sparks []string
	Levels []string
	// Results has an entry for every function that is registered or recorded, ordered by name.
	Results []Result
}

// Result counts the rows of one function.
type Result struct {
	Function string
	// Host counts the rows that the function left to Spark. Unsupported counts the rows of calls that are not supported
	// natively.
	Passed, Failed, Host, Unsupported int
	// Failures describes one wrong row for each failing call. Refusals has the reason for each unsupported call.
	Failures, Refusals []string
}

func (r *Result) add(place string, o *outcome) {
	if o.refusal != nil {
		r.Unsupported += len(o.statuses)
		r.Refusals = append(r.Refusals, fmt.Sprint(place, ": ", o.refusal))
	}
	var rows [failed + 1]int
	for _, v := range o.statuses {
		rows[v]++
	}
	r.Passed, r.Failed, r.Host = r.Passed+rows[passed], r.Failed+rows[failed], r.Host+rows[leftToSpark]
	if len(o.failures) > 0 {
		r.Failures = append(r.Failures, fmt.Sprint(place, ": ", o.failures[0]))
	}
}

func (r *Result) recorded() bool { return r.Passed+r.Failed+r.Host+r.Unsupported > 0 }

// Total adds up the results.
func (r *Report) Total() Result {
	total := Result{Function: "total"}
	for _, result := range r.Results {
		total.Passed, total.Failed = total.Passed+result.Passed, total.Failed+result.Failed
		total.Host, total.Unsupported = total.Host+result.Host, total.Unsupported+result.Unsupported
		total.Failures = append(total.Failures, result.Failures...)
	}
	return total
}

// String returns a table of rows by function, and then the failures.
func (r *Report) String() string {
	var text strings.Builder
	columns, total := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), r.Total()
	line := func(r Result) {
		fmt.Fprintf(columns, "%s\t%d\t%d\t%d\t%d\n", r.Function, r.Passed, r.Failed, r.Host, r.Unsupported)
	}
	fmt.Fprintln(columns, "function\tpassed\tfailed\thost\tunsupported")
	var missing []string
	for _, result := range r.Results {
		if result.recorded() {
			line(result)
		} else {
			missing = append(missing, result.Function)
		}
	}
	line(total)
	columns.Flush()
	fmt.Fprintf(&text, "\nRows of %d functions, recorded from Spark %s, run with %s loops.\n",
		len(r.Results)-len(missing), strings.Join(r.Sparks, ", "), strings.Join(r.Levels, ", "))
	if len(missing) > 0 {
		fmt.Fprintf(&text, "Not recorded: %s.\n", strings.Join(missing, ", "))
	}
	for _, failure := range total.Failures {
		fmt.Fprintf(&text, "\nFAILED %s\n", failure)
	}
	return text.String()
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Failure *junitNote `xml:"failure"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes a JUnit XML report with one test case for each function. A function is marked as skipped if none of
// its rows ran natively.
func (r *Report) WriteJUnit(out io.Writer) error {
	suite := junitSuite{Name: "conformance", Tests: len(r.Results)}
	for _, result := range r.Results {
		counts := fmt.Sprintf("%d passed, %d failed, %d host, %d unsupported", result.Passed, result.Failed,
			result.Host, result.Unsupported)
		c := junitCase{
			Class: suite.Name, Name: result.Function,
			Output: strings.Join(append([]string{counts}, result.Refusals...), "\n"),
		}
		if result.Failed > 0 {
			suite.Failures, c.Failure = suite.Failures+1, &junitNote{counts, strings.Join(result.Failures, "\n")}
		} else if result.Passed == 0 {
			suite.Skipped, c.Skipped = suite.Skipped+1, &junitNote{Message: counts}
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	}
	return err
}
