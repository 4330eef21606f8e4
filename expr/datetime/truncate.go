package datetime

import (
	"time"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
)

func init() {
	expr.Register(
		expr.Function{
			Name: "trunc", Signature: "date, string -> date", Fails: expr.Always,
			Bind: func(b *expr.Binding) (expr.Body, error) {
				start, err := choice(b.Args[1], periodStarts)
				return expr.CheckedUnary(func(days int32) (int32, expr.Outcome) { return exactDate(start(days)) }), err
			},
		},
		expr.Function{
			Name: "date_trunc", Signature: "string, timestamp -> timestamp", Fails: expr.Always,
			Bind: inZoneOf(1, bindDateTrunc),
		},
	)
	expr.DeclareOptions("timezone zone: repeated_midnight", "date_trunc")
}

// periodStarts maps each unit of trunc to a function that gives the first day of the period that contains a date. As in
// Spark's DateTimeUtils.truncDate, only QUARTER can raise an overflow error, and the other units wrap around.
var periodStarts = map[string]func(days int32) int64{
	"WEEK":  func(days int32) int64 { return int64(nextDay(days-7, time.Monday)) },
	"MONTH": monthStart, "MON": monthStart, "MM": monthStart,
	"QUARTER": func(days int32) int64 {
		date := calendar.FromDays(days)
		return calendar.Date{Year: date.Year, Month: date.Month - (date.Month-1)%3, Day: 1}.Days()
	},
	"YEAR": yearStart, "YYYY": yearStart, "YY": yearStart,
}

func monthStart(days int32) int64 { return int64(days - int32(calendar.FromDays(days).Day) + 1) }
func yearStart(days int32) int64  { return int64(days - int32(calendar.FromDays(days).YearDay()) + 1) }

var clockUnits = map[string]int64{
	"MICROSECOND": 1, "MILLISECOND": millisecond, "SECOND": second,
	"MINUTE": minute, "HOUR": hour, "DAY": day, "DD": day,
}

func bindDateTrunc(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	var truncate func(micros int64) (int64, expr.Outcome)
	switch unit, err := choice(b.Args[0], clockUnits); {
	case err != nil:
		start, err := choice(b.Args[0], periodStarts)
		if err != nil {
			return nil, err
		}
		// If the first midnight of a period comes twice, Spark 4.3 takes the one that has the input's offset.
		sameOffset := b.Options["repeated_midnight"] == "same_offset"
		truncate = func(micros int64) (int64, expr.Outcome) {
			days := int32(start(z.Local(micros).Days()))
			if sameOffset {
				offset := z.Offset(calendar.At(micros))
				midnight := calendar.EpochTime{Seconds: int64(days)*calendar.Day - offset}
				if z.Offset(midnight) == offset {
					return exactTimestamp(midnight)
				}
			}
			return exactTimestamp(z.StartOfDay(days))
		}
	case unit <= second:
		truncate = func(micros int64) (int64, expr.Outcome) {
			floor := micros - calendar.FloorMod(micros, unit)
			return floor, expr.Unsure.Unless(floor <= micros) // On overflow, Spark wraps around, or from 4.2 on fails.
		}
	default:
		seconds := unit / second
		floor := func(local calendar.EpochTime) calendar.EpochTime {
			return calendar.EpochTime{Seconds: local.Seconds - calendar.FloorMod(local.Seconds, seconds)}
		}
		truncate = func(micros int64) (int64, expr.Outcome) {
			return exactTimestamp(z.Adjust(calendar.At(micros), floor))
		}
	}
	return func(inv *expr.Invocation) error {
		in := expr.Arg[int64](inv, 1)
		return expr.EachRow(inv, func(row int32) (int64, expr.Outcome) { return truncate(in.At(row)) })
	}, nil
}
