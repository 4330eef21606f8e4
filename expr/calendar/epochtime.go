package calendar

// Lengths of time, in seconds.
const (
	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// Micros is the number of microseconds in a second.
const Micros = 1_000_000

// EpochTime is a time since 1970-01-01 00:00, either in UTC or on a local clock. Its range is far larger than that of
// an int64 of microseconds, so a calculation can overflow in an intermediate step and still give a valid timestamp.
type EpochTime struct {
	Seconds int64
	// Micros is between 0 and 999999, even for a time before 1970.
	Micros int64
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(x, y int64) int64 { return x/y + x%y>>63 }

// FloorMod is the remainder of FloorDiv.
func FloorMod(x, y int64) int64 { return x%y + x%y>>63&y }

// At converts microseconds since 1970 to an EpochTime.
func At(micros int64) EpochTime { return EpochTime{FloorDiv(micros, Micros), FloorMod(micros, Micros)} }

// Timestamp returns the time as microseconds since 1970, and whether that fits in an int64.
func (m EpochTime) Timestamp() (int64, bool) {
	micros := m.Seconds*Micros + m.Micros
	return micros, FloorDiv(micros, Micros) == m.Seconds
}

// Days returns the date of the time, as days since 1970-01-01.
func (m EpochTime) Days() int32 { return int32(FloorDiv(m.Seconds, Day)) }

// SecondOfDay returns the number of seconds since midnight.
func (m EpochTime) SecondOfDay() int64 { return FloorMod(m.Seconds, Day) }

// AddSeconds returns a time that is the given number of seconds later.
func (m EpochTime) AddSeconds(seconds int64) EpochTime {
	return EpochTime{m.Seconds + seconds, m.Micros}
}

// AddMicros returns a time that is the given number of microseconds later.
func (m EpochTime) AddMicros(micros int64) EpochTime {
	return At(m.Micros + micros%Micros).AddSeconds(m.Seconds + micros/Micros)
}

// Sub returns the time from start to m.
func (m EpochTime) Sub(start EpochTime) EpochTime {
	return m.AddSeconds(-start.Seconds).AddMicros(-start.Micros)
}

// Civil is a date and a time of day, split into fields like Java's LocalDateTime.
type Civil struct {
	Date
	Hour, Minute, Second, Micros int
}

// Civil splits the time into its fields.
func (m EpochTime) Civil() Civil {
	clock := int(m.SecondOfDay())
	return Civil{FromDays(m.Days()), clock / Hour, clock / Minute % 60, clock % 60, int(m.Micros)}
}

// Valid reports whether the date and the time exist.
func (c Civil) Valid() bool {
	return c.Date.Valid() && uint(c.Hour) < 24 && uint(c.Minute) < 60 && uint(c.Second) < 60
}

// EpochTime converts the fields, which must be valid, to a time since 1970.
func (c Civil) EpochTime() EpochTime {
	return EpochTime{c.Days()*Day + int64(c.Hour*Hour+c.Minute*Minute+c.Second), int64(c.Micros)}
}
