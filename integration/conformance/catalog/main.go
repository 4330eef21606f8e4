// Command catalog generates docs/functions.md and proto/spark_extension.yaml from the functions' declarations.
package main

import (
	"bytes"
	"io"
	"log"
	"os"

	"accel/expr"
	_ "accel/expr/functions" // Registers the function library.
	"accel/substrait"
)

//go:generate go run .

// outputs maps each generated file, by its path from this folder, to the function that writes it.
var outputs = map[string]func(io.Writer) error{
	"../../../docs/functions.md":          writePage,
	"../../../proto/spark_extension.yaml": writeExtension,
}

func main() {
	for path, write := range outputs {
		var text bytes.Buffer
		if err := write(&text); err != nil {
			log.Fatal(err)
		}
		if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// scalarFunctions returns the overloads of each scalar function. It leaves out lambdas and field access, which the
// engine treats as calls but which are not functions in Substrait.
func scalarFunctions() (groups [][]expr.Function) {
	for _, f := range expr.Functions() {
		if f.Name == substrait.Lambda || f.Name == substrait.GetField {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1][0].Name != f.Name {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

// windowFunctions is written by hand, because the window operator has no registry. A test checks it against the
// plugin's WindowFunctions.scala.
var windowFunctions = []struct {
	Name string
	// Args and Result are the types of the function's arguments and result, as Substrait spells them.
	Args            []string
	Result, Summary string
}{
	{"cume_dist", nil, "fp64", "The fraction of the partition's rows that sort before this row or equal to it."},
	{"dense_rank", nil, "i32", "The rank of this row, with no gaps after ties."},
	{"lag", []string{"any1", "i32", "any1"}, "any1",
		"The value a given number of rows before this row, or the default."},
	{"lead", []string{"any1", "i32", "any1"}, "any1",
		"The value a given number of rows after this row, or the default."},
	{"nth_value", []string{"any1", "i32"}, "any1", "The value in the frame's nth row."},
	{"ntile", []string{"i32"}, "i32", "The number of this row's bucket, when the partition is cut into n equal ones."},
	{"percent_rank", nil, "fp64", "The rank, scaled to run from 0 to 1."},
	{"rank", nil, "i32", "One more than the number of rows that sort before this row."},
	{"row_number", nil, "i32", "The number of this row in its partition."},
}

// sparkOperators lists the Spark operators that the plugin translates. A test checks it against Operators.scala.
var sparkOperators = []struct{ Work, Nodes string }{
	{"Scan of Parquet, Delta, CSV, JSON and text", "FileSourceScan"},
	{"Scan of Iceberg", "BatchScan"},
	{"Scan of a cached table", "InMemoryTableScan"},
	{"Range and empty input", "Range EmptyRelation"},
	{"Filter and sample", "Filter Sample"},
	{"Projection", "Project"},
	{"Aggregation", "HashAggregate ObjectHashAggregate SortAggregate"},
	{"Grouping sets and generators", "Expand Generate"},
	{"Join on keys", "BroadcastHashJoin ShuffledHashJoin SortMergeJoin"},
	{"Join without keys", "BroadcastNestedLoopJoin CartesianProduct"},
	{"Window", "Window WindowGroupLimit"},
	{"Session window", "MergingSessions UpdatingSessions"},
	{"Observed metrics, and a stream's watermark", "CollectMetrics EventTimeWatermark"},
	{"Sort", "Sort TakeOrderedAndProject"},
	{"Limit and offset", "LocalLimit GlobalLimit CollectLimit"},
	{"Union and coalesce", "Union Coalesce"},
	{"Pandas and Arrow UDFs", "ArrowEvalPython"},
	{"Python on batches", "MapInPandas MapInArrow PythonMapInArrow"},
	{"Python on groups", "FlatMapGroupsInPandas FlatMapGroupsInArrow"},
	{"Exchange", "ShuffleExchange BroadcastExchange"},
	{"Write of Parquet, CSV, JSON and text", "WriteFiles"},
	{"Write to Delta and Iceberg, and Iceberg's merge", "TableWrite MergeRows"},
}
