package builtin

import (
	"accel/expr/aggregates"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "count", Arguments: "any, ...", Bind: bindCount,
		Summary:          "The number of rows in which no argument is null.",
		SkipsNulls:       true,
		OrderIndependent: func(*substrait.Call) bool { return true },
		Running: func(*substrait.Call) *aggregates.RunningForm {
			return &aggregates.RunningForm{
				Step: func(count, _ int64, _ bool) (int64, bool) { return count + 1, true }, CountsRows: true,
			}
		},
	})
}

func bindCount(b *aggregates.Binder) (aggregates.Outputs, error) {
	if b.Merging && (len(b.Args) != 1 || !b.AllOfKind(vector.Int64)) {
		return b.Unsupported()
	}
	b.SkipArgumentsAfterNull()
	var args []*aggregates.Argument
	for i, arg := range b.Args {
		if literal, ok := arg.(*substrait.Literal); !ok || literal.Value == nil || b.Merging {
			args = append(args, b.Argument(i))
		}
	}
	_, count := countValues(b, args...)
	return aggregates.BufferIsResult(count), nil
}

// countValues counts, for each group, the rows in which none of the arguments is null. When merging, it adds up the
// partial counts in the one argument instead. It returns a function that reads the counts, and the counts as a
// column.
func countValues(b *aggregates.Binder, args ...*aggregates.Argument) (counts func() []int64, _ aggregates.Output) {
	if b.Merging {
		acc := newIntegerSum(b, args[0], wrapOnOverflow)
		counts = func() []int64 { return acc.sums.Values }
	} else {
		counts = newRowCounter(b, b.NonNull(args...)).counts
	}
	emit := func(out *vector.Builder, groups []int32) error {
		aggregates.Gather(vector.Values[int64](out.Reset(len(groups))), counts(), groups)
		return nil
	}
	return counts, aggregates.Output{Type: vector.Int64.Type(), Emit: emit, PassThrough: b.PassConstant(int64(1))}
}

// rowCounter counts each group's rows in a selection. As long as the selection has held every row, as it does for a
// column without nulls, it keeps no counts of its own and reads those of the counter for all rows.
type rowCounter struct {
	own *aggregates.FixedState[int64]
	all *rowCounter
}

func newRowCounter(b *aggregates.Binder, f *aggregates.Selection) *rowCounter {
	return aggregates.Share(b, func() *rowCounter {
		c := &rowCounter{}
		if f == b.AllRows() {
			c.own = aggregates.NewFixedState[int64](b, 1)
		} else {
			c.own, c.all = aggregates.NewLazyFixedState[int64](b), newRowCounter(b, b.AllRows())
		}
		b.OnUpdate(func() error {
			if c.own.Values == nil {
				if len(f.Rows) == len(b.AllRows().Rows) {
					return nil
				}
				// This is the first batch in which the selection skips a row, so start from a copy of the counts of all
				// rows. Those already include this batch, so subtract it again.
				copy(c.own.Allocate(), c.all.own.Values)
				addPerRow(c.own.Values, b.AllRows(), -1)
			}
			addPerRow(c.own.Values, f, 1)
			return nil
		})
		return c
	}, "counter", f)
}

func addPerRow(counts []int64, f *aggregates.Selection, step int64) {
	if groups, few := f.ByGroup(); few {
		for _, r := range groups {
			counts[r.Group] += step * int64(len(r.Rows))
		}
		return
	}
	aggregates.Prefetch(counts, f)
	ids := f.GroupIDs()
	for _, row := range f.Rows {
		counts[ids[row]] += step
	}
}

func (c *rowCounter) counts() []int64 {
	if c.own.Values == nil {
		return c.all.own.Values
	}
	return c.own.Values
}
