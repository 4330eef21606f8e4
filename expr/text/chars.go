// Package text implements the functions of strings and binary values (Spark's stringExpressions.scala,
// regexpExpressions.scala and urlExpressions.scala).
//
// A string need not be valid UTF-8. As in Spark's UTF8String.numBytesForFirstByte, the first byte of a character alone
// decides its length, and a byte that cannot start a character counts as one character.
package text

import (
	"math"

	"accel/expr"
	"accel/substrait"
)

func init() {
	byteLength := expr.Unary(byteCount)
	expr.Register(
		expr.Function{
			Name: "length", Signature: "string -> int",
			Bind: expr.Stateless(expr.IfASCII(byteLength, expr.Unary(length))),
		},
		expr.Function{Name: "length", Signature: "binary -> int", Bind: expr.Stateless(byteLength)},
		expr.Function{
			Name: "substring", Signature: "string, int, int -> string", Bind: expr.Stateless(substringKernel()),
		},
		failing(mayBePadded, expr.Function{
			Name: "substring", Signature: "binary, int, int -> binary",
			Bind: expr.Stateless(expr.CheckedTernary(substringUnlessPadded)),
		}),
	)
}

// substringKernel takes the ASCII fast path only if the strings are short on average. Checking that a long string is
// all ASCII would cost far more than walking to a position near its start.
func substringKernel() expr.Kernel {
	const longText = 512
	general := expr.Ternary(substring)
	short := expr.IfASCII(expr.Ternary(substringOfASCII), general)
	return func(inv *expr.Invocation) error {
		if inv.Args[0].DeepSize(inv.Rows.Positions()) > longText*inv.Rows.Count() {
			return general(inv)
		}
		return short(inv)
	}
}

// charWidth is the number of bytes in a character that starts with first.
func charWidth(first byte) int {
	switch {
	case first < 0xc2 || first > 0xf4:
		return 1
	case first < 0xe0:
		return 2
	case first < 0xf0:
		return 3
	}
	return 4
}

// advance passes over at most limit characters, and returns how many bytes and characters that was.
func advance(s []byte, limit int) (bytes, chars int) {
	for ; bytes < len(s) && chars < limit; chars++ {
		bytes += charWidth(s[bytes])
	}
	return min(bytes, len(s)), chars
}

func length(s []byte) int32 {
	_, chars := advance(s, math.MaxInt)
	return int32(chars)
}

// substringRange returns the range that substring takes, as Spark's UTF8String.substringSQL computes it. size is the
// length of the value, and matters only for a negative position. The range may extend past the end of the value.
func substringRange(size int, position, count int32) (start, end int) {
	switch {
	case position > 0:
		start = int(position) - 1
	case position < 0:
		start = size + int(position)
	}
	return max(start, 0), max(start+int(count), start, 0)
}

func substringOfASCII(s []byte, position, count int32) []byte {
	start, end := substringRange(len(s), position, count)
	return s[min(start, len(s)):min(end, len(s))]
}

// substringOfBinary follows Spark's ByteArray.subStringSQL. It differs from substringOfASCII only where that method's
// 32-bit arithmetic wraps around.
func substringOfBinary(s []byte, position, count int32) []byte {
	size, start := byteCount(s), max(position, 1)-1
	if position < 0 {
		start = size + position
	}
	end := start + count
	if size-start < count {
		end = size
	}
	if start = max(start, 0); position > size || start >= min(end, size) {
		return nil
	}
	return s[start:min(end, size)]
}

// substringUnlessPadded is substringOfBinary, but leaves a row to Spark if its end position wraps around to beyond the
// value. ByteArray.subStringSQL then pads the result with up to 2 GiB of zeros. Releases of Spark also differ
// on the smallest position.
func substringUnlessPadded(s []byte, position, count int32) ([]byte, expr.Outcome) {
	wraps := position < 0 && len(s)+int(position)+int(count) < math.MinInt32 || position == math.MinInt32
	return substringOfBinary(s, position, count), expr.Unsure.Unless(!wraps)
}

// mayBePadded reports whether substringUnlessPadded may leave a row of the call to Spark, which takes a negative
// position and a negative count. Spark may then run out of memory, so the call must not see rows that Spark skips.
func mayBePadded(call *substrait.Call) bool {
	mayBeNegative := func(arg substrait.Expr) bool {
		n, constant := expr.LiteralOf[int32](arg)
		return !constant || n < 0
	}
	return mayBeNegative(call.Args[1]) && mayBeNegative(call.Args[2])
}

func substring(s []byte, position, count int32) []byte {
	size := 0
	if position < 0 {
		size = int(length(s))
	}
	start, end := substringRange(size, position, count)
	skipped, _ := advance(s, start)
	taken, _ := advance(s[skipped:], end-start)
	return s[skipped : skipped+taken]
}
