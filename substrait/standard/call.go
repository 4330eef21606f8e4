package standard

import (
	"maps"
	"math"
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/substrait"
	"accel/vector"
)

// function describes how to translate one of Substrait's standard functions to the engine's functions. minArgs and
// maxArgs bound the number of its value arguments, which excludes enumerations and lambdas.
type function struct {
	minArgs, maxArgs int
	lower            func(*call) substrait.Expr
}

const many = math.MaxInt

// scalars has the scalar functions by name. Each functions_*.go file adds its own in init.
var scalars = map[string]function{}

// bareNames maps DataFusion's function names to the standard's, where they differ. It applies only to functions that
// are declared without an extension, as DataFusion declares them.
var bareNames = map[string]string{
	"substr": "substring", "character_length": "char_length", "btrim": "trim", "isnan": "is_nan", "signum": "sign",
	"is_unknown": "is_null", "is_not_unknown": "is_not_null",
	"greatest": "greatest_skip_null", "least": "least_skip_null",
	"stddev": "std_dev", "var": "variance", "approx_distinct": "approx_count_distinct",
	"bitwise_shift_left": "shift_left", "bitwise_shift_right": "shift_right",
}

// call is a call of one of Substrait's standard functions, while it is being lowered (translated to the engine's own
// functions). The code that translates each function removes from this struct the enumeration arguments, options and
// lambda that it understands. If any is left over, the call is refused as unsupported.
type call struct {
	*scope
	name string
	// bare says that the plan names no extension for the function.
	bare    bool
	args    []substrait.Expr
	enums   []string
	options map[string][]string
	lambda  *pb.Expression_Lambda
	// declared is the result type that the plan declares, or the null type if it declares none.
	declared vector.Type

	// measure is a callback that adds an aggregate or window function to the relation that is being translated, and
	// returns a reference to the function's result column.
	measure  func(*substrait.Call) substrait.Expr
	distinct bool
}

// invocation has the getters that Substrait's messages for scalar, aggregate and window function calls all share.
type invocation interface {
	GetFunctionReference() uint32
	GetArguments() []*pb.FunctionArgument
	GetOptions() []*pb.FunctionOption
	GetOutputType() *pb.Type
}

func (s *scope) newCall(f invocation) *call {
	declared, found := s.functions[f.GetFunctionReference()]
	c := &call{scope: s, name: declared.name, bare: declared.extension == "", options: map[string][]string{}}
	family, standard := strings.CutPrefix(declared.extension, urnPrefix)
	if !found {
		s.fail("function anchor %d is not declared", f.GetFunctionReference())
	} else if !c.bare && (!standard || !slices.Contains(families, family)) {
		s.fail("the function %s of %q is not supported", c.name, declared.extension)
	} else if name, differs := bareNames[c.name]; differs && c.bare {
		c.name = name
	}
	if older, ok := f.(interface{ GetArgs() []*pb.Expression }); ok && len(f.GetArguments()) == 0 {
		c.args = mapped(older.GetArgs(), s.expr)
	}
	for _, arg := range f.GetArguments() {
		if enum, ok := arg.GetArgType().(*pb.FunctionArgument_Enum); ok {
			c.enums = append(c.enums, strings.ToUpper(enum.Enum))
		} else if lambda := arg.GetValue().GetLambda(); lambda != nil && c.lambda == nil {
			c.lambda = lambda
		} else {
			c.args = append(c.args, s.expr(arg.GetValue()))
		}
	}
	for _, option := range f.GetOptions() {
		c.options[strings.ToLower(option.GetName())] = mapped(option.GetPreference(), strings.ToUpper)
	}
	if f.GetOutputType().GetKind() != nil {
		c.declared = s.typeOf(f.GetOutputType())
	}
	return c
}

// lower translates the call to an expression of the engine's functions. It casts the result to the type that the plan
// declares, if there is one.
func (c *call) lower(functions map[string]function) substrait.Expr {
	f, found := functions[c.name]
	if !found {
		c.fail("the function %s is not supported", c.name)
	} else if len(c.args) < f.minArgs || len(c.args) > f.maxArgs {
		c.refuse()
	}
	if c.err != nil {
		return null(c.declared)
	}
	result := f.lower(c)
	c.takeUsualOptions(result.Type())
	for _, name := range slices.Sorted(maps.Keys(c.options)) {
		c.fail("the option %s of %s is not supported", name, c.name)
	}
	if len(c.enums) > 0 || c.lambda != nil {
		c.refuse()
	}
	switch {
	case c.err != nil:
		return null(c.declared)
	case c.declared.Kind == vector.Null:
		return result
	case isNumeric(c.declared) && isNumeric(result.Type()),
		isTemporal(c.declared) && isTemporal(result.Type()), isNull(result):
		return c.cast(result, c.declared)
	case !result.Type().Equal(c.declared):
		c.fail("the function %s gives %s, not %s", c.name, result.Type(), c.declared)
		return null(c.declared)
	}
	return result
}

