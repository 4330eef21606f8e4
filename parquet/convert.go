package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	format "github.com/apache/arrow-go/v18/parquet"

	"accel/memory"
	"accel/vector"
)

const (
	microsPerDay = 86_400_000_000
	// julianDayOfEpoch is the Julian day number of 1970-01-01. An INT96 timestamp stores such a day number.
	julianDayOfEpoch = 2_440_588
	// NoRebaseFromDay is 1582-10-15, the first day of the Gregorian calendar.
	NoRebaseFromDay = -141427
	// NoRebaseFromMicros is 1900-01-01T00:00:00Z. From then on, Spark's legacy calendar and the proleptic
	// Gregorian calendar agree on every timestamp in every time zone (RebaseDateTime).
	NoRebaseFromMicros = -2_208_988_800_000_000
	viewBytes          = 16
	// maxInt32Digits is the highest precision of a decimal that Spark's column vectors keep in an int.
	maxInt32Digits = 9
)

// converter converts the raw values in src, as Parquet stores them, into the same number of vector values in dst. It
// returns false if it meets a value that must be left to Spark's reader, such as one that is out of range.
type converter func(dst, src []byte) bool

// conversion describes how to read the values of a primitive Parquet column as a given Spark type.
type conversion struct {
	// rawWidth is the size of a value before conversion. That is the size of its PLAIN encoding, except that a boolean
	// takes a byte, and a byte array is a vector.View (the fixed-size handle by which a vector holds a string).
	rawWidth int
	// views is set if the raw values are vector.Views. fixedLength is their length if that is fixed, and otherwise 0.
	views       bool
	fixedLength int
	// convert is nil if the raw values need no conversion.
	convert converter
	// exact is set if a converted value is the same integer, or the same bytes, as the stored value. Only
	// then can a value be looked up in the file's Bloom filter.
	exact bool
}

// conversionOf returns the conversion from a stored column to the type t. It accepts the same pairs of types
// as Spark's ParquetVectorUpdaterFactory.getUpdater.
func conversionOf(e *element, t vector.Type, options Options) (conversion, error) {
	var c conversion
	ok := false
	switch types := &format.Types; e.physical {
	case types.Boolean:
		c.rawWidth, ok = 1, t.Kind == vector.Bool
	case types.Int32:
		c, ok = fromInt32(e, t, options.DatetimeRebase)
	case types.Int64:
		c, ok = fromInt64(e, t, options)
	case types.Int96:
		c = conversion{rawWidth: 12, convert: int96ToMicros}
		ok = t.Kind == vector.Timestamp || t.Kind == vector.TimestampNTZ
		if t.Kind == vector.Timestamp {
			c.rebaseMicros(options.Int96Rebase)
		}
	case types.Float:
		c.rawWidth, ok = 4, t.Kind == vector.Float32
		if t.Kind == vector.Float64 {
			c.convert, ok = widen[float32, float64], true
		}
	case types.Double:
		c.rawWidth, ok = 8, t.Kind == vector.Float64
	case types.ByteArray:
		c, ok = conversion{rawWidth: viewBytes, views: true, exact: true}, t.Layout() == vector.LayoutView
		if t.Kind == vector.Decimal {
			c.convert, c.exact = decimalsOfViews(t), false
			ok = c.rescale(e, t)
		}
	case types.FixedLenByteArray:
		c = conversion{rawWidth: viewBytes, views: true, fixedLength: e.length, exact: true}
		ok = t.Kind == vector.Binary
		if t.Kind == vector.Decimal {
			c = conversion{rawWidth: e.length, convert: decimalsOfFixed(e.length, t)}
			ok = c.rescale(e, t) && e.length <= 2*viewBytes
		}
		ok = ok && e.length > 0
	}
	if !ok || options.ForbidsWidening && widens(e, t) || options.Iceberg && !icebergReads(e, t) {
		return c, refuse("column %q is stored as %s, which cannot be read as %s", e.name, e.physical, t)
	}
	return c, nil
}

// widens reports whether reading a column as the type t is one of the conversions that Spark 4.0 added to
// ParquetVectorUpdaterFactory.getUpdater. The pair must be one that conversionOf otherwise accepts.
func widens(e *element, t vector.Type) bool {
	switch types := &format.Types; t.Kind {
	case vector.Int64:
		return e.physical == types.Int32 && (e.annotation != unsignedInt || e.bits != 32)
	case vector.Float64:
		return e.physical != types.Double
	case vector.TimestampNTZ:
		return e.physical != types.Int64 || !e.local
	case vector.Decimal:
		if e.annotation != decimal {
			return e.annotation != unsignedInt
		}
		// The precision may grow, but only as far as Spark keeps the decimal in the same kind of value.
		long := t.Layout() == vector.LayoutInt128
		return t.Scale != e.scale || e.physical == types.Int32 && t.Precision > maxInt32Digits ||
			e.physical == types.Int64 && long || e.physical == types.ByteArray && !long
	}
	return false
}

