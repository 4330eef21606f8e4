package simd

import "iter"

// Levels lets a test run once with each instruction set that the processor has, best first. It switches the package to
// each level in turn and yields its name, so no other goroutine may use the package meanwhile.
func Levels() iter.Seq[string] {
	return func(yield func(string) bool) {
		defer func(before int) { level = before }(level)
		for level = bestLevel(); level >= plain; level-- {
			if !yield([...]string{plain: "plain", avx2: "AVX2", avx512: "AVX-512"}[level]) {
				return
			}
		}
	}
}
