package builtin

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sort"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "approx_count_distinct", Arguments: "any but nested",
		Options: "bits threshold estimates biases",
		Bind:    bindHyperLogLog,
		Summary: "The HyperLogLog++ estimate of the number of distinct values.",
	})
}

const (
	registerBits, registersPerWord = 6, 10
	registerMask                   = 1<<registerBits - 1
	// biasNeighbours is the number of nearest entries of the bias table that are averaged to correct an estimate.
	biasNeighbours = 6
	// maxSketchBits limits the precision so that a buffer has at most a few thousand columns.
	maxSketchBits = 15
)

// hyperLogLog follows Spark's HyperLogLogPlusPlusHelper. The buffer has one bigint column for every ten registers.
// The plugin sends Spark's empirical tables for the chosen precision as the options threshold, estimates and
// biases.
type hyperLogLog struct {
	// p is the precision: the number of leading bits of a hash that choose its register.
	p                 int
	threshold         float64
	estimates, biases []float64
	words             *aggregates.FixedState[uint64]
}

func bindHyperLogLog(b *aggregates.Binder) (aggregates.Outputs, error) {
	p, _ := strconv.Atoi(b.Options["bits"])
	if p < 4 || p > maxSketchBits {
		return aggregates.Outputs{}, fmt.Errorf("approx_count_distinct is supported only with a relativeSD that needs "+
			"2^4 to 2^%d registers, and this one needs 2^%d", maxSketchBits, p)
	}
	h := &hyperLogLog{p: p, estimates: numbers(b.Options["estimates"]), biases: numbers(b.Options["biases"])}
	threshold, words := numbers(b.Options["threshold"]), 1<<p/registersPerWord+1
	if len(threshold) != 1 || len(h.estimates) == 0 || len(h.biases) < len(h.estimates) {
		return aggregates.Outputs{}, errors.New("approx_count_distinct was sent without its HyperLogLog++ bias tables")
	}
	if !b.HasArgumentCount(1, words) || b.Args[0].Type().Nested() || b.Merging && !b.AllOfKind(vector.Int64) {
		return b.Unsupported()
	}
	h.threshold, h.words = threshold[0], aggregates.NewFixedState[uint64](b, words)
	bound := aggregates.Outputs{Result: aggregates.Int64Output(h.estimate)}
	for i := range words {
		word := func(group int32) int64 { return int64(h.words.Group(group)[i]) }
		bound.Buffer = append(bound.Buffer, aggregates.Int64Output(word))
		if b.Merging {
			h.mergeWord(b, i)
		}
	}
	if !b.Merging {
		typ := b.Args[0].Type()
		b.EachValue(func(group, _ int32, value []byte) error { h.add(group, sparkHash(typ, value)); return nil })
	}
	return bound, nil
}

// numbers parses a comma-separated list of numbers. It returns nil if any of them is malformed.
func numbers(list string) []float64 {
	var parsed []float64
	for text := range strings.SplitSeq(list, ",") {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil
		}
		parsed = append(parsed, x)
	}
	return parsed
}

// sparkHash is Spark's xxhash64 of a value in the form of sparkbuffer.AppendValue. Like
// HyperLogLogPlusPlusHelper.update, it first makes all NaNs equal and turns -0.0 into 0.0.
func sparkHash(t vector.Type, value []byte) uint64 {
	var word [8]byte
	switch {
	case isFloating(t):
		if x := sparkbuffer.Float(value); x == 0 || math.IsNaN(x) {
			value = sparkbuffer.AppendNormalizedFloat(word[:0], value)
		}
	case isInt64Like(t) && len(value) < 4:
		value = le.AppendUint32(word[:0], uint32(sparkbuffer.Integer(value)))
	}
	var digest xxhash.Digest
	digest.ResetWithSeed(42)
	_, _ = digest.Write(value)
	return digest.Sum64()
}

func (h *hyperLogLog) add(group int32, hash uint64) {
	register := hash >> (64 - h.p)
	rank := uint64(bits.LeadingZeros64(hash<<h.p|1<<(h.p-1)) + 1)
	word, shift := &h.words.Group(group)[register/registersPerWord], register%registersPerWord*registerBits
	if rank > *word>>shift&registerMask {
		*word = *word&^(registerMask<<shift) | rank<<shift
	}
}

func (h *hyperLogLog) mergeWord(b *aggregates.Binder, i int) {
	x := b.Argument(i)
	b.OnUpdate(func() error {
		values := x.Int64s()
		for _, row := range b.AllRows().Rows {
			word := &h.words.Group(b.GroupIDs()[row])[i]
			for mask, other := uint64(registerMask), uint64(values[row]); other != 0; mask <<= registerBits {
				*word = *word&^mask | max(*word&mask, other&mask)
				other &^= mask
			}
		}
		return nil
	})
}

func (h *hyperLogLog) estimate(group int32) int64 {
	words, m := h.words.Group(group), float64(int(1)<<h.p)
	var harmonic, zeros float64
	for i := range 1 << h.p {
		register := words[i/registersPerWord] >> (i % registersPerWord * registerBits) & registerMask
		harmonic += 1 / float64(uint64(1)<<register)
		zeros += float64(vector.Bit(register == 0))
	}
	alpha := 0.7213 / (1 + 1.079/m)
	if h.p <= 6 {
		alpha = [...]float64{0.673, 0.697, 0.709}[h.p-4]
	}
	estimate := alpha * m * m / harmonic
	if linear := m * math.Log(m/zeros); zeros > 0 && (linear <= h.threshold || estimate <= 2.5*m) {
		estimate = linear
	} else if estimate < 5*m {
		estimate -= h.bias(estimate)
	}
	return int64(math.Floor(float64(estimate) + 0.5))
}

func (h *hyperLogLog) bias(estimate float64) float64 {
	distance := func(i int) float64 { return math.Abs(estimate - h.estimates[i]) }
	low := max(sort.SearchFloat64s(h.estimates, estimate)-biasNeighbours+1, 0)
	high := min(low+biasNeighbours, len(h.estimates))
	for high < len(h.estimates) && distance(high) < distance(low) {
		low, high = low+1, high+1
	}
	sum := 0.0
	for _, bias := range h.biases[low:high] {
		sum += bias
	}
	return sum / float64(high-low)
}
