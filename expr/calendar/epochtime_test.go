package calendar

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestTimestampsPrintAndRead(t *testing.T) {
	const source = "d MMMM yyyy 'at' hhmmss.SSSSSS a XXX"
	pattern, _ := NewPattern(source)
	parser, err := NewParser(source)
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(3, 4))
	all := []int64{math.MinInt64, math.MaxInt64, -1}
	for range 20_000 {
		all = append(all, int64(r.Uint64())>>r.IntN(30))
	}
	for _, micros := range all {
		when := At(micros)
		text := when.Civil().Append(nil)
		if got, fits := ParseTimestamp(text).Time.Timestamp(); !fits || got != micros {
			t.Fatalf("%d prints as %s, which reads as %d, %t", micros, text, got, fits)
		}
		if year := when.Civil().Year; year < 0 || year > 9999 {
			continue
		}
		offset := (r.IntN(2*18*60) - 18*60) * Minute
		want := time.UnixMicro(micros - int64(offset)*Micros).In(time.FixedZone("", offset)).
			Format("2 January 2006 at 030405.000000 PM Z07:00")
		if text = pattern.Append(nil, when, int64(offset)); string(text) != want {
			t.Fatalf("%d prints as %s, want %s", micros, text, want)
		}
		if got := parser.Parse(text); got != (ParsedTimestamp{Offset, when, int64(offset)}) {
			t.Fatalf("%s reads as %v", text, got)
		}
	}
}

func TestTimestampOverflow(t *testing.T) {
	for _, when := range []EpochTime{
		At(math.MaxInt64).AddMicros(1), At(math.MinInt64).AddMicros(-1), {Seconds: 1 << 58},
	} {
		if _, fits := when.Timestamp(); fits {
			t.Errorf("%v fits", when)
		}
	}
}

func TestUnsupportedPatterns(t *testing.T) {
	for _, source := range []string{
		"G", "yyyyyyy", "MMMMM", "VV", "[HH]", "'open", "h''", "E", "HH a", "mm a", "d d", "yyyyM", "ssSSSHH",
	} {
		if _, err := NewParser(source); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}
