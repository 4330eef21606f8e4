package spec

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"github.com/substrait-io/substrait-protobuf/go/substraitpb/extensions"
	"google.golang.org/protobuf/proto"

	"accel/substrait"
	"accel/vector"
)

// A test case may expect one of these two markers in place of a value: the call fails, or its result is undefined.
const raises, undefined = "<!ERROR>", "<!UNDEFINED>"

var errNoSuchType = errors.New("the engine has no such type")

// testCase is a plan that returns one value, and the expected result. That is the field want, unless the field special
// holds a marker such as <!ERROR>.
type testCase struct {
	plan    []byte
	want    any
	special string
}

var tokenPattern = regexp.MustCompile(`'[^']*'|<![A-Z]+>|::|->|[\w.+-]+|\S`)

// parser parses one case, in the grammar of Substrait's FuncTestCaseParser.g4. The parser in substrait-go is not used,
// because it cannot read all the files and would link ANTLR into the binary.
type parser struct {
	tokens []string
	plan   pb.Plan
	// column holds the values of the first argument, which becomes an input column so that kernels run on a real
	// vector. The other arguments stay literals, since some functions require constants there.
	column     []any
	columnType *vector.Type
	aggregate  bool
	parameter  string
	err        error
}

func parseCase(family, line string) (c testCase, err error) {
	p := &parser{tokens: tokenPattern.FindAllString(line, -1)}
	p.plan.ExtensionUrns = []*extensions.SimpleExtensionURN{{Urn: "extension:io.substrait:" + family}}
	var table any
	if p.peek(0) == "(" {
		table = p.raw().([]any)[0]
	}
	call := p.call(table)
	if p.accept("[") {
		p.list("]", func() {
			name := p.next()
			p.expect(":")
			call.Options = append(call.Options, &pb.FunctionOption{Name: name, Preference: []string{p.next()}})
		})
	}
	if p.expect("="); p.peek(0) == raises || p.peek(0) == undefined {
		c.special = p.next()
	} else {
		raw, t := p.raw(), p.annotation()
		c.want, call.OutputType = p.box(raw, t), substrait.EncodeType(t)
	}
	if p.expect(""); p.err != nil || p.columnType == nil {
		return c, cmp.Or(p.err, errors.New("the case has no value"))
	}
	p.plan.Relations = []*pb.PlanRel{
		{RelType: &pb.PlanRel_Root{Root: &pb.RelRoot{Input: p.relation(call), Names: []string{"result"}}}},
	}
	c.plan, err = proto.Marshal(&p.plan)
	return c, err
}

func (p *parser) relation(call *pb.Expression_ScalarFunction) *pb.Rel {
	rows := &pb.ReadRel_VirtualTable{}
	for _, value := range p.column {
		rows.Expressions = append(rows.Expressions,
			&pb.Expression_Nested_Struct{Fields: []*pb.Expression{literal(*p.columnType, value)}})
	}
	read := &pb.Rel{RelType: &pb.Rel_Read{Read: &pb.ReadRel{
		BaseSchema: &pb.NamedStruct{
			Names: []string{"x"}, Struct: substrait.EncodeType(vector.StructOf(*p.columnType)).GetStruct(),
		},
		ReadType: &pb.ReadRel_VirtualTable_{VirtualTable: rows},
	}}}
	if p.aggregate {
		measure := &pb.AggregateFunction{
			Phase:             pb.AggregationPhase_AGGREGATION_PHASE_INITIAL_TO_RESULT,
			FunctionReference: call.FunctionReference,
			Arguments:         call.Arguments,
			Options:           call.Options,
			OutputType:        call.OutputType,
		}
		return &pb.Rel{RelType: &pb.Rel_Aggregate{Aggregate: &pb.AggregateRel{
			Input: read, Measures: []*pb.AggregateRel_Measure{{Measure: measure}},
		}}}
	}
	return &pb.Rel{RelType: &pb.Rel_Project{Project: &pb.ProjectRel{
		Common: &pb.RelCommon{EmitKind: &pb.RelCommon_Emit_{Emit: &pb.RelCommon_Emit{OutputMapping: []int32{1}}}},
		Input:  read, Expressions: []*pb.Expression{{RexType: &pb.Expression_ScalarFunction_{ScalarFunction: call}}},
	}}}
}

func literal(t vector.Type, value any) *pb.Expression {
	return &pb.Expression{RexType: &pb.Expression_Literal_{Literal: substrait.EncodeLiteral(t, value)}}
}

// firstField returns a reference to the input column, or to the lambda's parameter if ofLambda is set.
func firstField(ofLambda bool) *pb.Expression {
	field := &pb.Expression_ReferenceSegment_StructField_{StructField: &pb.Expression_ReferenceSegment_StructField{}}
	reference := &pb.Expression_FieldReference{
		ReferenceType: &pb.Expression_FieldReference_DirectReference{
			DirectReference: &pb.Expression_ReferenceSegment{ReferenceType: field},
		},
	}
	if ofLambda {
		reference.RootType = &pb.Expression_FieldReference_LambdaParameterReference_{
			LambdaParameterReference: &pb.Expression_FieldReference_LambdaParameterReference{},
		}
	}
	return &pb.Expression{RexType: &pb.Expression_Selection{Selection: reference}}
}

