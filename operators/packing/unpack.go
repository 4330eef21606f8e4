package packing

import (
	"encoding/binary"
	"unsafe"

	"accel/memory"
	"accel/vector"
)

// Unpack is the inverse of Pack. The columns must be flat and have n rows, all selected. Any columns beyond those of
// Types are ignored. The result points into the given columns, and is valid until the next Pack or Unpack.
func (p *Packer) Unpack(columns []*vector.Vector, n int) []*vector.Vector {
	if p.packed == nil {
		return columns[:len(p.types)]
	}
	if p.vectors == nil {
		p.vectors = make([]vector.Vector, len(p.packed))
	}
	p.out = append(p.out[:0], make([]*vector.Vector, len(p.types))...)
	for from, i := range p.kept {
		p.out[i] = columns[from]
	}
	rows := vector.Values[vector.View](columns[len(p.kept)])[:n]
	p.at = memory.Resize(p.mem, p.at, n)
	vector.Fill(p.at, p.bitmapBytes())
	// All the columns share one buffer, because the pool's smallest buffer is larger than most of them need.
	p.values = memory.Resize(p.mem, p.values, n*p.rowBytes+2*cacheLine*len(p.packed))
	free := p.values
	take := func(size int) []byte {
		part := free[:size:size]
		free = free[(size+cacheLine-1)&-cacheLine:]
		return part
	}
	for bit, i := range p.packed {
		v, t := &p.vectors[bit], p.types[i]
		*v = vector.Vector{Type: t, Len: n, Data: take(n * t.Layout().Width()), Nulls: memory.Cast[bool](take(n))}
		anyNull := getNulls(v.Nulls, rows, bit)
		if p.get(v, rows); !anyNull {
			v.Nulls = nil
		}
		p.out[i] = v
	}
	return p.out
}

func getNulls(nulls []bool, rows []vector.View, bit int) (anyNull bool) {
	for i := range rows {
		nulls[i] = rows[i].Bytes()[bit>>3]>>(bit&7)&1 != 0
		anyNull = anyNull || nulls[i]
	}
	return anyNull
}

func (p *Packer) get(v *vector.Vector, rows []vector.View) {
	switch layout := v.Type.Layout(); {
	case layout == vector.LayoutView:
		p.getStrings(v, rows)
	case layout.Width() == 1:
		get[uint8](p, v, rows)
	case layout.Width() == 2:
		get[uint16](p, v, rows)
	case layout.Width() == 4:
		get[uint32](p, v, rows)
	case layout.Width() == 8:
		get[uint64](p, v, rows)
	default:
		get[vector.Int128](p, v, rows)
	}
}

func get[T any](p *Packer, v *vector.Vector, rows []vector.View) {
	values, at := vector.Values[T](v), p.at
	for i := range rows {
		var value T
		if !v.Nulls[i] {
			value = *(*T)(unsafe.Pointer(&rows[i].Bytes()[at[i]]))
			at[i] += int(unsafe.Sizeof(value))
		}
		values[i] = value
	}
}

func (p *Packer) getStrings(v *vector.Vector, rows []vector.View) {
	views := vector.Values[vector.View](v)
	for i := range rows {
		if v.Nulls[i] {
			views[i] = vector.View{}
			continue
		}
		row, at := rows[i].Bytes(), p.at[i]+1
		n := int(row[at-1])
		if n == longLength {
			n, at = int(binary.LittleEndian.Uint32(row[at:])), at+4
		}
		views[i], p.at[i] = vector.ViewAt(unsafe.Pointer(&row[at]), n), at+n
	}
}
