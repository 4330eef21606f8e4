package join_test

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/operators/join"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

// randomize gives a scenario random key types, rows and needed columns.
func randomize(s *scenario, r *rand.Rand) {
	keyTypes, n := []vector.Type{long}, [2]int{r.IntN(40), r.IntN(40)}
	var pool [][]any
	switch shape, size := r.IntN(6), 1+r.IntN(1<<r.IntN(7)); shape {
	case 0:
		keyTypes, pool, n[r.IntN(2)] = nil, [][]any{{}}, r.IntN(4)
	case 1, 2:
		pool = integerKeys(size, 1<<(40*(shape-1)))
	default:
		keyTypes = nil
		for range 1 + r.IntN(shape-2) {
			keyTypes = append(keyTypes, vectortest.Types[r.IntN(len(vectortest.Types))])
		}
		pool = vectortest.RandomRows(r, keyTypes, size)
	}
	s.fill(r, keyTypes, pool, n)
	s.nullAware = s.typ == substrait.LeftAnti && s.keys == 1 && !s.residual && r.IntN(2) == 0
	s.needed = nil
	for range s.rel().Schema {
		s.needed = append(s.needed, r.IntN(4) > 0)
	}
}

func TestAgainstNestedLoops(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, s scenario, r *rand.Rand) {
		for trial := range 16 {
			randomize(&s, r)
			run := optest.NewRun(t, uint64(trial), optest.Unlimited)
			run.BatchRows = []int{1, 3, 16, 64, vector.MaxRows}[r.IntN(5)]
			if trial%4 == 3 {
				run.BatchRows = 2 + r.IntN(3)
				run.Memory.ForceSpill = func() bool { return r.IntN(4*trial) == 0 }
			}
			rows, err := run.Drain(s.operator(run))
			require.NoError(t, err)
			require.Equal(t, sorted(s.expected()), sorted(rows), "trial %d, keys %v", trial, s.types[left][:s.keys])
			if s.build == right && s.typ != substrait.RightOuter && s.typ != substrait.FullOuter && trial%4 != 3 {
				require.Equal(t, vectortest.Print(s.expected()), vectortest.Print(rows),
					"the probe's order, trial %d", trial)
			}
		}
	})
}

func TestSpillsAtEveryPointAndFailures(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, s scenario, r *rand.Rand) {
		if (int(s.typ)+int(s.build)+vector.Bit(s.residual))%4 != 0 {
			return // To be quick, test a quarter of the kinds. That still covers each join type and build side.
		}
		s.fill(r, []vector.Type{long}, integerKeys(2, 1), [2]int{14, 18})
		want := sorted(s.expected())
		optest.Check(t, s.operator, func(t testing.TB, rows [][]any) { require.Equal(t, want, sorted(rows)) })
	})
}

// Spills at several levels interrupt probe rows of a hot key part of the way through their candidates. The key is then
// joined in blocks.
func TestRepeatedSpillsOfHotKeys(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, s scenario, r *rand.Rand) {
		pool := [][]any{{int64(1)}, {int64(1)}, {int64(1)}, {int64(1)}, {int64(1)}, {int64(1)}, {int64(2)}, {nil}}
		s.fill(r, []vector.Type{long}, pool, [2]int{28, 28})
		var spilled int64
		for _, period := range []int{1, 37, 61} {
			run, points := optest.NewRun(t, 0, optest.Unlimited), 0
			run.BatchRows = 2
			run.Memory.ForceSpill = func() bool { points++; return points%period == 0 }
			rows, err := run.Drain(s.operator(run))
			require.NoError(t, err)
			require.Equal(t, sorted(s.expected()), sorted(rows), "a spill every %d points", period)
			spilled += run.Metrics["spilled_bytes"]
		}
		require.Positive(t, spilled)
	})
}

func TestKeyFilterOfEachIntegerType(t *testing.T) {
	for typ, keys := range map[vector.Kind][]any{
		vector.Int8: {int8(-128), int8(0), int8(127)}, vector.Int16: {int16(-9), int16(0), int16(9)},
		vector.Date: {int32(-1 << 31), int32(0), int32(1<<31 - 1)},
	} {
		s := pairs(substrait.LeftSemi, right, [][]any{keys[:1], keys[1:], {nil}, keys[2:]}, [][]any{keys[:1], keys[2:]})
		s.types[left][0], s.types[right][0] = typ.Type(), typ.Type()
		run := optest.NewRun(t, 0, optest.Unlimited)
		probe := s.source(run, left)
		rows, err := run.Drain(s.over(run, probe, s.source(run, right)))
		require.NoError(t, err)
		require.Equal(t, s.expected(), rows)
		lowest, highest := probe.filters[0].Bounds()
		require.Equal(t, []any{keys[0], keys[2], 2}, []any{lowest, highest, probe.passed})
	}
}

