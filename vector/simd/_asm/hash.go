package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// hashes emits the hashing kernels. They follow the Go functions simd.HashWord, simd.Murmur3Mix and simd.Murmur3Finish
// line by line.
func hashes() {
	kernel("hashBlocks", "hashes, words, seed *byte", "", both, []int{8}, func(v variant) {
		out, words := param("hashes"), v.operand("words", false)
		mixA, mixB := v.constant(0x9e3779b97f4a7c15), v.constant(0xd6e8feb86659fd93)
		fold := func(x vec) vec { return v.xor(x, v.shr(x, 32)) }
		seeds := v.operand("seed", true)
		v.loop(v.lanes(), func(LabelRef) {
			v.move(fold(v.mul(fold(v.mul(fold(v.xor(words(), seeds())), mixA)), mixB)), v.at(out))
		})
	})
	kernel("murmur3Blocks", "hashes, values *byte", "", both, integers, murmur3)
}

func murmur3(v variant) {
	h := v.sized(4)
	hashes, values, order := param("hashes"), param("values"), v.load(paired[v.zmm])
	c1, c2, c3 := h.constant(0xcc9e2d51), h.constant(0x1b873593), h.constant(0xe6546b64)
	f1, f2, length := h.constant(0x85ebca6b), h.constant(0xc2b2ae35), h.constant(uint64(v.size))
	rotate := func(x vec, n uint64) vec {
		if v.zmm {
			return h.do(VPROLD, Imm(n), x)
		}
		return h.or(h.shl(x, n), h.shr(x, 32-n))
	}
	mix := func(hash, word vec) vec {
		hash = rotate(h.xor(hash, h.mul(rotate(h.mul(word, c1), 15), c2)), 13)
		return h.add(h.add(hash, c3), h.shl(hash, 2))
	}
	fold := func(x vec, n uint64) vec { return h.xor(x, h.shr(x, n)) }
	v.loop(h.lanes(), func(LabelRef) {
		hash, x := v.load(h.at(hashes)), v.load(v.at(values))
		if v.size == 4 {
			hash = mix(hash, x)
		} else {
			low, high := v.halves(x, v.load(v.at(values).Offset(v.bytes())), order)
			hash = mix(mix(hash, low), high)
		}
		v.move(fold(h.mul(fold(h.mul(fold(h.xor(hash, length), 16), f1), 13), f2), 16), h.at(hashes))
	})
}
