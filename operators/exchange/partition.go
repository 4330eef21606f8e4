package exchange

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sort"
	"unsafe"

	"accel/expr/maths"
	"accel/memory"
	"accel/operators/op"
	"accel/sortkey"
	"accel/substrait"
	"accel/vector"
	"accel/vector/murmur3"
)

// maxPartitions is the most partitions of a shuffle. Spark's serialized shuffle has the same limit
// (PackedRecordPointer).
const maxPartitions = 1 << 24

// A partitioner sets ids[i] to the partition of the batch's i-th active row.
type partitioner func(b *vector.Batch, ids []uint32) error

func newPartitioner(env *op.Env, rel *substrait.Exchange, skew *skewCounter) (partitioner, error) {
	if rel.Partitions < 1 || rel.Partitions > maxPartitions {
		return nil, fmt.Errorf("the shuffle has %d partitions, but a native one needs 1 to %d",
			rel.Partitions, maxPartitions)
	}
	switch rel.Partitioning {
	case substrait.Single:
		return func(_ *vector.Batch, ids []uint32) error { clear(ids); return nil }, nil
	case substrait.Hash:
		return byHash(env, rel, skew)
	case substrait.Range:
		return byRange(env, rel)
	case substrait.RoundRobin:
		return roundRobin(env.Spec.GetPartition(), uint32(rel.Partitions)), nil
	}
	return nil, errors.New("a shuffle writer cannot write a broadcast exchange")
}

// byHash is Spark's HashPartitioning: pmod(hash(keys), partitions).
func byHash(env *op.Env, rel *substrait.Exchange, skew *skewCounter) (partitioner, error) {
	keys, err := env.Exprs.Compile(rel.Keys...)
	if err != nil {
		return nil, err
	}
	// partitionOf computes pmod(hash, n) without a division. Adding bias, a multiple of n, makes the signed hash
	// non-negative. Two multiplications, by the reciprocal of n and then by n, give the remainder.
	n := uint64(rel.Partitions)
	bias, reciprocal := int64((1<<31+n-1)/n*n), math.MaxUint64/n+1
	partitionOf := func(hash uint32) uint32 {
		id, _ := bits.Mul64(uint64(int64(int32(hash))+bias)*reciprocal, n)
		return uint32(id)
	}
	return func(b *vector.Batch, ids []uint32) error {
		columns, err := keys.Eval(b)
		if err != nil {
			return err
		}
		vector.Fill(ids, murmur3.Seed)
		for _, column := range columns {
			murmur3.Update(ids, column, b.Positions())
		}
		skew.sample(ids, partitionOf)
		for i, hash := range ids {
			ids[i] = partitionOf(hash)
		}
		return nil
	}, nil
}

// byRange matches Spark's RangePartitioner: a row's partition is the number of bounds that sort strictly before it.
func byRange(env *op.Env, rel *substrait.Exchange) (partitioner, error) {
	if err := sortkey.Check(rel.Order); err != nil {
		return nil, err
	}
	if len(rel.Bounds) >= rel.Partitions {
		return nil, fmt.Errorf("the range partitioning has %d bounds, which is too many for %d partitions",
			len(rel.Bounds), rel.Partitions)
	}
	exprs := sortkey.Exprs(rel.Order)
	keys, err := env.Exprs.Compile(exprs...)
	if err != nil {
		return nil, err
	}
	encoder := sortkey.NewPrefixEncoder(env.Scratch, rel.Order)
	bounds := rangeBounds{order: rel.Order}
	return func(b *vector.Batch, ids []uint32) error {
		columns, err := keys.Eval(b)
		if err != nil {
			return err
		}
		if len(bounds.keys) < len(rel.Bounds) {
			bounds.encode(env.Scratch, encoder, substrait.TypesOf(exprs), rel.Bounds)
		}
		views := encoder.Encode(columns, b.Rows)
		for i, row := range b.Positions() {
			ids[i] = uint32(bounds.below(&views[i], columns, int(row)))
		}
		return nil
	}, nil
}

// rangeBounds holds the bounds of a range partitioning as encoded sort keys, in ascending order. prefixes has
// the first eight bytes of each key as an integer, which is faster to search.
type rangeBounds struct {
	order    []substrait.SortKey
	keys     []vector.View
	prefixes []uint64
	// The field values holds the range partitioning's bounds before they are encoded as sort keys. They settle a tie
	// between long sort keys that were truncated.
	values []*vector.Vector
}

func (r *rangeBounds) encode(mem *memory.Consumer, encoder *sortkey.Encoder, types []vector.Type, bounds [][]any) {
	builders, arena := vector.NewBuilders(mem, types), memory.NewArena(mem)
	for i, builder := range builders {
		views := vector.Values[vector.View](builder.Reset(len(bounds)))
		for row, bound := range bounds {
			if text, ok := bound[i].(string); ok {
				// The vector.View (a string's length and address) points at the string in the plan, which outlives the
				// task, so a long string needs no copy.
				views[row] = vector.ViewOf(unsafe.Slice(unsafe.StringData(text), len(text)))
			} else {
				builder.SetValue(row, bound[i])
			}
		}
	}
	r.values = vector.Vectors(builders)
	for _, key := range encoder.Encode(r.values, vector.All(len(bounds))) {
		r.keys, r.prefixes = append(r.keys, vector.CopyView(&arena, key.Bytes())), append(r.prefixes, prefixOf(&key))
	}
}

// below returns the number of bounds that sort before one row of columns. key is that row's encoded sort key.
func (r *rangeBounds) below(key *vector.View, columns []*vector.Vector, row int) int {
	prefix, first := prefixOf(key), 0
	for n := len(r.prefixes); n > 0; n /= 2 {
		first += (n - n/2) & -vector.Bit(r.prefixes[first+n/2] < prefix)
	}
	if first == len(r.prefixes) || r.prefixes[first] != prefix {
		return first
	}
	return first + sort.Search(len(r.keys)-first, func(i int) bool {
		order := r.keys[first+i].Compare(key)
		if order == 0 && sortkey.IsCut(key) {
			order = sortkey.Compare(r.order, r.values, first+i, columns, row)
		}
		return order >= 0
	})
}

func prefixOf(key *vector.View) uint64 {
	if key.Inline() {
		return bits.ReverseBytes64(key.Head>>32 | key.Tail<<32)
	}
	return binary.BigEndian.Uint64(key.Bytes())
}

// roundRobin matches Spark's RoundRobinPartitioning (ShuffleExchangeExec), but does not sort the input first
// as Spark does. A row's partition depends on the input order, so the plugin must plan a sort unless a retry
// of the task is sure to see the rows in the same order.
func roundRobin(task int32, n uint32) partitioner {
	last := firstRandomInt(task, n)
	return func(_ *vector.Batch, ids []uint32) error {
		for i := range ids {
			if last++; last == n {
				last = 0
			}
			ids[i] = last
		}
		return nil
	}
}

// firstRandomInt returns what `new XORShiftRandom(seed).nextInt(n)` returns in Spark.
func firstRandomInt(seed int32, n uint32) uint32 {
	random := maths.NewXORShift(int64(seed))
	for {
		next := uint32(random.Bits(31))
		if n&(n-1) == 0 {
			return uint32(uint64(n) * uint64(next) >> 31)
		}
		if next-next%n+n-1 <= math.MaxInt32 {
			return next % n
		}
	}
}
