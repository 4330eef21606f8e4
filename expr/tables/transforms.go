package tables

import (
	"errors"
	"math"
	"unicode/utf8"

	"accel/expr"
	"accel/expr/calendar"
	"accel/vector"
	"accel/vector/murmur3"
)

const (
	microsPerSecond = 1_000_000
	microsPerHour   = 3600 * microsPerSecond
	microsPerDay    = 24 * microsPerHour
	epochYear       = 1970
)

// These are the partition transforms of Iceberg's specification.
func init() {
	withCount("iceberg_bucket", "int|bigint|date|timestamp|timestamp_ntz -> int",
		bucket(func(x int64) uint32 { return murmur3.Int64(x, 0) }))
	withCount("iceberg_bucket", "string|binary -> int", bucket(func(x []byte) uint32 { return murmur3.Standard(x, 0) }))
	// Iceberg's writer decodes a string first, and only Java knows what it makes of invalid UTF-8.
	decoded := func(x []byte) ([]byte, expr.Outcome) { return x, expr.Unsure.Unless(utf8.Valid(x)) }
	register("iceberg_text", "string -> string", expr.Stateless(expr.CheckedUnary(decoded)))
	withCount("iceberg_bucket", "decimal -> int",
		bucket(func(x vector.Int128) uint32 { return murmur3.StandardDecimal(x, 0) }))
	withCount("iceberg_truncate", "int -> int", expr.Binary(truncate[int32]))
	withCount("iceberg_truncate", "bigint -> bigint", expr.Binary(truncate[int64]))

	ofDay("iceberg_years", "int", func(day int32) int32 { return int32(calendar.FromDays(day).Year - epochYear) })
	ofDay("iceberg_months", "int", func(day int32) int32 {
		date := calendar.FromDays(day)
		return int32(date.Year-epochYear)*12 + int32(date.Month) - 1
	})
	ofDay("iceberg_days", "date", func(day int32) int32 { return day })
	register("iceberg_hours", "timestamp|timestamp_ntz -> int",
		expr.Stateless(ofTimestamp(microsPerHour, func(hour int32) int32 { return hour })))
}

func register(name, signature string, bind func(*expr.Binding) (expr.Body, error)) {
	expr.Register(expr.Function{Name: name, Signature: signature, Unlisted: true, Bind: bind})
}

// withCount registers a transform whose first argument is a number of buckets or a width.
func withCount(name, rest string, kernel expr.Kernel) {
	register(name, "int, "+rest, func(b *expr.Binding) (expr.Body, error) {
		if count, _ := expr.LiteralOf[int32](b.Args[0]); count <= 0 {
			return nil, errors.New("its first argument is not a positive constant")
		}
		return kernel, nil
	})
}

func bucket[T expr.Value](hash func(T) uint32) expr.Kernel {
	return expr.Binary(func(buckets int32, x T) int32 { return int32(hash(x)&math.MaxInt32) % buckets })
}

func truncate[T int32 | int64](width, x T) T { return x - (x%width+width)%width }

// ofDay registers a transform of a date, or of a timestamp's date in UTC.
func ofDay(name, result string, transform func(day int32) int32) {
	register(name, "date -> "+result, expr.Stateless(expr.Unary(transform)))
	register(name, "timestamp|timestamp_ntz -> "+result, expr.Stateless(ofTimestamp(microsPerDay, transform)))
}

// ofTimestamp applies a transform to the number of whole units since 1970.
func ofTimestamp(unit int64, transform func(int32) int32) expr.Kernel {
	return expr.CheckedUnary(func(micros int64) (int32, expr.Outcome) {
		units := micros / unit
		if micros%unit < 0 {
			units--
		}
		// Before 1970, Iceberg's DateTimeUtil.convertMicros counts the last microsecond of a unit's first second as
		// part of the unit before. Its own function knows whether this release still does.
		quirk := micros < 0 && micros-units*unit == microsPerSecond-1
		return transform(int32(units)), expr.Unsure.Unless(!quirk)
	})
}
