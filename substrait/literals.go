package substrait

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"accel/vector"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 86_400
)

// DecodeLiteral converts a Substrait literal.
func DecodeLiteral(l *pb.Expression_Literal) (*Literal, error) {
	of := func(kind vector.Kind, value any) (*Literal, error) { return &Literal{value, kind.Type()}, nil }
	switch k := l.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		t, err := DecodeType(k.Null)
		return &Literal{Typ: t}, err
	case *pb.Expression_Literal_Boolean:
		return of(vector.Bool, k.Boolean)
	case *pb.Expression_Literal_I8:
		return of(vector.Int8, int8(k.I8))
	case *pb.Expression_Literal_I16:
		return of(vector.Int16, int16(k.I16))
	case *pb.Expression_Literal_I32:
		return of(vector.Int32, k.I32)
	case *pb.Expression_Literal_I64:
		return of(vector.Int64, k.I64)
	case *pb.Expression_Literal_Fp32:
		return of(vector.Float32, k.Fp32)
	case *pb.Expression_Literal_Fp64:
		return of(vector.Float64, k.Fp64)
	case *pb.Expression_Literal_String_:
		return of(vector.String, k.String_)
	case *pb.Expression_Literal_VarChar_:
		return of(vector.String, k.VarChar.GetValue())
	case *pb.Expression_Literal_FixedChar:
		return of(vector.String, k.FixedChar)
	case *pb.Expression_Literal_Binary:
		return of(vector.Binary, string(k.Binary))
	case *pb.Expression_Literal_Date:
		return of(vector.Date, k.Date)
	case *pb.Expression_Literal_PrecisionTimestamp_:
		t, err := timestampType(vector.TimestampNTZ, k.PrecisionTimestamp.GetPrecision())
		return &Literal{k.PrecisionTimestamp.GetValue(), t}, err
	case *pb.Expression_Literal_PrecisionTimestampTz:
		t, err := timestampType(vector.Timestamp, k.PrecisionTimestampTz.GetPrecision())
		return &Literal{k.PrecisionTimestampTz.GetValue(), t}, err
	case *pb.Expression_Literal_IntervalYearToMonth_:
		return of(vector.YearMonth, 12*k.IntervalYearToMonth.GetYears()+k.IntervalYearToMonth.GetMonths())
	case *pb.Expression_Literal_IntervalDayToSecond_:
		interval := k.IntervalDayToSecond
		micros := int64(float64(interval.GetSubseconds()) * math.Pow10(microsPrecision-int(interval.GetPrecision())))
		return of(vector.DayTime,
			(int64(interval.GetDays())*secondsPerDay+int64(interval.GetSeconds()))*microsPerSecond+micros)
	case *pb.Expression_Literal_Decimal_:
		return decodeDecimal(k.Decimal)
	case *pb.Expression_Literal_Struct_:
		fields, err := each(k.Struct.GetFields(), DecodeLiteral)
		row := &Literal{Typ: vector.StructOf()}
		values := make([]any, len(fields))
		for i, field := range fields {
			values[i], row.Typ.Children = field.Value, append(row.Typ.Children, field.Typ)
		}
		if row.Value = values; l.GetTypeVariationReference() == variantVariation {
			if row.Typ.Kind = vector.Variant; !row.Typ.Equal(vector.Variant.Type()) || slices.Contains(values, nil) {
				return nil, errors.New("a VARIANT literal does not consist of two binaries")
			}
		}
		return row, err
	case *pb.Expression_Literal_List_:
		values, element, err := decodeElements(k.List.GetValues())
		return &Literal{values, vector.ListOf(element)}, err
	case *pb.Expression_Literal_EmptyList:
		t, err := nestedType(vector.List, k.EmptyList.GetType())
		return &Literal{[]any{}, t}, err
	case *pb.Expression_Literal_Map_:
		return decodeMap(k.Map)
	case *pb.Expression_Literal_EmptyMap:
		t, err := nestedType(vector.Map, k.EmptyMap.GetKey(), k.EmptyMap.GetValue())
		return &Literal{vector.Entries{}, t}, err
	}
	return nil, unsupported("literal", l)
}

func decodeDecimal(d *pb.Expression_Literal_Decimal) (*Literal, error) {
	t, err := decimalType(d.GetPrecision(), d.GetScale())
	if err != nil {
		return nil, err
	}
	if len(d.GetValue()) != 16 {
		return nil, fmt.Errorf("a decimal literal has %d bytes, not 16", len(d.GetValue()))
	}
	x := vector.Int128{Lo: binary.LittleEndian.Uint64(d.Value), Hi: int64(binary.LittleEndian.Uint64(d.Value[8:]))}
	switch {
	case !x.Fits(t.Precision):
		return nil, fmt.Errorf("the unscaled value %s does not fit %s", x, t)
	case t.Layout() == vector.LayoutInt64:
		return &Literal{int64(x.Lo), t}, nil
	}
	return &Literal{x, t}, nil
}

func decodeMap(m *pb.Expression_Literal_Map) (*Literal, error) {
	var keys, values []*pb.Expression_Literal
	for _, entry := range m.GetKeyValues() {
		keys, values = append(keys, entry.GetKey()), append(values, entry.GetValue())
	}
	boxedKeys, keyType, keyErr := decodeElements(keys)
	boxedValues, valueType, valueErr := decodeElements(values)
	entries := vector.Entries{Keys: boxedKeys, Values: boxedValues}
	return &Literal{entries, vector.MapOf(keyType, valueType)}, errors.Join(keyErr, valueErr)
}

