//go:build !purego

#include "textflag.h"

// decodeGroups works on CHUNK bytes of input at a time, in two passes.
//
// The first pass finds the elements. It reads every byte of a 16-byte window as if it were a tag, which gives the
// position of the tag after it. Pointer doubling then gives the tags 2, 4 and 8 elements on. Positions carry a bias of
// 0x70, so that one past the window has its top bit set, and VPSHUFB makes it zero. For each element the pass writes a
// record of 4 bytes: its tag, the two bytes that follow, and its position in the chunk.
//
// The second pass takes 8 records at a time, works out where each element's bytes come from and go to, and moves them.
// The first pass has copied the chunk to the end of dst, which is yet to be written, so that literals and copies both
// read from an offset in dst.
#define CHUNK 256

// STAGED covers a chunk, and the longest literal that can start in it.
#define STAGED 352

// The stack frame holds the records, and then the offsets in dst of one group's sources, starts and ends.
#define FROM 576
#define TO 608
#define END 640

// One element in 16 of a chunk may need more than one move. With more of them, decodeAVX2 is the faster.
#define ALLOWANCE 672

// These are the offsets of the fields of the table "vectors".
#define THREE 0
#define LITERAL_BITS 32
#define TAG_SIZES 64
#define WINDOW 96
#define BIAS 128
#define SIXTEEN 160
#define SKIP1 192
#define SKIP2 224
#define SKIP4 256
#define UNBIAS 288
#define THIRTY_TWO 320
#define LENGTH_BITS 352
#define LENGTH_BASE 384
#define OFFSET_BITS 416
#define HIGH_BITS 448
#define IS_LITERAL 480
#define LAST_LANE 512
#define MOVE_SIZE 544
#define ASCENDING 576
#define TOP_BYTES 608

// DOUBLE sets twice[i] to once[once[i]], or to once[i] if that is past the window.
#define DOUBLE(once, twice) \
	VPSHUFB once, once, twice \
	VPMAXUB once, twice, twice

// FOLLOW advances the lanes of Y6 by the table next, except those that skip masks.
#define FOLLOW(next, skip) \
	VPOR    skip(R15), Y6, Y7 \
	VPSHUFB Y7, next, Y7      \
	VPMAXUB Y7, Y6, Y6

// LEAVE sets each half of Y5 to the first tag of the next window, given the first tag of its own in Y15.
#define LEAVE \
	VPSHUFB Y15, Y4, Y5 \
	VPMAXUB Y15, Y5, Y5 \
	VPSUBB  SIXTEEN(R15), Y5, Y5

#define MOVE(i) \
	MOVL    (FROM+4*i)(SP), AX \
	MOVL    (TO+4*i)(SP), DX   \
	VMOVDQU (R10)(AX*1), X0    \
	VMOVDQU X0, (R10)(DX*1)

// Registers:
//
//	SI   address of the chunk    R8   last safe value of SI     R12  end of the records
//	DI   bytes written           R9   last safe value of DI     R13  the next record
//	R10  start of dst            R11  the chunk's copy in dst   R15  the table "vectors"

// func decodeGroups(dst, src []byte, d, s int) (nextD, nextS int)
TEXT ·decodeGroups(SB), 0, $680-80
	MOVQ dst_base+0(FP), R10
	MOVQ dst_len+8(FP), R9
	LEAQ -STAGED(R10)(R9*1), R11
	SUBQ $(STAGED+64), R9
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R8
	LEAQ -STAGED(SI)(R8*1), R8
	ADDQ s+56(FP), SI
	MOVQ d+48(FP), DI
	LEAQ ·vectors(SB), R15

chunk:
	CMPQ    SI, R8
	JGT     done
	CMPQ    DI, R9
	JGT     done
	VMOVDQU CHUNK(SI), Y0
	VMOVDQU (CHUNK+32)(SI), Y1
	VMOVDQU (CHUNK+64)(SI), Y2
	VMOVDQU Y0, CHUNK(R11)
	VMOVDQU Y1, (CHUNK+32)(R11)
	VMOVDQU Y2, (CHUNK+64)(R11)
	VMOVDQU BIAS(R15), Y15
	VMOVDQU UNBIAS(R15), Y14
	VMOVDQU LITERAL_BITS(R15), Y13
	VMOVDQU TAG_SIZES(R15), Y12
	XORL    CX, CX
	MOVQ    SP, R12

