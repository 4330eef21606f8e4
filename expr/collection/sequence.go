package collection

import (
	"errors"
	"math"
	"slices"

	"accel/expr"
	"accel/expr/calendar"
	"accel/vector"
)

func init() {
	for _, signature := range []string{
		"T:integral|date, T", "T:integral, T, T", "date, date, interval_day_to_second|interval_year_to_month",
		"T:timestamp|timestamp_ntz, T, interval_day_to_second",
	} {
		expr.Register(expr.Function{
			Name: "sequence", Signature: signature + " -> array", Fails: expr.Always, Bind: bindSequence,
		})
	}
	expr.DeclareOptions("timezone", "sequence")
}

const illegalBoundaries expr.Outcome = "_LEGACY_ERROR_TEMP_3243"

// progression describes one row's sequence: length elements, from start in steps of step.
type progression struct{ start, step, length int64 }

// progress plans a sequence of integers as Spark's Sequence.sequenceLength does. A length above math.MaxInt64 is
// reported as math.MaxInt64. A row for which stop - start + 1 overflows is left to Spark.
func progress(start, stop, step int64) (progression, expr.Outcome) {
	if start == stop {
		return progression{start, step, 1}, expr.OK
	}
	if step == 0 || (step > 0) != (start < stop) {
		return progression{}, illegalBoundaries
	}
	distance := uint64(max(start, stop) - min(start, stop))
	if distance >= math.MaxInt64 {
		return progression{}, expr.Unsure
	}
	return progression{start, step, int64(min(distance/uint64(max(step, -step)), math.MaxInt64-1)) + 1}, expr.OK
}

// progressByDays plans a sequence of dates. A step that is not a whole number of days is left to Spark.
func progressByDays(start, stop, micros int64) (progression, expr.Outcome) {
	const day = calendar.Day * calendar.Micros
	if micros == 0 || micros%day != 0 {
		return progression{}, expr.Unsure
	}
	return progress(start, stop, micros/day)
}

// progressInTime returns a function that plans a sequence of timestamps. Spark's DurationSequenceImpl adds the whole
// days of a step in local time, which is plain addition only if the zone's offset never changes (fixedOffset). In other
// zones, a step of a day or more is left to Spark.
func progressInTime(fixedOffset bool) func(start, stop, micros int64) (progression, expr.Outcome) {
	const day, far = calendar.Day * calendar.Micros, 1 << 61
	return func(start, stop, micros int64) (progression, expr.Outcome) {
		withinDay := -day < micros && micros < day
		if !withinDay && (!fixedOffset || min(start, stop, micros) < -far || max(start, stop, micros) > far) {
			return progression{}, expr.Unsure
		}
		return progress(start, stop, micros)
	}
}

func addMonths(day, months int64) int64 {
	return calendar.FromDays(int32(day)).AddMonths(int32(months)).Days()
}

// progressByMonths plans a sequence of dates whose step is a number of months (Spark's PeriodSequenceImpl).
func progressByMonths(start, stop, months int64) (progression, expr.Outcome) {
	// Spark computes this sequence in microseconds. These bounds keep far away from the values at which that overflows,
	// and a row beyond them is left to Spark.
	const mostDays, mostMonths = 10_000_000, 100_000
	if months == 0 || max(start, -start, stop, -stop) > mostDays || max(months, -months) > mostMonths {
		return progression{}, expr.Unsure
	}
	if start != stop && (months > 0) != (start < stop) {
		return progression{}, illegalBoundaries
	}
	from, to := calendar.FromDays(int32(start)), calendar.FromDays(int32(stop))
	steps := int64((to.Year-from.Year)*12+to.Month-from.Month) / months
	if (addMonths(start, steps*months)-stop)*months > 0 {
		steps--
	}
	return progression{start, months, steps + 1}, expr.OK
}

func bindSequence(b *expr.Binding) (expr.Body, error) {
	plan, advance := progress, func(start, by int64) int64 { return start + by }
	inUTC := slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Z"}, b.Options["timezone"])
	switch b.Args[len(b.Args)-1].Type().Kind {
	case vector.DayTime:
		plan = progressByDays
		if kind := b.Args[0].Type().Kind; kind != vector.Date {
			plan = progressInTime(inUTC || kind == vector.TimestampNTZ)
		}
	case vector.YearMonth:
		// Spark's PeriodSequenceImpl adds the months to the first instant of the start date. In a zone with daylight
		// saving time, that instant is not always midnight.
		if !inUTC {
			return nil, errors.New("its step is in months or years and the session time zone is not UTC")
		}
		plan, advance = progressByMonths, addMonths
	}
	return ifTyped(b.Typ.Children[0].Equal(b.Args[0].Type()), func(inv *expr.Invocation) error {
		starts, stops, steps := expr.Arg[int64](inv, 0), expr.Arg[int64](inv, 1), expr.Operand[int64]{}
		if len(inv.Args) == 3 {
			steps = expr.Arg[int64](inv, 2)
		}
		planRow := func(row int32) (progression, expr.Outcome) {
			start, stop := starts.At(row), stops.At(row)
			if len(inv.Args) == 3 {
				return plan(start, stop, steps.At(row))
			}
			return plan(start, stop, int64(1-2*vector.Bit(start > stop)))
		}
		length := func(row int32) int64 {
			p, _ := planRow(row)
			return p.length
		}
		if err := checkLengths(inv, tooLong, length); err != nil {
			return err
		}
		spans, elements := expr.Result[vector.Span](inv), inv.Out.Child(0)
		for _, row := range inv.Rows.Positions() {
			p, outcome := planRow(row)
			if err := inv.Report(row, outcome); err != nil {
				return err
			}
			first := elements.Extend(int(p.length))
			spans[row] = vector.Span{Offset: int32(first), Len: int32(p.length)}
			fillers[elements.Type.Layout()](&elements.Vector, first, p, advance)
		}
		return nil
	})
}

var fillers = [...]func(*vector.Vector, int, progression, func(start, by int64) int64){
	vector.LayoutInt8: fill[int8], vector.LayoutInt16: fill[int16],
	vector.LayoutInt32: fill[int32], vector.LayoutInt64: fill[int64],
}

func fill[T expr.Integer](v *vector.Vector, first int, p progression, advance func(start, by int64) int64) {
	values := vector.Values[T](v)[first:]
	for i := range p.length {
		values[i] = T(advance(p.start, i*p.step))
	}
}
