package datetime

import (
	"math"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
)

func init() {
	expr.Register(
		fallible("subtract_dates", "date, date -> "+dayTime,
			expr.CheckedBinary(func(end, start int32) (int64, expr.Outcome) {
				micros, fits := multiply(int64(end)-int64(start), day)
				return micros, expr.ArithmeticOverflow.Unless(fits)
			})),
		expr.Function{
			Name: "subtract_timestamps", Signature: anyTimestamp + ", " + anyTimestamp + " -> " + dayTime,
			Fails: expr.Always,
			Bind: inZoneOf(0, func(_ *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
				return expr.CheckedBinary(func(end, start int64) (int64, expr.Outcome) {
					return exactTimestamp(z.Local(end).Sub(z.Local(start)))
				}), nil
			}),
		},
		expr.Function{
			Name: "timestampdiff", Signature: "timestamp, timestamp -> bigint", Fails: expr.Always,
			Bind: inZoneOf(1, bindTimestampDiff),
		},
		expr.Function{
			Name: "months_between", Signature: "timestamp, timestamp, boolean -> double", Fails: expr.Always,
			Bind: inZoneOf(0, bindMonthsBetween),
		},
	)
	expr.DeclareOptions("timezone zone:", "subtract_timestamps", "timestampdiff", "months_between")
	expr.DeclareOptions("legacy_interval", "subtract_timestamps", "subtract_dates")
	expr.DeclareOptions("unit", "timestampdiff")
}

// bindTimestampDiff counts the whole units between two local times.
func bindTimestampDiff(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	unit, err := choose(b.Options["unit"], units)
	length := unit.days*day + unit.micros
	return expr.CheckedBinary(func(startMicros, endMicros int64) (int64, expr.Outcome) {
		start, end := z.Local(startMicros), z.Local(endMicros)
		if unit.months != 0 {
			return wholeMonths(start, end) / unit.months, expr.OK
		}
		difference := end.Sub(start)
		if length == 1 {
			return exactTimestamp(difference)
		}
		millis := difference.Seconds*1000 + difference.Micros/millisecond
		if millis < 0 && difference.Micros%millisecond != 0 {
			millis++
		}
		return millis / (length / millisecond), expr.OK
	}), err
}

// wholeMonths counts months as Java's LocalDateTime.until does: the last day counts only if its time of day has been
// reached.
func wholeMonths(start, end calendar.EpochTime) int64 {
	first, last := start.Days(), end.Days()
	switch later := (end.SecondOfDay()-start.SecondOfDay())*second + end.Micros - start.Micros; {
	case last > first && later < 0:
		last--
	case last < first && later > 0:
		last++
	}
	from, to := calendar.FromDays(first), calendar.FromDays(last)
	return int64(32*monthsApart(from, to)+to.Day-from.Day) / 32
}

func monthsApart(from, to calendar.Date) int { return 12*(to.Year-from.Year) + to.Month - from.Month }

// bindMonthsBetween follows Spark's DateTimeUtils.monthsBetween. The result is a whole number if both dates have the
// same day of the month, or are both the last day of their month. Otherwise the fraction assumes a 31-day month.
func bindMonthsBetween(_ *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
	return expr.CheckedTernary(func(end, start int64, round bool) (float64, expr.Outcome) {
		first, last := z.Local(start).Days(), z.Local(end).Days()
		from, to := calendar.FromDays(first), calendar.FromDays(last)
		months := float64(monthsApart(from, to))
		if from.Day == to.Day || from.Day == from.MonthDays() && to.Day == to.MonthDays() {
			return months, expr.OK
		}
		firstStart, firstFits := z.StartOfDay(first).Timestamp()
		lastStart, lastFits := z.StartOfDay(last).Timestamp()
		seconds := int64(to.Day-from.Day)*calendar.Day + (end-lastStart)/second - (start-firstStart)/second
		if months += float64(seconds) / (31 * calendar.Day); round {
			months = math.Floor(float64(months*1e8)+0.5) / 1e8
		}
		return months, expr.ArithmeticOverflow.Unless(firstFits && lastFits)
	}), nil
}
