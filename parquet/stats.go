package parquet

import (
	"cmp"
	"runtime"

	format "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"accel/memory"
	"accel/vector"
)

// Stats holds what a file's metadata says about a column's values in a row group or a page. The zero value
// says nothing.
type Stats struct {
	// Min and Max bound the values, and are boxed as in package vector. They need not be values of the column. Either
	// both are nil or neither is. They ignore NaN, so a floating-point column may hold NaN whatever its bounds are.
	Min, Max any
	// NoNulls and OnlyNulls are true only if the metadata proves it. False means "unknown".
	NoNulls, OnlyNulls bool
}

// Compare orders two boxed values of the same primitive type as Spark does: NaN is greater than every other
// value, and -0.0 equals 0.0.
func Compare(a, b any) int {
	switch a := a.(type) {
	case bool:
		return vector.Bit(a) - vector.Bit(b.(bool))
	case float32:
		// cmp.Compare puts NaN first. Negating and swapping the operands puts it last.
		return cmp.Compare(-b.(float32), -a)
	case float64:
		return cmp.Compare(-b.(float64), -a)
	case string:
		return cmp.Compare(a, b.(string))
	case vector.Int128:
		return a.Compare(b.(vector.Int128))
	}
	return cmp.Compare(integerOf(a), integerOf(b))
}

// integerOf returns the low 64 bits of a boxed integer.
func integerOf(value any) int64 {
	switch x := value.(type) {
	case int8:
		return int64(x)
	case int16:
		return int64(x)
	case int32:
		return int64(x)
	case vector.Int128:
		return int64(x.Lo)
	}
	return value.(int64)
}

// IsNaN reports whether a boxed value is a floating-point NaN.
func IsNaN(value any) bool { return value != value } //nolint:staticcheck // Only NaN differs from itself.

// flat returns the page reader (leaf) of a primitive column, or nil for a nested column.
func (c *Column) flat() *leaf {
	if c.selected != nil {
		return nil
	}
	return c.root.leaf
}

// Stats returns the column's statistics in the current row group.
func (c *Column) Stats() Stats {
	l := c.flat()
	if l == nil {
		return Stats{}
	}
	stats := Stats{NoNulls: l.element.def == 0}
	raw := parseStatistics(l.chunk.statistics)
	if raw.counted && l.element.def > 0 {
		stats.NoNulls = raw.nulls == 0
		stats.OnlyNulls = raw.nulls == l.chunk.rows && raw.min == nil && raw.oldMin == nil
	}
	switch {
	case raw.min != nil && raw.max != nil && l.ordered():
		stats.Min, stats.Max = l.bounds(raw.min, raw.max)
	case raw.oldMin != nil && raw.oldMax != nil && l.signed():
		stats.Min, stats.Max = l.bounds(raw.oldMin, raw.oldMax)
	}
	return stats
}

// CheckAncientValues refuses the current row group if its statistics show a date or a timestamp on which Spark fails
// under RebaseException. Read finds such a value only in the selected rows, but Spark decodes all rows before it
// filters them.
func (c *Column) CheckAncientValues() error {
	if c.file.options.DatetimeRebase != RebaseException {
		return nil
	}
	for _, l := range c.leaves {
		if l.element.annotation != date && !l.element.isTimestamp() {
			continue
		}
		raw := parseStatistics(l.chunk.statistics)
		for _, lowest := range [][]byte{raw.min, raw.oldMin} {
			if lowest != nil && l.box(lowest) == nil {
				return refuse("column %q has a value from before the Gregorian calendar", l.element.name)
			}
		}
	}
	return nil
}

// statistics is the Thrift struct Statistics of a column chunk. oldMin and oldMax are its deprecated fields
// min and max. A missing bound is nil, and counted is set if the null count is present.
type statistics struct {
	min, max, oldMin, oldMax []byte
	nulls                    int64
	counted                  bool
}

func parseStatistics(data []byte) (s statistics) {
	t, bounds := thrift{data: data}, [...]*[]byte{1: &s.oldMax, 2: &s.oldMin, 5: &s.max, 6: &s.min}
	t.fields(func(id int64, kind byte) bool {
		switch {
		case id == 3 && kind == thriftInt64:
			s.nulls, s.counted = t.int(), true
		case id > 0 && id < int64(len(bounds)) && bounds[id] != nil && kind == thriftBinary:
			// Copying aligns the bytes, so that they can be read as a number.
			*bounds[id] = append([]byte{}, t.binary()...)
		default:
			return false
		}
		return true
	})
	if t.failed {
		return statistics{}
	}
	return s
}

// signed reports whether the deprecated min and max statistics are valid for the column. Writers computed
// them with signed comparisons, which is wrong for byte arrays and unsigned integers.
func (l *leaf) signed() bool {
	switch types := &format.Types; l.element.physical {
	case types.Int96, types.ByteArray, types.FixedLenByteArray:
		return false
	}
	return l.element.annotation != unsignedInt
}

// ordered reports whether min_value and max_value follow the sort order of the type that the column is read as.
func (l *leaf) ordered() bool {
	e := l.element
	asBytes := l.out.Type.Layout() == vector.LayoutView
	return e.ordered && (!asBytes || e.annotation == unannotated || e.annotation == text)
}

func keepsOrder(meta *metadata.FileMetaData, e *element) bool {
	orders := meta.GetColumnOrders()
	if e.column >= min(len(orders), meta.Schema.NumColumns()) || !orders[e.column].IsSetTYPE_ORDER() ||
		e.physical == format.Types.Int96 {
		return false
	}
	column := meta.Schema.Column(e.column)
	return meta.WriterVersion().HasCorrectStatistics(
		e.physical, column.LogicalType(), metadata.EncodedStatistics{}, column.SortOrder(),
	)
}

// bounds converts a stored minimum and maximum into boxed values. It returns nils if either cannot be converted or is
// NaN, or if the minimum is greater. The minimum can be greater, for example, when unsigned values are read as signed.
func (l *leaf) bounds(rawMin, rawMax []byte) (lowest, highest any) {
	lowest, highest = l.box(rawMin), l.box(rawMax)
	if lowest == nil || highest == nil || IsNaN(lowest) || IsNaN(highest) || Compare(lowest, highest) > 0 {
		return nil, nil
	}
	return lowest, highest
}

// box converts one value from the statistics into a boxed value, or returns nil if it cannot. The value is in
// the PLAIN encoding, except that a byte array has no length prefix.
func (l *leaf) box(plain []byte) any {
	defer runtime.KeepAlive(plain)
	raw := plain
	switch {
	case l.views && l.convert == nil:
		return string(plain)
	case l.views:
		raw = memory.Cast[byte]([]vector.View{vector.ViewOf(plain)})
	case len(plain) != l.rawWidth:
		return nil
	case l.element.physical == format.Types.Boolean:
		return plain[0]&1 != 0
	}
	v := vector.Vector{Type: l.out.Type, Len: 1, Data: raw}
	if l.convert != nil {
		if v.Data = make([]byte, l.width); !l.convert(v.Data, raw) {
			return nil
		}
	}
	return v.Value(0)
}
