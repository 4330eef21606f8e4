package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func packing() {
	kernel("unpackBlocks", "out, packed *byte, width int", "", both, []int{4}, unpack)
	kernel("packBlocks", "packed, values *byte, width int", "", []int{avx2}, []int{4}, pack)
	kernel("widenBlocks", "out, offsets *byte, base int64", "", both, []int{8}, func(v variant) {
		out, offsets, base := param("out"), param("offsets"), v.broadcast(param("base"))
		v.loop(v.lanes(), func(LabelRef) { v.move(v.add(v.do(VPMOVZXDQ, v.sized(4).at(offsets)), base), v.at(out)) })
	})
	kernel("narrowBlocks", "offsets, values *byte, base int64, shift int", "", both, []int{8}, func(v variant) {
		offsets, values := param("offsets"), param("values")
		base, shift, order := v.broadcast(param("base")), v.broadcast(param("shift")), v.load(paired[v.zmm])
		part := func(at int) vec { return v.shrBy(v.sub(v.load(v.at(values).Offset(at)), base), shift) }
		v.loop(2*v.lanes(), func(LabelRef) { v.move(v.evens(part(0), part(v.bytes()), order), v.sized(4).at(offsets)) })
	})
}

// unpack emits the loop of the kernel unpackBlocks, which decodes bit-packed integers. It loads a register of packed
// bytes, moves to each lane the two 32-bit words that the lane's value may span, and shifts the value out of them.
func unpack(v variant) {
	out, packed, step := param("out"), param("packed"), param("width")
	width, one := v.broadcast(step), v.constant(1)
	if v.zmm {
		ADDQ(step, step)
	}
	bit := v.mul(v.load(ascending), width)
	word, right := v.shr(bit, 5), v.and(bit, v.constant(31))
	nextWord, left, mask := v.add(word, one), v.sub(v.constant(32), right), v.sub(v.shlBy(one, width), one)
	v.loop(v.lanes(), func(LabelRef) {
		x := v.load(Mem{Base: packed})
		low, high := v.shrBy(v.do(VPERMD, x, word), right), v.shlBy(v.do(VPERMD, x, nextWord), left)
		v.move(v.and(v.or(low, high), mask), v.at(out))
		ADDQ(step, packed)
	})
}

// pack emits the loop of the kernel packBlocks, which bit-packs eight values at a time. It joins them into pairs, joins
// the pairs into two groups of four, and stores one group after the other. If the width is odd, the first group ends in
// the middle of a byte, and the second group starts in that byte.
func pack(v variant) {
	q := v.sized(8)
	packed, values, step, middle := param("packed"), param("values"), param("width"), param("width")
	SHRQ(Imm(1), middle)
	width, ones, sixtyFour := q.broadcast(step), q.constant(1<<64-1), q.constant(64)
	lowHalves, lowWords := q.shr(ones, 32), v.do(ternary(VPSRLDQ), Imm(8), ones)
	pairBits, nibble := q.add(width, width), q.shr(q.shl(width, 63), 61)
	pairRest, nibbleRest := q.sub(sixtyFour, pairBits), q.sub(sixtyFour, nibble)
	// shared is the VPSHUFB control that extracts the byte in which the first four packed values end and the next four
	// begin. A control byte with its top bit set gives zero, so nothing is extracted for an even width.
	control, index := GP64(), GP64()
	MOVQ(I32(-1), control)
	LEAQ(Mem{Base: middle, Disp: -256}, index)
	TESTQ(U32(1), step)
	CMOVQNE(index, control)
	shared := XMM()
	VPINSRQ(Imm(0), control, ones.AsX(), shared)
	v.loop(8, func(LabelRef) {
		x := v.load(v.at(values))
		pairs := v.or(v.and(x, lowHalves), q.shlBy(q.shr(x, 32), width))
		first := v.and(pairs, lowWords)
		joined := v.or(first, q.shlBy(v.do(ternary(VPSRLDQ), Imm(8), pairs), pairBits))
		fours := v.or(joined, q.shrBy(v.xor(pairs, first), pairRest))
		shifted := v.or(q.shlBy(fours, nibble), q.shrBy(v.do(ternary(VPSLLDQ), Imm(8), fours), nibbleRest))
		second, carried := XMM(), XMM()
		VEXTRACTI128(Imm(1), shifted, second)
		VPSHUFB(shared, fours.AsX(), carried)
		VPOR(carried, second, second)
		VMOVDQU(fours.AsX(), Mem{Base: packed})
		VMOVDQU(second, Mem{Base: packed, Index: middle, Scale: 1})
		ADDQ(step, packed)
	})
}
