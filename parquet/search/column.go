package search

import (
	"bytes"
	"strings"

	"accel/vector"
)

const (
	// A zone ends with a page, once it has minZoneRows rows or minZoneTerms terms of one kind. It ends within a page at
	// maxZoneRows rows or maxZoneTerms terms.
	minZoneRows, maxZoneRows   = 1000, 32 << 10
	minZoneTerms, maxZoneTerms = 64 << 10, 1 << 20
	// A long string is cut into pieces of this many grams, so that the memory for its terms grows step by step.
	pieceGrams = 64 << 10
)

// Lower-casing turns two characters outside ASCII into ASCII letters: the Kelvin sign, and I with a dot. In Turkish it
// also removes a combining dot. lowerToASCII does the same, and leaves all else alone.
const kelvin, dottedI, combiningDot = "\u212a", "\u0130", "\u0307"

var lowerToASCII = strings.NewReplacer(kelvin, "k", dottedI, "i", combiningDot, "")

// ColumnWriter divides the rows of one column into zones, and collects the terms of each.
type ColumnWriter struct {
	writer *Writer
	// filters is indexed by the kind of term. Only a string column has those of grams.
	filters []*filter
	// row is the index in the file of the next row, and zoneStart that of the current zone's first.
	row, zoneStart int64
	pageStarts     []int64
	// These describe the column's strings so far.
	strings, stringBytes, longest int
	hasSpace                      bool
}

// ExpectPages lists further rows of the file at which pages start, in ascending order.
func (c *ColumnWriter) ExpectPages(starts []int64) { c.pageStarts = append(c.pageStarts, starts...) }

// Add takes the listed rows of a vector as the column's next rows.
func (c *ColumnWriter) Add(v *vector.Vector, rows []int32) error {
	for _, row := range rows {
		if c.zoneIsComplete() {
			if err := c.endZone(); err != nil {
				return err
			}
		}
		if c.row++; !v.IsNull(int(row)) {
			if err := c.addValue(v.Resolve(int(row))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *ColumnWriter) zoneIsComplete() bool {
	rows, terms := c.row-c.zoneStart, len(c.filters[len(c.filters)-1].terms)
	if len(c.pageStarts) > 0 && c.pageStarts[0] <= c.row {
		c.pageStarts = c.pageStarts[1:]
		return rows >= minZoneRows || terms >= minZoneTerms
	}
	return rows >= maxZoneRows || terms >= maxZoneTerms
}

func (c *ColumnWriter) addValue(v *vector.Vector, row int) error {
	if err := c.filters[values].addValue(termAt(v, row)); err != nil || len(c.filters) == 1 {
		return err
	}
	s := vector.Values[vector.View](v)[row].Bytes()
	c.strings, c.stringBytes, c.longest = c.strings+1, c.stringBytes+len(s), max(c.longest, len(s))
	c.hasSpace = c.hasSpace || bytes.IndexByte(s, ' ') >= 0
	if err := c.addGrams(s); err != nil {
		return err
	}
	for _, special := range [...]string{kelvin, dottedI, combiningDot} {
		if bytes.Contains(s, []byte(special)) {
			return c.addGrams([]byte(lowerToASCII.Replace(string(s))))
		}
	}
	return nil
}

func (c *ColumnWriter) addGrams(s []byte) error {
	w, length := c.writer, len(s)+2*len(Edge)
	w.text = w.text[:0]
	if err := extend(w.mem, &w.text, (length+15)&^7); err != nil {
		return err
	}
	copy(w.text[len(Edge):], s)
	w.text[0], w.text[length-1] = Edge[0], Edge[0]
	foldCase(w.text)
	for _, f := range c.filters[shortGrams:] {
		count := length - gramBytes[f.stored.GetTerms()] + 1
		for done := 0; done < count && !f.abandoned; done += pieceGrams {
			if err := f.addGrams(w.text[done:], min(count-done, pieceGrams)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *ColumnWriter) endZone() error {
	for _, f := range c.filters {
		if err := f.endZone(uint32(c.row - c.zoneStart)); err != nil {
			return err
		}
	}
	c.zoneStart = c.row
	return nil
}

func (c *ColumnWriter) finish() error {
	if c.row > c.zoneStart {
		if err := c.endZone(); err != nil {
			return err
		}
	}
	for _, f := range c.filters {
		if err := f.endSegment(); err != nil {
			return err
		}
	}
	return nil
}
