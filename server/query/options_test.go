package query_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/server/query"
	. "accel/server/query/querytest" //nolint:staticcheck // Plans read best without a prefix.
)

func preferring(option string, values ...string) string {
	return `, "options": [{"name": "` + option + `", "preference": ["` + strings.Join(values, `", "`) + `"]}]`
}

func aggregated(input, measure string) string {
	return `{"aggregate": {"input": ` + input + `, "measures": [{"measure": {` + measure + `}}]}}`
}

func TestAnOptionIsHonouredOrRefused(t *testing.T) {
	vast := Values(1, math.MaxInt64, 2)
	sum, silent := Invoke("sum", Field(0))+whole, preferring("overflow", "SILENT")
	decimal := `{"cast": {"input": ` + Field(0) + `, "type": {"decimal": {"precision": 38}}, "failureBehavior": 2}}`
	double := `{"literal": {"fp64": 1e308}}`
	scalar := func(call string) string { return Project(Values(1, 1), `{"scalarFunction": {`+call+`}}`) }
	for _, c := range [][2]string{
		{aggregated(vast, sum+silent), "-9223372036854775807"},
		{Project(vast, window(Invoke("sum", Field(0))+silent, "")), "2 -9223372036854775807"},
		{aggregated(vast, sum), "ARITHMETIC_OVERFLOW"},
		{aggregated(vast, sum+preferring("overflow", "SATURATE", "ERROR", "SILENT")), "ARITHMETIC_OVERFLOW"},
		{aggregated(vast, sum+silent+`, "outputType": {"i32": {}}`), "overflow of sum is not supported as SILENT"},
		{aggregated(vast, Invoke("sum", decimal)+whole+silent), "overflow of sum is not supported as SILENT"},
		{aggregated(vast, Invoke("avg", decimal)+whole+silent), "overflow of avg is not supported as SILENT"},
		{scalar(Invoke("add", decimal, decimal) + silent), "overflow of add is not supported as SILENT"},
		{
			scalar(Invoke("divide", decimal, decimal) + preferring("rounding", "TIE_TO_EVEN")),
			"rounding of divide is not supported",
		},
		{aggregated(vast, Invoke("sum", double)+whole+silent), "+Inf"},
		{
			aggregated(vast, Invoke("sum", double)+whole+preferring("overflow", "ERROR")),
			"overflow of sum is not supported as ERROR",
		},
	} {
		require.Contains(t, answer(t, query.Folder{}, Plan(c[0])), c[1], c[0])
	}
}

func TestAnUnspecifiedPhaseMergesOrIsRefused(t *testing.T) {
	counts := Values(1, 3, 4)
	require.Equal(t, "7", answer(t, query.Folder{}, Plan(aggregated(counts, Invoke("sum", Field(0))))))
	count := Plan(aggregated(counts, Invoke("count", Field(0))))
	require.Contains(t, answer(t, query.Folder{}, count), "count has no phase")
	// DataFusion gives no phase, and declares its functions with no extension.
	bare := bytes.ReplaceAll(count, []byte(`"extensionUrnReference": 1`), []byte(`"extensionUrnReference": 4294967295`))
	require.Equal(t, "2", answer(t, query.Folder{}, bare))
}
