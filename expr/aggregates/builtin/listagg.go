package builtin

import (
	"cmp"
	"errors"
	"slices"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "listagg", Arguments: "string or binary, delimiter, sort key, ...",
		Options:          "saves_keys order_by",
		Bind:             bindListAgg,
		SerializedBuffer: true, GrowsWithInput: true, KeepsValues: true,
		Summary: "The non-null values joined by the delimiter, in WITHIN GROUP or input order. Also string_agg.",
	})
}

// listAgg follows Spark's ListAgg, which collects the values and sorts them only when it computes the result. If the
// WITHIN GROUP clause sorts by anything but the value itself, each collected element is a struct of the value and
// its sort keys. The plugin then sets the option saves_keys.
type listAgg struct {
	lists     *aggregates.ValueLists
	delimiter string
	keys      []substrait.SortKey
	savesKeys bool

	// elements holds one group's elements while they are sorted, and sorted lists them in the order of the result.
	elements *vector.Builder
	sorted   []int32
	scratch  *memory.Consumer
}

func bindListAgg(b *aggregates.Binder) (aggregates.Outputs, error) {
	args := b.OriginalArgs()
	keys, ok := b.SortKeys()
	if !ok || len(args) != 2+len(keys) || args[0].Type().Layout() != vector.LayoutView {
		return b.Unsupported()
	}
	literal, ok := args[1].(*substrait.Literal)
	if !ok {
		return aggregates.Outputs{}, errors.New("listagg is supported only with a literal as its delimiter")
	}
	l := &listAgg{keys: keys, savesKeys: b.BoolOption("saves_keys"), scratch: b.Scratch()}
	l.delimiter, _ = literal.Value.(string) // A null delimiter is the same as an empty one.
	codec := sparkbuffer.CollectCodec{Element: args[0].Type()}
	if l.savesKeys {
		codec.Element = vector.StructOf(slices.Delete(substrait.TypesOf(args), 1, 2)...)
	}
	if l.savesKeys && !b.Merging {
		l.lists = collectWithKeys(b, codec.Element)
	} else {
		l.lists = collectValues(b, codec)
	}
	l.elements = vector.NewBuilder(b.Scratch(), codec.Element)
	result := aggregates.Output{Type: args[0].Type(), Emit: l.emit}
	return aggregates.Outputs{Buffer: l.lists.Buffer(codec), Result: result}, nil
}

// collectWithKeys returns state that collects a struct of each non-null value and its sort keys. Spark evaluates the
// keys only for those rows.
func collectWithKeys(b *aggregates.Binder, element vector.Type) *aggregates.ValueLists {
	fields := []*aggregates.Argument{b.Argument(0)}
	nonNull := b.NonNull(fields[0])
	for i := 2; i < len(b.Args); i++ {
		fields = append(fields, b.ArgumentAt(i, nonNull))
	}
	lists := aggregates.NewValueLists(b, element, aggregates.IncomingBytes(fields...))
	structs := &vector.Vector{Type: element, Form: vector.Flat, Children: make([]*vector.Vector, len(fields))}
	var encoded []byte
	b.OnUpdate(func() error {
		for i, field := range fields {
			structs.Children[i] = field.Vector
		}
		for _, row := range nonNull.Rows {
			encoded = sparkbuffer.AppendValue(encoded[:0], structs, int(row))
			if err := lists.Add(b.GroupIDs()[row], encoded); err != nil {
				return err
			}
		}
		return nil
	})
	return lists
}

func (l *listAgg) emit(out *vector.Builder, groups []int32) error {
	results := vector.Values[vector.View](out.Reset(len(groups)))
	for row, group := range groups {
		list := l.lists.List(group)
		if list.Len == 0 {
			out.SetNull(row)
			continue
		}
		values := l.sort(list)
		size := (list.Len - 1) * len(l.delimiter)
		for i := range values {
			size += values[i].Len()
		}
		if size > aggregates.MaxGroupBytes {
			return aggregates.ErrGroupTooLarge
		}
		joined := append(out.Arena.Alloc(size)[:0], values[l.sorted[0]].Bytes()...)
		for _, i := range l.sorted[1:] {
			joined = append(append(joined, l.delimiter...), values[i].Bytes()...)
		}
		results[row] = vector.ViewOf(joined)
	}
	return nil
}

// sort returns a group's values in input order, and sets l.sorted to their indices in the order of the result. Like
// Spark's sort, it keeps values with equal keys in input order.
func (l *listAgg) sort(list sparkbuffer.List) []vector.View {
	values := l.elements.Reset(list.Len)
	l.sorted = memory.Resize(l.scratch, l.sorted, list.Len)[:0]
	for _, element := range list.All() {
		sparkbuffer.SetValue(l.elements, len(l.sorted), element)
		l.sorted = append(l.sorted, int32(len(l.sorted)))
	}
	keys := []*vector.Vector{values}
	if l.savesKeys {
		values, keys = values.Children[0], values.Children[1:]
	}
	if len(l.keys) > 0 {
		slices.SortFunc(l.sorted, func(i, j int32) int {
			return cmp.Or(sortkey.Compare(l.keys, keys, int(i), keys, int(j)), int(i-j))
		})
	}
	return vector.Values[vector.View](values)[:list.Len]
}
