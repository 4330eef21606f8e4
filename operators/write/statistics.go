package write

import (
	"accel/expr"
	"accel/expr/aggregates"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// statistics aggregates the rows of the open file, for a table format that records each file's bounds and counts.
//
// The bounds in the file's footer would not do. They leave out INT96 timestamps, long strings and columns with a NaN,
// and they do not tell -0.0 from 0.0.
type statistics struct {
	budget *expr.Budget
	set    *aggregates.Set
	rows   vector.Cursor
}

func newStatistics(env *op.Env, measures []substrait.Measure) (*statistics, error) {
	s := &statistics{budget: env.Exprs.NewBudget()}
	var err error
	s.set, err = aggregates.NewSet(
		aggregates.Config{Exprs: env.Exprs, Budget: s.budget, State: env.NewConsumer(nil), Ungrouped: true}, measures)
	return s, err
}

func (s *statistics) add(batch *vector.Batch) error {
	s.set.Resize(1)
	for s.rows.Start(batch); !s.rows.Done(); {
		if _, err := s.budget.Next(&s.rows, s.set.Evaluate); err != nil {
			return err
		}
		if err := s.set.UpdateUngrouped(); err != nil {
			return err
		}
	}
	return nil
}

// emit builds one row. If the file has ended, that row has its statistics, and the next rows belong to a new file.
// Otherwise it has nulls.
func (s *statistics) emit(out []*vector.Builder, fileEnded bool) error {
	if fileEnded {
		defer s.set.Clear()
		return s.set.Emit(vector.Iota(1), out)
	}
	nullColumns(out, 1)
	return nil
}
