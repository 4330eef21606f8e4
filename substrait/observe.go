package substrait

import (
	"errors"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
)

// Observe outputs its input unchanged, and reports aggregates of it to the host; accelpb.Observe has the details.
type Observe struct {
	Node
	// Totals is an aggregate without keys, of the same input.
	Totals *Aggregate
	// Report is evaluated on the one row of Totals.
	Report Expr
}

func (s scope) observe(node Node, detail *accelpb.Observe) (Rel, error) {
	totals, err := s.aggregate(node, &pb.AggregateRel{Measures: detail.GetMeasures()})
	if err != nil {
		return nil, err
	}
	if detail.GetReport() == nil {
		return nil, errors.New("an observation has nothing to report")
	}
	observe := &Observe{Node: node, Totals: totals.(*Aggregate)}
	observe.Totals.ObjectBuffers = true // Spark's AggregatingAccumulator keeps them in a SpecificInternalRow.
	observe.Report, err = scope{decoder: s.decoder, schema: observe.Totals.Schema}.expr(detail.GetReport())
	return observe, err
}
