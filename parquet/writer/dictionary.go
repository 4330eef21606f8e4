package writer

import (
	"hash/maphash"
	"math/bits"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

const (
	// goldenRatio is the multiplier of Fibonacci hashing. The top bits of key*goldenRatio are well spread,
	// and consecutive keys do not collide.
	goldenRatio = 0x9e3779b97f4a7c15
	// absent marks a free slot of the hash table, and an entry of an input vector's own dictionary whose index in ours
	// has not been looked up yet (see dictionary.fromSource).
	absent = -1
	// An input vector's own dictionary is mapped to ours entry by entry, unless it has more than
	// maxSourceRatio entries for each row of the batch. Then it is cheaper to hash the rows.
	maxSourceRatio = 32
)

var seed = maphash.MakeSeed()

// dictionary gives each distinct value of a column chunk an index, in order of first appearance. Floats are
// compared by their bits, so -0.0 and 0.0 are different entries.
type dictionary struct {
	mem *memory.Consumer
	typ vector.Type
	// data holds the n entries, in the vector layout of typ. arena holds the bytes of the long strings among them.
	data  []byte
	n     int
	arena memory.Arena
	// slots is a hash table of entry indices, with open addressing. It is at most half full.
	slots []int32
	// When the input is a dictionary vector, fromSource maps its indices to ours, so that each of its entries
	// is hashed only once. sourceID identifies that input dictionary.
	fromSource []int32
	sourceID   uint64
}

// entries returns the entries [first, end) as a vector, which is valid until more values are added.
func (d *dictionary) entries(first, end int) *vector.Vector {
	width := d.typ.Layout().Width()
	return &vector.Vector{Type: d.typ, Len: end - first, Data: d.data[first*width : end*width]}
}

// encode sets out to the dictionary index of each listed row of v, and adds the values that are new. The rows
// must not be null. dense is scratch memory.
func (d *dictionary) encode(out []int32, v *vector.Vector, rows []int32, dense *vector.Builder) {
	if v.Form != vector.Dictionary || v.DictID != d.sourceID && v.Dict.Len > maxSourceRatio*len(rows) {
		d.add(out, compact(dense, v, rows))
		return
	}
	if v.DictID != d.sourceID || len(d.fromSource) != v.Dict.Len {
		d.fromSource, d.sourceID = memory.Resize(d.mem, d.fromSource, v.Dict.Len), v.DictID
		vector.Fill(d.fromSource, absent)
	}
	indices, fromSource, unknown := vector.Values[int32](v), d.fromSource, int32(0)
	out = out[:len(rows)]
	for i, row := range rows {
		out[i] = fromSource[indices[row]]
		unknown |= out[i]
	}
	if unknown >= 0 {
		return
	}
	scratch := memory.Make[int32](d.mem, 2*len(rows))
	defer memory.Free(d.mem, scratch)
	missing, found := scratch[:0], scratch[len(rows):]
	for _, row := range rows {
		if index := indices[row]; fromSource[index] == absent {
			missing, fromSource[index] = append(missing, index), 0
		}
	}
	d.add(found, compact(dense, v.Dict, missing))
	for i, index := range missing {
		fromSource[index] = found[i]
	}
	for i, row := range rows {
		out[i] = fromSource[indices[row]]
	}
}

// add sets out to the indices of the values of a flat vector, adding those that are new.
func (d *dictionary) add(out []int32, v *vector.Vector) {
	first, most := d.n, d.n+v.Len
	d.data = memory.Grow(d.mem, d.data, most*d.typ.Layout().Width())
	if 2*most > len(d.slots) {
		d.slots = memory.Resize(d.mem, d.slots, 1<<bits.Len(uint(2*most)))
		vector.Fill(d.slots, absent)
		same := memory.Make[int32](d.mem, first)
		d.n = 0
		d.lookup(same, d.entries(0, first))
		memory.Free(d.mem, same)
	}
	if d.lookup(out, v); d.typ.Layout() != vector.LayoutView {
		return
	}
	added := vector.Values[vector.View](d.entries(first, d.n))
	for i := range added {
		added[i] = vector.CopyView(&d.arena, added[i].Bytes())
	}
}

func (d *dictionary) lookup(out []int32, v *vector.Vector) {
	switch d.typ.Layout() {
	case vector.LayoutInt8:
		lookupWords(d, out, vector.Values[uint8](v))
	case vector.LayoutInt16:
		lookupWords(d, out, vector.Values[uint16](v))
	case vector.LayoutInt32, vector.LayoutFloat32:
		lookupWords(d, out, vector.Values[uint32](v))
	case vector.LayoutView:
		d.lookupViews(out, vector.Values[vector.View](v))
	default:
		lookupWords(d, out, vector.Values[uint64](v))
	}
}

// shift returns how far to shift a 64-bit hash right to get an index into slots.
func (d *dictionary) shift() uint { return uint(bits.LeadingZeros64(uint64(len(d.slots) - 1))) }

func lookupWords[T uint8 | uint16 | uint32 | uint64](d *dictionary, out []int32, values []T) {
	entries, slots, shift, n := memory.Cast[T](d.data), d.slots, d.shift(), int32(d.n)
	out = out[:len(values)]
	for i, x := range values {
		at := int(uint64(x) * goldenRatio >> (shift & 63))
		for slots[at] != absent && entries[slots[at]] != x {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == absent {
			slots[at], entries[n] = n, x
			n++
		}
		out[i] = slots[at]
	}
	d.n = int(n)
}

func (d *dictionary) lookupViews(out []int32, views []vector.View) {
	entries, slots, shift, n := memory.Cast[vector.View](d.data), d.slots, d.shift(), int32(d.n)
	out = out[:len(views)]
	for i := range views {
		view := &views[i]
		hash := simd.HashWord(view.Head*goldenRatio, view.Tail)
		if !view.Inline() {
			hash = maphash.Bytes(seed, view.Bytes())
		}
		at := int(hash >> (shift & 63))
		for slots[at] != absent && entries[slots[at]] != *view && !entries[slots[at]].Equal(view) {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == absent {
			slots[at], entries[n] = n, *view
			n++
		}
		out[i] = slots[at]
	}
	d.n = int(n)
}

// free leaves the dictionary empty and usable.
func (d *dictionary) free() {
	d.arena.Free()
	memory.Free(d.mem, d.data)
	memory.Free(d.mem, d.slots)
	memory.Free(d.mem, d.fromSource)
	*d = dictionary{mem: d.mem, typ: d.typ, arena: d.arena}
}

// compact returns the listed rows of v, which are not null, as a flat vector.
func compact(dense *vector.Builder, v *vector.Vector, rows []int32) *vector.Vector {
	values := *v
	values.Nulls = nil
	return dense.Compact(&values, rows)
}
