package vector

// MaxBytes limits the bytes that a deep copy of a batch may take (Batch.DeepSize), when the batch is handed to an
// operator that copies its rows. A larger batch is split first.
const MaxBytes = 4 * TargetBytes

// Sizer finds how many rows of a batch can be copied at once. A batch may be small and its deep copy huge: a constant
// string of 1 MiB takes 4 GiB when each of 4,096 rows gets its own copy. Dictionaries, and views or spans that point to
// the same data, have the same effect.
type Sizer struct{ dictionaries []LongestEntry }

// LongestEntry caches the length of the longest string in a column's latest dictionary.
type LongestEntry struct {
	id       uint64
	length   int
	measured bool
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
// reads single rows only for string columns that are flat or have long dictionary entries, and it gives up on
// nested columns.
func (s *Sizer) fitsByEstimate(columns []*Vector, rows []int32) bool {
	if len(s.dictionaries) < len(columns) {
		s.dictionaries = make([]LongestEntry, len(columns))
	}
	size := 0
	for i, v := range columns {
		switch longest, isShort := s.dictionaries[i].IfShort(v); {
		case v.Type.Nested():
			return false
		case isShort:
			size += len(rows) * (LayoutView.Width() + longest)
		default:
			size += v.DeepSize(rows)
		}
	}
	return size <= MaxBytes
}

// IfShort returns the length of the longest string in v's dictionary. It reports false unless v has a dictionary of
// strings that are all so short that it is close enough to assume that every row holds the longest.
func (e *LongestEntry) IfShort(v *Vector) (length int, ok bool) {
	const short = 256
	if v.Form != Dictionary || v.Type.Layout() != LayoutView {
		return 0, false
	}
	if e.id != v.DictID || e.id == 0 {
		// A large dictionary is measured only once it has lasted for a second call.
		if *e = (LongestEntry{id: v.DictID}); v.Dict.Len > MaxRows {
			return 0, false
		}
	}
	if !e.measured {
		e.measured = true
		for _, view := range Values[View](v.Dict)[:v.Dict.Len] {
			e.length = max(e.length, view.Len())
		}
	}
	return e.length, e.length <= short
}
