package vector_test

import (
	"cmp"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"accel/memory"
	"accel/vector"
	"accel/vector/vectortest"
)

func TestCopiesKeepValuesInEveryForm(t *testing.T) {
	for seed := range uint64(60) {
		r, mem, sourceMem := rand.New(rand.NewPCG(seed, 0)), vectortest.Memory(t), vectortest.Memory(t)
		rows := vectortest.RandomRows(r, vectortest.Types, 1+r.IntN(int(seed)+1))
		batch := vectortest.Batch(r, sourceMem, vectortest.Types, rows)
		positions, dense := batch.Positions(), vector.All(len(rows))
		check := func(name string, active vector.Rows, columns []*vector.Vector) {
			got := vectortest.Rows(&vector.Batch{Columns: columns, Rows: active})
			require.Equal(t, vectortest.Print(rows), vectortest.Print(got), "%s, seed %d", name, seed)
		}
		each := func(build func(*vector.Builder, *vector.Vector) *vector.Vector) (columns []*vector.Vector) {
			for _, column := range batch.Columns {
				columns = append(columns, build(vector.NewBuilder(mem, column.Type), column))
			}
			return columns
		}
		check("flatten", batch.Rows, each(func(b *vector.Builder, v *vector.Vector) *vector.Vector {
			return b.Flatten(v, batch.Rows)
		}))
		check("gather", dense, each(func(b *vector.Builder, v *vector.Vector) *vector.Vector {
			return b.Gather(v, positions)
		}))
		check("compact", dense, each(func(b *vector.Builder, v *vector.Vector) *vector.Vector {
			return b.Compact(v, positions)
		}))
		deep := each(func(b *vector.Builder, v *vector.Vector) *vector.Vector {
			b.Append(v, positions[:len(rows)/2])
			b.Append(v, positions[len(rows)/2:])
			return &b.Vector
		})
		sourceMem.FreeAll()
		check("append", dense, deep)
	}
}

func TestViewsCompareAsTheirBytes(t *testing.T) {
	r, buffer := rand.New(rand.NewPCG(1, 0)), memory.Make[byte](vectortest.Memory(t), 256)
	for range 5000 {
		a, b := vectortest.Random(r, vector.String.Type()).(string), vectortest.Random(r, vector.String.Type()).(string)
		copy(buffer, a+b+"rubbish after the end")
		x, y := vector.ViewOf(buffer[:len(a)]), vector.ViewAt(unsafe.Pointer(&buffer[len(a)]), len(b))
		require.Equal(t, vector.ViewOf(buffer[len(a):][:len(b)]), y)
		require.Equal(t, a, x.Text())
		require.Equal(t, a == b, x.Equal(&y))
		require.Equal(t, strings.Compare(a, b), cmp.Compare(x.Compare(&y), 0))
	}
}

func TestWideStringsFillTheArena(t *testing.T) {
	const rows, width = 4096, 4200
	mem := vectortest.Memory(t)
	one, many := vector.NewBuilder(mem, vector.String.Type()), vector.NewBuilder(mem, vector.String.Type())
	one.Reset(0)
	one.AppendValue(strings.Repeat("x", width))
	many.Reset(0)
	many.Append(&one.Vector, make([]int32, rows))
	require.Less(t, many.Arena.Size(), rows*width*5/4)
}

func TestCopyToWritesTheValueAndLittleElse(t *testing.T) {
	text := memory.Make[byte](vectortest.Memory(t), 64)
	for i := range text {
		text[i] = byte(i + 1)
	}
	for n := range text {
		view, out := vector.ViewOf(text[:n]), make([]byte, 64)
		view.CopyTo(unsafe.Pointer(&out[0]))
		require.Equal(t, text[:n], out[:n])
		require.Equal(t, make([]byte, 64-n), out[n:])
	}
}

func TestInt128AgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 5000 {
		x := vectortest.Random(r, vector.DecimalOf(37, 0)).(vector.Int128)
		y := vectortest.Random(r, vector.DecimalOf(20, 0)).(vector.Int128)
		require.Equal(t, x.Big().Cmp(y.Big()), x.Compare(y))
		require.Equal(t, len(x.Abs().String()) <= 18, x.Fits(18))
		for got, want := range map[vector.Int128]*big.Int{
			x.Add(y): new(big.Int).Add(x.Big(), y.Big()),
			x.Sub(y): new(big.Int).Sub(x.Big(), y.Big()),
		} {
			require.Equal(t, want.String(), got.String())
		}
		if product, fits := vector.Int128FromBig(new(big.Int).Mul(x.Big(), y.Big())); fits {
			require.Equal(t, product, x.Mul(y))
		}
	}
}

func TestDeepCopiesOfRepeatedStrings(t *testing.T) {
	text := vector.String.Type()
	values := [][]any{{nil}, {"short"}, {"thirteen long"}, {strings.Repeat("a long name ", 300)}}
	for seed := range uint64(30) {
		r, sourceMem := rand.New(rand.NewPCG(seed, 0)), vectortest.Memory(t)
		batch := vectortest.Batch(r, sourceMem, []vector.Type{text}, values)
		var rows []int32
		var want [][]any
		for range 15 {
			i := r.IntN(len(values))
			for range 1 + r.IntN(2)*r.IntN(250) {
				rows, want = append(rows, batch.Positions()[i]), append(want, values[i])
			}
		}
		b := vector.NewBuilder(vectortest.Memory(t), text)
		b.Append(batch.Columns[0], rows)
		sourceMem.FreeAll()
		got := vectortest.Rows(&vector.Batch{Columns: []*vector.Vector{&b.Vector}, Rows: vector.All(len(rows))})
		require.Equal(t, want, got, "seed %d", seed)
	}
}