// call parses a function name and its arguments. A test case may start by defining a table of input rows. The parameter
// table then has the values of that table's column col0, and is nil otherwise.
func (p *parser) call(table any) *pb.Expression_ScalarFunction {
	call := &pb.Expression_ScalarFunction{FunctionReference: uint32(len(p.plan.Extensions))}
	p.plan.Extensions = append(p.plan.Extensions,
		&extensions.SimpleExtensionDeclaration{MappingType: &extensions.SimpleExtensionDeclaration_ExtensionFunction_{
			ExtensionFunction: &extensions.SimpleExtensionDeclaration_ExtensionFunction{
				FunctionAnchor: call.FunctionReference, Name: p.next(),
			},
		}})
	p.expect("(")
	p.list(")", func() {
		argument := &pb.FunctionArgument{}
		if p.peek(1) == "::" && p.peek(2) == "enum" {
			argument.ArgType, p.tokens = &pb.FunctionArgument_Enum{Enum: p.peek(0)}, p.tokens[3:]
		} else {
			argument.ArgType = &pb.FunctionArgument_Value{Value: p.value(table)}
		}
		call.Arguments = append(call.Arguments, argument)
	})
	return call
}

func (p *parser) value(table any) *pb.Expression {
	if p.peek(2) == "->" {
		return p.lambda()
	} else if p.parameter != "" && p.accept(p.parameter) {
		return firstField(true)
	}
	several := p.peek(0) == "(" || p.peek(0) == "col0"
	raw, t := p.raw(), p.annotation()
	switch {
	case p.columnType != nil:
		return literal(t, p.box(raw, t))
	case several:
		if table != nil {
			raw = table
		}
		p.column, _ = p.box(raw, vector.ListOf(t)).([]any)
	default:
		p.column = []any{p.box(raw, t)}
	}
	p.columnType, p.aggregate = &t, several
	return firstField(false)
}

func (p *parser) lambda() *pb.Expression {
	p.parameter, p.tokens = p.peek(1), p.tokens[3:]
	body := &pb.Expression{RexType: &pb.Expression_ScalarFunction_{ScalarFunction: p.call(nil)}}
	for _, token := range []string{")", "::", "func", "<"} {
		p.expect(token)
	}
	parameters := substrait.EncodeType(vector.StructOf(p.typeName())).GetStruct()
	p.expect("->")
	p.typeName()
	p.expect(">")
	return &pb.Expression{
		RexType: &pb.Expression_Lambda_{Lambda: &pb.Expression_Lambda{Parameters: parameters, Body: body}},
	}
}

// raw parses a value whose type is not known yet. It returns a token as a string, or a bracketed list as a []any.
func (p *parser) raw() any {
	token := p.next()
	end, opens := map[string]string{"(": ")", "[": "]"}[token]
	if !opens {
		return token
	}
	items := []any{}
	p.list(end, func() { items = append(items, p.raw()) })
	return items
}

var kinds = map[string]vector.Kind{
	"bool": vector.Bool, "i8": vector.Int8, "i16": vector.Int16, "i32": vector.Int32, "i64": vector.Int64,
	"fp32": vector.Float32, "fp64": vector.Float64, "dec": vector.Decimal,
	"str": vector.String, "string": vector.String, "list": vector.List,
	"date": vector.Date, "ts": vector.TimestampNTZ, "tstz": vector.Timestamp,
	"iyear": vector.YearMonth, "iday": vector.DayTime,
}

func (p *parser) annotation() vector.Type {
	p.expect("::")
	return p.typeName()
}

func (p *parser) typeName() vector.Type {
	name := p.next()
	t := kinds[name].Type()
	p.accept("?")
	switch t.Kind {
	case vector.Null:
		p.fail(fmt.Errorf("%s: %w", name, errNoSuchType))
	case vector.List:
		p.expect("<")
		t.Children = []vector.Type{p.typeName()}
		p.expect(">")
	case vector.Decimal:
		if t.Precision = vector.MaxPrecision; p.accept("<") {
			t.Precision = p.number()
			p.expect(",")
			t.Scale = p.number()
			p.expect(">")
		}
	}
	return t
}

func (p *parser) number() int {
	n, err := strconv.Atoi(p.next())
	p.fail(err)
	return n
}

// list reads items with commas between them, and the token that ends them.
func (p *parser) list(end string, item func()) {
	for p.err == nil && !p.accept(end) {
		item()
		p.accept(",")
	}
}

func (p *parser) peek(ahead int) string {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return ""
}

func (p *parser) next() string {
	token := p.peek(0)
	if token == "" {
		p.fail(errors.New("the case ends early"))
	}
	p.accept(token)
	return token
}

func (p *parser) accept(token string) bool {
	if p.peek(0) != token {
		return false
	}
	p.tokens = slices.Delete(p.tokens, 0, min(1, len(p.tokens)))
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail(fmt.Errorf("%q stands where %q should", strings.Join(p.tokens, " "), token))
	}
}

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }
