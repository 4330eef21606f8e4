package parquet

import (
	"math"
	"sort"
)

// RowRange is the rows [First, End) of a row group or a file.
type RowRange struct{ First, End int64 }

// RowRanges is a set of rows, as ranges in ascending order. No range is empty or touches the next.
type RowRanges []RowRange

// Count is the number of rows.
func (r RowRanges) Count() (n int64) {
	for _, span := range r {
		n += span.End - span.First
	}
	return n
}

// Intersect returns the rows that are in both r and other.
func (r RowRanges) Intersect(other RowRanges) (both RowRanges) {
	for len(r) > 0 && len(other) > 0 {
		both = both.With(max(r[0].First, other[0].First), min(r[0].End, other[0].End))
		if r[0].End < other[0].End {
			r = r[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Without returns the rows that are in r and not in other.
func (r RowRanges) Without(other RowRanges) RowRanges {
	var gaps RowRanges
	var next int64
	for _, span := range other {
		gaps, next = gaps.With(next, span.First), span.End
	}
	return r.Intersect(gaps.With(next, math.MaxInt64))
}

// Shifted returns the rows with a number added to each.
func (r RowRanges) Shifted(by int64) (moved RowRanges) {
	for _, span := range r {
		moved = moved.With(span.First+by, span.End+by)
	}
	return moved
}

// With appends the rows [first, end), which must lie after those of r.
func (r RowRanges) With(first, end int64) RowRanges {
	switch last := len(r) - 1; {
	case first >= end:
	case last >= 0 && r[last].End == first:
		r[last].End = end
	default:
		return append(r, RowRange{first, end})
	}
	return r
}

// Overlaps reports whether r has any of the rows [first, end).
func (r RowRanges) Overlaps(first, end int64) bool {
	i := sort.Search(len(r), func(i int) bool { return r[i].End > first })
	return i < len(r) && r[i].First < end
}

// location is an entry of the offset index: a data page's file offset, and its rows [firstRow, endRow).
type location struct{ offset, firstRow, endRow int64 }

// readIndex loads a column index or an offset index, and returns a Thrift reader of it. If the chunk has no such index,
// the reader is already marked as failed. Callers ignore a missing or malformed index, since it only saves work.
func (f *File) readIndex(at Span) (thrift, error) {
	if at.Length <= 0 || !f.holds(at.Offset, at.Length) {
		return thrift{failed: true}, nil
	}
	var ahead int64
	if f.options.Remote {
		ahead = mergeGap // Read ahead, because the indexes of the other columns follow this one.
	}
	data, err := f.view(&f.scratch.index, at.Offset, at.Length, ahead)
	return thrift{data: data}, err
}

// offsetIndex returns the location of each data page of a chunk, or nil if the chunk has no valid offset index.
func (f *File) offsetIndex(c chunk) ([]location, error) {
	t, err := f.readIndex(c.offsetIndex)
	var pages []location
	t.fields(func(id int64, _ byte) bool {
		if id == 1 {
			t.list(func(byte) { pages = append(pages, parseLocation(&t)) })
		}
		return id == 1
	})
	if t.failed || len(pages) == 0 || pages[0].firstRow != 0 || pages[0].offset < c.start {
		return nil, err
	}
	next := location{offset: c.start + c.size, firstRow: c.rows}
	for i := len(pages) - 1; i >= 0; i-- {
		if pages[i].offset >= next.offset || pages[i].firstRow >= next.firstRow {
			return nil, nil
		}
		pages[i].endRow, next = next.firstRow, pages[i]
	}
	return pages, nil
}

func parseLocation(t *thrift) (page location) {
	t.fields(func(id int64, _ byte) bool {
		switch id {
		case 1:
			page.offset = t.int()
		case 3:
			page.firstRow = t.int()
		default:
			return false
		}
		return true
	})
	return page
}

// PagesWhere calls keep with the statistics of each page in the current row group, and returns the rows of
// the pages that keep accepts. If the column has no usable page index, it returns all rows.
func (c *Column) PagesWhere(keep func(Stats) bool) (RowRanges, error) {
	chunk := c.leaves[0].chunk
	all := RowRanges{{0, chunk.rows}}
	l := c.flat()
	if l == nil || !l.ordered() {
		return all, nil
	}
	stats, err := l.columnIndex()
	var kept []int
	for i := range stats {
		if keep(stats[i]) {
			kept = append(kept, i)
		}
	}
	if len(kept) == len(stats) {
		return all, err
	}
	pages, err := c.file.offsetIndex(chunk)
	if len(pages) != len(stats) {
		return all, err
	}
	var rows RowRanges
	for _, i := range kept {
		rows = rows.With(pages[i].firstRow, pages[i].endRow)
	}
	return rows, nil
}

// columnIndex returns the statistics of each data page of the chunk, or nil if it has no valid column index.
func (l *leaf) columnIndex() ([]Stats, error) {
	t, err := l.file.readIndex(l.chunk.columnIndex)
	var stats []Stats
	var mins, maxes [][]byte
	var nulls []int64
	t.fields(func(id int64, _ byte) bool {
		switch id {
		case 1:
			t.list(func(byte) { stats = append(stats, Stats{OnlyNulls: t.byte() == thriftTrue}) })
		case 2:
			t.list(func(byte) { mins = append(mins, t.binary()) })
		case 3:
			t.list(func(byte) { maxes = append(maxes, t.binary()) })
		case 5:
			t.list(func(byte) { nulls = append(nulls, t.int()) })
		default:
			return false
		}
		return true
	})
	if t.failed || len(mins) != len(stats) || len(maxes) != len(stats) {
		return nil, err
	}
	for i := range stats {
		counted := len(nulls) == len(stats)
		if stats[i].OnlyNulls && counted && nulls[i] <= 0 {
			// The page is marked as all null, yet has no nulls. Writers that keep no statistics mark every
			// page that way, so the index is useless.
			return nil, nil
		}
		if !stats[i].OnlyNulls {
			stats[i].Min, stats[i].Max = l.bounds(mins[i], maxes[i])
			stats[i].NoNulls = counted && nulls[i] == 0
		}
	}
	return stats, nil
}
