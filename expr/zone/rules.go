package zone

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"accel/expr/calendar"
	"accel/substrait"
	"accel/vector"
)

// Of returns the zone that a call's option "timezone" names.
func Of(call *substrait.Call) (*Zone, error) { return Named(call, call.Options["timezone"]) }

// For returns the zone in which a call interprets values of type t: UTC for timestamp_ntz, and otherwise the zone of
// the call's option "timezone".
func For(call *substrait.Call, t vector.Type) (*Zone, error) {
	if t.Kind == vector.TimestampNTZ {
		return UTC, nil
	}
	return Of(call)
}

// Named returns the zone with the given name. Its rules come from the call's option "zone:NAME". A fixed offset such as
// "+02:00" needs no such option.
func Named(call *substrait.Call, name string) (*Zone, error) {
	if rules, sent := call.Options["zone:"+name]; sent {
		return cached(rules)
	}
	if offset, ok := calendar.ParseOffset([]byte(name)); ok {
		return fixed(offset), nil
	}
	return nil, fmt.Errorf("the time zone %q is not a fixed offset, and the plan does not include its rules", name)
}

// mostCached bounds the cache of parsed zones, and exceeds the number of zones that exist. A zone takes about 25 KB.
const mostCached = 1024

var cache = struct {
	sync.Mutex
	zones map[string]*Zone
}{zones: map[string]*Zone{}}

func cached(rules string) (z *Zone, err error) {
	cache.Lock()
	defer cache.Unlock()
	if z = cache.zones[rules]; z != nil {
		return z, nil
	}
	if z, err = parse(rules); err != nil {
		return nil, fmt.Errorf("the time zone rules in the plan are malformed: %w", err)
	}
	if len(cache.zones) == mostCached {
		clear(cache.zones)
	}
	cache.zones[rules] = z
	return z, nil
}

const (
	// mostRules is the limit that Java's ZoneRules puts on the number of yearly rules.
	mostRules = 16
	// furthestChange is the latest time, in seconds, at which a zone may list a change of its UTC offset: about 2,000
	// years after 1970. It bounds the size of the lookup table Zone.index.
	furthestChange = 1 << 36
)

// parse decodes the plugin's encoding of a java.time.zone.ZoneRules. That is a list of groups of decimal numbers, with
// spaces between groups and commas within them. Times and offsets are in seconds. There are three kinds of group, in
// this order:
//
//	offset                          the offset before the first change
//	wait,offset                     a change, wait seconds after the previous change (or after 1970)
//	month,day,weekday,time,offset   a change that recurs every year after the listed ones; see yearly
func parse(rules string) (*Zone, error) {
	z := &Zone{cycleEnd: never}
	var recurring []yearly
	var last int64
	for group := range strings.SplitSeq(rules, " ") {
		n, err := numbers(group)
		if err != nil {
			return nil, err
		}
		offset, changes := n[len(n)-1], len(z.periods)-1
		switch {
		case max(offset, -offset) > largestOffset:
			return nil, fmt.Errorf("the offset of %q is out of range", group)
		case len(n) == 1 && changes < 0:
			z.periods = fixed(offset).periods
		case len(n) == 2 && changes >= 0 && (changes == 0 || n[0] > 0) && last+n[0] < furthestChange:
			last += n[0]
			z.change(last, offset)
		case len(n) == 5 && changes > 0 && len(recurring) < mostRules && 1 <= n[0] && n[0] <= 12:
			recurring = append(recurring, yearly{int(n[0]), int(n[1]), n[2], n[3], offset})
		default:
			return nil, fmt.Errorf("the rule %q is out of order or out of range", group)
		}
	}
	if err := z.unroll(recurring, last); err != nil {
		return nil, err
	}
	z.buildIndex()
	return z, nil
}

func numbers(group string) (all []int64, _ error) {
	for word := range strings.SplitSeq(group, ",") {
		n, err := strconv.ParseInt(word, 10, 37)
		if err != nil {
			return nil, err
		}
		all = append(all, n)
	}
	return all, nil
}

func (z *Zone) change(at, offset int64) {
	z.periods[len(z.periods)-1].end = at
	z.periods = append(z.periods, period{never, offset})
}

// yearly is a change of offset that recurs every year, like Java's ZoneOffsetTransitionRule.
type yearly struct {
	// day counts back from the month's end if it is negative: -1 is the last.
	month, day int
	// weekday is 1 for Monday to 7 for Sunday, or 0 if the change is exactly on day. Otherwise the change is on the
	// first such weekday on or after day, or on or before day if day is negative.
	weekday int64
	// time is the second of the change, counted from that day's midnight in UTC. offset is the offset after the change.
	time, offset int64
}

func (r yearly) in(year int) int64 {
	date, direction := calendar.Date{Year: year, Month: r.month, Day: r.day}, int64(1)
	if r.day < 0 {
		date.Day, direction = date.MonthDays()+1+r.day, -1
	}
	days := date.Days()
	if r.weekday != 0 {
		days += direction * calendar.FloorMod(direction*(r.weekday-int64(calendar.Weekday(int32(days)))), 7)
	}
	return days*calendar.Day + r.time
}

// unroll expands the yearly daylight saving rules into periods of constant offset. It covers one whole 400-year cycle
// after the last listed change, whose time is the parameter last, plus spare years at both ends.
func (z *Zone) unroll(recurring []yearly, last int64) error {
	if len(recurring) == 0 {
		return nil
	}
	first := calendar.EpochTime{Seconds: last}.Civil().Year
	z.cycleEnd = calendar.Date{Year: first + 402, Month: 1, Day: 1}.Days() * calendar.Day
	for year := first; year <= first+403; year++ {
		for _, rule := range recurring {
			if at := rule.in(year); at > z.cycleEnd+cycleSeconds {
				return errors.New("a recurring daylight saving change of the time zone has an invalid date or time")
			} else if at > last {
				z.change(at, rule.offset)
				last = at
			}
		}
	}
	return nil
}

func (z *Zone) buildIndex() {
	if len(z.periods) == 1 {
		return
	}
	for i, second := 1, z.periods[0].end; ; second += 1 << stepBits {
		for second >= z.periods[i].end {
			i++
		}
		if z.index = append(z.index, int32(i)); i == len(z.periods)-1 {
			return
		}
	}
}
