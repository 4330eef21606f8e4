package join_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"accel/expr"
	"accel/fault"
	"accel/operators/join"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
)

// evaluated counts the pairs on which test_divides has been evaluated.
var evaluated int

// test_divides(a, b) is true if b divides a, and fails if b is zero.
func init() {
	expr.Register(expr.Function{
		Name: "test_divides", Signature: "bigint, bigint -> boolean", Fails: expr.Always,
		Bind: expr.Stateless(expr.Kernel(func(inv *expr.Invocation) error {
			a, b, out := expr.Arg[int64](inv, 0), expr.Arg[int64](inv, 1), expr.Result[bool](inv)
			for _, row := range inv.Rows.Positions() {
				if evaluated++; b.At(row) == 0 {
					return inv.Report(row, "DIVIDE_BY_ZERO")
				}
				out[row] = a.At(row)%b.At(row) == 0
			}
			return nil
		})),
	})
}

func divides(a, b substrait.Expr) substrait.Expr {
	return &substrait.Call{Name: "test_divides", Typ: boolean, Args: []substrait.Expr{a, b}}
}

// dividing returns a join of rows (key, number) whose residual is that the right number divides the left number.
func dividing(run *optest.Run, s scenario, l, r op.Operator) op.Operator {
	rel := s.rel()
	rel.Residual = divides(&substrait.Field{Index: 1, Typ: long}, &substrait.Field{Index: 3, Typ: long})
	operator, err := join.New(run.Env, rel, l, r, nil)
	require.NoError(run.T, err)
	return operator
}

func requireDivisionByZero(t *testing.T, err error) {
	var failure *fault.Query
	require.ErrorAs(t, err, &failure)
	require.Equal(t, "DIVIDE_BY_ZERO", failure.Condition)
}

// searched computes the expected result of a semi, anti or existence join made by dividing. It leaves out the left rows
// that have an error and no match, and reports whether there is one. A join with no keys stops at the first such row.
func searched(s scenario) (out [][]any, fails bool) {
	out = [][]any{}
	for _, l := range s.rows[left] {
		matched, failed := false, false
		for _, r := range s.rows[right] {
			if d := r[1].(int64); s.keys == 0 || l[0] == r[0] {
				matched, failed = matched || d != 0 && l[1].(int64)%d == 0, failed || d == 0
			}
		}
		switch {
		case failed && !matched && s.keys == 0:
			return out, true
		case failed && !matched:
			fails = true
		case s.typ == substrait.Existence:
			out = append(out, append(slices.Clone(l), matched))
		case matched == (s.typ == substrait.LeftSemi):
			out = append(out, l)
		}
	}
	return out, fails
}

func TestAMatchWinsOverAnError(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(600) {
		run := optest.NewRun(t, seed, optest.Unlimited)
		r := run.Rand
		s := pairs(substrait.LeftSemi+substrait.JoinType(r.IntN(3)), substrait.Side(r.IntN(3)))
		s.keys, run.BatchRows = r.IntN(2), []int{1, 2, 7, vector.MaxRows}[r.IntN(4)]
		for range r.IntN(12) {
			s.rows[left] = append(s.rows[left], []any{r.Int64N(2), 1 + r.Int64N(3)*r.Int64N(20)})
		}
		for range r.IntN(60) {
			s.rows[right] = append(s.rows[right], []any{r.Int64N(2), r.Int64N(12)})
		}
		spills := r.IntN(3) == 0
		run.Memory.ForceSpill = func() bool { return spills }
		got, err := run.Drain(dividing(run, s, s.source(run, left), s.source(run, right)))
		want, fails := searched(s)
		if outcomes[fails]++; fails {
			requireDivisionByZero(t, err)
		} else {
			require.NoError(t, err, "seed %d", seed)
			require.Equal(t, sorted(want), sorted(got), "seed %d", seed)
		}
		if s.build == right && !spills {
			require.Equal(t, want, got, "seed %d", seed)
		}
	}
	require.Greater(t, min(outcomes[false], outcomes[true]), 50)
}

