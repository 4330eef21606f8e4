package sort

import (
	"context"
	"slices"

	"accel/memory"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// buffer holds rows and their keys in memory, and sorts them.
type buffer struct {
	mem     *memory.Consumer
	columns []*vector.Builder
	keys    *vector.Builder
	// ordering lists the sort keys, and the field values has the buffered column that holds each key's values.
	ordering []substrait.SortKey
	values   []*vector.Vector
	// threshold is the index of the k-th best row that a top-k has seen, which later rows must beat. It is -1 if that
	// row is not in this buffer.
	threshold int
	sizer     vector.Sizer
	// entries always has two elements for each row, one to sort and one as scratch space, so that a spill can sort
	// without allocating.
	entries []entry
	// order lists the rows in sorted order, once b.sort has run. It reuses the memory of the half of b.entries that is
	// scratch space.
	order []int32
	// previousRows is the number of rows that the buffer had when it was last freed.
	previousRows int
}

func (s *sorter) newBuffer() *buffer {
	b := &buffer{mem: s.mem, columns: vector.NewBuilders(s.mem, s.layout.types)}
	b.keys = vector.NewBuilder(s.mem, vector.Binary.Type())
	b.ordering, b.values, b.threshold = s.rel.Keys, s.layout.keysOf(vector.Vectors(b.columns)), -1
	return b
}

// compare orders two rows by the values of their keys.
func (b *buffer) compare(i, j int) int { return sortkey.Compare(b.ordering, b.values, i, b.values, j) }

func (b *buffer) rows() int { return b.keys.Len }

// growth returns the number of bytes to reserve before adding n rows that take size bytes, including their strings and
// nested values.
func (b *buffer) growth(n, size int) int64 {
	// Allow half as much again, since a large value gets a buffer of its own, rounded up to a size class.
	need, largest := int64(size+size/2), 0
	grow := func(have, want int) {
		if want > have {
			need += memory.Footprint(want) - int64(have)
			largest = max(largest, have) // While an array grows, its old and its new buffer both exist.
		}
	}
	for _, column := range b.builders() {
		grow(cap(column.Data), (b.rows()+n)*column.Type.Layout().Width())
	}
	grow(cap(b.entries)*entryBytes, 2*(b.rows()+n)*entryBytes)
	return need + int64(largest)
}

// doublingRows is the number of rows from which a buffer grows twofold, and not just to the next size of the pool.
const doublingRows = 1 << 16

// presize makes room for more than the n rows of size bytes that are about to be added, if that memory can be reserved
// without a spill. A buffer that has just been spilled grows straight back to its previous capacity, and a large one
// doubles. This saves copying each array many times, each time to pages that may have to be faulted in.
func (b *buffer) presize(n, size int) error {
	rows := b.previousRows
	isFull := (b.rows()+n)*vector.LayoutView.Width() > cap(b.keys.Data)
	if isFull && b.rows() >= doublingRows && b.mem.Used() < maxBufferBytes/2 {
		rows = 2 * b.rows()
	}
	if b.previousRows = 0; rows <= b.rows()+n {
		return nil
	}
	fits, err := b.mem.TryReserve(b.growth(rows-b.rows(), size))
	if fits {
		for _, column := range b.builders() {
			column.Presize(rows)
		}
	}
	return err
}

func (b *buffer) builders() []*vector.Builder { return append(slices.Clip(b.columns), b.keys) }

// add appends the listed rows of columns to the buffer. The binary sort key of rows[i] is element keyRows[i] of keys.
func (b *buffer) add(columns []*vector.Vector, rows []int32, keys *vector.Vector, keyRows []int32) {
	for i, column := range columns {
		b.columns[i].Append(column, rows)
	}
	b.keys.Append(keys, keyRows)
	b.entries = memory.Resize(b.mem, b.entries, 2*b.rows())
}

// sort sorts the buffer, and sets order to the first limit rows. It fails only if ctx is cancelled.
func (b *buffer) sort(ctx context.Context, limit int64) error {
	n := b.rows()
	entries, scratch := b.entries[:n], b.entries[n:]
	for i := range entries {
		entries[i].row = int32(i)
	}
	radixSorter{vector.Values[vector.View](&b.keys.Vector), b.compare, ctx, new([128]uint64)}.sort(entries, scratch, 0)
	b.order = memory.Cast[int32](scratch)[:min(int64(n), limit)]
	for i := range b.order {
		b.order[i] = entries[i].row
	}
	return context.Cause(ctx)
}

// take removes the rows of the next batch from the front of order, and returns them. It takes at most maxRows, and
// about maxBytes going by the mean size of a row. Large rows may sort next to each other, so it also measures the rows
// and keeps them within vector.MaxBytes.
func (b *buffer) take(maxRows, maxBytes int) []int32 {
	size := 1
	for _, column := range b.columns {
		size += column.Size()
	}
	n := min(len(b.order), maxRows, max(maxBytes*b.rows()/size, 1))
	n = b.sizer.Fit(vector.Vectors(b.columns), b.order[:n])
	rows := b.order[:n]
	b.order = b.order[n:]
	return rows
}

func (b *buffer) free() {
	b.previousRows = b.rows()
	free(b.builders())
	memory.Free(b.mem, b.entries)
	b.entries, b.order, b.threshold = nil, nil, -1
}
