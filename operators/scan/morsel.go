package scan

import (
	"math"
	"slices"

	"accel/operators/op"
	"accel/parquet"
	"accel/proto/accelpb"
)

// morsel is a part of a split: its rows from the share from up to the share to, both between 0 and 1. Files often have
// only one or two row groups, so a morsel is not made of whole ones.
type morsel struct {
	split    int
	from, to float64
}

// morselQueue hands out the splits of a scan, in order.
type morselQueue struct {
	next morsel
	// taken is the bytes of the morsels that have been handed out.
	taken float64
}

// take returns the next morsel, which has at most the given bytes unless that would leave less than half as many.
func (q *morselQueue) take(splits []*accelpb.Split, bytes float64) (_ morsel, ok bool) {
	m := q.next
	if m.split == len(splits) {
		return m, false
	}
	length := float64(splits[m.split].GetLength())
	m.to, q.next = 1, morsel{split: m.split + 1}
	if (1-m.from)*length > 1.5*bytes {
		m.to = m.from + bytes/length
		q.next = morsel{split: m.split, from: m.to}
	}
	q.taken += (m.to - m.from) * length
	return m, true
}

// takeMorsel moves s.morsel on, and reports whether there was another. A scan that runs alone takes whole splits.
// Workers take smaller and smaller morsels, so that they open few files twice and still finish together.
func (s *scan) takeMorsel() (ok bool) {
	splits := s.env.Input().GetSplits()
	if !s.rel.Divided {
		s.morsel, ok = s.queue.take(splits, math.Inf(1))
		return ok
	}
	if s.totalBytes == 0 {
		s.totalBytes = float64(s.SizeHint())
	}
	queue, team := op.TeamState[morselQueue](s.env), s.env.Team
	team.Lock()
	defer team.Unlock()
	bytes := (s.totalBytes - queue.taken) / float64(2*team.Workers)
	s.morsel, ok = queue.take(splits, max(bytes, float64(team.MorselBytes)))
	return ok
}

// keepMorsel notes which rows of the file are in the scan's morsel, and drops the row groups that have none of them.
func (r *fileReader) keepMorsel() {
	if len(r.groups) == 0 {
		return
	}
	first, last := r.groups[0].FirstRow, r.groups[len(r.groups)-1]
	rowAt := func(share float64) int64 {
		if rows := last.FirstRow + last.Rows - first; share < 1 {
			return first + int64(share*float64(rows))
		}
		return last.FirstRow + last.Rows
	}
	r.morselRows = parquet.RowRange{First: rowAt(r.morsel.from), End: rowAt(r.morsel.to)}
	r.groups = slices.DeleteFunc(r.groups, func(group parquet.RowGroup) bool { return r.inMorsel(group) == nil })
}

// inMorsel returns the rows of a row group that are in the scan's morsel.
func (r *fileReader) inMorsel(group parquet.RowGroup) parquet.RowRanges {
	first, end := max(r.morselRows.First-group.FirstRow, 0), min(r.morselRows.End-group.FirstRow, group.Rows)
	if first >= end {
		return nil
	}
	return parquet.RowRanges{{First: first, End: end}}
}
