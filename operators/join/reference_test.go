package join_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	_ "accel/expr/functions"
	"accel/operators/join"
	"accel/operators/op"
	"accel/operators/op/optest"
	"accel/substrait"
	"accel/vector"
	"accel/vector/vectortest"
)

const left, right = substrait.Left, substrait.Right

var (
	long, text, boolean = vector.Int64.Type(), vector.String.Type(), vector.Bool.Type()

	typeNames = []string{"inner", "left", "right", "full", "semi", "anti", "existence"}
	sideNames = []string{"build left", "build right", "build either"}
)

// scenario describes a join to test. The columns of each side are the keys, then an int64 that the residual compares,
// then any others.
type scenario struct {
	typ       substrait.JoinType
	build     substrait.Side
	keys      int
	residual  bool
	nullAware bool
	types     [2][]vector.Type
	rows      [2][][]any
	needed    []bool
}

// eachKind runs a test for every join type, build side and presence of a residual.
func eachKind(t *testing.T, sides int, test func(t *testing.T, s scenario, r *rand.Rand)) {
	for typ, typeName := range typeNames {
		for side, sideName := range sideNames[:sides] {
			for residual, residualName := range []string{"keys only", "residual"} {
				t.Run(typeName+"/"+sideName+"/"+residualName, func(t *testing.T) {
					s := scenario{typ: substrait.JoinType(typ), build: substrait.Side(side), residual: residual == 1}
					test(t, s, rand.New(rand.NewPCG(uint64(typ), uint64(2*side+residual))))
				})
			}
		}
	}
}

func (s *scenario) rel() *substrait.Join {
	rel := &substrait.Join{Type: s.typ, Build: s.build, NullAware: s.nullAware}
	for side, types := range s.types {
		rel.Inputs = append(rel.Inputs, &substrait.HostInput{Node: substrait.Node{Schema: types}})
		rel.Keys[side] = substrait.Fields(types[:s.keys])
	}
	rel.Schema = slices.Concat(s.types[left], s.types[right])
	if fields := substrait.Fields(rel.Schema); s.residual {
		args := []substrait.Expr{fields[s.keys], fields[len(s.types[left])+s.keys]}
		rel.Residual = &substrait.Call{Name: "less", Typ: boolean, Args: args}
	}
	if s.typ >= substrait.LeftSemi {
		width := len(s.types[left]) + vector.Bit(s.typ == substrait.Existence)
		rel.Schema = append(slices.Clone(s.types[left]), boolean)[:width]
	}
	return rel
}

func (s *scenario) over(r *optest.Run, l, rr op.Operator) op.Operator {
	operator, err := join.New(r.Env, s.rel(), l, rr, s.needed)
	require.NoError(r.T, err)
	return operator
}

func (s *scenario) source(r *optest.Run, side substrait.Side) *filtering {
	return &filtering{Operator: r.Source(s.types[side], s.rows[side])}
}

func (s *scenario) operator(r *optest.Run) op.Operator {
	return s.over(r, s.source(r, left), s.source(r, right))
}

// filtering is an input that applies every filter that it is offered.
type filtering struct {
	op.Operator
	columns []int
	filters []op.KeyFilter
	passed  int
}

func (f *filtering) PushFilter(column int, filter op.KeyFilter) {
	f.columns, f.filters = append(f.columns, column), append(f.filters, filter)
}

func (f *filtering) Next() (*vector.Batch, error) {
	for {
		b, err := f.Operator.Next()
		if b == nil {
			return nil, err
		}
		kept := *b
		for i, filter := range f.filters {
			kept.Rows = kept.With(filter.Keep(b.Columns[f.columns[i]], kept.Rows, make([]int32, b.N)))
		}
		if f.passed += kept.Count(); kept.Count() > 0 {
			return &kept, nil
		}
	}
}

var negativeZero = regexp.MustCompile(`([{ ])-0([,}])`)

// keyTexts prints the key of each row, so that equal keys have equal texts. A key with a null gets the empty text.
func (s *scenario) keyTexts(side substrait.Side) []string {
	texts := make([]string, len(s.rows[side]))
	for i, row := range s.rows[side] {
		if !slices.ContainsFunc(row[:s.keys], func(value any) bool { return value == nil }) {
			texts[i] = negativeZero.ReplaceAllString(fmt.Sprintf("%#v", row[:s.keys]), "${1}0$2")
		}
	}
	return texts
}

// expected computes the join's result with nested loops, in the order of the left rows.
func (s *scenario) expected() [][]any {
	var out [][]any
	leftKeys, rightKeys := s.keyTexts(left), s.keyTexts(right)
	rightMatched := make([]bool, len(rightKeys))
	for i, l := range s.rows[left] {
		matched := false
		for j, r := range s.rows[right] {
			match := leftKeys[i] != "" && leftKeys[i] == rightKeys[j] ||
				s.nullAware && (leftKeys[i] == "" || rightKeys[j] == "")
			if a, b := l[s.keys], r[s.keys]; !match || s.residual && (a == nil || b == nil || a.(int64) >= b.(int64)) {
				continue
			}
			if matched, rightMatched[j] = true, true; s.typ < substrait.LeftSemi {
				out = append(out, slices.Concat(l, r))
			}
		}
		switch {
		case s.typ == substrait.Existence:
			out = append(out, append(slices.Clone(l), matched))
		case s.typ == substrait.LeftSemi && matched, s.typ == substrait.LeftAnti && !matched:
			out = append(out, slices.Clone(l))
		case !matched && (s.typ == substrait.LeftOuter || s.typ == substrait.FullOuter):
			out = append(out, slices.Concat(l, make([]any, len(s.types[right]))))
		}
	}
	for j, r := range s.rows[right] {
		if !rightMatched[j] && (s.typ == substrait.RightOuter || s.typ == substrait.FullOuter) {
			out = append(out, slices.Concat(make([]any, len(s.types[left])), r))
		}
	}
	for _, row := range out {
		for i, needed := range s.needed {
			if !needed {
				row[i] = nil
			}
		}
	}
	return out
}

func sorted(rows [][]any) []string { return slices.Sorted(slices.Values(vectortest.Print(rows))) }

// fill generates n[side] rows for each side. Their keys are drawn from pool, and their other columns are random.
func (s *scenario) fill(r *rand.Rand, keyTypes []vector.Type, pool [][]any, n [2]int) {
	s.keys = len(keyTypes)
	for side := range s.types {
		rest := []vector.Type{long}
		for range r.IntN(3) {
			rest = append(rest, vectortest.Types[r.IntN(len(vectortest.Types))])
		}
		s.types[side], s.rows[side] = slices.Concat(keyTypes, rest), vectortest.RandomRows(r, rest, n[side])
		order, repeats := r.Perm(len(pool)), r.IntN(3) > 0
		for i, row := range s.rows[side] {
			key := order[i%len(pool)]
			if repeats {
				key = r.IntN(len(pool))
			}
			s.rows[side][i] = slices.Concat(pool[key], row)
		}
	}
}

// integerKeys returns a null key, and then n single-column keys that are stride apart.
func integerKeys(n int, stride int64) [][]any {
	keys := [][]any{{nil}}
	for i := range int64(n) {
		keys = append(keys, []any{(i - 3) * stride})
	}
	return keys
}
