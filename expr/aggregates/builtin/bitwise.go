package builtin

import (
	"accel/expr/aggregates"
	"accel/vector"
)

func init() {
	// AND is computed as the complement of the OR of the complements, so that its state can start as zero too.
	for name, fold := range map[string]bitwise{"and": {complement: -1}, "or": {}, "xor": {exclusive: -1}} {
		aggregates.Register(aggregates.Function{
			Name: "bit_" + name, Arguments: "integer", Bind: fold.bind,
			Summary: "The bitwise " + name + " of the values, or null if there are none.",
		})
	}
}

// bitwise computes AND, OR or XOR with one branch-free formula. Each field is a mask of all ones or all zeros:
// complement inverts the inputs and the result, and exclusive turns OR into XOR.
type bitwise struct{ complement, exclusive int64 }

func (fold bitwise) bind(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.Args) != 1 || !isIntegral(b.Args[0].Type()) {
		return b.Unsupported()
	}
	x := b.Argument(0)
	f, state := b.NonNull(x), aggregates.NewFixedState[int64](b, 1)
	b.OnUpdate(func() error {
		values, state, ids := x.Int64s(), state.Values, b.GroupIDs()
		for _, row := range f.Rows {
			at, value := &state[ids[row]], values[row]^fold.complement
			*at = (*at | value) ^ (*at & value & fold.exclusive)
		}
		return nil
	})
	emit := func(out *vector.Builder, groups []int32) error {
		aggregates.SetIntegers(out, groups, func(group int32) int64 { return state.Values[group] ^ fold.complement })
		return nil
	}
	result := aggregates.Output{Type: x.Type, Emit: emit, PassThrough: x.PassThrough}
	return aggregates.BufferIsResult(b.Presence(f).NullIfAbsent(result)), nil
}
