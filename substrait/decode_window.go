package substrait

import (
	"errors"
	"fmt"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/proto/accelpb"
)

func (s scope) ordering(partition []*pb.Expression, order []*pb.SortField) (Ordering, error) {
	exprs, partitionErr := each(partition, s.expr)
	keys, orderErr := each(order, s.sortKey)
	return Ordering{exprs, keys}, errors.Join(partitionErr, orderErr)
}

func (s scope) window(node Node, rel *pb.ConsistentPartitionWindowRel) (_ Rel, err error) {
	var options accelpb.WindowOptions
	if err := enhancement(rel.GetAdvancedExtension(), &options); err != nil {
		return nil, err
	}
	w := &Window{Node: node}
	if w.Ordering, err = s.ordering(rel.GetPartitionExpressions(), rel.GetSorts()); err != nil {
		return nil, err
	}
	for i, f := range rel.GetWindowFunctions() {
		call := WindowCall{Range: f.GetBoundsType() != pb.Expression_WindowFunction_BOUNDS_TYPE_ROWS}
		if call.Call, err = s.call(f); err != nil {
			return nil, err
		}
		if f.GetInvocation() == pb.AggregateFunction_AGGREGATION_INVOCATION_DISTINCT {
			return nil, fmt.Errorf("%s(DISTINCT ...) is not supported as a window function", call.Call.Name)
		}
		lower, upper := options.GetLowerValues()[int32(i)], options.GetUpperValues()[int32(i)]
		if call.Lower, err = s.frameBound(w, call.Range, f.GetLowerBound(), lower); err != nil {
			return nil, err
		}
		if call.Upper, err = s.frameBound(w, call.Range, f.GetUpperBound(), upper); err != nil {
			return nil, err
		}
		w.Calls, w.Schema = append(w.Calls, call), append(w.Schema, call.Call.Typ)
	}
	return w, nil
}

func (s scope) frameBound(
	w *Window, isRange bool, bound *pb.Expression_WindowFunction_Bound, value *pb.Expression,
) (FrameBound, error) {
	if value != nil {
		e, err := s.expr(value)
		if err == nil && (len(w.Order) != 1 || !e.Type().Equal(w.Order[0].Expr.Type())) {
			err = errors.New("a RANGE frame with an offset needs exactly one ORDER BY key, of the bound's type")
		}
		return FrameBound{Value: e}, err
	}
	offset := bound.GetFollowing().GetOffset() - bound.GetPreceding().GetOffset()
	if isRange && offset != 0 {
		return FrameBound{}, errors.New("a RANGE frame's offset must be given as an expression in WindowOptions")
	}
	return FrameBound{Unbounded: bound.GetKind() == nil || bound.GetUnbounded() != nil, Offset: offset}, nil
}
