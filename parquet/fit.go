package parquet

import (
	format "github.com/apache/arrow-go/v18/parquet"

	"accel/memory"
	"accel/vector"
)

// RowsThatFit returns how many of the n rows that start at the row index `first` can be read as one batch without using
// too much memory. The result is at least 1. Like Read, it moves the column forward: that row must lie after all the
// rows read so far, and no row before it may be read afterwards.
//
// The caller chooses n from RowBytes, but that is an average, which hides a thousand huge strings among a million short
// ones. RowsThatFit looks at the pages that hold these particular rows. It allows each primitive column twice its
// average size, plus an equal share of the bytes in the argument spare. It reads only page headers, unless a page is
// huge (see hugePage) or the column lies in a list or a map.
func (c *Column) RowsThatFit(first int64, n, spare int) (_ int, err error) {
	for _, l := range c.leaves {
		allowed := 2*float64(n)*l.rowBytes() + float64(spare)/float64(len(c.leaves))
		switch {
		case l.element.rep > 0:
			n, err = l.fitRepeated(first, n, allowed)
		case l.views && float64(l.chunk.decodedSize) > allowed:
			n, err = l.fitStrings(first, n, allowed)
		}
		if err != nil {
			return 0, err
		}
	}
	return n, nil
}

// pageCost estimates the memory that a page of strings adds to a batch. entryBytes is the average for each value or
// null.
type pageCost struct {
	entryBytes float64
	// alone is set if the page is, or may decode to be, so large that a batch must not span it and another page.
	alone bool
}

func costOf(h *header) pageCost {
	return pageCost{
		entryBytes: float64(h.decodedSize) / float64(max(h.entries, 1)),
		alone:      h.decodedSize >= largeBytes || h.encoding == format.Encodings.DeltaByteArray,
	}
}

// fitStrings is RowsThatFit for a string column outside any list or map. It adds up the sizes in the headers of the
// pages that hold the rows, until the sum exceeds the allowed number of bytes.
func (l *leaf) fitStrings(first int64, n int, allowed float64) (int, error) {
	l.endBatch()
	h, err := l.advance(first)
	if err != nil {
		return 0, err
	}
	cost, entries, offset := l.pageCost, l.left, l.pages.offset
	if h.entries > 0 {
		cost, entries, offset = costOf(&h), h.entries, h.end()
	}
	entries -= int(first - l.row)
	for done := 0; ; cost, entries, offset = costOf(&h), h.entries, h.end() {
		count := min(entries, n-done)
		if bytes := float64(count) * cost.entryBytes; bytes > allowed {
			return max(done+int(allowed/cost.entryBytes), 1), nil
		}
		done, allowed = done+count, allowed-float64(count)*cost.entryBytes
		if done == n || cost.alone {
			return done, nil
		}
		if h, err = l.pages.lookAhead(offset); err != nil || !h.isData() || costOf(&h).alone {
			return done, err
		}
	}
}

// fitRepeated is RowsThatFit for a column within a list or a map. It works out how many entries (values, nulls or empty
// lists) of the current page fit in the allowed number of bytes, and counts the rows that start among them. It never
// looks past the current page, because a page header does not tell how many entries each row has.
func (l *leaf) fitRepeated(first int64, n int, allowed float64) (int, error) {
	if err := l.seekRepeated(first); err != nil {
		return 0, err
	}
	entryBytes := float64(levelBytes + l.width)
	if l.views {
		entryBytes += l.pageCost.entryBytes
	}
	entries := int(min(float64(l.left), allowed/entryBytes))
	_, rows, err := l.countRows(n, entries)
	if entries < l.left && rows < n {
		rows-- // Leave out the last row, since it may have many more entries beyond those that fit.
	}
	return max(rows, 1), err
}

// countRows looks ahead through the page's repetition levels, without consuming them. It stops after the given number
// of entries (values, nulls or empty lists), or after the given number of complete rows. It returns how many entries it
// covered, and how many rows start among them.
func (l *leaf) countRows(rows, entries int) (n, started int, err error) {
	s, ahead := &l.file.scratch, l.reps
	for n < entries {
		s.indices = memory.Resize(l.file.mem, s.indices, min(entries-n, levelStep))
		if !ahead.read(s.indices) {
			return 0, 0, l.malformed()
		}
		count, starts := leadingRows(s.indices, rows-started)
		if n, started = n+count, started+starts; count < len(s.indices) {
			break
		}
	}
	return n, started, nil
}

// leadingRows finds the longest prefix of the repetition levels in which at most the given number of rows
// start. It returns the prefix's length, and the number of rows that start in it. A level of 0 starts a row.
func leadingRows(reps []int32, rows int) (n, started int) {
	for i, rep := range reps {
		// A branch on the level itself would be mispredicted for most rows.
		if started += vector.Bit(rep == 0); started > rows {
			return i, rows
		}
	}
	return len(reps), started
}
