package zone

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"accel/expr/calendar"
	"accel/substrait"
)

// london has the rules of Europe/London from 1997 on.
const london = "0 859683600,3600 18144000,0 3,-1,7,3600,3600 10,25,7,3600,0"

func load(rules string) (*Zone, error) {
	return Of(&substrait.Call{Options: map[string]string{"timezone": "Z", "zone:Z": rules}})
}

func TestAgainstPackageTime(t *testing.T) {
	z, err := load(london)
	if err != nil {
		t.Fatal(err)
	}
	reference, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		year := 1998 + r.IntN(1<<r.IntN(18))
		when := time.Date(year, time.Month(3+7*r.IntN(2)), 24+r.IntN(8), r.IntN(4), 0, -r.IntN(2), 0, time.UTC).
			In(reference)
		_, offset := when.Zone()
		instant, local := calendar.EpochTime{Seconds: when.Unix()}, z.Local(when.UnixMicro())
		if local != instant.AddSeconds(int64(offset)) {
			t.Fatalf("%v has the offset %d", when, local.Seconds-instant.Seconds)
		}
		unchanged := func(same calendar.EpochTime) calendar.EpochTime { return same }
		if kept := z.Adjust(instant, unchanged); kept != instant {
			t.Fatalf("%v moved to %v", when, kept)
		}
		first := instant
		if _, before := when.Add(-time.Hour).Zone(); before > offset {
			first = instant.AddSeconds(-calendar.Hour)
		}
		if got := z.Instant(local); got != first {
			t.Fatalf("the local time of %v first occurs at %v, want %v", when, got, first)
		}
	}
}

func TestGapAcrossMidnight(t *testing.T) {
	// The clocks go from 23:30 on the first day to 00:30 on the second.
	z, err := load("0 84600,3600")
	if err != nil {
		t.Fatal(err)
	}
	if got := z.StartOfDay(1).Seconds; got != 84600 {
		t.Errorf("the day starts at %d", got)
	}
	if got := z.Instant(calendar.EpochTime{Seconds: calendar.Day}).Seconds; got != calendar.Day {
		t.Errorf("midnight is at %d", got)
	}
}

func TestRefusals(t *testing.T) {
	for _, rules := range []string{
		"", "x", "0 0", "5,0", "64801", "0 9,1 0,2", "0 99999999999999,0", "0 3,1,0,0,0", "0 1,1 13,1,0,0,0",
		"0 1,1 3,1,0,60000000000,0",
	} {
		if _, err := load(rules); err == nil {
			t.Errorf("%q was accepted", rules)
		}
	}
	if _, err := Named(&substrait.Call{}, "Europe/London"); err == nil {
		t.Error("a region needs rules")
	}
	if z, err := Named(&substrait.Call{}, "UTC-3:30"); err != nil || z.Local(0).Seconds != -12600 {
		t.Errorf("an offset needs no rules: %v", err)
	}
}
