package expr

import (
	"encoding/binary"
	"unsafe"

	"accel/vector"
)

// Value is a Go type that a function of single values can take or return: a type that Arg and Result allow, or []byte
// for a string or a binary. A []byte argument is read-only, and valid only during the call. A []byte result is copied,
// so it may be part of an argument or of a reused buffer.
//
// Unary and the other kernel builders in this file cost one indirect call for each row. A function on a hot path should
// have its own Kernel.
type Value interface {
	bool | Integer | Float | vector.Int128 | []byte
}

// Unary makes a kernel from a function of one value that never fails and never gives null.
func Unary[A, R Value](fn func(A) R) Kernel {
	return func(inv *Invocation) error {
		a, out := read[A](inv, 0), write[R](inv)
		for _, row := range inv.Rows.Positions() {
			out.set(row, fn(a.at(row)))
		}
		return nil
	}
}

// Binary is Unary for two arguments.
func Binary[A, B, R Value](fn func(A, B) R) Kernel {
	return func(inv *Invocation) error {
		a, b, out := read[A](inv, 0), read[B](inv, 1), write[R](inv)
		for _, row := range inv.Rows.Positions() {
			out.set(row, fn(a.at(row), b.at(row)))
		}
		return nil
	}
}

// Ternary is Unary for three arguments.
func Ternary[A, B, C, R Value](fn func(A, B, C) R) Kernel {
	return CheckedTernary(func(a A, b B, c C) (R, Outcome) { return fn(a, b, c), OK })
}

// CheckedUnary makes a kernel from a function of one value that also returns an Outcome, and so may give null, fail, or
// leave the row to Spark.
func CheckedUnary[A, R Value](fn func(A) (R, Outcome)) Kernel {
	return func(inv *Invocation) error {
		a := read[A](inv, 0)
		return EachRow(inv, func(row int32) (R, Outcome) { return fn(a.at(row)) })
	}
}

// CheckedBinary is CheckedUnary for two arguments.
func CheckedBinary[A, B, R Value](fn func(A, B) (R, Outcome)) Kernel {
	return func(inv *Invocation) error {
		a, b := read[A](inv, 0), read[B](inv, 1)
		return EachRow(inv, func(row int32) (R, Outcome) { return fn(a.at(row), b.at(row)) })
	}
}

// CheckedTernary is CheckedUnary for three arguments.
func CheckedTernary[A, B, C, R Value](fn func(A, B, C) (R, Outcome)) Kernel {
	return func(inv *Invocation) error {
		a, b, c := read[A](inv, 0), read[B](inv, 1), read[C](inv, 2)
		return EachRow(inv, func(row int32) (R, Outcome) { return fn(a.at(row), b.at(row), c.at(row)) })
	}
}

// EachRow builds the result by calling fn for each row. It is for kernels that Unary, Binary and Ternary do not fit.
func EachRow[R Value](inv *Invocation, fn func(row int32) (R, Outcome)) error {
	out := write[R](inv)
	for _, row := range inv.Rows.Positions() {
		value, outcome := fn(row)
		out.set(row, value)
		if outcome != OK {
			if err := inv.Report(row, outcome); err != nil {
				return err
			}
		}
	}
	return nil
}

// Where writes to out the positions in inv.Rows that pass a test, and returns them. It is a helper for Selectors.
func Where(inv *Invocation, out []int32, test func(row int32) bool) []int32 {
	n := 0
	for _, row := range inv.Rows.Positions() {
		out[n] = row
		n += vector.Bit(test(row))
	}
	return out[:n]
}

// IfASCII returns a kernel that runs ascii if every string argument in the batch is ASCII, and general otherwise.
func IfASCII(ascii, general Kernel) Kernel {
	return func(inv *Invocation) error {
		for i, arg := range inv.Args {
			if arg.Type.Kind == vector.String && !allASCII(Arg[vector.View](inv, i).Values, inv.positionsOf(i)) {
				return general(inv)
			}
		}
		return ascii(inv)
	}
}

func allASCII(views []vector.View, rows []int32) bool {
	var seen uint64
	for _, row := range rows {
		view := &views[row]
		if view.Inline() {
			seen |= view.Head>>32 | view.Tail
			continue
		}
		text := view.Bytes()
		seen |= binary.LittleEndian.Uint64(text[len(text)-8:])
		for ; len(text) > 8; text = text[8:] {
			seen |= binary.LittleEndian.Uint64(text)
		}
	}
	return seen&0x8080808080808080 == 0
}

// isBytes reports whether T is []byte. It compares sizes, because the compiler reduces that to a constant.
func isBytes[T Value]() bool { return sizeOf[T]() == sizeOf[[]byte]() }

type reader[T Value] struct {
	values Operand[T]
	views  Operand[vector.View]
}

func read[T Value](inv *Invocation, i int) *reader[T] {
	if isBytes[T]() {
		return &reader[T]{views: Arg[vector.View](inv, i)}
	}
	return &reader[T]{values: Arg[T](inv, i)}
}

func (r *reader[T]) at(row int32) T {
	if isBytes[T]() {
		text := r.views.Ref(row).Bytes()
		return *(*T)(unsafe.Pointer(&text))
	}
	return r.values.At(row)
}

type writer[T Value] struct {
	values     []T
	views      []vector.View
	invocation *Invocation
}

func write[T Value](inv *Invocation) *writer[T] {
	if isBytes[T]() {
		return &writer[T]{views: Result[vector.View](inv), invocation: inv}
	}
	return &writer[T]{values: Result[T](inv)}
}

func (w *writer[T]) set(row int32, value T) {
	if isBytes[T]() {
		w.views[row] = w.invocation.viewOf(*(*[]byte)(unsafe.Pointer(&value)))
		return
	}
	w.values[row] = value
}

// viewOf returns a view of a result string. It first copies the string into the result vector's arena, unless the
// string fits inside the view or was built in the arena by StringBuffer.
func (inv *Invocation) viewOf(text []byte) vector.View {
	if len(text) > vector.InlineLen && unsafe.SliceData(text) != unsafe.SliceData(inv.longString) {
		text = append(inv.Out.Arena.Alloc(len(text))[:0], text...)
	}
	return vector.ViewOf(text)
}
