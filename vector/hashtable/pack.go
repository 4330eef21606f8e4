package hashtable

import (
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/order"
)

// packer packs each key of a batch into a row of 64-bit words (see layout), and hashes it. Key i and hash i are those
// of the i-th active row. They are valid until the packer's next use.
type packer struct {
	*layout
	mem    *memory.Consumer
	keys   []uint64
	hashes []uint64
	// flat has a builder for each column, to flatten it. For a nested column, its arena holds the serialized values.
	flat       []*vector.Builder
	serialized []byte
}

func newPacker(mem *memory.Consumer, l *layout) packer {
	return packer{layout: l, mem: mem, flat: vector.NewBuilders(mem, l.types)}
}

func (p *packer) key(i int) []uint64 { return p.keys[i*p.words:][:p.words] }

func (p *packer) pack(keys []*vector.Vector, rows vector.Rows) {
	positions := rows.Positions()
	p.keys = memory.Resize(p.mem, p.keys, len(positions)*p.words)
	clear(p.keys)
	packed, stride := memory.Cast[byte](p.keys), 8*p.words
	for c, v := range keys {
		field := packed[p.offsets[c]:]
		if v.Type.Nested() {
			p.packNested(c, v, positions)
			continue
		}
		if v.Form == vector.Constant && v.IsNull(0) {
			for at := p.nullsAt + c/8; at < len(packed); at += stride {
				packed[at] |= 1 << (c % 8)
			}
			continue
		}
		v = p.flat[c].Flatten(v, rows)
		packColumn(field, stride, v, positions)
		if v.Nulls == nil {
			continue
		}
		width := v.Type.Layout().Width()
		for i, row := range positions {
			if v.Nulls[row] {
				clear(field[i*stride:][:width])
				packed[i*stride+p.nullsAt+c/8] |= 1 << (c % 8)
			}
		}
	}
}

func (p *packer) packNested(c int, v *vector.Vector, positions []int32) {
	arena := &p.flat[c].Arena
	arena.Reset()
	for i, row := range positions {
		p.serialized = serialize(p.serialized[:0], v, int(row))
		*viewAt(p.key(i), p.offsets[c]/16) = vector.CopyView(arena, p.serialized)
	}
}

func packColumn(field []byte, stride int, v *vector.Vector, positions []int32) {
	switch v.Type.Layout() {
	case vector.LayoutBool, vector.LayoutInt8:
		scatter[uint8](field, stride, v, positions)
	case vector.LayoutInt16:
		scatter[uint16](field, stride, v, positions)
	case vector.LayoutInt32:
		scatter[uint32](field, stride, v, positions)
	case vector.LayoutInt64:
		scatter[uint64](field, stride, v, positions)
	case vector.LayoutInt128, vector.LayoutView:
		scatter[vector.View](field, stride, v, positions)
	case vector.LayoutFloat32:
		scatterFloats[float32](field, stride, v, positions)
	case vector.LayoutFloat64:
		scatterFloats[float64](field, stride, v, positions)
	}
}

func scatter[T any](field []byte, stride int, v *vector.Vector, positions []int32) {
	values := vector.Values[T](v)
	for i, row := range positions {
		*(*T)(unsafe.Pointer(at(field, i*stride))) = values[row]
	}
}

func scatterFloats[T float32 | float64](field []byte, stride int, v *vector.Vector, positions []int32) {
	values := vector.Values[T](v)
	for i, row := range positions {
		*(*T)(unsafe.Pointer(at(field, i*stride))) = order.NormalizeFloat(values[row])
	}
}

// unpack appends a deep copy of column c of the packed keys to out.
func (l *layout) unpack(keys []uint64, c int, out *vector.Builder) {
	n := len(keys) / l.words
	first, packed, stride := out.Extend(n), memory.Cast[byte](keys), 8*l.words
	field := packed[l.offsets[c]:]
	if out.Type.Nested() {
		for i := range n {
			deserialize(out, first+i, viewAt(keys[i*l.words:], l.offsets[c]/16).Bytes())
		}
		return
	}
	switch out.Type.Layout().Width() {
	case 1:
		gather(vector.Values[uint8](&out.Vector)[first:], field, stride)
	case 2:
		gather(vector.Values[uint16](&out.Vector)[first:], field, stride)
	case 4:
		gather(vector.Values[uint32](&out.Vector)[first:], field, stride)
	case 8:
		gather(vector.Values[uint64](&out.Vector)[first:], field, stride)
	case 16:
		views := vector.Values[vector.View](&out.Vector)[first:]
		gather(views, field, stride)
		if isView(out.Type) {
			for i := range views {
				copyToArena(&out.Arena, &views[i])
			}
		}
	}
	nulls, bit := packed[l.nullsAt+c/8:], byte(1)<<(c%8)
	for i := range n {
		if nulls[i*stride]&bit != 0 {
			out.SetNull(first + i)
		}
	}
}

func gather[T any](out []T, field []byte, stride int) {
	for i := range out {
		out[i] = *(*T)(unsafe.Pointer(at(field, i*stride)))
	}
}

// copyToArena copies the bytes of a long string to arena, and points the view there.
func copyToArena(arena *memory.Arena, view *vector.View) {
	if !view.Inline() {
		*view = vector.CopyView(arena, view.Bytes())
	}
}

func (p *packer) free() {
	freeBuffer(p.mem, &p.keys)
	freeBuffer(p.mem, &p.hashes)
	for _, b := range p.flat {
		b.Free()
	}
	p.serialized = nil
}
