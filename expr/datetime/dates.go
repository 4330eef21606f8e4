// Package datetime implements the functions of dates, timestamps and intervals (Spark's datetimeExpressions.scala and
// intervalExpressions.scala). Units, patterns and time zones must be constants. A result that does not fit its type is
// an error even outside ANSI mode, unless the function's comment says that it wraps around.
package datetime

import (
	"strings"
	"time"

	"accel/expr"
	"accel/expr/calendar"
	"accel/substrait"
)

func init() {
	const shift = "date, tinyint|smallint|int -> date"
	expr.Register(
		part("year", func(days int32) int32 { return int32(calendar.FromDays(days).Year) }),
		part("quarter", func(days int32) int32 { return int32(calendar.FromDays(days).Month+2) / 3 }),
		part("month", func(days int32) int32 { return int32(calendar.FromDays(days).Month) }),
		part("day", func(days int32) int32 { return int32(calendar.FromDays(days).Day) }),
		part("dayofweek", func(days int32) int32 { return int32(calendar.Weekday(days)) + 1 }),
		part("weekday", func(days int32) int32 { return int32(calendar.Weekday(days)+6) % 7 }),
		part("dayofyear", func(days int32) int32 { return int32(calendar.FromDays(days).YearDay()) }),
		part("weekofyear", func(days int32) int32 { return int32(thursdayOf(days).YearDay()+6) / 7 }),
		part("yearofweek", func(days int32) int32 { return int32(thursdayOf(days).Year) }),
		named("dayname", func(days int32) string { return calendar.Weekday(days).String() }),
		named("monthname", func(days int32) string { return time.Month(calendar.FromDays(days).Month).String() }),
		infallible("unix_date", "date -> int", same[int32]),
		infallible("date_from_unix_date", "int -> date", same[int32]),
		// The next five wrap around on overflow, because Spark computes them with plain Java ints (LastDay, NextDay,
		// DateAdd, DateSub and DateDiff).
		infallible("last_day", "date -> date", expr.Unary(lastDay)),
		expr.Function{Name: "next_day", Signature: "date, string -> date", Fails: mayNotNameDay, Bind: bindNextDay},
		infallible("date_add", shift, expr.Binary(plus)),
		infallible("date_sub", shift, expr.Binary(minus)),
		infallible("datediff", "date, date -> int", expr.Binary(minus)),

		fallible("add_months", "date, int|"+yearMonth+" -> date", expr.CheckedBinary(addMonths)),
	)
	expr.DeclareOptions("mode", "next_day")
}

func part(name string, of func(days int32) int32) expr.Function {
	return infallible(name, "date -> int", datePart(of).kernel)
}

type datePart func(days int32) int32

func (of datePart) kernel(inv *expr.Invocation) error {
	days, out := expr.Arg[int32](inv, 0), expr.Result[int32](inv)
	for _, row := range inv.Rows.Positions() {
		out[row] = of(days.At(row))
	}
	return nil
}

// named declares dayname or monthname, which give the first three letters of the English name.
func named(name string, of func(days int32) string) expr.Function {
	return expr.Function{Name: name, Signature: "date -> string", Bind: func(*expr.Binding) (expr.Body, error) {
		var letters [3]byte
		return expr.Unary(func(days int32) []byte { return letters[:copy(letters[:], of(days))] }), nil
	}}
}

// thursdayOf returns the Thursday in the same week as the given day. In ISO 8601, a week belongs to the year of its
// Thursday.
func thursdayOf(days int32) calendar.Date {
	// The calendar repeats every 400 years. Working within one cycle avoids overflow near the limits of an int32.
	const cycleDays = 146097
	rest := days % cycleDays
	thursday := calendar.FromDays(rest + 3 - int32(calendar.Weekday(rest)+6)%7)
	thursday.Year += 400 * int(days/cycleDays)
	return thursday
}

func lastDay(days int32) int32 {
	date := calendar.FromDays(days)
	return days + int32(date.MonthDays()-date.Day)
}

// nextDay returns the first date after the given one that falls on weekday (DateTimeUtils.getNextDateForDayOfWeek).
func nextDay(days int32, weekday time.Weekday) int32 {
	sinceThursday := int32(weekday+3) % 7
	return days + 1 + ((sinceThursday-1-days)%7+7)%7
}

// weekdays has the names that Spark's DateTimeUtils.getDayOfWeekFromString accepts.
var weekdays = func() map[string]time.Weekday {
	all := map[string]time.Weekday{}
	for day := time.Sunday; day <= time.Saturday; day++ {
		name := strings.ToUpper(day.String())
		all[name], all[name[:3]], all[name[:2]] = day, day, day
	}
	return all
}()

func mayNotNameDay(call *substrait.Call) bool {
	_, err := choice(call.Args[1], weekdays)
	return err != nil
}

func bindNextDay(b *expr.Binding) (expr.Body, error) {
	if weekday, err := choice(b.Args[1], weekdays); err == nil {
		return expr.Unary(func(days int32) int32 { return nextDay(days, weekday) }), nil
	}
	const notADay expr.Outcome = "ILLEGAL_DAY_OF_WEEK"
	return expr.CheckedBinary(func(days int32, name []byte) (int32, expr.Outcome) {
		weekday, known := weekdays[strings.ToUpper(string(name))]
		return nextDay(days, weekday), notADay.InMode(b.Mode).Unless(known)
	}), nil
}

func plus(x, y int32) int32  { return x + y }
func minus(x, y int32) int32 { return x - y }

func addMonths(days, months int32) (int32, expr.Outcome) {
	return exactDate(calendar.FromDays(days).AddMonths(months).Days())
}
