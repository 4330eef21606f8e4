package aggregates

import (
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/simd"
)

// Argument holds the values of one argument in the current batch. Each conversion of them, such as Flat or Int64s,
// is done at most once for a batch, when it is first asked for.
type Argument struct {
	input *filteredInput
	expr  substrait.Expr
	Type  vector.Type
	// Vector holds the values as the expression produced them, in any vector.Form.
	Vector *vector.Vector

	flattened          *vector.Vector
	builder            *vector.Builder
	ints               []int64
	floats             []float64
	hasInts, hasFloats bool
	// size is the result of deepSize, or 0 before its first call.
	size int
}

func (l *filteredInput) newArgument(e substrait.Expr) *Argument {
	x := &Argument{input: l, expr: e, Type: e.Type(), builder: vector.NewBuilder(l.set.scratch(), e.Type())}
	l.args = append(l.args, x)
	return x
}

func (x *Argument) String() string { return x.expr.String() }

func (x *Argument) set(v *vector.Vector) {
	x.Vector, x.flattened, x.hasInts, x.hasFloats, x.size = v, nil, false, false, 0
}

// deepSize bounds the bytes needed to store the values of all the active rows.
func (x *Argument) deepSize() int {
	if rows := x.input.all.Rows; x.size == 0 && len(rows) > 0 {
		x.size = x.Vector.DeepSize(rows) + 16*len(rows)
	}
	return x.size
}

// PassThrough returns the argument's values unchanged. It serves as the Output.PassThrough (the fast path that treats
// each row as a group of its own) of a buffer column that, for one row, equals the argument, as that of max does.
func (x *Argument) PassThrough(*vector.Builder) *vector.Vector { return x.Vector }

// Flat returns the values in Flat or Narrow form.
func (x *Argument) Flat() *vector.Vector {
	switch {
	case x.flattened != nil:
	case x.Vector.Form == vector.Narrow:
		x.flattened = x.Vector
	case x.Vector.Form == vector.Dictionary && x.gatherDictionary():
		x.flattened = &x.builder.Vector
	default:
		x.flattened = x.builder.Flatten(x.Vector, x.input.batch.Rows)
	}
	return x.flattened
}

// gatherDictionary flattens a dictionary of 8-byte values with SIMD, and reports whether it could. It decodes the
// inactive rows too, which is faster than skipping them as long as at least half of the rows are active.
func (x *Argument) gatherDictionary() bool {
	rows := x.input.batch.Rows
	if x.Type.Layout().Width() != 8 || x.Vector.Nulls != nil || 2*rows.Count() < rows.N {
		return false
	}
	out := vector.Values[int64](x.builder.Reset(rows.N))
	return simd.Gather(out, vector.Values[int64](x.Vector.Dict), vector.Values[int32](x.Vector)[:rows.N])
}

// Int64s returns the values as int64, by row position. The type must be stored as a boolean or as an integer of at
// most 64 bits.
func (x *Argument) Int64s() []int64 {
	if x.Type.Layout().Width() >= 8 {
		return vector.Values[int64](x.Flat())
	}
	if !x.hasInts {
		x.ints, x.hasInts = converted(x, x.ints), true
	}
	return x.ints
}

// Float64s returns the values of an integer or floating-point argument as float64, by row position.
func (x *Argument) Float64s() []float64 {
	if x.Type.Kind == vector.Float64 {
		return vector.Values[float64](x.Flat())
	}
	if !x.hasFloats {
		x.floats, x.hasFloats = converted(x, x.floats), true
	}
	return x.floats
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func converted[T number](x *Argument, out []T) []T {
	v, rows := x.Flat(), x.input.batch.Rows
	out = memory.Resize(x.input.set.scratch(), out, rows.N)
	switch x.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		convert(out, vector.Values[int8](v), rows)
	case vector.LayoutInt16:
		convert(out, vector.Values[int16](v), rows)
	case vector.LayoutInt32:
		convert(out, vector.Values[int32](v), rows)
	case vector.LayoutInt64:
		convert(out, vector.Values[int64](v), rows)
	case vector.LayoutFloat32:
		convert(out, vector.Values[float32](v), rows)
	}
	return out
}

func convert[To, From number](out []To, in []From, rows vector.Rows) {
	if 2*rows.Count() < rows.N {
		for _, row := range rows.Sel {
			out[row] = To(in[row])
		}
		return
	}
	for row, value := range in[:len(out)] {
		out[row] = To(value)
	}
}
