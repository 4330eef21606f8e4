package sort

import (
	"bytes"

	"accel/memory"
	"accel/operators/op"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// maxBoundBytes is the size of the largest value that a top-k copies into its runtime filter as a bound. If the
// threshold is larger, the filter keeps its previous bound, which is looser but still correct.
const maxBoundBytes = 4 << 10

// keepTopK cuts the buffer back to its first limit rows in sorted order, and makes the last of them the threshold.
func (s *sorter) keepTopK() error {
	// The rows to keep are at most half of the buffer. If reserving for them spills the buffer, nothing is left to cut.
	if err := s.mem.ReserveFor(func() int64 { return s.mem.Used() / 2 }); err != nil || s.buffer.rows() == 0 {
		return err
	}
	if err := s.buffer.sort(s.env.Context, s.limit); err != nil {
		return err
	}
	kept, order := s.newBuffer(), s.buffer.order
	kept.add(vector.Vectors(s.buffer.columns), order, &s.buffer.keys.Vector, order)
	s.buffer.free()
	s.buffer = kept
	last := kept.rows() - 1
	s.threshold = append(s.threshold[:0], vector.Values[vector.View](&kept.keys.Vector)[last].Bytes()...)
	kept.threshold = last
	s.offerThreshold(last)
	return nil
}

// belowThreshold selects the rows that sort before the threshold (the k-th best row so far), and so may still be among
// the top k. It returns their indices in the slice keys, and their physical rows. A row that ties with the threshold is
// dropped, because it comes later in the input. If two equal binary keys were cut to a prefix, the rows' values decide.
func (s *sorter) belowThreshold(keys []vector.View, values []*vector.Vector, positions []int32) (_, rows []int32) {
	if s.threshold == nil {
		return vector.Iota(len(keys)), positions
	}
	s.keyRows = memory.Resize(s.env.Scratch, s.keyRows, len(keys))[:0]
	s.rows = memory.Resize(s.env.Scratch, s.rows, len(keys))[:0]
	for i := range keys {
		order := bytes.Compare(keys[i].Bytes(), s.threshold)
		if b := s.buffer; order == 0 && sortkey.IsCut(&keys[i]) {
			if order = -1; b.threshold >= 0 { // If the threshold's row has been spilled, keep this row to be safe.
				order = sortkey.Compare(b.ordering, values, int(positions[i]), b.values, b.threshold)
			}
		}
		if order < 0 {
			s.keyRows, s.rows = append(s.keyRows, int32(i)), append(s.rows, positions[i])
		}
	}
	return s.keyRows, s.rows
}

// offerThreshold pushes a runtime filter to the input, or tightens it, so that a scan can skip rows whose first sort
// key is beyond that of the threshold row.
func (s *sorter) offerThreshold(row int) {
	key := s.rel.Keys[0]
	field, plain := key.Expr.(*substrait.Field)
	column := s.buffer.columns[s.layout.keys[0]]
	if !plain || column.IsNull(row) || column.DeepSize([]int32{int32(row)}) > maxBoundBytes {
		return
	}
	if s.filter == nil {
		s.filter = &thresholdFilter{sorter: s, encoder: sortkey.NewPrefixEncoder(s.env.Scratch, s.rel.Keys[:1])}
		defer op.PushFilter(s.input, field.Index, s.filter)
	}
	s.filter.value = column.Value(row)
}

// thresholdFilter is the runtime filter of a top-k. It keeps the values of the first sort key that do not sort after
// the threshold's.
type thresholdFilter struct {
	sorter  *sorter
	encoder *sortkey.Encoder
	value   any
}

func (f *thresholdFilter) Keep(v *vector.Vector, rows vector.Rows, out []int32) []int32 {
	keys, threshold := f.encoder.Encode([]*vector.Vector{v}, rows), f.sorter.threshold
	out = out[:0]
	for i, row := range rows.Positions() {
		if key := keys[i].Bytes(); bytes.Compare(key, threshold[:min(len(key), len(threshold))]) <= 0 {
			out = append(out, row)
		}
	}
	return out
}

func (f *thresholdFilter) Bounds() (lowest, highest any) {
	if f.sorter.rel.Keys[0].Descending {
		return f.value, nil
	}
	return nil, f.value
}
