package expr_test

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"accel/expr"
	"accel/expr/exprtest"
	"accel/fault"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
	"accel/vector/vectortest"
)

// counted is the number of rows that the function "counted" has computed.
var counted int

func init() {
	expr.Register(expr.Function{
		Name: "counted", Signature: "bigint -> bigint",
		Bind: expr.Stateless(expr.CheckedUnary(func(x int64) (int64, expr.Outcome) {
			counted++
			return x, expr.Null.Unless(x >= 0)
		})),
	})
}

var (
	call = exprtest.Call
	x, y = &substrait.Field{Index: 0, Typ: long}, &substrait.Field{Index: 1, Typ: long}
)

func number(n int64) substrait.Expr { return &substrait.Literal{Value: n, Typ: long} }

func at(site int32, c *substrait.Call) *substrait.Call {
	c.Site = site
	return c
}

func batchOf(c *expr.Compiler, t vector.Type, columns ...[]any) *vector.Batch {
	b := &vector.Batch{Rows: vector.All(len(columns[0]))}
	for _, values := range columns {
		b.Columns = append(b.Columns, vectortest.Flat(c.Memory, t, values...))
	}
	return b
}

func longs(values ...any) []any {
	for i, value := range values {
		if value != nil {
			values[i] = int64(value.(int))
		}
	}
	return values
}

func compile(t testing.TB, c *expr.Compiler, exprs ...substrait.Expr) *expr.List {
	t.Helper()
	before := c.Memory.Used()
	list, err := c.Compile(exprs...)
	if err != nil || c.Memory.Used() != before {
		t.Fatalf("compiling gave %v and took %d bytes", err, c.Memory.Used()-before)
	}
	return list
}

// expect checks the last of a list's results.
func expect(t *testing.T, list *expr.List, b *vector.Batch, want []any) {
	t.Helper()
	results, err := list.Eval(b)
	if err != nil {
		t.Fatal(err)
	}
	rows := vectortest.Rows(&vector.Batch{Columns: results, Rows: b.Rows})
	if got := vectortest.Column(rows, len(results)-1); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestCommonSubexpressionsRunOnce(t *testing.T) {
	c := &expr.Compiler{Memory: vectortest.Memory(t)}
	common := func() substrait.Expr { return call("counted", long, x) }
	list := compile(t, c, common(),
		call("case", long, call("less", truth, common(), number(2)), common(), call("add", long, common(), common())))
	counted = 0
	expect(t, list, batchOf(c, long, longs(1, 2, nil, 3)), longs(1, 4, nil, 6))
	if counted != 3 {
		t.Errorf("computed %d rows, want 3", counted)
	}
}

func TestADictionaryIsEvaluatedWholeOnceEnoughRowsUseIt(t *testing.T) {
	c := &expr.Compiler{Memory: vectortest.Memory(t)}
	list, column := compile(t, c, call("counted", long, x)), vector.NewBuilder(c.Memory, long)
	for _, entries := range [][]any{longs(7, 8, 0, 0, 0, 0), longs(5, 6, 0, 0, 0, -1)} {
		copy(column.ResetDictionary(3, vectortest.Flat(c.Memory, long, entries...), vector.NewDictID()),
			[]int32{1, 0, 0})
		column.SetNull(2)
		for _, want := range []int{2, len(entries), 0} {
			counted = 0
			expect(t, list, &vector.Batch{Columns: []*vector.Vector{&column.Vector}, Rows: vector.All(3)},
				[]any{entries[1], entries[0], nil})
			if counted != want {
				t.Errorf("computed %d rows, want %d", counted, want)
			}
		}
	}
}

func TestADictionaryMayHaveMoreEntriesThanABatch(t *testing.T) {
	c := &expr.Compiler{Memory: vectortest.Memory(t)}
	list, column := compile(t, c, call("counted", long, x)), vector.NewBuilder(c.Memory, long)
	entries, want := make([]any, 2*vector.MaxRows-1), make([]any, vector.MaxRows)
	for i := range entries {
		entries[i] = int64(i)
	}
	indices := column.ResetDictionary(len(want), vectortest.Flat(c.Memory, long, entries...), vector.NewDictID())
	for row := range indices {
		indices[row], want[row] = int32(2*row), entries[2*row]
	}
	counted = 0
	expect(t, list, &vector.Batch{Columns: []*vector.Vector{&column.Vector}, Rows: vector.All(len(want))}, want)
	if counted != len(entries) {
		t.Errorf("computed %d rows, want %d", counted, len(entries))
	}
}

func TestErrorsCarryTheirSiteAndOperands(t *testing.T) {
	c := &expr.Compiler{Memory: vectortest.Memory(t)}
	list := compile(t, c, at(1, call("abs", long, at(2, call("add", long, x, number(2))))))
	_, err := list.Eval(batchOf(c, long, longs(1, nil, math.MaxInt64)))
	want := &fault.Query{Condition: "ARITHMETIC_OVERFLOW", Row: 2, Site: 2,
		Operands: []fault.Operand{{Type: long, Value: int64(math.MaxInt64)}, {Type: long, Value: int64(2)}}}
	if got := (*fault.Query)(nil); !errors.As(err, &got) || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", err)
	}
}