windows:
	VMOVDQU (SI)(CX*1), Y0
	VMOVDQU Y0, (R11)(CX*1)
	VPAND   THREE(R15), Y0, Y1
	VPSHUFB Y1, Y13, Y2
	VPSHUFB Y1, Y12, Y1
	VPSRLW  $2, Y0, Y3
	VPAND   Y3, Y2, Y2
	VPADDB  WINDOW(R15), Y1, Y1
	VPADDB  Y2, Y1, Y1
	DOUBLE(Y1, Y2)
	DOUBLE(Y2, Y3)
	DOUBLE(Y3, Y4)

	// Lane i of each half of Y6 becomes the position of that window's element i.
	LEAVE
	VINSERTI128 $1, X5, Y15, Y15
	LEAVE
	VMOVDQA     Y15, Y6
	VPERM2I128  $0x11, Y5, Y5, Y15
	FOLLOW(Y1, SKIP1)
	FOLLOW(Y2, SKIP2)
	FOLLOW(Y3, SKIP4)

	VMOVDQU    1(SI)(CX*1), Y1
	VMOVDQU    2(SI)(CX*1), Y2
	VPSHUFB    Y6, Y0, Y0
	VPSHUFB    Y6, Y1, Y1
	VPSHUFB    Y6, Y2, Y2
	VPADDB     Y14, Y6, Y3
	VPUNPCKLBW Y1, Y0, Y0
	VPUNPCKLBW Y3, Y2, Y2
	VPUNPCKHWD Y2, Y0, Y1
	VPUNPCKLWD Y2, Y0, Y0

	VPMOVMSKB    Y6, AX
	NOTL         AX
	MOVBLZX      AX, BX
	POPCNTL      BX, BX
	ANDL         $0xff0000, AX
	POPCNTL      AX, AX
	VMOVDQU      X0, (R12)
	VMOVDQU      X1, 16(R12)
	LEAQ         (R12)(BX*4), R12
	VEXTRACTI128 $1, Y0, (R12)
	VEXTRACTI128 $1, Y1, 16(R12)
	LEAQ         (R12)(AX*4), R12
	VPADDB       THIRTY_TWO(R15), Y14, Y14
	ADDL         $32, CX
	CMPL         CX, $CHUNK
	JCS          windows

	// At least one record is left over, and the next chunk starts at its element.
	MOVQ         SP, R13
	SUBQ         $32, R12
	CMPQ         R13, R12
	JGE          done
	MOVQ         R12, AX
	SUBQ         R13, AX
	SHRQ         $6, AX
	MOVQ         AX, ALLOWANCE(SP)
	VMOVDQU      LENGTH_BITS(R15), Y7
	VMOVDQU      LENGTH_BASE(R15), Y8
	VMOVDQU      OFFSET_BITS(R15), Y9
	VMOVDQU      HIGH_BITS(R15), Y10
	VMOVDQU      IS_LITERAL(R15), Y11
	VMOVDQU      LAST_LANE(R15), Y12
	LEAQ         65(R9), AX
	VMOVD        AX, X13
	VPBROADCASTD X13, Y13
	VMOVD        R9, X14
	VPBROADCASTD X14, Y14

resume:
	VMOVD        DI, X15
	VPBROADCASTD X15, Y15

group:
	// Y13 is the offset of the chunk's second byte in dst, Y14 is R9, and Y15 stands in for DI.
	CMPQ      R13, R12
	JGE       finished
	VMOVDQU   (R13), Y0
	VPSLLD    $8, Y0, Y1
	VPCMPEQD  ASCENDING(R15), Y1, Y1
	VMOVMSKPS Y1, R14
	CMPL      R14, $0x55
	JEQ       ascending

general:
	// Y1 becomes the lengths, and Y2 the offsets of the copies. VPERMILPS looks a value up by an element's kind.
	VPSRLD    $2, Y0, Y1
	VPERMILPS Y0, Y7, Y3
	VPAND     Y3, Y1, Y1
	VPERMILPS Y0, Y8, Y3
	VPADDD    Y3, Y1, Y1
	VPSRLD    $8, Y0, Y2
	VPERMILPS Y0, Y9, Y3
	VPAND     Y3, Y2, Y2
	VPSLLD    $3, Y0, Y4
	VPERMILPS Y0, Y10, Y3
	VPAND     Y3, Y4, Y4
	VPOR      Y4, Y2, Y2

	// Y3 becomes the ends, Y4 the starts, and Y5 the sources.
	VPSLLDQ    $4, Y1, Y3
	VPADDD     Y1, Y3, Y3
	VPSLLDQ    $8, Y3, Y4
	VPADDD     Y4, Y3, Y3
	VPSHUFD    $0xff, Y3, Y4
	VPERM2I128 $0x08, Y4, Y4, Y4
	VPADDD     Y4, Y3, Y3
	VPADDD     Y15, Y3, Y3
	VPERMD     Y3, Y12, Y15
	VPSUBD     Y1, Y3, Y4
	VPSUBD     Y2, Y4, Y5
	VPERMILPS  Y0, Y11, Y6
	VPSRLD     $24, Y0, Y0
	VPADDD     Y13, Y0, Y0
	VBLENDVPS  Y6, Y0, Y5, Y5
	VMOVDQU    Y5, FROM(SP)
	VMOVDQU    Y4, TO(SP)

	// One move does not suffice for an element that overlaps itself, is too long, or lies outside dst.
	VPSUBD    Y1, Y2, Y2
	VPANDN    Y2, Y6, Y2
	VPCMPGTD  MOVE_SIZE(R15), Y1, Y1
	VPCMPGTD  Y14, Y3, Y0
	VPOR      Y5, Y2, Y2
	VPOR      Y1, Y0, Y0
	VPOR      Y2, Y0, Y0
	VMOVMSKPS Y0, BX
	CMPL      R14, $0xaa
	JEQ       firstAlone
	TESTL     BX, BX
	JNE       oneByOne
	MOVE(0)
	MOVE(1)
	MOVE(2)
	MOVE(3)
	MOVE(4)
	MOVE(5)
	MOVE(6)
	MOVE(7)
	ADDQ      $32, R13
	JMP       group

