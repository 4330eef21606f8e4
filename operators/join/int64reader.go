package join

import (
	"accel/memory"
	"accel/vector"
)

// int64Reader reads integer vectors of any width and form as int64s.
type int64Reader struct {
	mem  *memory.Consumer
	flat *vector.Builder
	wide []int64
}

// of returns the values, indexed by each row's position in the batch. Only those of active rows are set. They are valid
// until the next call.
func (w *int64Reader) of(v *vector.Vector, rows vector.Rows) []int64 {
	if v.Form != vector.Flat {
		if w.flat == nil {
			w.flat = vector.NewBuilder(w.mem, v.Type)
		}
		v = w.flat.Flatten(v, rows)
	}
	if v.Type.Layout() == vector.LayoutInt64 {
		return vector.Values[int64](v)[:rows.N]
	}
	w.wide = memory.Resize(w.mem, w.wide, rows.N)
	switch v.Type.Layout() {
	case vector.LayoutInt8:
		widen(w.wide, vector.Values[int8](v), rows.Positions())
	case vector.LayoutInt16:
		widen(w.wide, vector.Values[int16](v), rows.Positions())
	default:
		widen(w.wide, vector.Values[int32](v), rows.Positions())
	}
	return w.wide
}

func widen[T int8 | int16 | int32](out []int64, values []T, rows []int32) {
	for _, row := range rows {
		out[row] = int64(values[row])
	}
}

func (w *int64Reader) free() {
	freeBuffers(w.mem, &w.wide)
	if w.flat != nil {
		w.flat.Free()
	}
}
