package vector

const (
	// MaxRows is the most physical rows in a batch, which counts both active and inactive ones. A nested vector's
	// children may have more.
	MaxRows = 4096
	// TargetBytes is the size at which an operator should stop adding rows to a batch, even if it has few rows.
	TargetBytes = 1 << 20
)

// Rows says which of N physical rows are active.
type Rows struct {
	N int
	// Sel is the selection vector: the active rows, in ascending order. It is nil when all rows are active.
	Sel []int32
}

// All returns n rows, all active.
func All(n int) Rows { return Rows{N: n} }

// Count is the number of active rows.
func (r Rows) Count() int {
	if r.Sel == nil {
		return r.N
	}
	return len(r.Sel)
}

// Positions returns the active rows as a list, even when Sel is nil. The list is read-only.
func (r Rows) Positions() []int32 {
	if r.Sel == nil {
		return Iota(r.N)
	}
	return r.Sel
}

// With returns the same physical rows, with those listed in sel as the active ones. A nil argument means that no row is
// active, unlike a nil in the field Rows.Sel, which means that all are.
func (r Rows) With(sel []int32) Rows {
	switch len(sel) {
	case r.N:
		return Rows{N: r.N}
	case 0:
		return Rows{N: r.N, Sel: []int32{}}
	}
	return Rows{N: r.N, Sel: sel}
}

// Batch is a set of columns that share their physical rows and a selection vector. It may have no columns, as the input
// of count(*) does.
type Batch struct {
	Columns []*Vector
	Rows
}

// NonNull returns the listed rows that are not null. It writes them to out, which may be the same slice as rows.
func NonNull(nulls []bool, rows, out []int32) []int32 {
	out = out[:len(rows)]
	n := 0
	for _, row := range rows {
		out[n] = row
		n += Bit(!nulls[row])
	}
	return out[:n]
}

// Bit returns 1 for true and 0 for false. It compiles to code without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
