// Package simd holds the loops that are faster with SIMD instructions.
//
// Each function calls an assembly kernel, which the program in _asm generates, for as many whole blocks of rows as it
// can. A plain Go loop then does the remaining rows. On other platforms, and under the build tag purego, that loop does
// all the rows. So no function touches memory outside the slices that it is given, none needs aligned data, and the
// results are the same with any instruction set.
//
// A parameter called sel is a selection vector, as in vector.Rows: ascending row positions, or nil for all rows.
package simd

import "unsafe"

//go:generate go run -C _asm . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

// Integer is a type that the kernels have SIMD lanes for.
type Integer interface{ int32 | int64 }

// The levels of instruction set. A kernel that has no variant for a level uses that of the level below.
const (
	plain = iota
	avx2
	avx512
)

// level is the instruction set in use. Only tests change it, directly or through Levels.
var level = bestLevel()

// The shapes of a kernel's two operands: whether each is a column or a single constant.
const (
	columnColumn = iota
	columnConstant
	constantColumn
)

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// start returns the address of the first element of s, for a kernel. It panics if s has fewer than n elements.
func start[T any](s []T, n int) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s[:n:len(s)]))) }

func address[T any](value *T) *byte { return (*byte)(unsafe.Pointer(value)) }
