package arrowio

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"accel/memory"
	"accel/vector"
)

// ErrInput marks Arrow input that is malformed or does not fit the plan.
var ErrInput = errors.New("bad Arrow input")

var errTooWide = fmt.Errorf("%w: a row has more than %d bytes, which is the limit", ErrInput, maxRowBytes)

// absent takes the place of a row index, in a list of rows to copy, where the result is null.
const absent = -1

// Importer copies the rows of Arrow arrays into Accel's batches.
type Importer struct {
	row      vector.Type
	builders []*vector.Builder

	source  *array.Struct
	columns []arrow.Array
	next    int
	// budget is how many more bytes the batch may take. The size of the input is no bound on that, because
	// dictionaries and views can repeat a long value many times.
	budget int
}

// NewImporter returns an importer of batches whose columns are the fields of the struct type row.
func NewImporter(mem *memory.Consumer, row vector.Type) *Importer {
	return &Importer{row: row, builders: vector.NewBuilders(mem, row.Children)}
}

// Start begins importing the non-null rows of source, which must have been validated. Its fields are matched
// to the columns by name if it has each wanted name exactly once, and otherwise by position.
func (im *Importer) Start(source *array.Struct) error {
	sent := source.DataType().(*arrow.StructType)
	byName := !slices.ContainsFunc(im.row.Names, func(name string) bool { return len(sent.FieldIndices(name)) != 1 })
	if !byName && sent.NumFields() != len(im.row.Names) {
		return fmt.Errorf("%w: the plan reads the columns %q, and the batch has %q",
			ErrInput, im.row.Names, RowOf(sent.Fields()).Names)
	}
	im.source, im.columns, im.next = source, im.columns[:0], 0
	for i, name := range im.row.Names {
		at := i
		if byName {
			at, _ = sent.FieldIdx(name)
		} else if named := sent.FieldIndices(name); len(named) == 1 && named[0] != i && sent.Field(i).Name != name {
			return fmt.Errorf("%w: the names differ, so columns are matched by position, but %q is at %d and not %d",
				ErrInput, name, named[0], i)
		}
		if t := sent.Field(at).Type; t.ID() != arrow.NULL && !TypeOf(t).Equal(im.row.Children[i]) {
			return fmt.Errorf("%w: the plan reads column %q as %s, and the batch has %s",
				ErrInput, name, im.row.Children[i], t)
		}
		im.columns = append(im.columns, source.Field(at))
	}
	return nil
}

// Next returns the next rows of the Arrow array that was passed to Start, or nil at its end. A batch is valid until the
// next call.
func (im *Importer) Next() (*vector.Batch, error) {
	var rows []int
	for ; im.source != nil && im.next < im.source.Len() && len(rows) < vector.MaxRows; im.next++ {
		if im.source.IsValid(im.next) {
			rows = append(rows, im.next)
		}
	}
	for len(rows) > 0 {
		err := im.fill(rows)
		if err == nil {
			return &vector.Batch{Columns: vector.Vectors(im.builders), Rows: vector.All(len(rows))}, nil
		} else if !errors.Is(err, errTooWide) || len(rows) == 1 {
			return nil, err
		}
		im.next, rows = rows[len(rows)/2], rows[:len(rows)/2]
	}
	return nil, nil
}

func (im *Importer) fill(rows []int) error {
	if im.budget = maxRowBytes; len(rows) > 1 {
		im.budget = 4 * vector.TargetBytes
	}
	for i, column := range im.columns {
		if err := im.gather(im.builders[i], column, rows); err != nil {
			return fmt.Errorf("column %q: %w", im.row.Names[i], err)
		}
	}
	return nil
}

// gather copies the listed rows of an Arrow array into b.
func (im *Importer) gather(b *vector.Builder, source arrow.Array, listed []int) error {
	if im.budget -= len(listed) * (1 + b.Type.Layout().Width()); im.budget < 0 {
		return errTooWide
	}
	rows := slices.Clone(listed)
	dictionary, encoded := source.(*array.Dictionary)
	for i, row := range rows {
		if row == absent || source.DataType().ID() == arrow.NULL || source.IsNull(row) {
			rows[i] = absent
		} else if encoded {
			rows[i] = dictionary.GetValueIndex(row)
		}
	}
	if encoded {
		return im.gather(b, dictionary.Dictionary(), rows)
	}
	b.Reset(len(rows))
	err := im.values(b, source, rows)
	for i, row := range rows {
		if row == absent && err == nil {
			b.SetNull(i)
		}
	}
	return err
}

