package main

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/substrait-io/substrait-go/v8/extensions"

	"accel/expr/aggregates"
	"accel/substrait"
)

func TestSubstraitLoadsTheExtension(t *testing.T) {
	var text bytes.Buffer
	require.NoError(t, writeExtension(&text))
	declared := strings.Count(text.String(), "{args:")
	var collection extensions.Collection
	require.NoError(t, collection.Load("spark_extension.yaml", &text))

	scalars := collection.GetAllScalarFunctions()
	require.Len(t, scalars, declared-len(aggregates.Functions())-len(windowFunctions),
		"two implementations have one name")
	for _, overloads := range scalarFunctions() {
		name := overloads[0].Name
		hasName := func(v *extensions.ScalarFunctionVariant) bool { return v.Name() == name }
		require.True(t, slices.ContainsFunc(scalars, hasName), name)
	}
	require.Len(t, collection.GetAllAggregateFunctions(), len(aggregates.Functions()))
	id := func(name string) extensions.ID { return extensions.ID{URN: substrait.SparkExtension, Name: name} }
	for name, want := range map[string]bool{
		"add:i32_i32": true, "add:dec_dec": true, "add:i32_i64": false, "year:date": true,
	} {
		_, found := collection.GetScalarFunc(id(name))
		require.Equal(t, want, found, name)
	}
	_, found := collection.GetWindowFunc(id("lag:any_i32_any"))
	require.True(t, found)
}

func TestOperatorsAndWindowFunctionsMatchThePlugin(t *testing.T) {
	namesIn := func(file, pattern string) (names []string) {
		text, err := os.ReadFile("../../spark/src/main/scala/org/apache/spark/sql/accel/translate/" + file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			names = append(names, match[1])
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	var nodes, windows []string
	for _, o := range sparkOperators {
		nodes = append(nodes, strings.Fields(o.Nodes)...)
	}
	for _, f := range windowFunctions {
		windows = append(windows, f.Name)
	}
	nodes = append(nodes, "DataWritingCommand") // Operators.scala matches it only to give a fallback reason.
	matched := namesIn("Operators.scala", `(?:(?:case|\|)\s+\w+: |PlanNodes\.is)(\w+)(?:Exec\b|\(op\) =>)`)
	matched = append(matched, namesIn("../exec/scan/ScanSource.scala", `case \w+: (\w+)Exec`)...)
	matched = append(matched, namesIn("known/KnownPython.scala", `"(\w+)Exec"`)...)
	iceberg := "../../../../../../../iceberg/common/IcebergFormat.scala"
	matched = slices.Compact(slices.Sorted(slices.Values(append(matched, namesIn(iceberg, `of\[(\w+)Exec\]`)...))))
	require.ElementsMatch(t, matched, nodes)
	require.ElementsMatch(t, namesIn("functions/WindowFunctions.scala", `\]\("(\w+)"\)`), windows)
}
