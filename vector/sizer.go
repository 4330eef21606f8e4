package vector

// MaxBytes limits the bytes that a deep copy of a batch may take (Batch.DeepSize), when the batch is handed to an
// operator that copies its rows. A larger batch is split first.
const MaxBytes = 4 * TargetBytes

// Sizer finds how many rows of a batch can be copied at once. A batch may be small and its deep copy huge: a constant
// string of 1 MiB takes 4 GiB when each of 4,096 rows gets its own copy. Dictionaries, and views or spans that point to
// the same data, have the same effect.
type Sizer struct{ dictionaries []longestEntry }

// longestEntry caches the length of the longest string in a column's latest dictionary.
type longestEntry struct {
	id     uint64
	length int
}

// Fit returns how many of the listed rows, from the first on, can be copied at once: their deep copy takes at most
// MaxBytes. It returns at least 1, even if that row alone is larger.
func (s *Sizer) Fit(columns []*Vector, rows []int32) int {
	if s.fitsByEstimate(columns, rows) {
		return len(rows)
	}
	// Add up the rows' sizes in steps of 1, 2, 4, ... rows. The work is then proportional to the rows that fit within
	// MaxBytes, not to all the rows.
	n := 0
	for size := 0; n < len(rows); {
		step := rows[n:min(2*n+1, len(rows))]
		for _, column := range columns {
			size += column.DeepSize(step)
		}
		if size > MaxBytes {
			break
		}
		n += len(step)
	}
	return max(n, 1)
}

// fitsByEstimate reports whether a quick upper bound on the size of a deep copy of the rows is within MaxBytes. It
// reads single rows only for string columns that are flat or have a large dictionary, and it gives up on nested
// columns.
func (s *Sizer) fitsByEstimate(columns []*Vector, rows []int32) bool {
	if len(s.dictionaries) < len(columns) {
		s.dictionaries = make([]longestEntry, len(columns))
	}
	size := 0
	for i, v := range columns {
		switch {
		case v.Type.Nested():
			return false
		case v.Form == Dictionary && v.Type.Layout() == LayoutView && v.Dict.Len <= MaxRows:
			size += len(rows) * (LayoutView.Width() + s.dictionaries[i].of(v))
		default:
			size += v.DeepSize(rows)
		}
	}
	return size <= MaxBytes
}

func (e *longestEntry) of(v *Vector) int {
	if e.id != v.DictID || e.id == 0 {
		*e = longestEntry{id: v.DictID}
		for _, view := range Values[View](v.Dict)[:v.Dict.Len] {
			e.length = max(e.length, view.Len())
		}
	}
	return e.length
}
