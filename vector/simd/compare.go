package simd

import (
	"accel/memory"
	"accel/vector"
)

// Op is a comparison.
type Op uint8

// The comparisons.
const (
	Equal Op = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
)

// Swapped is the comparison that gives the same answer with the operands exchanged.
func (op Op) Swapped() Op {
	return [...]Op{Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual}[op]
}

// SelectConst returns the rows of sel for which "values[row] op c" holds. It writes them to out, which must have room
// for all the rows that are tested, and may be the same slice as sel.
func SelectConst[T Integer](op Op, values []T, c T, sel, out []int32) []int32 {
	lowest := T(-1) << (8*sizeOf[T]() - 1)
	highest := ^lowest
	switch {
	case op == Equal:
		return selectRange(values, c, c, sel, out)
	case op == NotEqual:
		return selectRange(values, c+1, c-1, sel, out)
	case op == Less && c > lowest:
		return selectRange(values, lowest, c-1, sel, out)
	case op == LessEqual:
		return selectRange(values, lowest, c, sel, out)
	case op == Greater && c < highest:
		return selectRange(values, c+1, highest, sel, out)
	case op == GreaterEqual:
		return selectRange(values, c, highest, sel, out)
	}
	return out[:0]
}

// SelectBetween returns the rows of sel for which lo <= values[row] <= hi. It writes them to out, as SelectConst does.
func SelectBetween[T Integer](values []T, lo, hi T, sel, out []int32) []int32 {
	if lo > hi {
		return out[:0]
	}
	return selectRange(values, lo, hi, sel, out)
}

// selectRange selects the values from lo up to hi. If hi is less than lo the range wraps around, so "not equal to c" is
// the range from c+1 to c-1. The test is one unsigned comparison, and can express every Op.
func selectRange[T Integer](values []T, lo, hi T, sel, out []int32) []int32 {
	span := uint64(hi - lo)
	if sel == nil {
		out = out[:len(values)]
		done, n := selectRangeBlocks(level, sizeOf[T](), len(out),
			start(values, len(out)), start(out, len(out)), int64(lo), int64(span))
		for row := done; row < len(values); row++ {
			out[n] = int32(row)
			n += int64(vector.Bit(uint64(values[row]-lo) <= span))
		}
		return out[:n]
	}
	out = out[:len(sel)]
	if len(sel) == 0 {
		return out
	}
	_, _ = values[sel[0]], values[sel[len(sel)-1]] // The kernel checks no bounds, so check both ends here.
	done, n := selectRangeAtBlocks(level, sizeOf[T](), len(sel),
		start(values, 0), start(sel, 0), start(out, 0), int64(lo), int64(span))
	for _, row := range sel[done:] {
		out[n] = row
		n += int64(vector.Bit(uint64(values[row]-lo) <= span))
	}
	return out[:n]
}

// SelectColumns returns the rows of sel for which "a[row] op b[row]" holds. It writes them to out, as SelectConst does.
func SelectColumns[T Integer](op Op, a, b []T, sel, out []int32) []int32 {
	if op == Greater || op == LessEqual {
		op, a, b = op.Swapped(), b[:len(a)], a
	}
	equal, flip := op == Equal || op == NotEqual, vector.Bit(op == NotEqual || op == GreaterEqual)
	out = out[:vector.Rows{N: len(a), Sel: sel}.Count()]
	n := 0
	if sel == nil {
		done, count := selectColumnsBlocks(level, sizeOf[T](), len(a),
			start(a, 0), start(b, len(a)), start(out, 0), vector.Bit(equal), flip)
		sel, n = vector.Iota(len(a))[done:], int(count)
	}
	if equal {
		for _, row := range sel {
			out[n] = row
			n += vector.Bit(a[row] == b[row]) ^ flip
		}
	} else {
		for _, row := range sel {
			out[n] = row
			n += vector.Bit(a[row] < b[row]) ^ flip
		}
	}
	return out[:n]
}

// SelectBools returns the rows of sel for which values[row] == want. It writes them to out, as SelectConst does.
func SelectBools(values []bool, want bool, sel, out []int32) []int32 {
	bytes, flip := memory.Cast[byte](values), vector.Bit(!want)
	out = out[:vector.Rows{N: len(values), Sel: sel}.Count()]
	n := 0
	if sel == nil {
		done, count := selectBoolsBlocks(level, 1, len(values), start(values, 0), start(out, 0), 1-flip)
		sel, n = vector.Iota(len(values))[done:], int(count)
	} else if safe := len(sel) - 3; safe > 0 {
		_, _ = values[sel[0]], values[sel[safe-1]+3] // The kernel reads three more bytes at each position.
		done, count := selectBoolsAtBlocks(level, 1, safe, start(values, 0), start(sel, 0), start(out, 0), 1-flip)
		sel, n = sel[done:], int(count)
	}
	for _, row := range sel {
		out[n] = row
		n += vector.Bit(bytes[row] != 0) ^ flip
	}
	return out[:n]
}
