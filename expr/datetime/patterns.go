package datetime

import (
	"errors"

	"accel/expr"
	"accel/expr/calendar"
	"accel/expr/zone"
	"accel/substrait"
	"accel/vector"
)

const cannotParse expr.Outcome = "CANNOT_PARSE_TIMESTAMP"

func init() {
	expr.Register(formatFunction("date_format", "timestamp", 1), formatFunction("from_unixtime", "bigint", second))
	expr.Register(parseFunctions("to_timestamp", anyTimestamp, 1)...)
	expr.Register(parseFunctions("unix_timestamp", "bigint", second)...)
	expr.Register(parseFunctions("to_unix_timestamp", "bigint", second)...)
	expr.DeclareOptions("timezone zone: time_parser_policy", "date_format", "from_unixtime")
	expr.DeclareOptions("timezone zone: time_parser_policy mode", "to_timestamp", "unix_timestamp", "to_unix_timestamp")
}

// policyOf returns spark.sql.legacy.timeParserPolicy, which is CORRECTED by default.
func policyOf(call *substrait.Call) string { return call.Options["time_parser_policy"] }

func patternOf(call *substrait.Call) (string, error) {
	if policyOf(call) == "LEGACY" && call.Typ.Kind != vector.TimestampNTZ {
		return "", errors.New("spark.sql.legacy.timeParserPolicy is LEGACY")
	}
	return constant(call.Args[1], "datetime pattern")
}

// formatFunction declares a function that formats a time since 1970 with a pattern. unit is the number of microseconds
// that one unit of the argument stands for. The conversion wraps around on overflow, as in Spark's FromUnixTime.
func formatFunction(name, from string, unit int64) expr.Function {
	return expr.Function{
		Name: name, Signature: from + ", string -> string",
		Bind: inZoneOf(0, func(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
			source, err := patternOf(b.Call)
			if err != nil {
				return nil, err
			}
			pattern, err := calendar.NewPattern(source)
			var text []byte
			return expr.Unary(func(count int64) []byte {
				instant := calendar.At(count * unit)
				offset := z.Offset(instant)
				text = pattern.Append(text[:0], instant.AddSeconds(offset), offset)
				return text
			}), err
		}),
	}
}

// parseFunctions declares the overloads of a function that converts a string, a date or a timestamp to a time since
// 1970. unit is the number of microseconds in one unit of the result, which is rounded towards zero. Only the overload
// for strings takes a pattern, because Spark's ToTimestamp does not evaluate the pattern for other types.
func parseFunctions(name, result string, unit int64) []expr.Function {
	fromDate := func(_ *expr.Binding, z *zone.Zone) (expr.Kernel, error) {
		return expr.CheckedUnary(func(days int32) (int64, expr.Outcome) {
			micros, outcome := exactTimestamp(z.StartOfDay(days))
			return micros / unit, outcome
		}), nil
	}
	fromString := func(b *expr.Binding, z *zone.Zone) (expr.Kernel, error) { return bindParser(b, z, unit) }
	return []expr.Function{
		infallible(name, anyTimestamp+" -> "+result, expr.Unary(func(micros int64) int64 { return micros / unit })),
		{Name: name, Signature: "date -> " + result, Fails: expr.Always, Bind: inZoneOf(0, fromDate)},
		{Name: name, Signature: "string, string -> " + result, Fails: expr.Always, Bind: inZoneOf(0, fromString)},
	}
}

func bindParser(b *expr.Binding, z *zone.Zone, unit int64) (expr.Kernel, error) {
	source, err := patternOf(b.Call)
	if err != nil {
		return nil, err
	}
	parser, err := calendar.NewParser(source)
	onInvalid, keepsOffset := cannotParse.InMode(b.Mode), b.Typ.Kind != vector.TimestampNTZ
	if policyOf(b.Call) == "EXCEPTION" {
		// With spark.sql.legacy.timeParserPolicy=EXCEPTION, Spark's error depends on whether its legacy parser accepts
		// the text (DateTimeFormatterHelper.checkParsedDiff). So a row with invalid text is left to Spark.
		onInvalid = expr.Unsure
	}
	return expr.CheckedUnary(func(text []byte) (int64, expr.Outcome) {
		parsed := parser.Parse(text)
		switch {
		case parsed.Status == calendar.Invalid:
			return 0, onInvalid
		case parsed.Status == calendar.Unknown:
			return 0, expr.Unsure
		case keepsOffset:
			parsed.Time = z.Resolve(parsed)
		}
		micros, outcome := exactTimestamp(parsed.Time)
		return micros / unit, outcome
	}), err
}
