package expr

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// SelectionBuffer is reusable memory for selection vectors. A selection that one of its methods returns is valid until
// the next call, and may be passed to that call as the rows argument.
type SelectionBuffer struct {
	mem     *memory.Consumer
	sel     []int32
	dropped []bool
}

// NewSelectionBuffer returns a buffer that allocates nothing until it is used.
func (c *Compiler) NewSelectionBuffer() *SelectionBuffer { return &SelectionBuffer{mem: c.Memory} }

// Scratch returns a slice of n positions with arbitrary contents.
func (r *SelectionBuffer) Scratch(n int) []int32 {
	r.sel = memory.Resize(r.mem, r.sel, n)
	return r.sel
}

// NonNull returns the subset of rows at which v is not null.
func (r *SelectionBuffer) NonNull(rows vector.Rows, v *vector.Vector) vector.Rows {
	return r.whereNull(rows, v, false)
}

// Null returns the subset of rows at which v is null.
func (r *SelectionBuffer) Null(rows vector.Rows, v *vector.Vector) vector.Rows {
	return r.whereNull(rows, v, true)
}

func (r *SelectionBuffer) whereNull(rows vector.Rows, v *vector.Vector, null bool) vector.Rows {
	if v.Nulls == nil || v.Form == vector.Constant {
		return allOrNone(rows, v.IsNull(0) == null)
	}
	return rows.With(simd.SelectBools(v.Nulls[:rows.N], null, rows.Sel, r.Scratch(rows.N)))
}

// Without returns the rows that are not in subset, which must be a subset of rows.
func (r *SelectionBuffer) Without(rows, subset vector.Rows) vector.Rows {
	if subset.Count() == 0 || subset.Count() == rows.Count() {
		return allOrNone(rows, subset.Count() == 0)
	}
	r.dropped = memory.Resize(r.mem, r.dropped, rows.N)
	dropped := r.dropped
	clear(dropped)
	for _, row := range subset.Sel {
		dropped[row] = true
	}
	return rows.With(simd.SelectBools(dropped, false, rows.Sel, r.Scratch(rows.N)))
}

func allOrNone(rows vector.Rows, all bool) vector.Rows {
	if all {
		return rows
	}
	return rows.With(nil)
}

// selectTrue returns the rows at which a boolean vector is true. It may use out to store their positions.
func selectTrue(v *vector.Vector, rows vector.Rows, out []int32) vector.Rows {
	switch v.Form {
	case vector.Constant:
		return allOrNone(rows, !v.IsNull(0) && vector.Values[bool](v)[0])
	case vector.Dictionary:
		entries, indices, n := vector.Values[bool](v.Dict), vector.Values[int32](v), 0
		for _, row := range rows.Positions() {
			out[n] = row
			n += vector.Bit(entries[indices[row]])
		}
		out = out[:n]
	default:
		out = simd.SelectBools(vector.Values[bool](v)[:rows.N], true, rows.Sel, out)
	}
	if v.Nulls != nil {
		out = vector.NonNull(v.Nulls, out, out)
	}
	return rows.With(out)
}
