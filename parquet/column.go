package parquet

import "accel/vector"

// Column reads one top-level field of a file, a row group at a time.
type Column struct {
	file   *File
	root   *node
	leaves []*leaf
	// A nested column is decoded for all rows, and those that Read was asked for are then copied into the field
	// selected. It is nil for a primitive column.
	selected *vector.Builder
}

// Column returns a reader of a field, or nil if the file lacks it.
func (f *File) Column(field Field) (*Column, error) {
	e, err := f.find(f.root, field)
	if e == nil {
		return nil, err
	}
	c := &Column{file: f}
	if c.root, err = c.bind(e, field, listLevels{}, false); err != nil {
		return nil, err
	}
	if field.Type.Nested() {
		c.selected = vector.NewBuilder(f.mem, field.Type)
	}
	return c, nil
}

// StructField returns a primitive field within a struct column. path gives the field's ordinal at each level.
// The result is nil if the file lacks the field, or if the field is not primitive.
//
// The result is only for reading metadata, such as Stats. It follows c from one row group to the next.
func (c *Column) StructField(path []int) *Column {
	n := c.root.follow(path)
	if n.builder != nil {
		return nil
	}
	return &Column{file: c.file, root: n, leaves: []*leaf{n.leaf}}
}

// MoveTo puts the column at the start of a row group. It reads nothing.
func (c *Column) MoveTo(group RowGroup) error {
	for _, l := range c.leaves {
		if err := l.moveTo(group); err != nil {
			return err
		}
	}
	return nil
}

// Extents calls visit with the file offset and size of each of the column's chunks in the current row group.
func (c *Column) Extents(visit func(offset, size int64) error) error {
	for _, l := range c.leaves {
		if err := visit(l.chunk.start, l.chunk.size); err != nil {
			return err
		}
	}
	return nil
}

// Read decodes the n rows of the row group that start at the row index `first`. Reads only move forward: that row must
// lie after all the rows of earlier calls. If sel is not nil, the result has only the rows that sel lists, as positions
// among the n rows.
//
// The vector is valid until the column is next used. After an error, the column must not be used again.
func (c *Column) Read(first int64, n int, sel []int32) (*vector.Vector, error) {
	if c.selected == nil {
		return c.root.leaf.read(first, n, sel)
	}
	if err := c.root.read(first, n); err != nil {
		return nil, err
	}
	v, err := c.root.assemble(n)
	if err != nil || sel == nil {
		return v, err
	}
	return c.selected.Gather(v, sel), nil
}

// StoredBytes returns the average bytes per row in the current row group's pages, after decompression.
func (c *Column) StoredBytes() (size float64) {
	for _, l := range c.leaves {
		size += float64(max(l.chunk.decodedSize, 0)) / float64(l.chunk.rows)
	}
	return size
}

// RowBytes estimates the average size of a decoded row in memory. The estimate improves after the first Read,
// which loads the dictionary.
func (c *Column) RowBytes() (size float64) {
	for _, l := range c.leaves {
		size += l.rowBytes()
	}
	return size
}

func (l *leaf) rowBytes() float64 {
	entries := float64(l.chunk.entries) / float64(l.chunk.rows)
	size := entries * float64(l.width)
	if !l.views {
		return size
	}
	stored := float64(l.chunk.decodedSize) / float64(l.chunk.rows)
	if d := &l.dictionary; d.Len > 0 {
		stored = max(stored, entries*float64(d.header.decodedSize)/float64(d.Len))
	}
	return size + max(stored, 0)
}
