package substrait

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"github.com/substrait-io/substrait-protobuf/go/substraitpb/extensions"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/anypb"

	"accel/proto/accelpb"
)

// SparkExtension is the URN of the Substrait extension whose functions have Spark's semantics.
const SparkExtension = "extension:io.accel:spark"

// The limits on a plan's size and on the nesting depth of its protobuf messages. Each relation adds two levels of
// nesting, and each function call adds three.
const (
	MaxPlanBytes = 64 << 20
	MaxPlanDepth = 3000
)

type decoder struct {
	functions map[uint32]function
}

type function struct{ extension, name string }

// Decode converts a binary plan with one relation tree into a typed plan. A relation that cannot be decoded becomes an
// *Opaque with the reason, and so does every relation above it.
func Decode(data []byte) (Rel, error) {
	if len(data) > MaxPlanBytes {
		return nil, fmt.Errorf("the plan has %d bytes; the limit is %d", len(data), MaxPlanBytes)
	}
	var plan pb.Plan
	if err := (proto.UnmarshalOptions{RecursionLimit: MaxPlanDepth}).Unmarshal(data, &plan); err != nil {
		return nil, fmt.Errorf("not a Substrait plan of at most %d levels: %w", MaxPlanDepth, err)
	}
	if len(plan.GetRelations()) != 1 {
		return nil, fmt.Errorf("the plan has %d relation trees, not one", len(plan.GetRelations()))
	}
	root := plan.GetRelations()[0].GetRel()
	if root == nil {
		root = plan.GetRelations()[0].GetRoot().GetInput()
	}
	return newDecoder(&plan).rel(root, Node{}), nil
}

func newDecoder(plan *pb.Plan) *decoder {
	urns := map[uint32]string{}
	for _, urn := range plan.GetExtensionUrns() {
		urns[urn.GetExtensionUrnAnchor()] = urn.GetUrn()
	}
	d := &decoder{functions: map[uint32]function{}}
	for _, declaration := range plan.GetExtensions() {
		if f := declaration.GetExtensionFunction(); f != nil {
			name, _, _ := strings.Cut(f.GetName(), ":") // Drops the signature, as in "add:i32_i32".
			d.functions[f.GetFunctionAnchor()] = function{urns[f.GetExtensionUrnReference()], name}
		}
	}
	return d
}

// ErrInputUntyped is the fallback reason for a relation whose input is an Opaque without a schema.
var ErrInputUntyped = errors.New(
	"its input does not run natively, and has columns whose types are unknown or not supported")

// rel decodes a relation and its inputs. The relation belongs to its parent's plan node unless it has an id of its own.
func (d *decoder) rel(r *pb.Rel, parent Node) Rel {
	common, inputs := Parts(r)
	node := Node{ID: parent.ID, Pipelined: parent.Pipelined}
	if alias, err := strconv.ParseInt(common.GetHint().GetAlias(), 10, 32); err == nil {
		node.ID = int32(alias)
		node.Pipelined = slices.ContainsFunc(common.GetAdvancedExtension().GetOptimization(), isPipelined)
	}
	for _, input := range inputs {
		node.Inputs = append(node.Inputs, d.rel(input, node))
	}
	decoded, err := d.relation(r, node)
	if err == nil && common.GetEmit() != nil {
		decoded, err = emit(decoded, common.GetEmit().GetOutputMapping())
	}
	if err != nil {
		return &Opaque{Node: node, Reason: err.Error()}
	}
	return decoded
}

func isPipelined(hint *anypb.Any) bool { return hint.MessageIs((*accelpb.Pipelined)(nil)) }

// Parts returns the common fields and the inputs of any kind of relation. It uses reflection, so that even an
// unsupported relation keeps its id and its inputs in the decoded tree.
func Parts(r *pb.Rel) (common *pb.RelCommon, inputs []*pb.Rel) {
	m := r.ProtoReflect()
	kind := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if kind == nil {
		return nil, nil
	}
	body := m.Get(kind).Message()
	if with, ok := body.Interface().(interface{ GetCommon() *pb.RelCommon }); ok {
		common = with.GetCommon()
	}
	for _, name := range []protoreflect.Name{"input", "left", "right"} {
		if field := body.Descriptor().Fields().ByName(name); field != nil {
			inputs = append(inputs, body.Get(field).Message().Interface().(*pb.Rel))
		}
	}
	if with, ok := body.Interface().(interface{ GetInputs() []*pb.Rel }); ok {
		inputs = with.GetInputs()
	}
	return common, inputs
}

func (d *decoder) relation(r *pb.Rel, node Node) (Rel, error) {
	if multi := r.GetExtensionMulti(); multi != nil {
		return opaque(node, multi)
	}
	s := scope{decoder: d}
	for _, input := range node.Inputs {
		if in, ok := input.(*Opaque); ok && !in.Typed {
			return nil, ErrInputUntyped
		}
		s.schema = append(s.schema, input.Common().Schema...)
	}
	node.Schema = s.schema
	switch k := r.GetRelType().(type) {
	case *pb.Rel_Read:
		return s.read(node, k.Read)
	case *pb.Rel_Filter:
		return s.filter(node, k.Filter.GetCondition())
	case *pb.Rel_Project:
		exprs, err := each(k.Project.GetExpressions(), s.expr)
		return project(node, append(Fields(s.schema), exprs...)), err
	case *pb.Rel_Aggregate:
		return s.aggregate(node, k.Aggregate)
	case *pb.Rel_Join:
		return s.join(node, k.Join)
	case *pb.Rel_Cross:
		return &Join{Node: node, Build: EitherSide}, nil
	case *pb.Rel_Sort:
		keys, err := each(k.Sort.GetSorts(), s.sortKey)
		return &Sort{Node: node, Keys: keys, Limit: NoLimit}, err
	case *pb.Rel_Fetch:
		return s.fetch(node, k.Fetch)
	case *pb.Rel_Set:
		return union(node, k.Set)
	case *pb.Rel_Expand:
		return s.expand(node, k.Expand)
	case *pb.Rel_Window:
		return s.window(node, k.Window)
	case *pb.Rel_ExtensionSingle:
		return s.extension(node, k.ExtensionSingle)
	case *pb.Rel_Exchange:
		return s.exchange(node, k.Exchange)
	}
	return nil, unsupported("relation", r)
}

