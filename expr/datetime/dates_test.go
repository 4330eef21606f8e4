package datetime

import (
	"testing"
	"time"

	"accel/expr/exprtest"
	"accel/vector"
)

var date, integer = vector.Date.Type(), vector.Int32.Type()

func timeOf(days any) time.Time { return time.Unix(int64(days.(int32))*86400, 0).UTC() }

func TestParts(t *testing.T) {
	for name, part := range map[string]func(time.Time) int{
		"year": time.Time.Year, "day": time.Time.Day, "dayofyear": time.Time.YearDay,
		"quarter":   func(m time.Time) int { return int(m.Month()-1)/3 + 1 },
		"month":     func(m time.Time) int { return int(m.Month()) },
		"dayofweek": func(m time.Time) int { return int(m.Weekday()) + 1 },
		"weekday":   func(m time.Time) int { return int(m.AddDate(0, 0, -1).Weekday()) },
	} {
		exprtest.Case{
			Name: name, Args: []vector.Type{date}, Result: integer,
			Want: exprtest.Strict(func(row []any) any {
				return int32(part(timeOf(row[0])))
			}),
		}.Check(t)
	}
}

func TestShifts(t *testing.T) {
	exprtest.Case{
		Name: "date_add", Args: []vector.Type{date, vector.Int8.Type()}, Result: date,
		Want: exprtest.Strict(func(row []any) any {
			return row[0].(int32) + int32(row[1].(int8))
		}),
	}.Check(t)
	difference := exprtest.Strict(func(row []any) any { return row[0].(int32) - row[1].(int32) })
	exprtest.Case{Name: "date_sub", Args: []vector.Type{date, integer}, Result: date, Want: difference}.Check(t)
	exprtest.Case{Name: "datediff", Args: []vector.Type{date, date}, Result: integer, Want: difference}.Check(t)
	exprtest.Case{
		Name: "add_months", Args: []vector.Type{date, integer}, Result: date,
		Want: exprtest.Strict(func(row []any) any {
			start := timeOf(row[0])
			end := time.Date(start.Year(), start.Month()+time.Month(row[1].(int32))+1, 0, 0, 0, 0, 0, time.UTC)
			days := end.Unix()/86400 - int64(max(end.Day()-start.Day(), 0))
			if int64(int32(days)) != days {
				return exprtest.Raises("ARITHMETIC_OVERFLOW")
			}
			return int32(days)
		}),
	}.Check(t)
}
