package builtin

import (
	"fmt"
	"math"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/vector"
	"accel/vector/order"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "mode", Arguments: "any but binary and nested",
		Options:          "reverse_opt floats",
		SerializedBuffer: true, Bind: bindMode,
		Summary: "The most frequent value. Spark runs it for a decimal of more than 15 digits, " +
			"unless the call says how to break ties.",
	})
}

// mode follows Spark's Mode, which counts the values in an OpenHashMap.
//
// Of several values with the highest count, mode(x, true) and WITHIN GROUP (ORDER BY x) choose the least, and WITHIN
// GROUP (ORDER BY x DESC) the greatest. Plain mode(x) chooses the one that comes first when Spark iterates over the
// map. That order depends on the order in which the values were inserted, so the state keeps them in that order, and
// each step at which Spark iterates over a map (serializing, merging and the result) is imitated.
type mode struct {
	typ    vector.Type
	counts aggregates.ValueCounts
	codec  sparkbuffer.CountsCodec
	// preference is -1 if the least of tied values wins, 1 if the greatest does, and 0 for plain mode(x).
	preference int
	// normalizes says that -0.0 counts as 0.0, as it does from Spark 4.2 on, if the type is floating.
	normalizes, floating bool
	// hashMap is nil if the order of iteration cannot affect the result.
	hashMap *sparkbuffer.HashOrder

	scratch *memory.Consumer
	entries []aggregates.Counted
	offsets []int
	pair    *vector.Builder
	nan     [8]byte
}

func bindMode(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.OriginalArgs()) != 1 {
		return b.Unsupported()
	}
	typ := b.OriginalArgs()[0].Type()
	m := &mode{
		typ: typ, floating: isFloating(typ), codec: sparkbuffer.NewCountsCodec(typ), scratch: b.Scratch(),
		preference: map[string]int{"true": -1, "false": 1}[b.Options["reverse_opt"]],
		pair:       vector.NewBuilder(b.Scratch(), typ), normalizes: b.Options["floats"] == "normalized",
	}
	switch {
	case typ.Kind == vector.Null:
		return b.Unsupported()
	case typ.Nested() || typ.Kind == vector.Binary:
		return aggregates.Outputs{}, fmt.Errorf("mode of %s is not supported, because Spark compares such values "+
			"as JVM objects, and not by their contents alone", typ)
	case m.preference == 0 && !sparkbuffer.HasHashCode(typ):
		return aggregates.Outputs{}, fmt.Errorf("mode of %s is supported only with deterministic = true or WITHIN "+
			"GROUP, because Spark otherwise breaks ties by a hash code that depends on the Java version", typ)
	case m.preference == 0 || isFloating(typ): // 0.0 and -0.0 are counted apart, but neither is the lesser.
		m.hashMap = sparkbuffer.NewOpenHashMapOrder(b.Scratch())
	}
	m.counts = aggregates.NewValueCounts(b, typ, aggregates.IncomingBytes(b.Argument(0)))
	b.EachValue(func(group, _ int32, value []byte) error {
		if b.Merging {
			return m.merge(group, value)
		}
		return m.counts.Add(group, m.canonical(value), 1)
	})
	size := func(group int32) int { return m.codec.MaxSize(m.counts.MaxLen(group), m.counts.MaxSize(group)) }
	return aggregates.Outputs{
		Buffer: aggregates.SerializedBuffer(size, m.write), Result: aggregates.Output{Type: typ, Emit: m.emit},
	}, nil
}

// canonical gives all NaNs the same bytes, since they are equal as Java objects.
func (m *mode) canonical(value []byte) []byte {
	if m.floating && (m.normalizes || math.IsNaN(sparkbuffer.Float(value))) {
		return sparkbuffer.AppendNormalizedFloat(m.nan[:0], value)
	}
	return value
}

// iterationOrder returns the indices 0 to n-1 in the order in which Spark's OpenHashMap would iterate over value(0) to
// value(n-1), had they been inserted in that sequence.
func (m *mode) iterationOrder(n int, value func(i int) []byte) []int32 {
	if m.hashMap == nil {
		return vector.Iota(n)
	}
	return m.hashMap.Of(n, func(i int) uint32 { return sparkbuffer.HashCode(m.typ, m.canonical(value(i))) })
}

// load sets m.entries to a group's values and counts, and returns their indices in the order of iteration.
func (m *mode) load(group int32) []int32 {
	m.entries = m.counts.AppendCounted(memory.Resize(m.scratch, m.entries, m.counts.MaxLen(group))[:0], group)
	return m.iterationOrder(len(m.entries), func(i int) []byte { return m.counts.Value(group, m.entries[i]) })
}

func (m *mode) write(buf []byte, group int32) []byte {
	for _, i := range m.load(group) {
		buf = m.codec.AppendEntry(buf, m.counts.Value(group, m.entries[i]), m.entries[i].Count)
	}
	return m.codec.AppendEnd(buf)
}

// merge does as Spark does: it reads the buffer into a map of its own, and then iterates over that map.
func (m *mode) merge(group int32, buffer []byte) error {
	m.offsets = memory.Resize(m.scratch, m.offsets, m.codec.MaxEntries(buffer))[:0]
	for offset := range m.codec.Decode(buffer) {
		m.offsets = append(m.offsets, offset)
	}
	valueAt := func(i int) []byte {
		value, _ := m.codec.Entry(buffer, m.offsets[i])
		return value
	}
	for _, i := range m.iterationOrder(len(m.offsets), valueAt) {
		value, count := m.codec.Entry(buffer, m.offsets[i])
		if err := m.counts.Add(group, m.canonical(value), count); err != nil {
			return err
		}
	}
	return nil
}

func (m *mode) emit(out *vector.Builder, groups []int32) error {
	out.Reset(len(groups))
	for row, group := range groups {
		var best []byte
		var highest int64
		for _, i := range m.load(group) {
			value, count := m.counts.Value(group, m.entries[i]), m.entries[i].Count
			if count > highest || count == highest && m.prefers(value, best) {
				best, highest = value, count
			}
		}
		if highest == 0 {
			out.SetNull(row)
		} else {
			sparkbuffer.SetValue(out, row, best)
		}
	}
	return nil
}

// prefers reports whether a value wins a tie with the best one so far.
func (m *mode) prefers(value, best []byte) bool {
	if m.preference == 0 {
		return false
	}
	pair := m.pair.Reset(2)
	sparkbuffer.SetValue(m.pair, 0, value)
	sparkbuffer.SetValue(m.pair, 1, best)
	return order.Compare(pair, 0, pair, 1) == m.preference
}
