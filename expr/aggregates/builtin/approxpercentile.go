package builtin

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/expr/decimal"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "approx_percentile", Arguments: "number, date, timestamp or interval, percentages, accuracy",
		SerializedBuffer: true, ResultChangesState: true, Bind: bindApproxPercentile,
		Summary: "Percentiles from a Greenwald-Khanna summary, with a rank error of at most 1/accuracy.",
	})
}

// The constants of Spark's QuantileSummaries.
const (
	maxHead           = 50000
	compressThreshold = 10000
)

// sample is Spark's QuantileSummaries.Stats. It stands for the g input values since the previous sample, of which
// value is the greatest, and delta is the uncertainty of its rank.
type sample struct {
	value    float64
	g, delta int64
}

const sampleSize, summaryHeaderSize = 24, 24

// summaryState holds the number of input values that a group's samples stand for, and whether values were inserted
// since the samples were last compressed.
type summaryState struct {
	count        int64
	uncompressed bool
}

// summaries holds a Greenwald-Khanna summary for each group. It follows Spark's QuantileSummaries step for step,
// since the approximate answer depends on exactly when samples are inserted and compressed.
type summaries struct {
	relativeError float64
	state         *aggregates.FixedState[summaryState]
	// samples holds each group's summary. The field head buffers the group's newest values until they are inserted into
	// the summary. It stores them as integers that sort as the doubles do (see totalOrder).
	samples, head *aggregates.BytesState
	scratch       *memory.Consumer
	work          []sample
	ascending     []int32
}

func bindApproxPercentile(b *aggregates.Binder) (aggregates.Outputs, error) {
	args := b.OriginalArgs()
	if len(args) != 3 {
		return b.Unsupported()
	}
	typ := args[0].Type()
	accuracy := positiveLiteral(args[2])
	if accuracy == 0 || typ.Kind == vector.Bool || !isNumber(typ) && !isInt64Like(typ) {
		return b.Unsupported()
	}
	if typ.Kind == vector.Decimal && (typ.Precision-typ.Scale > 15 || typ.Scale > 20) {
		// Spark converts the result to a decimal through Double.toString, whose digits vary by JDK for the very large
		// or very small values that this type can hold.
		return aggregates.Outputs{}, fmt.Errorf(
			"approx_percentile of %s is not supported, because Spark's result depends on the Java version", typ)
	}
	incoming := aggregates.IncomingBytes(b.Argument(0))
	s := &summaries{
		relativeError: 1 / float64(accuracy), state: aggregates.NewFixedState[summaryState](b, 1),
		samples: aggregates.NewBytesState(b, incoming), head: aggregates.NewBytesState(b, incoming),
		scratch: b.Scratch(),
	}
	b.EachValue(func(group, _ int32, value []byte) error {
		if b.Merging {
			return s.merge(group, value)
		}
		return s.insert(group, doubleOf(typ, value))
	})
	result, ok := quantiles(args[1], typ, s.query)
	if !ok {
		return b.Unsupported()
	}
	return aggregates.Outputs{Buffer: aggregates.SerializedBuffer(s.bufferSize, s.write), Result: result}, nil
}

// positiveLiteral returns the value of a positive integer literal, and zero for any other expression.
func positiveLiteral(e substrait.Expr) int64 {
	if literal, ok := e.(*substrait.Literal); ok {
		switch n := literal.Value.(type) {
		case int32:
			return max(int64(n), 0)
		case int64:
			return max(n, 0)
		}
	}
	return 0
}

func (s *summaries) insert(group int32, x float64) error {
	slot, err := s.head.Extend(group, 8)
	if err != nil {
		return err
	}
	le.PutUint64(slot, uint64(totalOrder(x)))
	state := &s.state.Values[group]
	if state.uncompressed = true; len(s.head.Get(group)) < 8*maxHead {
		return nil
	}
	samples, count := s.withHead(group)
	if len(samples) >= compressThreshold {
		samples, state.uncompressed = s.compress(samples, count), false
	}
	state.count = count
	s.head.Truncate(group, 0)
	return s.samples.Set(group, memory.Cast[byte](samples))
}

func (s *summaries) slack(count int64) float64 { return 2 * s.relativeError * float64(count) }

// withHead returns a group's samples with its buffered values inserted, and the number of values that they stand
// for. The samples are in s.work, and the group's state is unchanged. See QuantileSummaries.withHeadBufferInserted.
func (s *summaries) withHead(group int32) ([]sample, int64) {
	old, head := memory.Cast[sample](s.samples.Get(group)), memory.Cast[int64](s.head.Get(group))
	slices.Sort(head)
	s.work = memory.Resize(s.scratch, s.work, len(old)+len(head))
	samples, count := s.work[:0], s.state.Values[group].count
	for i, order := range head {
		x := fromTotalOrder(order)
		for ; len(old) > 0 && old[0].value <= x; old = old[1:] {
			samples = append(samples, old[0])
		}
		count++
		extreme := len(samples) == 0 || len(old) == 0 && i == len(head)-1
		samples = append(samples, sample{x, 1, int64(s.slack(count)) * int64(vector.Bit(!extreme))})
	}
	return append(samples, old...), count
}

