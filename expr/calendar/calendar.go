// Package calendar converts between three forms of dates and times: days or microseconds since 1970, the fields of the
// proleptic Gregorian calendar, and the text that Spark prints and parses. It handles every int32 of days and every
// int64 of microseconds. It knows about offsets from UTC; time zones are in package zone.
package calendar

import "time"

// Date is a calendar date. Month and Day count from 1. The year before year 1 is year 0.
type Date struct{ Year, Month, Day int }

// The conversions count days from an origin on March 1, so that a leap day is the last day of its year. The origin lies
// a whole number of 400-year cycles before year 0, far enough back that every count is positive.
const (
	cycleDays   = 146097
	originYears = 400 * 500_000
	originDays  = originYears/400*cycleDays + 719468
)

type packedDate struct {
	year       uint16
	month, day uint8
}

// firstCommonDay is 1900-01-01.
const firstCommonDay = -25567

// commonDates has the dates from firstCommonDay into 2079. Looking one up is several times as fast as computing it.
var commonDates = func() (dates [1 << 16]packedDate) {
	for i := range dates {
		date := computeDate(int32(i) + firstCommonDay)
		dates[i] = packedDate{uint16(date.Year), uint8(date.Month), uint8(date.Day)}
	}
	return dates
}()

// FromDays converts days since 1970-01-01 to a date.
func FromDays(days int32) Date {
	if i := uint32(days - firstCommonDay); i < uint32(len(commonDates)) {
		entry := commonDates[i]
		return Date{int(entry.year), int(entry.month), int(entry.day)}
	}
	return computeDate(days)
}

func computeDate(days int32) Date {
	quarters := 4*uint64(int64(days)+originDays) + 3
	century, ofCentury := quarters/cycleDays, quarters%cycleDays|3
	year, ofYear := 100*century+ofCentury/1461, ofCentury%1461/4
	fromMarch := (5*ofYear + 2) / 153
	return Date{int(year+fromMarch/10) - originYears, int((fromMarch+2)%12 + 1), int(ofYear - (153*fromMarch+2)/5 + 1)}
}

// Days converts a valid date to days since 1970-01-01. The result may not fit in an int32.
func (d Date) Days() int64 {
	fromMarch := uint64(d.Month+9) % 12
	year := uint64(d.Year+originYears) - fromMarch/10
	return int64(365*year+year/4-year/100+year/400+(153*fromMarch+2)/5) + int64(d.Day) - 1 - originDays
}

// MonthDays is the length of the date's month.
func (d Date) MonthDays() int {
	switch {
	case d.Month != 2:
		return 30 + (d.Month+d.Month/8)%2
	case d.Year%4 == 0 && (d.Year%100 != 0 || d.Year%400 == 0):
		return 29
	}
	return 28
}

// Valid reports whether the month and the day exist.
func (d Date) Valid() bool {
	return 1 <= d.Month && d.Month <= 12 && 1 <= d.Day && d.Day <= d.MonthDays()
}

// YearDay is the number of the day within its year, from 1.
func (d Date) YearDay() int { return int(d.Days()-Date{d.Year, 1, 1}.Days()) + 1 }

// AddMonths adds months to the date. If the new month is too short for the day, the result is that month's last day.
func (d Date) AddMonths(months int32) Date {
	total := (d.Year+originYears)*12 + d.Month - 1 + int(months)
	d.Year, d.Month = total/12-originYears, total%12+1
	d.Day = min(d.Day, d.MonthDays())
	return d
}

// Weekday returns the day of the week.
func Weekday(days int32) time.Weekday {
	return time.Weekday((days%7 + 7 + int32(time.Thursday)) % 7)
}
