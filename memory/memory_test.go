package memory

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

const mib = 1 << 20

// full returns an account whose consumers hold the given MiB and all of its source.
func full(t *testing.T, held map[string]int64, spilled *[]string) (*Account, *Limit) {
	var total int64
	for _, n := range held {
		total += n * mib
	}
	source := NewLimit(total)
	account := NewAccount(source)
	account.Grace = 0
	t.Cleanup(func() {
		account.Close()
		require.Zero(t, source.Granted())
	})
	for name, n := range held {
		var c *Consumer
		c = account.NewConsumer(name, func() error {
			if *spilled = append(*spilled, name); name != "stuck" {
				c.FreeAll()
			}
			return nil
		})
		c.Charge(n * mib)
	}
	require.NoError(t, account.Settle())
	return account, source
}

func TestOrderOfVictims(t *testing.T) {
	held := map[string]int64{"a": 10, "b": 20, "c": 40, "d": 80}
	for _, test := range []struct {
		held      map[string]int64
		need      int64
		victims   []string
		exhausted bool
	}{
		{held, 0, nil, false},
		{held, 1, []string{"a"}, false},
		{held, 10, []string{"a"}, false},
		{held, 11, []string{"b"}, false},
		{held, 41, []string{"d"}, false},
		{held, 81, []string{"d", "a"}, false},
		{held, 101, []string{"d", "c"}, false},
		{held, 135, []string{"d", "c", "b"}, false},
		{held, 151, []string{"d", "c", "b", "a"}, true},
		{map[string]int64{"stuck": 10, "b": 20}, 5, []string{"stuck", "b"}, false},
	} {
		var spilled []string
		account, _ := full(t, test.held, &spilled)
		err := account.NewConsumer("asker", nil).Reserve(test.need * mib)
		require.Equal(t, test.victims, spilled, "for %d MiB", test.need)
		require.Equal(t, test.exhausted, errors.As(err, new(*ExhaustedError)), "for %d MiB: %v", test.need, err)
	}
}

func TestYieldGivesUpWhatItSpills(t *testing.T) {
	var spilled []string
	account, source := full(t, map[string]int64{"a": 10, "b": 20}, &spilled)
	freed, err := account.Yield(15 * mib)
	require.NoError(t, err)
	require.Equal(t, []string{"b"}, spilled)
	require.EqualValues(t, 20*mib, freed)
	source.Release(freed)
}

func TestANeedIsAskedAgainAfterASpill(t *testing.T) {
	var spilled []string
	account, _ := full(t, map[string]int64{"table": 10}, &spilled)
	table := account.consumers[0]
	require.NoError(t, table.ReserveFor(func() int64 { return 2 * table.Used() }))
	require.Equal(t, []string{"table"}, spilled)
}

func TestGraceCoversSmallNeedsOnly(t *testing.T) {
	c := NewAccount(NewLimit(0)).NewConsumer("scan", nil)
	require.NoError(t, c.Reserve(DefaultGrace))
	require.ErrorContains(t, c.Reserve(DefaultGrace+1), "out of memory: scan needs")
}

func TestLittleIsNotSpilledWithinTheGrace(t *testing.T) {
	account, spills := NewAccount(NewLimit(0)), 0
	defer account.Close()
	var c *Consumer
	c = account.NewConsumer("c", func() error { spills++; c.FreeAll(); return nil })
	for range 64 {
		c.Charge(256 << 10)
		require.NoError(t, account.Settle())
	}
	require.Equal(t, 8, spills)
}

func TestSizeClassesWasteUnderAHalf(t *testing.T) {
	sizes := map[int]int{}
	for n := 1; n < 1<<34; n += 1 + n/7 {
		class, size := sizeClass(n)
		require.GreaterOrEqual(t, size, n)
		require.LessOrEqual(t, size, max(2*n, 4096))
		again, _ := sizeClass(size)
		require.Equal(t, class, again)
		if known, ok := sizes[class]; ok {
			require.Equal(t, known, size)
		}
		sizes[class] = size
	}
}

func TestBuffersAreCountedRecycledAndBounded(t *testing.T) {
	SetPoolLimit(16 * mib)
	defer SetPoolLimit(1 << 40)
	account := NewAccount(NewLimit(1 << 40))
	c := account.NewConsumer("test", nil)
	s := Make[int64](c, 1000)
	s[999] = 7
	s = Grow(c, s, mib/8)
	require.EqualValues(t, 7, s[999])
	require.EqualValues(t, mib, c.Used())
	Free(c, s)
	require.Zero(t, MakeZeroed[int64](c, mib/8)[999])
	Make[byte](c, 12*mib)
	account.Close()
	used, idle := PoolBytes()
	require.Zero(t, used)
	require.LessOrEqual(t, idle, int64(8*mib))
	require.Panics(t, func() { Free(c, s) })
}

func TestBuffersMadeOfOthersPagesDoNotOverlap(t *testing.T) {
	TrimPool(0)
	r, c := rand.New(rand.NewPCG(1, 1)), NewAccount(NewLimit(1<<40)).NewConsumer("test", nil)
	var held [4][]byte
	for round := range 200 {
		i := r.IntN(len(held))
		for at := 0; at < len(held[i]); at += mib / 4 {
			require.EqualValues(t, i+1, held[i][at])
		}
		Free(c, held[i])
		held[i] = MakeZeroed[byte](c, 1+r.IntN(mib<<r.IntN(5)))
		for at := 0; at < len(held[i]); at += mib / 4 {
			require.Zero(t, held[i][at], "round %d", round)
			held[i][at] = byte(i + 1)
		}
	}
	c.FreeAll()
	_, idle := PoolBytes()
	require.Less(t, idle, c.Peak()*3/2, "idle memory is reused before more is mapped")
	TrimPool(0)
	_, idle = PoolBytes()
	require.Zero(t, idle)
}
