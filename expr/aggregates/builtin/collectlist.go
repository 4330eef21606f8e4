package builtin

import (
	"fmt"
	"unsafe"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "collect_list", Arguments: "any",
		Options:          "ignore_nulls",
		Bind:             bindCollectList,
		Summary:          "An array of the values that are not null, in input order.",
		SerializedBuffer: true, GrowsWithInput: true, KeepsValues: true,
	})
}

// bindCollectList follows Spark's CollectList.
func bindCollectList(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.OriginalArgs()) != 1 {
		return b.Unsupported()
	}
	if err := checkIgnoresNulls(b); err != nil {
		return aggregates.Outputs{}, err
	}
	codec := sparkbuffer.CollectCodec{Element: b.OriginalArgs()[0].Type()}
	lists := collectValues(b, codec)
	buffer, result := lists.Buffer(codec), listOutput(lists, codec.Element)
	if x := b.Argument(0); !b.Merging {
		result.PassThrough = func(out *vector.Builder) *vector.Vector {
			return singletonLists(out, x.Vector, b.Batch().Rows)
		}
		if codec.CanEncodeSingletons() {
			buffer[0].PassThrough = func(out *vector.Builder) *vector.Vector {
				return codec.EncodeSingletons(out, x.Vector, b.Batch().Rows)
			}
		}
	}
	return aggregates.Outputs{Buffer: buffer, Result: result}, nil
}

// checkIgnoresNulls refuses RESPECT NULLS, which Spark 4.2 added to collect_list and collect_set.
func checkIgnoresNulls(b *aggregates.Binder) error {
	if b.Options["ignore_nulls"] == "false" {
		return fmt.Errorf("%s with RESPECT NULLS is not supported", b.Name)
	}
	return nil
}

// collectValues returns state that collects the non-null values of the call's first argument, in input order. If the
// call is merging, it collects the values inside the buffers.
func collectValues(b *aggregates.Binder, codec sparkbuffer.CollectCodec) *aggregates.ValueLists {
	x := b.Argument(0)
	lists := aggregates.NewValueLists(b, codec.Element, aggregates.IncomingBytes(x))
	switch {
	case b.Merging:
		b.EachValue(func(group, _ int32, buffer []byte) error {
			for value := range codec.Decode(buffer) {
				if err := lists.Add(group, value); err != nil {
					return err
				}
			}
			return nil
		})
	case codec.Element.Layout() == vector.LayoutView:
		nonNull := b.NonNull(x)
		b.OnUpdate(func() error { return lists.AddStrings(b.GroupIDs(), x.Vector, nonNull.Rows) })
	default:
		b.EachValue(func(group, _ int32, value []byte) error { return lists.Add(group, value) })
	}
	return lists
}

// listOutput returns each group's list as an array.
func listOutput(lists *aggregates.ValueLists, element vector.Type) aggregates.Output {
	return aggregates.Output{Type: vector.ListOf(element), Emit: func(out *vector.Builder, groups []int32) error {
		spans, elements := vector.Values[vector.Span](out.Reset(len(groups))), out.Child(0)
		for i, group := range groups {
			lists.Prefetch(groups[min(i+2, len(groups)-1)])
			list := lists.List(group)
			next := elements.Extend(list.Len)
			spans[i] = vector.Span{Offset: int32(next), Len: int32(list.Len)}
			switch {
			case list.ValueSize > 0:
				copy(elements.Data[next*list.ValueSize:], list.Data)
			case element.Layout() == vector.LayoutView:
				copyStrings(elements, next, list.Len, list.Data)
			default:
				for _, value := range list.All() {
					sparkbuffer.SetValue(elements, next, value)
					next++
				}
			}
		}
		return nil
	}}
}

// singletonLists builds, for each active row, an array that holds just that row's value.
func singletonLists(out *vector.Builder, values *vector.Vector, rows vector.Rows) *vector.Vector {
	spans, elements := vector.Values[vector.Span](out.Reset(rows.N)), out.Child(0)
	for i, row := range rows.Positions() {
		spans[row] = vector.Span{Offset: int32(i), Len: 1}
	}
	elements.Extend(rows.Count())
	elements.Copy(vector.Iota(rows.Count()), values, rows.Positions())
	return &out.Vector
}

// copyStrings sets n array elements, starting at index first, to the length-prefixed strings in entries (the Data of a
// sparkbuffer.List). It copies all of entries at once, and then points each element into the copy.
func copyStrings(elements *vector.Builder, first, n int, entries []byte) {
	entry := unsafe.Pointer(unsafe.SliceData(append(elements.Arena.Alloc(len(entries))[:0], entries...)))
	views := vector.Values[vector.View](&elements.Vector)[first:][:n]
	for i := range views {
		length := int(*(*uint32)(entry))
		views[i] = vector.ViewAt(unsafe.Add(entry, 4), length)
		entry = unsafe.Add(entry, 4+length)
	}
}
