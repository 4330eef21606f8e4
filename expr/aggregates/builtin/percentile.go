package builtin

import (
	"math"
	"slices"
	"strconv"

	"accel/expr/aggregates"
	"accel/expr/aggregates/sparkbuffer"
	"accel/expr/decimal"
	"accel/fault"
	"accel/substrait"
	"accel/vector"
)

func init() {
	aggregates.Register(aggregates.Function{
		Name: "percentile", Arguments: "number or interval, percentages, frequency",
		Options: "reverse frequency interpolation packed",

		SerializedBuffer: true, KeepsValues: true, Bind: bindPercentile,
		Summary: "The exact percentiles, interpolated. It serves median and percentile_cont too.",
	})
}

// percentile follows Spark's Percentile, whose buffer maps each distinct value to its count.
type percentile[T ordinal] struct {
	*histograms[T]
	typ      vector.Type
	floating bool
	// size is the values' sparkbuffer.FixedSize, which is zero for a wide decimal.
	size  int
	codec sparkbuffer.CountsCodec
}

func bindPercentile(b *aggregates.Binder) (aggregates.Outputs, error) {
	args := b.OriginalArgs()
	if len(args) != 3 || !isNumber(args[0].Type()) || !isIntegral(args[2].Type()) {
		return b.Unsupported()
	}
	if args[0].Type().Layout() == vector.LayoutInt128 {
		return bindPercentileOf[[2]int64](b, args)
	}
	return bindPercentileOf[[1]int64](b, args)
}

func bindPercentileOf[T ordinal](b *aggregates.Binder, args []substrait.Expr) (aggregates.Outputs, error) {
	typ := args[0].Type()
	h := &percentile[T]{
		histograms: newHistograms[T](b), typ: typ, floating: isFloating(typ),
		size: sparkbuffer.FixedSize(typ), codec: sparkbuffer.NewCountsCodec(typ),
	}
	merge, buffer := h.merge, aggregates.SerializedBuffer(h.bufferSize, h.write)
	if b.BoolOption("packed") {
		merge, buffer = h.mergePacked, aggregates.SerializedBuffer(h.packedSize, h.appendPacked)
	}
	if b.Merging {
		b.EachValue(func(group, _ int32, buffer []byte) error { return merge(group, buffer) })
	} else {
		h.addRows(b)
	}
	resultType := vector.Float64.Type()
	if isInterval(h.typ) {
		resultType = h.typ
	}
	source := h.percentiles(b.BoolOption("reverse"), b.Options["interpolation"] == "difference")
	result, ok := quantiles(args[1], resultType, source)
	if !ok {
		return b.Unsupported()
	}
	return aggregates.Outputs{Buffer: buffer, Result: result}, nil
}

// addRows makes each update add the values of the first argument, as often as the third says.
func (h *percentile[T]) addRows(b *aggregates.Binder) {
	x, frequency := b.Argument(0), b.Argument(2)
	nonNull := b.NonNull(x, frequency)
	b.OnUpdate(func() error {
		groups, counts := b.GroupIDs(), frequency.Int64s()
		var floats []float64
		var integers []int64
		if h.floating {
			floats = x.Float64s()
		} else if h.size > 0 {
			integers = x.Int64s()
		}
		for _, row := range nonNull.Rows {
			var value vector.Int128
			switch {
			case counts[row] < 0:
				return negativeFrequency(b.Options["frequency"], counts[row])
			case h.floating:
				value = vector.Int128Of(totalOrder(floats[row]))
			case h.size == 0:
				value = x.Flat().Int128At(int(row))
			default:
				value = vector.Int128Of(integers[row])
			}
			if err := h.add(groups[row], bin[T]{ordinalOf[T](value), counts[row]}); err != nil {
				return err
			}
		}
		return nil
	})
}

func negativeFrequency(expression string, n int64) error {
	return &fault.Query{Condition: "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", Parameters: map[string]string{
		"frequencyExpression": expression, "negativeValue": strconv.FormatInt(n, 10) + "L",
	}}
}

func (h *percentile[T]) merge(group int32, buffer []byte) error {
	for offset := range h.codec.Decode(buffer) {
		value, count := h.codec.Entry(buffer, offset)
		if err := h.add(group, bin[T]{ordinalOf[T](h.order(value)), count}); err != nil {
			return err
		}
	}
	return nil
}

func (h *percentile[T]) bufferSize(group int32) int {
	return h.codec.MaxSize(h.tally(group).len(), 0)
}

func (h *percentile[T]) write(buf []byte, group int32) []byte {
	var value [24]byte
	for _, b := range h.distinct(h.tally(group)) {
		buf = h.codec.AppendEntry(buf, h.appendValue(value[:0], widened(b.value)), b.count)
	}
	return h.codec.AppendEnd(buf)
}

// percentiles interpolates by weighting the two nearest values, or as Spark 4.3 does, by a part of their difference.
func (h *percentile[T]) percentiles(reverse, byDifference bool) quantileSource {
	var ranks []int64
	var values []vector.Int128
	return func(group int32, percentages, out []float64) bool {
		tally := h.tally(group)
		if tally.len() == 0 {
			return false
		}
		last := tally.total() - 1
		rankOf := func(position float64) int64 {
			if reverse {
				return last - int64(position)
			}
			return int64(position)
		}
		ranks = ranks[:0]
		for _, percentage := range percentages {
			position := float64(last) * percentage
			ranks = append(ranks, rankOf(math.Floor(position)), rankOf(math.Ceil(position)))
		}
		slices.Sort(ranks)
		values = slices.Grow(values[:0], len(ranks))[:len(ranks)]
		tally.selectRanks(0, ranks, values)
		at := func(position float64) vector.Int128 {
			i, _ := slices.BinarySearch(ranks, rankOf(position))
			return values[i]
		}
		for i, percentage := range percentages {
			position := float64(float64(last) * percentage)
			lower, higher := math.Floor(position), math.Ceil(position)
			below, above := at(lower), at(higher)
			switch out[i] = h.double(below); {
			case below == above || h.floating && out[i] == h.double(above):
			case byDifference:
				out[i] += float64((position - lower) * (h.double(above) - out[i]))
			default:
				out[i] = float64((higher-position)*out[i]) + float64((position-lower)*h.double(above))
			}
		}
		return true
	}
}

// order maps a value to an integer that sorts as the value does.
func (h *percentile[T]) order(value []byte) vector.Int128 {
	switch {
	case h.floating:
		return vector.Int128Of(totalOrder(sparkbuffer.Float(value)))
	case h.size == 0:
		return sparkbuffer.WideDecimal(value)
	}
	return vector.Int128Of(sparkbuffer.Integer(value))
}

// appendValue turns a sortable integer from the method order back into its value, and appends the value's bytes to buf.
func (h *percentile[T]) appendValue(buf []byte, order vector.Int128) []byte {
	switch {
	case h.typ.Kind == vector.Float32:
		return le.AppendUint32(buf, math.Float32bits(float32(h.double(order))))
	case h.typ.Kind == vector.Float64:
		return le.AppendUint64(buf, math.Float64bits(h.double(order)))
	case h.size == 0:
		return sparkbuffer.AppendWideDecimal(buf, order)
	}
	return le.AppendUint64(buf, order.Lo)[:len(buf)+h.size]
}

func (h *percentile[T]) double(order vector.Int128) float64 {
	switch {
	case h.floating:
		return fromTotalOrder(int64(order.Lo))
	case h.typ.Kind == vector.Decimal:
		return decimal.Float(decimal.Of(order, h.typ.Scale), 64)
	}
	return float64(int64(order.Lo))
}
