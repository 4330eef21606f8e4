package standard

import (
	"maps"
	"math"
	"regexp"
	"strings"

	"accel/substrait"
	"accel/vector"
)

func init() {
	maps.Copy(scalars, map[string]function{
		"char_length": measuring("length"), "bit_length": measuring("bit_length"),
		"octet_length": measuring("octet_length"),
		"lower":        {1, 1, changeCase}, "upper": {1, 1, changeCase},
		"reverse": {1, 1, ofStrings}, "replace": {3, 3, ofStrings},
		"trim": {1, 2, ofStrings}, "ltrim": {1, 2, ofStrings}, "rtrim": {1, 2, ofStrings},
		"concat": {1, many, concat}, "concat_ws": {1, many, ofStrings},
		"str_concat": {2, 2, func(c *call) substrait.Expr { return c.apply("concat", text, c.all(c.text)...) }},
		"contains":   searching("contains", boolean), "starts_with": searching("startswith", boolean),
		"ends_with": searching("endswith", boolean), "strpos": searching("instr", i32),
		"like": {2, 3, like}, "ilike": {2, 3, like},
		"substring": {2, 3, substring}, "left": {2, 2, leftOrRight}, "right": {2, 2, leftOrRight},
		"lpad": {2, 3, pad}, "rpad": {2, 3, pad},
		"repeat": {2, 2, func(c *call) substrait.Expr {
			count := c.checkedCount(c.integer(1), c.apply("octet_length", i32, c.text(0)))
			return c.apply("repeat", text, c.text(0), count)
		}},
		"string_split": {2, 2, func(c *call) substrait.Expr {
			separator, _ := valueOf[string](c.text(1))
			if separator == "" {
				return c.fail("the separator of string_split is empty, or not a constant")
			}
			return c.split(constant(regexp.QuoteMeta(separator)))
		}},
		"regexp_string_split":    withPattern(nil, (*call).split),
		"regexp_count_substring": withPattern([]int64{1}, countMatches),
		"regexp_match_substring": withPattern([]int64{1, 1}, firstMatch),
	})
}

// ofStrings lowers a function of string arguments that has the same name and meaning in Spark.
func ofStrings(c *call) substrait.Expr { return c.apply(c.name, text, c.all(c.text)...) }

func measuring(name string) function {
	return function{1, 1, func(c *call) substrait.Expr { return c.cast(c.apply(name, i32, c.text(0)), i64) }}
}

func (c *call) inCase(name string, s substrait.Expr) substrait.Expr {
	return with(c.apply(name, text, s), "icu_root", "true")
}

func changeCase(c *call) substrait.Expr {
	c.option("char_set", "UTF8")
	return c.inCase(c.name, c.text(0))
}

// concat returns null if any argument is null, as SQL's || does. DataFusion's concat skips nulls by default instead.
func concat(c *call) substrait.Expr {
	choices := []string{"ACCEPT_NULLS", "IGNORE_NULLS"}
	if c.option("null_handling", choices[vector.Bit(c.bare)], choices[vector.Bit(!c.bare)]) == "ACCEPT_NULLS" {
		return ofStrings(c)
	}
	return c.apply("concat_ws", text, append([]substrait.Expr{constant("")}, c.all(c.text)...)...)
}

// compared returns the two strings that a function such as like compares, which are its first two arguments. It
// converts them to lower case if the call asks to ignore case.
func (c *call) compared() (s, part substrait.Expr) {
	if c.option("case_sensitivity", "CASE_SENSITIVE", "CASE_INSENSITIVE") == "CASE_INSENSITIVE" || c.name == "ilike" {
		return c.inCase("lower", c.text(0)), c.inCase("lower", c.text(1))
	}
	return c.text(0), c.text(1)
}

func searching(name string, result vector.Type) function {
	return function{2, 2, func(c *call) substrait.Expr {
		s, part := c.compared()
		if result.Kind == vector.Bool {
			return c.test(name, s, part)
		}
		return c.cast(c.apply(name, result, s, part), i64)
	}}
}

