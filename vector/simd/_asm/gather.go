package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// gathers emits the kernel of simd.Gather, which looks up dictionary entries by index. It stops at the first register
// of indices in which one exceeds the parameter last, the greatest valid index. Only that check uses SIMD, because
// scalar loads are faster than the gather instructions: 0.26 ns for 8 bytes, where VPGATHERDQ takes 0.38 with AVX2 and
// 0.30 with AVX-512.
func gathers() {
	kernel("gatherBlocks", "out, dict, indices *byte, last int", "", []int{avx2}, []int{4, 8, 16}, func(v variant) {
		ints := v.sized(4)
		out, dict, indices := param("out"), param("dict"), param("indices")
		signs := ints.signBits()
		last := v.xor(ints.broadcast(param("last")), signs)
		v.loop(ints.lanes(), func(stop LabelRef) {
			beyond := ints.greater(v.xor(v.load(ints.at(indices)), signs), last)
			TESTQ(beyond, beyond)
			JNZ(stop)
			for i := range ints.lanes() {
				index := GP64()
				MOVL(ints.at(indices).Offset(4*i), index.As32())
				from := Mem{Base: dict, Index: index, Scale: uint8(min(v.size, 8))}
				to := Mem{Base: out, Disp: i * v.size}
				switch v.size {
				case 4:
					MOVL(from, index.As32())
					MOVL(index.As32(), to)
				case 8:
					MOVQ(from, index)
					MOVQ(index, to)
				default:
					x := XMM()
					ADDQ(index, index)
					VMOVDQU(from, x)
					VMOVDQU(x, to)
				}
			}
			ADDQ(U32(ints.lanes()*v.size), out)
		})
	})
}

func prefetches() {
	prefetch := func(name string, size int) {
		function(name, "(n int, table *byte, stride int, words *byte)", "")
		table, stride, words, v := param("table"), param("stride"), param("words"), variant{size: size, row: zero()}
		v.loop(1, func(LabelRef) {
			word := GP64()
			if size == 4 {
				MOVL(v.at(words), word.As32())
			} else {
				MOVQ(v.at(words), word)
			}
			IMULQ(stride, word)
			PREFETCHT0(Mem{Base: table, Index: word, Scale: 1})
		})
		RET()
	}
	prefetch("prefetch32", 4)
	prefetch("prefetch64", 8)
}
