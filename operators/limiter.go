package operators

import (
	"accel/expr"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
)

// growthFactor is how many times more rows each batch may have than the one before it, when the operator that reads the
// batches has expressions that can produce large values. It is also the number of rows in the first batch.
const growthFactor = 16

// byteLimiter splits an operator's batches into slices of about vector.MaxBytes, for a parent that copies the rows.
//
// A batch can be small in memory and huge once it is copied. For example, a string of 1 MB beside an explode is stored
// once and shared by 4,096 rows, but a sort or a shuffle would make 4 GB of copies from that batch.
type byteLimiter struct {
	input op.Operator
	// exprs compiles the expressions of the parent, the operator that reads the batches. The values that the parent
	// computes, such as sort keys, count towards a batch's size.
	exprs *expr.Compiler
	// copies is true if the parent copies whole input rows, and false if it keeps only the values that it computes.
	copies bool

	batch   *vector.Batch
	rows    vector.Cursor
	sizer   vector.Sizer
	maxRows int
}

// limitBatchBytes puts a byteLimiter on input. exprs and copies describe the parent that reads input.
func limitBatchBytes(input op.Operator, exprs *expr.Compiler, copies bool) {
	if m, ok := input.(*meter); ok {
		m.limiter = &byteLimiter{input: m.operator, exprs: exprs, copies: copies, maxRows: 1}
	}
}

// copiesInput reports whether a relation may copy whole rows of its inputs. An aggregate does not: it copies only its
// keys and arguments, and limits their size itself. A broadcast join does not copy the rows of its probe side.
func copiesInput(rel substrait.Rel) bool {
	switch rel.(type) {
	case *substrait.Sort, *substrait.Window, *substrait.GroupLimit, *substrait.Write, *substrait.CacheWrite:
		return true
	case *substrait.Join:
		for _, input := range rel.Common().Inputs {
			if _, broadcast := input.(*substrait.BroadcastInput); broadcast {
				return false
			}
		}
		return true
	}
	return false
}

func (c *byteLimiter) next() (_ *vector.Batch, err error) {
	if !c.copies && !c.exprs.HasVariableSizeResults {
		return c.input.Next()
	}
	if c.rows.Done() {
		if c.batch, err = c.input.Next(); c.batch == nil || err != nil {
			return nil, err
		}
		c.rows.Start(c.batch)
	}
	left := c.rows.Left()
	n := len(left)
	if c.exprs.HasVariableSizeResults {
		c.maxRows = max(min(growthFactor*c.maxRows, vector.MaxBytes/(c.exprs.RowBytes+1), vector.MaxRows), 1)
		n, c.exprs.RowBytes = min(n, c.maxRows), 0
	}
	if c.copies {
		n = c.sizer.Fit(c.batch.Columns, left[:n])
	}
	physical := c.batch.N
	if n < len(left) {
		physical = int(left[n] - left[0])
	}
	piece, _ := c.rows.Peek(physical)
	c.rows.Skip(n)
	return piece, nil
}
