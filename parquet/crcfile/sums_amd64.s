//go:build !purego

#include "textflag.h"

// WEIGH multiplies the four words at an offset in the chunk by their weights, and XORs the products into Y0 and Y1.
#define WEIGH(offset) \
	VMOVDQU    offset(SI), Y2; \
	VMOVDQU    offset(BX), Y3; \
	VPCLMULQDQ $0x00, Y3, Y2, Y4; \
	VPCLMULQDQ $0x11, Y3, Y2, Y5; \
	VPXOR      Y4, Y0, Y0; \
	VPXOR      Y5, Y1, Y1

// func sumUsualChunks(sums []uint32, data []byte, weights *[64]uint64, ofZeros uint32)
TEXT ·sumUsualChunks(SB), NOSPLIT, $0-60
	MOVQ  sums_base+0(FP), DI
	MOVQ  sums_len+8(FP), CX
	MOVQ  data_base+24(FP), SI
	MOVQ  weights+48(FP), BX
	MOVL  ofZeros+56(FP), DX
	TESTQ CX, CX
	JZ    done

	// X7 holds the CRC's polynomial, and X6 the quotient of x^95 divided by that polynomial.
	MOVQ  $0xb4e5b025f7011641, AX
	VMOVQ AX, X6
	MOVQ  $0x1db710641, AX
	VMOVQ AX, X7

chunk:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	WEIGH(0); WEIGH(32); WEIGH(64); WEIGH(96)
	WEIGH(128); WEIGH(160); WEIGH(192); WEIGH(224)
	WEIGH(256); WEIGH(288); WEIGH(320); WEIGH(352)
	WEIGH(384); WEIGH(416); WEIGH(448); WEIGH(480)
	VPXOR        Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPXOR        X1, X0, X0

	// Barrett reduction of the 96-bit sum leaves its remainder, modulo the polynomial, in the last 32 bits.
	VPCLMULQDQ $0x00, X6, X0, X1
	VPCLMULQDQ $0x00, X7, X1, X1
	VPXOR      X1, X0, X0
	VPEXTRD    $2, X0, AX
	XORL       DX, AX
	MOVL       AX, (DI)

	ADDQ $512, SI
	ADDQ $4, DI
	DECQ CX
	JNZ  chunk
	VZEROUPPER

done:
	RET
