package standard

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"accel/substrait"
	"accel/vector"
)

// The types without parameters.
var (
	void, boolean, text  = vector.Null.Type(), vector.Bool.Type(), vector.String.Type()
	i32, i64, fp32, fp64 = vector.Int32.Type(), vector.Int64.Type(), vector.Float32.Type(), vector.Float64.Type()
	date, timestamp      = vector.Date.Type(), vector.TimestampNTZ.Type()
)

var errTooLarge = errors.New("the plan is too large")

// scope is the state for translating one of the producer's relations to the engine's. After an error it records the
// first error and carries on, with null literals as placeholders. A refused relation thus still lists its subqueries,
// and still has a schema if the plan declares enough types.
type scope struct {
	*lowering
	node *Node
	// input is the relation that expressions are evaluated on. Lowering a subquery or a window function replaces it
	// with one that has more columns.
	input substrait.Rel
	// columns maps each column number that the producer's plan can refer to, to an expression over the relation s.input
	// that gives the column's value.
	columns []substrait.Expr
	// lambdas has the parameter types of the enclosing lambdas, innermost first.
	lambdas [][]vector.Type
	// window is the most recent window that was added to input. The next window can reuse its sort.
	window *substrait.Window
	err    error
}

// fail refuses the relation, and returns a placeholder of the null type.
func (s *scope) fail(format string, args ...any) substrait.Expr {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
	return null(void)
}

func (s *scope) unsupported(what string, message proto.Message) substrait.Expr {
	name, _ := choiceOf(message)
	return s.fail("the %s %s is not supported", what, name)
}

// spend adds to the size of the translated plan, which is counted in terms (columns, expressions and values). It
// reports whether the plan is still within the limit maxTerms.
func (s *scope) spend(terms int) bool {
	if s.terms = min(s.terms+terms, maxTerms+1); s.terms > maxTerms {
		s.err = errTooLarge
	}
	return s.terms <= maxTerms
}

// sizeOf returns what e adds to the size of the plan, in the units of the limit maxTerms. A shared subexpression counts
// once for each use.
func (s *scope) sizeOf(e substrait.Expr) int {
	if size, known := s.sizes[e]; known {
		return size
	}
	return sizeOfType(e.Type())
}

func sizeOfType(t vector.Type) int {
	size := 1
	for _, child := range t.Children {
		size += sizeOfType(child)
	}
	return size
}

// used counts expressions that become part of a relation towards the plan's size limit, maxTerms. It returns the
// expressions, or null literals in their place if the plan is over the limit.
func (s *scope) used(exprs ...substrait.Expr) []substrait.Expr {
	for _, e := range exprs {
		if !s.spend(s.sizeOf(e)) {
			return slices.Repeat([]substrait.Expr{null(void)}, len(exprs))
		}
	}
	return exprs
}

// mayNeedSpark lists the functions whose kernels hand unusual rows to Spark to evaluate. A kernel can do so only if its
// call has a number, substrait.Call.Site. Here that number is the function's position in this list, counted from 1.
var mayNeedSpark = []string{
	"like", "rlike", "regexp_extract", "regexp_extract_all", "split", "replace", "repeat", "lpad", "rpad", "cast",
}

// Unanswered returns the error for a row that the call with the given substrait.Call.Site tried to hand to Spark. A
// standalone query has no Spark to evaluate it.
func Unanswered(site int32) error {
	return fmt.Errorf("the function %s cannot evaluate a row: a value is malformed, too long or too costly to match",
		mayNeedSpark[site-1])
}

// apply returns a call of one of the engine's functions. The call is in ANSI mode, so it raises errors instead of
// returning null.
func (s *scope) apply(name string, result vector.Type, args ...substrait.Expr) *substrait.Call {
	site := int32(slices.Index(mayNeedSpark, name) + 1)
	return s.counted(&substrait.Call{Name: name, Args: args, Typ: result, Mode: substrait.ANSI, Site: site})
}

// counted records the size of a new call, arguments included, for the plan's size limit maxTerms. If the call alone is
// over the limit, the plan is refused, and the call's arguments are dropped so that nothing walks them.
func (s *scope) counted(call *substrait.Call) *substrait.Call {
	size := sizeOfType(call.Typ)
	for _, arg := range call.Args {
		size += s.sizeOf(arg)
	}
	if size > maxTerms {
		s.spend(size)
		call.Args, call.Typ = nil, void
	}
	s.sizes[call] = min(size, maxTerms+1)
	return call
}

