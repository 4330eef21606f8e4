package substrait

import (
	"errors"
	"fmt"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
	"accel/vector"
)

func (s scope) aggregate(node Node, rel *pb.AggregateRel) (Rel, error) {
	var options accelpb.AggregateOptions
	if err := enhancement(rel.GetAdvancedExtension(), &options); err != nil {
		return nil, err
	}
	keys, err := s.groupingKeys(rel)
	if err != nil {
		return nil, err
	}
	measures, err := each(rel.GetMeasures(), s.measure)
	node.Schema = TypesOf(keys)
	for _, measure := range measures {
		if measure.ToBuffer {
			node.Schema = append(node.Schema, measure.Call.Typ.Children...)
		} else {
			node.Schema = append(node.Schema, measure.Call.Typ)
		}
	}
	return &Aggregate{
		Node: node, Keys: keys, Measures: measures,
		Partial: options.GetPartial(), ObjectBuffers: options.GetObjectBuffers(),
	}, err
}

func (s scope) groupingKeys(rel *pb.AggregateRel) ([]Expr, error) {
	switch len(rel.GetGroupings()) {
	case 0:
		return nil, nil
	case 1:
		return each(rel.GetGroupings()[0].GetExpressionReferences(), func(i uint32) (Expr, error) {
			if int(i) >= len(rel.GetGroupingExpressions()) {
				return nil, fmt.Errorf("there is no grouping expression %d", i)
			}
			return s.expr(rel.GetGroupingExpressions()[i])
		})
	}
	return nil, errors.New("several grouping sets in one aggregate are not supported")
}

func (s scope) measure(m *pb.AggregateRel_Measure) (measure Measure, err error) {
	f := m.GetMeasure()
	if measure.Call, err = s.call(f); err != nil {
		return measure, err
	}
	if f.GetInvocation() == pb.AggregateFunction_AGGREGATION_INVOCATION_DISTINCT || len(f.GetSorts()) > 0 {
		return measure, fmt.Errorf("the aggregate function %s is not supported with DISTINCT or ORDER BY",
			measure.Call.Name)
	}
	switch f.GetPhase() {
	case pb.AggregationPhase_AGGREGATION_PHASE_INITIAL_TO_INTERMEDIATE:
		measure.ToBuffer = true
	case pb.AggregationPhase_AGGREGATION_PHASE_INTERMEDIATE_TO_INTERMEDIATE:
		measure.FromBuffer, measure.ToBuffer = true, true
	case pb.AggregationPhase_AGGREGATION_PHASE_INTERMEDIATE_TO_RESULT:
		measure.FromBuffer = true
	}
	if measure.ToBuffer && measure.Call.Typ.Kind != vector.Struct {
		return measure, fmt.Errorf("the buffer of %s is %s, not a struct", measure.Call.Name, measure.Call.Typ)
	}
	measure.Filter, err = s.condition(m.GetFilter())
	return measure, err
}
