package datetime

import (
	"cmp"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/decimal"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

func init() {
	expr.Register(
		clockPart("hour", "int", func(local calendar.EpochTime) int64 { return local.SecondOfDay() / calendar.Hour }),
		clockPart("minute", "int", func(local calendar.EpochTime) int64 {
			return local.SecondOfDay() / calendar.Minute % 60
		}),
		clockPart("second", "int", func(local calendar.EpochTime) int64 { return local.SecondOfDay() % 60 }),
		clockPart("second_with_fraction", "decimal", func(local calendar.EpochTime) int64 {
			return local.SecondOfDay()%60*second + local.Micros
		}),

		infallible("unix_seconds", anyTimestamp+" -> bigint", expr.Unary(func(micros int64) int64 {
			return calendar.FloorDiv(micros, second)
		})),
		infallible("unix_millis", anyTimestamp+" -> bigint", expr.Unary(func(micros int64) int64 {
			return calendar.FloorDiv(micros, millisecond)
		})),
		infallible("unix_micros", anyTimestamp+" -> bigint", same[int64]),
		fallible("timestamp_seconds", "integral -> timestamp", scaleUp(second)),
		expr.Function{
			Name: "timestamp_seconds", Signature: "decimal -> timestamp", Fails: expr.Always, Bind: bindDecimalSeconds,
		},
		expr.Function{
			Name: "timestamp_seconds", Signature: "floating -> timestamp",
			Bind: func(b *expr.Binding) (expr.Body, error) {
				return b.Alias(&substrait.Call{Name: "cast", Args: b.Args, Typ: b.Typ, Mode: substrait.Legacy})
			},
		},
		fallible("timestamp_millis", "integral -> timestamp", scaleUp(millisecond)),
		infallible("timestamp_micros", "integral -> timestamp", same[int64]),
		infallible("precise_timestamp_conversion", "bigint|"+anyTimestamp+" -> bigint|"+anyTimestamp, same[int64]),

		expr.Function{
			Name: "from_utc_timestamp", Signature: "timestamp, string -> timestamp", Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				to, err := zoneNamedBy(b.Call, 1)
				return changeZone(0, zone.UTC, to), err
			},
		},
		expr.Function{
			Name: "to_utc_timestamp", Signature: "timestamp, string -> timestamp", Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				from, err := zoneNamedBy(b.Call, 1)
				return changeZone(0, from, zone.UTC), err
			},
		},
		expr.Function{
			Name: "convert_timezone", Signature: "string, string, timestamp_ntz -> timestamp_ntz", Fails: expr.Always,
			Bind: bindConvertTimezone,
		},
	)
	expr.DeclareOptions("timezone zone:", "hour", "minute", "second", "second_with_fraction")
	expr.DeclareOptions("zone:", "from_utc_timestamp", "to_utc_timestamp", "convert_timezone")
}

func clockPart(name, result string, of func(local calendar.EpochTime) int64) expr.Function {
	return expr.Function{
		Name: name, Signature: anyTimestamp + " -> " + result,
		Bind: inZoneOf(0, func(_ *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
			return expr.Unary(func(micros int64) int64 { return of(z.Local(micros)) }), nil
		}),
	}
}

func scaleUp(unit int64) expr.Kernel {
	return expr.CheckedUnary(func(count int64) (int64, expr.Outcome) {
		micros, fits := multiply(count, unit)
		return micros, expr.ArithmeticOverflow.Unless(fits)
	})
}

// bindDecimalSeconds follows Spark's SecondsToTimestamp, which fails both on overflow and on nonzero digits finer than
// a microsecond.
func bindDecimalSeconds(b *expr.Binding) (expr.Body, error) {
	const microsScale = 6
	scale := b.Args[0].Type().Scale
	return expr.CheckedUnary(func(x vector.Int128) (int64, expr.Outcome) {
		micros, fits := decimal.Rescale(decimal.Of(x, scale), vector.MaxPrecision, microsScale)
		exact := scale <= microsScale || micros.Mul(vector.Pow10[scale-microsScale]) == x
		return int64(micros.Lo), expr.ArithmeticOverflow.Unless(fits && exact && micros.IsInt64())
	}), nil
}

func bindConvertTimezone(b *expr.Binding) (expr.Body, error) {
	from, fromErr := zoneNamedBy(b.Call, 0)
	to, toErr := zoneNamedBy(b.Call, 1)
	return changeZone(2, from, to), cmp.Or(fromErr, toErr)
}

// changeZone returns a kernel that reads the given argument as a local time in the zone from, and gives the local time
// at the same instant in the zone to.
func changeZone(arg int, from, to *zone.Zone) expr.Kernel {
	return func(inv *expr.Invocation) error {
		in := expr.Arg[int64](inv, arg)
		return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) {
			instant := from.Instant(calendar.At(in.At(row)))
			return exactTimestamp(instant.AddSeconds(to.Offset(instant)))
		})
	}
}
