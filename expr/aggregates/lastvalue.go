package aggregates

import (
	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/vector"
)

// LastValue stores, for each group, the argument's value in the group's last selected row. The output is null for a
// group that had no selected row. Functions such as first and max_by differ only in the selection that they pass.
func (b *Binder) LastValue(x *Argument, f *Selection) Output {
	valid := NewFixedState[bool](b, 1)
	var values valueStore
	switch width := x.Type.Layout().Width(); {
	case width == 0 || x.Type.Nested() || x.Type.Layout() == vector.LayoutView:
		values = &bytesStore{BytesState: NewBytesState(b, IncomingBytes(x)), valid: valid}
	case width == 1:
		values = fixedStore[int8]{NewFixedState[int8](b, 1)}
	case width == 2:
		values = fixedStore[int16]{NewFixedState[int16](b, 1)}
	case width == 4:
		values = fixedStore[int32]{NewFixedState[int32](b, 1)}
	case width == 8:
		values = fixedStore[int64]{NewFixedState[int64](b, 1)}
	default:
		values = fixedStore[vector.Int128]{NewFixedState[vector.Int128](b, 1)}
	}
	b.OnUpdate(func() error {
		rows, ids := f.Rows, b.set.ids
		if len(rows) == 0 {
			return nil
		}
		if b.set.groups == 1 {
			rows = rows[len(rows)-1:]
		}
		for _, row := range rows {
			valid.Values[ids[row]] = !x.Vector.IsNull(int(row))
		}
		return values.put(x, ids, rows)
	})
	return Output{Type: x.Type, PassThrough: x.PassThrough, Emit: func(out *vector.Builder, groups []int32) error {
		out.Reset(len(groups))
		values.get(out, groups)
		for i, group := range groups {
			if !valid.Values[group] {
				out.SetNull(i)
			}
		}
		return nil
	}}
}

// valueStore stores one value for each group. Its caller keeps track of which values are null.
type valueStore interface {
	put(x *Argument, ids, rows []int32) error
	get(out *vector.Builder, groups []int32)
}

type fixedStore[T any] struct{ *FixedState[T] }

func (k fixedStore[T]) put(x *Argument, ids, rows []int32) error {
	v := x.Flat()
	if v.Form == vector.Narrow {
		kept, values := memory.Cast[vector.Int128](k.Values), vector.Values[int64](v)
		for _, row := range rows {
			kept[ids[row]] = vector.Int128Of(values[row])
		}
		return nil
	}
	kept, values := k.Values, vector.Values[T](v)
	for _, row := range rows {
		kept[ids[row]] = values[row]
	}
	return nil
}

func (k fixedStore[T]) get(out *vector.Builder, groups []int32) {
	Gather(vector.Values[T](&out.Vector), k.Values, groups)
}

// bytesStore stores strings and nested values, in the form of sparkbuffer.AppendValue.
type bytesStore struct {
	*BytesState
	valid   *FixedState[bool]
	encoded []byte
}

func (k *bytesStore) put(x *Argument, ids, rows []int32) error {
	for _, row := range rows {
		if x.Vector.IsNull(int(row)) {
			continue
		}
		var value []byte
		if x.Type.Layout() == vector.LayoutView {
			v, at := x.Vector.Resolve(int(row))
			value = vector.Values[vector.View](v)[at].Bytes()
		} else {
			k.encoded = sparkbuffer.AppendValue(k.encoded[:0], x.Vector, int(row))
			value = k.encoded
		}
		if err := k.Set(ids[row], value); err != nil {
			return err
		}
	}
	return nil
}

func (k *bytesStore) get(out *vector.Builder, groups []int32) {
	for i, group := range groups {
		if k.valid.Values[group] {
			sparkbuffer.SetValue(out, i, k.Get(group))
		}
	}
}
