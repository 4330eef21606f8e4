package standard

import (
	"math"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/substrait"
	"accel/vector"
)

const (
	microsDigits = 6
	// maxTypeDepth limits how deeply types nest. Arrow allows 64 levels, and a map takes two of them.
	maxTypeDepth = 30
)

// typeOf converts a type. Timestamps of any precision up to microseconds become microseconds.
func (s *scope) typeOf(t *pb.Type) vector.Type {
	nested := func(kind vector.Kind, children ...*pb.Type) vector.Type {
		made := vector.Type{Kind: kind, Children: mapped(children, s.typeOf)}
		if depthOf(made) > maxTypeDepth {
			return s.fail("a type nests deeper than %d levels, which is the limit", maxTypeDepth).Type()
		}
		return made
	}
	switch k := t.GetKind().(type) {
	case *pb.Type_Timestamp_:
		return timestamp
	case *pb.Type_TimestampTz:
		return vector.Timestamp.Type()
	case *pb.Type_PrecisionTimestamp_:
		if k.PrecisionTimestamp.GetPrecision() < microsDigits {
			return timestamp
		}
	case *pb.Type_PrecisionTimestampTz:
		if k.PrecisionTimestampTz.GetPrecision() < microsDigits {
			return vector.Timestamp.Type()
		}
	case *pb.Type_UserDefined_:
		if !s.nullTypes[k.UserDefined.GetTypeReference()] {
			return s.unsupported("type", t).Type()
		}
	case *pb.Type_List_:
		return nested(vector.List, k.List.GetType())
	case *pb.Type_Map_:
		return nested(vector.Map, k.Map.GetKey(), k.Map.GetValue())
	case *pb.Type_Struct_:
		return nested(vector.Struct, k.Struct.GetTypes()...)
	}
	decoded, err := substrait.DecodeType(t)
	if err != nil {
		return s.fail("%w", err).Type()
	}
	return decoded
}