func (s scope) extension(node Node, rel *pb.ExtensionSingleRel) (Rel, error) {
	detail, _ := rel.GetDetail().UnmarshalNew()
	switch detail := detail.(type) {
	case *accelpb.GroupLimit:
		ordering, err := s.ordering(detail.GetPartition(), detail.GetOrder())
		return &GroupLimit{
			Node: node, Ordering: ordering, Function: detail.GetFunction(), Limit: detail.GetLimit(),
		}, err
	case *accelpb.HostOperator:
		return hostOperator(node, detail)
	case *accelpb.CacheWrite:
		return cacheWrite(node, detail)
	case *accelpb.CacheRead:
		return cacheRead(node, detail)
	case *accelpb.Generate:
		return s.generate(node, detail)
	case *accelpb.ParquetWrite:
		return s.write(node, detail)
	case *accelpb.TextWrite:
		return s.textWrite(node, detail)
	case *accelpb.Observe:
		return s.observe(node, detail)
	}
	return nil, fmt.Errorf("the extension relation %q is not supported", rel.GetDetail().GetTypeUrl())
}

func project(node Node, exprs []Expr) *Project {
	node.Schema = TypesOf(exprs)
	return &Project{Node: node, Exprs: exprs}
}

// over returns the common fields (Node) for a new relation directly above input. The new relation has input's schema,
// and belongs to the same Spark node.
func over(input Rel) Node {
	node := *input.Common()
	node.Inputs = []Rel{input}
	return node
}

// emit applies a relation's emit mapping, which selects and reorders its output columns.
func emit(rel Rel, mapping []int32) (Rel, error) {
	node, columns := over(rel), Fields(rel.Common().Schema)
	if p, ok := rel.(*Project); ok {
		node, columns = p.Node, p.Exprs
	}
	picked, err := each(mapping, func(i int32) (Expr, error) {
		if i < 0 || int(i) >= len(columns) {
			return nil, fmt.Errorf("the emit mapping names column %d of %d", i, len(columns))
		}
		return columns[i], nil
	})
	if exchange, ok := rel.(*Exchange); ok && err == nil {
		exchange.Schema, exchange.Columns = TypesOf(picked), exchange.Columns[:0]
		for _, i := range mapping {
			exchange.Columns = append(exchange.Columns, int(i))
		}
		return exchange, nil
	}
	if expand, ok := rel.(*Expand); ok && err == nil {
		return expand.narrowed(mapping), nil
	}
	return project(node, picked), err
}

// enhancement unmarshals a relation's enhancement (Substrait's term for an extension message that a reader must not
// ignore), if it has one, into options. An enhancement of any other type is an error, because it changes the relation's
// meaning in an unknown way.
func enhancement(extension *extensions.AdvancedExtension, options proto.Message) error {
	if extension.GetEnhancement() == nil {
		return nil
	}
	return extension.GetEnhancement().UnmarshalTo(options)
}

func (s scope) filter(node Node, condition *pb.Expression) (Rel, error) {
	if condition == nil {
		return nil, errors.New("a filter has no condition")
	}
	decoded, err := s.condition(condition)
	return &Filter{Node: node, Condition: decoded}, err
}

func (s scope) fetch(node Node, rel *pb.FetchRel) (Rel, error) {
	offset, offsetErr := s.rowCount(rel.GetOffsetExpr(), 0)
	count, countErr := s.rowCount(rel.GetCountExpr(), NoLimit)
	if sort, ok := node.Inputs[0].(*Sort); ok && sort.ID == node.ID && count != NoLimit && offset+count >= 0 {
		sort.Limit = offset + count
	}
	return &Fetch{Node: node, Offset: offset, Count: count}, errors.Join(offsetErr, countErr)
}

func (s scope) rowCount(e *pb.Expression, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	if n, ok := e.GetLiteral().GetLiteralType().(*pb.Expression_Literal_I64); ok && n.I64 >= 0 {
		return n.I64, nil
	}
	return 0, errors.New("LIMIT and OFFSET must be bigint constants that are not negative")
}

func union(node Node, rel *pb.SetRel) (Rel, error) {
	if rel.GetOp() != pb.SetRel_SET_OP_UNION_ALL || len(node.Inputs) == 0 {
		return nil, fmt.Errorf("%s of %d inputs is not supported", rel.GetOp(), len(node.Inputs))
	}
	node.Schema = node.Inputs[0].Common().Schema
	differs := func(input Rel) bool { return !sameTypes(input.Common().Schema, node.Schema) }
	if slices.ContainsFunc(node.Inputs, differs) {
		return nil, errors.New("the inputs of a union differ in their types")
	}
	return &Union{node}, nil
}
