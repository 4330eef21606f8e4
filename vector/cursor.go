package vector

import (
	"slices"

	"accel/memory"
)

// Cursor splits a batch into smaller batches, called pieces, of consecutive rows. A piece shares the batch's memory,
// but its physical rows are numbered from zero. So a consumer that allocates for each physical row needs less memory
// for a piece than it would for the whole batch with a shorter selection vector.
type Cursor struct {
	batch *Batch
	// done is the number of the batch's active rows that the cursor has already moved past.
	done    int
	piece   Batch
	columns []Vector
	sel     []int32
}

// Start puts the cursor before the first row of b.
func (c *Cursor) Start(b *Batch) { c.batch, c.done = b, 0 }

// Done reports whether no row is left. It is also true before the first Start.
func (c *Cursor) Done() bool { return c.batch == nil }

// Left returns the active rows that remain, as physical rows of the whole batch.
func (c *Cursor) Left() []int32 { return c.batch.Positions()[c.done:] }

// Skip moves the cursor past n active rows.
func (c *Cursor) Skip(n int) {
	if c.done += n; c.done == c.batch.Count() {
		c.batch = nil
	}
}

// Peek returns a piece of the batch: a smaller batch of at most n consecutive physical rows from the cursor on. It also
// returns the row of the whole batch at which the piece starts. It does not move the cursor. The piece is valid until
// the next Peek, and is the batch itself if that is small enough.
func (c *Cursor) Peek(n int) (piece *Batch, first int32) {
	b := c.batch
	if c.done == 0 && b.N <= n || b.Count() == 0 {
		return b, 0
	}
	if b.Sel == nil {
		first, c.piece.Rows = int32(c.done), All(min(n, b.N-c.done))
	} else {
		left := b.Sel[c.done:]
		first = left[0]
		count, _ := slices.BinarySearch(left, first+int32(min(n, b.N-int(first))))
		c.sel = slices.Grow(c.sel[:0], count+memory.Slack)[:count]
		for i := range c.sel {
			c.sel[i] = left[i] - first
		}
		c.piece.Rows = All(int(c.sel[count-1]) + 1).With(c.sel)
	}
	c.columns, c.piece.Columns = slices.Grow(c.columns[:0], len(b.Columns)), c.piece.Columns[:0]
	for _, column := range b.Columns {
		// A column may be missing or too short, because a scan runs its filter before it decodes the columns that the
		// filter does not read. Such a column is passed on as it is.
		if column != nil && column.Len >= b.N {
			c.columns = append(c.columns, column.slice(int(first), c.piece.N))
			column = &c.columns[len(c.columns)-1]
		}
		c.piece.Columns = append(c.piece.Columns, column)
	}
	return &c.piece, first
}

// slice returns a vector of the n rows that start at first. It shares v's memory.
func (v *Vector) slice(first, n int) Vector {
	part := *v
	if part.Len = n; v.Form == Constant {
		return part
	}
	width := v.width()
	part.Data = v.Data[first*width:][:n*width]
	if v.Nulls != nil {
		part.Nulls = v.Nulls[first:][:n]
	}
	if v.Type.HasFields() {
		part.Children = make([]*Vector, len(v.Children))
		for i, field := range v.Children {
			part.Children[i] = new(field.slice(first, n))
		}
	}
	return part
}

// width is the number of bytes that a row has in Data.
func (v *Vector) width() int {
	switch v.Form {
	case Dictionary:
		return 4
	case Narrow:
		return 8
	}
	return v.Type.Layout().Width()
}
