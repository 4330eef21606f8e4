package join

import (
	"math"

	"accel/vector"
)

// nestedRef says where a build row's array, map or struct value lies: in a row of one of the buffered build batches
// (chunks) or, once rowStore.merge has moved the column into one vector, in a row of that vector.
type nestedRef struct{ chunk, row int32 }

// nested returns the vector that holds a table row's nested value, and a one-element list with its row in that vector.
func (s *rowStore) nested(at int, tableRow int32) (*vector.Vector, []int32) {
	f := s.fields[at]
	o := valueAt[nestedRef](s, f.offset, tableRow)
	row := vector.Iota(int(o.row) + 1)[o.row:]
	if f.merged != nil {
		return &f.merged.Vector, row
	}
	return s.from.chunks[o.chunk].Columns[at], row
}

// merge moves a nested column out of the buffered build batches into one vector, if there is enough memory. The lists
// of an output column must all have their elements in one vector, so only a merged column can be output without a copy.
// The merged vector ends with a null, which an outer join outputs for a probe row that has no match.
func (s *rowStore) merge(at int, tableRows []int32, isKey bool) error {
	f, bytes := s.fields[at], 0
	var parts []*vector.Vector
	for _, c := range s.from.chunks {
		parts, bytes = append(parts, c.Columns[at]), bytes+c.Columns[at].DeepSize(vector.Iota(c.N))
	}
	if bytes > math.MaxInt32 {
		return nil // The int32 offset of a span might not reach all the elements.
	}
	if fits, err := s.from.mem.TryReserve(int64(bytes) * 3 / 2); !fits {
		return err
	}
	f.merged = vector.NewBuilder(s.from.mem, f.typ)
	presize(f.merged, parts)
	f.merged.Reset(0)
	for _, c := range s.from.chunks {
		f.merged.Append(c.Columns[at], vector.Iota(c.N))
		if !isKey {
			c.builders[at].Free()
		}
	}
	f.merged.SetNull(f.merged.Extend(1))
	f.merged.Trim()
	for row, tableRow := range tableRows {
		*valueAt[nestedRef](s, f.offset, tableRow) = nestedRef{row: int32(row)}
	}
	*valueAt[nestedRef](s, f.offset, s.nullRow()) = nestedRef{row: s.nullRow()}
	return nil
}

// presize makes a builder allocate room, at every level of its type, for all the rows of parts and one more.
func presize(b *vector.Builder, parts []*vector.Vector) {
	rows := 1
	for _, part := range parts {
		rows += part.Len
	}
	b.Reset(rows)
	for i := range b.Children {
		children := make([]*vector.Vector, len(parts))
		for j, part := range parts {
			children[j] = part.Children[i]
		}
		presize(b.Child(i), children)
	}
}

// referenceNested builds an output column of nested values without copying their elements. It refers to f.merged, the
// one vector that holds all of the build column's values.
func (s *rowStore) referenceNested(f *field, g *gatherRequest, out *vector.Builder) {
	var room [vector.MaxRows]int32
	rows := room[:g.n]
	vector.Fill(rows, s.nullRow())
	for i, row := range g.rows() {
		rows[row] = valueAt[nestedRef](s, f.offset, g.tableRows[i]).row
	}
	out.Gather(&f.merged.Vector, rows)
}

// copyNested builds an output column of deep copies of nested values, which does not refer to the table.
func (s *rowStore) copyNested(at int, g *gatherRequest, out *vector.Builder) {
	out.Reset(0)
	for i, row := range g.rows() {
		out.Extend(int(row) - out.Len)
		if g.tableRows[i] == s.nullRow() {
			out.SetNull(out.Extend(1))
		} else {
			out.Append(s.nested(at, g.tableRows[i]))
		}
	}
	out.Extend(g.n - out.Len)
}
