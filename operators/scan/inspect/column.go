package inspect

import (
	"fmt"
	"math/big"
	"slices"

	"accel/parquet"
	"accel/vector"
)

// kind is a family of types whose values compare with one another. The files of one table may store a column as
// different types of one kind, such as INT and DECIMAL.
type kind string

const (
	numbers    kind = "number"
	floats     kind = "floating-point number"
	texts      kind = "string"
	booleans   kind = "boolean"
	dates      kind = "date"
	timestamps kind = "timestamp"
)

// kinds maps each type that parquet.File.FlatField returns to its family of comparable types, such as numbers.
var kinds = map[vector.Kind]kind{
	vector.Int64: numbers, vector.Decimal: numbers, vector.Float64: floats, vector.Binary: texts,
	vector.Bool: booleans, vector.Date: dates, vector.Timestamp: timestamps,
}

// column holds the statistics of one column in every row group of a table.
type column struct {
	name string
	// listed is set for a column of a Delta or Iceberg table.
	listed *listedColumn
	// kind is the column's family of comparable types, such as numbers. It is empty until a file is found that has the
	// column.
	kind      kind
	partition bool
	// groups has the statistics of each row group. Once column.finish has run, their bounds are boxed values (Go values
	// in an any) of the type typ. Before that, the bounds of numbers are *big.Rat, because each file may have a
	// different scale.
	groups []parquet.Stats
	typ    vector.Type
}

// addPartition adds the statistics of a partition column for each row group of one file. text is the column's value,
// from the file's path.
func (c *column) addPartition(text string, groups int) error {
	stats := parquet.Stats{Min: text, Max: text, NoNulls: true}
	if text == nullPartition {
		stats = parquet.Stats{OnlyNulls: true}
	}
	c.groups, c.partition = append(c.groups, slices.Repeat([]parquet.Stats{stats}, groups)...), true
	return c.setType(vector.Binary.Type())
}

// addStored adds the column's statistics for each row group of a file, from its footer. If the file lacks the column,
// its row groups count as holding only nulls.
func (c *column) addStored(file *parquet.File, groups []parquet.RowGroup) (err error) {
	var field *parquet.Field
	if name, ok := c.nameIn(file); ok {
		field, err = file.FlatField(name)
	}
	if field == nil {
		c.groups = append(c.groups, slices.Repeat([]parquet.Stats{{OnlyNulls: true}}, len(groups))...)
		return err
	}
	reader, err := file.Column(*field)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := reader.MoveTo(group); err != nil {
			return err
		}
		stats := reader.Stats()
		if stats.Min != nil && kinds[field.Type.Kind] == numbers {
			stats.Min, stats.Max = rationalOf(stats.Min, field.Type.Scale), rationalOf(stats.Max, field.Type.Scale)
		}
		c.groups = append(c.groups, stats)
	}
	return c.setType(field.Type)
}

func (c *column) setType(t vector.Type) error {
	k := kinds[t.Kind]
	if c.kind != "" && c.kind != k {
		return fmt.Errorf("the column is a %s in this file, but a %s in an earlier one", k, c.kind)
	}
	c.kind, c.typ = k, t
	return nil
}

// finish gives the column its final type, once all files have been added. Numbers become decimals of one scale.
func (c *column) finish() {
	if c.partition && c.kind == texts {
		c.inferPartitionType()
	}
	if c.kind != numbers {
		return
	}
	scale := 0
	for _, stats := range c.groups {
		if stats.Min != nil {
			scale = max(scale, fractionDigits(stats.Min.(*big.Rat)), fractionDigits(stats.Max.(*big.Rat)))
		}
	}
	c.typ = vector.DecimalOf(vector.MaxPrecision, min(scale, vector.MaxPrecision))
	for i := range c.groups {
		if stats := &c.groups[i]; stats.Min != nil {
			lowest, exactLow := decimalOf(stats.Min.(*big.Rat), c.typ.Scale)
			highest, exactHigh := decimalOf(stats.Max.(*big.Rat), c.typ.Scale)
			stats.Min, stats.Max = lowest, highest
			if !exactLow || !exactHigh {
				stats.Min, stats.Max = nil, nil // At the common scale, a bound has more than 38 digits.
			}
		}
	}
}

// inferPartitionType treats a partition column as numeric if all its values are numbers. Dates need no such step,
// since they sort correctly as text.
func (c *column) inferPartitionType() {
	typed := slices.Clone(c.groups)
	for i := range typed {
		if stats := &typed[i]; stats.Min != nil {
			n := parseNumber(stats.Min.(string))
			if n == nil {
				return
			}
			stats.Min, stats.Max = n, n
		}
	}
	c.kind, c.groups = numbers, typed
}
