//go:build !purego

#include "textflag.h"

// One round reads 64 bytes of input, and a literal that may extend past them. It writes 16 moves of 32 bytes.
#define SRC_MARGIN 128
#define DST_MARGIN 544

// The stack frame has three arrays, with an entry for each of a round's 16 elements. FROM is the address to
// read, TO is the offset from DI to write at, and ENDS is the offset from SI of the following tag.
#define FROM 0
#define TO 128
#define ENDS 192

#define SPLAT(value, Z) MOVL $value, AX; VPBROADCASTD AX, Z
#define MASK(value, K) MOVQ $value, AX; KMOVQ AX, K

#define MOVE(i) \
	MOVQ    (FROM+8*i)(BX), AX; \
	MOVL    (TO+4*i)(BX), CX; \
	VMOVDQU (AX), Y0; \
	VMOVDQU Y0, (DI)(CX*1)

// ADD_LEFT is one step of a prefix sum: it adds to each SIMD lane of Z9 the lane that lies the given number before it.
#define ADD_LEFT(lanes) VALIGND $(16-lanes), Z31, Z9, Z1; VPADDD Z1, Z9, Z9

// func decodeAVX512(dst, src []byte, d, s int) (nextD, nextS int)
TEXT ·decodeAVX512(SB), NOSPLIT, $320-80
	MOVQ dst_base+0(FP), R10
	MOVQ dst_len+8(FP), R9
	LEAQ -DST_MARGIN(R10)(R9*1), R9
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R8
	LEAQ -SRC_MARGIN(SI)(R8*1), R8
	ADDQ s+56(FP), SI
	MOVQ d+48(FP), DI
	ADDQ R10, DI
	LEAQ 63(SP), BX
	ANDQ $-64, BX

	VPXORD    Z31, Z31, Z31
	VMOVDQU64 ·successors(SB), Z30
	SPLAT(0x03030303, Z29)
	SPLAT(0x3f3f3f3f, Z28)
	SPLAT(0x01010101, Z27)
	SPLAT(0x03020100, Z26)
	SPLAT(1, Z25)
	SPLAT(3, Z24)
	SPLAT(4, Z23)
	SPLAT(7, Z22)
	SPLAT(32, Z21)
	SPLAT(61, Z20)
	SPLAT(63, Z19)
	SPLAT(0xff, Z18)
	SPLAT(0xffff, Z17)
	SPLAT(0x700, Z16)

	// The masks K4, K5, K6 and K7 select the 32-bit lanes whose index has bit 0, 1, 2 and 3 set, respectively.
	MASK(0xf0f0f0f0f0f0f0f0, K4)
	MASK(0xff00ff00ff00ff00, K5)
	MASK(0xffff0000ffff0000, K6)
	MASK(0xffffffff00000000, K7)
	PCALIGN $64

