package main

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

func TestConformanceFailsOnAWrongRowAndStillReports(t *testing.T) {
	tables := fstest.MapFS{
		"recorded/t.txt": {Data: []byte("version 1\ntable\n#0 int = 1 2\n#1 int negative(#0) = -1 2")},
	}
	var out strings.Builder
	junit := filepath.Join(t.TempDir(), "junit.xml")
	require.EqualError(t, checkConformance(tables, &out, junit), "1 of the rows differ from Spark's")
	require.Regexp(t, `\nnegative +1 +1 +0 +0\n`, out.String())
	require.FileExists(t, junit)
}