func depthOf(t vector.Type) (depth int) {
	for _, child := range t.Children {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

// storedType is like typeOf, for a column that is read or for the target of a cast. It refuses type variations of
// integers and dates. Producers use those for unsigned integers and for dates in milliseconds, so ignoring the
// variation would change values.
func (s *scope) storedType(t *pb.Type) vector.Type {
	decoded := s.typeOf(t)
	_, body := choiceOf(t)
	if varied, ok := body.(interface{ GetTypeVariationReference() uint32 }); ok &&
		varied.GetTypeVariationReference() != 0 &&
		(isIntegral(decoded) || decoded.Kind == vector.Date) {
		return s.fail("variations of %s, such as unsigned integers, are not supported", decoded).Type()
	}
	return decoded
}

func (s *scope) literal(l *pb.Expression_Literal) substrait.Expr {
	switch k := l.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		return null(s.typeOf(k.Null))
	case *pb.Expression_Literal_FixedBinary:
		return &substrait.Literal{Value: string(k.FixedBinary), Typ: vector.Binary.Type()}
	case *pb.Expression_Literal_Timestamp:
		return s.micros(vector.TimestampNTZ, k.Timestamp, microsDigits) //nolint:staticcheck // Old plans use it.
	case *pb.Expression_Literal_TimestampTz:
		return s.micros(vector.Timestamp, k.TimestampTz, microsDigits) //nolint:staticcheck // Old plans use it.
	case *pb.Expression_Literal_PrecisionTimestamp_:
		return s.micros(vector.TimestampNTZ, k.PrecisionTimestamp.GetValue(), k.PrecisionTimestamp.GetPrecision())
	case *pb.Expression_Literal_PrecisionTimestampTz:
		return s.micros(vector.Timestamp, k.PrecisionTimestampTz.GetValue(), k.PrecisionTimestampTz.GetPrecision())
	case *pb.Expression_Literal_IntervalDayToSecond_:
		return s.dayTime(k.IntervalDayToSecond)
	case *pb.Expression_Literal_IntervalCompound_:
		span := s.dayTime(k.IntervalCompound.GetIntervalDayToSecond())
		months := k.IntervalCompound.GetIntervalYearToMonth()
		if months.GetYears() == 0 && months.GetMonths() == 0 {
			return span
		} else if micros, _ := valueOf[int64](span); micros != 0 {
			return s.fail("an interval of both months and days is not supported")
		}
		l = &pb.Expression_Literal{
			LiteralType: &pb.Expression_Literal_IntervalYearToMonth_{IntervalYearToMonth: months},
		}
	}
	literal, err := substrait.DecodeLiteral(l)
	if err != nil {
		return s.fail("%w", err)
	}
	n, integer := integerOf(literal)
	switch {
	case depthOf(literal.Typ) > maxTypeDepth:
		return s.fail("a literal nests deeper than %d levels, which is the limit", maxTypeDepth)
	case literal.Typ.Kind == vector.Int8 && n != int64(l.GetI8()),
		literal.Typ.Kind == vector.Int16 && n != int64(l.GetI16()),
		integer && n < 0 && l.GetTypeVariationReference() != 0:
		return s.fail("a literal is out of the range of %s", literal.Typ)
	}
	textBytes := len(l.GetString_()) + len(l.GetBinary())
	s.sizes[literal] = sizeOfType(literal.Typ) + textBytes/64 + len(l.GetList().GetValues())
	return literal
}

// micros returns a literal in microseconds for a count of time units. digits is the unit's number of decimal places: 0
// for seconds, 3 for milliseconds.
func (s *scope) micros(kind vector.Kind, count int64, digits int32) substrait.Expr {
	if digits < 0 || digits > 12 {
		return s.fail("a time of precision %d is not supported", digits)
	}
	unit := int64(vector.Pow10[max(digits-microsDigits, microsDigits-digits)].Lo)
	switch {
	case digits >= microsDigits && count%unit == 0:
		return &substrait.Literal{Value: count / unit, Typ: kind.Type()}
	case digits < microsDigits && count <= math.MaxInt64/unit && count >= math.MinInt64/unit:
		return &substrait.Literal{Value: count * unit, Typ: kind.Type()}
	}
	return s.fail("a time is not a 64-bit count of microseconds")
}

func (s *scope) dayTime(interval *pb.Expression_Literal_IntervalDayToSecond) substrait.Expr {
	seconds := int64(interval.GetDays())*86_400 + int64(interval.GetSeconds())
	whole, _ := valueOf[int64](s.micros(vector.DayTime, seconds, 0))
	part, _ := valueOf[int64](s.micros(vector.DayTime, interval.GetSubseconds(), interval.GetPrecision()))
	part += int64(interval.GetMicroseconds()) //nolint:staticcheck // Old plans use it.
	return &substrait.Literal{Value: whole + part, Typ: vector.DayTime.Type()}
}

// integerOf returns the value of an integer literal of any width.
func integerOf(e substrait.Expr) (int64, bool) {
	value, _ := valueOf[any](e)
	switch n := value.(type) {
	case int8:
		return int64(n), true
	case int16:
		return int64(n), true
	case int32:
		return int64(n), isIntegral(e.Type())
	case int64:
		return n, isIntegral(e.Type())
	}
	return 0, false
}

func isIntegral(t vector.Type) bool { return t.Kind >= vector.Int8 && t.Kind <= vector.Int64 }
func isFloating(t vector.Type) bool { return t.Kind == vector.Float32 || t.Kind == vector.Float64 }
func isNumeric(t vector.Type) bool  { return t.Kind >= vector.Int8 && t.Kind <= vector.Decimal }
func isTemporal(t vector.Type) bool { return t.Kind >= vector.Date && t.Kind <= vector.TimestampNTZ }
func isInterval(t vector.Type) bool { return t.Kind == vector.YearMonth || t.Kind == vector.DayTime }

// asDecimal returns the smallest decimal type that holds every value of an integer type. It returns any other type
// unchanged.
func asDecimal(t vector.Type) vector.Type {
	if isIntegral(t) {
		return vector.DecimalOf([]int{3, 5, 10, 19}[t.Kind-vector.Int8], 0)
	}
	return t
}

// cast converts among numbers and booleans, among dates and timestamps, and between those and strings. It refuses other
// casts, to which Spark gives meanings that the standard does not. Timestamps without a zone are taken as UTC.
func (s *scope) cast(e substrait.Expr, to vector.Type) substrait.Expr {
	from := e.Type()
	both := func(is func(vector.Type) bool) bool {
		return (is(from) || from.Kind == vector.String) && (is(to) || to.Kind == vector.String)
	}
	n, integer := integerOf(e)
	switch {
	case from.Equal(to):
		return e
	case from.Kind == vector.Null || isNull(e):
		return null(to)
	case integer && to.Kind == vector.Int64:
		return constant(n)
	case integer && to.Kind == vector.Int32 && n == int64(int32(n)):
		return constant(int32(n))
	case both(isTemporal), both(func(t vector.Type) bool { return isNumeric(t) || t.Kind == vector.Bool }),
		from.Kind == vector.String && to.Kind == vector.Binary:
		call := with(s.apply("cast", to, e), "timezone", "UTC")
		if from.Kind != vector.String {
			call.Site = 0 // Needs no Spark: where JVM versions give different results, any of them is acceptable.
		}
		return call
	}
	s.fail("a cast from %s to %s is not supported", from, to)
	return null(to)
}

// unify casts expressions to their narrowest common type. The standard requires operands of the same type, but many
// producers do not insert the casts.
func (s *scope) unify(exprs ...substrait.Expr) []substrait.Expr {
	common := void
	for _, e := range exprs {
		switch t := e.Type(); {
		case t.Equal(common) || t.Kind == vector.Null:
		case common.Kind == vector.Null:
			common = t
		case isIntegral(t) && isIntegral(common):
			common.Kind = max(t.Kind, common.Kind)
		case isNumeric(t) && isNumeric(common) && (isFloating(t) || isFloating(common)):
			common = fp64
		case isNumeric(t) && isNumeric(common):
			a, b := asDecimal(t), asDecimal(common)
			scale := max(a.Scale, b.Scale)
			digits := max(a.Precision-a.Scale, b.Precision-b.Scale)
			common = vector.DecimalOf(min(digits+scale, vector.MaxPrecision), scale)
		case isTemporal(t) && isTemporal(common) && (t.Kind == vector.Date || common.Kind == vector.Date):
			common.Kind = max(t.Kind, common.Kind)
		default:
			s.fail("the types %s and %s have no common type", common, t)
		}
	}
	return mapped(exprs, func(e substrait.Expr) substrait.Expr { return s.cast(e, common) })
}
