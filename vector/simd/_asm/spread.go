package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// spreads emits the kernel of simd.Spread, which stops when less than a register of values is left. AVX2 can only
// permute 32-bit lanes, so it moves a 64-bit value as two lanes.
func spreads() {
	expansion := GLOBL("expansion", RODATA|NOPTR) // For each mask of eight lanes, how many are set before each.
	for mask := range 256 {
		var lanes, before uint64
		for i := range 8 {
			lanes |= before << (8 * i)
			before += uint64(mask >> i & 1)
		}
		DATA(8*mask, U64(lanes))
	}
	kernel("spreadBlocks", "values, nulls *byte, first int", "next int64", both, integers, func(v variant) {
		values, nulls, next, last, table := param("values"), param("nulls"), param("first"), param("n"), GP64()
		none := v.constant(0)
		SUBQ(Imm(uint64(v.lanes())), last)
		LEAQ(expansion, table)
		v.loop(v.lanes(), func(stop LabelRef) {
			CMPQ(next, last)
			JGT(stop)
			flags := v.do(v.bySize(VPMOVZXBD, VPMOVZXBQ), v.sized(1).at(nulls))
			dense, mask := v.load(Mem{Base: values, Index: next, Scale: uint8(v.size)}), GP64()
			if v.zmm {
				k, spread := K(), v.reg()
				v.bySize(VPCMPEQD, VPCMPEQQ)(none, flags, k)
				v.bySize(ternary(VPEXPANDD_Z), ternary(VPEXPANDQ_Z))(dense, k, spread)
				v.move(spread, v.at(values))
				KMOVW(k, mask.As32())
				POPCNTQ(mask, mask)
			} else {
				present := v.do(v.bySize(VPCMPEQD, VPCMPEQQ), none, flags)
				VMOVMSKPS(present, mask.As32())
				order := v.do(VPMOVZXBD, Mem{Base: table, Index: mask, Scale: 8})
				v.move(v.and(v.do(VPERMD, dense, order), present), v.at(values))
				POPCNTQ(mask, mask)
				SHRQ(Imm(uint64(v.size/8)), mask)
			}
			ADDQ(mask, next)
		})
		Store(next, Return("next"))
	})
}
