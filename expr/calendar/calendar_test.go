package calendar

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestAgainstPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	all := []int32{math.MinInt32, math.MaxInt32}
	for days := int32(-cycleDays); days < cycleDays; days++ {
		all = append(all, days, int32(r.Uint32()))
	}
	for _, days := range all {
		when, got := time.Unix(int64(days)*86400, 0).UTC(), FromDays(days)
		want := Date{when.Year(), int(when.Month()), when.Day()}
		monthDays := time.Date(want.Year, when.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
		if got != want || got.Days() != int64(days) || got.MonthDays() != monthDays || Weekday(days) != when.Weekday() {
			t.Fatalf("day %d is %v, want %v", days, got, when)
		}
		if parsed, ok := Parse(got.Append(nil)); !ok || parsed != days {
			t.Fatalf("day %d prints as %s, which reads as %d, %t", days, got.Append(nil), parsed, ok)
		}
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2024": "2024-01-01", "2024-2": "2024-02-01", "\t 2024-2-29\x7f\n": "2024-02-29", "+0000-01-01": "0000-01-01",
		"2024-02-03T": "2024-02-03", "2024-02-03 rubbish": "2024-02-03", "-0044-03-15": "-0044-03-15",
		"0012345": "+12345-01-01",
		"":        "", " ": "", "-": "", "224": "", "2024-": "", "2024-02-": "", "2024-002": "", "2024-02 x": "",
		"2024T": "", "2023-02-29": "",
		"2024-13": "", "2024-00": "", "2024-02-03-": "", "2024-02-033": "", "12345678": "", "9999999-01-01": "",
		"\u00a02024": "",
	} {
		got := ""
		if days, ok := Parse([]byte(text)); ok {
			got = string(FromDays(days).Append(nil))
		}
		if got != want {
			t.Errorf("%q reads as %q, want %q", text, got, want)
		}
	}
}