// compress merges neighbouring samples in place, from the last one down, as far as the error bound allows. It keeps
// the first sample, which is the minimum. See QuantileSummaries.compressImmut.
func (s *summaries) compress(samples []sample, count int64) []sample {
	if len(samples) < 2 {
		return samples
	}
	kept := len(samples) - 1
	for i := kept - 1; i >= 1; i-- {
		if head := &samples[kept]; float64(samples[i].g+head.g+head.delta) < s.slack(count) {
			head.g += samples[i].g
		} else {
			kept--
			samples[kept] = samples[i]
		}
	}
	if samples[0].value <= samples[kept].value {
		kept--
		samples[kept] = samples[0]
	}
	return samples[kept:]
}

// compressed returns a group's summary in the form in which Spark serializes or queries it.
func (s *summaries) compressed(group int32) ([]sample, int64) {
	samples, count := s.withHead(group)
	if s.state.Values[group].uncompressed {
		samples = s.compress(samples, count)
	}
	return samples, count
}

func (s *summaries) merge(group int32, buffer []byte) error {
	state, otherCount := &s.state.Values[group], int64(be.Uint64(buffer[12:]))
	if otherCount == 0 {
		return nil
	}
	own, other := memory.Cast[sample](s.samples.Get(group)), buffer[summaryHeaderSize:]
	s.work = memory.Resize(s.scratch, s.work, len(own)+len(other)/sampleSize)
	merged := s.work[:0]
	// As in QuantileSummaries.merge, a sample that lies between samples of the other summary gains that summary's
	// uncertainty.
	var ownSlack, otherSlack int64
	for len(other) > 0 {
		value := math.Float64frombits(be.Uint64(other))
		next := sample{value, int64(be.Uint64(other[8:])), int64(be.Uint64(other[16:]))}
		if len(own) > 0 && own[0].value < next.value {
			next, own = own[0], own[1:]
			next.delta += ownSlack
			otherSlack = int64(s.slack(state.count))
		} else {
			other = other[sampleSize:]
			next.delta += otherSlack * int64(vector.Bit(len(own) > 0))
			ownSlack = int64(s.slack(otherCount))
		}
		merged = append(merged, next)
	}
	if merged = append(merged, own...); state.count > 0 {
		merged = s.compress(merged, state.count+otherCount)
	}
	state.count += otherCount
	return s.samples.Set(group, memory.Cast[byte](merged))
}

func (s *summaries) bufferSize(group int32) int {
	return summaryHeaderSize + len(s.samples.Get(group)) + len(s.head.Get(group))/8*sampleSize
}

func (s *summaries) write(buf []byte, group int32) []byte {
	samples, count := s.compressed(group)
	buf = be.AppendUint64(be.AppendUint32(buf, compressThreshold), math.Float64bits(s.relativeError))
	buf = be.AppendUint32(be.AppendUint64(buf, uint64(count)), uint32(len(samples)))
	for _, x := range samples {
		buf = be.AppendUint64(buf, math.Float64bits(x.value))
		buf = be.AppendUint64(be.AppendUint64(buf, uint64(x.g)), uint64(x.delta))
	}
	return buf
}

func (s *summaries) query(group int32, percentages, out []float64) bool {
	samples, count := s.compressed(group)
	if len(samples) == 0 {
		return false
	}
	widest := slices.MaxFunc(samples, func(p, q sample) int { return cmp.Compare(p.g+p.delta, q.g+q.delta) })
	tolerance, last := (widest.g+widest.delta)/2, len(samples)-1
	// The percentages are handled in ascending order, so that each search continues where the previous one stopped.
	if s.ascending == nil {
		s.ascending = slices.Clone(vector.Iota(len(percentages)))
		slices.SortFunc(s.ascending, func(i, j int32) int { return cmp.Compare(percentages[i], percentages[j]) })
	}
	at, lowest := 0, samples[0].g
	for _, i := range s.ascending {
		switch rank := int64(math.Ceil(percentages[i] * float64(count))); {
		case percentages[i] <= s.relativeError:
		case percentages[i] >= 1-s.relativeError:
			at = last
		default:
			for at < last && (lowest+samples[at].delta-tolerance > rank || rank > lowest+tolerance) {
				at++
				lowest += samples[at].g
			}
		}
		out[i] = samples[at].value
	}
	return true
}

// doubleOf converts a number in the form of sparkbuffer.AppendValue to a double.
func doubleOf(t vector.Type, value []byte) float64 {
	switch {
	case isFloating(t):
		return sparkbuffer.Float(value)
	case t.Layout() == vector.LayoutInt128:
		return decimal.Float(decimal.Of(sparkbuffer.WideDecimal(value), t.Scale), 64)
	case t.Kind == vector.Decimal:
		return decimal.Float(decimal.Of(vector.Int128Of(sparkbuffer.Integer(value)), t.Scale), 64)
	}
	return float64(sparkbuffer.Integer(value))
}
