//go:build !purego

#include "textflag.h"

// MARGIN is more than the loop reads or writes for one element, including the excess of its fixed-size moves.
#define MARGIN 128

// Registers:
//
//	SI   address of the tag     R8   last safe value of SI    AX  the tag
//	DI   address to write to    R9   last safe value of DI    CX  the element's length
//	R10  start of dst           R11  the table "elements"     DX  a copy's offset

// func decodeAVX2(dst, src []byte, d, s int) (nextD, nextS int)
TEXT ·decodeAVX2(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), R10
	MOVQ dst_len+8(FP), R9
	LEAQ -MARGIN(R10)(R9*1), R9
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R8
	LEAQ -MARGIN(SI)(R8*1), R8
	ADDQ s+56(FP), SI
	MOVQ d+48(FP), DI
	ADDQ R10, DI
	LEAQ ·elements(SB), R11
	PCALIGN $64

next:
	CMPQ    SI, R8
	JGT     done
	CMPQ    DI, R9
	JGT     done
	MOVBLZX (SI), AX

	// Each iteration waits for the previous one only to learn the address of its tag. So that address is
	// computed with arithmetic, which is faster than a load from the table.
	MOVL    AX, R12
	SHRL    $2, R12
	LEAQ    2(SI), R13
	MOVL    AX, BX
	ANDL    $3, BX
	LEAQ    1(SI), R14
	CMOVQNE BX, R12
	CMOVQNE R14, R13

	MOVWLZX 1(SI), DX
	ANDW    0(R11)(AX*8), DX
	ADDW    2(R11)(AX*8), DX
	MOVWLZX 4(R11)(AX*8), CX
	CMPW    DX, 6(R11)(AX*8)
	JCS     uncommon
	MOVQ    DI, R15
	SUBQ    DX, R15
	CMPQ    R15, R10
	JLT     done
	TESTL   BX, BX
	CMOVQEQ R14, R15
	VMOVDQU (R15), Y0
	VMOVDQU Y0, (DI)

advance:
	LEAQ (R13)(R12*1), SI
	ADDQ CX, DI
	JMP  next

uncommon:
	CMPL BX, $1
	JEQ  copy
	JCS  literal
	CMPL BX, $3
	JEQ  done
	MOVWLZX 1(SI), DX

copy:
	MOVQ  DI, R15
	SUBQ  DX, R15
	CMPQ  R15, R10
	JLT   done
	CMPL  DX, $16
	JCC   chunks
	TESTL DX, DX
	JEQ   done

	LEAQ    ·strides(SB), BX
	MOVBLZX (BX)(DX*1), BX
	LEAQ    ·patterns(SB), AX
	SHLL    $4, DX
	VMOVDQU (R15), X0
	VPSHUFB (AX)(DX*1), X0, X0
	XORL    AX, AX

repeat:
	VMOVDQU X0, (DI)(AX*1)
	ADDL    BX, AX
	VMOVDQU X0, (DI)(AX*1)
	ADDL    BX, AX
	VMOVDQU X0, (DI)(AX*1)
	ADDL    BX, AX
	VMOVDQU X0, (DI)(AX*1)
	ADDL    BX, AX
	CMPL    AX, CX
	JCS     repeat
	JMP     advance

literal:
	CMPL CX, $60
	JHI  done
	MOVQ R14, R15

chunks:
	VMOVDQU (R15), X0
	VMOVDQU X0, (DI)
	VMOVDQU 16(R15), X0
	VMOVDQU X0, 16(DI)
	VMOVDQU 32(R15), X0
	VMOVDQU X0, 32(DI)
	VMOVDQU 48(R15), X0
	VMOVDQU X0, 48(DI)
	JMP     advance

done:
	VZEROUPPER
	SUBQ R10, DI
	MOVQ DI, nextD+64(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, nextS+72(FP)
	RET
