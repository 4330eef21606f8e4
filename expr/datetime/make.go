package datetime

import (
	"cmp"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/vector"
)

const (
	fieldOutOfBounds expr.Outcome = "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION"
	invalidFraction  expr.Outcome = "INVALID_FRACTION_OF_SECOND"
)

func init() {
	const fields = "int, int, int, int, int, decimal"
	expr.Register(
		expr.Function{Name: "make_date", Signature: "int, int, int -> date", Fails: expr.Always, Bind: bindMakeDate},
		expr.Function{
			Name: "make_timestamp", Signature: fields + " -> " + anyTimestamp, Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				z, err := zone.For(b.Call, b.Typ)
				return makeTimestamp(b, z), cmp.Or(err, checkSeconds(b.Args[5].Type()))
			},
		},
		expr.Function{
			Name: "make_timestamp", Signature: fields + ", string -> timestamp", Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				z, err := zoneNamedBy(b.Call, 6)
				return makeTimestamp(b, z), cmp.Or(err, checkSeconds(b.Args[5].Type()))
			},
		},
	)
	expr.DeclareOptions("mode", "make_date")
	expr.DeclareOptions("timezone zone: mode", "make_timestamp")
}

// checkSeconds returns expr.ErrTypes unless t is a decimal of seconds whose unscaled value is an int64 of microseconds.
func checkSeconds(t vector.Type) error {
	if t.Scale != 6 || t.Precision > vector.MaxPrecision64 {
		return expr.ErrTypes
	}
	return nil
}

// checkYear returns onInvalid for a year outside the range of Java's LocalDate. For a year that Java accepts but that
// is far too large for a Spark date, it returns an overflow error.
func checkYear(year int, onInvalid expr.Outcome) expr.Outcome {
	if year = max(year, -year); year > 999_999_999 {
		return onInvalid
	}
	return expr.ArithmeticOverflow.Unless(year < 6_000_000)
}

func bindMakeDate(b *expr.Binding) (expr.Body, error) {
	onInvalid := fieldOutOfBounds.InMode(b.Mode)
	return expr.CheckedTernary(func(year, month, day int32) (int32, expr.Outcome) {
		date := calendar.Date{Year: int(year), Month: int(month), Day: int(day)}
		if outcome := cmp.Or(onInvalid.Unless(date.Valid()), checkYear(date.Year, onInvalid)); outcome != expr.OK {
			return 0, outcome
		}
		return exactDate(date.Days())
	}), nil
}

// makeTimestamp follows Spark's MakeTimestamp, which takes a seconds value of exactly 60 as the start of the next
// minute.
func makeTimestamp(b *expr.Binding, z *zone.Zone) expr.Kernel {
	onInvalid, onFraction := fieldOutOfBounds.InMode(b.Mode), invalidFraction.InMode(b.Mode)
	return func(inv *expr.Invocation) error {
		var fields [6]expr.Operand[int64]
		for i := range fields {
			fields[i] = expr.Arg[int64](inv, i)
		}
		return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) {
			if !fitsInt32(fields[5].At(row)) {
				return 0, expr.Unsure // Spark's interpreter, and all of Spark 4.3, wraps the microseconds around.
			}
			field, seconds := func(i int) int { return int(fields[i].At(row)) }, calendar.At(fields[5].At(row))
			c := calendar.Civil{
				Date: calendar.Date{Year: field(0), Month: field(1), Day: field(2)},
				Hour: field(3), Minute: field(4), Second: int(int32(seconds.Seconds)), Micros: int(seconds.Micros),
			}
			var leap int64
			if c.Second == 60 {
				if c.Micros != 0 {
					return 0, onFraction
				}
				c.Second, leap = 0, 60
			}
			if outcome := cmp.Or(onInvalid.Unless(c.Valid()), checkYear(c.Year, onInvalid)); outcome != expr.OK {
				return 0, outcome
			}
			return exactTimestamp(z.Instant(c.EpochTime().AddSeconds(leap)))
		})
	}
}