// with sets a call's options, which are given as alternating names and values.
func with(call *substrait.Call, options ...string) *substrait.Call {
	call.Options = map[string]string{}
	for pair := range slices.Chunk(options, 2) {
		call.Options[pair[0]] = pair[1]
	}
	return call
}

func (s *scope) test(name string, args ...substrait.Expr) substrait.Expr {
	return s.apply(name, boolean, args...)
}

func (s *scope) not(e substrait.Expr) substrait.Expr { return s.test("not", e) }

// choose returns a CASE. Its arguments are pairs of a condition and a result, followed by the ELSE result.
func (s *scope) choose(args ...substrait.Expr) substrait.Expr {
	return s.apply(substrait.Case, args[len(args)-1].Type(), args...)
}

func null(t vector.Type) substrait.Expr { return &substrait.Literal{Typ: t} }

func constant[T bool | int32 | int64 | float64 | string](value T) substrait.Expr {
	literal := &substrait.Literal{Value: value, Typ: text}
	switch literal.Value.(type) {
	case bool:
		literal.Typ = boolean
	case int32:
		literal.Typ = i32
	case int64:
		literal.Typ = i64
	case float64:
		literal.Typ = fp64
	}
	return literal
}

// valueOf returns the value of e if e is a literal whose boxed value has the Go type T.
func valueOf[T any](e substrait.Expr) (value T, ok bool) {
	if literal, isLiteral := e.(*substrait.Literal); isLiteral {
		value, ok = literal.Value.(T)
	}
	return value, ok
}

func isNull(e substrait.Expr) bool {
	literal, ok := e.(*substrait.Literal)
	return ok && literal.Value == nil
}

// over returns the common fields (substrait.Node) for a new engine relation with the given schema and inputs. It
// carries the id of the producer's relation that is being translated.
func (s *scope) over(schema []vector.Type, inputs ...substrait.Rel) substrait.Node {
	s.spend(sizeOfType(vector.StructOf(schema...)))
	return substrait.Node{ID: s.node.ID, Schema: schema, Inputs: inputs}
}

func schemaOf(rel substrait.Rel) []vector.Type { return rel.Common().Schema }

func columnsOf(rel substrait.Rel) []substrait.Expr { return substrait.Fields(schemaOf(rel)) }

// lastColumn refers to the column that was added to a relation last.
func lastColumn(rel substrait.Rel) substrait.Expr {
	last := len(schemaOf(rel)) - 1
	return &substrait.Field{Index: last, Typ: schemaOf(rel)[last]}
}

// project returns a projection of input. It returns input itself if the projection would change nothing and input
// already has the id of the producer's relation that is being translated.
func (s *scope) project(input substrait.Rel, exprs []substrait.Expr) substrait.Rel {
	same := input.Common().ID == s.node.ID && len(exprs) == len(schemaOf(input))
	for i, e := range exprs {
		field, ok := e.(*substrait.Field)
		same = same && ok && field.Index == i
	}
	if same {
		return input
	}
	exprs = s.used(exprs...)
	return &substrait.Project{Node: s.over(substrait.TypesOf(exprs), input), Exprs: exprs}
}

func (s *scope) where(input substrait.Rel, condition substrait.Expr) substrait.Rel {
	return &substrait.Filter{Node: s.over(schemaOf(input), input), Condition: s.used(condition)[0]}
}

func (s *scope) union(inputs []substrait.Rel) substrait.Rel {
	if len(inputs) == 1 {
		return inputs[0]
	}
	return &substrait.Union{Node: s.over(schemaOf(inputs[0]), inputs...)}
}

func (s *scope) group(input substrait.Rel, keys []substrait.Expr, measures ...substrait.Measure) substrait.Rel {
	schema := substrait.TypesOf(s.used(keys...))
	for _, m := range measures {
		schema = append(schema, s.used(m.Call)[0].Type())
	}
	return &substrait.Aggregate{Node: s.over(schema, input), Keys: keys, Measures: measures}
}
