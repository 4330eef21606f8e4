package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	vec         = reg.VecVirtual
	instruction = func(...Op)
)

// variant emits code for one register width and lane size. Its operations return new registers.
type variant struct {
	zmm  bool
	size int
	// row is the register in which the generated code counts the rows that it has finished.
	row reg.GPVirtual
}

// These are tables of constants. ascending holds the int32s from 0 to 15. compaction holds, for each 8-bit mask, the
// numbers of the lanes that are set. paired holds the permutation that puts lanes back in order after VSHUFPS has
// interleaved two registers. It has one permutation for 512-bit registers (the key true) and one for 256-bit registers.
var ascending, compaction Mem
var paired = map[bool]Mem{}

func tables() {
	ascending = GLOBL("ascending", RODATA|NOPTR)
	for i := range 16 {
		DATA(4*i, U32(i))
	}
	compaction = GLOBL("compaction", RODATA|NOPTR)
	for mask := range 256 {
		var lanes uint64
		for rest, i := uint(mask), 0; rest != 0; rest, i = rest&(rest-1), i+1 {
			lanes |= uint64(bits.TrailingZeros(rest)) << (8 * i)
		}
		DATA(8*mask, U64(lanes))
	}
	for i, name := range []string{"paired8", "paired16"} {
		half := 4 << i
		paired[i == 1] = GLOBL(name, RODATA|NOPTR)
		for lane := range 2 * half {
			DATA(4*lane, U32(lane%half/2*4+lane/half*2+lane%2))
		}
	}
}

func (v variant) bytes() int {
	if v.zmm {
		return 64
	}
	return 32
}

func (v variant) lanes() int { return v.bytes() / v.size }

func (v variant) sized(size int) variant {
	v.size = size
	return v
}

func (v variant) reg() vec {
	if v.zmm {
		return ZMM()
	}
	return YMM()
}

// half returns a register of half the width.
func (v variant) half() vec {
	if v.zmm {
		return YMM()
	}
	return XMM()
}

// loop emits a loop that runs body on each whole block of rows, the fixed number that one iteration handles. The body
// may jump to the label stop, which ends the loop and does not count the current block as done.
func (v variant) loop(rows int, body func(stop LabelRef)) {
	top, stop, end := newLabel(), newLabel(), param("n")
	ANDQ(I32(-rows), end)
	JZ(stop)
	Label(string(top))
	body(stop)
	ADDQ(Imm(uint64(rows)), v.row)
	CMPQ(v.row, end)
	JLT(top)
	Label(string(stop))
}

// at returns the memory operand for the current row of the array at base.
func (v variant) at(base reg.Register) Mem {
	return Mem{Base: base, Index: v.row, Scale: uint8(v.size)}
}

// do emits an instruction on the given sources, and returns the new register that it allocates for the result.
func (v variant) do(emit instruction, sources ...Op) vec {
	r := v.reg()
	emit(append(sources, r)...)
	return r
}

func (v variant) bySize(dword, qword instruction) instruction {
	if v.size == 4 {
		return dword
	}
	return qword
}

