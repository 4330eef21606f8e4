package standard

import (
	"maps"
	"slices"
	"strings"

	"accel/substrait"
	"accel/vector"
)

// This file has the arithmetic, logarithmic and rounding functions.

func init() {
	maps.Copy(scalars, map[string]function{
		"add": {2, 3, arithmetic}, "subtract": {2, 3, arithmetic}, "multiply": {2, 2, arithmetic},
		"divide": {2, 2, division}, "modulus": {2, 2, division},
		"negate": signed("negative"), "abs": signed("abs"),
		"sign": {1, 1, func(c *call) substrait.Expr {
			if t := c.args[0].Type(); t.Kind != vector.Decimal {
				return c.cast(c.apply("sign", fp64, c.double(0)), t)
			}
			return c.refuse()
		}},
		"power": {2, 2, power},
		"atan2": {2, 2, func(c *call) substrait.Expr {
			c.option("on_domain_error", "NAN", "ERROR") // atan2 has no domain errors, so either value is fine.
			return c.likeArgument(c.apply("standard_atan2", fp64, c.double(0), c.double(1)))
		}},
		"factorial": {1, 1, func(c *call) substrait.Expr {
			whole := vector.DecimalOf(vector.MaxPrecision, 0)
			result := c.apply("standard_factorial", whole, c.as(0, whole, isWhole))
			if t := c.args[0].Type(); isIntegral(t) && c.declared.Kind == vector.Null {
				return c.cast(result, t)
			}
			return result
		}},
		"bitwise_not": {1, 1, func(c *call) substrait.Expr { return c.apply(c.name, c.args[0].Type(), c.args[0]) }},
		"bitwise_and": {2, 2, bitwise}, "bitwise_or": {2, 2, bitwise}, "bitwise_xor": {2, 2, bitwise},
		"shift_left": {2, 2, shift}, "shift_right": {2, 2, shift}, "shift_right_unsigned": {2, 2, shift},
		"logb": {2, 2, func(c *call) substrait.Expr {
			options := c.elementaryOptions("ln")
			ln := func(i int) substrait.Expr {
				return with(c.apply("standard_elementary", fp64, c.double(i)), options...)
			}
			return c.likeArgument(c.apply("standard_divide", fp64, ln(1), ln(0)))
		}},
		"ceil": {1, 1, toWhole}, "floor": {1, 1, toWhole}, "round": {1, 2, round},
	})
	for name := range strings.FieldsSeq(
		"sqrt exp sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh radians degrees ln log10 log2 log1p",
	) {
		scalars[name] = function{1, 1, elementary}
	}
}

func isWhole(t vector.Type) bool { return isIntegral(t) || t.Kind == vector.Decimal && t.Scale == 0 }

// operands returns the two arguments of an arithmetic call. They are either both decimals, each with its own precision
// and scale, or both cast to one common type.
func (c *call) operands() (x, y substrait.Expr, decimals bool) {
	a, b := c.args[0].Type(), c.args[1].Type()
	if asDecimal(a).Kind == vector.Decimal && asDecimal(b).Kind == vector.Decimal &&
		(a.Kind == vector.Decimal || b.Kind == vector.Decimal) {
		return c.cast(c.args[0], asDecimal(a)), c.cast(c.args[1], asDecimal(b)), true
	}
	args := c.unify(c.args...)
	if len(args) != 2 || !isNumeric(args[0].Type()) {
		c.refuse()
	}
	return args[0], args[1], args[0].Type().Kind == vector.Decimal
}

// decimalType derives the type of a result as functions_arithmetic_decimal.yaml does.
func (c *call) decimalType(a, b vector.Type) vector.Type {
	scale := max(a.Scale, b.Scale)
	precision := scale + max(a.Precision-a.Scale, b.Precision-b.Scale) + 1
	switch c.name {
	case "multiply":
		precision, scale = a.Precision+b.Precision+1, a.Scale+b.Scale
	case "divide":
		scale = max(6, a.Scale+b.Precision+1)
		precision = a.Precision - a.Scale + b.Precision + scale
	case "modulus":
		precision = min(a.Precision-a.Scale, b.Precision-b.Scale) + scale
	}
	if excess := precision - vector.MaxPrecision; excess > 0 {
		precision, scale = vector.MaxPrecision, max(scale-excess, min(scale, 6))
	}
	return c.decimalResult(vector.DecimalOf(precision, scale))
}

// overflowing makes an integer call wrap around on overflow, if the plan prefers SILENT. That is not possible if the
// plan declares a narrower result type, because the cast to that type raises errors.
func (c *call) overflowing(call *substrait.Call) *substrait.Call {
	fits := c.declared.Kind == vector.Null || isIntegral(c.declared) && c.declared.Kind >= call.Typ.Kind
	if isIntegral(call.Typ) && fits && c.option("overflow", "ERROR", "SILENT") == "SILENT" {
		call.Mode = substrait.Legacy
	}
	return call
}