func TestFiltersStopAtTheFirstConjunctThatIsNotTrue(t *testing.T) {
	c := &expr.Compiler{Memory: vectortest.Memory(t)}
	risky := call("less", truth, number(0), call("div", long, number(9), y))
	for _, conjuncts := range [][]substrait.Expr{
		{call("less", truth, number(0), x), risky}, {risky, call("isnotnull", truth, x)},
	} {
		predicate, err := c.Predicate(substrait.And(conjuncts))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := predicate.Select(batchOf(c, long, longs(nil, 1, 1), longs(0, 3, 10)))
		if err != nil || !slices.Equal(rows.Sel, []int32{1}) {
			t.Errorf("%s selected %v, %v", conjuncts, rows, err)
		}
	}
}

// fakeHost answers each row with the same value, and notes what it was asked.
type fakeHost struct {
	transition.Host
	answer any
	asked  [][]any
}

func (h *fakeHost) Call(_ int32, args *vector.Batch, out *vector.Builder) error {
	h.asked = append(h.asked, vectortest.Rows(args)...)
	for range args.Count() {
		out.AppendValue(h.answer)
	}
	return nil
}

func TestAHostExpressionSeesOnlyTheRowsThatItWouldInSpark(t *testing.T) {
	udf := at(1, call(substrait.Host, long, x))
	udf.Options = map[string]string{"name": "my_udf"}
	for _, test := range []struct {
		e      substrait.Expr
		reason string
		asked  [][]any
		want   []any
	}{
		{
			udf, "the expression my_udf is not supported natively", [][]any{longs(1), longs(nil), longs(3)},
			longs(9, 9, 9),
		},
		{call("coalesce", long, y, udf), "my_udf", [][]any{longs(3)}, longs(5, 6, 9)},
		{call("add", long, y, udf), "my_udf", [][]any{longs(1), longs(nil)}, longs(14, 15, nil)},
		{
			at(1, call("novel", long, number(4))), "the function novel is not supported natively",
			[][]any{longs(4), longs(4), longs(4)}, longs(9, 9, 9),
		},
		{
			at(1, call("multiply", long, x, y)), "the SQL operator * is disabled", [][]any{longs(1, 5)},
			longs(9, nil, nil),
		},
	} {
		host := &fakeHost{answer: int64(9)}
		c := &expr.Compiler{Memory: vectortest.Memory(t), Host: host, Disabled: []string{"multiply"}}
		if _, err := c.Compile(test.e); err == nil || !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s without host calls: %v", test.e, err)
		}
		c.HostCalls = true
		expect(t, compile(t, c, test.e), batchOf(c, long, longs(1, nil, 3), longs(5, 6, nil)), test.want)
		if !reflect.DeepEqual(host.asked, test.asked) || len(c.HostReasons) != 1 ||
			!strings.Contains(c.HostReasons[0], test.reason) {
			t.Errorf("%s asked for %v because of %q", test.e, host.asked, c.HostReasons)
		}
	}
}

func TestSparkEvaluatesTheRowsThatAKernelIsUnsureOf(t *testing.T) {
	double, host := vector.Float64.Type(), &fakeHost{answer: vector.Int128Of(7)}
	c := &expr.Compiler{Memory: vectortest.Memory(t), Host: host}
	list := compile(t, c, at(1, call("cast", vector.DecimalOf(38, 0), &substrait.Field{Typ: double})))
	expect(t, list, batchOf(c, double, []any{2.5, 2e23, nil}), []any{vector.Int128Of(3), host.answer, nil})
}

func TestCanFail(t *testing.T) {
	money, legacy := &substrait.Field{Typ: vector.DecimalOf(12, 2)}, call("add", long, x, y)
	legacy.Mode = substrait.Legacy
	for e, want := range map[substrait.Expr]bool{
		x: false, legacy: false, call("isnull", truth, call("add", long, x, y)): true, call(substrait.Host, long): true,
		call("multiply", vector.DecimalOf(25, 4), money, money): false, call("cast", vector.DecimalOf(20, 0), x): false,
		call("cast", vector.DecimalOf(11, 2), money): true,
	} {
		if expr.CanFail(e) != want {
			t.Errorf("CanFail(%s) is not %t", e, want)
		}
	}
}

func TestTheRegistryIsListedByName(t *testing.T) {
	var names []string
	for _, f := range expr.Functions() {
		names = append(names, f.Name)
	}
	if !slices.IsSorted(names) || !slices.Contains(names, "like") {
		t.Errorf("got %v", names)
	}
}
