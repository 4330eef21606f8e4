package cast

import (
	"math"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/decimal"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

// microsScale is the scale that turns a count of microseconds into a decimal number of seconds.
const microsScale = 6

var timeCasts = []expr.Function{
	checked("string -> date", expr.InANSI, func(call *substrait.Call) expr.Kernel {
		onInvalid := invalidInput.InMode(call.Mode)
		return expr.CheckedUnary(func(text []byte) (int32, expr.Outcome) {
			days, ok := calendar.Parse(text)
			return days, onInvalid.Unless(ok)
		})
	}),
	zoned("string -> timestamp|timestamp_ntz", expr.InANSI, stringToTimestamp),
	zoned("date -> timestamp|timestamp_ntz", unlessTry, func(call *substrait.Call, z *zone.Zone) expr.Kernel {
		return toTimestamp(call, z.StartOfDay)
	}),
	zoned("timestamp|timestamp_ntz -> date", nil, func(_ *substrait.Call, z *zone.Zone) expr.Kernel {
		return expr.Unary(func(micros int64) int32 { return z.Local(micros).Days() })
	}),
	zoned("timestamp -> timestamp_ntz", unlessTry, func(call *substrait.Call, z *zone.Zone) expr.Kernel {
		return toTimestamp(call, z.Local)
	}),
	zoned("timestamp_ntz -> timestamp", unlessTry, func(call *substrait.Call, z *zone.Zone) expr.Kernel {
		return toTimestamp(call, func(micros int64) calendar.EpochTime { return z.Instant(calendar.At(micros)) })
	}),

	plain("boolean -> timestamp", convert[int64, int64]),
	plain("integral -> timestamp", expr.CheckedUnary(secondsToTimestamp)),
	checked("decimal -> timestamp", nil, decimalToTimestamp),
	checked("float -> timestamp", expr.InANSI, floatToTimestamp[float32]),
	checked("double -> timestamp", expr.InANSI, floatToTimestamp[float64]),

	plain("timestamp -> boolean", expr.Unary(func(micros int64) bool { return micros != 0 })),
	checked("timestamp -> integral", mayNarrow, timestampToInteger),
	checked("timestamp -> decimal", expr.InANSI, timestampToDecimal),
	plain("timestamp -> float", expr.Unary(func(micros int64) float32 {
		return float32(float64(micros) / calendar.Micros)
	})),
	plain("timestamp -> double", expr.Unary(func(micros int64) float64 { return float64(micros) / calendar.Micros })),
	// Spark's Cast gives null for every date here.
	plain("date -> boolean|numeric", expr.CheckedUnary(func(int32) (bool, expr.Outcome) { return false, expr.Null })),
}

// zoned declares a cast that uses the session time zone if either type is timestamp, and UTC otherwise.
func zoned(
	signature string, fails func(*substrait.Call) bool, kernel func(*substrait.Call, *zone.Zone) expr.Kernel,
) expr.Function {
	return bound(signature, fails, func(b *expr.Binding) (expr.Body, error) {
		if b.Typ.Kind != vector.Timestamp && b.Args[0].Type().Kind != vector.Timestamp {
			return kernel(b.Call, zone.UTC), nil
		}
		z, err := zone.Of(b.Call)
		return kernel(b.Call, z), err
	})
}

func toTimestamp[T int32 | int64](call *substrait.Call, convert func(T) calendar.EpochTime) expr.Kernel {
	onOverflow := raised(expr.ArithmeticOverflow, call)
	return expr.CheckedUnary(func(x T) (int64, expr.Outcome) {
		micros, fits := convert(x).Timestamp()
		return micros, onOverflow.Unless(fits)
	})
}

func stringToTimestamp(call *substrait.Call, z *zone.Zone) expr.Kernel {
	onInvalid, keepsOffset := invalidInput.InMode(call.Mode), call.Typ.Kind == vector.Timestamp
	return expr.CheckedUnary(func(text []byte) (int64, expr.Outcome) {
		parsed := calendar.ParseTimestamp(text)
		if keepsOffset {
			parsed.Time = z.Resolve(parsed)
		}
		micros, fits := parsed.Time.Timestamp()
		if parsed.Status == calendar.Unknown {
			return micros, expr.Unsure
		}
		return micros, onInvalid.Unless(fits && parsed.Status != calendar.Invalid)
	})
}

// timestampToDecimal is exact, unless the option timestamp_digits says to go by way of a double, as before Spark 4.1.
func timestampToDecimal(call *substrait.Call) expr.Kernel {
	if call.Options["timestamp_digits"] != "double" {
		return rescale(call, microsScale)
	}
	onOverflow := expr.DecimalOutOfRange.InMode(call.Mode)
	return expr.CheckedUnary(func(micros int64) (vector.Int128, expr.Outcome) {
		result, fits := decimal.FromFloat(float64(micros)/calendar.Micros, call.Typ.Precision, call.Typ.Scale)
		return result, onOverflow.Unless(fits)
	})
}

// secondsToTimestamp leaves an overflow to Spark, which saturates, or in the first releases of 3.5 wraps around.
func secondsToTimestamp(seconds int64) (int64, expr.Outcome) {
	fits := math.MinInt64/calendar.Micros <= seconds && seconds <= math.MaxInt64/calendar.Micros
	return seconds * calendar.Micros, expr.Unsure.Unless(fits)
}

// decimalToTimestamp rounds towards zero and wraps around on overflow, even in ANSI mode, because Spark's Cast converts
// with BigDecimal.longValue.
func decimalToTimestamp(call *substrait.Call) expr.Kernel {
	excess := call.Args[0].Type().Scale - microsScale
	if excess <= 0 {
		factor := vector.Pow10[-excess].Lo
		return expr.Unary(func(x vector.Int128) int64 { return int64(x.Lo * factor) })
	}
	return expr.CheckedUnary(func(x vector.Int128) (int64, expr.Outcome) {
		// Spark's interpreter multiplies with Scala's BigDecimal, which rounds to 34 digits.
		return int64(decimal.Truncate(decimal.Of(x, excess)).Lo), expr.Unsure.Unless(x.Fits(34))
	})
}

func floatToTimestamp[T expr.Float](call *substrait.Call) expr.Kernel {
	fit, onInvalid := fitFloat(call), invalidInput.InMode(call.Mode)
	return expr.CheckedUnary(func(value T) (int64, expr.Outcome) {
		if x := float64(value); !math.IsNaN(x) && !math.IsInf(x, 0) {
			return fit(x * calendar.Micros)
		}
		return 0, onInvalid
	})
}

func mayNarrow(call *substrait.Call) bool { return expr.InANSI(call) && narrows(call) }

func timestampToInteger(call *substrait.Call) expr.Kernel {
	largest, onOverflow := largestOf(call.Typ), overflow.InMode(call.Mode)
	if call.Mode == substrait.Legacy && call.Options["timestamp_overflow"] == "wrap" { // As in Spark 3.5.
		onOverflow = expr.OK
	}
	return expr.CheckedUnary(func(micros int64) (int64, expr.Outcome) {
		seconds := calendar.At(micros).Seconds
		return seconds, onOverflow.Unless(^largest <= seconds && seconds <= largest)
	})
}
