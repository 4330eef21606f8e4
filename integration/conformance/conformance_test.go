package conformance

import (
	"bytes"
	"encoding/xml"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/integration/conformance/table"
	"accel/vector"
)

func TestTheEngineGivesTheRecordedResults(t *testing.T) {
	report, err := Run(Recorded)
	require.NoError(t, err)
	total := report.Total()
	for _, failure := range total.Failures {
		t.Error(failure)
	}
	require.Zero(t, total.Failed)
	require.Greater(t, total.Passed, 10*(total.Host+total.Unsupported), "the engine runs too few of the rows")
}

func TestTheTablesAreSmallAndAsTheyWouldBeWritten(t *testing.T) {
	names, err := fs.Glob(Recorded, "recorded/*.txt")
	require.NoError(t, err)
	others, err := fs.Glob(Recorded, "recorded/differences/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, others)
	size := 0
	for _, name := range append(names, others...) {
		text, err := Recorded.ReadFile(name)
		require.NoError(t, err)
		file, err := table.Parse(string(text))
		require.NoError(t, err)
		require.True(t, file.String() == string(text), name)
		size += len(text)
	}
	require.Less(t, size, 1_500_000)
}

func runTable(t *testing.T, function, columns string) (*Report, Result) {
	report, err := Run(fstest.MapFS{"recorded/t.txt": {Data: []byte("version 1\ntable\n" + columns)}})
	require.NoError(t, err)
	for _, result := range report.Results {
		if result.Function == function {
			return report, result
		}
	}
	require.FailNow(t, "no result", function)
	return nil, Result{}
}

func counts(r Result) [4]int { return [4]int{r.Passed, r.Failed, r.Host, r.Unsupported} }

func TestEachRowIsCountedOnce(t *testing.T) {
	const call = "#0 int = 1 2147483647 null\n#1 int add(#0, int 1, mode=\"ANSI\") = "
	for results, want := range map[string][4]int{
		"2 !ARITHMETIC_OVERFLOW null": {3, 0},
		"3 !ARITHMETIC_OVERFLOW null": {2, 1},
		"2 !DIVIDE_BY_ZERO null":      {2, 1},
		"2 0 null":                    {2, 1},
		"!CAST_OVERFLOW 0 0":          {0, 3},
	} {
		_, result := runTable(t, "add", call+results)
		require.Equal(t, want, counts(result), results)
	}
	_, result := runTable(t, "unknown", "#0 int = 1 2\n#1 int unknown(#0) = 1 2")
	require.Equal(t, [4]int{3: 2}, counts(result))
}

// echo registers a function that returns its first argument, with the outcome that spoil gives for the row.
func echo(name string, spoil func(inv *expr.Invocation, value int32) expr.Outcome) {
	expr.Register(expr.Function{Name: name, Signature: "int, string, decimal -> int", Nulls: expr.SeesNulls,
		Bind: expr.Stateless(expr.Kernel(func(inv *expr.Invocation) error {
			values := expr.Arg[int32](inv, 0)
			return expr.EachRow(inv, func(row int32) (int32, expr.Outcome) {
				return values.At(row), spoil(inv, values.At(row))
			})
		}))})
}

const echoed = `#0 int = 1 2 3 4
#1 string = "a" "é" null "b"
#2 decimal(30,0) = 1 1 1 100000000000000000000
#3 int `

func TestAFaultInAnySpecialisationIsFound(t *testing.T) {
	large := func(inv *expr.Invocation) bool { return inv.Rows.Count() > 1 }
	for name, applies := range map[string]func(inv *expr.Invocation) bool{
		"dictionary": func(inv *expr.Invocation) bool { return inv.Args[1].Form == vector.Dictionary },
		"narrow":     func(inv *expr.Invocation) bool { return inv.Args[2].Form == vector.Narrow },
		"constant": func(inv *expr.Invocation) bool {
			return inv.Args[2].Form == vector.Constant && inv.Args[0].Form == vector.Flat
		},
		"no_nulls": func(inv *expr.Invocation) bool {
			return large(inv) && inv.Args[1].Form == vector.Flat && inv.Args[1].Nulls == nil
		},
		"selected": func(inv *expr.Invocation) bool { return inv.Rows.Sel != nil && expr.Dense(inv.Rows) },
		"sparse":   func(inv *expr.Invocation) bool { return !expr.Dense(inv.Rows) },
		"full":     func(inv *expr.Invocation) bool { return inv.Rows.Count() == vector.MaxRows },
	} {
		echo(name, func(inv *expr.Invocation, value int32) expr.Outcome {
			return expr.Null.Unless(value != 1 || !applies(inv))
		})
		_, result := runTable(t, name, echoed+name+"(#0, #1, #2) = 1 2 3 4")
		require.Equal(t, [4]int{3, 1}, counts(result), name)
	}
}

func TestRowsLeftToSparkDoNotPass(t *testing.T) {
	echo("unsure", func(inv *expr.Invocation, value int32) expr.Outcome {
		return expr.Unsure.Unless(value != 1 && (value != 2 || expr.Dense(inv.Rows)))
	})
	_, result := runTable(t, "unsure", echoed+"unsure(#0, #1, #2) = 1 2 3 4")
	require.Equal(t, [4]int{2, 0, 2}, counts(result))
}

func TestJUnitHasTheFailureAsText(t *testing.T) {
	report, _ := runTable(t, "isnull", "#0 string = \"</failure>\"\n#1 boolean isnull(#0) = true")
	var text bytes.Buffer
	require.NoError(t, report.WriteJUnit(&text))
	var suite junitSuite
	require.NoError(t, xml.Unmarshal(text.Bytes(), &suite))
	require.Equal(t, []int{len(suite.Cases), 1, len(suite.Cases) - 1},
		[]int{suite.Tests, suite.Failures, suite.Skipped})
	for _, c := range suite.Cases {
		if c.Name == "isnull" {
			require.Contains(t, c.Failure.Text, `#0 = "</failure>" gives false, and Spark true`)
		}
	}
}