func TestNotIn(t *testing.T) {
	one, two, null := []any{int64(1), nil}, []any{int64(2), nil}, []any{nil, nil}
	for name, c := range map[string]struct{ right, want [][]any }{
		"nothing": {nil, [][]any{one, two, null}},
		"a value": {[][]any{one}, [][]any{two}},
		"a null":  {[][]any{one, null}, [][]any{}},
	} {
		s := scenario{typ: substrait.LeftAnti, keys: 1, nullAware: true, rows: [2][][]any{{one, two, null}, c.right}}
		s.types = [2][]vector.Type{{long, long}, {long, long}}
		t.Run(name, func(t *testing.T) {
			optest.Check(t, s.operator, func(t testing.TB, rows [][]any) { require.ElementsMatch(t, c.want, rows) })
		})
	}
}

// pairs returns a scenario whose rows are (key, row number), both int64, given the keys of each side.
func pairs(typ substrait.JoinType, build substrait.Side, keys ...[][]any) scenario {
	s := scenario{typ: typ, build: build, keys: 1, types: [2][]vector.Type{{long, long}, {long, long}}}
	for side := range keys {
		for i, key := range keys[side] {
			s.rows[side] = append(s.rows[side], []any{key[0], int64(i)})
		}
	}
	return s
}

func TestComputedKeys(t *testing.T) {
	s, run := pairs(substrait.Inner, right, integerKeys(5, 1), integerKeys(3, 2)), optest.NewRun(t, 0, optest.Unlimited)
	rel := s.rel()
	key := rel.Keys[left][0]
	rel.Keys[left][0] = &substrait.Call{Name: "add", Typ: long, Args: []substrait.Expr{key, key}}
	operator, err := join.New(run.Env, rel, s.source(run, left), s.source(run, right), []bool{true, false, true, false})
	require.NoError(t, err)
	rows, err := run.Drain(operator)
	require.NoError(t, err)
	require.Equal(t, [][]any{
		{int64(-3), nil, int64(-6), nil}, {int64(-2), nil, int64(-4), nil}, {int64(-1), nil, int64(-2), nil},
	}, rows)
}

func TestUnsupportedJoins(t *testing.T) {
	s, run := pairs(substrait.Inner, right), optest.NewRun(t, 0, optest.Unlimited)
	s.nullAware = true
	_, err := join.New(run.Env, s.rel(), nil, nil, nil)
	require.ErrorContains(t, err, "must be a left anti join")
	s.types[right][0] = text
	_, err = join.New(run.Env, s.rel(), nil, nil, nil)
	require.ErrorContains(t, err, "(bigint) and the right join keys (string) differ")
}

func TestRuntimeFilterDropsProbeRows(t *testing.T) {
	for stride, most := range map[int64]int{1: 100, 1 << 40: 120} {
		s := pairs(substrait.Inner, right, integerKeys(2000, stride), integerKeys(100, stride))
		run := optest.NewRun(t, 0, optest.Unlimited)
		probe := s.source(run, left)
		operator := s.over(run, probe, s.source(run, right))
		_, err := operator.Next()
		require.NoError(t, err)
		lowest, highest := probe.filters[0].Bounds()
		require.Equal(t, []any{-3 * stride, 96 * stride}, []any{lowest, highest})
		require.LessOrEqual(t, probe.passed, most)
		operator.Close()
	}
}

