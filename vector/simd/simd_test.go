package simd

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"accel/memory"
)

var levelNames = []string{"plain", "avx2", "avx512"}

// trial is one run of a test, with n rows of input and one instruction set.
type trial struct {
	*testing.T
	*rand.Rand
	n int
}

// atEveryLevel runs check with each instruction set that the processor has, on inputs whose lengths leave every
// possible partial block. Every level is checked against the same plain definition, so the levels agree with each
// other.
func atEveryLevel(t *testing.T, check func(trial)) {
	defer func() { level = bestLevel() }()
	lengths := []int{255, 1000}
	for n := range 70 {
		lengths = append(lengths, n)
	}
	for level = range bestLevel() + 1 {
		for _, n := range lengths {
			t.Run(fmt.Sprint(levelNames[level], "/", n), func(t *testing.T) {
				check(trial{t, rand.New(rand.NewPCG(uint64(n), 0)), n})
			})
		}
	}
}

// beforeGuardPage returns n elements that end just before an unreadable page, so that any access past their end
// crashes. Their alignment varies with n.
func beforeGuardPage[T any](t trial, n int) []T {
	page, size := os.Getpagesize(), n*sizeOf[T]()
	end := (size/page + 1) * page
	mapping, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, unix.Munmap(mapping)) })
	require.NoError(t, unix.Mprotect(mapping[end:], unix.PROT_NONE))
	return memory.Cast[T](mapping[end-size : end : end])
}

func filled[T any](t trial, n int, value func(i int) T) []T {
	s := beforeGuardPage[T](t, n)
	for i := range s {
		s[i] = value(i)
	}
	return s
}

// extreme returns a small number, the least or the greatest T, or a number of random magnitude.
func extreme[T Integer](t trial) T {
	lowest := T(-1) << (8*sizeOf[T]() - 1)
	return []T{T(t.IntN(5) - 2), lowest, ^lowest, T(t.Uint64()) >> t.IntN(8*sizeOf[T]())}[t.IntN(4)]
}

func extremes[T Integer](t trial) []T { return filled(t, t.n, func(int) T { return extreme[T](t) }) }

func positions(n int, keep func(row int) bool) []int32 {
	rows := []int32{}
	for row := range n {
		if keep(row) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func checkSelection(t trial, holds func(row int) bool, selection func(sel, out []int32) []int32) {
	require.Equal(t, positions(t.n, holds), selection(nil, beforeGuardPage[int32](t, t.n)), "dense")
	some := positions(t.n, func(int) bool { return t.IntN(4) > 0 })
	sel := filled(t, len(some), func(i int) int32 { return some[i] })
	want := slices.DeleteFunc(some, func(row int32) bool { return !holds(int(row)) })
	require.Equal(t, want, selection(sel, sel), "in place")
}

func checkComparisons[T Integer](t trial) {
	a, b, c, d := extremes[T](t), extremes[T](t), extreme[T](t), extreme[T](t)
	for op := range GreaterEqual + 1 {
		holds := func(x, y T) bool { return []bool{x == y, x != y, x < y, x <= y, x > y, x >= y}[op] }
		checkSelection(t, func(i int) bool { return holds(a[i], c) }, func(sel, out []int32) []int32 {
			return SelectConst(op, a, c, sel, out)
		})
		checkSelection(t, func(i int) bool { return holds(b[i], a[i]) }, func(sel, out []int32) []int32 {
			return SelectColumns(op.Swapped(), a, b, sel, out)
		})
	}
	checkSelection(t, func(i int) bool { return c <= a[i] && a[i] <= d }, func(sel, out []int32) []int32 {
		return SelectBetween(a, c, d, sel, out)
	})
}

func TestComparisons(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		checkComparisons[int32](t)
		checkComparisons[int64](t)
		values, want := filled(t, t.n, func(int) bool { return t.IntN(2) == 0 }), t.IntN(2) == 0
		checkSelection(t, func(i int) bool { return values[i] == want }, func(sel, out []int32) []int32 {
			return SelectBools(values, want, sel, out)
		})
	})
}

