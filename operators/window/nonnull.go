package window

import (
	"accel/expr"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// nullScan moves forward through the buffered rows, evaluating an expression one chunk at a time. at is its current
// row.
type nullScan struct {
	source *cursor
	value  *expr.List
	values *vector.Vector
	at     int64
}

func (w *window) newNullScan(value substrait.Expr) (nullScan, error) {
	list, err := w.env.Exprs.Compile(value)
	return nullScan{source: w.newCursor(), value: list}, err
}

// nonNull returns 1 if the expression is not null in the current row, and 0 if it is null.
func (s *nullScan) nonNull() (int64, error) {
	moved, err := s.source.seek(s.at)
	if moved && err == nil {
		var columns []*vector.Vector
		if columns, err = s.value.Eval(s.source.rows); err == nil {
			s.values = columns[0]
		}
	}
	if err != nil {
		return 0, err
	}
	return int64(vector.Bit(!s.values.IsNull(int(s.at - s.source.start)))), nil
}

// nonNulls finds the n-th non-null row in each of a series of window frames, for IGNORE NULLS. The fields tail and head
// are two positions in the input, and the field count is the number of non-null rows from the one up to the other.
// Neither position ever moves back, so a partition is read twice.
type nonNulls struct {
	tail, head nullScan
	n, count   int64
}

// nthNonNull returns frames that start at the n-th row of the given frames in which value is not null, and that are
// empty if there is no such row. With fromEnd it counts back from a frame's end, and the given frames must then
// start at the start of their partition.
func (w *window) nthNonNull(of frameFunc, value substrait.Expr, n int64, fromEnd bool) (_ frameFunc, err error) {
	s := &nonNulls{n: n}
	for _, scan := range []*nullScan{&s.tail, &s.head} {
		if *scan, err = w.newNullScan(value); err != nil {
			return nil, err
		}
	}
	find := s.fromStart
	if fromEnd {
		find = s.fromEnd
	}
	var rows []int64
	return oncePerBlock(func(b *block) (_, _ []int64, _ error) {
		starts, ends, err := of(b)
		if err != nil {
			return nil, nil, err
		}
		rows = memory.Resize(w.env.Scratch, rows, b.N)
		for i, start := range starts {
			if start >= s.head.at {
				s.tail.at, s.head.at, s.count = start, start, 0
			}
			if rows[i], err = find(start, ends[i]); err != nil {
				return nil, nil, err
			}
			if s.count < n {
				rows[i] = ends[i]
			}
		}
		return rows, ends, nil
	}), nil
}

func (s *nonNulls) fromStart(start, end int64) (_ int64, err error) {
	for s.tail.at < start && err == nil {
		err = s.pass(&s.tail, -1)
	}
	for s.count < s.n && s.head.at < end && err == nil {
		err = s.pass(&s.head, 1)
	}
	return s.head.at - 1, err
}

func (s *nonNulls) fromEnd(_, end int64) (_ int64, err error) {
	for s.head.at < end && err == nil {
		err = s.pass(&s.head, 1)
	}
	for s.count >= s.n && err == nil {
		var nonNull int64
		if nonNull, err = s.tail.nonNull(); nonNull == 1 && s.count == s.n {
			break
		}
		s.tail.at, s.count = s.tail.at+1, s.count-nonNull
	}
	return s.tail.at, err
}

// pass moves a scan forward by one row. If that row is not null, it adds sign to s.count, the number of non-null rows
// from s.tail up to s.head. So sign is 1 for the head and -1 for the tail.
func (s *nonNulls) pass(scan *nullScan, sign int64) error {
	nonNull, err := scan.nonNull()
	scan.at, s.count = scan.at+1, s.count+sign*nonNull
	return err
}
