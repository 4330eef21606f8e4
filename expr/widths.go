package expr

import (
	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// Integer is the Go type of an integral type.
type Integer interface{ int8 | int16 | int32 | int64 }

// Float is the Go type of a floating-point type.
type Float interface{ float32 | float64 }

// Dense reports whether so many rows are active that a SIMD loop over all physical rows is faster than a scalar loop
// over the selection vector.
func Dense(rows vector.Rows) bool { return 4*rows.Count() >= rows.N }

// decode writes a dictionary vector's values, of the given width, to the same rows of out.
func decode(out []byte, width int, v *vector.Vector, rows vector.Rows) {
	switch width {
	case 1:
		decodeAs[uint8](out, v, rows)
	case 2:
		decodeAs[uint16](out, v, rows)
	case 4:
		decodeAs[uint32](out, v, rows)
	case 8:
		decodeAs[uint64](out, v, rows)
	case 16:
		decodeAs[vector.View](out, v, rows)
	}
}

func decodeAs[T any](data []byte, v *vector.Vector, rows vector.Rows) {
	out, entries, indices := memory.Cast[T](data), vector.Values[T](v.Dict), vector.Values[int32](v)[:rows.N]
	if Dense(rows) && simd.Gather(out, entries, indices) {
		return
	}
	for _, row := range rows.Positions() {
		out[row] = entries[indices[row]]
	}
}

// convert extends or truncates the listed rows' integers from one width to another.
func convert(out []byte, outWidth int, in []byte, inWidth int, rows []int32) {
	switch inWidth {
	case 1:
		convertFrom(out, outWidth, memory.Cast[int8](in), 1, rows)
	case 2:
		convertFrom(out, outWidth, memory.Cast[int16](in), 1, rows)
	case 4:
		convertFrom(out, outWidth, memory.Cast[int32](in), 1, rows)
	default:
		convertFrom(out, outWidth, memory.Cast[int64](in), inWidth/8, rows)
	}
}

// convertFrom is convert for a known input type. A stride of 2 reads the low word of each Int128.
func convertFrom[In Integer](out []byte, outWidth int, in []In, stride int, rows []int32) {
	switch outWidth {
	case 1:
		convertTo(memory.Cast[int8](out), in, stride, rows)
	case 2:
		convertTo(memory.Cast[int16](out), in, stride, rows)
	case 4:
		convertTo(memory.Cast[int32](out), in, stride, rows)
	case 8:
		convertTo(memory.Cast[int64](out), in, stride, rows)
	default:
		wide := memory.Cast[vector.Int128](out)
		for _, row := range rows {
			wide[row] = vector.Int128Of(int64(in[row]))
		}
	}
}

func convertTo[Out, In Integer](out []Out, in []In, stride int, rows []int32) {
	for _, row := range rows {
		out[row] = Out(in[int(row)*stride])
	}
}
