package scan_test

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/operators/scan"
	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// BenchmarkLineitem scans TPC-H's lineitem table, which `scripts/gen-data tpch 1 build/data/tpch-1` generates.
func BenchmarkLineitem(b *testing.B) {
	paths, _ := filepath.Glob("../../build/data/tpch-1/lineitem/*.parquet")
	if len(paths) == 0 {
		b.Skip("the TPC-H data is absent")
	}
	input := &accelpb.Input{}
	for _, path := range paths {
		info, err := os.Stat(path)
		require.NoError(b, err)
		input.Splits = append(input.Splits, &accelpb.Split{LocalPath: path, Length: info.Size(), FileSize: info.Size()})
	}
	money, text, date, key := vector.DecimalOf(15, 2), vector.String.Type(), vector.Date.Type(), vector.Int64.Type()
	rel := &substrait.Scan{Names: []string{"l_orderkey", "l_partkey", "l_suppkey", "l_quantity", "l_extendedprice",
		"l_discount", "l_tax", "l_returnflag", "l_linestatus", "l_shipdate", "l_comment"}}
	rel.Schema = []vector.Type{key, key, key, money, money, money, money, text, text, date, text}
	quantity, discount, shipped := field(3, money), field(5, money), field(9, date)
	for _, c := range []struct {
		name   string
		filter substrait.Expr
		needed []int
	}{
		{"most rows", compare("less_or_equal", shipped, int32(10471)), []int{3, 4, 5, 6, 7, 8}},
		{"few rows", all(compare("greater_or_equal", shipped, int32(8766)), compare("less", shipped, int32(9131)),
			compare("greater_or_equal", discount, int64(5)), compare("less_or_equal", discount, int64(7)),
			compare("less", quantity, int64(2400))), []int{4, 5}},
		{"order key", nil, []int{0}},
		{"part key", nil, []int{1}},
		{"supplier key", nil, []int{2}},
		{"price", nil, []int{4}},
		{"flags", nil, []int{7, 8}},
		{"comments", nil, []int{10}},
	} {
		b.Run(c.name, func(b *testing.B) {
			needed := make([]bool, len(rel.Schema))
			for _, i := range c.needed {
				needed[i] = true
			}
			run := optest.NewRun(b, 1, optest.Unlimited)
			run.Spec.Inputs[run.Node] = input
			start := cpuTime(b)
			for b.Loop() {
				operator, err := scan.New(run.Env, rel, c.filter, needed)
				require.NoError(b, err)
				exhaust(b, operator)
			}
			b.ReportMetric(float64(cpuTime(b)-start)/float64(run.Metrics["scanned_rows"]), "cpu-ns/row")
		})
	}
}

// cpuTime returns the process's CPU time in nanoseconds. Other load on the machine affects it less than wall time.
func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func BenchmarkSmallFiles(b *testing.B) {
	const files = 1000
	table := sorted(100)
	f := newFixture(b, table)
	f.input.Splits = slices.Repeat([]*accelpb.Split{f.addLocal(table.Write(b))}, files)
	start := cpuTime(b)
	for b.Loop() {
		exhaust(b, f.build(nil))
	}
	b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N*files), "cpu-ns/file")
}

func exhaust(b *testing.B, operator op.Operator) {
	for {
		batch, err := operator.Next()
		if batch == nil {
			require.NoError(b, err)
			return
		}
	}
}
