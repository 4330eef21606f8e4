package aggregates

import (
	"fmt"
	"slices"
	"strings"

	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

// Binder is passed to Function.Bind, which uses it to set up one call of an aggregate function. Through it, Bind gets
// the call's arguments, chooses the rows that count (a Selection), creates the state of each group, and registers the
// code that updates that state for each batch (OnUpdate).
type Binder struct {
	*substrait.Call
	set   *Set
	input *filteredInput
	// Merging says that the call's arguments are the columns of buffers to merge (Spark's modes PartialMerge and
	// Final, or a spill that is read back), and not the function's own arguments.
	Merging bool
}

// Share lets an operator's aggregate calls reuse each other's state and selections, so that sum(x) and avg(x) add x up
// only once. It returns what an earlier call with the same FILTER clause has built under the same key, or else the
// result of the function build. Keys are compared by their printed form.
func Share[T any](b *Binder, build func() T, key ...any) T {
	name := b.nameOf(key...)
	if part, ok := b.set.shared[name]; ok {
		return part.(T)
	}
	part := build()
	b.set.shared[name] = part
	return part
}

func (b *Binder) nameOf(key ...any) string { return fmt.Sprintln(b.input.name, key) }

// OnUpdate adds a step that Set.Update runs for each batch. Steps run in the order in which they were added.
func (b *Binder) OnUpdate(step func() error) {
	b.set.updateSteps = append(b.set.updateSteps, step)
}

// HasArgumentCount reports whether the call has the given number of arguments or, if it is merging, the given
// number of buffer columns.
func (b *Binder) HasArgumentCount(arguments, bufferColumns int) bool {
	if b.Merging {
		return len(b.Args) == bufferColumns
	}
	return len(b.Args) == arguments
}

// AllOfKind reports whether every argument's type is of the given kind.
func (b *Binder) AllOfKind(kind vector.Kind) bool {
	return !slices.ContainsFunc(b.Args, func(e substrait.Expr) bool { return e.Type().Kind != kind })
}

// OriginalArgs returns the arguments as the query wrote them, for a function that declares
// Function.SerializedBuffer. If the call is merging, only their types and the literals among them are meaningful.
func (b *Binder) OriginalArgs() []substrait.Expr {
	return b.Args[min(vector.Bit(b.Merging), len(b.Args)):]
}

// BoolOption reports whether an option is "true". The plugin sends each plain field of Spark's expression as an
// option with a name in snake case, so the field ignoreNulls arrives as ignore_nulls.
func (b *Binder) BoolOption(option string) bool { return b.Options[option] == "true" }

// SortKeys returns the keys of the call's WITHIN GROUP (ORDER BY ...) clause, which are its last arguments. The plugin
// sends their directions as the option order_by, such as "ASC NULLS FIRST,DESC NULLS LAST". SortKeys reports false if
// the arguments are too few, or cannot be sorted.
func (b *Binder) SortKeys() (keys []substrait.SortKey, ok bool) {
	directions := strings.FieldsFunc(b.Options["order_by"], func(c rune) bool { return c == ',' })
	first := len(b.Args) - len(directions)
	if first < 0 {
		return nil, false
	}
	for i, direction := range directions {
		keys = append(keys, substrait.SortKey{
			Expr:       b.Args[first+i],
			Descending: strings.HasPrefix(direction, "DESC"), NullsFirst: strings.HasSuffix(direction, "FIRST"),
		})
	}
	return keys, sortkey.Check(keys) == nil
}

// Unsupported is what Bind returns for arguments that the function does not take.
func (b *Binder) Unsupported() (Outputs, error) {
	args := b.Args
	if b.Merging && Lookup(b.Name).SerializedBuffer && len(args) > 0 {
		args = args[1:] // The user wrote only the arguments that follow the buffer.
	}
	return Outputs{}, fmt.Errorf("the aggregate function %s(%s) is not supported for these arguments",
		b.Name, vector.TypeList(substrait.TypesOf(args)))
}

// Config returns the settings of the operator that runs the call, such as whether it has a GROUP BY.
func (b *Binder) Config() *Config { return &b.set.config }

// Scratch is the memory for buffers that do not grow with the number of groups. They are freed with the operator.
func (b *Binder) Scratch() *memory.Consumer { return b.set.scratch() }

// Batch is the current input batch. Only update steps and Output.PassThrough may use it.
func (b *Binder) Batch() *vector.Batch { return b.set.batch }

// GroupIDs gives the group of each row of the current batch, by row position. Only update steps may use it.
func (b *Binder) GroupIDs() []int32 { return b.set.ids }

// CountDuplicates records that the state has dropped n values because it had them already; see Set.IsWorthFlushing.
func (b *Binder) CountDuplicates(n int) { b.set.duplicates += n }

// Argument returns the call's argument number i, which Set.Evaluate then computes for each batch.
func (b *Binder) Argument(i int) *Argument {
	return Share(b, func() *Argument { return b.input.newArgument(b.Args[i]) }, "argument", b.Args[i])
}

// Arguments returns all the call's arguments.
func (b *Binder) Arguments() []*Argument {
	args := make([]*Argument, len(b.Args))
	for i := range args {
		args[i] = b.Argument(i)
	}
	return args
}

// EachValue adds an update step (see OnUpdate) that calls the function take for each row in which the first argument is
// not null. The value has the bytes that it would have in an UnsafeRow (sparkbuffer.AppendValue), and is valid only
// until take returns. If the aggregate call merges a serialized buffer, the value is that buffer.
func (b *Binder) EachValue(take func(group, row int32, value []byte) error) {
	x := b.Argument(0)
	f, isText := b.NonNull(x), x.Type.Layout() == vector.LayoutView
	size := sparkbuffer.FixedSize(x.Type)
	var encoded []byte
	b.OnUpdate(func() error {
		for _, row := range f.Rows {
			var value []byte
			switch v, at := x.Vector.Resolve(int(row)); {
			case isText:
				value = vector.Values[vector.View](v)[at].Bytes()
			case size > 0:
				value = v.Data[at*size:][:size:size]
			default:
				encoded = sparkbuffer.AppendValue(encoded[:0], x.Vector, int(row))
				value = encoded
			}
			if err := take(b.set.ids[row], row, value); err != nil {
				return err
			}
		}
		return nil
	})
}
