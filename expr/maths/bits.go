package maths

import (
	"math/bits"

	"accel/expr"
	"accel/vector"
)

const bitPositionRange expr.Outcome = "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE"

func init() {
	declareBitwise[int64]("bigint")
	declareBitwise[int32]("tinyint|smallint|int")
	declareShifts[int64, uint64]("bigint", 63)
	declareShifts[int32, uint32]("int", 31)
	// Spark's BitwiseCount sign-extends its argument to 64 bits first, so a tinyint of -1 has 64 bits set.
	declare("bit_count", "integral -> int", expr.Unary(func(x int64) int32 {
		return int32(bits.OnesCount64(uint64(x)))
	}))
	declare("bit_count", "boolean -> int", expr.Unary(func(x bool) int32 { return int32(vector.Bit(x)) }))
	expr.Register(expr.Function{
		Name: "bit_get", Signature: "integral, int -> tinyint", Fails: expr.Always,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			size := uint32(8 * b.Args[0].Type().Layout().Width())
			return expr.CheckedBinary(func(x int64, position int32) (int8, expr.Outcome) {
				return int8(x >> uint32(position) & 1), bitPositionRange.Unless(uint32(position) < size)
			}), nil
		},
	})
}

func declareBitwise[T int32 | int64](types string) {
	binary := "T:" + types + ", T -> T"
	declare("bitwise_and", binary, expr.Binary(func(x, y T) T { return x & y }))
	declare("bitwise_or", binary, expr.Binary(func(x, y T) T { return x | y }))
	declare("bitwise_xor", binary, expr.Binary(func(x, y T) T { return x ^ y }))
	declare("bitwise_not", "T:"+types+" -> T", expr.Unary(func(x T) T { return ^x }))
}

// declareShifts registers the shifts of one type. Like Java's operators, which Spark's ShiftLeft and ShiftRight use,
// they take the distance modulo the number of bits in the type.
func declareShifts[T int32 | int64, U uint32 | uint64](typ string, mask int32) {
	signature := typ + ", int -> " + typ
	declare("shiftleft", signature, expr.Binary(func(x T, n int32) T { return x << (n & mask) }))
	declare("shiftright", signature, expr.Binary(func(x T, n int32) T { return x >> (n & mask) }))
	declare("shiftrightunsigned", signature, expr.Binary(func(x T, n int32) T { return T(U(x) >> (n & mask)) }))
}
