package standard

import (
	"maps"
	"slices"
	"strings"

	"accel/substrait"
	"accel/vector"
)

func init() {
	maps.Copy(scalars, map[string]function{
		"add_intervals": {2, 2, func(c *call) substrait.Expr { return c.apply("add", c.args[0].Type(), c.args...) }},
		"extract":       {1, 2, extract},
		"date_part":     {2, 2, datePart},
	})
}

// zoneAt returns the time zone that argument i names, or UTC if the call has no such argument.
func (c *call) zoneAt(i int) string {
	if i >= len(c.args) {
		return "UTC"
	}
	name, ok := valueOf[string](c.args[i])
	if !ok {
		c.fail("the time zone of %s is not a constant", c.name)
	}
	return strings.Replace(name, "Etc/UTC", "UTC", 1)
}

func intervalArithmetic(c *call) substrait.Expr {
	x, interval := c.args[0], c.args[1]
	if c.name != "subtract" && !isInterval(interval.Type()) {
		x, interval = interval, x
	}
	switch t := x.Type(); {
	case c.name == "multiply":
		return c.apply("multiply_interval", interval.Type(), interval, x)
	case !isTemporal(t):
		return c.apply(c.name, t, x, interval)
	case c.name == "subtract":
		interval = c.apply("negative", interval.Type(), interval)
	}
	if x.Type().Kind != vector.Date {
		return with(c.apply("add_interval", x.Type(), x, interval), "timezone", c.zoneAt(2))
	} else if interval.Type().Kind == vector.YearMonth {
		return c.apply("add_months", date, x, interval)
	}
	moved := c.apply("add_interval", timestamp, c.cast(x, timestamp), interval)
	if c.declared.Kind == vector.Null && (c.name == "subtract" || c.bare) {
		return c.cast(moved, date)
	}
	return moved
}

// component is a part of a date or a time that one of the engine's functions gives.
type component struct {
	function string
	// indexed says that the plan chooses whether the component, such as the month, counts from 0 or from 1. The field
	// first is the number from which the engine's function counts.
	indexed bool
	first   int32
}

var components = map[string]component{
	"YEAR": {function: "year"}, "ISO_YEAR": {function: "yearofweek"}, "UNIX_TIME": {function: "unix_seconds"},
	"HOUR": {function: "hour"}, "MINUTE": {function: "minute"}, "SECOND": {function: "second"},
	"QUARTER": {"quarter", true, 1}, "MONTH": {"month", true, 1},
	"DAY": {"day", true, 1}, "DAY_OF_YEAR": {"dayofyear", true, 1},
	"ISO_WEEK": {"weekofyear", true, 1}, "MONDAY_DAY_OF_WEEK": {"weekday", true, 0},
	"SUNDAY_DAY_OF_WEEK": {"dayofweek", true, 1},
}

func extract(c *call) substrait.Expr {
	name := c.enum(slices.Sorted(maps.Keys(components))...)
	part, x := components[name], c.args[0]
	if !isTemporal(x.Type()) {
		return c.refuse()
	}
	if name == "UNIX_TIME" {
		return c.apply(part.function, i64, c.cast(x, vector.Timestamp.Type()))
	}
	if x.Type().Kind == vector.Timestamp {
		x = with(c.apply("cast", timestamp, x), "timezone", c.zoneAt(1))
	}
	if slices.Contains([]string{"HOUR", "MINUTE", "SECOND"}, name) {
		x = c.cast(x, timestamp)
	} else {
		x = c.cast(x, date)
	}
	var value substrait.Expr = c.apply(part.function, i32, x)
	// Producers often omit extract's indexing argument, which says whether to count from 0 or from 1. It then defaults
	// to the usual numbering. The days of the week have no usual numbering, so they require the argument.
	if part.indexed && (len(c.enums) > 0 || strings.HasSuffix(name, "DAY_OF_WEEK")) {
		if first := int32(vector.Bit(c.enum("ONE", "ZERO") == "ONE")); first != part.first {
			value = c.apply("add", i32, value, constant(first-part.first))
		}
	}
	if c.name == "date_part" {
		return value
	}
	return c.cast(value, i64)
}

// datePart translates date_part, which is DataFusion's spelling of the standard function extract.
func datePart(c *call) substrait.Expr {
	name, _ := valueOf[string](c.args[0])
	name = strings.ToUpper(name)
	aliases := map[string]string{"WEEK": "ISO_WEEK", "DOY": "DAY_OF_YEAR", "DOW": "SUNDAY_DAY_OF_WEEK ZERO"}
	if renamed, ok := aliases[name]; ok {
		name = renamed
	}
	c.args, c.enums = c.args[1:], strings.Fields(name)
	return extract(c)
}