// takeUsualOptions handles the call's "overflow" and "rounding" options if the function's own translation did not. It
// accepts them only if they ask for the engine's default behavior. By default floats round and overflow as IEEE 754
// says, without an error, and any other result that does not fit its type is an error.
func (c *call) takeUsualOptions(result vector.Type) {
	if !isFloating(result) {
		c.option("overflow", "ERROR")
		return
	}
	c.option("rounding", "TIE_TO_EVEN")
	if slices.ContainsFunc(substrait.TypesOf(c.args), isFloating) || c.name == "power" {
		c.option("overflow", "SILENT")
	} else {
		c.cannotOverflow() // A float computed from integers, such as their mean, is always finite.
	}
}

// cannotOverflow accepts every value of the "overflow" option, for a function that never overflows.
func (c *call) cannotOverflow() { c.option("overflow", "ERROR", "SILENT", "SATURATE") }

func (c *call) refuse() substrait.Expr {
	return c.fail("the function %s(%s) is not supported", c.name, vector.TypeList(substrait.TypesOf(c.args)))
}

// option marks one of the call's options as handled. A plan lists an option's values in order of preference, and the
// result is the first of them that is in the list supported. If the plan does not set the option, it returns
// supported[0]. If no preference is supported, it refuses the call.
func (c *call) option(name string, supported ...string) string {
	preferences := c.options[name]
	delete(c.options, name)
	isSupported := func(value string) bool { return slices.Contains(supported, value) }
	if i := slices.IndexFunc(preferences, isSupported); i >= 0 {
		return preferences[i]
	} else if len(preferences) > 0 {
		c.fail("the option %s of %s is not supported as %s", name, c.name, strings.Join(preferences, " or "))
	}
	return supported[0]
}

// enum consumes the next enumeration argument, which must be one of the supported values.
func (c *call) enum(supported ...string) string {
	if len(c.enums) == 0 || !slices.Contains(supported, c.enums[0]) {
		c.fail("the function %s needs an argument that is one of %s, and has %v",
			c.name, strings.Join(supported, ", "), c.enums)
		return supported[0]
	}
	value := c.enums[0]
	c.enums = c.enums[1:]
	return value
}

// as casts argument i to type t. It refuses the call unless allowed accepts the argument's own type.
func (c *call) as(i int, t vector.Type, allowed func(vector.Type) bool) substrait.Expr {
	if from := c.args[i].Type(); !allowed(from) && from.Kind != vector.Null {
		c.refuse()
	}
	return c.cast(c.args[i], t)
}

func (c *call) double(i int) substrait.Expr  { return c.as(i, fp64, isNumeric) }
func (c *call) integer(i int) substrait.Expr { return c.as(i, i32, isIntegral) }
func (c *call) text(i int) substrait.Expr    { return c.as(i, text, text.Equal) }
func (c *call) truth(i int) substrait.Expr   { return c.as(i, boolean, boolean.Equal) }

// all calls convert with the index of each of the call's arguments, and returns the resulting expressions.
func (c *call) all(convert func(i int) substrait.Expr) []substrait.Expr {
	return mapped(vector.Iota(len(c.args)), func(i int32) substrait.Expr { return convert(int(i)) })
}

// likeArgument casts a double result to float if the first argument is a float, unless the plan declares a double.
func (c *call) likeArgument(result substrait.Expr) substrait.Expr {
	if c.args[0].Type().Kind == vector.Float32 && c.declared.Kind != vector.Float64 {
		return c.cast(result, fp32)
	}
	return result
}

// decimalResult returns the decimal type that the plan declares for the result, or else the parameter derived, the type
// that the caller worked out from the arguments.
func (c *call) decimalResult(derived vector.Type) vector.Type {
	if c.declared.Kind == vector.Decimal {
		return c.declared
	}
	return derived
}

// coalesce returns the first of the values that is not null.
func (c *call) coalesce(values ...substrait.Expr) substrait.Expr {
	return c.apply("coalesce", values[0].Type(), values...)
}

// unlessNull returns an expression that is null if any of the values is null, and is result otherwise.
func (c *call) unlessNull(result substrait.Expr, values ...substrait.Expr) substrait.Expr {
	missing := mapped(values, func(e substrait.Expr) substrait.Expr { return c.test("isnull", e) })
	return c.choose(c.test("or", missing...), null(result.Type()), result)
}

// Functions lists the names of the scalar functions.
func Functions() []string { return slices.Sorted(maps.Keys(scalars)) }