func arithmetic(c *call) substrait.Expr {
	if slices.ContainsFunc(substrait.TypesOf(c.args), isInterval) {
		return intervalArithmetic(c)
	}
	x, y, decimals := c.operands()
	if decimals {
		return c.apply(c.name, c.decimalType(x.Type(), y.Type()), x, y)
	}
	return c.overflowing(c.apply(c.name, x.Type(), x, y))
}

func division(c *call) substrait.Expr {
	x, y, decimals := c.operands()
	t := x.Type()
	switch {
	case decimals:
		return c.apply(map[string]string{"divide": "divide", "modulus": "remainder"}[c.name],
			c.decimalType(t, y.Type()), x, y)
	case isFloating(t):
		return c.cast(with(c.apply("standard_"+c.name, fp64, c.cast(x, fp64), c.cast(y, fp64)),
			"on_division_by_zero", c.option("on_division_by_zero", "IEEE", "LIMIT", "NULL", "ERROR"),
			"on_domain_error", c.option("on_domain_error", "NAN", "NULL", "ERROR")), t)
	case c.name == "modulus":
		c.cannotOverflow()
		return with(c.apply("standard_modulus", t, x, y),
			"on_division_by_zero", c.option("on_domain_error", "ERROR", "NULL"),
			"division_type", c.option("division_type", "TRUNCATE", "FLOOR"))
	}
	onZero := c.option("on_division_by_zero", "ERROR", "NULL")
	c.option("on_domain_error", onZero) // The only domain error is 0 / 0, which is a division by zero too.
	return c.overflowing(with(c.apply("standard_divide", t, x, y), "on_division_by_zero", onZero))
}

func signed(name string) function {
	return function{1, 1, func(c *call) substrait.Expr {
		return c.overflowing(c.apply(name, c.args[0].Type(), c.args[0]))
	}}
}

func power(c *call) substrait.Expr {
	if isIntegral(c.args[0].Type()) && isIntegral(c.args[1].Type()) && !isFloating(c.declared) {
		return c.apply("standard_power", i64, c.cast(c.args[0], i64), c.cast(c.args[1], i64))
	}
	onComplex := c.option("complex_number_result", "NAN", "ERROR")
	return c.likeArgument(with(c.apply("standard_power", fp64, c.double(0), c.double(1)), "on_domain_error", onComplex))
}

func (c *call) elementaryOptions(name string) []string {
	onDomainError := []string{"NAN", "NULL", "ERROR"}
	if name == "sqrt" && c.args[0].Type().Kind == vector.Decimal {
		onDomainError = []string{"ERROR"}
	}
	options := []string{"function", name, "on_domain_error", c.option("on_domain_error", onDomainError...)}
	if strings.HasPrefix(name, "l") {
		options = append(options, "on_log_zero", c.option("on_log_zero", "MINUS_INFINITY", "NAN", "ERROR"))
	}
	return options
}

func elementary(c *call) substrait.Expr {
	return c.likeArgument(with(c.apply("standard_elementary", fp64, c.double(0)), c.elementaryOptions(c.name)...))
}

func bitwise(c *call) substrait.Expr {
	args := c.unify(c.args...)
	if t := args[0].Type(); t.Kind == vector.Decimal && t.Scale == 0 {
		return c.apply("standard_"+c.name, c.decimalResult(t), args...)
	}
	return c.apply(c.name, args[0].Type(), args...)
}

func shift(c *call) substrait.Expr {
	return c.apply(strings.ReplaceAll(c.name, "_", ""), c.args[0].Type(), c.args[0], c.integer(1))
}

func toWhole(c *call) substrait.Expr {
	switch t := c.args[0].Type(); {
	case isIntegral(t):
		return c.args[0]
	case t.Kind == vector.Decimal:
		return c.apply(c.name, vector.DecimalOf(min(t.Precision-t.Scale+1, vector.MaxPrecision), 0), c.args[0])
	}
	return elementary(c)
}

func round(c *call) substrait.Expr {
	c.args = append(c.args, constant[int32](0))
	x, digits := c.args[0], c.integer(1)
	name := "round"
	if c.option("rounding", "TIE_AWAY_FROM_ZERO", "TIE_TO_EVEN") == "TIE_TO_EVEN" {
		name = "bround"
	}
	t := x.Type()
	if t.Kind != vector.Decimal {
		return c.apply(name, t, x, digits)
	}
	// Spark's round returns a decimal with only the kept places, whereas the standard's keeps the argument's scale.
	n, _ := valueOf[int32](digits)
	kept := min(max(int(n), 0), t.Scale)
	rounded := c.apply(name, vector.DecimalOf(min(t.Precision-t.Scale+1+kept, vector.MaxPrecision), kept), x, digits)
	return c.cast(rounded, c.decimalResult(vector.DecimalOf(min(t.Precision+1, vector.MaxPrecision), t.Scale)))
}
