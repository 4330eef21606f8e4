package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// byteMatches emits the kernel of Marks.Find. A row is a byte of text, and each block of 32 gives 32 bits.
func byteMatches() {
	kernel("matchBytesBlocks", "text, set, out *byte", "", []int{avx2}, []int{1}, func(v variant) {
		text, set, out := param("text"), param("set"), param("out")
		var wanted []vec
		for i := range 4 {
			wanted = append(wanted, v.do(VPBROADCASTB, Mem{Base: set, Disp: i}))
		}
		v.loop(64, func(LabelRef) {
			for half := range 2 {
				block := v.load(v.at(text).Offset(32 * half))
				found := v.do(VPCMPEQB, wanted[0], block)
				for _, c := range wanted[1:] {
					found = v.or(found, v.do(VPCMPEQB, c, block))
				}
				mask := GP32()
				VPMOVMSKB(found, mask)
				MOVL(mask, Mem{Base: out, Disp: 4 * half})
			}
			ADDQ(Imm(8), out)
		})
	})
}
