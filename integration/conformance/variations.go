package conformance

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"accel/integration/conformance/table"
	"accel/substrait"
	"accel/vector"
)

const (
	// blockRows is enough rows to fill one iteration of the widest SIMD loop and leave some for its scalar tail.
	blockRows = 67
	// mostConstants limits how many of an argument's distinct values are also tested as a constant argument.
	mostConstants = 6
)

// checkEachRow runs each row in a batch of its own. That also identifies the rows that are left to Spark.
func (c *checker) checkEachRow(p *program) {
	for row := range c.want {
		if !slices.ContainsFunc(c.inputs, func(input table.Column) bool { return raises(input.Values[row]) }) {
			c.statuses[row] = passed
			c.run(p, []int{row}, shape{})
			c.run(p, []int{row}, shape{constants: allInputs})
		}
	}
}

// checkBatches runs the rows that have passed so far in every shape of batch (vector forms and selection vector). It is
// called once for each SIMD instruction set. The shapes that use no SIMD need only one run, so they run only if
// thorough is set, which it is for one instruction set.
func (c *checker) checkBatches(p *program, thorough bool) {
	var succeeding, failing []int
	for row, v := range c.statuses {
		if v == passed && raises(c.want[row]) {
			failing = append(failing, row)
		} else if v == passed {
			succeeding = append(succeeding, row)
		}
	}
	for _, rows := range c.subsets(succeeding) {
		// The rows on which Spark raises an error fill the unselected positions, to catch a kernel that evaluates an
		// inactive row.
		for _, s := range shapes(slices.Concat(failing, rows), thorough) {
			c.run(p, cycle(rows, s.activeRows(len(rows))), s)
		}
	}
	for i, row := range failing {
		s := shape{encoded: i%2 == 1}
		c.run(p, slices.Concat(cycle(succeeding, blockRows), []int{row}), s)
		c.run(p, slices.Repeat([]int{row}, blockRows), s)
	}
	for i, input := range c.inputs {
		if thorough || input.Type.Layout() < vector.LayoutView && !input.Type.Nested() && len(c.inputs) > 1 {
			c.checkConstant(p, i, succeeding, failing, thorough)
		}
	}
	// Batches of vector.MaxRows rows take most of the test's time, so each combination of a function and the storage
	// layouts of its types gets only one such batch.
	kernel := fmt.Sprintf("%s %d %d", c.call.Name, c.call.Typ.Layout(), layouts(c.call.Args))
	if len(succeeding) > 0 && !c.hadFullBatch[kernel] {
		c.hadFullBatch[kernel] = true
		c.run(p, cycle(succeeding, vector.MaxRows), shape{})
	}
}

func layouts(args []substrait.Expr) (all []vector.Layout) {
	for _, arg := range args {
		all = append(all, arg.Type().Layout())
	}
	return all
}

func shapes(inactive []int, thorough bool) []shape {
	all := []shape{{}, {encoded: true}, {spacing: mostlyActive, inactive: inactive}}
	if thorough {
		all = append(all, shape{spacing: sparse, inactive: inactive},
			shape{encoded: true, spacing: sparse, inactive: inactive})
	}
	return all
}

// checkConstant groups the rows by their value of one input. It runs each group with that input as a constant vector,
// and then as a literal in the expression.
func (c *checker) checkConstant(p *program, input int, succeeding, failing []int, thorough bool) {
	column, done := c.inputs[input], map[int32]bool{}
	entries := c.batches.inputs[input].entries
	for _, row := range slices.Concat(failing[:min(len(failing), mostConstants/2)], succeeding) {
		if done[entries[row]] || len(done) == mostConstants {
			continue
		}
		done[entries[row]] = true
		rows := keep(succeeding, func(other int) bool { return entries[other] == entries[row] })
		if len(c.inputs) > 1 {
			rows = cycle(rows, blockRows)
		}
		programs := []*program{p}
		literal := &program{call: substrait.ReplaceFields(c.call, func(f *substrait.Field) substrait.Expr {
			if f.Index == input {
				return &substrait.Literal{Value: column.Values[row], Typ: column.Type}
			}
			return f
		}).(*substrait.Call)}
		// The call may be unsupported with this literal, or may lack an option that the plugin would have sent with it,
		// such as the rules of a time zone. It is then skipped.
		if thorough && c.compile(literal) == nil {
			programs = append(programs, literal)
		}
		for i, p := range programs {
			s := shape{constants: 1 << input, encoded: (len(done)+i)%2 == 0}
			if c.run(p, rows, s); raises(c.want[row]) {
				c.run(p, slices.Concat(rows, []int{row}), s)
			}
		}
	}
}

// subsets returns up to four lists of rows to test, since kernels have faster loops for simple input: all the rows,
// those with no nulls, those with only ASCII strings and decimals that fit 64 bits, and those that are simple in both
// ways.
func (c *checker) subsets(rows []int) (subsets [][]int) {
	all := func(test func(value any) bool) func(row int) bool {
		return func(row int) bool {
			return !slices.ContainsFunc(c.inputs, func(input table.Column) bool { return !test(input.Values[row]) })
		}
	}
	present, plain := keep(rows, all(func(value any) bool { return value != nil })), keep(rows, all(isPlain))
	for _, subset := range [][]int{rows, present, plain, keep(present, all(isPlain))} {
		if len(subset) > 0 && !slices.ContainsFunc(subsets, func(s []int) bool { return slices.Equal(s, subset) }) {
			subsets = append(subsets, subset)
		}
	}
	return subsets
}

func isPlain(value any) bool {
	switch x := value.(type) {
	case string:
		return !slices.ContainsFunc([]byte(x), func(b byte) bool { return b >= utf8.RuneSelf })
	case vector.Int128:
		return x.IsInt64()
	}
	return true
}

func raises(value any) bool {
	_, ok := value.(table.Raises)
	return ok
}

func keep(rows []int, test func(row int) bool) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !test(row) })
}

// cycle repeats rows until there are n, unless there are none.
func cycle(rows []int, n int) []int {
	if len(rows) == 0 {
		return nil
	}
	return slices.Repeat(rows, n/len(rows)+1)[:n]
}
