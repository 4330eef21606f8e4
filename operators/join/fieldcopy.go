package join

import (
	"unsafe"

	"accel/memory"
	"accel/vector"
	"accel/vector/simd"
)

// mover moves values of one width between a column and a field of rows that are stride bytes apart.
type mover struct {
	// store sets the field at places[i] to column[i].
	store func(field []byte, stride int, places []int32, column []byte)
	// load sets column[to[i]], or column[i] when to is nil, to the field at places[i].
	load func(column []byte, to []int32, field []byte, stride int, places []int32)
}

// movers is indexed by width.
var movers = [...]mover{
	0:  {store[struct{}], load[struct{}]},
	1:  {store[uint8], load[uint8]},
	2:  {store[uint16], load[uint16]},
	4:  {store[uint32], load[uint32]},
	8:  {store[uint64], load[uint64]},
	16: {store[vector.View], load[vector.View]},
}

func store[T any](field []byte, stride int, places []int32, column []byte) {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(column))), len(places))
	for i, place := range places {
		*(*T)(unsafe.Pointer(&field[int(place)*stride])) = values[i]
	}
}

func load[T any](column []byte, to []int32, field []byte, stride int, places []int32) {
	if len(column) == 0 {
		return
	}
	values := memory.Cast[T](column)
	if to == nil {
		values = values[:len(places)]
		for i, place := range places {
			values[i] = *(*T)(unsafe.Pointer(&field[int(place)*stride]))
		}
		return
	}
	to = to[:len(places)]
	for i, place := range places {
		values[to[i]] = *(*T)(unsafe.Pointer(&field[int(place)*stride]))
	}
}

// prefetchStrings starts loading the bytes of up to 64 views.
func prefetchStrings(views []vector.View, rows []int32) {
	var addresses [64]uint64
	n := 0
	for _, row := range rows {
		addresses[n] = views[row].Tail
		n += vector.Bit(!views[row].Inline())
	}
	simd.PrefetchAddresses(addresses[:n])
}
