package expr

import (
	"accel/memory"
	"accel/vector"
)

// entriesPerRow decides when to evaluate a call on a whole dictionary: once the dictionary has at most this many
// entries for each row seen with it so far. Behind a filter that passes few rows, a large dictionary is therefore never
// evaluated.
const entriesPerRow = 2

// dictionaryCache evaluates a call once for each entry of a dictionary-encoded argument, instead of once for each row.
// It is used only if the call cannot fail and all its other arguments are literals.
type dictionaryCache struct {
	arg int
	// source identifies the argument's latest dictionary (its Vector.DictID), and the field rows counts the rows seen
	// with that dictionary.
	source uint64
	rows   int
	// id is the Vector.DictID of the output's dictionary, or 0 until that has been computed. That dictionary is the
	// field entries, which holds the call's result for each entry of the argument's dictionary.
	id      uint64
	entries *vector.Builder

	indices SelectionBuffer
	flat    *vector.Builder
	result  vector.Vector
}

func newDictionaryCache(mem *memory.Consumer, t vector.Type, arg int) *dictionaryCache {
	return &dictionaryCache{
		arg: arg, entries: vector.NewBuilder(mem, t), flat: vector.NewBuilder(mem, t),
		indices: SelectionBuffer{mem: mem},
	}
}

// eval returns the call's result for the given rows, or nil if evaluating row by row is cheaper.
func (d *dictionaryCache) eval(e *kernelCall, nonNull vector.Rows) (*vector.Vector, error) {
	v := e.args[d.arg]
	if v.Form != vector.Dictionary {
		return nil, nil
	}
	if v.DictID != d.source {
		d.source, d.rows, d.id = v.DictID, 0, 0
	}
	if d.id == 0 {
		if d.rows += nonNull.Count(); v.Dict.Len > entriesPerRow*d.rows {
			return nil, nil
		}
		if err := d.compute(e, v.Dict); err != nil {
			return nil, err
		}
	}
	if d.entries.Nulls != nil || d.entries.Type.Nested() {
		return d.gather(v, nonNull), nil
	}
	d.result = *v
	d.result.Type, d.result.Dict, d.result.DictID = d.entries.Type, &d.entries.Vector, d.id
	return &d.result, nil
}

// compute evaluates the call on a batch of entries at a time, so that only the results take memory for all of them.
func (d *dictionaryCache) compute(e *kernelCall, dict *vector.Vector) error {
	args, width := make([]*vector.Vector, len(e.args)), dict.Type.Layout().Width()
	d.entries.Reset(0)
	d.entries.Presize(dict.Len)
	for first := 0; first < dict.Len; first += vector.MaxRows {
		n := min(dict.Len-first, vector.MaxRows)
		for i, literal := range e.args {
			repeated := vector.Repeat(literal, n)
			args[i] = &repeated
		}
		args[d.arg] = &vector.Vector{Type: dict.Type, Len: n, Data: dict.Data[first*width:][:n*width]}
		v, err := e.run(args, vector.All(n))
		if err != nil {
			return err
		}
		// The results may point into the dictionary's memory, so they are copied deeply: a later batch may bring the
		// same dictionary at another address.
		d.entries.Append(v, vector.Iota(n))
	}
	d.id = vector.NewDictID()
	return nil
}

// gather expands the cached results into a flat vector. It is needed when they include nulls or nested values, which a
// dictionary cannot hold.
func (d *dictionaryCache) gather(v *vector.Vector, nonNull vector.Rows) *vector.Vector {
	indices, from := vector.Values[int32](v), d.indices.Scratch(nonNull.Count())
	for i, row := range nonNull.Positions() {
		from[i] = indices[row]
	}
	d.flat.Reset(nonNull.N)
	d.flat.Copy(nonNull.Positions(), &d.entries.Vector, from)
	for row, null := range v.Nulls {
		if null {
			d.flat.SetNull(row)
		}
	}
	return &d.flat.Vector
}
