package sort

import (
	"slices"

	"accel/operators/op"
	"accel/operators/packing"
	"accel/substrait"
	"accel/vector"
)

// layout describes the columns that a sort stores, in memory and in runs. First come the input's columns, which package
// packing packs into one value if there are very many. Then come the keys that are computed expressions. So every key
// can be read from a stored column.
type layout struct {
	packer *packing.Packer
	types  []vector.Type
	// keys has the index of each key's stored column. computed lists the keys that are not plain input columns.
	keys, computed []int
	columns        []*vector.Vector
}

func newLayout(env *op.Env, rel *substrait.Sort) *layout {
	var fields []int
	for _, key := range rel.Keys {
		if field, plain := key.Expr.(*substrait.Field); plain {
			fields = append(fields, field.Index)
		}
	}
	l := &layout{packer: packing.New(env.Scratch, rel.Schema, fields...)}
	l.types = slices.Clone(l.packer.Types())
	for i, key := range rel.Keys {
		if field, plain := key.Expr.(*substrait.Field); plain {
			l.keys = append(l.keys, l.packer.Column(field.Index))
		} else {
			l.keys, l.computed = append(l.keys, len(l.types)), append(l.computed, i)
			l.types = append(l.types, key.Expr.Type())
		}
	}
	return l
}

// store returns the stored columns for some rows, given the input's columns and the values of the keys.
func (l *layout) store(input, keys []*vector.Vector, rows vector.Rows) []*vector.Vector {
	l.columns = append(l.columns[:0], l.packer.Pack(input, rows)...)
	for _, i := range l.computed {
		l.columns = append(l.columns, keys[i])
	}
	return l.columns
}

// keysOf picks the keys from stored columns.
func (l *layout) keysOf(stored []*vector.Vector) []*vector.Vector {
	keys := make([]*vector.Vector, len(l.keys))
	for i, column := range l.keys {
		keys[i] = stored[column]
	}
	return keys
}
