package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"accel/integration/conformance/table"
)

const header = "version 1\nspark 4.1.2\ntable\n"

func parse(t *testing.T, columns string) table.Table {
	file, err := table.Parse(header + columns)
	require.NoError(t, err)
	return file.Tables[0]
}

func TestOnlyOtherResultsAndNewCallsAreKept(t *testing.T) {
	known := reference{}
	known.add(parse(t, "#0 int = 1 2 3\n#1 int f(#0) = 10 20 !ARITHMETIC_OVERFLOW\n"))
	other := parse(t, `#0 int = 1 2 2 3
#1 int f(#0) = 10 21 21 !ANOTHER_NAME
#2 int f(#0, formula="new") = 5 6 6 7
`)
	require.Equal(t, []table.Table{
		parse(t, "#0 int = 2\n#1 int f(#0) = 21\n"),
		parse(t, "#0 int = 1 2 3\n#1 int f(#0, formula=\"new\") = 5 6 7\n"),
	}, known.differences(other))
	require.Empty(t, known.differences(other))
}
