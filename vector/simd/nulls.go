package simd

import (
	"encoding/binary"

	"accel/memory"
	"accel/vector"
)

// boolsOfByte[b] has the eight bits of b as booleans, lowest first.
var boolsOfByte = func() (table [256][8]bool) {
	for i := range table {
		for bit := range table[i] {
			table[i][bit] = i>>bit&1 != 0
		}
	}
	return table
}()

// UnpackBools fills out from a bitmap whose lowest bit comes first.
func UnpackBools(out []bool, bitmap []byte) {
	whole := len(out) / 8
	for i, octet := range bitmap[:whole] {
		*(*[8]bool)(out[8*i:]) = boolsOfByte[octet]
	}
	if tail := out[8*whole:]; len(tail) > 0 {
		copy(tail, boolsOfByte[bitmap[whole]][:])
	}
}

// PackBools is the inverse of UnpackBools.
func PackBools(bitmap []byte, values []bool) {
	const gathering = 0x0102040810204080 // Multiplying by it moves bit 0 of each byte to the top byte.
	bytes, whole := memory.Cast[byte](values), len(values)/8
	for i := range bitmap[:whole] {
		bitmap[i] = byte(binary.LittleEndian.Uint64(bytes[8*i:]) * gathering >> 56)
	}
	if len(values) > 8*whole {
		var tail [8]byte
		copy(tail[:], bytes[8*whole:])
		bitmap[whole] = byte(binary.LittleEndian.Uint64(tail[:]) * gathering >> 56)
	}
}

// Spread moves values that were decoded without their nulls to their own rows, in place. data has room for a value of
// width bytes for each element of nulls. Its last count values are those of the rows that are not null. Null rows are
// set to zero. For example, with nulls in rows 1 and 2, [? ? a b] becomes [a 0 0 b].
func Spread(data []byte, width int, nulls []bool, count int) {
	switch width {
	case 1:
		spread(data, nulls, count)
	case 2:
		spread(memory.Cast[uint16](data), nulls, count)
	case 4:
		spread(memory.Cast[uint32](data), nulls, count)
	case 8:
		spread(memory.Cast[uint64](data), nulls, count)
	case 16:
		spreadViews(memory.Cast[vector.View](data)[:len(nulls)], nulls, count)
	}
}

func spread[T uint8 | uint16 | uint32 | uint64](values []T, nulls []bool, count int) {
	values = values[:len(nulls)]
	next := len(nulls) - count
	row, reached := spreadBlocks(level, sizeOf[T](), len(nulls), start(values, 0), start(nulls, 0), next)
	for next = max(next, int(reached)); next < len(values); row++ {
		defined := vector.Bit(!nulls[row])
		values[row] = values[next] & -T(defined)
		next += defined
	}
	clear(values[row:])
}

func spreadViews(views []vector.View, nulls []bool, count int) {
	row := 0
	for next := len(nulls) - count; next < len(views); row++ {
		defined := vector.Bit(!nulls[row])
		views[row] = vector.View{Head: views[next].Head & -uint64(defined), Tail: views[next].Tail & -uint64(defined)}
		next += defined
	}
	clear(views[row:])
}
