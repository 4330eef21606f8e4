package join

import (
	"accel/memory"
	"accel/vector"
)

// chunk is a deep copy of at most one batch's worth of rows, in flat columns.
type chunk struct {
	mem      *memory.Consumer
	builders []*vector.Builder
	vector.Batch
	bytes int
	// stringData holds the bytes of the top-level columns' strings that are too long to fit inside a vector.View. They
	// are kept outside the column builders because building a join table frees the builders and still needs the
	// strings. Each buffer is allocated to size, where a builder's growing arena would leave up to two thirds unused.
	// The field spare is the unused end of the last buffer.
	stringData [][]byte
	spare      []byte
}

func newChunk(mem *memory.Consumer, types []vector.Type) *chunk {
	builders := vector.NewBuilders(mem, types)
	return &chunk{mem: mem, builders: builders, Batch: vector.Batch{Columns: vector.Vectors(builders)}}
}

// add appends the listed rows. bytes is the caller's estimate of their size.
func (c *chunk) add(columns []*vector.Vector, rows []int32, bytes int) {
	for i, b := range c.builders {
		if b.Type.Layout() != vector.LayoutView {
			b.Append(columns[i], rows)
			continue
		}
		b.Extend(len(rows))
		b.Copy(vector.Iota(b.Len)[c.N:], columns[i], rows)
		c.ownStrings(b)
	}
	c.N += len(rows)
	c.bytes += bytes
}

// ownStrings copies into c.stringData the strings just added to b that are too long to fit inside their vector.View,
// and points those views at the copies.
func (c *chunk) ownStrings(b *vector.Builder) {
	views, left := vector.Values[vector.View](&b.Vector)[c.N:], 0
	for i := range views {
		if b.Nulls != nil && b.Nulls[c.N+i] {
			views[i] = vector.View{}
		}
		left += views[i].Len() * vector.Bit(!views[i].Inline())
	}
	for i := 0; left > 0; i++ {
		if views[i].Inline() {
			continue
		}
		n := views[i].Len()
		if n > len(c.spare) {
			c.spare = memory.Make[byte](c.mem, left)
			c.spare = c.spare[:cap(c.spare)]
			c.stringData = append(c.stringData, c.spare)
		}
		copy(c.spare, views[i].Bytes())
		views[i], c.spare, left = vector.ViewOf(c.spare[:n]), c.spare[n:], left-n
	}
}

// reset empties the chunk and keeps its columns' memory.
func (c *chunk) reset() {
	for _, b := range c.builders {
		b.Reset(0)
	}
	c.freeText()
}

func (c *chunk) free() {
	freeAll(c.builders)
	c.freeText()
}

func (c *chunk) freeText() {
	for _, stringData := range c.stringData {
		memory.Free(c.mem, stringData)
	}
	c.N, c.bytes, c.stringData, c.spare = 0, 0, nil, nil
}

func freeAll(builders []*vector.Builder) {
	for _, b := range builders {
		b.Free()
	}
}

// buffer holds copies of rows, in input order.
type buffer struct {
	mem       *memory.Consumer
	types     []vector.Type
	chunkRows int
	chunks    []*chunk
	rows      int
	bytes     int64
}

// add reserves memory for a batch and copies it.
func (f *buffer) add(b *vector.Batch, reserve func(int64) error) error {
	bytes := b.DeepSize()
	if err := reserve(2 * int64(bytes)); err != nil {
		return err
	}
	for rows := b.Positions(); len(rows) > 0; {
		c := f.open()
		n := min(len(rows), f.chunkRows-c.N)
		c.add(b.Columns, rows[:n], bytes*n/b.Count())
		rows = rows[n:]
	}
	f.rows += b.Count()
	f.bytes += int64(bytes)
	return nil
}

// open returns a chunk with room for a row.
func (f *buffer) open() *chunk {
	expected := 0
	if len(f.chunks) > 0 {
		last := f.chunks[len(f.chunks)-1]
		if last.N < f.chunkRows && last.bytes < vector.TargetBytes {
			return last
		}
		for _, b := range last.builders {
			b.Trim()
		}
		expected = last.N
	}
	c := newChunk(f.mem, f.types)
	for _, b := range c.builders {
		b.Reset(expected)
	}
	c.reset()
	f.chunks = append(f.chunks, c)
	return c
}

// take removes the first chunk and returns it, or nil if there is none. The caller must free it.
func (f *buffer) take() *chunk {
	if len(f.chunks) == 0 {
		return nil
	}
	c := f.chunks[0]
	f.chunks, f.rows, f.bytes = f.chunks[1:], f.rows-c.N, f.bytes-int64(c.bytes)
	return c
}

func (f *buffer) free() {
	for _, c := range f.chunks {
		c.free()
	}
	f.chunks, f.rows, f.bytes = nil, 0, 0
}
