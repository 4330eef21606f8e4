package window

import (
	"errors"
	"fmt"

	"accel/expr"
	"accel/substrait"
	"accel/vector"
)

// ranking returns row_number, rank or dense_rank, or nil for any other call.
func (w *window) ranking(call *substrait.Call) function {
	state, out := &ranks{}, vector.NewBuilder(w.env.Scratch, call.Typ)
	value := state.of(call.Name)
	if value == nil || call.Typ.Kind != vector.Int32 {
		return nil
	}
	return func(b *block, _ int) (*vector.Vector, error) {
		values := vector.Values[int32](out.Reset(b.N))
		for i, boundary := range b.boundaries {
			state.advance(boundary)
			values[i] = int32(*value)
		}
		return &out.Vector, nil
	}
}

// distribution returns percent_rank, cume_dist or ntile, the functions that need the size of the partition.
func (w *window) distribution(call *substrait.Call) (function, error) {
	switch {
	case call.Name == "percent_rank" && call.Typ.Kind == vector.Float64:
		return perRow(w, call, func(b *block, i int, size int64) float64 {
			return float64(b.peerStart[i]-b.partitionStart[i]) / float64(max(size-1, 1))
		}), nil
	case call.Name == "cume_dist" && call.Typ.Kind == vector.Float64:
		return perRow(w, call, func(b *block, i int, size int64) float64 {
			return float64(b.peerEnd[i]-b.partitionStart[i]) / float64(size)
		}), nil
	case call.Name == "ntile" && call.Typ.Kind == vector.Int32 && len(call.Args) == 1:
		buckets, ok := expr.LiteralOf[int32](call.Args[0])
		if !ok || buckets <= 0 {
			return nil, errors.New("ntile is supported only with a positive constant as its number of buckets")
		}
		return perRow(w, call, func(b *block, i int, size int64) int32 {
			return tile(b.first+int64(i)-b.partitionStart[i], size, int64(buckets))
		}), nil
	}
	return nil, unsupported(call)
}

// tile returns the bucket of a partition's row, numbered from 1. As in Spark's NTile, the first size % buckets
// buckets have one row more than the rest.
func tile(row, size, buckets int64) int32 {
	small, larger := size/buckets, size%buckets
	if inLarger := larger * (small + 1); row >= inLarger {
		return int32(larger + (row-inLarger)/small + 1)
	}
	return int32(row/(small+1) + 1)
}

func perRow[T any](w *window, call *substrait.Call, value func(b *block, i int, partitionSize int64) T) function {
	out := vector.NewBuilder(w.env.Scratch, call.Typ)
	return func(b *block, _ int) (*vector.Vector, error) {
		values := vector.Values[T](out.Reset(b.N))
		for i := range values {
			values[i] = value(b, i, b.partitionEnd[i]-b.partitionStart[i])
		}
		return &out.Vector, nil
	}
}

func unsupported(call *substrait.Call) error {
	return fmt.Errorf("the window function %s(%s) is not supported for these arguments",
		call.Name, vector.TypeList(substrait.TypesOf(call.Args)))
}