func TestFiltersAreForwardedWhereSafe(t *testing.T) {
	// The test pushes a filter on each output column in turn. For each join type, the map has the columns of the left
	// and the right input that should receive a filter.
	for typ, want := range map[substrait.JoinType][2][]int{
		substrait.Inner: {{0, 1, 0}, {0, 0, 1}}, substrait.LeftOuter: {{0, 1}}, substrait.RightOuter: {nil, {0, 1}},
		substrait.FullOuter: {}, substrait.LeftSemi: {{0, 1}, {0}},
		substrait.LeftAnti: {{0, 1}}, substrait.Existence: {{0, 1}},
	} {
		s, run := pairs(typ, right), optest.NewRun(t, 0, optest.Unlimited)
		l, r := s.source(run, left), s.source(run, right)
		operator := s.over(run, l, r)
		for column := range s.rel().Schema {
			op.PushFilter(operator, column, nil)
		}
		require.Equal(t, want, [2][]int{l.columns, r.columns}, typeNames[typ])
	}
}

func TestEmptyBuildSkipsTheProbe(t *testing.T) {
	s, run := pairs(substrait.Inner, right, integerKeys(5, 1), integerKeys(0, 1)), optest.NewRun(t, 0, optest.Unlimited)
	probe := s.source(run, left)
	rows, err := run.Drain(s.over(run, probe, s.source(run, right)))
	require.NoError(t, err)
	require.Empty(t, rows)
	require.Zero(t, probe.passed)
}

type hinted struct {
	op.Operator
	size int64
}

func (h hinted) SizeHint() int64 { return h.size }

func TestBuildsOnTheSmallerSide(t *testing.T) {
	buildRows := map[[2]int64]int64{{-1, -1}: 20, {5, -1}: 20, {10, 11}: 20, {10, 100}: 500, {100, 10}: 20}
	for hints, want := range buildRows {
		s := pairs(substrait.Inner, substrait.EitherSide, integerKeys(500, 1), integerKeys(20, 1))
		run := optest.NewRun(t, 0, optest.Unlimited)
		run.BatchRows = 16
		_, err := run.Drain(s.over(run, hinted{s.source(run, left), hints[0]}, hinted{s.source(run, right), hints[1]}))
		require.NoError(t, err)
		require.Equal(t, want, run.Metrics["build_rows"], "hints %v", hints)
	}
}

// broadcast is a broadcast input that counts how often it is read from the start.
type broadcast struct {
	op.Operator
	open  func() op.Operator
	reads *int
}

func (b *broadcast) ID() int64 { return 7 }
func (b *broadcast) Rewind()   { b.Operator = nil }
func (b *broadcast) Next() (*vector.Batch, error) {
	if b.Operator == nil {
		b.Operator = b.open()
		*b.reads++
	}
	return b.Operator.Next()
}

func TestBroadcastTables(t *testing.T) {
	eachKind(t, 2, func(t *testing.T, s scenario, r *rand.Rand) {
		// Three tasks share one read of the broadcast. If there is no memory for a shared table, each task tries to
		// build one and then reads the broadcast again for a table of its own.
		for limit, wantReads := range map[int64]int{optest.Unlimited: 1, 0: 6} {
			s.fill(r, []vector.Type{long}, integerKeys(9, 1<<(40*r.IntN(2))), [2]int{20, 20})
			s.nullAware = s.typ == substrait.LeftAnti && s.build == right && !s.residual
			shared, reads := op.NewShared(memory.NewLimit(limit)), 0
			for task := range 3 {
				run := optest.NewRun(t, uint64(task), optest.Unlimited)
				run.Shared, shared.Linger = shared, 1<<40
				inputs := [2]op.Operator{s.source(run, left), s.source(run, right)}
				inputs[s.build] = &broadcast{open: func() op.Operator { return s.source(run, s.build) }, reads: &reads}
				rows, err := run.Drain(s.over(run, inputs[left], inputs[right]))
				require.NoError(t, err)
				require.Equal(t, sorted(s.expected()), sorted(rows))
			}
			require.Equal(t, wantReads, reads)
			shared.DropUnused()
		}
	})
}

func TestCancelStopsALoopWithNoOutput(t *testing.T) {
	for _, typ := range []substrait.JoinType{substrait.Inner, substrait.LeftSemi} {
		run := optest.NewRun(t, 0, optest.Unlimited)
		s := scenario{typ: typ, build: right, residual: true, types: [2][]vector.Type{{long}, {long}}}
		ctx, cancel := context.WithCancel(t.Context())
		run.Context = ctx
		zero := func(int64) int64 { return 0 }
		probe := generate(t, 1<<40, func(int64) int64 { cancel(); return 0 })
		_, err := run.Drain(s.over(run, probe, generate(t, 100_000, zero)))
		require.ErrorIs(t, err, context.Canceled)
	}
}
