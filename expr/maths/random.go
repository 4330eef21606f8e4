package maths

import (
	"errors"
	"math"
	"math/bits"

	"accel/expr"
	"accel/expr/maths/strict"
	"accel/substrait"
	"accel/vector/murmur3"
)

func init() {
	expr.Register(
		seeded("rand", (*XORShift).Float64),
		seeded("randn", (*XORShift).gaussian),
		expr.Function{Name: "spark_partition_id", Signature: "-> int", Bind: func(b *expr.Binding) (expr.Body, error) {
			return b.Alias(&substrait.Literal{Value: b.Partition, Typ: b.Typ})
		}},
		expr.Function{
			Name: "monotonically_increasing_id", Signature: "-> bigint", Volatile: true,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				// Spark's MonotonicallyIncreasingID puts the partition index above a 33-bit row number.
				last := int64(b.Partition)<<33 - 1
				return expr.Generator(b, func() int64 { last++; return last }), nil
			},
		},
	)
}

func seeded(name string, next func(*XORShift) float64) expr.Function {
	return expr.Function{
		Name: name, Signature: "int|bigint -> double", Nulls: expr.SeesNulls, Volatile: true,
		Bind: func(b *expr.Binding) (expr.Body, error) {
			if _, ok := b.Args[0].(*substrait.Literal); !ok {
				return nil, errors.New("its seed is not a constant")
			}
			// The seed is an int or a bigint, so at most one of the variables short and long is nonzero. Spark's RDG
			// takes a null seed as zero, and Rand and Randn add the partition index.
			short, _ := expr.LiteralOf[int32](b.Args[0])
			long, _ := expr.LiteralOf[int64](b.Args[0])
			random := NewXORShift(int64(short) + long + int64(b.Partition))
			return expr.Generator(b, func() float64 { return next(random) }), nil
		},
	}
}

// XORShift generates the same random numbers as Spark's XORShiftRandom.
type XORShift struct {
	state    uint64
	spare    float64
	hasSpare bool
}

// NewXORShift returns a generator with the given seed.
func NewXORShift(seed int64) *XORShift {
	const scalaArraySeed = 0x3c074a61
	bigEndian := int64(bits.ReverseBytes64(uint64(seed)))
	low := murmur3.Int64(bigEndian, scalaArraySeed)
	return &XORShift{state: uint64(murmur3.Int64(bigEndian, low))<<32 | uint64(low)}
}

// Bits returns n random bits, as XORShiftRandom.next does.
func (r *XORShift) Bits(n int) uint64 {
	r.state ^= r.state << 21
	r.state ^= r.state >> 35
	r.state ^= r.state << 4
	return r.state & (1<<n - 1)
}

// Float64 returns a number in [0, 1), as Java's Random.nextDouble does.
func (r *XORShift) Float64() float64 { return float64(int64(r.Bits(26)<<27+r.Bits(27))) * 0x1p-53 }

// gaussian matches Java's Random.nextGaussian. It uses the polar method, which makes two numbers at a time.
func (r *XORShift) gaussian() float64 {
	if r.hasSpare = !r.hasSpare; !r.hasSpare {
		return r.spare
	}
	for {
		x, y := 2*r.Float64()-1, 2*r.Float64()-1
		if s := float64(x*x) + float64(y*y); 0 < s && s < 1 {
			factor := math.Sqrt(-2 * strict.Log(s) / s)
			r.spare = y * factor
			return x * factor
		}
	}
}
