package variants

import (
	"accel/expr"
	"accel/expr/decimal"
	"accel/memory"
	"accel/substrait"
	"accel/vector"
	"accel/vector/variant"
)

// lane collects the scalars of one type that are bound for one target. Spark converts each with try_cast, so the
// engine's kernel for that cast converts them all at the end of the batch.
type lane struct {
	values *vector.Builder
	// cast is nil if the engine lacks it.
	cast *expr.ElementCall
	// For each value, at has its row in the target, and rows has the row of the batch that it is part of.
	at, rows []int32
}

// castScalar casts t.scalar into a row of the target.
func (t *target) castScalar(at int) {
	s, to := &t.scalar, t.out.Type.Kind
	switch {
	case s.Kind == to && to != vector.Decimal:
		if to == vector.String || to == vector.Binary {
			vector.Values[vector.View](&t.out.Vector)[at] = t.out.NewView(s.Bytes)
		} else {
			s.Store(&t.out.Vector, at)
		}
	case !castable(s.Kind, to):
		t.invalid(at)
	case s.Kind == vector.Decimal && to == vector.String:
		t.printer.text = appendDecimal(t.printer.text[:0], s)
		vector.Values[vector.View](&t.out.Vector)[at] = t.out.NewView(t.printer.text)
	case (s.Kind == vector.Int64 || s.Kind == vector.Decimal) && to == vector.Timestamp:
		micros, fits := microsOf(s)
		if vector.Values[int64](&t.out.Vector)[at] = micros; !fits {
			t.invalid(at)
		}
	case s.Kind == vector.Date && to == vector.String, s.Kind == vector.Timestamp && isNumeric(to):
		// These casts depend on Spark's settings or version.
		t.require(at, false)
	default:
		t.enqueue(at)
	}
}

func isNumeric(kind vector.Kind) bool { return kind >= vector.Int8 && kind <= vector.Decimal }

func isDatetime(kind vector.Kind) bool { return kind >= vector.Date && kind <= vector.TimestampNTZ }

// castable is Spark's Cast.canAnsiCast, from the kind of a scalar to another kind.
func castable(from, to vector.Kind) bool {
	switch {
	case !variant.IsScalar(to.Type()):
		return false
	case from == vector.String || to == vector.String:
		return true
	case isNumeric(from):
		return isNumeric(to) || to == vector.Bool || to == vector.Timestamp
	case isNumeric(to):
		return from == vector.Bool || from == vector.Timestamp
	}
	return isDatetime(from) && isDatetime(to)
}

// microsOf converts a number of seconds, and drops any digits beyond the microseconds.
func microsOf(seconds *variant.Scalar) (_ int64, fits bool) {
	const microsDigits = 6
	micros := seconds.Number
	if seconds.Scale >= microsDigits {
		micros = decimal.Truncate(decimal.Of(micros, seconds.Scale-microsDigits))
		return int64(micros.Lo), micros.IsInt64()
	}
	micros = micros.Mul(vector.Pow10[microsDigits-seconds.Scale])
	return int64(micros.Lo), seconds.Number.IsInt64() && micros.IsInt64()
}

// enqueue adds t.scalar to the lane of its type.
func (t *target) enqueue(at int) {
	s, mem := &t.scalar, t.compiler.Memory
	precision := 0
	if s.Kind == vector.Decimal {
		if precision = vector.MaxPrecision64; s.Scale > precision || !s.Number.Fits(precision) {
			precision = vector.MaxPrecision
		}
	}
	l := t.laneOf(s.Kind, precision, s.Scale)
	if !t.require(at, l.cast != nil) {
		return
	}
	n := len(l.at)
	if n == l.values.Len {
		l.values.Extend(max(n, minLane))
		l.at, l.rows = memory.Grow(mem, l.at, l.values.Len)[:n], memory.Grow(mem, l.rows, l.values.Len)[:n]
	}
	s.Store(&l.values.Vector, n)
	l.at, l.rows = append(l.at, int32(at)), append(l.rows, t.row)
}

// minLane is the number of values for which a lane first makes room.
const minLane = 256

func (t *target) laneOf(kind vector.Kind, precision, scale int) *lane {
	for _, l := range t.lanes {
		if from := &l.values.Type; from.Kind == kind && from.Precision == precision && from.Scale == scale {
			return l
		}
	}
	from := vector.Type{Kind: kind, Precision: precision, Scale: scale}
	l := &lane{values: vector.NewBuilder(t.compiler.Memory, from)}
	l.cast, _ = t.compiler.BindElementCall(&substrait.Call{
		Name: "cast", Args: substrait.Fields([]vector.Type{from}), Typ: t.out.Type,
		Mode: substrait.Try, Options: t.options,
	})
	t.lanes = append(t.lanes, l)
	return l
}

// flush casts the values in the lanes of the target and of its parts, and empties the lanes.
func (t *target) flush() error {
	for _, part := range t.parts {
		if err := part.flush(); err != nil {
			return err
		}
	}
	for _, l := range t.lanes {
		if len(l.at) == 0 {
			continue
		}
		values := l.values.Vector
		values.Len, values.Data = len(l.at), values.Data[:len(l.at)*values.Type.Layout().Width()]
		results, unsure, err := l.cast.Apply(&values)
		if err != nil {
			return err
		}
		t.out.Copy(l.at, results, vector.Iota(len(l.at)))
		for _, i := range unsure {
			t.unsure = append(t.unsure, l.rows[i])
		}
		for i := 0; t.strict && results.Nulls != nil && i < len(l.at); i++ {
			if results.IsNull(i) {
				t.unsure = append(t.unsure, l.rows[i])
			}
		}
		l.at, l.rows = l.at[:0], l.rows[:0]
	}
	return nil
}