func fromInt32(e *element, t vector.Type, mode RebaseMode) (conversion, bool) {
	c := conversion{rawWidth: 4, exact: true}
	switch t.Kind {
	case vector.Int32, vector.YearMonth:
	case vector.Int8:
		c.convert = each(func(x int32) (int8, bool) { return int8(x), x == int32(int8(x)) })
	case vector.Int16:
		c.convert = each(func(x int32) (int16, bool) { return int16(x), x == int32(int16(x)) })
	case vector.Int64:
		c.convert = widen[int32, int64]
		if e.annotation == unsignedInt && e.bits == 32 {
			c.convert = widen[uint32, int64]
		}
	case vector.Float64:
		c.convert, c.exact = widen[int32, float64], false
	case vector.Date:
		if mode != RebaseCorrected {
			c.convert, c.exact = each(mode.rebaseDay), false
		}
		// Without the annotation, whether Spark rebases a value depends on the encoding of its page.
		return c, mode != RebaseLegacy || e.annotation == date
	case vector.TimestampNTZ:
		c.exact, c.convert = false, each(func(day int32) (int64, bool) {
			day, ok := mode.rebaseDay(day)
			micros, fits := multiply(int64(day), microsPerDay)
			return micros, ok && fits
		})
		return c, e.annotation == date
	case vector.Decimal:
		c.convert = widen[int32, int64]
		if t.Layout() == vector.LayoutInt128 {
			c.convert = each(func(x int32) (vector.Int128, bool) { return vector.Int128Of(int64(x)), true })
		}
		ok := c.rescale(e, t)
		return c, ok
	default:
		return c, false
	}
	return c, true
}

func fromInt64(e *element, t vector.Type, options Options) (conversion, bool) {
	c := conversion{rawWidth: 8, exact: true}
	switch t.Kind {
	case vector.Int64:
		return c, true
	case vector.DayTime:
		return c, !options.ConvertsByAnnotation || !e.isTimestamp()
	case vector.Timestamp, vector.TimestampNTZ:
		if e.annotation == timestampMillis {
			c.convert, c.exact = each(func(millis int64) (int64, bool) { return multiply(millis, 1000) }), false
		}
		if t.Kind == vector.Timestamp || options.ConvertsByAnnotation {
			c.rebaseMicros(options.DatetimeRebase)
		}
		return c, e.isTimestamp()
	case vector.Decimal:
		if e.annotation == unsignedInt {
			c.convert = each(func(x uint64) (vector.Int128, bool) { return vector.Int128{Lo: x}, true })
			return c, e.bits == 64 && t.Equal(vector.DecimalOf(20, 0))
		}
		if t.Layout() == vector.LayoutInt128 {
			c.convert = each(func(x int64) (vector.Int128, bool) { return vector.Int128Of(x), true })
		}
		ok := c.rescale(e, t)
		return c, ok
	}
	return c, false
}

// then is a method that appends a step to the conversion. The step modifies the already converted values in place.
func (c *conversion) then(step converter) {
	first := c.convert
	if c.convert = step; first != nil {
		c.convert = func(dst, src []byte) bool { return first(dst, src) && step(dst, dst) }
	}
}

// rescale adds a step that multiplies stored unscaled values up to the scale of the decimal type t. It
// returns false if t has fewer fractional digits, or fewer integer digits, than the stored type.
func (c *conversion) rescale(e *element, t vector.Type) bool {
	precision, scale := e.precision, e.scale
	switch integer := e.annotation == unannotated || e.annotation == signedInt; {
	case integer && e.physical == format.Types.Int32:
		precision, scale = 10, 0
	case integer && e.physical == format.Types.Int64:
		precision, scale = 20, 0
	case e.annotation != decimal:
		return false
	}
	shift := t.Scale - scale
	if shift < 0 || precision < 1 || t.Precision-precision < shift {
		return false
	}
	if shift == 0 {
		return true
	}
	factor := vector.Pow10[shift]
	c.exact = false
	if t.Layout() == vector.LayoutInt128 {
		c.then(each(func(x vector.Int128) (vector.Int128, bool) { return x.Mul(factor), x.Fits(precision) }))
	} else {
		c.then(each(func(x int64) (int64, bool) { return x * int64(factor.Lo), vector.Int128Of(x).Fits(precision) }))
	}
	return true
}