func TestSelectMembers(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		set := Bitset{Base: extreme[int64](t), Shift: 5 + t.IntN(2)}
		set.Words = filled(t, 4, func(i int) uint64 { return t.Uint64() * uint64(min(3-i, 1)) })
		values := filled(t, t.n, func(int) int64 {
			return []int64{extreme[int64](t), set.Base + t.Int64N(300) - 20}[t.IntN(2)]
		})
		checkSelection(t, func(i int) bool {
			offset, perWord := uint64(values[i]-set.Base), uint64(1)<<set.Shift
			return offset < 3*perWord && set.Words[offset/perWord]&(1<<(offset%perWord)) != 0
		}, func(sel, out []int32) []int32 { return SelectMembers(values, set, sel, out) })
	})
}

func TestPackedBools(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		values := filled(t, t.n, func(int) bool { return t.IntN(2) == 0 })
		bitmap, back := beforeGuardPage[byte](t, (t.n+7)/8), beforeGuardPage[bool](t, t.n)
		PackBools(bitmap, values)
		for i, value := range values {
			require.Equal(t, value, bitmap[i/8]>>(i%8)&1 == 1)
		}
		UnpackBools(back, bitmap)
		require.True(t, slices.Equal(values, back))
	})
}

func checkSpread[T uint8 | uint32 | uint64](t trial) {
	nullRate := t.Float64()
	nulls := filled(t, t.n, func(int) bool { return t.Float64() < nullRate*nullRate })
	values := filled(t, t.n, func(int) T { return T(t.Uint64()) })
	rows, want := positions(t.n, func(row int) bool { return !nulls[row] }), make([]T, t.n)
	for i, row := range rows {
		want[row] = values[t.n-len(rows)+i]
	}
	Spread(memory.Cast[byte](values), sizeOf[T](), nulls, len(rows))
	require.True(t, slices.Equal(want, values))
}

func TestSpread(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		checkSpread[uint8](t)
		checkSpread[uint32](t)
		checkSpread[uint64](t)
	})
}

func checkArithmetic[T Integer](t trial) {
	// Only one row can overflow, so the test fails if a kernel loses the overflow of any single lane.
	operand := func(at int) []T {
		return filled(t, t.n, func(i int) T {
			if i == at {
				return extreme[T](t)
			}
			return T(t.IntN(200) - 100)
		})
	}
	at, c := t.IntN(t.n+1), extreme[T](t)>>t.IntN(40)
	a, b, cs := operand(at), operand(at), filled(t, t.n, func(int) T { return c })
	check := func(exact func(z, x, y *big.Int) *big.Int, x, y []T, kernel func(out []T) bool) {
		want, overflow := make([]T, t.n), false
		for i := range want {
			z := exact(new(big.Int), big.NewInt(int64(x[i])), big.NewInt(int64(y[i])))
			want[i] = T(new(big.Int).And(z, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
			overflow = overflow || z.Cmp(big.NewInt(int64(want[i]))) != 0
		}
		out := filled(t, t.n, func(i int) T { return a[i] })
		require.Equal(t, overflow, kernel(out))
		require.Equal(t, want, out)
	}
	add, sub, mul := (*big.Int).Add, (*big.Int).Sub, (*big.Int).Mul
	check(add, a, b, func(out []T) bool { return Add(out, out, b) })
	check(add, a, cs, func(out []T) bool { return AddConst(out, a, c) })
	check(sub, a, b, func(out []T) bool { return Sub(out, out, b) })
	check(sub, a, cs, func(out []T) bool { return SubConst(out, a, c) })
	check(sub, cs, b, func(out []T) bool { return ConstSub(out, c, b) })
	check(mul, a, b, func(out []T) bool { return Mul(out, out, b) })
	check(mul, a, cs, func(out []T) bool { return MulConst(out, a, c) })
}

func checkReductions[T Integer](t trial, values []T) {
	for _, sel := range [][]int32{nil, positions(t.n, func(int) bool { return t.IntN(2) == 0 })} {
		var chosen []T
		sum := new(big.Int)
		for row, x := range values {
			if sel == nil || slices.Contains(sel, int32(row)) {
				chosen = append(chosen, x)
				sum.Add(sum, big.NewInt(int64(x)))
			}
		}
		require.Equal(t, sum.String(), Sum(values, sel).String())
		if chosen == nil {
			chosen = []T{0}
		}
		lo, hi := Bounds(values, sel)
		require.Equal(t, []T{slices.Min(chosen), slices.Max(chosen)}, []T{lo, hi})
	}
}

func TestArithmetic(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		for range 3 {
			checkArithmetic[int32](t)
			checkArithmetic[int64](t)
		}
		checkReductions(t, extremes[int32](t))
		checkReductions(t, extremes[int64](t))
		checkReductions(t, filled(t, t.n, func(int) int32 { return int32(t.Uint32()) }))
		checkReductions(t, filled(t, t.n, func(int) int64 { return int64(t.Uint64()) }))
	})
}

