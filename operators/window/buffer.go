package window

import (
	"context"
	"slices"
	"sort"

	"accel/memory"
	"accel/operators/op"
	"accel/spill"
	"accel/vector"
)

// rowBuffer holds a consecutive range of the input's rows, in memory or spilled to disk. Rows are numbered from the
// start of the input.
type rowBuffer struct {
	env *op.Env
	mem *memory.Consumer
	// types are those of the input's columns, and then that of an extra column, which says whether each row starts a
	// new partition or a new group of rows with equal order keys.
	types  []vector.Type
	chunks []*chunk
	// end is the number of rows added so far.
	end int64
}

// chunk is a copy of the active rows of one input batch. They have the numbers from start up to end.
type chunk struct {
	start, end int64
	// first[newPartition] is the chunk's first row that starts a partition, and first[newPeerGroup] is its first row
	// that starts a partition or has new order keys. Each is -1 if there is no such row.
	first [newPartition + 1]int
	// columns is nil once the chunk has been spilled. The fields run and offset then say where it is on disk.
	columns []*vector.Builder
	run     *spill.Run
	offset  int64
	// pins counts the cursors that are on the chunk. A pinned chunk is neither spilled nor dropped.
	pins int
}

func newRowBuffer(env *op.Env, schema []vector.Type) *rowBuffer {
	t := &rowBuffer{env: env, types: append(slices.Clip(schema), vector.Int8.Type())}
	t.mem = env.NewConsumer(t.spill)
	return t
}

func (t *rowBuffer) add(batch *vector.Batch, boundaries *vector.Vector) error {
	if err := t.mem.Reserve(int64(batch.DeepSize())); err != nil {
		return err
	}
	c := &chunk{start: t.end, end: t.end + int64(batch.Count()), columns: vector.NewBuilders(t.mem, t.types)}
	for i, column := range batch.Columns {
		c.columns[i].Append(column, batch.Positions())
	}
	c.columns[len(batch.Columns)].Append(boundaries, vector.Iota(batch.Count()))
	for boundary := range c.first {
		c.first[boundary] = firstAtLeast(vector.Values[int8](boundaries), int8(boundary))
	}
	t.chunks, t.end = append(t.chunks, c), c.end
	return nil
}

// find returns the index of the chunk that holds a row.
func (t *rowBuffer) find(row int64) int {
	return sort.Search(len(t.chunks), func(i int) bool { return t.chunks[i].end > row })
}

// dropBefore frees the chunks that end before a row and that no cursor is on.
func (t *rowBuffer) dropBefore(row int64) {
	for len(t.chunks) > 0 && t.chunks[0].end <= row && t.chunks[0].pins == 0 {
		c := t.chunks[0]
		t.chunks = t.chunks[1:]
		c.free()
		if c.run != nil && !slices.ContainsFunc(t.chunks, func(other *chunk) bool { return other.run == c.run }) {
			c.run.Remove()
		}
	}
}

func (c *chunk) free() {
	for _, column := range c.columns {
		column.Free()
	}
	c.columns = nil
}

func (c *chunk) batch() *vector.Batch {
	return &vector.Batch{Columns: vector.Vectors(c.columns), Rows: vector.All(int(c.end - c.start))}
}

func (t *rowBuffer) spill() error {
	victims := slices.DeleteFunc(slices.Clone(t.chunks), func(c *chunk) bool { return c.columns == nil || c.pins > 0 })
	if len(victims) == 0 {
		return nil
	}
	writer := t.env.Spill.NewWriter(t.env.Scratch, t.types)
	for _, c := range victims {
		c.offset = writer.Offset()
		if err := writer.Write(c.batch()); err != nil {
			return err
		}
	}
	run, err := writer.Finish()
	if err != nil {
		return err
	}
	for _, c := range victims {
		c.free()
		c.run = run
	}
	t.env.Metrics["spilled_bytes"] += run.Bytes()
	return nil
}

// cursor gives access to one chunk of a rowBuffer at a time, and reads the chunk back from disk if it was spilled.
type cursor struct {
	buffer *rowBuffer
	reader *spill.Reader
	*chunk
	rows *vector.Batch
}

// seek moves to the chunk that holds a row, and reports whether that is a different chunk. It also checks whether
// the task was cancelled, because every long loop over the buffer calls it.
func (c *cursor) seek(row int64) (moved bool, err error) {
	if c.chunk != nil && c.start <= row && row < c.end {
		return false, nil
	}
	if ctx := c.buffer.env.Context; ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	c.unpin()
	c.chunk = c.buffer.chunks[c.buffer.find(row)]
	c.pins++
	if c.columns != nil {
		c.rows = c.batch()
		return true, nil
	}
	c.reader = c.run.OpenAt(c.buffer.env.Scratch, c.offset)
	c.rows, err = c.reader.Next()
	return true, err
}

func (c *cursor) unpin() {
	if c.chunk != nil {
		c.pins--
	}
	if c.reader != nil {
		c.reader.Close()
	}
	*c = cursor{buffer: c.buffer}
}
