package spec

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestSubstraitsCasesPass(t *testing.T) {
	report, err := Run()
	require.NoError(t, err)
	total := report.Total()
	for _, failure := range total.Failures {
		t.Error(failure)
	}
	require.Greater(t, report.Cases(), 1200)
	require.GreaterOrEqual(t, 100*total.Passed, 80*report.Cases())
	require.Equal(t, len(casesIn(errata)), report.Corrected, "an erratum matches no case that runs")
}

func TestAWrongResultFails(t *testing.T) {
	report, err := run(fstest.MapFS{
		"tests/cases/a/b.test": {Data: []byte(`### SUBSTRAIT_INCLUDE: '/extensions/functions_arithmetic.yaml'
		add(1::i8, 2::i8) = 3::i8
		add(1::i8, 2::i8) = 4::i8
		add(1::i8, 2::i8) = <!ERROR>
		add(127::i8, 2::i8) = -127::i8
		add(1::fp64, 2::fp64) = 3.00000000000001::fp64
		add(1::fp64, 2::fp64) = inf::fp64
		add(1::i8, 2::i8 = 3::i8
		subtract_all(1::i8) = <!ERROR>`)},
	})
	require.NoError(t, err)
	total := report.Total()
	require.Equal(t, []int{1, 6, 1}, []int{total.Passed, total.Failed, total.Unsupported})
}