ascending:
	// Each of four 64-bit integers differs from the one before it in one byte. Element by element, every copy would
	// wait for the stores before it to reach the cache.
	VMOVD        X15, DI
	LEAQ         32(DI), AX
	CMPQ         AX, R9
	JGT          general
	CMPQ         DI, $8
	JLT          general
	VPBROADCASTQ -8(R10)(DI*1), Y1
	VPSLLQ       $16, Y0, Y0
	VMOVDQU      TOP_BYTES(R15), Y2
	VPBLENDVB    Y2, Y0, Y1, Y1
	VMOVDQU      Y1, (R10)(DI*1)
	MOVQ         AX, DI
	ADDQ         $32, R13
	JMP          resume

firstAlone:
	// Such integers start at the second element.
	MOVL $4, R14
	JMP  start

oneByOne:
	MOVL $32, R14

start:
	VMOVDQU Y3, END(SP)
	XORL    CX, CX

element:
	MOVLQSX FROM(SP)(CX*1), AX
	MOVL    TO(SP)(CX*1), DI
	SHRL    $1, BX
	JCS     uncommon
	VMOVDQU (R10)(AX*1), X0
	VMOVDQU X0, (R10)(DI*1)

advance:
	ADDQ $4, R13
	ADDL $4, CX
	CMPL CX, R14
	JCS  element
	MOVL (END-4)(SP)(CX*1), DI
	JMP  resume

uncommon:
	DECQ  ALLOWANCE(SP)
	MOVL  END(SP)(CX*1), DX
	CMPQ  DX, R9
	JGT   stop
	TESTQ AX, AX
	JLT   stop
	CMPQ  AX, DI
	JEQ   stop
	JLT   copy
	SUBL  DI, DX
	CMPL  DX, $60
	JHI   stop

long:
	VMOVDQU (R10)(AX*1), X0
	VMOVDQU X0, (R10)(DI*1)
	VMOVDQU 16(R10)(AX*1), X0
	VMOVDQU X0, 16(R10)(DI*1)
	VMOVDQU 32(R10)(AX*1), X0
	VMOVDQU X0, 32(R10)(DI*1)
	VMOVDQU 48(R10)(AX*1), X0
	VMOVDQU X0, 48(R10)(DI*1)
	JMP     advance

copy:
	MOVL    DI, DX
	SUBL    AX, DX
	CMPL    DX, $16
	JCC     long
	VMOVDQU (R10)(AX*1), X0
	LEAQ    ·strides(SB), AX
	MOVBLZX (AX)(DX*1), AX
	SHLL    $4, DX
	VMOVQ   AX, X1
	LEAQ    ·patterns(SB), AX
	VPSHUFB (AX)(DX*1), X0, X0
	VMOVQ   X1, AX

repeat:
	VMOVDQU X0, (R10)(DI*1)
	ADDL    AX, DI
	VMOVDQU X0, (R10)(DI*1)
	ADDL    AX, DI
	CMPL    DI, END(SP)(CX*1)
	JCS     repeat
	JMP     advance

finished:
	VMOVD   X15, DI
	MOVBLZX 3(R13), AX
	ADDQ    AX, SI
	CMPQ    ALLOWANCE(SP), $0
	JGE     chunk
	JMP     done

stop:
	MOVBLZX 3(R13), AX
	ADDQ    AX, SI

done:
	VZEROUPPER
	MOVQ DI, nextD+64(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, nextS+72(FP)
	RET
