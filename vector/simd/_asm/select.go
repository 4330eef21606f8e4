package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func selections() {
	// A value is outside the range from lo to lo+span if value - lo is greater than span as unsigned numbers. AVX2 has
	// only a signed comparison, which gives the same answer once both sign bits are flipped.
	outside := func(v variant) func(vec) reg.GPVirtual {
		lo, span := v.xor(v.broadcast(param("lo")), v.signBits()), v.xor(v.broadcast(param("span")), v.signBits())
		return func(x vec) reg.GPVirtual { return v.greater(v.sub(x, lo), span) }
	}
	always := func() reg.GPVirtual {
		r := GP64()
		MOVQ(U32(1), r)
		return r
	}
	kernel("selectRangeBlocks", "values, out *byte, lo, span int64", "count int64", both, integers, func(v variant) {
		values, test := param("values"), outside(v)
		selectLoop(v, nil, always(), func(first int) reg.GPVirtual {
			return test(v.load(v.at(values).Offset(first * v.size)))
		})
	})
	const rangeAt = "values, sel, out *byte, lo, span int64"
	kernel("selectRangeAtBlocks", rangeAt, "count int64", both, integers, func(v variant) {
		values, sel, test := param("values"), param("sel"), outside(v)
		selectLoop(v, sel, always(), func(first int) reg.GPVirtual {
			return test(v.gather(values, v.sized(4).at(sel).Offset(4*first)))
		})
	})
	const set = "words *byte, base int64, shift, last int"
	kernel("selectMembersBlocks", "values, out *byte, "+set, "count int64", both, []int{8}, func(v variant) {
		values, test := param("values"), missingFromSet(v)
		selectLoop(v, nil, always(), func(first int) reg.GPVirtual {
			return test(v.load(v.at(values).Offset(first * v.size)))
		})
	})
	kernel("selectMembersAtBlocks", "values, sel, out *byte, "+set, "count int64", both, []int{8}, func(v variant) {
		values, sel, test := param("values"), param("sel"), missingFromSet(v)
		selectLoop(v, sel, always(), func(first int) reg.GPVirtual {
			return test(v.gather(values, v.sized(4).at(sel).Offset(4*first)))
		})
	})
	kernel("selectColumnsBlocks", "a, b, out *byte, equal, flip int", "count int64", both, integers, func(v variant) {
		a, b := param("a"), param("b")
		cases("equal", 2, func(equal int) {
			test := []func(a, b vec) reg.GPVirtual{v.greater, v.equal}[equal]
			selectLoop(v, nil, param("flip"), func(first int) reg.GPVirtual {
				return test(v.load(v.at(b).Offset(first*v.size)), v.load(v.at(a).Offset(first*v.size)))
			})
		})
	})
	kernel("selectBoolsBlocks", "values, out *byte, want int", "count int64", both, []int{1}, func(v variant) {
		values, ints := param("values"), v.sized(4)
		none := ints.constant(0)
		selectLoop(ints, nil, param("want"), func(int) reg.GPVirtual {
			return ints.equal(v.do(VPMOVZXBD, v.at(values)), none)
		})
	})
	// This kernel gathers 32 bits at each position, so it reads three bytes past each boolean.
	kernel("selectBoolsAtBlocks", "values, sel, out *byte, want int", "count int64", both, []int{1}, func(v variant) {
		values, sel, ints := param("values"), param("sel"), v.sized(4)
		none := ints.constant(0)
		selectLoop(ints, sel, param("want"), func(int) reg.GPVirtual {
			return ints.equal(ints.shl(v.gatherAt(values, v.load(ints.at(sel)), ternary(VPGATHERDD)), 24), none)
		})
	})
}

// missingFromSet returns a test for the 64-bit lanes that are not in a simd.Bitset, whose fields are the kernel's
// parameters.
func missingFromSet(v variant) func(vec) reg.GPVirtual {
	words := param("words")
	base, shift, last := v.broadcast(param("base")), v.broadcast(param("shift")), v.broadcast(param("last"))
	none, one := v.constant(0), v.constant(1)
	bitMask := v.sub(v.shlBy(one, shift), one)
	return func(x vec) reg.GPVirtual {
		offset := v.sub(x, base)
		excess := v.sub(v.shrBy(offset, shift), last)
		index := v.add(last, v.and(excess, v.sub(none, v.shr(excess, 63))))
		word := v.gatherAt(words, index, ternary(VPGATHERQQ))
		return v.equal(v.and(v.shrBy(word, v.and(offset, bitMask)), one), none)
	}
}

// selectLoop emits a loop that writes a selection vector. It takes the rows from sel, or all rows if sel is nil, and
// keeps each row for which the comparison that the callback test emits is true, or is false if flip is 1. Each
// iteration handles one register of 32-bit row positions. For 64-bit values that is two registers of values, so test is
// called twice, with the first row of each.
func selectLoop(v variant, sel reg.Register, flip reg.GPVirtual, test func(first int) reg.GPVirtual) {
	ints := v.sized(4)
	rows, out, count, table := ints.lanes(), param("out"), zero(), GP64()
	NEGQ(flip)
	ANDQ(U32(1<<rows-1), flip)
	if !v.zmm {
		LEAQ(compaction, table)
	}
	var positions, step vec
	if sel == nil {
		positions, step = v.load(ascending), ints.constant(uint64(rows))
	}
	v.loop(rows, func(LabelRef) {
		mask := test(0)
		if v.size == 8 {
			rest := test(rows / 2)
			SHLQ(Imm(uint64(rows/2)), rest)
			ORQ(rest, mask)
		}
		XORQ(flip, mask)
		if sel != nil {
			positions = v.load(ints.at(sel))
		}
		kept := v.reg()
		if v.zmm {
			k := K()
			KMOVW(mask.As32(), k)
			VPCOMPRESSD_Z(positions, k, kept)
		} else {
			VPERMD(positions, v.do(VPMOVZXBD, Mem{Base: table, Index: mask, Scale: 8}), kept)
		}
		v.move(kept, Mem{Base: out, Index: count, Scale: 4})
		POPCNTQ(mask, mask)
		ADDQ(mask, count)
		if sel == nil {
			VPADDD(step, positions, positions)
		}
	})
	Store(count, Return("count"))
}
