//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func bestLevel() int {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasPOPCNT:
		return plain
	// No kernel uses VBMI2. It identifies the processors, from Ice Lake and Zen 4 on, that do not lower their clock
	// rate under AVX-512.
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VBMI2:
		return avx512
	}
	return avx2
}
