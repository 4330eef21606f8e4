// Package standard lowers a plan that uses Substrait's standard relations and functions, from any producer, to the
// typed plan of package substrait, whose functions have Spark's semantics. Where no Spark function has the standard's
// semantics, it uses a kernel of package expr/standard. If there is none, it refuses the relation.
//
// Nothing in a plan is trusted, so its size, its depth and the size that it expands to are all limited. Each relation
// of the producer's plan becomes a Node, and all the typed relations that are made for it carry that Node's id.
package standard

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/proto"

	"accel/proto/accelpb"
	"accel/substrait"
	"accel/vector"
)

// InputSchema is the schema name of the tables whose rows the client sends, such as input.orders. A read of such a
// table is an adapter.
const InputSchema = "input"

// maxTerms limits the size of a plan after lowering (translation to the engine's plan), where each column, expression
// and value counts as one term. Lowering may repeat an argument or an input, so a small plan could otherwise expand
// exponentially.
const maxTerms = 250_000

// Plan is a standard Substrait plan after lowering, which is its translation to the engine's relations and functions.
type Plan struct {
	// Nodes has the node with id i at index i-1. Parents come before their inputs.
	Nodes []*Node
	// Row is a struct of the output's columns, with names at every depth.
	Row vector.Type

	source *pb.Plan
}

// Node is one relation of the producer's plan.
type Node struct {
	ID int32
	// Kind is Substrait's name for the relation, such as "filter". Table is the name of the table, if the relation is a
	// read.
	Kind, Table string
	// Inputs lists the relation's inputs, followed by its subqueries.
	Inputs []*Node
	// Rel is a *substrait.Opaque if the relation is refused.
	Rel substrait.Rel
	// Err is the reason for the refusal, or nil.
	Err error

	// A read of Parquet files has Splits. Any other read becomes a substrait.HostInput. Its rows come from the client
	// if Adapter is set, and are otherwise the boxed values in Rows.
	Splits  []*accelpb.Split
	Adapter *Adapter
	Rows    [][]any

	source *pb.Rel
	terms  int
}

// Adapter is a table that the client sends.
type Adapter struct {
	Name string
	// Row is a struct of the table's columns.
	Row vector.Type
}

// lowering is the state that is shared while all the relations of one plan are translated to the engine's relations.
type lowering struct {
	*Plan
	catalog    Catalog
	functions  map[uint32]declaration
	parameters map[uint32]*pb.Expression_Literal
	nullTypes  map[uint32]bool
	sizes      map[substrait.Expr]int
	terms      int
	depth      int
}

type declaration struct{ extension, name string }

// Lower reads a binary or a JSON plan. A relation that cannot be lowered does not cause an error, but is marked in its
// Node.
func Lower(data []byte, catalog Catalog) (*Plan, error) {
	source, err := parse(data)
	if err != nil {
		return nil, err
	}
	root, err := rootOf(source)
	if err != nil {
		return nil, err
	}
	l := newLowering(source, catalog)
	schema := l.relation(root.GetInput()).Rel.Common().Schema
	if l.terms > maxTerms {
		return nil, fmt.Errorf("the plan expands to more than %d columns, expressions and values, which is the limit",
			maxTerms)
	}
	if l.Row = numbered(vector.StructOf(schema...)); len(root.GetNames()) == 0 {
		return l.Plan, nil
	}
	named := unnamed(l.Row)
	_, refused := l.Nodes[0].Rel.(*substrait.Opaque)
	if rest, ok := substrait.AssignNames(&named, root.GetNames()); ok && len(rest) == 0 {
		l.Row = named
	} else if len(root.GetNames()) == len(schema) {
		l.Row.Names = root.GetNames()
	} else if !refused {
		return nil, fmt.Errorf("the plan has %d names for its %d columns", len(root.GetNames()), len(schema))
	}
	return l.Plan, nil
}

func rootOf(plan *pb.Plan) (*pb.RelRoot, error) {
	if plan.GetAdvancedExtensions().GetEnhancement() != nil {
		return nil, fmt.Errorf("the plan's enhancement %q is not supported",
			plan.GetAdvancedExtensions().GetEnhancement().GetTypeUrl())
	}
	trees := plan.GetRelations()
	roots := slices.DeleteFunc(slices.Clone(trees), func(tree *pb.PlanRel) bool { return tree.GetRoot() == nil })
	switch {
	case len(roots) == 1:
		return roots[0].GetRoot(), nil
	case len(trees) == 1:
		return &pb.RelRoot{Input: trees[0].GetRel()}, nil
	default:
		return nil, fmt.Errorf("the plan has %d root relations, not one", len(roots))
	}
}

