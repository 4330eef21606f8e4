// Package zone converts between UTC and local time as java.time does. The plugin sends the rules of each time zone with
// the call that needs them. The package never reads the operating system's time zone database, which may differ from
// the JVM's.
//
// A Zone is immutable, and so safe for concurrent use.
package zone

import (
	"accel/expr/calendar"
)

// Zone is a time zone. Its offsets are seconds ahead of UTC.
type Zone struct {
	// periods are in time order. The last one never ends, and is the only one in a zone with a fixed offset.
	periods []period
	// index speeds up Zone.find, the search for an instant's period of constant offset. It divides the time after the
	// first period into steps of 2^stepBits seconds, and holds the period that is in force at the start of each step.
	index []int32
	// cycleEnd is the second from which the offsets repeat those of 400 years earlier. The Gregorian calendar repeats
	// every 400 years, weekdays included, so yearly daylight saving rules do too.
	cycleEnd int64
}

// period is a stretch of time with one offset. It ends just before end, which is in seconds since 1970 in UTC.
type period struct{ end, offset int64 }

const (
	// never is later than any time in a calculation, but small enough that adding an offset does not overflow.
	never        = 1 << 62
	cycleSeconds = 146097 * calendar.Day
	// stepBits makes a step of Zone.index 97 days long. Few zones change their offset twice in that time.
	stepBits      = 23
	largestOffset = 18 * calendar.Hour
)

// UTC is the zone with offset zero. Calculations on timestamp_ntz values use it.
var UTC = fixed(0)

func fixed(offset int64) *Zone { return &Zone{periods: []period{{never, offset}}} }

// find returns the index of the period that contains an instant, given in seconds. An instant from cycleEnd on is first
// moved back by whole 400-year cycles, and skipped is the number of seconds by which it was moved.
func (z *Zone) find(second int64) (i int, skipped int64) {
	if second < z.periods[0].end {
		return 0, 0
	}
	if second >= z.cycleEnd {
		skipped = ((second-z.cycleEnd)/cycleSeconds + 1) * cycleSeconds
		second -= skipped
	}
	i = int(z.index[min(int((second-z.periods[0].end)>>stepBits), len(z.index)-1)])
	for second >= z.periods[i].end {
		i++
	}
	return i, skipped
}

// Offset returns the offset at an instant.
func (z *Zone) Offset(instant calendar.EpochTime) int64 {
	i := 0
	if z.index != nil {
		i, _ = z.find(instant.Seconds)
	}
	return z.periods[i].offset
}

// Local returns the local time of a timestamp.
func (z *Zone) Local(micros int64) calendar.EpochTime {
	instant := calendar.At(micros)
	return instant.AddSeconds(z.Offset(instant))
}

// around returns the period that contains a local time, and the offset of the next period. If a change of offset skips
// or repeats the local time, it returns the period before the change.
func (z *Zone) around(local int64) (p period, next int64) {
	i, skipped := z.find(local - largestOffset)
	for ; i < len(z.periods)-1; i++ {
		p, next = z.periods[i], z.periods[i+1].offset
		if p.end += skipped; local < p.end+max(p.offset, next) {
			return p, next
		}
	}
	return z.periods[i], z.periods[i].offset
}

// Instant converts a local time to an instant, as Java's ZonedDateTime.of does. A time that is skipped when the clocks
// go forward is moved later by the length of the gap. A time that occurs twice gives the earlier instant.
func (z *Zone) Instant(local calendar.EpochTime) calendar.EpochTime {
	p, _ := z.around(local.Seconds)
	return local.AddSeconds(-p.offset)
}

// Adjust applies change to the local time of an instant, and converts the result back, as ZonedDateTime.plusDays does.
// Unlike Instant, it keeps the original offset if the new local time occurs twice.
func (z *Zone) Adjust(
	instant calendar.EpochTime, change func(local calendar.EpochTime) calendar.EpochTime,
) calendar.EpochTime {
	offset := z.Offset(instant)
	local := change(instant.AddSeconds(offset))
	if p, next := z.around(local.Seconds); offset != next || local.Seconds < p.end+next {
		offset = p.offset
	}
	return local.AddSeconds(-offset)
}

// StartOfDay returns the first instant of a day.
func (z *Zone) StartOfDay(days int32) calendar.EpochTime {
	midnight := int64(days) * calendar.Day
	p, _ := z.around(midnight)
	return calendar.EpochTime{Seconds: min(midnight-p.offset, p.end)}
}

// Resolve returns the instant of a parsed timestamp. It uses the offset in the text if there was one, and this zone
// otherwise.
func (z *Zone) Resolve(r calendar.ParsedTimestamp) calendar.EpochTime {
	if r.Status == calendar.Offset {
		return r.Time.AddSeconds(-r.Offset)
	}
	return z.Instant(r.Time)
}
