package substrait

import (
	"errors"
	"fmt"
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
	"accel/vector"
)

// This file decodes the relations through which rows enter and leave a plan: reads, opaque nodes and exchanges.

func opaque(node Node, rel *pb.ExtensionMultiRel) (Rel, error) {
	var detail accelpb.Opaque
	if err := rel.GetDetail().UnmarshalTo(&detail); err != nil {
		return nil, fmt.Errorf("the extension relation %q is not supported", rel.GetDetail().GetTypeUrl())
	}
	schema, err := each(detail.GetSchema().GetTypes(), DecodeType)
	node.Schema = schema
	return &Opaque{
		Node: node, Reason: detail.GetReason(), Typed: detail.GetSchema() != nil && err == nil,
		Columnar: detail.GetColumnar(), Slow: detail.GetSlow(),
	}, nil
}

func hostOperator(node Node, detail *accelpb.HostOperator) (_ Rel, err error) {
	node.Schema, err = each(detail.GetSchema().GetTypes(), DecodeType)
	return &HostOperator{node}, err
}

func (s scope) read(node Node, rel *pb.ReadRel) (Rel, error) {
	schema, err := decodeNamedStruct(rel.GetBaseSchema())
	if err != nil {
		return nil, err
	}
	if rel.GetExtensionTable() == nil {
		return nil, unsupported("table", rel)
	}
	if rel.GetFilter() != nil || rel.GetProjection() != nil {
		return nil, errors.New("a read with its own filter or projection is not supported")
	}
	node.Schema, s.schema = schema.Children, schema.Children
	detail, _ := rel.GetExtensionTable().GetDetail().UnmarshalNew()
	switch detail := detail.(type) {
	case *accelpb.HostInput:
		return &HostInput{node}, nil
	case *accelpb.ShuffleInput:
		return &ShuffleInput{node}, nil
	case *accelpb.BroadcastInput:
		return &BroadcastInput{node}, nil
	case *accelpb.Sequence:
		node.Schema = []vector.Type{vector.Int64.Type()}
		return &Sequence{
			Node: node, Start: detail.GetStart(), Step: detail.GetStep(), Count: max(detail.GetCount(), 0),
			Slices: max(detail.GetSlices(), 1),
		}, nil
	case *accelpb.ParquetScan:
		return s.scan(&Scan{Node: node, Names: schema.Names, Options: detail, Defaults: map[int]any{}}, rel)
	case *accelpb.IndexBuild:
		scan := &Scan{Node: node, Names: schema.Names, Options: detail.GetScan()}
		node.Schema = []vector.Type{vector.Binary.Type(), vector.String.Type()}
		columns, err := each(detail.GetColumns(), s.expr)
		return &IndexBuild{Node: node, Scan: scan, Columns: columns}, err
	case *accelpb.TextScan:
		return &Scan{Node: node, Names: schema.Names, Text: detail}, nil
	}
	return nil, fmt.Errorf("the extension table %q is not supported", rel.GetExtensionTable().GetDetail().GetTypeUrl())
}

func (s scope) scan(scan *Scan, rel *pb.ReadRel) (Rel, error) {
	for column, value := range scan.Options.GetDefaults() {
		literal, err := DecodeLiteral(value)
		if err != nil {
			return nil, err
		}
		scan.Defaults[int(column)] = literal.Value
	}
	if hint, err := s.condition(rel.GetBestEffortFilter()); err == nil {
		scan.Hint = hint
	}
	return scan, nil
}

func (s scope) exchange(node Node, rel *pb.ExchangeRel) (Rel, error) {
	exchange := &Exchange{Node: node, Partitions: max(int(rel.GetPartitionCount()), 1)}
	for i := range node.Schema {
		exchange.Columns = append(exchange.Columns, i)
	}
	if rel.GetAdvancedExtension().GetEnhancement() != nil {
		return exchange, s.rangePartitioning(exchange, rel)
	}
	var err error
	switch k := rel.GetExchangeKind().(type) {
	case *pb.ExchangeRel_ScatterByFields:
		exchange.Partitioning = Hash
		exchange.Keys, err = each(k.ScatterByFields.GetFields(), s.reference)
	case *pb.ExchangeRel_SingleTarget:
		exchange.Partitioning = Single
	case *pb.ExchangeRel_RoundRobin_:
		exchange.Partitioning = RoundRobin
	case *pb.ExchangeRel_Broadcast_:
		exchange.Partitioning = Broadcast
	default:
		err = unsupported("exchange", rel)
	}
	return exchange, err
}

func (s scope) rangePartitioning(exchange *Exchange, rel *pb.ExchangeRel) (err error) {
	var options accelpb.RangePartitioning
	if err := enhancement(rel.GetAdvancedExtension(), &options); err != nil {
		return err
	}
	exchange.Partitioning = Range
	if exchange.Order, err = each(options.GetOrder(), s.sortKey); err != nil {
		return err
	}
	exchange.Bounds, err = each(options.GetBounds(), func(bound *pb.Expression_Literal_Struct) ([]any, error) {
		return each(bound.GetFields(), func(field *pb.Expression_Literal) (any, error) {
			literal, err := DecodeLiteral(field)
			if err != nil {
				return nil, err
			}
			return literal.Value, nil
		})
	})
	return err
}

func sameTypes(a, b []vector.Type) bool { return slices.EqualFunc(a, b, vector.Type.Equal) }
