package builtin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/memory"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "collect_set", Arguments: "any without maps",
		Options:          "ignore_nulls hash_set floats",
		SerializedBuffer: true, KeepsValues: true, Bind: bindCollectSet,
		Summary: "An array of the distinct non-null values. Spark runs it for nested values with floats or binaries.",
	})
}

// collectSet follows Spark's CollectSet, which keeps the values in a Scala mutable.HashSet.
type collectSet struct {
	values  *aggregates.DistinctValues
	element vector.Type
	// floats is the option of that name, which says which floating-point values are equal.
	floats     string
	normalizes bool
	// flat is set for Scala 2.12, whose HashSet has another order of iteration than that of 2.13.
	flat *sparkbuffer.HashOrder

	scratch         *memory.Consumer
	entries, sorted []setEntry
	ends            []int32
	normal          [8]byte
}

// setEntry is a value's byte offset in its group's list, and a rank that sorts it into its place in the result.
type setEntry struct {
	rank   int64
	offset int
}

func bindCollectSet(b *aggregates.Binder) (aggregates.Outputs, error) {
	if len(b.OriginalArgs()) != 1 {
		return b.Unsupported()
	}
	if err := checkIgnoresNulls(b); err != nil {
		return aggregates.Outputs{}, err
	}
	element := b.OriginalArgs()[0].Type()
	// Whether Spark finds two nested values equal, if they hold floats, binaries or maps, depends on the JVM class that
	// happens to hold them.
	unstable := func(t vector.Type) bool { return isFloating(t) || t.Kind == vector.Binary || t.Kind == vector.Map }
	if element.Nested() && containsType(element, unstable) {
		return aggregates.Outputs{}, fmt.Errorf("collect_set of %s is not supported, because Spark has no "+
			"consistent equality for nested values that hold floats, binaries or maps", element)
	}
	values := aggregates.NewDistinctValues(b, element, aggregates.IncomingBytes(b.Argument(0)))
	s := &collectSet{
		values: values, element: element, floats: b.Options["floats"], scratch: b.Scratch(),
		normalizes: isFloating(element) && b.Options["floats"] == "normalized",
	}
	if b.Options["hash_set"] == "flat" && sparkbuffer.HasHashCode(element) {
		s.flat = sparkbuffer.NewFlatHashOrder(b.Scratch())
	}
	codec := sparkbuffer.CollectCodec{Element: element, BinaryAsArray: element.Kind == vector.Binary}
	if isFloating(element) && s.floats != "normalized" {
		values.Identity = s.floatIdentity
	}
	if b.Merging {
		b.EachValue(func(group, _ int32, buffer []byte) error {
			for value := range codec.Decode(buffer) {
				if err := s.insert(group, value); err != nil {
					return err
				}
			}
			return nil
		})
	} else {
		b.EachValue(func(group, _ int32, value []byte) error { return s.insert(group, value) })
	}
	result := aggregates.Output{Type: vector.ListOf(element), Emit: s.emit}
	return aggregates.Outputs{Buffer: values.Buffer(codec), Result: result}, nil
}

// insert makes all zeros alike, and all NaNs, if Spark does, as it does from 4.2 on.
func (s *collectSet) insert(group int32, value []byte) error {
	if s.normalizes {
		value = sparkbuffer.AppendNormalizedFloat(s.normal[:0], value)
	}
	return s.values.Add(group, value)
}

// floatIdentity compares floats as Scala's HashSet does: 0.0 equals -0.0, and no NaN equals another NaN. That of Scala
// 2.12 keeps the zeros apart.
func (s *collectSet) floatIdentity(bits uint64) (id uint64, unique bool) {
	x := math.Float64frombits(bits)
	if s.element.Kind == vector.Float32 {
		x = float64(math.Float32frombits(uint32(bits)))
	}
	if x == 0 && s.floats != "signed_zeros" {
		bits = 0
	}
	return bits, math.IsNaN(x)
}

func (s *collectSet) emit(out *vector.Builder, groups []int32) error {
	spans, elements := vector.Values[vector.Span](out.Reset(len(groups))), out.Child(0)
	for i, group := range groups {
		s.values.Prefetch(groups[min(i+2, len(groups)-1)])
		list := s.values.List(group)
		first := elements.Extend(list.Len)
		spans[i] = vector.Span{Offset: int32(first), Len: int32(list.Len)}
		for j, entry := range s.iterationOrder(list) {
			sparkbuffer.SetValue(elements, first+j, list.At(entry.offset))
		}
	}
	return nil
}

// iterationOrder sorts a set by bucket and then by hash, which is how Scala's mutable.HashSet iterates. SQL does not
// define the order of the result, but users are accustomed to Spark's.
func (s *collectSet) iterationOrder(list sparkbuffer.List) []setEntry {
	if s.flat != nil {
		return s.flatOrder(list)
	}
	buckets := 16
	for 4*list.Len >= 3*buckets {
		buckets *= 2
	}
	s.entries = memory.Resize(s.scratch, s.entries, list.Len)[:0]
	for offset, value := range list.All() {
		hash := scalaHash(s.element, value)
		if s.floats == "normalized" { // The set then holds the bits, as an integer.
			hash = sparkbuffer.ScalaIntegerHash(sparkbuffer.Integer(value))
		}
		hash ^= hash >> 16
		s.entries = append(s.entries, setEntry{int64(hash&uint32(buckets-1))<<32 | int64(hash^1<<31), offset})
	}
	return s.sortEntries(buckets)
}

// sortEntries sorts stably by rank. It is a counting sort by bucket, since a bucket seldom has more than one entry.
func (s *collectSet) sortEntries(buckets int) []setEntry {
	s.ends, s.sorted = memory.Resize(s.scratch, s.ends, buckets+1), memory.Resize(s.scratch, s.sorted, len(s.entries))
	clear(s.ends)
	for _, entry := range s.entries {
		s.ends[entry.rank>>32+1]++
	}
	for bucket := range buckets {
		s.ends[bucket+1] += s.ends[bucket]
	}
	for _, entry := range s.entries {
		s.sorted[s.ends[entry.rank>>32]] = entry
		s.ends[entry.rank>>32]++
	}
	start := int32(0)
	for _, end := range s.ends[:buckets] {
		if end-start > 1 {
			slices.SortStableFunc(s.sorted[start:end], func(p, q setEntry) int { return cmp.Compare(p.rank, q.rank) })
		}
		start = end
	}
	return s.sorted
}

func (s *collectSet) flatOrder(list sparkbuffer.List) []setEntry {
	s.entries = memory.Resize(s.scratch, s.entries, list.Len)[:0]
	for offset := range list.All() {
		s.entries = append(s.entries, setEntry{offset: offset})
	}
	hashCode := func(i int) uint32 { return sparkbuffer.HashCode(s.element, list.At(s.entries[i].offset)) }
	for rank, i := range s.flat.Of(list.Len, hashCode) {
		s.entries[i].rank = int64(rank)
	}
	slices.SortFunc(s.entries, func(p, q setEntry) int { return cmp.Compare(p.rank, q.rank) })
	return s.entries
}

// scalaHash is Scala's ## of a boolean, an integer or a string. It is zero for the other types, whose values
// therefore stay in input order.
func scalaHash(t vector.Type, value []byte) uint32 {
	switch {
	case t.Kind == vector.Bool || t.Kind == vector.String:
		return sparkbuffer.HashCode(t, value)
	case isInt64Like(t) && t.Kind != vector.Decimal:
		return sparkbuffer.ScalaIntegerHash(sparkbuffer.Integer(value))
	}
	return 0
}