func (v variant) move(from, to Op) {
	if v.zmm {
		VMOVDQU64(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

func (v variant) load(from Op) vec {
	r := v.reg()
	v.move(from, r)
	return r
}

func (v variant) broadcast(from reg.Register) vec {
	x := XMM()
	VMOVQ(from, x)
	return v.do(v.bySize(VPBROADCASTD, VPBROADCASTQ), x)
}

func (v variant) constant(value uint64) vec {
	r := GP64()
	MOVQ(U64(value), r)
	return v.broadcast(r)
}

func (v variant) signBits() vec { return v.constant(1 << (8*v.size - 1)) }

// operand returns a function that emits the load of a parameter's current rows. The parameter points to a column or, if
// constant is set, to one value for all lanes.
func (v variant) operand(name string, constant bool) func() vec {
	base := param(name)
	if constant {
		c := v.do(v.bySize(VPBROADCASTD, VPBROADCASTQ), Mem{Base: base})
		return func() vec { return c }
	}
	return func() vec { return v.load(v.at(base)) }
}

// The logical operations use the floating-point instructions, which have the same names in AVX2 and AVX-512.
func (v variant) and(a, b vec) vec { return v.do(VANDPS, b, a) }
func (v variant) or(a, b vec) vec  { return v.do(VORPS, b, a) }
func (v variant) xor(a, b vec) vec { return v.do(VXORPS, b, a) }
func (v variant) add(a, b vec) vec { return v.do(v.bySize(VPADDD, VPADDQ), b, a) }
func (v variant) sub(a, b vec) vec { return v.do(v.bySize(VPSUBD, VPSUBQ), b, a) }

func (v variant) shl(a vec, n uint64) vec { return v.do(v.bySize(VPSLLD, VPSLLQ), Imm(n), a) }
func (v variant) shr(a vec, n uint64) vec { return v.do(v.bySize(VPSRLD, VPSRLQ), Imm(n), a) }

// shlBy and shrBy shift each lane by its own count. A count of the lane's width or more gives zero.
func (v variant) shlBy(a, n vec) vec { return v.do(v.bySize(VPSLLVD, VPSLLVQ), n, a) }
func (v variant) shrBy(a, n vec) vec { return v.do(v.bySize(VPSRLVD, VPSRLVQ), n, a) }

// mul keeps the low half of each product.
func (v variant) mul(a, b vec) vec {
	if v.size == 4 || v.zmm {
		return v.do(v.bySize(VPMULLD, VPMULLQ), b, a)
	}
	cross := v.add(v.do(VPMULUDQ, v.shr(a, 32), b), v.do(VPMULUDQ, v.shr(b, 32), a))
	return v.add(v.do(VPMULUDQ, a, b), v.shl(cross, 32))
}

// greater and equal emit a comparison of two vector registers, and return a bit mask with one bit for each lane.
func (v variant) greater(a, b vec) reg.GPVirtual {
	return v.compare(v.bySize(VPCMPGTD, VPCMPGTQ), a, b)
}
func (v variant) equal(a, b vec) reg.GPVirtual { return v.compare(v.bySize(VPCMPEQD, VPCMPEQQ), a, b) }

func (v variant) compare(emit instruction, a, b vec) reg.GPVirtual {
	mask := GP64()
	switch {
	case v.zmm:
		k := K()
		emit(b, a, k)
		KMOVW(k, mask.As32())
	case v.size == 4:
		VMOVMSKPS(v.do(emit, b, a), mask.As32())
	default:
		VMOVMSKPD(v.do(emit, b, a), mask.As32())
	}
	return mask
}

// gather emits code that loads base[i] into a lane for each int32 index i at the address indices.
func (v variant) gather(base reg.Register, indices Mem) vec {
	index := v.reg()
	if v.size == 4 {
		v.move(indices, index)
	} else {
		index = v.half()
		VMOVDQU(indices, index)
	}
	return v.gatherAt(base, index, v.bySize(ternary(VPGATHERDD), ternary(VPGATHERDQ)))
}

func (v variant) gatherAt(base reg.Register, index vec, emit instruction) vec {
	from, r := Mem{Base: base, Index: index, Scale: uint8(v.size)}, v.reg()
	VXORPS(r, r, r)
	if v.zmm {
		all := K()
		KXNORW(reg.K0, reg.K0, all)
		emit(from, all, r)
	} else {
		all := v.reg()
		VPCMPEQD(r, r, all)
		emit(all, from, r)
	}
	return r
}

// halves splits two registers of 64-bit lanes into their low and their high 32 bits, in order.
func (v variant) halves(first, second, order vec) (low, high vec) {
	return v.evens(first, second, order), v.do(VPERMD, v.do(VSHUFPS, Imm(0xdd), second, first), order)
}

func (v variant) evens(first, second, order vec) vec {
	return v.do(VPERMD, v.do(VSHUFPS, Imm(0x88), second, first), order)
}

// reduce emits code that folds all the lanes of the register a into one value with combine, and stores that value in
// the kernel's return value called result.
func (v variant) reduce(a vec, combine func(a, b vec) vec, result string) {
	if v.zmm {
		a = combine(a, v.do(VSHUFI64X2, Imm(0x4e), a, a))
	}
	a = combine(a, v.do(VPERMQ, Imm(0x4e), a))
	a = combine(a, v.do(VPSHUFD, Imm(0x4e), a))
	if v.size == 4 {
		a = combine(a, v.do(VPSHUFD, Imm(0xb1), a))
	}
	r := GP64()
	VMOVQ(a.AsX(), r)
	Store(r, Return(result))
}

// ternary wraps the emitter of an instruction that takes exactly three operands, because it has no form with an AVX-512
// mask, so that it has the variadic type instruction.
func ternary(emit func(a, b, c Op)) instruction {
	return func(ops ...Op) { emit(ops[0], ops[1], ops[2]) }
}