func newLowering(source *pb.Plan, catalog Catalog) *lowering {
	l := &lowering{
		Plan: &Plan{source: source}, catalog: catalog, parameters: map[uint32]*pb.Expression_Literal{},
		functions: map[uint32]declaration{}, nullTypes: map[uint32]bool{}, sizes: map[substrait.Expr]int{},
	}
	for _, binding := range source.GetParameterBindings() {
		l.parameters[binding.GetParameterAnchor()] = binding.GetValue()
	}
	urns := map[uint32]string{}
	for _, urn := range source.GetExtensionUrns() {
		urns[urn.GetExtensionUrnAnchor()] = urn.GetUrn()
	}
	for _, extension := range source.GetExtensions() {
		if f := extension.GetExtensionFunction(); f != nil {
			name, _, _ := strings.Cut(f.GetName(), ":") // Drops the signature, as in "add:i32_i32".
			l.functions[f.GetFunctionAnchor()] = declaration{urns[f.GetExtensionUrnReference()], name}
		} else if t := extension.GetExtensionType(); t.GetName() == "null" {
			l.nullTypes[t.GetTypeAnchor()] = true
		}
	}
	return l
}

func unnamed(t vector.Type) vector.Type {
	t.Names, t.Children = nil, mapped(t.Children, unnamed)
	return t
}

// numbered returns t with the fields of every struct in it named c0, c1 and so on.
func numbered(t vector.Type) vector.Type {
	t.Names, t.Children = nil, mapped(t.Children, numbered)
	for i := range len(t.Children) * vector.Bit(t.Kind == vector.Struct) {
		t.Names = append(t.Names, "c"+strconv.Itoa(i))
	}
	return t
}

// namesOf lists the names of a type depth first.
func namesOf(t vector.Type) (names []string) {
	for i, child := range t.Children {
		if t.Kind == vector.Struct {
			names = append(names, t.Names[i])
		}
		names = append(names, namesOf(child)...)
	}
	return names
}

// Fragment returns a binary plan of the subtree at root, in which each node in cut is replaced by a read of the table
// that its AdapterName gives. It edits the source plan temporarily, so it must not run concurrently with any other use
// of p.
func (p *Plan) Fragment(root *Node, cut []*Node) ([]byte, error) {
	for _, n := range cut {
		if opaque, refused := n.Rel.(*substrait.Opaque); refused && !opaque.Typed {
			return nil, errors.New("a fragment reads a node whose columns are not known")
		}
		row, whole := p.rowOf(n), n.source.RelType
		defer func() { n.source.RelType = whole }()
		n.source.RelType = &pb.Rel_Read{Read: &pb.ReadRel{
			BaseSchema: &pb.NamedStruct{Names: namesOf(row), Struct: substrait.EncodeType(row).GetStruct()},
			ReadType: &pb.ReadRel_NamedTable_{
				NamedTable: &pb.ReadRel_NamedTable{Names: []string{InputSchema, n.AdapterName()}},
			},
		}}
	}
	return proto.Marshal(&pb.Plan{
		Version: p.source.GetVersion(), ExtensionUrns: p.source.GetExtensionUrns(),
		Extensions:        p.source.GetExtensions(),
		ParameterBindings: p.source.GetParameterBindings(),
		Relations: []*pb.PlanRel{
			{RelType: &pb.PlanRel_Root{Root: &pb.RelRoot{Input: root.source, Names: namesOf(p.rowOf(root))}}},
		},
	})
}

// AdapterName is the table through which a fragment reads the node's rows from the client.
func (n *Node) AdapterName() string { return fmt.Sprint("node_", n.ID) }

func (p *Plan) rowOf(n *Node) vector.Type {
	if n == p.Nodes[0] {
		return p.Row
	}
	return numbered(vector.StructOf(n.Rel.Common().Schema...))
}

func mapped[In, Out any](items []In, convert func(In) Out) []Out {
	out := make([]Out, len(items))
	for i, item := range items {
		out[i] = convert(item)
	}
	return out
}