// decodeElements decodes one or more literals, which must all have the same type.
func decodeElements(items []*pb.Expression_Literal) ([]any, vector.Type, error) {
	literals, err := each(items, DecodeLiteral)
	if err != nil {
		return nil, vector.Type{}, err
	}
	if len(literals) == 0 {
		return nil, vector.Type{}, errors.New("an empty list or map literal does not give its type")
	}
	values := make([]any, len(literals))
	for i, literal := range literals {
		if !literal.Typ.Equal(literals[0].Typ) {
			return nil, vector.Type{}, fmt.Errorf("a list or map literal mixes %s and %s", literals[0].Typ, literal.Typ)
		}
		values[i] = literal.Value
	}
	return values, literals[0].Typ, nil
}

// EncodeLiteral is the inverse of DecodeLiteral. A string that is not valid UTF-8 becomes a binary.
func EncodeLiteral(t vector.Type, value any) *pb.Expression_Literal {
	l := &pb.Expression_Literal{}
	switch x := value.(type) {
	case nil:
		l.LiteralType = &pb.Expression_Literal_Null{Null: EncodeType(t)}
	case bool:
		l.LiteralType = &pb.Expression_Literal_Boolean{Boolean: x}
	case int8:
		l.LiteralType = &pb.Expression_Literal_I8{I8: int32(x)}
	case int16:
		l.LiteralType = &pb.Expression_Literal_I16{I16: int32(x)}
	case int32:
		encodeInt32(l, t, x)
	case int64:
		encodeInt64(l, t, x)
	case float32:
		l.LiteralType = &pb.Expression_Literal_Fp32{Fp32: x}
	case float64:
		l.LiteralType = &pb.Expression_Literal_Fp64{Fp64: x}
	case vector.Int128:
		unscaled := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, x.Lo), uint64(x.Hi))
		l.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: &pb.Expression_Literal_Decimal{
			Value: unscaled, Precision: int32(t.Precision), Scale: int32(t.Scale),
		}}
	case string:
		l.LiteralType = &pb.Expression_Literal_Binary{Binary: []byte(x)}
		if t.Kind == vector.String && utf8.ValidString(x) {
			l.LiteralType = &pb.Expression_Literal_String_{String_: x}
		}
	case []any:
		encodeItems(l, t, x)
	case vector.Entries:
		encodeEntries(l, t, x)
	}
	return l
}

func encodeInt32(l *pb.Expression_Literal, t vector.Type, x int32) {
	switch t.Kind {
	case vector.Date:
		l.LiteralType = &pb.Expression_Literal_Date{Date: x}
	case vector.YearMonth:
		l.LiteralType = &pb.Expression_Literal_IntervalYearToMonth_{
			IntervalYearToMonth: &pb.Expression_Literal_IntervalYearToMonth{Years: x / 12, Months: x % 12},
		}
	default:
		l.LiteralType = &pb.Expression_Literal_I32{I32: x}
	}
}

func encodeInt64(l *pb.Expression_Literal, t vector.Type, x int64) {
	instant := &pb.Expression_Literal_PrecisionTimestamp{Precision: microsPrecision, Value: x}
	switch t.Kind {
	case vector.Decimal:
		l.LiteralType = EncodeLiteral(t, vector.Int128Of(x)).LiteralType
	case vector.Timestamp:
		l.LiteralType = &pb.Expression_Literal_PrecisionTimestampTz{PrecisionTimestampTz: instant}
	case vector.TimestampNTZ:
		l.LiteralType = &pb.Expression_Literal_PrecisionTimestamp_{PrecisionTimestamp: instant}
	case vector.DayTime:
		seconds := x / microsPerSecond
		interval := &pb.Expression_Literal_IntervalDayToSecond{
			Days:          int32(seconds / secondsPerDay),
			Seconds:       int32(seconds % secondsPerDay),
			Subseconds:    x % microsPerSecond,
			PrecisionMode: &pb.Expression_Literal_IntervalDayToSecond_Precision{Precision: microsPrecision},
		}
		l.LiteralType = &pb.Expression_Literal_IntervalDayToSecond_{IntervalDayToSecond: interval}
	default:
		l.LiteralType = &pb.Expression_Literal_I64{I64: x}
	}
}

func encodeItems(l *pb.Expression_Literal, t vector.Type, values []any) {
	items := make([]*pb.Expression_Literal, len(values))
	for i, value := range values {
		items[i] = EncodeLiteral(t.Children[min(i, len(t.Children)-1)], value)
	}
	switch {
	case t.HasFields():
		l.TypeVariationReference = variationOf(t)
		l.LiteralType = &pb.Expression_Literal_Struct_{Struct: &pb.Expression_Literal_Struct{Fields: items}}
	case len(items) == 0:
		l.LiteralType = &pb.Expression_Literal_EmptyList{EmptyList: EncodeType(t).GetList()}
	default:
		l.LiteralType = &pb.Expression_Literal_List_{List: &pb.Expression_Literal_List{Values: items}}
	}
}

func encodeEntries(l *pb.Expression_Literal, t vector.Type, entries vector.Entries) {
	if len(entries.Keys) == 0 {
		l.LiteralType = &pb.Expression_Literal_EmptyMap{EmptyMap: EncodeType(t).GetMap()}
		return
	}
	m := &pb.Expression_Literal_Map{}
	for i, key := range entries.Keys {
		m.KeyValues = append(m.KeyValues, &pb.Expression_Literal_Map_KeyValue{
			Key: EncodeLiteral(t.Children[0], key), Value: EncodeLiteral(t.Children[1], entries.Values[i]),
		})
	}
	l.LiteralType = &pb.Expression_Literal_Map_{Map: m}
}
