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
	// values has the column of each key of the ordering.
	ordering []substrait.SortKey
	values   []*vector.Vector
	// threshold is the row that a top-k's threshold was taken from, or -1.
	threshold int
	sizer     vector.Sizer
	// entries has room for two per row at all times, so that a spill can sort without allocating.
	entries []entry
	// order lists the rows in sorted order, once sort has run. It lies in entries.
	order []int32
	// reached is the number of rows that the buffer had when it was last freed.
	reached int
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

// growth is what to reserve for n more rows that take size bytes.
func (b *buffer) growth(n, size int) int64 {
	need, largest := int64(size+size/2), 0 // A large value takes a buffer of its own, of the next size class.
	grow := func(have, want int) {
		if want > have {
			need += memory.Footprint(want) - int64(have)
			largest = max(largest, have) // Each array is freed only after it has been copied.
		}
	}
	for _, column := range b.builders() {
		grow(cap(column.Data), (b.rows()+n)*column.Type.Layout().Width())
	}
	grow(cap(b.entries)*entryBytes, 2*(b.rows()+n)*entryBytes)
	return need + int64(largest)
}

// regrow gives an empty buffer the room that it last had, if that and size more bytes are to be had
// without a spill. It saves copying each array a dozen times per run, and reuses the same pooled buffers.
func (b *buffer) regrow(size int) error {
	n := b.reached
	if b.reached = 0; n == 0 {
		return nil
	}
	fits, err := b.mem.TryReserve(b.growth(n, size))
	if fits {
		for _, column := range b.builders() {
			column.Reset(n)
			column.Reset(0)
		}
	}
	return err
}

func (b *buffer) builders() []*vector.Builder { return append(slices.Clip(b.columns), b.keys) }

// add copies the listed rows of columns, with the listed keys.
func (b *buffer) add(columns []*vector.Vector, rows []int32, keys *vector.Vector, keyRows []int32) {
	for i, column := range columns {
		b.columns[i].Append(column, rows)
	}
	b.keys.Append(keys, keyRows)
	b.entries = memory.Resize(b.mem, b.entries, 2*b.rows())
}

// sort sets order to the first limit rows. It fails only if ctx ends.
func (b *buffer) sort(ctx context.Context, limit int64) error {
	n := b.rows()
	entries, spare := b.entries[:n], b.entries[n:]
	for i := range entries {
		entries[i].row = int32(i)
	}
	radixSorter{vector.Values[vector.View](&b.keys.Vector), b.compare, ctx}.sort(entries, spare, 0)
	b.order = memory.Cast[int32](spare)[:min(int64(n), limit)]
	for i := range b.order {
		b.order[i] = entries[i].row
	}
	return context.Cause(ctx)
}

// take removes rows from the front of order: at most maxRows, and about maxBytes if all rows are alike.
// Large rows may sort next to each other, so they are measured as well.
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
	b.reached = b.rows()
	free(b.builders())
	memory.Free(b.mem, b.entries)
	b.entries, b.order, b.threshold = nil, nil, -1
}
