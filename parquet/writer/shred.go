package writer

import (
	"fmt"
	"strings"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// shredded holds the part of some rows that belongs to one primitive column, as Parquet's levels and values.
// There is one entry for each value, and one for each null or empty list on the path down to the column.
type shredded struct {
	entries int
	// reps and defs are the repetition and definition levels. reps is empty if the column is not in a list or a map.
	// defs may be empty if there is no null and no empty list.
	reps, defs []int32
	// The field values is the vector that holds the column's values. The field present lists that vector's rows that
	// are to be written, in order.
	values  *vector.Vector
	present []int32
}

// entryLevels holds the repetition and definition levels of one primitive column's entries (values, nulls and empty
// lists), while they are computed by walking down from the row to that column. An entry is live if it has met no null
// or empty list so far, so that its def equals the path's current level. For a live entry, rows gives its row in the
// vector at the current depth.
type entryLevels struct{ reps, defs, rows []int32 }

func (t *entryLevels) resize(mem *memory.Consumer, n int) {
	t.reps, t.defs, t.rows = memory.Resize(mem, t.reps, n), memory.Resize(mem, t.defs, n), memory.Resize(mem, t.rows, n)
}

// shredder converts nested vectors into Parquet's levels and values ("shredding", in the Dremel paper). It
// handles one depth of nesting at a time, for all rows. A result is valid until the next call.
type shredder struct {
	mem *memory.Consumer
	entryLevels
	spare entryLevels
}

func (s *shredder) free() {
	for _, buffer := range [][]int32{s.reps, s.defs, s.rows, s.spare.reps, s.spare.defs, s.spare.rows} {
		memory.Free(s.mem, buffer)
	}
	s.entryLevels, s.spare = entryLevels{}, entryLevels{}
}

func (s *shredder) shred(l *leaf, columns []*vector.Vector, rows []int32) (shredded, error) {
	if v := columns[l.path[0].child]; len(l.path) == 1 && v.Nulls == nil {
		return shredded{entries: len(rows), values: v, present: rows}, nil
	} else if len(l.path) == 1 && l.path[0].optional && v.Form != vector.Constant {
		return s.shredFlat(v, rows), nil
	}
	s.resize(s.mem, len(rows))
	clear(s.reps)
	clear(s.defs)
	copy(s.rows, rows)
	var v *vector.Vector
	var def, rep int32
	for _, step := range l.path {
		if v = columns[step.child]; v.Form == vector.Constant {
			clear(s.rows)
		}
		if step.optional {
			s.descend(v.Nulls, def)
			def++
		} else if s.anyNull(v.Nulls, def) {
			return shredded{}, fmt.Errorf("the column %s has a null where its schema allows none",
				strings.Join(l.names, "."))
		}
		if columns = v.Children; v.Type.Layout() == vector.LayoutSpan {
			s.expand(vector.Values[vector.Span](v), def, rep+1)
			def, rep = def+1, rep+1
		}
	}
	n := 0
	for i, row := range s.rows {
		s.rows[n] = row
		n += vector.Bit(s.defs[i] == def)
	}
	reps := s.reps[:len(s.reps)*vector.Bit(rep > 0)]
	return shredded{entries: len(s.defs), reps: reps, defs: s.defs, values: v, present: s.rows[:n]}, nil
}

func (s *shredder) shredFlat(v *vector.Vector, rows []int32) shredded {
	s.resize(s.mem, len(rows))
	defs, nulls := s.defs[:len(rows)], v.Nulls
	for i, row := range rows {
		defs[i] = int32(vector.Bit(!nulls[row]))
	}
	return shredded{entries: len(rows), defs: defs, values: v, present: simd.SelectBools(nulls, false, rows, s.rows)}
}

// descend steps into an optional field: it increments the definition level of each value that has met no null or empty
// list on the way down, and is not null in this field either.
func (s *shredder) descend(nulls []bool, def int32) {
	defs, rows := s.defs, s.rows[:len(s.defs)]
	if len(nulls) == 0 {
		for i, d := range defs {
			defs[i] += int32(vector.Bit(d == def))
		}
		return
	}
	// The rows of the other entries are in range too, so the loop needs no branch.
	for i, d := range defs {
		defs[i] += int32(vector.Bit(d == def) &^ vector.Bit(nulls[rows[i]]))
	}
}

func (s *shredder) anyNull(nulls []bool, def int32) bool {
	for i := 0; nulls != nil && i < len(s.defs); i++ {
		if s.defs[i] == def && nulls[s.rows[i]] {
			return true
		}
	}
	return false
}

// expand steps into a list or a map. It replaces the pair of levels of each non-null, non-empty list by one pair for
// each element. The first element keeps the list's repetition level, and the others get the level rep.
func (s *shredder) expand(spans []vector.Span, def, rep int32) {
	n := len(s.defs)
	for i, d := range s.defs {
		if d == def {
			n += max(int(spans[s.rows[i]].Len)-1, 0)
		}
	}
	out, at := &s.spare, 0
	out.resize(s.mem, n)
	for i, d := range s.defs {
		first := at
		if d == def {
			span := spans[s.rows[i]]
			for j := range span.Len {
				out.reps[at], out.defs[at], out.rows[at] = rep, def+1, span.Offset+j
				at++
			}
		}
		if out.reps[first] = s.reps[i]; at == first {
			out.defs[at], out.rows[at] = d, 0
			at++
		}
	}
	s.entryLevels, s.spare = s.spare, s.entryLevels
}