func TestASearchStopsAtTheFirstMatch(t *testing.T) {
	const n = 40_000
	one := func(int64) int64 { return 1 }
	for name, c := range map[string]struct {
		build  substrait.Side
		match  int64
		spills bool
	}{
		"early on the right": {right, 2, false}, "late on the right": {right, n - 3, false},
		"with the left built": {left, 2, false}, "after a spill": {left, 2, true},
	} {
		for keys := range 2 {
			s, run := pairs(substrait.LeftAnti, c.build), optest.NewRun(t, 0, optest.Unlimited)
			run.BatchRows = 256 // So that the table is worth spilling.
			s.keys, evaluated, run.Memory.ForceSpill = keys, 0, func() bool { return c.spills }
			divisors := generate(t, n, one, func(i int64) int64 { return 2 - int64(vector.Bit(i == c.match)) })
			odds := generate(t, n, one, func(i int64) int64 { return 2*i + 1 })
			rows, err := run.Drain(dividing(run, s, odds, divisors))
			require.NoError(t, err)
			require.Empty(t, rows)
			require.Less(t, evaluated, 12*n, name)
			require.Equal(t, c.spills, run.Metrics["spilled_bytes"] > 0)
		}
	}
}

func TestPairsThatMayPrecedeAnErrorAreOutput(t *testing.T) {
	for seed := range uint64(80) {
		run := optest.NewRun(t, seed, optest.Unlimited)
		run.BatchRows = []int{1, 2, 3, vector.MaxRows}[seed%4]
		s := pairs(substrait.JoinType(seed/4%2), right)
		s.rows[left] = longs(1, 6, 2, 6, 3, 6, 1, 4)
		s.rows[right] = longs(1, 2, 2, 5, 3, 5, 3, 0, 3, 1)
		want := [][]any{slices.Concat(longs(1, 6, 1, 2)...), slices.Concat(longs(3, 6, 3, 1)...)}
		if s.typ == substrait.LeftOuter {
			want = slices.Insert(want, 1, []any{int64(2), int64(6), nil, nil})
		}
		var table op.Operator = &broadcast{open: func() op.Operator { return s.source(run, right) }, reads: new(int)}
		if seed/8%2 == 0 {
			table, want = s.source(run, right), append(want, slices.Concat(longs(1, 4, 1, 2)...))
		}
		got, err := run.Drain(dividing(run, s, s.source(run, left), table))
		requireDivisionByZero(t, err)
		require.Equal(t, want, got)
	}
}

func TestAJoinWhosePairsAllFailEndsSoon(t *testing.T) {
	zero := func(int64) int64 { return 0 }
	for _, typ := range []substrait.JoinType{substrait.FullOuter, substrait.LeftAnti} {
		run := optest.NewRun(t, 0, optest.Unlimited)
		evaluated = 0
		l, r := generate(t, 1<<40, zero, zero), generate(t, 10, zero, zero)
		rows, err := run.Drain(dividing(run, pairs(typ, right), l, r))
		requireDivisionByZero(t, err)
		require.Empty(t, rows)
		require.Less(t, evaluated, 10_000)
	}
}

// longs returns rows of two numbers each.
func longs(numbers ...int64) (rows [][]any) {
	for pair := range slices.Chunk(numbers, 2) {
		rows = append(rows, []any{pair[0], pair[1]})
	}
	return rows
}

func TestAFailingKey(t *testing.T) {
	many := slices.Repeat(longs(1, 1), 20)
	for name, c := range map[string]struct {
		typ   substrait.JoinType
		build substrait.Side
		right [][]any
		rows  int
		fails bool
	}{
		"follows the rows before it":    {substrait.LeftSemi, right, longs(1, 1), 2, true},
		"follows them when read ahead":  {substrait.LeftSemi, substrait.EitherSide, many, 2, true},
		"fails a build":                 {substrait.Inner, left, longs(1, 1), 0, true},
		"is not needed without a probe": {substrait.Inner, left, nil, 0, false},
		"is not needed by an anti join": {substrait.LeftAnti, right, nil, 4, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, run := pairs(c.typ, c.build), optest.NewRun(t, 0, optest.Unlimited)
			s.rows, run.BatchRows = [2][][]any{longs(4, 2, 6, 3, 1, 0, 2, 1), c.right}, 8
			rel, fields := s.rel(), substrait.Fields(s.types[left])
			rel.Keys[left][0], rel.Keys[right][0] = divides(fields[0], fields[1]), divides(fields[0], fields[1])
			operator, err := join.New(run.Env, rel, s.source(run, left), s.source(run, right), nil)
			require.NoError(t, err)
			rows, err := run.Drain(operator)
			if require.Len(t, rows, c.rows); c.fails {
				requireDivisionByZero(t, err)
			} else {
				require.NoError(t, err)
			}
		})
	}
}
