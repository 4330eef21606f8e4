package text

import (
	"bytes"
	"math"

	"accel/expr"
)

const exceedsLength expr.Outcome = "EXCEED_LIMIT_LENGTH"

var space = []byte{' '}

func init() {
	expr.Register(
		padFunction("lpad", "string", padding(true, advance)),
		padFunction("rpad", "string", padding(false, advance)),
		binaryPadding("lpad", true),
		binaryPadding("rpad", false),
		withWorkspace("read_side_padding", "string, int -> string", func(w *workspace) expr.Kernel {
			return expr.CheckedBinary(w.fillWidth)
		}),
		failing(expr.Always, withWorkspace("char_type_write_side_check", "string, int -> string", exactWidth)),
		failing(expr.Always,
			stateless("varchar_type_write_side_check", "string, int -> string", expr.CheckedBinary(fitWidth))),
		withWorkspace("repeat", "string, int -> string", func(w *workspace) expr.Kernel {
			return expr.CheckedBinary(func(s []byte, count int32) ([]byte, expr.Outcome) {
				return w.repeat(nil, s, count, 0)
			})
		}),
		withWorkspace("space", "int -> string", func(w *workspace) expr.Kernel {
			return expr.CheckedUnary(func(count int32) ([]byte, expr.Outcome) { return w.repeat(nil, space, count, 0) })
		}),
	)
}

// repeat returns prefix followed by count copies of s, in a buffer whose spare capacity is at least the number of bytes
// in the parameter more.
func (w *workspace) repeat(prefix, s []byte, count int32, more int) ([]byte, expr.Outcome) {
	size := max(int(count), 0) * len(s)
	if size > maxResult {
		return nil, expr.Unsure
	}
	return appendRepeated(append(w.buffer(len(prefix)+size+more), prefix...), s, int(count)), expr.OK
}

func (w *workspace) fillWidth(s []byte, width int32) ([]byte, expr.Outcome) {
	return w.repeat(s, space, width-length(s), 0)
}

// exactWidth trims or pads a string to the width of a CHAR column.
func exactWidth(w *workspace) expr.Kernel {
	return expr.CheckedBinary(func(s []byte, width int32) ([]byte, expr.Outcome) {
		s, outcome := fitWidth(s, width)
		if outcome != expr.OK {
			return nil, outcome
		}
		return w.fillWidth(s, width)
	})
}

type padder func(w *workspace, s []byte, width int32, fill []byte) ([]byte, expr.Outcome)

func padFunction(name, typ string, pad padder) expr.Function {
	return withWorkspace(name, typ+", int, "+typ+" -> "+typ, func(w *workspace) expr.Kernel {
		return expr.CheckedTernary(func(s []byte, width int32, fill []byte) ([]byte, expr.Outcome) {
			return pad(w, s, width, fill)
		})
	})
}

// binaryPadding declares lpad or rpad of binary values. A negative width is left to Spark, where ByteArray.lpad and
// ByteArray.rpad throw a Java exception.
func binaryPadding(name string, left bool) expr.Function {
	pad := padding(left, func(s []byte, limit int) (bytes, chars int) { return min(len(s), limit), min(len(s), limit) })
	checked := func(w *workspace, s []byte, width int32, fill []byte) ([]byte, expr.Outcome) {
		if width < 0 {
			return nil, expr.Unsure
		}
		return pad(w, s, width, fill)
	}
	return failing(expr.Always, padFunction(name, "binary", checked))
}

func padding(left bool, advance func(s []byte, limit int) (bytes, chars int)) padder {
	return func(w *workspace, s []byte, width int32, fill []byte) ([]byte, expr.Outcome) {
		size, chars := advance(s, int(width))
		missing := int(width) - chars
		if int(width) < math.MinInt32+len(s) {
			return nil, expr.Unsure // The number of missing characters wraps around in some releases of Spark.
		}
		if missing <= 0 || len(fill) == 0 {
			return s[:size], expr.OK
		}
		before, after := s, []byte(nil)
		if left {
			before, after = nil, s
		}
		_, fillChars := advance(fill, math.MaxInt)
		rest, _ := advance(fill, missing%fillChars)
		out, outcome := w.repeat(before, fill, int32(missing/fillChars), rest+len(after))
		return append(append(out, fill[:rest]...), after...), outcome
	}
}

// fitWidth removes trailing spaces beyond the width of a CHAR or VARCHAR column, and fails if any other character lies
// beyond it (Spark's CharVarcharCodegenUtils).
func fitWidth(s []byte, width int32) ([]byte, expr.Outcome) {
	if len(s) <= int(width) {
		return s, expr.OK
	}
	size, _ := advance(s, int(width))
	return s[:size], exceedsLength.Unless(len(bytes.TrimLeft(s[size:], " ")) == 0)
}