func TestPacking(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		values, out := beforeGuardPage[int32](t, t.n), beforeGuardPage[int32](t, t.n)
		for width := range 33 {
			size := (t.n*width + 7) / 8
			want, packed := beforeGuardPage[byte](t, size+width%2*t.IntN(80)), beforeGuardPage[byte](t, size+PackSlack)
			for i := range values {
				values[i] = int32(t.Uint64() >> (64 - width))
				for bit := range width {
					want[(i*width+bit)/8] |= byte(values[i]>>bit&1) << ((i*width + bit) % 8)
				}
			}
			Pack(packed, values, width)
			require.Equal(t, want[:size], packed[:size], "width %d", width)
			Unpack(out, want, width)
			require.Equal(t, values, out, "width %d", width)
		}
		wide, base, shift := extremes[int64](t), extreme[int64](t), t.IntN(33)
		Narrow(out, wide, base, shift)
		require.Equal(t, filled(t, t.n, func(i int) int32 { return int32(uint64(wide[i]-base) >> shift) }), out)
		Widen(wide, values, base)
		require.Equal(t, filled(t, t.n, func(i int) int64 { return base + int64(uint32(values[i])) }), wide)
	})
}

func checkGather[T any](t trial, value func(i int) T) {
	dict := filled(t, 1+t.IntN(50), value)
	indices, out := filled(t, t.n, func(int) int32 { return t.Int32N(int32(len(dict))) }), beforeGuardPage[T](t, t.n)
	require.True(t, Gather(out, dict, indices))
	require.Equal(t, filled(t, t.n, func(i int) T { return dict[indices[i]] }), out)
	if t.n > 0 {
		require.False(t, Gather(out, nil, indices))
		indices[t.IntN(t.n)] = []int32{-1, int32(len(dict)), math.MinInt32, math.MaxInt32}[t.IntN(4)]
		require.False(t, Gather(out, dict, indices))
	}
	Prefetch(dict, indices)
}

func TestGather(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		checkGather(t, func(i int) int16 { return int16(i) })
		checkGather(t, func(int) uint32 { return t.Uint32() })
		checkGather(t, func(int) uint64 { return t.Uint64() })
		checkGather(t, func(int) [2]uint64 { return [2]uint64{t.Uint64(), t.Uint64()} })
	})
}

func TestHashes(t *testing.T) {
	atEveryLevel(t, func(t trial) {
		ints, a, b, seed := extremes[int32](t), extremes[int64](t), extremes[int64](t), t.Uint64()
		hashes := beforeGuardPage[uint64](t, t.n)
		Hash(hashes, b, seed)
		require.Equal(t, filled(t, t.n, func(i int) uint64 { return HashWord(uint64(b[i]), seed) }), hashes)
		PrefetchAddresses(hashes)

		murmurs := filled(t, t.n, func(i int) uint32 { return uint32(i) })
		Murmur3Int32(murmurs, ints)
		Murmur3Int64(murmurs, a)
		require.Equal(t, filled(t, t.n, func(i int) uint32 {
			hash := Murmur3Finish(Murmur3Mix(uint32(i), uint32(ints[i])), 4)
			return Murmur3Finish(Murmur3Mix(Murmur3Mix(hash, uint32(a[i])), uint32(a[i]>>32)), 8)
		}), murmurs)
	})
}

func TestEveryBitOfAWordMovesHalfOfEachEndOfItsHash(t *testing.T) {
	const words = 2000
	for bit := range 64 {
		low, high := 0, 0
		for word := range uint64(words) {
			change := HashWord(word*7919, 1) ^ HashWord(word*7919^1<<bit, 1)
			low, high = low+bits.OnesCount8(uint8(change)), high+bits.OnesCount64(change>>56)
		}
		require.InEpsilon(t, 4*words, low, 0.05, "bit %d", bit)
		require.InEpsilon(t, 4*words, high, 0.05, "bit %d", bit)
	}
}
