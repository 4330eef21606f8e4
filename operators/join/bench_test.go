package join_test

import (
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
)

// scattered returns a function that maps row numbers to pseudo-random integers from 0 to n-1.
func scattered(n int64) func(int64) int64 {
	return func(i int64) int64 { return int64(uint64(uint32(i*2654435761)) * uint64(n) >> 32) }
}

func times(f func(int64) int64, factor int64) func(int64) int64 {
	return func(i int64) int64 { return f(i) * factor }
}

func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func BenchmarkJoin(b *testing.B) {
	const small, medium, large, probes = 10_000, 2_000_000, 15_000_000, 30_000_000
	type columns = []func(int64) int64
	quarter := func(i int64) int64 { return i / 4 }
	for _, c := range []struct {
		name         string
		scenario     scenario
		rows         int64
		build, probe columns
	}{
		{"small dense", scenario{keys: 1}, small, columns{number, number}, columns{scattered(small), number}},
		{"small hashed", scenario{keys: 1}, small,
			columns{times(number, 1<<20), number}, columns{times(scattered(small), 1<<20), number}},
		{"large dense", scenario{keys: 1}, large,
			columns{times(number, 4), number}, columns{times(scattered(large), 4), number}},
		{"large hashed", scenario{keys: 1}, large,
			columns{times(number, 1<<20), number}, columns{times(scattered(large), 1<<20), number}},
		{"two columns", scenario{keys: 2}, medium,
			columns{number, number, number}, columns{scattered(medium), scattered(medium), number}},
		{"duplicates", scenario{keys: 1}, medium, columns{quarter, number}, columns{scattered(medium), number}},
		{"semi with residual", scenario{keys: 1, typ: substrait.LeftSemi, residual: true}, large,
			columns{quarter, scattered(100)}, columns{quarter, scattered(99)}},
		{"outer", scenario{keys: 1, typ: substrait.LeftOuter}, medium,
			columns{number, number}, columns{scattered(2 * medium), number}},
	} {
		b.Run(c.name, func(b *testing.B) {
			s, types := c.scenario, slices.Repeat([]vector.Type{long}, len(c.build))
			s.build, s.types = right, [2][]vector.Type{types, types}
			before := cpuTime(b)
			for b.Loop() {
				run := optest.NewRun(b, 0, optest.Unlimited)
				operator := s.over(run, generate(b, probes, c.probe...), generate(b, c.rows, c.build...))
				for batch, err := operator.Next(); batch != nil || err != nil; batch, err = operator.Next() {
					require.NoError(b, err)
				}
			}
			b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N)/float64(probes+c.rows), "cpu-ns/row")
		})
	}
}