// like has no escape character in the standard, so backslashes in the pattern are doubled for Spark's LIKE. An optional
// third argument gives an escape character, and a null there means a backslash.
func like(c *call) substrait.Expr {
	s, pattern := c.compared()
	escape := `\`
	if len(c.args) == 3 && !isNull(c.args[2]) {
		escape, _ = valueOf[string](c.text(2))
	} else if literal, ok := valueOf[string](pattern); ok && len(c.args) == 2 {
		pattern = constant(strings.ReplaceAll(literal, `\`, `\\`))
	} else if len(c.args) == 2 {
		pattern = c.apply("replace", text, pattern, constant(`\`), constant(`\\`))
	}
	return with(c.apply("like", boolean, s, pattern), "escape", escape)
}

func substring(c *call) substrait.Expr {
	c.args = append(c.args, constant[int32](math.MaxInt32))
	s, start, length := c.text(0), c.integer(1), c.integer(2)
	wraps := c.option("negative_start", "LEFT_OF_BEGINNING", "WRAP_FROM_END") == "WRAP_FROM_END"
	if from, _ := valueOf[int32](start); from > 0 || wraps {
		return c.apply("substring", text, s, start, length)
	}
	one := constant[int32](1)
	if length != c.args[len(c.args)-1] {
		length = c.apply("add", i32, length, c.apply("subtract", i32, c.apply("least", i32, start, one), one))
	}
	return c.unlessNull(c.apply("substring", text, s, c.apply("greatest", i32, start, one), length), start)
}

// leftOrRight translates the SQL functions left() and right(). A negative count drops that many characters from the
// other end, so left('abcd', -1) is 'abc'.
func leftOrRight(c *call) substrait.Expr {
	s, count := c.text(0), c.integer(1)
	if n, ok := valueOf[int32](count); !ok || n < 0 {
		count = c.choose(c.test("less", count, constant[int32](0)),
			c.apply("add", i32, c.apply("length", i32, s), count), count)
	}
	if c.name == "left" {
		return c.apply("substring", text, s, constant[int32](1), count)
	}
	return c.apply("substring", text, s, c.apply("negative", i32, count), count)
}

// checkedCount returns count unchanged, but fails the query at run time if count values of the given size would not fit
// in memory.
func (c *call) checkedCount(count, bytes substrait.Expr) substrait.Expr {
	return c.apply("standard_room", i32, count, bytes)
}

func pad(c *call) substrait.Expr {
	c.args = append(c.args, constant(" "))
	return c.apply(c.name, text, c.text(0), c.checkedCount(c.integer(1), constant[int32](4)), c.text(2))
}

func (c *call) split(pattern substrait.Expr) substrait.Expr {
	return c.apply("split", vector.ListOf(text), c.text(0), pattern, constant[int32](-1))
}

// withPattern declares a function of a string and a constant regular expression. Its optional next arguments are the
// position and the occurrence to start from. The parameter usual lists the one supported value of each that the
// function takes. If it takes both, a group number may follow them.
func withPattern(usual []int64, lower func(c *call, pattern substrait.Expr) substrait.Expr) function {
	return function{2, 2 + len(usual) + vector.Bit(len(usual) == 2), func(c *call) substrait.Expr {
		for i, arg := range c.args[2:min(len(c.args), 2+len(usual))] {
			if n, _ := integerOf(arg); n != usual[i] {
				return c.fail("%s is supported only from the first position and occurrence", c.name)
			}
		}
		pattern, ok := valueOf[string](c.text(1))
		for _, flag := range [][4]string{
			{"(?iu)", "case_sensitivity", "CASE_SENSITIVE", "CASE_INSENSITIVE"},
			{"(?m)", "multiline", "MULTILINE_DISABLED", "MULTILINE_ENABLED"},
			{"(?s)", "dotall", "DOTALL_DISABLED", "DOTALL_ENABLED"},
		} {
			if c.option(flag[1], flag[2], flag[3]) == flag[3] {
				pattern = flag[0] + pattern
			}
		}
		if isNull(c.args[1]) {
			return null(lower(c, constant("")).Type())
		} else if !ok {
			return c.fail("the pattern of %s is not a constant", c.name)
		}
		return lower(c, constant(pattern))
	}}
}

func countMatches(c *call, pattern substrait.Expr) substrait.Expr {
	matches := c.apply("regexp_extract_all", vector.ListOf(text), c.text(0), pattern, constant[int32](0))
	return c.cast(c.apply("size", i32, matches), i64)
}

func firstMatch(c *call, pattern substrait.Expr) substrait.Expr {
	group := constant[int32](0)
	if len(c.args) == 5 {
		group = c.integer(4)
	}
	return c.choose(c.test("rlike", c.text(0), pattern),
		c.apply("regexp_extract", text, c.text(0), pattern, group), null(text))
}
