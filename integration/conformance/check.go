package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"accel/expr"
	"accel/fault"
	"accel/integration/conformance/table"
	"accel/memory"
	"accel/substrait"
	"accel/transition"
	"accel/vector"
	"accel/vector/simd"
)

// rowStatus is the result of checking one row. The values are ordered so that a greater one overrides a lesser one.
type rowStatus uint8

const (
	// unseen is a row that the call never sees, because one of its arguments fails on that row.
	unseen rowStatus = iota
	passed
	leftToSpark
	failed
)

// outcome is the result of checking one call on all rows of its table.
type outcome struct {
	// refusal is the reason why the call is not supported natively, or nil.
	refusal  error
	statuses []rowStatus
	// failures describes the first failure of each row.
	failures []string
}

// include merges two checks of the same call f(g(x)). The outcome o is from running f alone on Spark's recorded values
// of g(x), and whole is from running the whole expression. A row takes its status from whole if it failed there, or if
// f alone never saw it because g raised an error.
func (o *outcome) include(whole *outcome) {
	for row, v := range whole.statuses {
		if v == failed || o.statuses[row] == unseen {
			o.statuses[row] = v
		}
	}
	if len(o.failures) == 0 {
		o.failures = whole.failures
	}
}

// checker runs one recorded function call on the rows of its table, and compares the results with Spark's.
type checker struct {
	*runner
	outcome
	call *substrait.Call
	// inputs has the columns that the checked call reads. The call's reference to column i means inputs[i].
	inputs table.Table
	want   []any
	// level names the SIMD instructions in use.
	level string

	compiler *expr.Compiler
	batches  *batchMaker
}

func (r *runner) check(t table.Table, call *substrait.Call, want []any) *outcome {
	account := memory.NewAccount(memory.NewLimit(math.MaxInt64))
	defer account.Close()
	mem := account.NewConsumer("conformance", nil)
	c := &checker{runner: r, want: want, compiler: &expr.Compiler{Memory: mem, Host: absentHost{}}}
	c.statuses = make([]rowStatus, len(want))
	var read []int
	c.call = substrait.ReplaceFields(call, func(f *substrait.Field) substrait.Expr {
		if !slices.Contains(read, f.Index) {
			read, c.inputs = append(read, f.Index), append(c.inputs, t[f.Index])
		}
		return &substrait.Field{Index: slices.Index(read, f.Index), Typ: f.Typ}
	}).(*substrait.Call)
	c.batches = newBatchMaker(mem, c.inputs)
	p := &program{call: c.call}
	if c.refusal = c.compile(p); c.refusal != nil {
		return &c.outcome
	}
	best := true
	for c.level = range simd.Levels() {
		if best {
			c.checkEachRow(p)
		}
		c.checkBatches(p, best)
		best = false
	}
	return &c.outcome
}

// absentHost stands in for Spark. It fails every request, which reveals the rows that a function leaves to Spark.
type absentHost struct{ transition.Host }

var errLeftToSpark = errors.New("left to Spark")

func (absentHost) Call(int32, *vector.Batch, *vector.Builder) error { return errLeftToSpark }

// program is a call and its compiled evaluators. As in a real task, the evaluators are reused from batch to batch.
// After an error they are compiled again.
type program struct {
	call *substrait.Call
	list *expr.List
	// filter is the call compiled as a filter condition. It is nil unless the call returns a boolean.
	filter *expr.Predicate
}

func (c *checker) compile(p *program) (err error) {
	if p.list, err = c.compiler.Compile(p.call); err == nil && p.call.Typ.Kind == vector.Bool {
		p.filter, err = c.compiler.Predicate(p.call)
	}
	return err
}

// run checks one batch made of the given table rows. Only the last of them may be a row on which Spark fails.
func (c *checker) run(p *program, rows []int, s shape) {
	if len(rows) == 0 {
		return
	}
	batch := c.batches.make(rows, s)
	wrong := func(i int, got string) {
		if row := rows[i]; c.statuses[row] != failed {
			c.statuses[row], c.failures = failed, append(c.failures, c.describe(p, row, got, s, batch))
		}
	}
	last := len(rows) - 1
	condition, fails := c.want[rows[last]].(table.Raises)
	err := c.evaluate(p, batch, rows, fails, wrong)
	var raised *fault.Query
	switch {
	case err == nil:
		return
	case errors.Is(err, errLeftToSpark) && last == 0:
		c.statuses[rows[0]] = max(c.statuses[rows[0]], leftToSpark)
	case errors.Is(err, errLeftToSpark):
		c.run(p, rows[:len(rows)/2], s)
		c.run(p, rows[len(rows)/2:], s)
	case !errors.As(err, &raised):
		wrong(0, err.Error())
	case !expr.CanFail(p.call):
		wrong(last, raised.Condition+" from a call that is declared not to fail")
	default:
		i := slices.Index(batch.Positions(), raised.Row)
		if i < 0 {
			wrong(0, raised.Condition+" on a row that is not active")
		} else if _, expected := c.want[rows[i]].(table.Raises); !expected ||
			!sameCondition(raised.Condition, condition) {
			wrong(i, "!"+raised.Condition)
		}
	}
}

// evaluate runs the call on one batch, and calls the function wrong for each row whose value differs from Spark's. It
// returns the error or the panic, if any, that stopped the evaluation.
func (c *checker) evaluate(
	p *program, batch *vector.Batch, rows []int, fails bool, wrong func(i int, got string),
) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a panic: %v", cause)
		}
		if err != nil {
			p.list = nil
		}
	}()
	if p.list == nil {
		if err := c.compile(p); err != nil {
			return err
		}
	}
	results, err := p.list.Eval(batch)
	if err != nil {
		return err
	}
	result := results[0]
	if result.Len != batch.N || !result.Type.Equal(p.call.Typ) {
		return fmt.Errorf("%d rows of %s", result.Len, result.Type)
	}
	for i, position := range batch.Positions() {
		if got := result.Value(int(position)); !same(got, c.want[rows[i]]) {
			wrong(i, table.Text(result.Type, got))
		}
	}
	if p.filter == nil || fails {
		return nil
	}
	selected, err := p.filter.Select(batch)
	for i, position := range batch.Positions() {
		_, kept := slices.BinarySearch(selected.Positions(), position)
		if err == nil && kept != (c.want[rows[i]] == true) {
			wrong(i, fmt.Sprint(kept, " in a filter"))
		}
	}
	return err
}

func (c *checker) describe(p *program, row int, got string, s shape, batch *vector.Batch) string {
	args := make([]string, len(c.inputs))
	for i, input := range c.inputs {
		args[i] = fmt.Sprintf("#%d = %s", i, table.Text(input.Type, input.Values[row]))
	}
	return fmt.Sprintf("%.300s with %s gives %s, and Spark %s (%s; %d of %d rows active; %s)",
		p.call, strings.Join(args, ", "), got, table.Text(p.call.Typ, c.want[row]),
		s, batch.Count(), batch.N, c.level)
}