round:
	CMPQ SI, R8
	JGT  done
	CMPQ DI, R9
	JGT  done

	// Z2: for each of the 64 input bytes, the position of the next tag, supposing that this byte is a tag.
	VMOVDQU64 (SI), Z10
	VPTESTNMB Z29, Z10, K1
	VPSRLW    $2, Z10, Z1
	VPANDD    Z28, Z1, Z1
	VPANDD    Z29, Z10, Z2
	VPADDB    Z27, Z1, K1, Z2
	VPADDB    Z30, Z2, Z2

	// Z3 to Z7: likewise the position of the tag 1, 2, 4, 8 and 16 elements later, capped at 63.
	VPMINUB Z28, Z2, Z3
	VPERMB  Z3, Z3, Z4
	VPERMB  Z4, Z4, Z5
	VPERMB  Z5, Z5, Z6
	VPERMB  Z6, Z6, Z7
	VMOVD   X7, R12
	MOVBLZX R12, R12

	// Z8: the position of each of the 16 elements, one in each 32-bit lane. Z10: the first four bytes of each element.
	VPERMB.Z Z3, Z31, K4, Z8
	VPERMB   Z4, Z8, K5, Z8
	VPERMB   Z5, Z8, K6, Z8
	VPERMB   Z6, Z8, K7, Z8
	VPADDB   Z26, Z8, Z1
	VPERMB   Z10, Z1, Z10
	VPANDD   Z18, Z8, Z8

	// Z11: each element's length. Z12: its offset, if it is a copy. K1: the mask of the elements that are copies.
	VPANDD   Z24, Z10, Z13
	VPTESTMD Z24, Z10, K1
	VPCMPEQD Z25, Z13, K2
	VPSRLD   $2, Z10, Z1
	VPANDD   Z19, Z1, Z11
	VPADDD   Z25, Z11, Z11
	VPANDD   Z22, Z1, Z1
	VPADDD   Z23, Z1, K2, Z11
	VPSRLD   $8, Z10, Z12
	VPANDD   Z18, Z12, Z14
	VPANDD   Z17, Z12, Z12
	VPSLLD   $3, Z10, Z1
	VPANDD   Z16, Z1, Z1
	VPORD    Z14, Z1, K2, Z12

	// Z9: where each element's output ends. Z14: where that output starts. Z15: where a copy's source starts.
	VMOVDQA64 Z11, Z9
	ADD_LEFT(1)
	ADD_LEFT(2)
	ADD_LEFT(4)
	ADD_LEFT(8)
	VPSUBD    Z11, Z9, Z14
	VPSUBD    Z12, Z14, Z15

	// K2: the elements that this loop cannot decode. They run past the 64 input bytes, have a 4-byte offset,
	// are longer than 32 bytes, overlap their own output, or copy from before the start of dst.
	VPCMPD       $6, Z20, Z8, K2
	VPCMPEQD     Z24, Z13, K3
	KORW         K3, K2, K2
	VPCMPD       $6, Z21, Z11, K3
	KORW         K3, K2, K2
	VPCMPD       $1, Z11, Z12, K1, K3
	KORW         K3, K2, K2
	MOVQ         R10, AX
	SUBQ         DI, AX
	VPBROADCASTD AX, Z1
	VPCMPD       $1, Z1, Z15, K1, K3
	KORW         K3, K2, K2

	VPADDD        Z25, Z8, Z1
	VMOVDQA32     Z15, K1, Z1
	VPBROADCASTQ  SI, Z3
	VPBROADCASTQ  DI, Z4
	VPBLENDMQ     Z4, Z3, K1, Z5
	KSHIFTRW      $8, K1, K1
	VPBLENDMQ     Z4, Z3, K1, Z6
	VPMOVSXDQ     Y1, Z3
	VEXTRACTI64X4 $1, Z1, Y1
	VPMOVSXDQ     Y1, Z4
	VPADDQ        Z3, Z5, Z5
	VPADDQ        Z4, Z6, Z6
	VMOVDQA64     Z5, FROM(BX)
	VMOVDQA64     Z6, (FROM+64)(BX)
	VMOVDQA64     Z14, TO(BX)

	KORTESTW K2, K2
	JNE      partial
	CMPL     R12, $63
	JEQ      partial
	MOVE(0)
	MOVE(1)
	MOVE(2)
	MOVE(3)
	MOVE(4)
	MOVE(5)
	MOVE(6)
	MOVE(7)
	MOVE(8)
	MOVE(9)
	MOVE(10)
	MOVE(11)
	MOVE(12)
	MOVE(13)
	MOVE(14)
	MOVE(15)
	VALIGND  $15, Z9, Z9, Z1
	VMOVD    X1, AX
	ADDQ     AX, DI
	ADDQ     R12, SI
	JMP      round

partial:
	// R12: the number of elements before the first one in K2, and at most 15. Only these are decoded in this round.
	KMOVW     K2, R12
	ORL       $0x8000, R12
	BSFL      R12, R12
	TESTL     R12, R12
	JEQ       done
	VPERMB    Z2, Z8, Z2
	VMOVDQA64 Z2, ENDS(BX)
	XORL      DX, DX

one:
	MOVQ    FROM(BX)(DX*8), AX
	MOVL    TO(BX)(DX*4), CX
	VMOVDQU (AX), Y0
	VMOVDQU Y0, (DI)(CX*1)
	INCL    DX
	CMPL    DX, R12
	JCS     one
	MOVBLZX (ENDS-4)(BX)(R12*4), AX
	ADDQ    AX, SI
	MOVL    TO(BX)(R12*4), AX
	ADDQ    AX, DI

	// Start another round if this one stopped only because it reached the end of its 64 input bytes.
	KMOVW    K2, AX
	VPCMPD   $6, Z20, Z8, K2
	KMOVW    K2, CX
	NOTL     CX
	ANDL     CX, AX
	JNE      done
	CMPL     R12, $6
	JCC      round

done:
	VZEROUPPER
	SUBQ R10, DI
	MOVQ DI, nextD+64(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, nextS+72(FP)
	RET
