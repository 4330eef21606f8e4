package expr

import (
	"fmt"
	"unsafe"

	"accel/fault"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

// Invocation holds the arguments, the rows and the result of one run of a Kernel or a Selector. It may have more than
// vector.MaxRows rows, since the rows of a lambda are the elements of all arrays in a batch.
type Invocation struct {
	// Args are the argument vectors, in any form (flat, constant, dictionary or narrow). Read them with Arg.
	Args []*vector.Vector
	// Rows are the rows to compute. No argument is null at those rows, unless the function SeesNulls.
	Rows vector.Rows
	// Out builds the result. A kernel must reset it first, which the function Result does.
	Out *vector.Builder
	// Result is the vector that the kernel returns. It is Out's vector, unless the kernel points it at another one,
	// such as an argument.
	Result *vector.Vector

	mem *memory.Consumer
	// decoded and converted hold two buffers for each argument: one for values decoded from a dictionary, and one for
	// values converted to another integer width.
	decoded, converted [][]byte
	// oversized holds the results of a kernel that computes in a wider integer than the result type. Each result takes
	// oversizedWidth bytes, and the method finish truncates them into Out.
	oversized      []byte
	oversizedWidth int
	unsure         []int32
	failure        *fault.Query
	// longString is the buffer that StringBuffer last allocated in Out's arena.
	longString []byte
}

func newInvocation(mem *memory.Consumer, result vector.Type, args int) Invocation {
	return Invocation{
		Out: vector.NewBuilder(mem, result), mem: mem, decoded: make([][]byte, args), converted: make([][]byte, args),
	}
}

func (inv *Invocation) start(args []*vector.Vector, rows vector.Rows) {
	inv.Args, inv.Rows, inv.Result = args, rows, &inv.Out.Vector
	inv.oversizedWidth, inv.unsure, inv.failure, inv.longString = 0, inv.unsure[:0], nil, nil
}

func (inv *Invocation) finish() {
	if inv.oversizedWidth != 0 {
		convert(inv.Out.Data, inv.Out.Type.Layout().Width(), inv.oversized, inv.oversizedWidth, inv.Rows.Positions())
	}
}

// Expect announces bytes that the kernel is about to allocate where the Budget would not notice in time: on Go's heap,
// or in many small steps. If they exceed the Budget, the kernel is abandoned, and later runs on fewer rows.
func (inv *Invocation) Expect(bytes int) { inv.mem.Expect(int64(bytes)) }

// ExpectText calls Expect with the size of each array, map or struct argument. It is for a kernel that formats its
// arguments as text in a buffer on Go's heap.
func (inv *Invocation) ExpectText() {
	for _, arg := range inv.Args {
		if arg.Type.Nested() {
			inv.Expect(arg.DeepSize(inv.Rows.Positions()))
		}
	}
}

// LongText is the length from which a result string is built directly in the result vector's memory, instead of in a
// kernel's reusable buffer on Go's heap.
const LongText = 64 << 10

// StringBuffer returns an empty buffer in which to build one row's string of at most n bytes. For a short string it
// returns spare. For a string of LongText bytes or more it allocates in the result vector, which saves a copy and
// counts against the Budget. The kernel must not reuse such a buffer for another row.
func (inv *Invocation) StringBuffer(spare []byte, n int) []byte {
	if n < LongText {
		return spare[:0]
	}
	inv.longString = inv.Out.Arena.Alloc(n)
	return inv.longString[:0]
}

// Outcome says how the computation of one row ended. It is OK, Null, Unsure, or the name of the Spark error condition
// to raise, such as "DIVIDE_BY_ZERO".
type Outcome string

const (
	// OK is a row that has a value.
	OK Outcome = ""
	// Null is a row whose result is null.
	Null Outcome = "null"
	// Unsure marks a rare row that Spark should evaluate, because the answer depends on the Java version or is not
	// worth matching in Go. If there is no Spark to ask, as under Flight, the kernel's own value is used. A function
	// that reports Unsure must not change Binding.Inputs, since Spark needs the original arguments.
	Unsure Outcome = "unsure"
)

// Spark error conditions that several packages of functions raise.
const (
	ArithmeticOverflow Outcome = "ARITHMETIC_OVERFLOW"
	DecimalOutOfRange  Outcome = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
)

// InMode returns the error condition o in ANSI mode, and Null in the legacy and TRY modes.
func (o Outcome) InMode(mode substrait.Mode) Outcome {
	if mode == substrait.ANSI {
		return o
	}
	return Null
}

// Unless returns OK if ok is true, and o otherwise. For example: ArithmeticOverflow.Unless(fits).
func (o Outcome) Unless(ok bool) Outcome {
	if ok {
		return OK
	}
	return o
}

// Report records a row's outcome. Out must have been reset before a row is reported as Null. If the outcome is an error
// condition, Report returns an error, which the kernel must return.
func (inv *Invocation) Report(row int32, outcome Outcome) error {
	switch outcome {
	case OK:
	case Null:
		inv.Out.SetNull(int(row))
	case Unsure:
		inv.unsure = append(inv.unsure, row)
	default:
		inv.failure = &fault.Query{Condition: string(outcome), Row: row}
		return inv.failure
	}
	return nil
}

// Operand holds an argument's values: either one for each row of the batch, active or not, or a single value for all
// rows.
type Operand[T any] struct {
	Values []T
	// mask is ANDed with a row to give an index into Values: all ones for a column, and zero for a scalar.
	mask int32
}

// Column returns an Operand that has a value for each row of the batch, active or not.
func Column[T any](values []T) Operand[T] { return Operand[T]{values, -1} }

// Scalar returns an operand whose first value stands for all rows.
func Scalar[T any](values []T) Operand[T] { return Operand[T]{values[:1], 0} }

// IsScalar reports whether Values has one value for all rows.
func (o Operand[T]) IsScalar() bool { return o.mask == 0 }

// At returns a row's value.
func (o Operand[T]) At(row int32) T { return o.Values[row&o.mask] }

// Ref returns the address of a row's value. Use it for a vector.View, which stores a short string inside itself.
func (o Operand[T]) Ref(row int32) *T { return &o.Values[row&o.mask] }

// Arg returns the values of argument i, which are valid at inv.Rows. It decodes a dictionary if necessary. T is the Go
// type of the argument's layout. For integers, dates and decimals, T may also be a wider integer type, up to
// vector.Int128.
func Arg[T any](inv *Invocation, i int) Operand[T] {
	v := inv.Args[i]
	data, width := v.Data, v.Type.Layout().Width()
	switch v.Form {
	case vector.Narrow:
		width = 8
	case vector.Dictionary:
		inv.decoded[i] = memory.Resize(inv.mem, inv.decoded[i], inv.Rows.N*width)
		data = inv.decoded[i]
		decode(data, width, v, inv.Rows)
	}
	if width > sizeOf[T]() {
		panic(fmt.Sprintf("expr: a %T cannot hold a %s", *new(T), v.Type))
	}
	return resized[T](inv, i, data, width)
}

// NarrowArg returns the unscaled values of a decimal argument, and whether they all fit an int64.
func NarrowArg(inv *Invocation, i int) (Operand[int64], bool) {
	if v := inv.Args[i]; v.Form == vector.Narrow || v.Type.Layout() != vector.LayoutInt128 {
		return Arg[int64](inv, i), true
	}
	wide := Arg[vector.Int128](inv, i)
	for _, row := range inv.positionsOf(i) {
		if !wide.Values[row].IsInt64() {
			return Operand[int64]{}, false
		}
	}
	return resized[int64](inv, i, memory.Cast[byte](wide.Values), 16), true
}

// positionsOf returns the indexes to read in argument i: inv.Rows, or just 0 for a constant.
func (inv *Invocation) positionsOf(i int) []int32 {
	if inv.Args[i].Form == vector.Constant {
		return vector.Iota(1)
	}
	return inv.Rows.Positions()
}

// resized returns the integers in data, which are width bytes each, as an operand of type T for argument i.
func resized[T any](inv *Invocation, i int, data []byte, width int) Operand[T] {
	if wanted := sizeOf[T](); width != wanted {
		inv.converted[i] = memory.Resize(inv.mem, inv.converted[i], inv.Rows.N*wanted)
		convert(inv.converted[i], wanted, data, width, inv.positionsOf(i))
		data = inv.converted[i]
	}
	if inv.Args[i].Form == vector.Constant {
		return Scalar(memory.Cast[T](data))
	}
	return Column(memory.Cast[T](data)[:inv.Rows.N])
}

// Result resets inv.Out, with no nulls, and returns its values for the kernel to write. T is normally the Go type in
// which a vector stores the result, such as int32 for a date. There are two other choices. T may be a wider integer
// type, such as int64 for an int: each value is then cut down to the result's width after the kernel returns. And T may
// be int64 for a decimal of any precision, if every unscaled value fits in 64 bits.
func Result[T any](inv *Invocation) []T {
	n, width := inv.Rows.N, inv.Out.Type.Layout().Width()
	inv.oversizedWidth = 0
	if inv.Out.Type.Layout() == vector.LayoutInt128 && sizeOf[T]() == 8 {
		return memory.Cast[T](inv.Out.ResetNarrow(n))
	}
	v := inv.Out.Reset(n)
	if sizeOf[T]() <= width {
		return vector.Values[T](v)[:n]
	}
	inv.oversizedWidth = sizeOf[T]()
	inv.oversized = memory.Resize(inv.mem, inv.oversized, n*inv.oversizedWidth)
	return memory.Cast[T](inv.oversized)
}

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}
