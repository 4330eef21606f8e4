package window

import (
	"math"
	"slices"

	"accel/memory"
	"accel/operators/op"
	"accel/substrait"
	"accel/vector"
	"accel/vector/hashtable"
	"accel/vector/order"
)

const (
	// maxFilteredRank is the highest limit for which a rank filter is worth its memory.
	maxFilteredRank = 128
	// A rank filter gives up once its partitions or its words outgrow the CPU cache, since a lookup then costs about
	// as much as it can save.
	maxFilterPartitions, maxFilterWords = 1 << 16, 1 << 19
	// trialRows is how often the filter checks that it drops at least a quarter of the rows.
	trialRows = 1 << 18
)

// rankFilter drops, from rows that are not sorted yet, those that a group limit would drop after the sort.
//
// It reduces the first order key to a word: an integer that is greater only if the row sorts later. For each partition
// it keeps the `limit` least distinct words so far. A row with a greater word than all of those has that many better
// rows, no two of them peers, so its row_number, rank and dense_rank all exceed the limit. With a limit of 2, the words
// 5 3 9 4 3 8 leave 5 3 4 3.
type rankFilter struct {
	env   *op.Env
	input op.Operator
	rel   *substrait.GroupLimit
	mem   *memory.Consumer
	// table numbers the partitions. It is nil once the filter has given up.
	table *hashtable.Table
	// least has `limit` ascending words for each partition, padded with math.MaxInt64.
	least []int64

	keys      []*vector.Vector
	flat      *vector.Builder
	words     []int64
	ids, kept []int32
	// trial counts rows and new partitions since the filter last judged itself.
	trial struct{ seen, kept, partitions int }
}

// NewRankFilter returns input without some of the rows that rel would drop from it after sorting. The keys of rel must
// be columns.
func NewRankFilter(env *op.Env, rel *substrait.GroupLimit, input op.Operator) op.Operator {
	if rel.Limit < 1 || rel.Limit > maxFilteredRank || len(rel.Partition) == 0 || len(rel.Order) == 0 ||
		!hasWords(rel.Order[0].Expr.Type()) {
		return input
	}
	f := &rankFilter{env: env, input: input, rel: rel, flat: vector.NewBuilder(env.Scratch, rel.Order[0].Expr.Type())}
	f.mem = env.NewConsumer(func() error {
		f.Close()
		return nil
	})
	f.table = hashtable.New(f.mem, substrait.TypesOf(rel.Partition))
	return f
}

func (f *rankFilter) Next() (*vector.Batch, error) {
	for {
		batch, err := f.input.Next()
		if batch == nil {
			f.Close()
			return nil, err
		}
		if err := f.reserve(batch); err != nil || f.table == nil {
			return batch, err
		}
		if kept := f.filter(batch); len(kept) > 0 {
			return &vector.Batch{Columns: batch.Columns, Rows: batch.With(kept)}, nil
		}
	}
}

// reserve sets f.keys to the batch's partition keys and makes room for them, or gives up.
func (f *rankFilter) reserve(batch *vector.Batch) error {
	if f.table == nil {
		return nil
	}
	f.keys = f.keys[:0]
	for _, key := range f.rel.Partition {
		f.keys = append(f.keys, columnOf(batch, key))
	}
	words := (f.table.Len() + batch.Count()) * int(f.rel.Limit)
	fits, err := f.mem.TryReserve(f.table.Growth(f.keys, batch.Rows) + memory.Footprint(8*words))
	if !fits || f.table.Len() > maxFilterPartitions || len(f.least) > maxFilterWords || f.isFutile() {
		f.Close()
	}
	return err
}

// isFutile reports whether a trial has ended in which the filter dropped few rows, as it does if each row is better
// than the one before. The first rows of a partition always pass, so they do not count.
func (f *rankFilter) isFutile() bool {
	t := f.trial
	if t.seen < trialRows {
		return false
	}
	f.trial.seen, f.trial.kept, f.trial.partitions = 0, 0, 0
	return 4*(t.seen-t.kept) < t.seen-t.partitions*int(f.rel.Limit)
}

func (f *rankFilter) filter(batch *vector.Batch) []int32 {
	limit, before := int(f.rel.Limit), f.table.Len()
	f.ids = memory.Resize(f.env.Scratch, f.ids, batch.N)
	f.table.Insert(f.keys, batch.Rows, f.ids)
	f.least = memory.Grow(f.mem, f.least, f.table.Len()*limit)
	vector.Fill(f.least[before*limit:], math.MaxInt64)

	words := f.wordsOf(batch)
	f.kept = memory.Resize(f.env.Scratch, f.kept, len(words))[:0]
	for i, row := range batch.Positions() {
		least := f.least[int(f.ids[row])*limit:][:limit]
		if words[i] > least[limit-1] {
			continue
		}
		f.kept = append(f.kept, row)
		if at, found := slices.BinarySearch(least, words[i]); !found {
			copy(least[at+1:], least[at:])
			least[at] = words[i]
		}
	}
	f.trial.seen += len(words)
	f.trial.kept += len(f.kept)
	f.trial.partitions += f.table.Len() - before
	return f.kept
}

func hasWords(t vector.Type) bool {
	return slices.Contains([]vector.Layout{
		vector.LayoutInt32, vector.LayoutInt64, vector.LayoutInt128, vector.LayoutFloat64, vector.LayoutView,
	}, t.Layout())
}

// wordsOf returns the word of each active row.
func (f *rankFilter) wordsOf(batch *vector.Batch) []int64 {
	key := f.rel.Order[0]
	v := f.flat.Compact(columnOf(batch, key.Expr), batch.Positions())
	f.words = memory.Resize(f.env.Scratch, f.words, v.Len)
	layout, invert, null := v.Type.Layout(), -int64(vector.Bit(key.Descending)), int64(math.MaxInt64)
	if key.NullsFirst {
		null = math.MinInt64
	}
	for i := range f.words {
		switch {
		case v.Nulls != nil && v.Nulls[i]:
			f.words[i] = null
		case layout == vector.LayoutInt32:
			f.words[i] = int64(vector.Values[int32](v)[i]) ^ invert
		case layout == vector.LayoutInt64:
			f.words[i] = vector.Values[int64](v)[i] ^ invert
		case layout == vector.LayoutInt128:
			f.words[i] = saturated(v.Int128At(i)) ^ invert
		case layout == vector.LayoutFloat64:
			f.words[i] = order.FloatKey(vector.Values[float64](v)[i]) ^ invert
		default:
			f.words[i] = int64(vector.Values[vector.View](v)[i].LongPrefix()) ^ math.MinInt64 ^ invert
		}
	}
	return f.words
}

// saturated returns the int64 that is nearest to x.
func saturated(x vector.Int128) int64 {
	if x.Hi != int64(x.Lo)>>63 {
		return x.Hi>>63 ^ math.MaxInt64
	}
	return int64(x.Lo)
}

func columnOf(batch *vector.Batch, field substrait.Expr) *vector.Vector {
	return batch.Columns[field.(*substrait.Field).Index]
}

// Close frees the partitions, and so lets all later rows pass.
func (f *rankFilter) Close() {
	if f.table != nil {
		f.table.Free()
		memory.Free(f.mem, f.least)
		f.table, f.least = nil, nil
	}
}
