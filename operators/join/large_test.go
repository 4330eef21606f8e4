package join_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// generator is an input of int64 columns, each a function of the row's number. If width is positive, it adds a string
// column of that many bytes, whose values start with the row's number.
type generator struct {
	next, rows int64
	columns    []func(int64) int64
	builders   []*vector.Builder
	width      int
}

func generate(t testing.TB, rows int64, columns ...func(int64) int64) *generator {
	g, mem := &generator{rows: rows, columns: columns}, vectortest.Memory(t)
	for range columns {
		g.builders = append(g.builders, vector.NewBuilder(mem, long))
	}
	g.builders = append(g.builders, vector.NewBuilder(mem, text))
	return g
}

func (g *generator) Next() (*vector.Batch, error) {
	n := int(min(g.rows-g.next, vector.MaxRows, int64(1+vector.TargetBytes/4/(g.width+1))))
	if n == 0 {
		return nil, nil
	}
	for c, column := range g.columns {
		values := vector.Values[int64](g.builders[c].Reset(n))
		for i := range values {
			values[i] = column(g.next + int64(i))
		}
	}
	if b, value := g.builders[len(g.columns)], bytes.Repeat([]byte{'x'}, g.width); g.width > 0 {
		views := vector.Values[vector.View](b.Reset(n))
		for i := range views {
			binary.LittleEndian.PutUint64(value, uint64(g.next)+uint64(i))
			views[i] = b.NewView(value)
		}
	}
	g.next += int64(n)
	columns := vector.Vectors(g.builders[:len(g.columns)+vector.Bit(g.width > 0)])
	return &vector.Batch{Columns: columns, Rows: vector.All(n)}, nil
}

func (g *generator) Close() {}

func number(i int64) int64 { return i }

// drainAndCheckStrings drains a join of rows (key, number, string), and returns the number of rows. It lets the join
// spill after each batch, and then checks that the batch's strings still start with their rows' numbers.
func drainAndCheckStrings(t *testing.T, run *optest.Run, operator op.Operator) (rows int) {
	defer operator.Close()
	for {
		b, err := operator.Next()
		require.NoError(t, err)
		if b == nil {
			return rows
		}
		require.NoError(t, run.Memory.Settle())
		require.Less(t, b.DeepSize(), 3*vector.TargetBytes)
		rows += b.Count()
		for c := 2; c < len(b.Columns); c += 3 {
			for i := 0; i < b.Count(); i += 97 {
				row := int(b.Positions()[i])
				if value, ok := b.Columns[c].Value(row).(string); ok {
					require.EqualValues(t, b.Columns[c-1].Value(row), binary.LittleEndian.Uint64([]byte(value)))
				}
			}
		}
	}
}

func wideScenario(s scenario) *scenario {
	s.keys, s.types = 1, [2][]vector.Type{{long, long, text}, {long, long, text}}
	return &s
}

func wideRows(t *testing.T, rows int64, width int, key func(int64) int64) *generator {
	g := generate(t, rows, key, number)
	g.width = width
	return g
}

func limitedRun(t *testing.T) *optest.Run {
	run := optest.NewRun(t, 0, 12<<20)
	run.Memory.Grace = 0
	return run
}

func TestTwoKeysLargerThanMemory(t *testing.T) {
	const hot = 8000
	eachKind(t, 2, func(t *testing.T, kind scenario, _ *rand.Rand) {
		if kind.residual || kind.typ >= substrait.LeftSemi && kind.build == right {
			return // A semi, anti or existence join does not store the right side's strings, so that side fits.
		}
		// The build side has keys 0 and 1, and the probe side 1, 2 and 3.
		s, run, inputs := wideScenario(kind), limitedRun(t), [2]op.Operator{}
		inputs[s.build] = wideRows(t, 2*hot, 2000, func(i int64) int64 { return i % 2 })
		inputs[1-s.build] = wideRows(t, 3, 2000, func(i int64) int64 { return i + 1 })
		matched, unmatched := [2]int{1, 1}, [2]int{2, 2}
		matched[s.build], unmatched[s.build] = hot, hot
		want := []int{
			hot, hot + unmatched[left], hot + unmatched[right], 2*hot + 2,
			matched[left], unmatched[left], matched[left] + unmatched[left],
		}
		require.Equal(t, want[s.typ], drainAndCheckStrings(t, run, s.over(run, inputs[left], inputs[right])))
		require.Positive(t, run.Metrics["spilled_bytes"])
	})
}

func TestOneKeyLargerThanMemoryOnBothSides(t *testing.T) {
	const n = 300
	// With the residual, left row i matches the right rows after i, of which there are few.
	for typ, want := range map[substrait.JoinType]int{substrait.FullOuter: 3 + 2*(n-2), substrait.LeftAnti: n - 2} {
		s, run := wideScenario(scenario{typ: typ, build: left, residual: true}), limitedRun(t)
		zero := func(int64) int64 { return 0 }
		l, r := wideRows(t, n, 50_000, zero), wideRows(t, n, 50_000, zero)
		l.columns[1] = func(i int64) int64 { return i + n - 3 }
		s.needed = []bool{true, false, true, true, true, true}[:len(s.rel().Schema)]
		rows := 0
		operator := s.over(run, l, r)
		for b, err := operator.Next(); b != nil || err != nil; b, err = operator.Next() {
			require.NoError(t, err)
			require.NoError(t, run.Memory.Settle())
			rows += b.Count()
		}
		require.Equal(t, want, rows)
		require.Positive(t, run.Metrics["spilled_bytes"])
	}
}

func TestManyKeysLargerThanMemory(t *testing.T) {
	const n = 400_000
	for _, stride := range []int64{2, 1 << 30} {
		s, run := wideScenario(scenario{typ: substrait.FullOuter, build: substrait.EitherSide}), limitedRun(t)
		l := wideRows(t, n, 20, func(i int64) int64 { return i * stride })
		r := wideRows(t, n, 20, func(i int64) int64 { return (i + n/2) * stride })
		require.Equal(t, n+n/2, drainAndCheckStrings(t, run, s.over(run, l, r)))
		require.Positive(t, run.Metrics["spilled_bytes"])
	}
}

func TestSpillLeavesTheLastBatchIntact(t *testing.T) {
	const n = 50_000
	s, run, points := wideScenario(scenario{build: right}), optest.NewRun(t, 0, optest.Unlimited), 0
	probe := wideRows(t, n, 20, number)
	run.Memory.ForceSpill = func() bool { points += vector.Bit(probe.next > 0); return points == 2 }
	require.Equal(t, n, drainAndCheckStrings(t, run, s.over(run, probe, wideRows(t, n, 100, number))))
	require.Positive(t, run.Metrics["spilled_bytes"])
}

// A filter that keeps every row stops testing for a while, and no row is lost either way.
func TestUnselectiveKeyFilter(t *testing.T) {
	const n = 50_000
	s, run := pairs(substrait.LeftAnti, left), optest.NewRun(t, 0, optest.Unlimited)
	probe := &filtering{Operator: generate(t, 2*n, number, number)}
	rows, err := run.Drain(s.over(run, generate(t, n, number, number), probe))
	require.NoError(t, err)
	require.Empty(t, rows)
	require.Equal(t, 2*n, probe.passed)
}
