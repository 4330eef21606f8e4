package hashtable

import (
	"slices"

	"accel/memory"
	"accel/vector"
)

// Groups is a Table for grouping keys, which interns the strings that arrive in dictionaries. Each such column has a
// table of its own, whose ids stand for the strings in the main table:
//
//	brand    store    year        brands      stores      main table
//	'acme'   'oslo'   2024        0 'acme'    0 'oslo'    (0, 0, 2024)
//	'zest'   'oslo'   2024   =>   1 'zest'    1 'rome'    (1, 0, 2024)
//	'acme'   'rome'   2025                                (0, 1, 2025)
//
// A string is then hashed once for each entry of its dictionary and stored once, not for each row and each group. The
// columns to intern are chosen from the first batch, and again after Free.
type Groups struct {
	mem   *memory.Consumer
	types []vector.Type
	main  *Table
	// interned is indexed by column, and is nil for one that the main table holds as it is. The slice is nil until the
	// columns have been chosen.
	interned []*internedColumn
	keys     []*vector.Vector
	out      []*vector.Builder
}

type internedColumn struct {
	strings *Table
	// ids holds the ids of one batch of strings.
	ids *vector.Builder
}

// NewGroups returns an empty table, which allocates from mem when it is used.
func NewGroups(mem *memory.Consumer, types []vector.Type) *Groups {
	return &Groups{mem: mem, types: types, main: New(mem, types)}
}

// Len is the number of keys.
func (g *Groups) Len() int { return g.main.Len() }

// SizeFor is Table.SizeFor.
func (g *Groups) SizeFor(n int) int64 { return g.main.SizeFor(n) }

// Presize is Table.Presize. A table that has been presized interns nothing.
func (g *Groups) Presize(n int) {
	if g.interned == nil {
		g.interned = make([]*internedColumn, len(g.types))
	}
	g.main.Presize(n)
}

// Growth is Table.Growth.
func (g *Groups) Growth(keys []*vector.Vector, rows vector.Rows) (size int64) {
	for c, column := range g.choose(keys) {
		if column != nil {
			size += column.strings.Growth(keys[c:c+1], rows)
		}
	}
	return size + g.main.Growth(g.withIDs(keys), rows)
}

// Insert is Table.Insert.
func (g *Groups) Insert(keys []*vector.Vector, rows vector.Rows, ids []int32) {
	for c, column := range g.choose(keys) {
		if column != nil {
			column.strings.Insert(keys[c:c+1], rows, vector.Values[int32](column.ids.Reset(rows.N)))
		}
	}
	g.main.Insert(g.withIDs(keys), rows, ids)
}

// Keys is Table.Keys.
func (g *Groups) Keys(ids []int32, out []*vector.Builder) {
	g.out = append(g.out[:0], out...)
	for c, column := range g.interned {
		if column != nil {
			g.out[c] = column.ids
			column.ids.Reset(0)
		}
	}
	g.main.Keys(ids, g.out)
	for c, column := range g.interned {
		if column != nil {
			column.strings.Keys(vector.Values[int32](&column.ids.Vector), out[c:c+1])
		}
	}
}

// Free is Table.Free.
func (g *Groups) Free() {
	g.main.Free()
	for _, column := range g.interned {
		if column != nil {
			column.strings.Free()
			column.ids.Free()
		}
	}
	if !slices.EqualFunc(g.main.types, g.types, vector.Type.Equal) {
		g.main = New(g.mem, g.types)
	}
	g.interned = nil
}

// choose returns g.interned, which it first sets from these keys if need be. It interns nothing if the table's own
// cache serves them, since that is faster still.
func (g *Groups) choose(keys []*vector.Vector) []*internedColumn {
	if g.interned != nil {
		return g.interned
	}
	g.interned = make([]*internedColumn, len(keys))
	if _, cached := countCodes(keys); cached || len(keys) == 1 {
		return g.interned
	}
	types := slices.Clone(g.types)
	for c, v := range keys {
		if _, cached := countCodes(keys[c : c+1]); cached && v.Form == vector.Dictionary && isView(v.Type) {
			types[c] = vector.Int32.Type()
			g.interned[c] = &internedColumn{New(g.mem, g.types[c:c+1]), vector.NewBuilder(g.mem, types[c])}
		}
	}
	g.main = New(g.mem, types)
	return g.interned
}

// withIDs returns the keys of the main table. The result is valid until the next call.
func (g *Groups) withIDs(keys []*vector.Vector) []*vector.Vector {
	g.keys = append(g.keys[:0], keys...)
	for c, column := range g.interned {
		if column != nil {
			g.keys[c] = &column.ids.Vector
		}
	}
	return g.keys
}
