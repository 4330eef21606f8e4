package join

import (
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// fieldCopier copies values of one width between a column and one field of a row store, whose rows are stride bytes
// apart. The field slice starts at that field of the first row.
type fieldCopier struct {
	// scatter copies column[i] to the field of row tableRows[i].
	scatter func(field []byte, stride int, tableRows []int32, column []byte)
	// gather copies the field of row tableRows[i] to column[to[i]], or to column[i] if to is nil.
	gather func(column []byte, to []int32, field []byte, stride int, tableRows []int32)
}

// fieldCopiers is indexed by the width of a value in bytes.
var fieldCopiers = [...]fieldCopier{
	0:  {scatterField[struct{}], gatherField[struct{}]},
	1:  {scatterField[uint8], gatherField[uint8]},
	2:  {scatterField[uint16], gatherField[uint16]},
	4:  {scatterField[uint32], gatherField[uint32]},
	8:  {scatterField[uint64], gatherField[uint64]},
	16: {scatterField[vector.View], gatherField[vector.View]},
}

func scatterField[T any](field []byte, stride int, tableRows []int32, column []byte) {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(column))), len(tableRows))
	for i, tableRow := range tableRows {
		*(*T)(unsafe.Pointer(&field[int(tableRow)*stride])) = values[i]
	}
}

func gatherField[T any](column []byte, to []int32, field []byte, stride int, tableRows []int32) {
	if len(column) == 0 {
		return
	}
	values := memory.Cast[T](column)
	if to == nil {
		values = values[:len(tableRows)]
		for i, tableRow := range tableRows {
			values[i] = *(*T)(unsafe.Pointer(&field[int(tableRow)*stride]))
		}
		return
	}
	to = to[:len(tableRows)]
	for i, tableRow := range tableRows {
		values[to[i]] = *(*T)(unsafe.Pointer(&field[int(tableRow)*stride]))
	}
}

// prefetchStrings starts loading the bytes of the listed strings, at most 64 of them, into the cache.
func prefetchStrings(views []vector.View, rows []int32) {
	var addresses [64]uint64
	n := 0
	for _, row := range rows {
		addresses[n] = views[row].Tail
		n += vector.Bit(!views[row].Inline())
	}
	simd.PrefetchAddresses(addresses[:n])
}