func (im *Importer) values(b *vector.Builder, source arrow.Array, rows []int) error {
	switch a := source.(type) {
	case *array.Null:
		return nil
	case *array.Boolean:
		return copyRows(b, rows, a.Value)
	case *array.Int8:
		return copyRows(b, rows, a.Value)
	case *array.Int16:
		return copyRows(b, rows, a.Value)
	case *array.Int32:
		return copyRows(b, rows, a.Value)
	case *array.Int64:
		return copyRows(b, rows, a.Value)
	case *array.Float32:
		return copyRows(b, rows, a.Value)
	case *array.Float64:
		return copyRows(b, rows, a.Value)
	case *array.Date32:
		return copyRows(b, rows, a.Value)
	case *array.Uint8:
		return copyRows(b, rows, func(row int) int16 { return int16(a.Value(row)) })
	case *array.Uint16:
		return copyRows(b, rows, func(row int) int32 { return int32(a.Value(row)) })
	case *array.Uint32:
		return copyRows(b, rows, func(row int) int64 { return int64(a.Value(row)) })
	case *array.Timestamp:
		return copyTimes(b, rows, a.Value, a.DataType().(*arrow.TimestampType).Unit)
	case *array.Duration:
		return copyTimes(b, rows, a.Value, a.DataType().(*arrow.DurationType).Unit)
	case *array.MonthDayNanoInterval:
		const problem = "has days or nanoseconds, but only whole months are supported"
		return convertRows(b, rows, problem, func(row int) (int32, bool) {
			return a.Value(row).Months, a.Value(row).Days == 0 && a.Value(row).Nanoseconds == 0
		})
	case *array.Decimal128:
		return copyDecimals(b, rows, a)
	case interface{ Value(int) []byte }:
		return im.copyBytes(b, rows, a.Value)
	case interface{ Value(int) string }:
		return im.copyBytes(b, rows, func(row int) []byte {
			text := a.Value(row)
			return unsafe.Slice(unsafe.StringData(text), len(text))
		})
	case *array.Map:
		return im.copySpans(b, rows, a, a.Keys(), a.Items())
	case array.ListLike:
		return im.copySpans(b, rows, a, a.ListValues())
	case *array.Struct:
		var err error
		for i := 0; i < a.NumField() && err == nil; i++ {
			err = im.gather(b.Child(i), a.Field(i), rows)
		}
		return err
	}
	return fmt.Errorf("%w: the type %s is not supported", ErrInput, source.DataType())
}

func copyRows[T any](b *vector.Builder, rows []int, value func(row int) T) error {
	out := vector.Values[T](&b.Vector)
	for i, row := range rows {
		if row != absent {
			out[i] = value(row)
		}
	}
	return nil
}

func convertRows[T any](b *vector.Builder, rows []int, problem string, convert func(row int) (T, bool)) (err error) {
	_ = copyRows(b, rows, func(row int) T {
		value, ok := convert(row)
		if !ok && err == nil {
			err = fmt.Errorf("%w: the value in row %d %s", ErrInput, row, problem)
		}
		return value
	})
	return err
}

func copyTimes[T ~int64](b *vector.Builder, rows []int, value func(row int) T, unit arrow.TimeUnit) error {
	micros := unit.Multiplier().Microseconds()
	return convertRows(b, rows, "is not a 64-bit count of microseconds", func(row int) (int64, bool) {
		count := int64(value(row))
		if unit == arrow.Nanosecond {
			return count / 1000, count%1000 == 0
		}
		return count * micros, count <= math.MaxInt64/micros && count >= math.MinInt64/micros
	})
}

func copyDecimals(b *vector.Builder, rows []int, a *array.Decimal128) error {
	const problem = "has more digits than its decimal type allows"
	wide := func(row int) (vector.Int128, bool) {
		x := vector.Int128{Lo: a.Value(row).LowBits(), Hi: a.Value(row).HighBits()}
		return x, x.Fits(b.Type.Precision)
	}
	if b.Type.Layout() == vector.LayoutInt128 {
		return convertRows(b, rows, problem, wide)
	}
	return convertRows(b, rows, problem, func(row int) (int64, bool) {
		x, fits := wide(row)
		return int64(x.Lo), fits
	})
}

func (im *Importer) copyBytes(b *vector.Builder, rows []int, value func(row int) []byte) error {
	views := vector.Values[vector.View](&b.Vector)
	for i, row := range rows {
		if views[i] = (vector.View{}); row != absent {
			text := value(row)
			if im.budget -= len(text); im.budget < 0 {
				return errTooWide
			}
			views[i] = b.NewView(text)
		}
	}
	return nil
}

func (im *Importer) copySpans(b *vector.Builder, rows []int, lists array.ListLike, children ...arrow.Array) error {
	var elements []int
	spans := vector.Values[vector.Span](&b.Vector)
	for i, row := range rows {
		var start, end int64
		if row != absent {
			start, end = lists.ValueOffsets(row)
		}
		if int64(len(elements))+end-start > int64(im.budget/8) {
			return errTooWide
		}
		for spans[i] = (vector.Span{Offset: int32(len(elements)), Len: int32(end - start)}); start < end; start++ {
			elements = append(elements, int(start))
		}
	}
	for i, child := range children {
		if err := im.gather(b.Child(i), child, elements); err != nil {
			return err
		}
	}
	if b.Type.Kind == vector.Map && slices.Contains(b.Children[0].Nulls, true) {
		return fmt.Errorf("%w: a map has a null key", ErrInput)
	}
	return nil
}
