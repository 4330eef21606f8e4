package datetime

import (
	"cmp"
	"strconv"
	"strings"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
)

const (
	datetimeOverflow expr.Outcome = "DATETIME_OVERFLOW"
	timeAddedToDate  expr.Outcome = "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION"
)

func init() {
	shift := func(
		name, signature string, arg int, bind func(*expr.Binding, *zone.Zone) (expr.Kernel, error),
	) expr.Function {
		return expr.Function{Name: name, Signature: signature, Fails: expr.Always, Bind: inZoneOf(arg, bind)}
	}
	expr.Register(
		shift("add_interval", "T:"+anyTimestamp+", "+yearMonth+" -> T", 0, addEach(func(months int64) calendarInterval {
			return calendarInterval{months: months}
		})),
		shift("add_interval", "T:"+anyTimestamp+", "+dayTime+" -> T", 0, addEach(func(micros int64) calendarInterval {
			return calendarInterval{days: micros / day, micros: micros % day}
		})),
		// Accel has no vector type for Spark's CalendarInterval, so only a constant one is supported, and its fields
		// arrive as the call's options.
		shift("add_interval", "T:"+anyTimestamp+" -> T", 0, bindTimestampPlusConstant),
		shift("add_interval", "date -> date", 0, bindDatePlusConstant),
		shift("timestampadd", "int|bigint, T:"+anyTimestamp+" -> T", 1, bindTimestampAdd),
	)
	expr.DeclareOptions("timezone zone: mode months days microseconds", "add_interval")
	expr.DeclareOptions("timezone zone: unit", "timestampadd")
}

// calendarInterval mirrors Spark's CalendarInterval. months and days fit in an int32 and are added in local time, so a
// day is not always 24 hours. micros is added as elapsed time.
type calendarInterval struct{ months, days, micros int64 }

func (s calendarInterval) addTo(z *zone.Zone, micros int64) (int64, expr.Outcome) {
	instant := calendar.At(micros)
	if s.months != 0 {
		instant = z.Adjust(instant, func(local calendar.EpochTime) calendar.EpochTime {
			days := local.Days()
			later := calendar.FromDays(days).AddMonths(int32(s.months)).Days()
			return local.AddSeconds((later - int64(days)) * calendar.Day)
		})
	}
	if s.days != 0 {
		instant = z.Adjust(instant, func(local calendar.EpochTime) calendar.EpochTime {
			return local.AddSeconds(s.days * calendar.Day)
		})
	}
	return exactTimestamp(instant.AddMicros(s.micros))
}

func addEach(intervalOf func(interval int64) calendarInterval) func(*expr.Binding, *zone.Zone) (expr.Kernel, error) {
	return func(_ *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
		return expr.CheckedBinary(func(micros, interval int64) (int64, expr.Outcome) {
			return intervalOf(interval).addTo(z, micros)
		}), nil
	}
}

func constantInterval(call *substrait.Call) (calendarInterval, error) {
	months, monthsErr := strconv.ParseInt(call.Options["months"], 10, 32)
	days, daysErr := strconv.ParseInt(call.Options["days"], 10, 32)
	micros, microsErr := strconv.ParseInt(call.Options["microseconds"], 10, 64)
	return calendarInterval{months, days, micros}, cmp.Or(monthsErr, daysErr, microsErr)
}

func bindTimestampPlusConstant(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	s, err := constantInterval(b.Call)
	return expr.CheckedUnary(func(micros int64) (int64, expr.Outcome) { return s.addTo(z, micros) }), err
}

// bindDatePlusConstant follows Spark's DateAddInterval. An interval with a time part is an error in ANSI mode, and
// otherwise is added to the date as a timestamp.
func bindDatePlusConstant(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	s, err := constantInterval(b.Call)
	return expr.CheckedUnary(func(days int32) (int32, expr.Outcome) {
		if s.micros == 0 {
			return exactDate(calendar.FromDays(days).AddMonths(int32(s.months)).Days() + s.days)
		}
		if b.Mode == substrait.ANSI {
			return 0, timeAddedToDate
		}
		start, outcome := exactTimestamp(z.StartOfDay(days))
		end, endOutcome := s.addTo(z, start)
		return z.Local(end).Days(), cmp.Or(outcome, endOutcome)
	}), err
}

// units maps each unit of timestampadd and timestampdiff to its length.
var units = map[string]calendarInterval{
	"MICROSECOND": {micros: 1}, "MILLISECOND": {micros: millisecond}, "SECOND": {micros: second},
	"MINUTE": {micros: minute}, "HOUR": {micros: hour},
	"DAY": {days: 1}, "WEEK": {days: 7}, "MONTH": {months: 1}, "QUARTER": {months: 3}, "YEAR": {months: 12},
}

func bindTimestampAdd(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	name := b.Options["unit"]
	if strings.EqualFold(name, "DAYOFYEAR") {
		name = "DAY"
	}
	unit, err := choose(name, units)
	return expr.CheckedBinary(func(count, micros int64) (int64, expr.Outcome) {
		exact, fits := multiply(count, unit.micros)
		s := calendarInterval{count * unit.months, count * unit.days, exact}
		if unit.micros == 0 {
			fits = fitsInt32(count) && fitsInt32(s.months+s.days)
		}
		if !fits {
			return 0, datetimeOverflow
		}
		result, outcome := s.addTo(z, micros)
		return result, datetimeOverflow.Unless(outcome == expr.OK)
	}), err
}