// rebaseMicros adds a step that leaves timestamps before 1900 to Spark, unless the mode is CORRECTED.
// Rebasing them depends on the history of a time zone (RebaseDateTime.rebaseJulianToGregorianMicros).
func (c *conversion) rebaseMicros(mode RebaseMode) {
	if mode != RebaseCorrected {
		c.exact = false
		c.then(each(func(micros int64) (int64, bool) { return micros, micros >= NoRebaseFromMicros }))
	}
}

// julianSwitchDays lists the days, counted from 1970-01-01, on which the difference between the Julian and the
// proleptic Gregorian calendar changes. From the first entry (0001-01-01) on, rebasing a date adds 2 days to it. At
// each further entry the amount drops by one, to 1, 0, -1 and so on. From the last entry (1582-10-15) on, rebasing
// changes nothing.
var julianSwitchDays = []int32{-719164, -682945, -646420, -609895, -536845, -500320, -463795, -390745, -354220,
	-317695, -244645, -208120, -171595, NoRebaseFromDay}

// rebaseDay matches Spark's RebaseDateTime.rebaseJulianToGregorianDays. It returns false for the days that
// are left to Spark: those before the year 1, and under RebaseException all that would need rebasing.
func (c RebaseMode) rebaseDay(day int32) (int32, bool) {
	if c == RebaseCorrected || day >= NoRebaseFromDay {
		return day, true
	}
	passed, _ := slices.BinarySearch(julianSwitchDays, day+1)
	return day + 3 - int32(passed), c == RebaseLegacy && passed > 0
}

func multiply(x, factor int64) (int64, bool) {
	return x * factor, x >= math.MinInt64/factor && x <= math.MaxInt64/factor
}

func each[From, To any](convert func(From) (To, bool)) converter {
	return func(dst, src []byte) bool {
		to := memory.Cast[To](dst)
		for i, x := range memory.Cast[From](src) {
			value, ok := convert(x)
			if !ok {
				return false
			}
			to[i] = value
		}
		return true
	}
}

func widen[From int32 | uint32 | float32, To int64 | float64](dst, src []byte) bool {
	from := memory.Cast[From](src)
	to := memory.Cast[To](dst)[:len(from)]
	for i, x := range from {
		to[i] = To(x)
	}
	return true
}

// int96ToMicros converts INT96 timestamps. It wraps around on overflow, as Spark's DateTimeUtils.fromJulianDay does.
func int96ToMicros(dst, src []byte) bool {
	micros := memory.Cast[int64](dst)
	for i := range micros {
		value := src[12*i:][:12]
		nanos, day := int64(binary.LittleEndian.Uint64(value)), int32(binary.LittleEndian.Uint32(value[8:]))
		micros[i] = int64(day-julianDayOfEpoch)*microsPerDay + nanos/1000
	}
	return true
}

func decimalsOfViews(t vector.Type) converter {
	if t.Layout() == vector.LayoutInt128 {
		return each(func(v vector.View) (vector.Int128, bool) { return bigEndian(v.Bytes()) })
	}
	return each(func(v vector.View) (int64, bool) {
		x, ok := bigEndian(v.Bytes())
		return int64(x.Lo), ok && x.IsInt64()
	})
}

func decimalsOfFixed(length int, t vector.Type) converter {
	wide := t.Layout() == vector.LayoutInt128
	return func(dst, src []byte) bool {
		words := memory.Cast[int64](dst)
		for i := 0; len(src) > 0; i, src = i+1, src[length:] {
			var x vector.Int128
			ok := true
			switch {
			case length <= 8 && len(src) >= 8:
				x = vector.Int128Of(int64(binary.BigEndian.Uint64(src)) >> (64 - 8*length))
			case length > 8 && length <= 16:
				x.Hi = int64(binary.BigEndian.Uint64(src)) >> (128 - 8*length)
				x.Lo = binary.BigEndian.Uint64(src[length-8:])
			default:
				x, ok = bigEndian(src[:length])
			}
			switch {
			case !ok || !wide && !x.IsInt64():
				return false
			case wide:
				words[2*i], words[2*i+1] = int64(x.Lo), x.Hi
			default:
				words[i] = int64(x.Lo)
			}
		}
		return true
	}
}

// bigEndian parses a big-endian two's complement integer. It returns false if b is empty or exceeds 128 bits.
func bigEndian(b []byte) (vector.Int128, bool) {
	if len(b) == 0 {
		return vector.Int128{}, false
	}
	x := vector.Int128Of(int64(int8(b[0])))
	for _, next := range b[1:] {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = vector.Int128{Lo: x.Lo<<8 | uint64(next), Hi: x.Hi<<8 | int64(x.Lo>>56)}
	}
	return x, true
}
