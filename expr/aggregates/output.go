package aggregates

import "accel/vector"

// Outputs is what Function.Bind returns. Buffer has a column for each of Spark's aggBufferAttributes. Both must
// always be set, since any call may have to spill its buffers.
type Outputs struct {
	Buffer []Output
	Result Output
}

// Output is one column that is computed from the state.
type Output struct {
	Type vector.Type
	// Emit builds one row in out for each listed group. It must copy the values, because the state may be freed
	// while they are still in use.
	Emit func(out *vector.Builder, groups []int32) error
	// PassThrough is an optional fast path for a partial aggregate that has stopped grouping. It treats each row of
	// the current batch as a group of its own, and returns the column without touching the state. It is called only
	// if every Selection holds all the batch's active rows.
	PassThrough func(out *vector.Builder) *vector.Vector
}

// BufferIsResult returns the outputs of a function whose buffer is one column that is also its result, such as max.
func BufferIsResult(o Output) Outputs { return Outputs{Buffer: []Output{o}, Result: o} }

func typesOf(columns []Output) []vector.Type {
	types := make([]vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
	}
	return types
}

// Float64Output returns a column of doubles. A group's row is null if value reports that it is not valid.
func Float64Output(value func(group int32) (x float64, valid bool, err error)) Output {
	return Output{Type: vector.Float64.Type(), Emit: func(out *vector.Builder, groups []int32) error {
		values := vector.Values[float64](out.Reset(len(groups)))
		for i, group := range groups {
			x, valid, err := value(group)
			if err != nil {
				return err
			}
			if values[i] = x; !valid {
				out.SetNull(i)
			}
		}
		return nil
	}}
}

// Int64Output returns a column of bigints without nulls.
func Int64Output(value func(group int32) int64) Output {
	return Output{Type: vector.Int64.Type(), Emit: func(out *vector.Builder, groups []int32) error {
		SetIntegers(out, groups, value)
		return nil
	}}
}

// SetIntegers builds a flat vector with one value for each group. The vector's type must be stored as a boolean or
// as an integer of at most 64 bits, and the values are truncated to that width.
func SetIntegers(out *vector.Builder, groups []int32, value func(group int32) int64) {
	v := out.Reset(len(groups))
	switch out.Type.Layout().Width() {
	case 1:
		setNarrowed(vector.Values[int8](v), groups, value)
	case 2:
		setNarrowed(vector.Values[int16](v), groups, value)
	case 4:
		setNarrowed(vector.Values[int32](v), groups, value)
	default:
		setNarrowed(vector.Values[int64](v), groups, value)
	}
}

func setNarrowed[T number](out []T, groups []int32, value func(int32) int64) {
	for i, group := range groups {
		out[i] = T(value(group))
	}
}

// SerializedBuffer returns the Outputs.Buffer of a function that declares Function.SerializedBuffer. The function
// size gives an upper bound on a group's bytes, and write appends those bytes to an empty slice of that capacity.
func SerializedBuffer(size func(group int32) int, write func(buf []byte, group int32) []byte) []Output {
	return []Output{{Type: vector.Binary.Type(), Emit: func(out *vector.Builder, groups []int32) error {
		views := vector.Values[vector.View](out.Reset(len(groups)))
		for i, group := range groups {
			n := size(group)
			if n > MaxGroupBytes {
				return ErrGroupTooLarge
			}
			data := write(out.Arena.Alloc(n)[:0], group)
			if len(data) > n {
				panic("aggregates: a buffer is longer than was allowed for")
			}
			views[i] = vector.ViewOf(data)
		}
		return nil
	}}}
}

// PassConstant returns an Output.PassThrough for a column that has the same value for every group of one row.
func (b *Binder) PassConstant(value any) func(*vector.Builder) *vector.Vector {
	return func(out *vector.Builder) *vector.Vector { return out.Constant(value, b.set.batch.N) }
}
