package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The shapes of a kernel's two operands: whether each is a column or a single constant. The values must match the
// constants of package simd.
const (
	columnColumn = iota
	columnConstant
	constantColumn
	shapes
)

func arithmetic() {
	// checked emits a kernel that detects overflow. step returns the result, and a register whose sign bit is set in
	// each lane that overflowed.
	checked := func(name string, shapes int, step func(v variant, x, y vec) (result, signs vec)) {
		kernel(name, "out, a, b *byte, shape int", "overflow int64", both, integers, func(v variant) {
			out, signs := param("out"), v.constant(0)
			cases("shape", shapes, func(shape int) {
				a, b := v.operand("a", shape == constantColumn), v.operand("b", shape == columnConstant)
				v.loop(v.lanes(), func(LabelRef) {
					result, overflow := step(v, a(), b())
					v.move(result, v.at(out))
					VORPS(overflow, signs, signs)
				})
			})
			Store(v.greater(v.constant(0), signs), Return("overflow"))
		})
	}
	checked("addBlocks", constantColumn, func(v variant, x, y vec) (vec, vec) {
		sum := v.add(x, y)
		return sum, v.and(v.xor(x, sum), v.xor(y, sum))
	})
	checked("subBlocks", shapes, func(v variant, x, y vec) (vec, vec) {
		difference := v.sub(x, y)
		return difference, v.and(v.xor(x, y), v.xor(x, difference))
	})

	// The multiplication kernel stops at the first register of values in which a product might overflow. It leaves the
	// remaining rows to the Go loop, which detects overflow exactly.
	kernel("mulBlocks", "out, a, b *byte, shape int", "", both, integers, func(v variant) {
		out := param("out")
		risky, multiply := productBound(v), v.mul
		if v.size == 8 && !v.zmm {
			risky, multiply = beyondInt32(v), func(x, y vec) vec { return v.do(VPMULDQ, x, y) }
		}
		cases("shape", constantColumn, func(shape int) {
			a, b := v.operand("a", false), v.operand("b", shape == columnConstant)
			v.loop(v.lanes(), func(stop LabelRef) {
				x, y := a(), b()
				mask := risky(x, y)
				TESTQ(mask, mask)
				JNZ(stop)
				v.move(multiply(x, y), v.at(out))
			})
		})
	})
}

// productBound returns a test for the lanes whose product may overflow. It multiplies in floating point, and flags a
// magnitude above 99% of the limit.
func productBound(v variant) func(x, y vec) reg.GPVirtual {
	limit := math.Float64bits(0.99 * (1 << 63))
	if v.size == 4 {
		limit = uint64(math.Float32bits(0.99 * (1 << 31)))
	}
	limits, magnitude := v.constant(limit), v.constant(1<<(8*v.size-1)-1)
	return func(x, y vec) reg.GPVirtual {
		convert := v.bySize(VCVTDQ2PS, VCVTQQ2PD)
		return v.greater(v.and(v.do(v.bySize(VMULPS, VMULPD), v.do(convert, x), v.do(convert, y)), magnitude), limits)
	}
}

// beyondInt32 returns a test for the lanes in which an operand needs more than 32 bits.
func beyondInt32(v variant) func(x, y vec) reg.GPVirtual {
	bias, none := v.constant(1<<31), v.constant(0)
	return func(x, y vec) reg.GPVirtual { return v.greater(v.shr(v.or(v.add(x, bias), v.add(y, bias)), 32), none) }
}

func reductions() {
	// The kernel returns two sums, from which simd.Sum derives the exact one. The result wrapped is the sum modulo
	// 2^64. The result high is the sum of the values' upper 32 bits, each with 2^31 added to make it unsigned.
	kernel("sumBlocks", "values *byte", "wrapped, high int64", both, integers, func(v variant) {
		values, wide := param("values"), v.sized(8)
		wrapped, high, signs := wide.constant(0), wide.constant(0), wide.signBits()
		v.loop(wide.lanes(), func(LabelRef) {
			x := v.reg()
			v.bySize(VPMOVSXDQ, VMOVUPS)(v.at(values), x)
			VPADDQ(x, wrapped, wrapped)
			VPADDQ(wide.shr(v.xor(x, signs), 32), high, high)
		})
		wide.reduce(wrapped, wide.add, "wrapped")
		wide.reduce(high, wide.add, "high")
	})
	kernel("boundsBlocks", "values *byte", "lo, hi int64", both, integers, func(v variant) {
		least := func(a, b vec) vec { return v.do(v.bySize(VPMINSD, VPMINSQ), a, b) }
		greatest := func(a, b vec) vec { return v.do(v.bySize(VPMAXSD, VPMAXSQ), a, b) }
		if v.size == 8 && !v.zmm {
			blend := func(ops ...Op) { VBLENDVPD(ops[0], ops[1], ops[2], ops[3]) }
			least = func(a, b vec) vec { return v.do(blend, v.do(VPCMPGTQ, b, a), b, a) }
			greatest = func(a, b vec) vec { return v.do(blend, v.do(VPCMPGTQ, b, a), a, b) }
		}
		values, first := param("values"), v.operand("values", true)()
		lo, hi := v.load(first), v.load(first)
		v.loop(2*v.lanes(), func(LabelRef) {
			x, y := v.load(v.at(values)), v.load(v.at(values).Offset(v.bytes()))
			v.move(least(lo, least(x, y)), lo)
			v.move(greatest(hi, greatest(x, y)), hi)
		})
		v.reduce(lo, least, "lo")
		v.reduce(hi, greatest, "hi")
	})
}
